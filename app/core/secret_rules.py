"""What a secret looks like: a token of a known shape, or a value under a name such as `password`.

Each repetition in a pattern is bounded or cannot be entered twice, so that time is linear on any text.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from . import secret_commands as commands
from . import secret_values as values
from .secret_values import GUTTER, Match, Span
from .translations import is_words


class Cue(NamedTuple):
    """Only the lines that hold a rule's cue are searched, which keeps indexing quick."""

    words: tuple[bytes, ...]
    """In lower case."""
    then: bytes = b""
    """A pattern for what follows the word."""


LONG_WORD = Cue((b"w" * 19,))
"""Looked for in the text's shape, where each letter, digit, dash and underscore is a `w`."""


class Rule(NamedTuple):
    cue: Cue
    pattern: str
    holds: Callable[[Match], bool] = bool
    lines: int = 1
    """How many lines are searched, from the cue's line on."""
    spans: Callable[[Match], Iterable[Span]] = values.value_of
    """What is hidden. By default, the pattern's group `secret`."""


_TOKENS = (
    r"(?:sk-|[sr]k_(?:live|test)_)(?=[\w-]{0,200}\d)[\w-]{16,}",
    r"(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}",
    r"(?:xox[a-z]-|pypi-AgE|AIza)[\w-]{16,}",
    r"(?:hf|npm|gsk|whsec)_[A-Za-z\d]{30,}",
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",
    r"SG\.[\w-]{20,}\.[\w-]{30,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+",
    r"T[A-Z\d]{8,}/B[A-Z\d]{8,}/\w{20,}",  # The end of a Slack webhook.
)

_KEY = (
    r"token|credentials?|key-data"
    r"|(?:api|access|account|private|signing|encryption|auth|app|master|shared|subscription|license)[_-]?key"
)
_PASSWORD = r"pass(?:word|wd|[_ -]?phrase)|(?:db|store|key|require|ssh)pass|(?:bind|root)pw"
_STAGE = r"(?:[_-](?:prod(?:uction)?|live|dev|staging|test|base|value|\d))?"
_NAME = (
    r"(?=[abcdeklmprstABCDEKLMPRST_])(?P<name>"
    rf"(?:(?i:(?P<password>{_PASSWORD})|(?P<short>(?<![a-z])(?:pass|pwd|psk)|_pw)"
    rf"|(?P<signing>secret(?:[_-]?key)?)|{_KEY})|_KEY)(?i:{_STAGE}))"
)
_NAMES = (b"pass", b"pw", b"psk", b"secret", b"token", b"credential", b"key")


def _name_then(pattern: bytes) -> Cue:
    return Cue(_NAMES, rb"[\w-]{0,18}+" + pattern)


_BEFORE_SIGN = _name_then(rb"""(?: phrase)?["']?[ \t]{0,40}+[:=]""")
_BEFORE_STRING = _name_then(rb"""(?:[^\n]{0,50}?["'`][^\s,)][^\n]{5}|["']?[ ]?[:=][ (\\]{0,3}\r?\n)""")
_BEFORE_SPACE = _name_then(rb"[ \t]")

_BREAK = rf"\r?\n{GUTTER}[ \t]{{0,80}}+"
_GAP = rf"[ \t]{{0,40}}+(?:{_BREAK})?"
_TYPE = r"(?::\s{0,2}&?\w{1,20}\s{0,2}(?==))?"
_SIGN = rf"""\\?["']?[\])]?[ \t]{{0,40}}+{_TYPE}(?:=>|:=|[:=]|\|\||\?\?|or )(?: ?[(\\](?=\r?\n))?{_GAP}"""
_QUOTED = (
    r"""[bruN@]?(?P<quote>\\?["'`])(?![\s,;)\]}"'`])"""
    r"(?P<secret>(?:(?!(?P=quote))(?:[^\r\n\\]|\\.)){6,2000}+)(?<![\s(])(?P=quote)"
)
_WORD = r"""(?P<secret>[^\s"'`&;,(){}<>\[\]\\]{6,2000}+)"""
_LINE_END = r"(?=[ \t]{0,40}(?:\r?\n|\Z)|[ \t]{1,40}#)"
_REST_OF_LINE = rf"""(?P<secret>[^\s"'`]{{1,2000}}+(?: [^\s#"`]{{1,40}}+){{0,24}}+){_LINE_END}"""
_SIX_MORE = r"(?=[^\r\n]{6})(?!\S{1,5}\s+#)"
_IN_QUOTES = r"""[^\s"'\\][^\r\n"'\\]{3,200}+"""
_SHELL_WORD = r"""(?!-)[^\s"'`\\;|<>()]{4,200}+"""
_ARGUMENT = rf"""(?P<quote>\\?["'])?(?P<secret>(?(quote){_IN_QUOTES}|{_SHELL_WORD}))(?(quote)(?P=quote))"""
_OPTION = r"""-(?<![^\s"'`\[]-)"""
_SETS_VARIABLE = r"\b(?:ENV|setenv|setx|set -g?x) {1,9}\w{0,60}?"
_ELEMENT_TEXT = rf"{_GAP}(?:<!\[CDATA\[)?(?P<secret>[^\s<][^<\r\n]{{4,500}}?[^\s<\]])(?:\]\]>)?{_GAP}</"

