"""What each mode lets a tool do, what an approved plan covers, and the question for what it does not."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from ..core import trust
from ..core.errors import ToolError
from ..core.settings import Settings
from ..project.index.pins import written_pins
from ..project.shell import lacks_sandbox
from ..project.workspace import Change, FileChange, Workspace, protected
from ..schemas.approval import Answer, Permit, QuestionKind
from ..schemas.plan import ExecutionPlan
from ..schemas.task import Effect, Mode
from .evidence import renames_in, weakenings
from .mentions import own_words

Stance = Literal["allow", "ask", "stop"]

MODES: dict[Mode, dict[Effect, Stance]] = {
    "plan": {"reads": "allow", "reaches_out": "allow", "runs": "ask", "plans": "stop", "writes": "stop"},
    "ask": {"reads": "allow", "reaches_out": "allow", "runs": "ask", "plans": "ask", "writes": "ask"},
    "auto": {"reads": "allow", "reaches_out": "allow", "runs": "allow", "plans": "allow", "writes": "allow"},
}
"""For what no plan or rule covers. A doubt that is only for a person is asked in every mode."""
NEEDS_SANDBOX = (
    "There is no sandbox here, so --yes does not cover {0}. Run without --yes to approve that yourself, "
    "or set MINI_CURSOR_SANDBOX=off. `mini-cursor doctor` says how to get a sandbox."
)
_TESTS_NEED_LEAVE = (
    "--yes does not let a test's expectations change. MINI_CURSOR_UPDATE_TESTS=true lets a plan do that."
)
_FIX_THE_CODE = "Leave the test as it is, and change the code that it tests."
_FILE_NEEDS_LEAVE = "--yes does not cover a protected file. Pin it as @{0}, or pass --allow-file {0}."


@dataclass(frozen=True)
class Preview:
    """What a tool call would do."""

    effect: Effect
    """A call's effect may be milder than its tool's, as for a command that only reads."""
    changes: Sequence[Change] = ()
    question: str = ""
    """What the call asks the user."""
    command: str = ""
    """The name under which a plan allows the call, and its outcome is recorded."""
    about: str = ""
    """The call, as the user is shown it."""
    guarded: Mapping[str, str] = field(default_factory=dict)
    """The protected files that a command names, each with the name that protects it."""
    warning: str = ""
    """Why only a person can allow the call."""
    keeps_to_plan: bool = False
    """The call runs the plan's commands, perhaps joined, split or beside read-only ones."""
    is_allowed: bool = False
    """A rule of the settings or of this conversation allows it."""
    rule: str = ""
    """What the answer `conversation` allows."""
    rule_in_words: str = ""
    trust: tuple[str, str] | None = None
    """The topic and key under which the answer `always` is kept."""
    needs_plan: bool = False
    """What the call writes cannot be thrown away, so it does not run before approval."""
    lacks_sandbox: bool = False
    """No sandbox would confine the command, and the user has not chosen that."""
    needs: Sequence[str] = ()
    """The hosts that the user must allow first."""
    beyond_undo: str = ""
    """Why undo would not cover all that the call changes."""


@dataclass(frozen=True)
class Doubt:
    """The question that a call needs."""

    kind: QuestionKind
    summary: str
    reason: str = ""
    """For the model, if the call is refused."""
    needs_person: bool = False
    advice: str = ""
    """For the user, if there was no person to ask."""
    diff: str | None = None
    options: Sequence[str] = ()
    grants: Permit = field(default_factory=lambda: Permit())
    """What a yes changes in the permit."""


def unlocked_files(workspace: Workspace, settings: Settings, request: str) -> list[str]:
    """Prose grants nothing. Only an `@` pin or `allow_files` lets `--yes` cover a protected file."""
    paths, pins = [], written_pins(workspace.root, own_words(request))
    for name in (*(pin.path for pin in pins), *settings.allow_files):
        with suppress(ToolError):
            paths.append(workspace.relative(name))
    return paths


def locked(guarded: Mapping[str, str], permit: Permit) -> list[str]:
    """Of protected files, each with the name that protects it, those that need a person."""
    return [path for path, name in guarded.items() if {path, name}.isdisjoint(permit["unlocked"])]


def covers_code(settings: Settings, answer: Answer) -> bool:
    """Whether a plan's approval lets its commands, checks and formatters run."""
    return answer.by_person or not lacks_sandbox(settings)


def permit_for(
    workspace: Workspace, settings: Settings, permit: Permit, plan: ExecutionPlan, answer: Answer
) -> Permit:
    """What approving `plan` adds to the permit."""
    withheld = [] if answer.by_person else locked(protected(workspace.root, plan.files_to_change), permit)
    tests = plan.tests_to_update if answer.by_person or settings.update_tests else []
    commands = plan.commands if covers_code(settings, answer) else []
    return Permit(
        by_person=answer.by_person,
        each_edit=permit["each_edit"] or answer.option == "each",
        writable=_joined(permit["writable"], [path for path in plan.files_to_change if path not in withheld]),
        commands=_joined(permit["commands"], commands),
        tests_to_update=_joined(permit["tests_to_update"], tests),
    )


