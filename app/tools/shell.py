"""The tools that run shell commands, in the foreground or the background."""

import json
import re
import time
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial

from ..core.errors import ToolError
from ..project.checks import runs_tests_of
from ..project.git import head_state, newly_committed, uncommitted
from ..project.shell import (
    blocked_by_sandbox,
    confinement,
    end_orphan,
    judge,
    lacks_sandbox,
    only_runs,
    run_command,
    run_discarding_writes,
    sandbox_in_use,
)
from ..project.shell.background import Process, background_of, in_background
from ..project.shell.installs import Install
from ..project.shell.network import Access, Blocked
from ..project.shell.planned import keeps_to_plan
from ..project.shell.sandbox.repository import require_whole
from ..project.shell.tracing import beyond_undo, watch_for
from ..project.workspace import UNKNOWN, Watch, protected_in
from ..project.workspace.commands import HeadMove
from ..services.baseline import baseline_for
from ..services.installs import install_of, network_use
from ..services.permissions import Preview
from .tool import Result, ToolContext, tool

MAX_TIMEOUT_SECONDS = 3600
WAIT_SECONDS = 60
_WELL = ("running", "stopped", "ended with exit code 0")
_THROWN_AWAY = "No plan is approved, so whatever it wrote was thrown away."


def _preview(context: ToolContext, command: str, timeout: float = 0) -> Preview:
    root = context.workspace.root
    verdict = judge(command, root, context.settings, context.command_rules)
    if verdict.kind == "denied":
        raise ToolError(f"The command was not run: {verdict.reason}.")
    too_large = _too_large(context, command)
    is_confined = context.sandbox or bool(too_large)
    if is_confined and context.is_approved and sandbox_in_use(context.settings):
        require_whole(root, command)
    about = f"Command, {confinement(context.settings) if is_confined else 'with no sandbox'}: {command}"
    if too_large:
        warning = f"It changes {too_large}, which is too large for undo. This would run it again, for good."
    elif not context.sandbox:
        warning = (
            "It failed in the sandbox, which hides the network and services. This would run it with none."
        )
    elif verdict.kind == "destructive":
        warning = f"It is destructive: {verdict.reason}."
    elif verdict.kind == "read_only" or _only_runs_checks(context, command):
        return Preview("reads", command=command, about=about)
    else:
        warning = ""
    _, install = _network(context, command)
    if is_confined and (network := network_use(context.settings, [install])):
        about += f"\n{network}"
    return Preview(
        "runs",
        command=command,
        about=about,
        guarded=protected_in(root, command) if context.is_approved else {},
        warning=warning,
        keeps_to_plan=keeps_to_plan(command, root, context.commands, partial(_runs_tests, context)),
        is_allowed=verdict.kind == "allowed",
        rule=verdict.rule,
        trust=("command", verdict.rule),
        needs_plan=bool(in_background(command)),
        lacks_sandbox=lacks_sandbox(context.settings),
        beyond_undo=beyond_undo(context.workspace, context.settings, command) if context.is_approved else "",
    )


def _only_runs_checks(context: ToolContext, command: str) -> bool:
    if any(command == check.command for check in context.trusted_checks()):
        return True
    return only_runs(command, context.workspace.root, partial(_runs_tests, context))


def _runs_tests(context: ToolContext, words: list[str]) -> bool:
    return any(runs_tests_of(check, words, context.workspace.root) for check in context.trusted_checks())


@tool("runs", preview=_preview)
def run_terminal_command(context: ToolContext, command: str, timeout: float = 0) -> Result:
    """Run a shell command. End it with & to keep it running."""
    seconds = min(timeout, MAX_TIMEOUT_SECONDS) if timeout > 0 else _default_timeout(context, command)
    if not context.is_approved:
        return _run_before_approval(context, command, seconds)
    if context.process_owner and (lasting := in_background(command)):
        return _start(context, lasting)
    return _run_once(context, command, seconds)


def _default_timeout(context: ToolContext, command: str) -> float:
    """An install or a migration that is cut off does harm, so a plan's command gets as long as a check."""
    settings = context.settings
    is_planned = keeps_to_plan(command, context.workspace.root, context.commands)
    return max(settings.command_timeout, settings.check_timeout) if is_planned else settings.command_timeout


@tool("reads")
def process(context: ToolContext, id: int, wait_for: str = "", stop: bool = False) -> Result:
    """Read new output of a & command."""
    running = background_of(context.process_owner).process(id)
    is_missed = bool(wait_for) and not running.wait_for(wait_for, WAIT_SECONDS)
    if stop:
        running.stop()
    # The age tells one wait from the next, so that waiting for a silent build is not taken for a circle.
    age = round(time.monotonic() - running.began)
    missed = f" The text `{wait_for}` has not come. The process began {age} seconds ago." if is_missed else ""
    return Result(
        _news(running, running.take_blocked()) + missed, ok=running.state in _WELL and not is_missed
    )


