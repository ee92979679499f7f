"""Reads `hooks.json`, the user's and the project's, in the form that other agents use."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from ..core.config import read_text
from ..core.errors import SetupError
from ..core.paths import hooks_file
from ..core.scope import notify
from ..core.trust import TrustRequest, trust_request
from ..project.tracer.files import status
from ..project.workspace.fingerprint import file_digest
from ..project.workspace.protected import PROJECT_HOOKS, named_scripts
from .mcp_servers import jsonc

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PreCompact",
    "Stop",
)
_MOST_SECONDS = 600


class _Handler(BaseModel):
    type: Literal["command"] = "command"
    command: str = Field(min_length=1)
    timeout: PositiveFloat = 60


class _Group(BaseModel):
    matcher: str | None = None
    hooks: list[Any]


@dataclass(frozen=True)
class Hook:
    event: str
    matcher: re.Pattern[str]
    command: str
    seconds: float
    is_users: bool


def repository_hooks(root: Path) -> list[Hook]:
    return _read(root / PROJECT_HOOKS, is_users=False)


def hooks_trust(root: Path, hooks: list[Hook]) -> TrustRequest:
    scripts = [str(root / path) for path in named_scripts(root, PROJECT_HOOKS)]
    commands = [(each.event, each.matcher.pattern, each.command) for each in hooks]
    fingerprint = json.dumps([commands, [file_digest(file, status(file)) for file in scripts]])
    lines = [f"  {each.event}: {_visible(each.command)}" for each in hooks]
    risk = "They run unasked, with no sandbox. Trust them as they are now?"
    question = "\n".join([f"This folder has hooks of its own, in {PROJECT_HOOKS}:", *lines, risk])
    ignored = f"Not running this folder's hooks in {PROJECT_HOOKS}."
    return trust_request(root, "hooks", fingerprint, question, ignored)


def hooks_for(root: Path, event: str) -> list[Hook]:
    """The user's hooks, and then the project's if they are trusted as they are now."""
    repository = repository_hooks(root)
    projects = [each for each in repository if each.event == event]
    if projects and not (request := hooks_trust(root, repository)).trusted:
        notify(request.ignored, once=True)
        projects = []
    return [each for each in _read(hooks_file(), is_users=True) if each.event == event] + projects


def _read(path: Path, *, is_users: bool) -> list[Hook]:
    try:
        hooks, problems = _parse(read_text(path), is_users)
    except SetupError as error:
        hooks, problems = [], [str(error).rstrip(".")]
    for problem in problems:
        notify(f"Hooks in {path} are left out: {problem}.", once=True)
    return hooks


@lru_cache(maxsize=8)
def _parse(text: str, is_users: bool) -> tuple[list[Hook], list[str]]:
    """The hooks that are sound, and what is wrong with the others."""
    try:
        document = jsonc.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        return [], [f"it is not valid JSON: {str(error).replace('<string>:', 'line ')}"]
    events = document.get("hooks", document) if isinstance(document, dict) else None
    if not isinstance(events, dict):
        return [], ['it should look like {"hooks": {"EVENT": [...]}}']
    hooks: list[Hook] = []
    problems: list[str] = []
    for name, groups in events.items():
        event = next((each for each in EVENTS if each.lower() == name.lower()), None)
        if event is None:
            problems.append(f"{name} is none of the events {', '.join(EVENTS)}")
            continue
        for index, group in enumerate(groups if isinstance(groups, list) else [groups]):
            hooks += _hooks_in(group, event, is_users, f"{name}[{index}]", problems)
    return hooks, problems


def _hooks_in(given: Any, event: str, is_users: bool, place: str, problems: list[str]) -> list[Hook]:
    """Adds to `problems`."""
    try:
        group = _Group.model_validate(given)
        matcher = _pattern(group.matcher or "*")
    except ValidationError as error:
        problems.append(_problem(place, error))
        return []
    except re.error as error:
        problems.append(f"{place}.matcher is no regular expression: {error}")
        return []
    hooks = []
    for index, each in enumerate(group.hooks):
        try:
            handler = _Handler.model_validate(each)
            hooks.append(Hook(event, matcher, handler.command, _seconds(handler.timeout), is_users))
        except ValidationError as error:
            problems.append(_problem(f"{place}.hooks[{index}]", error))
    return hooks


def _problem(place: str, error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{place}.{first['loc'][0]}: {first['msg'].lower()}" if first["loc"] else f"{place} is no object"


def _pattern(matcher: str) -> re.Pattern[str]:
    """Plain names must match whole, so that `Edit` is not found in another tool's name."""
    if re.fullmatch(r"[\w|]+", matcher):
        matcher = f"^({matcher})$"
    return re.compile("" if matcher == "*" else matcher, re.IGNORECASE)


def _seconds(timeout: float) -> float:
    """Qwen Code counts in milliseconds."""
    return min(timeout / 1000 if timeout % 1000 == 0 else timeout, _MOST_SECONDS)


def _visible(command: str) -> str:
    return command if command.isprintable() else json.dumps(command)
