"""Whether a value that a rule has found is a secret, or code, a reference, a label or prose."""

import re
from collections.abc import Iterator

from .translations import is_label

Match = re.Match[str]
Span = tuple[int, int]

GUTTER = r"(?:[ ]{0,8}\d{1,7}(?:[:|] ?|[\t-])|[^\s:]{1,200}?[:-]\d{1,7}[:-]|[+-](?! \S))?"
"""A pattern for what a numbered listing, grep or a diff puts before a line."""

_NO_SECRET = re.compile(
    r"""(?x) \$[A-Z_]\w*$ | \$[a-z_]+(?:[A-Z][a-z]+)*$ | \$+\( | [<%{\[].*[>%}\]s]$ | @\w+@$ | \W+$
    | [+.].*[+.]$ | [~.]?(?:/[a-z_.-]+)+$
    | (?i:your|example|dummy|fake|placeholder|change_?me|x{4}|redacted|hidden)
    | (?i:optional|required|(?:string|boolean|undefined)[!?]?$)
    | (?:[A-Za-z]+[_.:/-])*_?(?i:pass(?:word|wd|phrase)?|pwd|secret|token|key)[s12]?(?:[_.:/-][A-Za-z]+)*:?$
    | (?:[A-Z][A-Z\d]*_)+(?:PASSWORD|SECRET|TOKEN|KEY)(?:_[A-Z]+)*$
    | [a-z]+(?:[A-Z][a-z]+)*(?:Password|Secret|Token|Key)[12]?$ | [a-z_]+(?:\.[a-z_]+)+$"""
)
"""A reference to a secret, a path, a type, a name, or code between two strings."""
_TEMPLATE = re.compile(r"[$%#{]\{|\{[\w.]*\}|://|%\(\w+\)s|hidden_secret_")
_WORDS = re.compile(r"[A-Za-z]+(?:[_.:/-](?:[A-Za-z]+|v?\d{1,2}))*\d?")
_CODE = re.compile(
    r"""(?x) [&*$@]?[A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_]+)+[!?]?$ | [\w.:$>?!-]*[(\[<].*[)\]>(\[{,]$
    | [\w.:$>?-]+[(\[]["'\w]*[)\]] | .*[,;{(\[]$ | [&*!|>:=\[{(/-]
    | (?:[A-Z][a-z]+)*(?:String|Str|Field|Type|Input|Bytes|Hash)[?!]?$
    | [A-Z][A-Z\d]*(?:_[A-Z]+)+$ | [^{]*\}$"""
)
"""An attribute, a call, an unfinished line, a YAML tag, a type or a constant."""
_DESCRIPTION = re.compile(
    r"""(?ix) \b(?:use[ds]?|user|optional|await|else|none|str|string|any|auth\w+|default)\b | ^new\b
    | ^(?:the|an?)\b.*\b(?:pass|secret) | (?:password|phrase|secret|key)\ (?:for|to|of|or|that|with)\b
    | [.:]$ | [^\w\s'!-]"""
)
"""In a line of documentation or of code, and seldom in a passphrase."""
_PROGRAM = re.compile(
    r"(?:npm|npx|yarn|pnpm|node|make|psql|pg_\w+|mysql\w*|python\d?|pytest|uv|docker|go|cargo|bundle|rails|(?:ba)?sh)\b"
)
_KEY_ALONE = re.compile(rf"""{GUTTER}(?P<indent>[ \t]*)(?:- |export |ENV )?["']?[\w.-]*""")
_SECTION = re.compile(rf"(?m)^{GUTTER}\[[\w .:-]+\]\r?$")
_LINE = re.compile(rf"{GUTTER}(?P<indent>[ \t]{{0,200}}+)(?P<text>[^\r\n]{{0,5000}}+)\r?(?:\n|\Z)")
_LONGEST_BLOCK = 200


def is_random(value: str) -> bool:
    """Letters and digits, and not words such as `user_profile_v2`."""
    if len(value) < 8 or len(set(value)) < 4:
        return False
    return _is_mixed(value) and not _WORDS.fullmatch(value) and _is_literal(value)


def _is_token(value: str) -> bool:
    return value.isascii() and " " not in value and is_random(value)


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def _is_literal(value: str) -> bool:
    return not _NO_SECRET.match(value) and not _TEMPLATE.search(value)


def line_before(match: Match, position: int | None = None) -> str:
    """The line up to the match. A long line is cut, so that the work for each match is bounded."""
    end = match.start() if position is None else position
    return match.string[max(0, end - 300) : end].rpartition("\n")[2]


