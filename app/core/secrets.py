"""The one filter for secrets. What a model reads, the index holds or an export writes has been through it.

A secret is replaced where it stands, so lines keep their numbers. Its placeholder names it without showing
it, which lets an edit put the real bytes back.
"""

import hmac
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .errors import StorageError
from .paths import state_dir
from .storage import write_private

PLACEHOLDER = re.compile(r"hidden_secret_[0-9a-f]{8}")
Span = tuple[int, int]

_PASSWORD = r"pass(?:word|wd|phrase)|[_.-](?:pass|pwd)"
_KEY = r"secret|token|credentials?|(?:api|access|private|secret|signing|encryption|auth|app|master)[_-]?key"
_NAME = rf"(?i:(?P<password>{_PASSWORD})|{_KEY})|_KEY"
_NAME_CUES = ("pass", "pwd", "secret", "token", "credential", "key")
_TYPE = r"(?::\s{0,2}&?\w{1,20}\s{0,2}(?==))?"
_QUOTED = r"""[bru]?(?P<quote>\\?["'`])(?P<secret>[^\s"'`\\]{6,2000}+)(?P=quote)"""
_WORD = r"""(?P<secret>[^\s"'`&;,(){}\[\]]{6,2000}+)"""
_NO_SECRET = re.compile(
    r"""(?ix) ^[$%<{@/~*] | [$%#]\{ | \{\w*\} | :// | ^\W+$
    | ^(?:your|example|dummy|fake|placeholder|change_?me|x{4}|redacted|hidden|optional|required|string$)
    | ^[a-z_.:/-]*(?:pass|pwd|secret|token|key)[a-z_.:/-]*$"""
)
"""A reference to a secret, a template, a type or a name."""
_PEM = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(.{0,20000}?)(?:-----END |\Z)", re.DOTALL
)
_PEM_LINE = re.compile(r"(?:(?<=\\n)|(?<![\\A-Za-z0-9+/]))[A-Za-z0-9+/]{2,}={0,2}")
_FULL_PEM_LINE = re.compile(r"[A-Za-z0-9+/]{40}")
_SOURCE = re.compile(
    r"\.(py[iw]?|[cm]?[jt]sx?|go|rs|java|kt|scala|swift|cs|[ch](pp)?|cc|rb|php|lua|dart|vue)$"
)


def _always(match: re.Match[str]) -> bool:
    return True


def _is_mixed(match: re.Match[str]) -> bool:
    return bool(re.search(r"\d", match["secret"]) and re.search(r"[A-Za-z]", match["secret"]))


def _is_literal(match: re.Match[str]) -> bool:
    return not _NO_SECRET.search(match["secret"])


def _fits_its_name(match: re.Match[str]) -> bool:
    """Anything may be a password. Code has many other tokens and keys, so those must look random."""
    if not _is_literal(match):
        return False
    return bool(match["password"]) or (len(match["secret"]) >= 8 and _is_mixed(match))


class _Rule(NamedTuple):
    cues: tuple[str, ...]
    """In lower case. Only lines that hold one are searched, which keeps indexing quick."""
    pattern: str
    holds: Callable[[re.Match[str]], bool] = _always


def _token(cues: str, shape: str, holds: Callable[[re.Match[str]], bool] = _always) -> _Rule:
    return _Rule(tuple(cues.split()), rf"(?<![\w-])(?P<secret>{shape})", holds)


