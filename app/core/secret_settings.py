"""Which settings are secrets, be they variables, lines of `.env` or fields of a config."""

import re
from functools import lru_cache
from urllib.parse import unquote

from .known_values import Holders
from .secret_values import is_random
from .secrets import is_distinct, secrets_by_rules

_SECRET_NAME = re.compile(
    r"""(?x) (?: PASS(?:WORD|WD|PHRASE) | SECRETS? | TOKEN | CREDENTIALS? | AUTHORIZATION | _PWD
        | (?:API|ACCESS|SECRET|PRIVATE)_?KEYS? | (?:^|_)(?:KEY|PASS|PW|PAT|AUTH|SALT|COOKIE) )
    (?:_(?:PROD(?:UCTION)?|LIVE|DEV|STAGING|TEST|BASE(?:64)?|B64|VALUE|OLD|NEW|V?\d+))? $ | ACCESS_KEY_ID$"""
)
_PLAIN_NAME = re.compile(r"(?:PUBLIC|SORT|PARTITION|PRIMARY|FOREIGN|CACHE)_KEY|^GIT_CONFIG_KEY_")
_PLAIN_VALUE = re.compile(r"(?i)true|false|yes|no|on|off|null|none|\d{0,3}|[~.]{0,2}(?:/[a-z_.-][\w.-]*)+")
"""A switch, a small number or a path."""
_STAND_IN = re.compile(r"(?i)\$\{.*\}|<.*>|your[_ -].*|change[_ -]?(?:me|this)\D*|x+")
_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token) ")
_LOGIN = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_SHORTEST = 4


def is_secret_name(name: str) -> bool:
    words = re.sub(r"[.-]|(?<=[a-z])(?=[A-Z])", "_", name).upper()
    return bool(_SECRET_NAME.search(words)) and not _PLAIN_NAME.search(words)


def is_plain(value: str) -> bool:
    return bool(_PLAIN_VALUE.fullmatch(value)) and not _generated_parts(value)


@lru_cache(maxsize=4096)
def secrets_of_variable(name: str, value: str) -> Holders:
    """Going by the name, and by what the rules find in the value."""
    passwords = [each for found in _LOGIN.findall(value) for each in (found, unquote(found))]
    holders = {each: each for each in (*secrets_by_rules(value), *passwords) if _is_known_alone(each)}
    if is_secret_name(name):
        for line in value.splitlines():
            holders |= _named(f"{name}={line}", _SCHEME.sub("", line.strip()))
    return holders


def secrets_of_setting(line: str, name: str, value: str) -> Holders:
    """In a file that is kept for secrets, a value that looks generated is one under any name."""
    holders = dict(secrets_of_variable(name, value))
    if is_secret_name(name) and value in line:
        holders |= _named(line, value)
    if parts := _generated_parts(value):
        is_address = "://" in value or value.startswith(("/", "./", "~/"))
        holders |= {each: each for each in (parts if is_address or "\n" in value else [value])}
    return holders


def _named(line: str, value: str) -> Holders:
    """A value such as `postgres` is also a word, so it is known only in its line."""
    if len(value) < _SHORTEST or is_plain(value) or _STAND_IN.fullmatch(value) or value.startswith("-----"):
        return {}
    return {value: value} if _is_known_alone(value) else {line: value}


def _is_known_alone(value: str) -> bool:
    return is_distinct(value) and not _STAND_IN.fullmatch(value)


def _generated_parts(value: str) -> list[str]:
    """Runs in which letters and digits keep taking turns, as they do not in `qwen3:8b` or `python3.11`."""
    runs = re.findall(r"[A-Za-z\d]{10,}", value)
    return [run for run in runs if is_random(run) and len(re.findall(r"\d+|\D+", run)) > 3]
