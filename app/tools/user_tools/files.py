"""Finds the files of tools, and runs them apart from us, so that none can hang or end a task."""

import hashlib
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import ToolError
from ...core.paths import tools_dir
from ...core.scope import current_scope, notify
from ...core.trust import TrustRequest, trust_request
from ..added_tool import AddedTool, OutcomeUnknown, Started

FOLDER = ".mini-cursor/tools"

_listings: dict[tuple[Path, str], list[dict[str, Any]]] = {}
"""By file and digest."""
_failures: dict[tuple[Path, str, str | None], str] = {}
"""By file, digest and task. The next task tries again, since a missing package may have been installed."""


def repository_tools(root: Path) -> dict[Path, str]:
    """The project's files of tools, each with its digest."""
    return _digests(root / FOLDER)


def tools_trust(root: Path, digests: dict[Path, str]) -> TrustRequest:
    fingerprint = json.dumps({path.name: digest for path, digest in digests.items()})
    files = [f"  {FOLDER}/{path.name}" for path in digests]
    risk = "Loading them runs their code, with no sandbox. Trust them as they are now?"
    question = "\n".join(["This folder has tools of its own:", *files, risk])
    ignored = f"Not loading this folder's tools in {FOLDER}."
    return trust_request(root, "tools", fingerprint, question, ignored)


def user_tools() -> list[AddedTool]:
    root = current_scope().root
    files, repository = _digests(tools_dir()), repository_tools(root)
    if repository and tools_trust(root, repository).trusted:
        files |= repository
    return [tool for path, digest in files.items() for tool in _tools_in(path, digest)]


def _digests(folder: Path) -> dict[Path, str]:
    found = {}
    for path in sorted(folder.glob("[!_.]*.py")):
        try:
            if path.is_file():
                with path.open("rb") as file:
                    found[path] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            notify(f"The tools in {path} are left out. It cannot be read: {error.strerror}.", once=True)
    return found


def _tools_in(path: Path, digest: str) -> list[AddedTool]:
    attempt = (path, digest, current_scope().run_id)
    if (path, digest) not in _listings and not (attempt[2] and attempt in _failures):
        try:
            _listings[path, digest] = _ask(path, {}, lambda pid: None)
        except ToolError as error:
            _failures[attempt] = str(error)
    if (path, digest) not in _listings:
        notify(f"The tools in {path} are left out. {_failures[attempt]}", once=True)
    tools = []
    for each in _listings.get((path, digest), []):
        name = each["name"]
        if problem := each.get("problem") or (not name.isascii() and "its name is not ASCII"):
            notify(f"{name} in {path} is no tool: {problem}.", once=True)
            continue
        run = partial(_call, path, name)
        tools.append(
            AddedTool(name, each["doc"] or "", each["parameters"], path.name, digest, run, each["read_only"])
        )
    return tools


def _call(path: Path, name: str, arguments: dict[str, Any], started: Started) -> str:
    return str(_ask(path, {"name": name, "arguments": arguments}, started))


def _ask(path: Path, request: dict[str, Any], started: Started) -> Any:
    from ...project.shell import run_command, system

    scope = current_scope()
    with tempfile.TemporaryDirectory(prefix="mini-cursor-") as folder:
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps(request))
        # -E and -P keep the workspace off `sys.path`.
        python = [sys.executable, "-E", "-P", "-B", "-X", "utf8", str(Path(__file__).with_name("host.py"))]
        command = system.join([*python, str(path), str(exchange)])
        ran = run_command(
            command,
            scope.root,
            scope.settings,
            timeout=scope.settings.tool_timeout,
            sandbox=False,
            on_start=started,
        )
        try:
            reply = json.loads(exchange.read_bytes())
        except (OSError, ValueError):
            reply = {}
    if "error" in reply:
        raise ToolError(reply["error"])
    if "result" not in reply:
        raise OutcomeUnknown(f"It ended without a result. {ran.text_for_model(scope.root)[-500:]}")
    return reply["result"] or (ran.output if request else [])
