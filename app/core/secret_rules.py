"""What a secret looks like: a token of a known shape, or a value under a name such as `password`."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

Test = Callable[[re.Match[str]], bool]


class Cue(NamedTuple):
    """Only the lines that hold a rule's cue are searched, which keeps indexing quick."""

    words: tuple[bytes, ...]
    """In lower case."""
    then: bytes = b""
    """A pattern for what follows the word."""


LONG_WORD = Cue((b"w" * 19,))
"""Looked for in the text's shape, where each letter, digit, dash and underscore is a `w`."""

_KEY = r"secret|token|credentials?|(?:api|access|private|secret|signing|encryption|auth|app|master)[_-]?key"
_STAGE = r"(?:[_-](?:prod(?:uction)?|live|dev|staging|test|base|value|\d))?"
_PASSWORD = r"(?P<password>pass(?:word|wd|phrase))|(?P<short>(?<![a-z])(?:pass|pwd))"
_NAME = rf"(?:(?i:{_PASSWORD}|{_KEY})|_KEY)(?i:{_STAGE})"
_NAME_CUE = Cue(
    (b"pass", b"pwd", b"secret", b"token", b"credential", b"key"), rb"""[\w-]{0,18}\s*[:=>"'\n]"""
)
_LITERAL_CUE = _NAME_CUE._replace(then=rb"""[\w-]{0,18}(?:=\S{0,60}\d|[^\n]{0,50}?["'`][^\s"'`]{6})""")
_TYPE = r"(?::\s{0,2}&?\w{1,20}\s{0,2}(?==))?"
_QUOTED = r"""[bru]?(?P<quote>\\?["'`])(?P<secret>[^\s"'`\\]{6,2000}+)(?P=quote)"""
_WORD = r"""(?P<secret>[^\s"'`&;,(){}<>\[\]\\]{6,2000}+)"""
_NO_SECRET = re.compile(
    r"""(?x) ^\$[A-Z_]\w*$ | ^\$[a-z_]+$ | ^[<%{\[].*[>%}\]s]$ | [$%#]\{ | \{[\w.]*\} | :// | ^\W+$
    | ^[+.].*[+.]$ | ^[~.]?(?:/[a-z_.-]+)+$
    | (?i:^(?:your|example|dummy|fake|placeholder|change_?me|x{4}|redacted|hidden))
    | (?i:^(?:optional|required|string!?$))
    | ^(?:[A-Za-z]+[_.:/-])*_?(?i:pass(?:word|wd|phrase)?|pwd|secret|token|key)s?(?:[_.:/-][A-Za-z]+)*:?$
    | ^[a-z]+(?:[A-Z][a-z]+)*(?:Password|Secret|Token|Key)$ | ^[a-z_]+(?:\.[a-z_]+)+$"""
)
"""A reference to a secret, a template, a path, a type, a name, or code between two strings."""
_WORDS = re.compile(r"[A-Za-z]+(?:[_.:/-](?:[A-Za-z]+|v?\d{1,2}))*\d?")


def is_random(value: str) -> bool:
    """Letters and digits, and not words such as `user_profile_v2`."""
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= 8 and bool(is_mixed) and not _WORDS.fullmatch(value) and not _NO_SECRET.search(value)


def _always(match: re.Match[str]) -> bool:
    return True


def _looks_random(match: re.Match[str]) -> bool:
    return is_random(match["secret"])


def _is_literal(match: re.Match[str]) -> bool:
    return not _NO_SECRET.search(match["secret"])


def _fits_its_name(match: re.Match[str]) -> bool:
    """Anything may be a password. Code has many other tokens and keys, so those must look random."""
    if match["password"] or (match["short"] and not match["secret"].isalpha()):
        return _is_literal(match)
    return _looks_random(match)


def _is_no_variable(match: re.Match[str]) -> bool:
    return _fits_its_name(match) and not re.fullmatch(r"[A-Za-z_.]+", match["secret"])


def _is_default(match: re.Match[str]) -> bool:
    """After a comma, a string is as likely to be the next name in a list."""
    return _is_no_variable(match) and not re.search(rf"{_NAME}|^[a-z_]+\d$|^--", match["secret"])


class Rule(NamedTuple):
    cue: Cue
    pattern: str
    """Its group `secret` is what goes."""
    holds: Test = _always
    lines: int = 1
    spans: Callable[[re.Match[str]], Iterable[tuple[int, int]]] = lambda match: [match.span("secret")]


_TOKENS = (
    r"(?:sk-|[sr]k_(?:live|test)_)(?=[\w-]*\d)[\w-]{16,}",
    r"(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}",
    r"(?:xox[a-z]-|pypi-AgE|AIza)[\w-]{16,}",
    r"(?:hf|npm|gsk|whsec)_[A-Za-z\d]{30,}",
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",
    r"SG\.[\w-]{20,}\.[\w-]{30,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+",
    r"T[A-Z\d]{8,}/B[A-Z\d]{8,}/\w{20,}",  # The end of a Slack webhook.
)
_SIGN = rf"""\\?["']?[\])]?\s{{0,20}}{_TYPE}(?:=>|:=|[:=]|\|\||\?\?|or )\s{{0,20}}"""
IN_SOURCE = (
    Rule(LONG_WORD, rf"(?=[sregxpAhnwST])(?<![\w-])(?P<secret>{'|'.join(_TOKENS)})"),
    Rule(Cue((b"bearer ",)), r"(?i)\bBearer (?P<secret>[\w+/.~-]{12,}=*)", _looks_random),
    Rule(
        Cue((b"authorization",)), r"""(?i)authorization['"]?\s?[:=]\s?['"]?Basic (?P<secret>[\w+/]{8,}=*)"""
    ),
    Rule(
        Cue((b"://",), rb"\S{1,400}@"),
        r"""://[^\s/:@]{0,200}:(?P<secret>[^\s/'"]{1,200})(?=@)""",
        _is_literal,
    ),
    Rule(_LITERAL_CUE, rf"{_NAME}{_SIGN}{_QUOTED}", _fits_its_name),
    Rule(_LITERAL_CUE, rf"""{_NAME}["'],\s?(?:default=)?{_QUOTED}""", _is_default),
    # In a connection string or an address.
    Rule(_LITERAL_CUE, rf"{_NAME}={_WORD}(?![(\[,)])", _looks_random),
)
IN_OTHER_TEXT = (
    *IN_SOURCE,
    # In source code, a bare word after these signs is a variable or a type.
    Rule(_NAME_CUE, rf"{_NAME}={_WORD}(?![(\[,)])", _fits_its_name),
    Rule(_NAME_CUE, rf"{_NAME}:[ \t]{{1,20}}{_WORD}(?=\s*$|\s+#)", _fits_its_name),
    Rule(_NAME_CUE, rf"{_NAME}[ \t]{{1,20}}=[ \t]{{1,20}}{_WORD}(?=\s*$|\s+#)", _is_no_variable),
    Rule(_NAME_CUE, rf"{_NAME}>{_WORD}</", _fits_its_name),
    Rule(_NAME_CUE, rf"""{_NAME}["']?,?\s+["']?value["']?\s?[:=]\s?["']?{_WORD}""", _fits_its_name, lines=2),
)
IN_TRANSLATIONS = IN_OTHER_TEXT
