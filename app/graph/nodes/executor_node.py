"""Carries out an approved plan step by step, by the tool loop or else by the focused rewrite."""

from contextlib import suppress

from ...core.errors import ToolError
from ...core.llm import current_model
from ...core.scope import current_scope, notify
from ...project.ignore import is_test_path
from ...prompts import stages
from ...prompts.transcript import add_once, contents, split_last_turn
from ...schemas.transcript import Call, Entry
from ...services.receipt import maybe_the_users
from ...services.rewrite import printed_edit, prints_new_code
from ...tools.calls import REWRITING, new_call, preview
from ...tools.files import fits_one_page
from ..forks import can_use_tools
from ..runtime import show_stage
from ..state import AgentState, Update, Work, merged, new_loop
from ..views import baseline_of, files_to_edit, plan_of, results_of, workspace_of
from .reproduce_node import failures_to_fix
from .ways_out import cannot, no_change
from .witness_node import trace_hint


def start_node(state: AgentState) -> Update:
    """Whichever route led here, the failures that the task is about are now known."""
    found = failures_to_fix(state)
    files = _in_order(state)
    # Where failing tests judge the work, the plan's files are suspects, and not parts of a change.
    is_one_step = bool(found["targets"] or state["permit"]["proposal"]) or not files
    work = Work(
        strategy="tools" if can_use_tools() else "rewrite",
        steps=[files] if is_one_step else [[path] for path in files],
        goal=found["targets"],
    )
    return {
        "found": found,
        "work": work,
        "transcript": add_once(state["transcript"], "failure", found["failure"]),
    }


def _in_order(state: AgentState) -> list[str]:
    """Tests come last, unless a capable model has planned to begin with a witness."""
    files, plan = files_to_edit(state), plan_of(state)
    may_lead = current_model().explores and can_use_tools() and current_scope().settings.witness
    first = [path for path in files[:1] if may_lead and path not in plan.tests_to_update]
    return sorted(files, key=lambda path: is_test_path(path) * (-1 if path in first else 1))


def step_node(state: AgentState) -> Update:
    show_stage("editing")
    files, *later = state["work"]["steps"]
    work = Work(steps=later, files=[], step_start=workspace_of(state).position())
    update: Update = {"work": work, "transcript": _with_last_results(state)}
    proposal = [] if state["retry_count"] else state["permit"]["proposal"]
    if proposal or (not files and plan_of(state).commands):
        return merged(update, new_loop(None, calls=proposal))
    if state["work"]["strategy"] == "rewrite":
        return merged(update, new_loop(None), _to_rewrite(files))
    return merged(update, _edit_loop(state, files), {"work": {"files": files}})


def settle_node(state: AgentState) -> Update:
    """After the tool loop: the step is done, or the focused rewrite takes it over."""
    loop, work, planned = state["loop"], state["work"], files_to_edit(state)
    done: Update = {"work": {"files": []}}
    if loop["purpose"] is None:
        return done
    if loop["end"] == "cannot":
        return cannot(loop["text"])
    if loop["end"] == "out_of_budget":
        return merged(done, {"work": {"cut_short": True}})
    if loop["end"] == "stalled":
        return _take_over(state, "The tool loop has stalled")
    if not planned or state["permit"]["has_refused"]:
        return done
    changed = {change.path for change in workspace_of(state).changes()}
    if changed and workspace_of(state).position() > work["step_start"]:
        return done
    has_printed = loop["end"] == "done" and prints_new_code(workspace_of(state), loop["text"], work["files"])
    if has_printed and current_model().corrects_itself and (call := _printed_edit(state)):
        notify(f"The model printed {call['args']['name']} and called no tool, so that is taken as its edit.")
        return new_loop(None, calls=[call])
    # One file of several may need no change. Not if the model has printed code for it, or is weak.
    if (changed or work["steps"]) and current_model().corrects_itself and not has_printed:
        return done
    if loop["end"] == "no_change":
        return no_change(state, loop["text"])
    unchanged = [path for path in planned if path not in changed and [path] not in work["steps"]]
    return _take_over(merged(state, {"work": {"files": unchanged}}), "The model changed nothing")


