"""The nodes that write an edit and run the tests on it. Each can run twice, as after a crash."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.models.native_calls import new_call
from ..core.scope import notify
from ..graph.env import Env
from ..graph.nodes.authorize_node import authorize_node
from ..graph.nodes.model_node import LoopState, judged_call
from ..graph.nodes.run_tool_node import run_tool_node
from ..graph.state import Update, merged, plan_of
from ..project.checks import CheckResult, compare, may_need_longer, run_check
from ..prompts.transcript import scripted
from ..schemas.transcript import Call
from ..services.baseline.reports import report_run
from ..services.evidence import Checked, Facts, weigh
from .candidates import aimed_at
from .moves import Move
from .state import RewriteState

_QUICK_SECONDS = 5
"""A suite this quick is run whole for each candidate. Of a slower one, only the judges are."""
_BROKEN_TEST = re.compile(r"\b(NameError|ImportError|ModuleNotFoundError)\b")
"""With one of these errors, the example's test may fail only because it lacks an import."""


def permit_node(state: RewriteState, env: Env) -> RewriteState:
    """Puts the candidate through the agent's own `authorize`, which asks the user where it must."""
    call = _candidate(state)
    judged = authorize_node(_in_loop(state, call), env)
    update = RewriteState(permit=judged.get("permit", {}), task=judged.get("task", {}))
    if not judged["refusal"]:
        return update
    run_tool_node(merged(_in_loop(state, call), judged), env)  # For the call's events.
    is_one_of_many = state["permit"]["each_edit"]
    path = call["args"]["path"]
    moves = [move for move in state["moves"] if is_one_of_many or move["region"]["path"] != path]
    return update | RewriteState(candidate=None, is_example=False, moves=moves)


def write_node(state: RewriteState, env: Env) -> RewriteState:
    """An edit that no test judges. The journal knows the call's id, so it is not made twice."""
    return merged(RewriteState(candidate=None), _written(state, env, _candidate(state)) or {})


def example_node(state: RewriteState, env: Env) -> RewriteState:
    """The test of the user's example becomes the judge if it fails on the old code. Otherwise it goes."""
    path, done = plan_of(state).witness, RewriteState(candidate=None, is_example=False)
    with _on_trial(state, env) as written:
        old = [CheckResult.model_validate(each) for each in state["before"]] if written else []
        results = [_run_with_example(env, before, path) for before in old]
        new = [
            test for before, after in zip(old, results, strict=True) for test in _new_failures(before, after)
        ]
        if not written or len(new) != 1:
            _take_back(state, env)
            notify("Going on with no test of your example: it does not fail as a test of the old code.")
            return done
    judged = RewriteState(judges=new, before=[each.model_dump() for each in results])
    return merged(done | judged | aimed_at(state, env, results, new), written)


def trial_node(state: RewriteState, env: Env) -> RewriteState:
    """A candidate stays if it makes all judges pass, or some of them without breaking a test."""
    done = RewriteState(candidate=None)
    with _on_trial(state, env) as written:
        if not written:
            return done
        old = [CheckResult.model_validate(each) for each in state["before"]]
        checked = [_run_judges(state, env, before) for before in old]
        verdict = weigh(Facts(env.workspace.changes(), checked, state["judges"]))
        if verdict.status != "failed" and any(each.comparison.fixed for each in checked):
            return merged(done | {"failing": [], "moves": []}, written)
        results = [each.result for each in checked]
        has_broken = any(each.comparison.broken for each in checked)
        if has_broken or not 0 < len(verdict.failing) < len(state["failing"]):
            _take_back(state, env)
            is_slow = any(map(may_need_longer, old, results))
            return done | RewriteState(moves=_with_slow_one(state) if is_slow else state["moves"])
    return merged(done | aimed_at(state, env, results, verdict.failing), written)


@contextmanager
def _on_trial(state: RewriteState, env: Env) -> Iterator[Update | None]:
    """Writes the candidate. Whatever ends the trial early, such as Stop, takes the candidate back."""
    env.show_stage("editing" if state["is_example"] else "testing")
    call = _candidate(state)
    with env.workspace.lock():
        # A crash may have left the candidate in place. The journal has its id as done, so it gets a new one.
        env.workspace.rewind(state["position"])
        try:
            yield _written(state, env, new_call(call["name"], call["args"]))
        except BaseException:
            env.workspace.rewind(state["position"])
            raise


def _take_back(state: RewriteState, env: Env) -> None:
    if edited := env.workspace.rewind(state["position"]):
        notify(f"You edited {', '.join(edited)} during a trial. It stays, with the candidate in it.")


def _written(state: RewriteState, env: Env, call: Call) -> Update | None:
    """The transcript with the call and its result. None if the tool refused the call."""
    transcript = run_tool_node(_in_loop(state, call), env)["transcript"]
    return None if transcript[-1].get("is_lost") else {"transcript": transcript}


def _in_loop(state: RewriteState, call: Call) -> LoopState:
    """The state that the agent's loop would have if the model had made this call."""
    return merged(judged_call(call), state, {"transcript": [*state["transcript"], scripted([call])]})


def _candidate(state: RewriteState) -> Call:
    assert state["candidate"] is not None
    return state["candidate"]


def _is_slow(result: CheckResult) -> bool:
    return result.seconds - result.hung_seconds > _QUICK_SECONDS


def _run_with_example(env: Env, before: CheckResult, path: str) -> CheckResult:
    only = [path] if before.partial or _is_slow(before) else []
    result = run_check(before.check, env.root, env.settings, only=only, baseline=before)
    report_run(result, "before", result.seconds)
    return result


def _new_failures(before: CheckResult, after: CheckResult) -> list[str]:
    new = [test for test in after.failing if test not in before.tests and after.tests[test] == "failed"]
    return [test for test in new if not _BROKEN_TEST.search(after.failures.get(test, ""))]


def _run_judges(state: RewriteState, env: Env, before: CheckResult) -> Checked:
    judges = [test for test in state["judges"] if test in before.tests]
    only = judges if judges and _is_slow(before) else before.only
    is_patient = "slow" in (state["move"] or {})
    after = run_check(before.check, env.root, env.settings, only=only, baseline=before, is_patient=is_patient)
    report_run(after, "candidate", after.seconds)
    return Checked(result=after, comparison=compare(before, after))


def _with_slow_one(state: RewriteState) -> list[Move]:
    """A right candidate may need longer than the failing test did. The first such gets another try, last."""
    move, moves = state["move"], state["moves"]
    if move is None or any("slow" in each for each in (move, *moves)):
        return moves
    return [*moves, Move(region=move["region"], tries=0, slow=_candidate(state))]
