"""One entry of an `mcpServers` mapping, as Cursor and Claude write it."""

import hashlib
import io
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator, model_validator

from ...core.config import read_text
from ...core.errors import SetupError
from ...core.secrets import is_distinct, know
from .secrets import hide, secrets_in, shown_command, shown_url

_PLACEHOLDER = re.compile(r"\$\{(?:env:)?([^{}]+?)(?::-([^{}]*))?\}")


class Entry(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """Keys that only other editors know are ignored."""

    type: Literal["stdio", "http", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    env_file: str = Field("", validation_alias=AliasChoices("envFile", "env_file"))
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = {}
    disabled: bool = False

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError('it should be an object, such as {"command": "npx", "args": ["..."]}')
        return {name: value for name, value in given.items() if value is not None}

    @field_validator("type", mode="before")
    @classmethod
    def _one_spelling(cls, value: Any) -> Any:
        return re.sub("^streamable[-_]?", "", value.lower()) if isinstance(value, str) else value

    @field_validator("env", mode="before")
    @classmethod
    def _switches_as_text(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {name: str(each).lower() if isinstance(each, bool) else each for name, each in value.items()}

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.command.strip()) == bool(self.url):
            raise ValueError("it needs either a command or a url")
        if self.url and "${" not in self.url and not re.match(r"https?://[^\s/]+\S*$", self.url):
            raise ValueError("its url should be an address such as https://example.com/mcp")
        if not all(
            f"{name}{value}".isascii() and value.isprintable() for name, value in self.headers.items()
        ):
            raise ValueError("each header should be one line of plain ASCII")
        return self

    @property
    def uses_sse(self) -> bool:
        return self.type == "sse" or (not self.type and urlsplit(self.url).path.rstrip("/").endswith("/sse"))

    def target(self) -> str:
        return shown_url(self.url) if self.url else shown_command(self.command, self.args)

    def secrets(self) -> list[str]:
        # A command that is given as one line holds its arguments too.
        words = [self.command, *self.command.split(), *self.args]
        assigned = dict(word.split("=", 1) for word in words[1:] if re.match(r"\w+=", word))
        return secrets_in(self.url, words, assigned | self.env, self.headers)

    def hide(self, text: str) -> str:
        return hide(text, self.secrets())


@dataclass(frozen=True)
class Server:
    name: str
    source: str
    """`user`, `editor`, or the repository's file."""
    entry: Entry | None
    """With its placeholders filled in. None if it is not to be started."""
    target: str = ""
    problem: str = ""
    """Why it is not."""

    @property
    def identity(self) -> str:
        return hashlib.sha256(repr((self.name, self.entry)).encode()).hexdigest()


def parse_entry(given: Any) -> Entry:
    try:
        return Entry.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"][:2])
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise SetupError(f"{place}{reason}") from None


def resolve(name: str, source: str, given: Any, root: Path, folder: Path, *, trusted: bool) -> Server:
    """A bad entry costs only its own server. `folder` is where it starts if it names none."""
    target = ""
    try:
        entry = parse_entry(given)
        target = entry.target()
        if entry.disabled or not trusted:
            return Server(name, source, None, target, "disabled" if entry.disabled else "not trusted")
        entry = _complete(entry, root, folder)
        know({secret: secret for secret in entry.secrets() if is_distinct(secret)})
        return Server(name, source, entry, target)
    except SetupError as error:
        return Server(name, source, None, target, f"failed: {str(error).rstrip('.')}")


def _complete(entry: Entry, root: Path, folder: Path) -> Entry:
    entry = parse_entry(_filled(entry.model_dump(), root))
    variables = _read_variables(folder / _from_home(entry.env_file)) if entry.env_file else {}
    command, *args = [entry.command, *entry.args]
    if " " in command and not args and not os.path.exists(command):  # noqa: PTH110 - Path's raises
        command, *args = words_of(command)
    place = str(folder / _from_home(entry.cwd)) if command else ""
    update = {"command": _from_home(command), "args": args, "cwd": place, "env": variables | entry.env}
    return entry.model_copy(update=update)


def words_of(line: str) -> list[str]:
    try:
        return [
            word.strip('"') if os.name == "nt" else word for word in shlex.split(line, posix=os.name != "nt")
        ]
    except ValueError as error:
        raise SetupError(f"its command cannot be read: {str(error).lower()}") from None


def _from_home(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 - Path's own raises for an unknown user


def _read_variables(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    if not path.is_file():
        raise SetupError(f"its envFile, {path}, does not exist")
    values = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def _filled(value: Any, root: Path) -> Any:
    if isinstance(value, dict):
        return {name: _filled(each, root) for name, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, root) for each in value]
    return _PLACEHOLDER.sub(lambda found: _value_of(found, root), value) if isinstance(value, str) else value


def _value_of(placeholder: re.Match[str], root: Path) -> str:
    name, default = placeholder.groups()
    own = {
        "workspaceFolder": str(root),
        "workspaceFolderBasename": root.name,
        "userHome": _from_home("~"),
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    value: str | None = own.get(name) or os.environ.get(name) or default
    if value is None:
        raise SetupError(f"the variable {name} is not set")
    return value
