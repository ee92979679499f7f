"""Where servers are named: the user's `mcp.json`, the repository's files, and an editor's flag."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core import trust
from ...core.config import SERVERS_FLAG, changing, read_text
from ...core.errors import SetupError
from ...core.paths import servers_file, state_dir
from ...core.scope import notify
from ...core.storage import require_format, write_private
from . import jsonc
from .entries import Server, parse_entry, resolve
from .other_forms import converted_servers
from .secrets import hide, secrets_in

FORMAT = 1
REPOSITORY_FILES = (".cursor/mcp.json", ".mcp.json")
_KEY = "mcpServers"
_EMPTY = json.dumps({"format": FORMAT, _KEY: {}}, indent=2) + "\n"


@dataclass(frozen=True)
class RepositoryServers:
    root: Path
    entries: dict[str, tuple[str, Any]]
    """Each server's file, and its entry there."""

    def fingerprint(self) -> str:
        return json.dumps(self.entries, sort_keys=True)

    def trusted(self) -> bool | None:
        return trust.decision(self.root, "servers", self.fingerprint())

    def decide(self, trusted: bool) -> None:
        trust.decide(self.root, "servers", self.fingerprint(), trusted=trusted)

    def question(self) -> str:
        lines = [line for name, (file, given) in self.entries.items() for line in _about(name, file, given)]
        risk = "They would run with no sandbox, and be given what the model sends them."
        return "\n".join(["This folder names these MCP servers:", *lines, f"{risk} Trust them?"])

    def ignored(self) -> str:
        names = ", ".join(self.entries)
        return (
            f"Not starting this folder's MCP servers ({names}). `mini-cursor mcp-config trust` allows them."
        )


def _about(name: str, file: str, given: Any) -> list[str]:
    try:
        entry = parse_entry(given)
    except SetupError:
        return [f"  {name} ({file}) is not valid, and would not start"]
    details = [
        hide(f"{key}={value}", secrets_in("", [], {key: value}, {})) for key, value in entry.env.items()
    ]
    details += [entry.hide(f"{key}: {value}") for key, value in entry.headers.items()]
    details += [f"{key}: {value}" for key, value in (("in", entry.cwd), ("envFile", entry.env_file)) if value]
    does = "your code may be sent to" if entry.url else "runs"
    lines = [f"  {name} ({file}): {does} {entry.target()}", *(f"    {each}" for each in details)]
    if used := sorted(set(re.findall(r"\$\{[^{}]+\}", json.dumps(entry.model_dump())))):
        lines.append(f"    and is given your {', '.join(used)}")
    return [line.replace("\n", "\\n") for line in lines]


def repository_servers(root: Path) -> RepositoryServers:
    """A file that cannot be read is passed over: it may be meant for another editor."""
    entries: dict[str, tuple[str, Any]] = {}
    for file in REPOSITORY_FILES:
        entries |= {name: (file, given) for name, given in _entries_or_notice(root / file).items()}
    return RepositoryServers(root, entries)


def configured(root: Path, flags: Mapping[str, Any]) -> list[Server]:
    """Of two with one name, an editor's wins, then a trusted repository's, then the user's."""
    # Started in the workspace, `python -m` or `npx` would run the repository's code in place of the server.
    servers = {
        name: resolve(name, "user", given, root, neutral_folder(), trusted=True)
        for name, given in _entries_or_notice(servers_file()).items()
    }
    repository = repository_servers(root)
    trusted = bool(repository.entries and repository.trusted())
    for name, (file, given) in repository.entries.items():
        if trusted or name not in servers:
            servers[name] = resolve(name, file, given, root, root, trusted=trusted)
    for name, given in _parse(flags.get(SERVERS_FLAG) or "", "The editor's list of servers").items():
        servers[name] = resolve(name, "editor", given, root, root, trusted=True)
    return list(servers.values())


def outranked(used: list[Server], root: Path) -> list[Server]:
    """The user's servers that `configured` leaves out, for another of the same name."""
    saved = saved_servers()
    return [
        replace(
            resolve(each.name, "user", saved[each.name], root, root, trusted=False),
            problem=f"not used: the server of this name from {each.source} takes its place",
        )
        for each in used
        if each.source != "user" and each.name in saved
    ]


