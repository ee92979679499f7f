"""Whether a word of a command line is a password. That depends on the program: `-p` means many things."""

import re

from .secret_values import Match, fits_its_name, is_literal, is_random

_START = r"""(?:^|[\s"'`(\[:+-]|bin/)"""
_MYSQL = re.compile(rf"{_START}(?:mysql\w*|mariadb[\w-]*|sshpass|7za?|unrar)\b|\s-u ?\w+ $")
_TAKES_PASSWORD = {
    "p": re.compile(
        rf"{_START}(?:sshpass $|(?:docker|podman|az|oc|cf|registry) login |mongo(?:sh|dump|restore)? -)"
    ),
    "P": re.compile(rf"{_START}(?:sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub) "),
    "a": re.compile(rf"{_START}(?:redis|valkey)-cli "),
    "w": re.compile(rf"{_START}ldap[a-z]+ "),
}
_HTTP_CLIENT = re.compile(rf"{_START}(?:curl|http|https|xh|lftp)(?:\.exe)?[\s\"']")
_PORTS_OR_OPTION = re.compile(r"[\d.]+:[\d:]+(?:/\w+)?$|(?:ort|assword|rotocol|rint\w?|rune|erm|ath)\b")
_NO_VALUE = re.compile(
    r"""(?x) [A-Z_-]+$
    | (?:option|flag|argument|parameter|switch|value|instead|prompt|together|without|before|should|require
      |specifie|provide|command|setting|support|take|when|with|will|that|from|must|only|then|text)[sd]?\W?$"""
)
"""What follows an option in help text and in prose."""


def _command_before(match: Match) -> str:
    """The command up to the match, with the lines that a backslash continues."""
    before = match.string[max(0, match.start() - 400) : match.start()]
    return re.split(r"\n| \| |&&|; ", re.sub(r"\\\r?\n", " ", before))[-1]


def is_joined_password(match: Match) -> bool:
    """`mysql -pVALUE`."""
    value = match["secret"]
    if _PORTS_OR_OPTION.match(value) or not is_literal(match):
        return False
    has_both_cases = value not in (value.lower(), value.upper())
    is_unlike_option = has_both_cases and is_random(value) and not re.search(r"[=/.]", value)
    return is_unlike_option or bool(_MYSQL.search(_command_before(match)))


def is_separate_password(match: Match) -> bool:
    """`docker login -p VALUE`."""
    is_taken = _TAKES_PASSWORD[match["letter"]].search(_command_before(match))
    return bool(is_taken) and not _PORTS_OR_OPTION.match(match["secret"]) and is_literal(match)


def is_users_password(match: Match) -> bool:
    """`curl -u name:VALUE`, and not `docker run -u name:group`."""
    if _HTTP_CLIENT.search(_command_before(match)):
        return is_literal(match)
    return is_random(match["secret"]) and "/" not in match["secret"]


def is_options_value(match: Match) -> bool:
    """`--password VALUE`, and not `--no-password name` or `--password option`."""
    is_switch = re.match(r"--?(?:no|ask|prompt|show|with|without|skip|reset|change)-", match[0])
    is_prose = not match["quote"] and _NO_VALUE.match(match["secret"])
    return not is_switch and not is_prose and fits_its_name(match)
