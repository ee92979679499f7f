"""The one filter for secrets. `exits.py` applies it to all that leaves.

A secret is replaced where it stands, so lines keep their numbers. Its placeholder names it without showing
it, which lets an edit put the real bytes back.
"""

import hmac
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from .errors import StorageError
from .known_values import Holders, KnownValues, Span
from .memo import memoized
from .paths import state_dir
from .secret_rules import IN_OTHER_TEXT, IN_SOURCE, IN_TRANSLATIONS, LONG_WORD, Cue, Rule
from .secret_values import is_random
from .storage import write_private
from .translations import is_translation

PLACEHOLDER = re.compile(r"hidden_secret_[0-9a-f]{8}")
_MOST_REPEATED = 100
_LONGER_THAN_NAMES = 16
_SHAPE = re.sub(rb"[\w-]", b"w", bytes(range(256)))
ANY_TEXT = "*.py"
"""The path for text of mixed kinds. It gets the rules for source code, which spoil no other text."""
_LABEL = re.compile(r"[^\W\d_]{1,19}(?:[ '-]+[^\W\d_]{1,19})*[.:!?]?")
_LEARNING = threading.Lock()

_PEM_BEGIN = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(.{0,20000}?)(?=-----(?:END|BEGIN) |\Z)", re.DOTALL
)
_HEADING_OR_PEM_LINE = re.compile(
    r"(?m)[\n:| \t-](?:(?P<line>[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)\r?$"
    r"|----(?:END|BEGIN(?P<public> CERTIFICATE| PGP SIGNATURE| [A-Z ]{0,8}PUBLIC KEY)?))"
)
_PEM_LINE = re.compile(r"(?:(?<=\\n)|(?<![\\A-Za-z0-9+/]))[A-Za-z0-9+/]{2,}={0,2}")
_FULL_PEM_LINE = re.compile(r"[A-Za-z0-9+/]{40}")
_SOURCE = re.compile(
    r"\.(py[iw]?|[cm]?[jt]sx?|go|rs|java|kt|scala|swift|cs|[ch](pp)?|cc|rb|php|lua|dart|vue|svelte"
    r"|exs?|graphql|gql|proto|tf)$"
)


@dataclass
class Memory:
    """The secrets that this process has learnt. None is forgotten, and none is stored."""

    known: KnownValues = field(default_factory=lambda: KnownValues({}))
    writable: dict[str, str] = field(default_factory=dict)
    """By placeholder, those that an edit may put in any file."""

    def allow_writing(self, secrets: Iterable[str]) -> None:
        self.writable.update({placeholder(secret): secret for secret in secrets})


memory = cache(Memory)


def know(holders: Holders) -> None:
    """From now on these secrets are hidden wherever they stand."""
    with _LEARNING:
        if not holders.keys() <= memory().known.holders.keys():
            memory().known = KnownValues({**memory().known.holders, **holders})


def hide(text: str, path: str = "") -> str:
    """`path` says whether the text is source code."""
    return replace_secrets(text, placeholder, path)


def hide_typed(text: str) -> str:
    """For the user's own words. An edit that repeats one of their placeholders writes the real value."""
    secrets = secrets_in(text)
    memory().allow_writing(secrets)
    know({secret: secret for secret in secrets if is_unusual(secret) or len(secret) >= _LONGER_THAN_NAMES})
    return hide(text)


