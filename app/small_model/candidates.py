"""The nodes that have the model write the next edit. They change no file."""

import hashlib
from collections.abc import Sequence

from ..core.errors import NothingToChange, ToolError
from ..core.scope import notify
from ..graph.env import Env
from ..graph.limits import ask_to_go_on
from ..graph.nodes.toolbox import tool_context
from ..graph.state import ended, merged, plan_of
from ..project.checks import CheckResult
from ..project.ignore import is_test_path
from ..project.syntax import definitions, unbound_names
from ..project.workspace import Change
from ..prompts.fork import Fork
from ..prompts.transcript import entry
from ..schemas.transcript import Call
from ..services.mentions import names_in
from ..tools.registry import resolve
from .asking import background, narrow_fork, related_code, words_of
from .drafting import draft
from .moves import Move, moves_for
from .regions import Region, file_region, label, region_to_edit, tool_for
from .state import RewriteState
from .suspects import failure_of, find_suspects, traced

_MOST_DRAFTS = 3
"""For an edit that no test judges."""


def aimed_at(state: RewriteState, env: Env, results: Sequence[CheckResult], tests: list[str]) -> RewriteState:
    """The moves that may make `tests` pass, which fail in `results`."""
    plan, failure = plan_of(state), failure_of(results, tests)
    suspects = find_suspects(
        env, words_of(state), failure, hot := traced(env, results, tests), plan.files_to_change
    )
    # The example was not traced before the plan, so it may point beyond it. The user is then asked.
    if not plan.witness or state["task"]["notes"]:
        suspects = [each for each in suspects if each["path"] in plan.files_to_change]
    new = [path for path in plan.files_to_change if not env.workspace.exists(path) and not is_test_path(path)]
    suspects = [*(file_region("new", path) for path in new), *suspects]
    suspects = [each for each in suspects if env.settings.is_enabled(tool_for(each))]
    return {"failing": tests, "failure": failure, "moves": moves_for(env, suspects, hot) if suspects else []}


def draft_node(state: RewriteState, env: Env) -> RewriteState:
    allowance = merged(RewriteState(), ask_to_go_on(state, env))
    if allowance.get("status"):
        return allowance
    env.show_stage("editing")
    update = _next_candidate(state, env) if state["judges"] else _next_file(state, env)
    return merged(update, allowance) | {"position": env.workspace.position()}


def _next_candidate(state: RewriteState, env: Env) -> RewriteState:
    move, *rest = state["moves"]
    if "slow" in move:
        return {"moves": rest, "move": move, "candidate": move["slow"]}
    try:
        fork = _fork(state, env, move["region"], state["failure"])
        call = draft(env.workspace, fork, move, is_repair=True)
        change = _change_of(state, env, call)
    except ToolError as error:
        if "row" not in move:  # Most guesses at a line come to nothing, which is not worth a notice.
            notify(f"A rewrite of {label(move['region'])} is of no use. {error}")
        return {"moves": rest}
    digest = hashlib.sha256(repr((change.path, change.after)).encode()).hexdigest()[:16]
    if digest in state["tried"]:
        return {"moves": rest}
    return {"moves": rest, "move": move, "candidate": call, "tried": [*state["tried"], digest]}


def _next_file(state: RewriteState, env: Env) -> RewriteState:
    path, *rest = state["files"]
    try:
        fork = narrow_fork(state, env, *background(state, env))
        region = region_to_edit(env, fork, path, state["task"]["shown"])
        return {"files": rest, "candidate": _best_draft(state, env, region)}
    except ToolError as error:
        if not isinstance(error, NothingToChange) and not state["retry_count"]:
            return merged(RewriteState(), ended("failed", f"The edit to {path} was not made. {error}"))
        notify(f"No usable edit for {path}. {error}")
        return {"files": rest}


def _best_draft(state: RewriteState, env: Env, region: Region) -> Call:
    """The model is asked again while its draft has a plain flaw. Raises ToolError if no draft is of use."""
    if not env.settings.is_enabled(tool_for(region)):
        raise ToolError(f"The user has disabled {tool_for(region)}.")
    fork = _fork(state, env, region, state["review_feedback"])
    drafts: list[tuple[int, Call]] = []
    errors: list[ToolError] = []
    for number in range(_MOST_DRAFTS):
        try:
            call = draft(
                env.workspace, fork, Move(region=region, tries=state["retry_count"] + number), is_repair=False
            )
            flaws = _flaws(_change_of(state, env, call), fork.words())
            drafts.append((len(flaws), call))
        except ToolError as error:
            errors.append(error)
            flaws = [str(error)]
        if not flaws:
            break
        notify(f"Draft {number + 1} of {label(region)} falls short. {flaws[0]}")
    if not drafts:
        raise errors[-1]
    return min(drafts, key=lambda each: each[0])[1]


def _flaws(change: Change, words: str) -> list[str]:
    path, before, after = change.path, change.before or "", change.after or ""
    kept, named = {each.name for each in definitions(path, after)}, set(names_in(words))
    gone = [each.name for each in definitions(path, before) if each.name not in kept]
    dropped = [name for name in gone if named.isdisjoint(name.split("."))]
    unbound = sorted(unbound_names(path, after) - unbound_names(path, before))
    return [*(f"{name} was dropped." for name in dropped), *(f"{name} is never defined." for name in unbound)]


def _change_of(state: RewriteState, env: Env, call: Call) -> Change:
    context = tool_context(state, env)
    tool, call = resolve(context, call)
    return tool.preview(context, call["args"]).changes[0]


def _fork(state: RewriteState, env: Env, region: Region, failure: str) -> Fork:
    """A small model copies whatever code it is shown, so it sees other code only where it must use it."""
    needs_code = env.model.size != "small" or region["kind"] == "new" or is_test_path(region["path"])
    code = related_code(state, env) if needs_code else []
    return narrow_fork(state, env, *background(state, env), *code, entry("failure", failure))
