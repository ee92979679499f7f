"""The user's own commands and skills: Markdown files beside the config or, once trusted, in the project."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..core.decoding import decode_bytes
from ..core.errors import SetupError, ToolError
from ..core.paths import prompt_folders
from ..core.scope import notify
from ..core.secrets import hide
from ..core.trust import TrustRequest, trust_request
from ..project.git_layout import folders_from_top
from ..project.ignore import is_secret

FOLDER = ".mini-cursor"
_SHARED_FOLDER = ".agents"
"""Holds the skills that other agents read too."""
MAX_BYTES = 100_000
SKILL = "skill:"
"""Before a skill's name, in the path by which the model reads it."""
RESERVED = frozenset(
    [
        "help",
        "think",
        "undo",
        "redo",
        "rewind",
        "compact",
        "new",
        "fork",
        "copy",
        "diff",
        "commit",
        "review",
        "resume",
        "run",
        "ps",
        "stop",
        "steer",
        "queue",
        "history",
        "message",
        "clear",
        "model",
        "index",
        "tools",
        "enable",
        "disable",
        "enable-all",
        "disable-all",
        "mode",
        "permissions",
        "servers",
        "config",
        "mcp-config",
        "quit",
        "exit",
        "q",
    ]
)
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)

Kind = Literal["command", "skill"]


@dataclass(frozen=True)
class PromptFile:
    kind: Kind
    name: str
    description: str
    body: str
    file: Path

    def filled(self, arguments: str) -> str:
        if "$ARGUMENTS" in self.body:
            return self.body.replace("$ARGUMENTS", arguments).strip()
        return f"{self.body}\n\n{arguments}".strip()


_INIT = PromptFile(
    "command",
    "init",
    "Draft an AGENTS.md for this project",
    "Write @AGENTS.md in the project's top folder, for coding agents. First read the README, build and CI "
    "files and a little code. In under 40 lines, give the exact commands to build, lint and run one test or "
    "all, the layout, and the conventions that a newcomer would miss. State only what you saw. "
    "Keep every rule of an AGENTS.md or CLAUDE.md that is there already.",
    Path(),
)


def repository_prompts(root: Path) -> list[PromptFile]:
    folders = folders_from_top(root)
    projects = [folder for folder in folders if folder != Path.home().resolve()]
    shared = [each for folder in projects for each in _read_all(folder / _SHARED_FOLDER, within=folders[0])]
    return [*shared, *_read_all(root / FOLDER, within=root)]


def prompts_trust(root: Path, files: list[PromptFile]) -> TrustRequest:
    texts = [(each.kind, each.name, each.description, each.body) for each in files]
    fingerprint = hashlib.sha256(repr(texts).encode()).hexdigest()
    lines = [f"  {Path(os.path.relpath(each.file, root)).as_posix()}" for each in files]
    risk = "The model takes their text as your own words. Trust them as they are now?"
    question = "\n".join(["This folder has commands or skills of its own:", *lines, risk])
    ignored = "Not using this folder's commands and skills."
    return trust_request(root, "prompts", fingerprint, question, ignored)


def prompt_files(root: Path, *, untrusted_too: bool = False) -> dict[str, PromptFile]:
    """The commands and skills that `/NAME` calls."""
    found = [_INIT, *_usable(root, untrusted_too=untrusted_too)]
    return {each.name: each for each in found if each.name not in RESERVED}


def _skills(root: Path) -> dict[str, PromptFile]:
    return {each.name: each for each in _usable(root) if each.kind == "skill"}


def _usable(root: Path, *, untrusted_too: bool = False) -> list[PromptFile]:
    """Of two with one name the later counts, so the project's outrank the user's."""
    repository = repository_prompts(root)
    is_used = repository and (untrusted_too or prompts_trust(root, repository).trusted)
    users = [each for folder in prompt_folders() for each in _read_all(folder)]
    return [*users, *(repository if is_used else ())]