def replace_secrets(text: str, stand_in: Callable[[str], str], path: str = "") -> str:
    pieces, done = [], 0
    for start, end in secret_spans(text, path):
        pieces += [text[done:start], stand_in(text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def secrets_in(text: str, path: str = "") -> list[str]:
    return [text[start:end] for start, end in secret_spans(text, path)]


def secrets_by_rules(text: str) -> list[str]:
    return [text[start:end] for start, end in secret_spans(text, "", KnownValues({}))]


def is_unusual(value: str) -> bool:
    """Too unlike a word, a number or a name to stand anywhere by chance."""
    return is_random(value) or (
        len(value) >= 7 and value.isalnum() and not (value.isalpha() or value.isdigit())
    )


def is_distinct(secret: str) -> bool:
    """Whether a value that is known to be a secret can be hidden everywhere, and spoil no other text."""
    has_symbol = len(secret) >= 7 and re.search(r"\w[^\w\s./:-]", secret)
    return (len(secret) >= 12 and not secret.isspace()) or bool(has_symbol) or is_unusual(secret)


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


def secret_spans(text: str, path: str, known: KnownValues | None = None) -> list[Span]:
    """In order, with those that overlap joined."""
    return list(_spans(text, path, known or memory().known))


@memoized
def _spans(text: str, path: str, known: KnownValues) -> list[Span]:
    found = [*_by_rules(text, _rules_for(path)), *_private_keys(text)]
    if not path:
        found += _lone_key_lines(text)
    if path == ANY_TEXT:
        # Only a file's type tells `"password": "Kennwort"` from a password, and its reader has judged that.
        found = [span for span in found if not _LABEL.fullmatch(text, *span) or text.startswith("@", span[1])]
    # Where a secret stands again without its name, it is as secret.
    repeats = {value: value for start, end in found[:_MOST_REPEATED] if is_unusual(value := text[start:end])}
    joined: list[Span] = []
    for start, end in sorted([*found, *KnownValues(repeats).spans(text), *known.spans(text)]):
        if PLACEHOLDER.search(text, start, end):
            continue
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _rules_for(path: str) -> Iterable[Rule]:
    if is_translation(path):
        return IN_TRANSLATIONS
    return IN_SOURCE if is_source(path) else IN_OTHER_TEXT


def _by_rules(text: str, rules: Iterable[Rule]) -> Iterator[Span]:
    # As bytes, since `str.lower` can change a text's length.
    lowered = text.encode("ascii", errors="replace").lower()
    cued: dict[Cue, set[Span]] = {}
    for rule in rules:
        if rule.cue not in cued:
            cued[rule.cue] = set(
                _lines_with(lowered.translate(_SHAPE) if rule.cue is LONG_WORD else lowered, rule.cue)
            )
        search = _compiled(rule.pattern).finditer
        for start, end in cued[rule.cue]:
            for _ in range(rule.lines - 1):
                end = lowered.find(b"\n", end) + 1 or len(lowered)
            for match in search(text, start, end):
                if rule.holds(match):
                    yield from rule.spans(match)


_compiled: Callable[[Any], re.Pattern[Any]] = cache(re.compile)


def _lines_with(text: bytes, cue: Cue) -> Iterator[Span]:
    follows = _compiled(cue.then).match
    for word in cue.words:
        end = 0
        while (found := text.find(word, end)) >= 0:
            end = found + len(word)
            if follows(text, end):
                end = text.find(b"\n", found) + 1 or len(text)
                yield text.rfind(b"\n", 0, found) + 1, end


def _private_keys(text: str) -> Iterator[Span]:
    """Each line of a key's body, whether the lines are real or written as `\\n` in a string."""
    for block in _PEM_BEGIN.finditer(text) if "PRIVATE KEY" in text else ():
        if _FULL_PEM_LINE.search(text, block.start(1), block.start(1) + 300):
            lines = [line.span() for line in _PEM_LINE.finditer(text, *block.span(1))]
            full = [index for index, line in enumerate(lines) if _FULL_PEM_LINE.match(text, *line)]
            # The body's last line may be short.
            yield from (lines[index] for index in full)
            yield from lines[full[-1] + 1 :][:1] if full else ()


def _lone_key_lines(text: str) -> Iterator[Span]:
    """What `tail` or `grep` shows of a key. Under a heading that names it, a public block stays."""
    is_public = False
    for match in _HEADING_OR_PEM_LINE.finditer(f"\n{text}"):
        line = match["line"]
        if not line:
            is_public = bool(match["public"])
        elif not is_public and line not in (line.lower(), line.upper()):
            yield match.start("line") - 1, match.end("line") - 1