_RULES = (
    _token("sk- k_live_ k_test_", r"(?:sk-|[sr]k_(?:live|test)_)[\w-]{16,}", _is_mixed),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat-", r"(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}"),
    _token("xox pypi-age aiza", r"(?:xox[a-z]-|pypi-AgE|AIza)[\w-]{16,}"),
    _token("hf_ npm_ gsk_ whsec_", r"(?:hf|npm|gsk|whsec)_[A-Za-z\d]{30,}"),
    _token("akia asia", r"(?:AKIA|ASIA)[A-Z\d]{16}\b"),
    _token("sg. .eyj", r"SG\.[\w-]{20,}\.[\w-]{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+"),
    _Rule(("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"),
    _Rule(("bearer ",), r"(?i)\bBearer (?P<secret>[\w+/.~-]{12,}=*)", _is_mixed),
    _Rule(("basic ",), r"""(?i)authorization['"]?\s?[:=]\s?['"]?Basic (?P<secret>[\w+/]{8,}=*)"""),
    _Rule(("://",), r"""://[^\s/:@]{0,200}:(?P<secret>[^\s/'"]{1,200})(?=@)""", _is_literal),
    _Rule(
        _NAME_CUES,
        rf"""(?:{_NAME})\\?["']?\]?\s{{0,20}}{_TYPE}(?:=>|:=|[:=])\s{{0,20}}{_QUOTED}""",
        _fits_its_name,
    ),
    _Rule(_NAME_CUES, rf"""--[\w-]{{0,30}}?(?:{_NAME})["'],\s?{_QUOTED}""", _fits_its_name),
)
_RULES_OUTSIDE_SOURCE = (
    *_RULES,
    # In source code, a bare word after these signs is a variable or a type.
    _Rule(_NAME_CUES, rf"(?:{_NAME})={_WORD}(?![(\[,)])", _fits_its_name),
    _Rule(_NAME_CUES, rf"(?:{_NAME})(?:[ \t]{{1,20}}=|:)[ \t]{{1,20}}{_WORD}(?=\s*$|\s+#)", _fits_its_name),
)


def hide(text: str, path: str = "", known: Mapping[str, str] | None = None) -> str:
    """`path` says whether the text is source code. `known` maps texts to the secret that each holds."""
    return replace_secrets(text, placeholder, path, known)


def replace_secrets(
    text: str, stand_in: Callable[[str], str], path: str = "", known: Mapping[str, str] | None = None
) -> str:
    pieces, done = [], 0
    for start, end in _spans(text, path, known or {}):
        pieces += [text[done:start], stand_in(text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def secrets_in(text: str, path: str = "") -> list[str]:
    return [text[start:end] for start, end in _spans(text, path, {})]


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path.lower()))


def placeholder(secret: str) -> str:
    """Keyed, so that a short password cannot be found by trying which word gives this placeholder."""
    digest = hmac.digest(_key(state_dir()), secret.encode(errors="backslashreplace"), "sha256")
    return f"hidden_secret_{digest.hex()[:8]}"


@cache
def _key(folder: Path) -> bytes:
    file = folder / "placeholders.key"
    with suppress(OSError):
        return file.read_bytes()
    key = os.urandom(32)
    with suppress(StorageError):  # The placeholders then hold for this process alone.
        write_private(file, key)
    return key


def _spans(text: str, path: str, known: Mapping[str, str]) -> list[Span]:
    """In order, with those that overlap joined."""
    rules = _RULES if is_source(path) else _RULES_OUTSIDE_SOURCE
    joined: list[Span] = []
    for start, end in sorted([*_by_rules(text, rules), *_private_keys(text), *_by_value(text, known)]):
        if PLACEHOLDER.fullmatch(text, start, end):
            continue
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _by_rules(text: str, rules: Iterable[_Rule]) -> Iterator[Span]:
    # As bytes, since `str.lower` can change a text's length.
    lowered = text.encode("ascii", errors="replace").lower()
    lines_with = cache(lambda cues: {line for cue in cues for line in _lines_with(lowered, cue.encode())})
    for rule in rules:
        for start, end in lines_with(rule.cues):
            matches = _compiled(rule.pattern).finditer(text, start, end)
            yield from (match.span("secret") for match in matches if rule.holds(match))


_compiled = cache(re.compile)


def _lines_with(text: bytes, cue: bytes) -> Iterator[Span]:
    end = 0
    while (found := text.find(cue, end)) >= 0:
        end = text.find(b"\n", found) + 1 or len(text)
        yield text.rfind(b"\n", 0, found) + 1, end


def _private_keys(text: str) -> Iterator[Span]:
    """Each line of a key's body, whether the lines are real or written as `\\n` in a string."""
    for block in _PEM.finditer(text):
        if _FULL_PEM_LINE.search(text, block.start(1), block.start(1) + 300):
            lines = [line.span() for line in _PEM_LINE.finditer(text, *block.span(1))]
            full = [index for index, line in enumerate(lines) if _FULL_PEM_LINE.match(text, *line)]
            # The body's last line may be short.
            yield from (lines[index] for index in full)
            yield from lines[full[-1] + 1 :][:1] if full else ()


def _by_value(text: str, known: Mapping[str, str]) -> Iterator[Span]:
    for holder, secret in known.items():
        if holder in text:
            offset = holder.rindex(secret)
            for match in re.finditer(rf"(?<![^\W_]){re.escape(holder)}(?![^\W_])", text):
                yield match.start() + offset, match.start() + offset + len(secret)