def expanded(root: Path, request: str) -> str:
    """The text of the command or skill that the request calls, or else the request itself."""
    called = re.fullmatch(r"/([\w-]+)(?:\s+(.*))?", request, re.DOTALL)
    if not called:
        return request
    if found := prompt_files(root).get(called[1].lower()):
        return found.filled(called[2] or "")
    if called[1].lower() in prompt_files(root, untrusted_too=True):
        raise SetupError(f"/{called[1]} is not trusted yet. `mini-cursor mcp-config trust` allows it.")
    return request


def skill_list(root: Path) -> str:
    """All that the model is told until it reads one."""
    lines = [f"- {SKILL}{each.name}: {each.description[:300]}" for each in _skills(root).values()]
    return (
        "\n".join(["If one fits the task, first read it with read_file, by this path.", *lines])
        if lines
        else ""
    )


def read_skill(root: Path, path: str) -> str:
    """`path` is `skill:NAME`, or `skill:NAME/FILE` for a file beside it."""
    name, _, inner = path.removeprefix(SKILL).strip("/").partition("/")
    skills = _skills(root)
    if name not in skills:
        raise ToolError(f"There is no skill {name[:60]}. There are: {', '.join(skills) or 'none'}.")
    folder = skills[name].file.parent
    if not inner:
        beside = f"(Read a file that it names as {SKILL}{name}/FILE.)"
        return "\n\n".join([skills[name].body, *([beside] if len(list(folder.iterdir())) > 1 else [])])
    try:
        return read_prompt(folder / inner, within=folder.resolve())
    except ValueError as error:
        raise ToolError(f"{path} cannot be read: {error}.") from None


def _read_all(folder: Path, within: Path | None = None) -> Iterator[PromptFile]:
    skills = [each for each in folder.glob("skills/[!.]*/*") if each.name.lower() == "skill.md"]
    commands = [each for each in folder.glob("commands/[!.]*") if each.suffix.lower() == ".md"]
    for file in (*sorted(skills), *sorted(commands)):
        try:
            yield _parsed("skill" if file in skills else "command", file, read_prompt(file, within))
        except ValueError as error:
            notify(f"{file} is skipped: {error}.", once=True)


def read_prompt(file: Path, within: Path | None) -> str:
    """Raises ValueError."""
    real = file.resolve()
    top = within or real.parent
    if not real.is_relative_to(top) or is_secret(real.relative_to(top).as_posix()):
        raise ValueError("it leads out of its folder, or to a file of secrets")
    try:
        if not real.is_file() or real.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is not a file of at most {MAX_BYTES:,} bytes")
        decoded = decode_bytes(real.read_bytes())
    except OSError as error:
        raise ValueError(error.strerror) from error
    if decoded is None:
        raise ValueError("it is not text")
    return hide(re.sub(r"\r\n?", "\n", decoded.text), file.name)


def _parsed(kind: Kind, file: Path, text: str) -> PromptFile:
    """Raises ValueError."""
    front = _FRONT_MATTER.match(text)
    body = text[front.end() if front else 0 :].strip()
    description = " ".join(str(_fields(front[1]).get("description", "")).split()) if front else ""
    name = (file.parent.name if kind == "skill" else file.stem).lower()
    if not re.fullmatch(r"[\w-]+", name) or (kind == "command" and name in RESERVED):
        raise ValueError("its name is taken, or has more than letters, digits, - and _")
    if not body:
        raise ValueError("it has no text")
    if kind == "skill" and not description:
        raise ValueError("it needs a description, between two lines of --- at its top")
    return PromptFile(kind, name, description or body.partition("\n")[0][:60], body, file)


def _fields(front_matter: str) -> dict[str, object]:
    import yaml

    try:
        fields = yaml.load(front_matter, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError(
            "what stands between its lines of --- is not YAML. Put a value with a colon in quotes"
        )
    return {str(name).lower(): value for name, value in fields.items()}