def _whole_name(match: Match) -> str:
    before = line_before(match, match.end("name"))[-80:]
    return re.split(r"[^\w.-]", before)[-1]


def looks_random(match: Match) -> bool:
    return _is_token(match["secret"])


def is_literal(match: Match) -> bool:
    return _is_literal(match["secret"])


def fits_its_name(match: Match) -> bool:
    return _fits(match, match["secret"])


def _fits(match: Match, value: str) -> bool:
    """Anything may be a password. Code has many other tokens and keys, so those must look random."""
    name = _whole_name(match)
    is_password = (
        match["password"]
        or (match["short"] and not value.replace(" ", "").isalpha())
        or (match["short"] and re.search(r"(?:DB|SQL|SMTP|MAIL|ADMIN)_", name))
        or (match["signing"] and (" " in value or name.isupper()))
    )
    if not is_password:
        return _is_token(value)
    return _is_literal(value) and not is_label(name, value, match.string, match.start())


def is_quoted_value(match: Match) -> bool:
    """Not a branch of `shown ? "password" : "search"`, nor the first statement after `if password:`."""
    if re.search(r"""\? ?["'][\w-]*$""", line_before(match)):
        return False
    if re.search(r":\s*\n", match[0]) and not _KEY_ALONE.fullmatch(line_before(match)):
        return looks_random(match)
    return fits_its_name(match)


def is_bare_value(match: Match) -> bool:
    """Without quotes, a value may be a variable."""
    is_attribute = _whole_name(match).startswith(("self.", "this."))
    return not is_attribute and not _CODE.match(match["secret"]) and fits_its_name(match)


def is_first_word(match: Match) -> bool:
    """In `password=Mot de passe`, the whole label decides."""
    rest = match.string[match.start("secret") : match.end() + 200].partition("\n")[0].strip()
    is_text = rest[0].isupper() or not rest.isascii()
    if is_text and not _is_mixed(match["secret"]) and is_label("", rest, match.string, match.start()):
        return False
    return is_bare_value(match)


def is_no_word(match: Match) -> bool:
    """Within a line of code or prose, only a value with letters and digits is taken."""
    return _is_mixed(match["secret"]) and is_bare_value(match)


def is_setting(match: Match) -> bool:
    """For a value that fills the rest of its line, or the next line."""
    value, sign = match["secret"], match["sign"]
    key = _KEY_ALONE.fullmatch(line_before(match))
    if " " in value:
        first, second = value.split()[:2]
        is_command = sign == "=" and (not first.isalpha() or _PROGRAM.match(second))
        return bool(key) and not is_command and not _DESCRIPTION.search(value) and is_bare_value(match)
    is_identifier = re.fullmatch(r"[A-Za-z_]+", value)
    if "\n" in sign:
        is_next_setting = re.match(r"[\w.-]+(?::$|=(?!=*$))|(?:[A-Z\d_]+|[a-z_.-]+)=|[#`~]", value)
        if is_next_setting or not (key or _is_mixed(value)):
            return False
    elif is_identifier and " =" in sign:  # An assignment in code looks the same, but is indented.
        in_section = _SECTION.search(match.string[max(0, match.start() - 1000) : match.start()])
        if not key or (key["indent"] and not in_section):
            return False
    elif not key and not _is_mixed(value):
        return ":" in sign and value.islower() and is_bare_value(match)
    return is_bare_value(match)


def is_default(match: Match) -> bool:
    """After a comma, a string is as likely to be the next name in a list."""
    value = match["secret"]
    if re.search(r"^[a-z_]+\d$|^-|^[A-Z_\d]+$", value) or not fits_its_name(match):
        return False
    if re.search(r"""(?i)(?:define|env\w*|environ\.get|fetch)\( ?["']\w*$""", line_before(match)):
        return True
    return not re.search(r"(?i) |pass|secret|token|key|^[a-z_.-]+$", value)


def value_of(match: Match) -> Iterator[Span]:
    yield match.span("secret")


def block_under(match: Match) -> Iterator[Span]:
    """Each line of a YAML block, so that lines keep their numbers."""
    text = match.string
    header = _LINE.match(line_before(match))
    depth = len(header["indent"]) if header else 0
    position = match.end()
    for _ in range(_LONGEST_BLOCK):
        line = _LINE.match(text, position)
        if not line or position == len(text):
            return
        value, position = line["text"].rstrip(), line.end()
        if value and len(line["indent"]) <= depth:
            return
        if value and not value.startswith("-----") and _fits(match, value):
            yield line.start("text"), line.start("text") + len(value)