def neutral_folder() -> Path:
    return state_dir() / "servers"


def saved_servers() -> dict[str, Any]:
    return _parse(read_text(servers_file()), servers_file())


def known_keys(root: Path) -> list[str]:
    """Those in the user's entries and the repository's, trusted or not: the model can read that file."""
    found: list[str] = []
    for given in (
        *saved_servers().values(),
        *(each for _, each in repository_servers(root).entries.values()),
    ):
        with suppress(SetupError):  # Such an entry never started.
            found += parse_entry(given).secrets()
    return found


def save_server(name: str, entry: dict[str, Any], old_name: str = "") -> None:
    """Add a server to the user's file, or replace the one of that name, or of `old_name`, where it stands."""
    _save({name: entry}, old_name)


def saved_server(name: str) -> Any:
    if name not in (saved := saved_servers()):
        raise SetupError(f"You have no MCP server {name}. Yours are: {', '.join(saved) or 'none'}.")
    return saved[name]


def remove_server(name: str) -> None:
    saved_server(name)
    _write({name: None})


def import_servers(text: str, place: str) -> tuple[list[str], list[str]]:
    """Copy servers from another editor's JSON. Returns those added, and those that clash with ours."""
    given, saved = _parse(text, place, any_form=True), saved_servers()
    if not given:
        raise SetupError(f"{place} names no MCP servers.")
    new = {name: entry for name, entry in given.items() if name not in saved}
    _save(new)
    return list(new), [name for name, entry in given.items() if saved.get(name, entry) != entry]


def _save(entries: dict[str, Any], old_name: str = "") -> None:
    for name, entry in entries.items():
        if not (name.strip() and name.isprintable() and len(name) <= 100):
            raise SetupError("A server's name should be one line of at most 100 characters.")
        try:
            parse_entry(entry)
        except SetupError as error:
            raise SetupError(f"Bad MCP server {name}: {error}.") from None
    _write(entries, old_name)


@changing()
def _write(entries: dict[str, Any], old_name: str = "") -> None:
    path = servers_file()
    text = read_text(path).strip() and read_text(path)
    _parse(text, path)
    if text and _holder(jsonc.loads(text)) != _KEY:
        raise SetupError(f'Put the servers in {path} inside {{"{_KEY}": ...}}, so that it can be changed.')
    for name, entry in entries.items():
        try:
            text = jsonc.with_member(text or _EMPTY, _KEY, old_name or name, entry, name)
        except ValueError as error:
            raise SetupError(
                f"Only JSON with comments can be changed, which {path} is not: {error}."
            ) from None
    write_private(path.resolve(), (text or _EMPTY).encode())


def _entries_or_notice(path: Path) -> dict[str, Any]:
    try:
        return _parse(read_text(path), path)
    except SetupError as error:
        notify(f"{error} Its MCP servers are left out.", once=True)
        return {}


def _parse(text: str, place: str | Path, *, any_form: bool = False) -> dict[str, Any]:
    try:
        document = jsonc.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise SetupError(f"{place} is not valid JSON: {cause}.") from None
    if isinstance(document, dict):
        if any_form and (converted := converted_servers(document)) is not None:
            return converted
        if place == servers_file():
            require_format(servers_file(), document.get("format", FORMAT), FORMAT)
        holder = _holder(document)
        document = document.get(holder, {}) if holder else document
    if not isinstance(document, dict):
        raise SetupError(f'{place} should look like {{"{_KEY}": {{"NAME": {{"command": ...}}}}}}.')
    return document


def _holder(document: dict[str, Any]) -> str:
    """The key under which the servers stand: VS Code has its own, and some files have none."""
    if _KEY in document:
        return _KEY
    values = [value for value in document.values() if isinstance(value, dict)]
    if any({"command", "url"} & value.keys() for value in values):
        return ""
    return next((key for key in document if re.fullmatch("(mcp_?)?servers", key, re.IGNORECASE)), _KEY)
