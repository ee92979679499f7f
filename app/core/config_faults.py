"""Settings with mistakes in them: showing them all the same, and setting aside the config's bad lines."""

import re
from itertools import accumulate
from pathlib import Path
from typing import Any

from . import config
from .errors import SetupError
from .paths import config_file
from .storage import write_private

_MAY_GO_ON = re.compile(r"""=\s*(\[|"{3}|'{3})""")
"""The start of a TOML value that can take several lines."""


def values_and_problems(root: Path, flags: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Every setting as `shown_settings` gives it, and what is wrong with each bad one."""
    layer, problems = config.merged_layers(root, flags), {}
    for name, entry in layer.items():
        try:
            config.validated({name: entry})
        except SetupError as error:
            problems[name] = str(error)
    good = config.validated({name: entry for name, entry in layer.items() if name not in problems})
    return {
        name: _as_written(name, layer[name][0]) if name in problems else config.shown_value(name, value)
        for name, value in good
    }, problems


def _as_written(name: str, value: Any) -> str:
    """A bad value, without a key or an address's login."""
    if config.is_key(name):
        return config.HIDDEN
    # A password with a slash in it is a common reason for an address to be bad.
    return re.sub(r"(?s)^(.*?://)?.*@", r"\1", str(value))


def bad_lines() -> list[int]:
    """The numbers of the config's lines that are not TOML, repeat a setting, or give a bad or unknown one."""
    lines, kept, bad, start = _lines(), "", [], 0
    while start < len(lines):
        end = None if _MAY_GO_ON.search(lines[start]) else start + 1
        statement = next(filter(_is_valid, accumulate(lines[start:end])), "")
        if statement and _is_valid(kept + statement):
            kept += statement
            start += statement.count("\n")
        else:
            start += 1
            bad.append(start)
    return bad


@config.changing()
def comment_out_bad_lines() -> None:
    if bad := set(bad_lines()):
        text = "".join(f"# {line}" if number in bad else line for number, line in enumerate(_lines(), 1))
        write_private(config_file().resolve(), text.encode())


def _lines() -> list[str]:
    return [f"{line}\n" for line in config.read_text(config_file()).removesuffix("\n").split("\n")]


def _is_valid(text: str) -> bool:
    try:
        config.validated(config.config_layer(text))
    except SetupError:
        return False
    return True