def unasked_weakenings(
    workspace: Workspace, permit: Permit, changes: Sequence[Change], tests: Collection[str]
) -> dict[str, str]:
    """Judged against the files as the run found them: a test that it wrote is its own to correct."""
    so_far = workspace.changes()
    first = {change.path: change.before for change in so_far}
    overall = [FileChange(each.path, first.get(each.path, each.before), each.after, "") for each in changes]
    renames = renames_in(so_far) | renames_after(permit, changes)
    found = weakenings(overall, renames, tests)
    return {path: reason for path, reason in found.items() if path not in permit["tests_to_update"]}


def renames_after(permit: Permit, changes: Sequence[Change]) -> dict[str, str]:
    return permit["renames"] | {old: new for change in changes for old, new in change.renames.items()}


def doubt_about_edit(
    workspace: Workspace, permit: Permit, changes: Sequence[Change], tests: Collection[str]
) -> Doubt | None:
    """`tests` are the ids of the tests that the project has."""
    weakening = unasked_weakenings(workspace, permit, changes, tests)
    beyond = [change.path for change in changes if change.path not in permit["writable"]]
    if not (beyond or weakening or permit["each_edit"]):
        return None
    guarded = locked(protected(workspace.root, beyond), permit)
    unplanned = [path for path in beyond if path not in guarded]
    reasons = [f"Not in the plan: {', '.join(unplanned)}."] if unplanned else []
    reasons += [f"Protected: {', '.join(guarded)}."] if guarded else []
    reasons += [f"This changes what the tests check: {reason}." for reason in weakening.values()]
    advice = [_FILE_NEEDS_LEAVE.format(path) for path in guarded[:1]] + [_TESTS_NEED_LEAVE] * bool(weakening)
    return Doubt(
        "write",
        "\n".join([*reasons, f"Allow this edit to {', '.join(change.path for change in changes)}?"]),
        reason=" ".join([*reasons, _FIX_THE_CODE] if weakening else reasons),
        needs_person=bool(weakening or guarded or permit["each_edit"]),
        advice=" ".join(advice),
        diff="".join(change.diff for change in changes),
        grants=Permit(
            writable=_joined(permit["writable"], beyond),
            tests_to_update=_joined(permit["tests_to_update"], weakening),
        ),
    )


def doubt_about_call(
    workspace: Workspace, permit: Permit, preview: Preview, interrupted: Collection[str]
) -> Doubt | None:
    """For a call that is no edit. `interrupted` are the commands whose outcome is unknown."""
    warning = _warning(permit, preview, interrupted)
    if not warning and _is_covered(workspace, permit, preview):
        return None
    about = f"{preview.about}\n{preview.beyond_undo}".strip()
    if warning:
        return Doubt("command", f"{about}\n{warning}\nRun it?", reason=warning, needs_person=True)
    if not preview.rule:
        return Doubt("command", f"{about}\nRun it?" if preview.about else "Allow this call?")
    allows = f"`conversation` and `always` also allow: {preview.rule_in_words or preview.rule}"
    doubt = Doubt("command", f"{about}\nRun it? {allows}", options=["once", "conversation", "always"])
    if not preview.lacks_sandbox:
        return replace(doubt, reason=preview.beyond_undo, needs_person=bool(preview.beyond_undo))
    advice = NEEDS_SANDBOX.format("commands beyond read-only ones and those in allow_commands")
    return replace(doubt, reason="There is no sandbox for this command.", needs_person=True, advice=advice)


def only_for_a_person(doubt: Doubt | None, preview: Preview, reason: str) -> Doubt:
    """The call's question, or else a new one, which no mode or rule answers."""
    if doubt is None:
        diff = "".join(change.diff for change in preview.changes)
        doubt = Doubt(
            "write" if diff else "command", f"{preview.about}\nAllow it?".strip(), diff=diff or None
        )
    return replace(doubt, summary=f"{reason}\n{doubt.summary}", reason=reason, needs_person=True, options=())


def _warning(permit: Permit, preview: Preview, interrupted: Collection[str]) -> str:
    if preview.command in interrupted:
        return "It was interrupted before, and may have run in part or in full."
    if preview.warning:
        return preview.warning
    was_read_in_plan = _is_planned(permit, preview) and permit["by_person"]
    guarded = [path for path in locked(preview.guarded, permit) if path not in permit["writable"]]
    if guarded and not was_read_in_plan:
        return f"It may change {', '.join(guarded)}."
    return "It may change files." if preview.needs_plan and permit["each_edit"] else ""


def _is_planned(permit: Permit, preview: Preview) -> bool:
    """What undo does not cover must have been in the plan word for word."""
    return preview.command in permit["commands"] or (preview.keeps_to_plan and not preview.beyond_undo)


def _is_covered(workspace: Workspace, permit: Permit, preview: Preview) -> bool:
    is_planned = _is_planned(permit, preview) and (permit["by_person"] or not preview.beyond_undo)
    return preview.effect != "runs" or is_planned or _has_rule(workspace, preview)


def _has_rule(workspace: Workspace, preview: Preview) -> bool:
    return preview.is_allowed or bool(preview.trust and trust.decision(workspace.root, *preview.trust))


def warning_outside_a_run(workspace: Workspace, preview: Preview) -> str:
    """Why only a person can allow a call that has no plan, and is treated as under `--yes`."""
    if preview.warning or _has_rule(workspace, preview):
        return preview.warning
    if preview.lacks_sandbox:
        return "There is no sandbox for it. allow_commands or MINI_CURSOR_SANDBOX=off allows it."
    return preview.beyond_undo


def _joined(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))
