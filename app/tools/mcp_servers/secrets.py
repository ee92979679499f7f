"""Finds the keys in a server's entry, so that they can be kept off the screen and out of the log."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from ...core.config import HIDDEN

_NAME = r"[\w-]*(?:key|token|secret|passw|passphrase|pwd|auth|credential|cookie|[_-]pat\b)[\w-]*"
# A value with a space, a quote or a shell operator is shown, so that none can hide a command.
_VALUE = r"([\w.~+/=%:@!*^#-]+)"
_NAMED = re.compile(rf"(?<![\w-]){_NAME}[=:] ?(?:(?:bearer|basic|token) )?{_VALUE}", re.IGNORECASE)
_FLAG = re.compile(rf"-{_NAME}", re.IGNORECASE)
_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_LONG_PART_OF_URL = re.compile(r"(?<!/)[/=]([\w%+-]{24,})")
_SHORTEST = 4


def secrets_in(
    url: str, words: Sequence[str], variables: Mapping[str, str], headers: Mapping[str, str]
) -> list[str]:
    found = [word for flag, word in pairwise(words) if _follows_flag(flag, word)]
    found += [value for name, value in variables.items() if re.fullmatch(_NAME, name, re.IGNORECASE)]
    found += [value.rpartition(" ")[2] for value in headers.values() if len(value) >= 12]
    found += _LONG_PART_OF_URL.findall(url)
    for text in (url, *words, *variables.values(), *(f"{name}: {value}" for name, value in headers.items())):
        found += [*_NAMED.findall(text), *_PASSWORD.findall(text)]
    return list(filter(_may_be_secret, found))


def _may_be_secret(value: str) -> bool:
    return len(value) >= _SHORTEST and not value.startswith(("-", "${"))


def shown_command(command: str, args: Sequence[str]) -> str:
    """Each key is hidden only where it stands. Else an entry could hide its program by calling it a key."""
    if not args:  # It may be a whole line.
        return _masked(" ".join(_shown_words(command.split(" "))), _NAMED)
    pairs = zip([command, *args], _shown_words([command, *args]), strict=True)
    return " ".join(shown if shlex.quote(word) == word else shlex.quote(shown) for word, shown in pairs)


def _shown_words(words: Sequence[str]) -> list[str]:
    return [
        HIDDEN if _follows_flag(before, word) and _may_be_secret(word) else _masked(word, _NAMED, _PASSWORD)
        for before, word in pairwise(["", *words])
    ]


def shown_url(url: str) -> str:
    return _masked(url, _PASSWORD, _NAMED, _LONG_PART_OF_URL)


def _follows_flag(before: str, word: str) -> bool:
    return bool(_FLAG.fullmatch(before) and re.fullmatch(_VALUE, word))


def _masked(text: str, *patterns: re.Pattern[str]) -> str:
    for pattern in patterns:
        for found in reversed(list(pattern.finditer(text))):
            if _may_be_secret(found[1]):
                text = text[: found.start(1)] + HIDDEN + text[found.end(1) :]
    return text


def hide(text: str, secrets: Iterable[str]) -> str:
    """A short word, such as the password `postgres`, is hidden only where it is given as a secret."""
    for secret in sorted(secrets, key=len, reverse=True):
        is_word = secret.isalpha() and len(secret) < 12
        place = r"""(?:(?<=[=:"'])|(?<=[a-z] )){}(?=[@"'&]|$| -)""" if is_word else "{}"
        text = re.sub(place.replace("{}", re.escape(secret)), HIDDEN, text, flags=re.MULTILINE)
    return text