def earlier_outcome(context: ToolContext) -> str | None:
    """As `Workspace.outcome`, once whatever a crash left running of that step has been ended."""
    if context.step is None:
        return None
    for pid, created in context.workspace.orphans(context.step):
        end_orphan(pid, created)
    return context.workspace.outcome(context.step)


def _start(context: ToolContext, command: str) -> Result:
    workspace, settings = context.workspace, context.settings
    is_traced = watch_for(settings, sandbox=context.sandbox).is_traced
    access, install = _network(context, command)
    started = background_of(context.process_owner).start(
        command,
        workspace.root,
        settings,
        sandbox=context.sandbox,
        tracer=workspace.background_tracer() if is_traced else (),
        hosts=access.hosts,
        install=install,
    )
    started.settle()
    ok, blocked = started.state in _WELL, started.take_blocked()
    # A server that cannot reach its database often goes on running.
    needs = (blocked.only_local_needs() if ok else blocked).needs
    return Result(_news(started, blocked), ok, needs=needs)


def _run_once(context: ToolContext, command: str, seconds: float) -> Result:
    """The command is journalled: a crash does not repeat it, and undo covers its edits."""
    earlier = earlier_outcome(context)
    if earlier == UNKNOWN:
        text = "This command was interrupted, so its outcome is unknown. It was not run again."
        return Result(text, ok=False, unknown=True)
    if earlier:
        return Result(**json.loads(earlier))
    root, watch = context.workspace.root, _watch(context, command)
    access, install = _network(context, command)
    if install and context.approved_plan:  # The baseline cannot be made up for with other packages.
        baseline_for(context.workspace).wait()
    with context.workspace.command_step(context.step, watch) as record:
        head = head_state(root)
        try:
            ran = run_command(
                command,
                root,
                context.settings,
                timeout=seconds,
                sandbox=context.sandbox or watch.may_lose,
                on_start=record.started,
                access=access,
                install=install,
                tracer=record.tracer,
            )
        finally:
            touched = record.ended()
            if (now := head_state(root)) != head:
                authored = newly_committed(root) if now[:1] != head[:1] else []
                record.moved_head(HeadMove(uncommitted(root, record.earlier_paths()), authored))
        ok = ran.exit_code == 0 and not touched.refused
        is_blocked = not ok and ran.sandboxed and not ran.blocked and blocked_by_sandbox(ran.output)
        text = " ".join([ran.text_for_model(root), *touched.notes()])
        result = Result(text, ok, is_blocked or bool(touched.refused), needs=() if ok else ran.blocked.needs)
        record.finished(json.dumps(asdict(result)))
    return result


def _too_large(context: ToolContext, command: str) -> str:
    """For a command that was blocked and runs again: the files that blocked it, if the sandbox did not."""
    return "" if context.sandbox else context.workspace.refused_files(command)


def _watch(context: ToolContext, command: str) -> Watch:
    may_lose = bool(_too_large(context, command))
    is_destructive = judge(command, context.workspace.root, context.settings).kind == "destructive"
    return replace(
        watch_for(context.settings, sandbox=context.sandbox or may_lose),
        about=command,
        planned=context.writable or (),
        may_destroy=is_destructive and bool(re.search(r"\bgit\b", command)),
        may_lose=may_lose,
    )


def _run_before_approval(context: ToolContext, command: str, seconds: float) -> Result:
    root, settings = context.workspace.root, context.settings
    only_reads = judge(command, root, settings).kind == "read_only"
    run = run_command if only_reads else run_discarding_writes
    access, install = _network(context, command)
    # Taking the lock would stop a baseline that is running.
    with nullcontext() if only_reads else context.workspace.lock():
        ran = run(command, root, settings, timeout=seconds, access=access, install=install)
    text, ok = ran.text_for_model(root), ran.exit_code == 0
    return Result(text if only_reads else f"{text} {_THROWN_AWAY}", ok, needs=() if ok else ran.blocked.needs)


def _network(context: ToolContext, command: str) -> tuple[Access, Install | None]:
    """What a command may reach, both as the user is told and as it is run.

    A check runs with no question, so it is an install only where the plan has said so.
    """
    install = install_of(context.workspace, command)
    hosts = list(context.hosts)
    if (install or context.check_hosts) and _only_runs_checks(context, command):
        hosts += context.check_hosts
        install = install if keeps_to_plan(command, context.workspace.root, context.commands) else None
    return Access([*hosts, *(install.hosts if install else ())], context.process_owner), install


def _news(running: Process, blocked: Blocked) -> str:
    running.announce()
    moved = [
        f"{each.problem} Your own commands still use that port." for each in running.served() if each.problem
    ]
    return " ".join([running.news(), *moved, blocked.note(has_failed=running.state not in _WELL)]).rstrip()
