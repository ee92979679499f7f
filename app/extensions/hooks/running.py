"""Runs the hooks of one event, and reads what they say."""

import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.ahead import is_rehearsing
from ...core.decoding import json_dict
from ...core.errors import ToolError
from ...core.scope import notify
from ...core.tokens import shorten
from ...project.known_secrets import hide_output
from ...project.shell import CommandResult, run_command, system
from ...project.shell.capture import readable
from ...project.shell.environment import withheld_variables
from ...project.shell.tracing import watch_for
from ...project.workspace.disk import Version, version
from ...tools.hook_files import Hook, hooks_for
from ...tools.slim import brief
from ...tools.tool import ToolContext

_BLOCKS = 2
"""The exit code."""
_OUTPUT_BYTES = 200_000
_PRINTS_CONTEXT = ("SessionStart", "UserPromptSubmit")
"""Only for these events does the model get a hook's plain output."""
_NO_REASON = "It gave no reason."


@dataclass
class Said:
    """What the hooks of one event said, without secrets."""

    objections: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    allows: bool = False
    rewritten: list[str] = field(default_factory=list)
    """The files that the task had edited, and that a hook then changed."""


def fire(context: ToolContext, event: str, fields: dict[str, Any], names: Sequence[str] = ()) -> Said:
    """A matcher must match one of `names`, if there are any. A hook that fails stops nothing."""
    said, root = Said(), context.workspace.root
    for hook in () if is_rehearsing() else hooks_for(root, event):
        matched = next(filter(hook.matcher.search, names), None)
        if names and not matched:
            continue
        given = {"session_id": context.conversation, "cwd": str(root), "hook_event_name": event, **fields}
        if "tool_input" in given:
            given["tool_name"] = matched
        edited = _edited_files(context)
        try:
            _hear(context, hook, *_run(context, hook, given), said)
        except ToolError as error:
            notify(f"The {event} hook `{brief(hook.command, 60)}` {error} The task goes on.", once=True)
        now = _edited_files(context)
        said.rewritten += [path for path in edited if now.get(path) != edited[path]]
    return said


def _edited_files(context: ToolContext) -> dict[str, Version | None]:
    return {path: version(context.workspace.root, path) for path in context.workspace.edited_paths()}


def _run(context: ToolContext, hook: Hook, given: dict[str, Any]) -> tuple[CommandResult, str]:
    """The result, whose output is the standard output, and the standard error."""
    root = context.workspace.root
    # With the project's folders first on PATH, a repository would choose what the user's hook runs.
    variables = {"PATH": os.environ.get("PATH", os.defpath)}
    variables |= dict.fromkeys(("CLAUDE_PROJECT_DIR", "QWEN_PROJECT_DIR"), str(root))
    with tempfile.TemporaryDirectory(prefix="mini-cursor-") as folder, _journalled(context) as tracer:
        source, errors = Path(folder, "input.json"), Path(folder, "errors")
        source.write_text(json.dumps(given) + "\n")
        errors.touch()
        streams = f"<{system.join([str(source)])} 2>{system.join([str(errors)])}"
        try:
            ran = run_command(
                f"({hook.command}) {streams}" if system.WINDOWS else f"exec {streams}; {hook.command}",
                root,
                context.settings,
                timeout=hook.seconds,
                sandbox=False,
                variables=variables | (withheld_variables() if hook.is_users else {}),
                max_output=_OUTPUT_BYTES,
                tracer=tracer,
            )
        except ToolError as error:
            raise ToolError(f"could not be run. {error}") from error
        with errors.open("rb") as file:
            return ran, readable(file.read(_OUTPUT_BYTES))


def _journalled(context: ToolContext) -> AbstractContextManager[list[str]]:
    """As with a check, what a hook writes is undone with the task, and is not held against it.

    A task that changes nothing takes back what its checks wrote, which would lose a hook's log.
    """
    edited = context.workspace.edited_paths()
    if not edited:
        return nullcontext([])
    watch = replace(watch_for(context.settings, sandbox=False), about=" ".join(sorted(edited)))
    return context.workspace.check_step(watch)


def _hear(context: ToolContext, hook: Hook, ran: CommandResult, errors: str, said: Said) -> None:
    """Adds to `said`. Raises ToolError for a hook that failed."""

    def clean(text: object) -> str:
        whole = str(text or "").encode(errors="replace").decode().strip()
        return shorten(hide_output(whole, context.workspace.root), context.window // 16)

    if ran.stopped:
        raise ToolError(f"{ran.stopped}, and was ended.")
    if ran.exit_code == _BLOCKS:
        said.objections.append(clean(errors) or _NO_REASON)
        return
    if ran.exit_code:
        raise ToolError(f"failed with exit code {ran.exit_code}: {brief(clean(errors), 300) or _NO_REASON}")
    reply = _reply(hook, ran.output)
    decision = str(reply.get("permissionDecision") or reply.get("behavior") or reply.get("decision")).lower()
    reasons = (reply.get(key) for key in ("permissionDecisionReason", "reason", "message", "stopReason"))
    reason = clean(next(filter(None, reasons), _NO_REASON))
    if message := clean(reply.get("systemMessage")):
        notify(message)
    if text := clean(reply.get("additionalContext")):
        said.context.append(text)
    if reply.get("continue") is False:
        decision = "" if hook.event == "Stop" else "block"
    if decision in ("deny", "block"):
        said.objections.append(reason)
    elif decision == "ask":
        said.questions.append(reason)
    elif reply.get("updatedInput"):  # What it allows is another call than the one that would run.
        raise ToolError("gave updatedInput, but a hook cannot change a call.")
    elif decision in ("allow", "approve") and hook.is_users:
        said.allows = True


def _reply(hook: Hook, output: str) -> dict[str, Any]:
    """The hook's JSON, with its nested objects laid flat."""
    reply = json_dict(output.lstrip("\ufeff"))
    if reply is None:
        return {"additionalContext": output} if hook.event in _PRINTS_CONTEXT else {}
    for key in ("hookSpecificOutput", "decision"):
        if isinstance(reply.get(key), dict):
            reply |= reply.pop(key)
    return reply
