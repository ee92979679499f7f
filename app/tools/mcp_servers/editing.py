"""A server's entry as a person types it: a command or address, and its variables or headers."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.config import HIDDEN, changing
from ...core.errors import SetupError
from ...core.key_addresses import plain_address
from .entries import parse_entry, words_of
from .files import save_server, saved_server, saved_servers

_PLACE_KEYS = ("command", "args", "url", "serverUrl", "httpUrl")


@dataclass(frozen=True)
class TypedServer:
    name: str
    target: str
    """The command line, or the address."""
    values: dict[str, str]
    """A command's variables, or an address's headers. `(hidden)` stands for the value that is stored."""

    @property
    def is_remote(self) -> bool:
        return self.target.lower().startswith(("http://", "https://"))


def anchored(words: Sequence[str], folder: Path) -> list[str]:
    """The server will not start in `folder`, so a path from there is made absolute. Links are kept."""
    command, *arguments = words

    def absolute(word: str) -> str:
        path = os.path.normpath(folder / word)
        is_path = word.startswith(".") or "/" in word or os.sep in word or os.path.isfile(path)  # noqa: PTH113
        return path if is_path and os.path.exists(path) else word  # noqa: PTH110 - Path's raises on a long name

    # As in a shell, a bare name means the program on PATH, whatever files this folder has.
    is_bare = "/" not in command and os.sep not in command
    return [command if is_bare else absolute(command), *map(absolute, arguments)]


def anchored_entry(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    """An entry that names its own `cwd`, or holds no relative path, stays as it is."""
    command, arguments = given.get("command"), given.get("args") or []
    if given.get("cwd") or not isinstance(command, str) or not command.strip():
        return given
    if not isinstance(arguments, list) or not all(isinstance(each, str) for each in arguments):
        return given
    is_one_word = bool(arguments) or os.path.exists(folder / command)  # noqa: PTH110
    words = [command, *arguments] if is_one_word else words_of(command)
    found = anchored(words, folder)
    return given if found == words else given | {"command": found[0], "args": found[1:]}


def typed_server(name: str) -> TypedServer:
    entry = parse_entry(saved_server(name))
    return TypedServer(name, entry.target(), dict.fromkeys(entry.headers if entry.url else entry.env, HIDDEN))


@changing()
def add_server(typed: TypedServer, folder: Path) -> None:
    require_free(typed.name)
    place, held_in = ("url", "headers") if typed.is_remote else ("command", "env")
    entry = {place: typed.target, held_in: _with_stored(typed.values, {})}
    save_server(typed.name, anchored_entry(entry, folder))


@changing()
def change_server(name: str, typed: TypedServer, folder: Path) -> None:
    """Whatever else the entry holds, such as `cwd`, stays."""
    given = saved_server(name)
    old = parse_entry(given)
    if typed.name != name:
        require_free(typed.name)
    is_remote = typed.is_remote
    entry = {key: value for key, value in given.items() if key not in ("env", "headers")}
    if typed.target != old.target():
        if HIDDEN in typed.target:
            raise SetupError(f"That line holds a stored key. Type the key again in place of {HIDDEN}.")
        dropped = _PLACE_KEYS if is_remote == bool(old.url) else (*_PLACE_KEYS, "type")
        entry = {key: value for key, value in entry.items() if key not in dropped}
        entry = anchored_entry(entry | {"url" if is_remote else "command": typed.target}, folder)
    stored = old.headers if is_remote else old.env
    added = _addresses(typed.target, *typed.values.values()) - _addresses(old.target(), *stored.values())
    if added and HIDDEN in typed.values.values():
        raise SetupError(f"The stored values are not for {min(added)}. Type them again in place of {HIDDEN}.")
    if values := _with_stored(typed.values, stored):
        entry["headers" if is_remote else "env"] = values
    save_server(typed.name, entry, name)


def require_free(name: str) -> None:
    if name in saved_servers():
        raise SetupError(f"You have a server called {name} already. Remove it, or choose another name.")


def _addresses(*texts: str) -> set[str]:
    return {plain_address(found) for text in texts for found in re.findall(r"(?i)https?://[^\s'\"]+", text)}


def _with_stored(values: Mapping[str, str], stored: Mapping[str, str]) -> dict[str, str]:
    for name, value in values.items():
        if HIDDEN in value and (value != HIDDEN or name not in stored):
            raise SetupError(f"Type the whole value of {name} in place of {HIDDEN}.")
    return {name: stored[name] if value == HIDDEN else value for name, value in values.items()}
