"""The model's opinion of a change, which cannot overrule the facts."""

from collections.abc import Sequence

from ..core.chat import Request, parsed
from ..core.errors import ModelError
from ..core.scope import notify
from ..core.tokens import shorten
from ..project.documents import MARKUP
from ..project.workspace import FileChange, diff_for_model
from ..prompts import reviewer as prompts
from ..prompts.fork import Fork
from ..prompts.transcript import sections, split_last_turn
from ..schemas.review import ReviewResult
from .evidence import Facts, Verdict, wanted_failures

_REPLY_TOKENS = 200


class Opinion(ReviewResult):
    asked_for_failing_tests: bool | None = None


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