_BY_SHAPE = (
    Rule(LONG_WORD, rf"(?=[sregxpAhnwST])(?<![\w-])(?P<secret>{'|'.join(_TOKENS)})"),
    Rule(
        Cue((b"://",), rb"\S{1,400}@"),
        r"""://[^\s/:@]{0,200}:(?P<secret>[^\s/'"]{1,200})(?=@)""",
        values.is_literal,
    ),
    Rule(Cue((b"sig=",)), r"[?&;]sig=(?P<secret>[\w%+/=]{30,})", values.looks_random),
)
_IN_HEADERS = (
    Rule(Cue((b"bearer ",)), r"(?i)\bBearer (?P<secret>[\w+/.~-]{12,}=*)", values.looks_random),
    Rule(
        Cue((b"authorization",)), r"""(?i)authorization['"]?\s?[:=]\s?['"]?Basic (?P<secret>[\w+/]{8,}=*)"""
    ),
    Rule(
        Cue((b"auth",), rb"""(?:orization)?['"]? ?[:=]"""),
        r"""(?i)auth(?:orization)?['"]? ?[:=] ?['"]?(?:[a-z]{3,8} )?"""
        r"""(?P<secret>[\w+/-]{16,2000}+=*)(?![.(])""",
        values.looks_random,
    ),
    Rule(
        Cue((b"cookie: ",)),
        r"(?i)(?:session|sess|sid)(?:_?id)?=(?P<secret>[\w%+/.-]{16,})",
        values.looks_random,
    ),
)
_IN_SQL = (
    Rule(
        Cue((b"password",), rb"[ (]{1,2}[en]?'"),
        r"(?:PASSWORD|(?i:(?:with|login|encrypted|(?:user|role) \w{1,60}) password))"
        rf"[ (]{{1,2}}[EN]?(?='){_ARGUMENT}",
        values.is_literal,
    ),
    Rule(
        Cue((b"identified ",)),
        r"(?:IDENTIFIED (?:WITH \w{1,40} )?BY (?!PASSWORD|RANDOM)"
        rf"|(?:user \w{{1,60}}|['`]) identified (?:with \w{{1,40}} )?by ){_ARGUMENT}",
        values.is_literal,
    ),
)
_IN_COMMANDS = (
    Rule(Cue((b" -p", b'"-p', b"'-p"), rb"\S{4}"), rf"{_OPTION}p{_ARGUMENT}", commands.is_joined_password),
    Rule(
        Cue((b" -p ", b" -a ", b" -w ")),
        rf"{_OPTION}(?P<letter>[pPaw]) {_ARGUMENT}",
        commands.is_separate_password,
    ),
    Rule(
        Cue((b"-u", b"-proxy-u", b"-auth"), rb"[^\n:]{1,110}:"),
        rf"""{_OPTION}(?:[uU] ?|-(?:proxy-)?user[ =]|-auth[ =]|u["'], )"""
        r"""(?P<quote>["'])?[\w.@$+{}-]{0,100}+:"""
        r"""(?P<secret>(?(quote)[^\r\n"']|[^\s"'`\\;|]){3,200}+)""",
        commands.is_users_password,
    ),
    Rule(
        _name_then(rb"""(?:[ \t]|["'],|\r?\n)"""),
        rf"""{_OPTION}-?(?:[a-z]{{1,20}}[.-]){{0,4}}{_NAME}"""
        rf"""(?: (?:\\{_BREAK})?|["'],{_GAP}(?=["'][^\s"'-][^\s"']{{1,200}}+["'])|{_BREAK}- )"""
        rf"{_ARGUMENT}",
        commands.is_options_value,
        lines=2,
    ),
)
_IN_STRINGS = (
    Rule(_BEFORE_STRING, rf"{_NAME}{_SIGN}{_QUOTED}(?![ ]?:[ \r\n])", values.is_quoted_value, lines=2),
    Rule(_BEFORE_STRING, rf"""{_NAME}["'],\s?(?:default=)?{_QUOTED}""", values.is_default),
    # In an address, or in a connection string.
    Rule(_BEFORE_SIGN, rf"{_NAME}={_WORD}(?![(\[,)])", values.looks_random),
    Rule(
        _BEFORE_SIGN,
        rf"""(?:=[^\s;=]{{1,100}}; ?){_NAME}=(?P<secret>[^\s;"'][^;"'\r\n]{{3,200}}+)(?=[;"']|\r?$)""",
        values.fits_its_name,
    ),
)
_IN_PAIRS = (
    # As in Kubernetes and in XML's attributes.
    Rule(
        _name_then(rb"""(?:["']?,?[ \t]{0,40}\r?\n|["']?,? {1,40}["']?value)"""),
        rf"""{_NAME}["']?,?{_GAP}["']?[Vv]alue["']? ?[:=] ?{value}""",
        holds,
        lines=2,
    )
    for value, holds in (
        (_QUOTED, values.fits_its_name),
        (rf"{_SIX_MORE}{_REST_OF_LINE}", values.is_bare_value),
    )
)
_IN_SETTINGS = (
    Rule(_BEFORE_SIGN, rf"{_NAME}={_WORD}(?![(\[,)\\])", values.is_first_word),
    Rule(_BEFORE_SIGN, rf"{_NAME}: {_WORD}(?![(\[<\\])", values.is_no_word),
    Rule(
        _BEFORE_SIGN,
        rf"""{_NAME}(?P<sign>(?::(?=\s)|[ \t]{{0,40}}+=)(?: ?\\(?=\r?\n))?{_GAP})"""
        rf"{_SIX_MORE}{_REST_OF_LINE}",
        values.is_setting,
        lines=2,
    ),
    Rule(
        _name_then(rb"""["']?: {1,9}[|>]"""),
        rf"""{_NAME}["']?: {{1,9}}[|>][+\d-]{{0,2}}[ \t]{{0,40}}(?:#[^\n]{{0,200}})?\r?\n""",
        spans=values.block_under,
    ),
    # With only a space between name and value: a Dockerfile, .netrc, redis.conf.
    Rule(
        _BEFORE_SPACE,
        rf"{_SETS_VARIABLE}{_NAME}[ \t]{{1,40}}(?!=){_REST_OF_LINE}",
        values.fits_its_name,
    ),
    Rule(
        _BEFORE_SPACE,
        rf"(?:{_SETS_VARIABLE}|\blogin \S{{1,100}} (?=password \S{{1,200}}\s*$)"
        rf"|(?=(?:requirepass|bindpw|rootpw)\s)){_NAME}[ \t]{{1,40}}{_ARGUMENT}",
        values.fits_its_name,
    ),
    Rule(
        _BEFORE_SPACE,
        rf"""{_NAME}(?: is:? ["'`]?|[ \t]{{1,40}}(?=\S{{1,200}}\s*$)){_WORD}(?<![.:])(?![(\[])""",
        values.is_no_word,
    ),
    Rule(
        _name_then(rb"""["']?[<>]"""),
        rf"""{_NAME}(?:["']?>|</(?:name|key)>{_GAP}<(?:value|string)>){_ELEMENT_TEXT}""",
        values.fits_its_name,
        lines=3,
    ),
)


def _unless_words(rule: Rule) -> Rule:
    def spans(match: Match) -> list[Span]:
        return [(start, end) for start, end in rule.spans(match) if not is_words(match.string[start:end])]

    return rule._replace(spans=spans)


IN_SOURCE = (*_BY_SHAPE, *_IN_HEADERS, *_IN_SQL, *_IN_COMMANDS, *_IN_STRINGS)
"""In source code, a bare word after a name is a variable or a type."""
IN_OTHER_TEXT = (*IN_SOURCE, *_IN_PAIRS, *_IN_SETTINGS)
IN_TRANSLATIONS = (*_BY_SHAPE, *map(_unless_words, IN_OTHER_TEXT[len(_BY_SHAPE) :]))