def _printed_edit(state: AgentState) -> Call | None:
    """Asking for it again would cost as long as writing it took."""
    workspace, loop = workspace_of(state), state["loop"]
    if not current_scope().settings.is_enabled("replace_symbol"):
        return None
    with suppress(ToolError):  # Such as code with a part left out.
        if edit := printed_edit(workspace, loop["text"], state["work"]["files"]):
            preview(workspace, call := new_call(*edit))
            return call
    return None


def hand_over(state: AgentState, reason: str, position: int) -> Update:
    """From the tool loop to the focused rewrite, for the rest of the run."""
    notify(f"{reason}, so the focused rewrite takes over.")
    if current_model().corrects_itself or state["work"]["commands"]:
        return {"work": {"strategy": "rewrite"}}
    # A weak model's stray edits would stand in the way of every candidate.
    workspace = workspace_of(state)
    workspace.rewind(position, keep=maybe_the_users(workspace))
    return {"work": {"strategy": "rewrite", "goal": state["found"]["targets"]}}


def _take_over(state: AgentState, reason: str) -> Update:
    update = _to_rewrite(state["work"]["files"])
    if not update["work"]["files"]:
        return update
    return merged(update, hand_over(state, reason, state["work"]["step_start"]))


def _to_rewrite(files: list[str]) -> Update:
    if not files or any(map(current_scope().settings.is_enabled, REWRITING)):
        return {"work": {"files": files}}
    notify(f"No edit can be written while {', '.join(REWRITING)} are all disabled.", once=True)
    return {"work": {"files": [], "exhausted": True}}


def _edit_loop(state: AgentState, files: list[str]) -> Update:
    _, turn = split_last_turn(state["transcript"])
    part = stages.step(files) if files and len(files) < len(files_to_edit(state)) else ""
    is_first = not any(text.startswith(stages.EDIT) for text in contents(turn, "instruction"))
    if state["retry_count"]:
        retry = f"{stages.RETRY}\n{state['review_feedback']}"
        return new_loop("edit", f"{stages.EDIT}\n{retry}" if is_first else retry)
    if is_first:
        return new_loop("edit", f"{stages.EDIT} {part}".strip(), _reads(state))
    return new_loop("edit", f"{stages.NEXT_STEP} {part}")


def _reads(state: AgentState) -> list[Call]:
    """The plan's `files_to_inspect`, but for those that the model has been shown enough of."""
    if not current_scope().settings.is_enabled("read_file"):
        return []
    paths = plan_of(state).files_to_inspect
    return [new_call("read_file", {"path": path}) for path in paths if _is_worth_reading(state, path)]


def _is_worth_reading(state: AgentState, path: str) -> bool:
    """The first page of a long file would only crowd out the part of it that was found for the task."""
    workspace = workspace_of(state)
    if (how := workspace.seen(path)) and not how.unread:
        return False
    _, turn = split_last_turn(state["transcript"])
    if not any(path in each.get("paths", ()) for each in turn):
        return True
    try:
        return fits_one_page(workspace.read_for_model(path))
    except ToolError:
        return False


def _with_last_results(state: AgentState) -> list[Entry]:
    """What the checks said of the step before. Half of a change may well break tests, so it is only told."""
    transcript, baseline = state["transcript"], baseline_of(state)
    for each in results_of(state):
        before = baseline.get(each.result.check.label())
        if each.result.could_not_run and before and before.could_not_run:
            continue  # The model would set out to mend that, and forget the task.
        broken = each.comparison.broken
        failure = each.result.failure_text(current_model().failure_characters, broken) if broken else ""
        summary = f"After that step, {each.result.check.label()} says: {each.result.summary()}"
        told = filter(None, [summary, failure.strip(), trace_hint(state, each)])
        transcript = add_once(transcript, "event", "\n".join(told))
    return transcript
