"""The facts about a change, and the model's opinion of it, which cannot overrule them."""

from collections.abc import Sequence

from ..core.chat import Request, parsed
from ..core.errors import ModelError
from ..core.scope import notify
from ..core.tokens import shorten
from ..project.documents import MARKUP
from ..project.shell.planned import keeps_to_plan, with_planned
from ..project.workspace import FileChange, Workspace, diff_for_model, protected
from ..prompts import reviewer as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import sections, split_last_turn
from ..schemas.approval import Permit
from ..schemas.checks import Ran
from ..schemas.plan import ExecutionPlan
from ..schemas.review import ReviewResult
from .evidence import Checked, Facts, Verdict, renames_in, wanted_failures
from .permissions import locked

_REPLY_TOKENS = 200


class Opinion(ReviewResult):
    asked_for_failing_tests: bool | None = None


def gather_facts(
    workspace: Workspace,
    permit: Permit,
    plan: ExecutionPlan,
    *,
    ran: Sequence[Ran],
    checked: Sequence[Checked],
    targets: Sequence[str],
    is_bug: bool,
    request: str,
) -> Facts:
    changes, from_git = workspace.changes(), workspace.brought_by_git()
    allowed = [*permit["writable"], *(from_git or ())]
    unplanned = [change.path for change in changes if not _is_within(change.path, allowed)]
    is_only_a_commit = from_git is not None and not changes
    has_files = bool(plan.files_to_change) or any(change.path in permit["writable"] for change in changes)
    expects_changes = has_files and not is_only_a_commit
    acts = [each["command"] for each in ran if each["acts"]]
    ran_only_planned = all(keeps_to_plan(each, workspace.root, permit["commands"]) for each in acts)
    return Facts(
        changes=changes,
        checked=checked,
        targets=targets,
        is_bug=is_bug,
        request=request,
        ran=list(with_planned(ran, workspace.root, plan.commands)),
        plan=plan,
        expects_changes=expects_changes,
        is_users_command=permit["by_person"] and not expects_changes and ran_only_planned,
        by_person=permit["by_person"],
        from_git=from_git,
        forbidden=locked(protected(workspace.root, unplanned), permit),
        taken_back=workspace.taken_back(),
        overwritten=workspace.overwritten(),
        untracked=workspace.untracked(),
        tests_to_update=permit["tests_to_update"],
        renames=renames_in(changes) | permit["renames"],
    )


def _is_within(path: str, allowed: list[str]) -> bool:
    """A command may have been allowed to write into a folder."""
    return any(path == each or (each.endswith("/") and path.startswith(each)) for each in allowed)


def is_worth_reviewing(facts: Facts, verdict: Verdict) -> bool:
    """A model call is a long wait. None is spent where tests have decided, or on documentation alone."""
    if wanted_failures(facts):
        return verdict.status != "failed"
    if verdict.status == "failed" or verdict.findings or verdict.turned_green or not facts.expects_changes:
        return False
    return not all(change.path.lower().endswith(MARKUP) for change in facts.changes)


def review_change(fork: Fork, facts: Facts, evidence: str) -> Opinion | None:
    """None if the model gives no readable reply. The lack of an opinion must not cost the change."""
    _, turn = split_last_turn(fork.transcript)
    calls = (call for each in turn for call in each.get("calls", ()))
    # The model has written these edits itself, and can still read them in the transcript.
    known = {
        call["args"].get("path") for call in calls if call["args"].keys() & {"new_text", "edits", "content"}
    }
    known.update(facts.from_git or ())  # What a merge has brought is not the model's work.
    diff = diff_for_model(change for change in facts.changes if change.path not in known)
    material = sections(("Diff", shorten(diff, fork.model.window // 8)), ("Checks", evidence))
    rules, schema = prompts.RULES, prompts.SCHEMA
    if wanted_failures(facts):
        rules, schema = prompts.FAILING_RULES, prompts.FAILING_SCHEMA
    try:
        reply = fork.ask(Request(_REPLY_TOKENS, schema=schema), rules, material)
    except ModelError as error:
        notify(str(error))
        return None
    return parsed(reply, Opinion)


def has_unwanted_failures(facts: Facts, opinion: Opinion | None) -> bool:
    """The model says whether new tests are meant to fail. In doubt they are, unless a bug was reported."""
    if not wanted_failures(facts):
        return False
    is_asked_for = opinion.asked_for_failing_tests if opinion else None
    return facts.is_bug if is_asked_for is None else not is_asked_for


def cut_short(verdict: Verdict) -> Verdict:
    """The work of a model that was stopped passes only if it has fixed the task's own tests."""
    if verdict.turned_green:
        return verdict
    circles = "The model went in circles and was stopped, so the work may be unfinished."
    status = "failed" if verdict.status == "failed" else "unchecked"
    return verdict.model_copy(update={"status": status, "summary": f"{circles} {verdict.summary}"})


def doubted(verdict: Verdict, objection: str, *, is_settled: bool) -> Verdict:
    """An opinion can ask for another pass. It never takes back work whose checks pass."""
    gaps = [*verdict.not_checked, f"the reviewing model's doubt: {objection}"]
    if is_settled:
        return verdict.model_copy(update={"not_checked": gaps})
    summary = f"Changed, and no check got worse, but the reviewer objects: {objection}"
    return Verdict(status="unchecked", summary=summary, feedback=objection, not_checked=gaps)


def stuck_question(summary: str, feedback: str, changes: Sequence[FileChange]) -> str:
    paths = ", ".join(change.path for change in changes)
    choice = f"Keep this attempt at {paths}, restore" if changes else "Stop (no)"
    detail = "" if feedback in summary else feedback
    return "\n".join(filter(None, [summary, detail, f"{choice}, or type a hint to go on?"]))
