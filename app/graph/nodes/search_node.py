"""Looks for a candidate that passes the witness and breaks nothing."""

import hashlib
from contextlib import suppress
from dataclasses import replace

from ...core.errors import ToolError
from ...core.llm import current_model
from ...core.scope import current_scope, notify
from ...project.checks import related_tests, run_check
from ...project.workspace import describe
from ...prompts.transcript import entry
from ...schemas.checks import CheckResult
from ...services import intent, witness
from ...services.evidence import report
from ...tools.calls import announced, new_call
from ..forks import draft_fork
from ..router import out_of_budget
from ..runtime import show_stage
from ..state import ended, merged
from ..views import hot_of, root_of, witness_of, workspace_of
from .draft_node import permitted_changes
from .permissions import permit_write
from .screening import screened
from .witness_node import Queued, WitnessState, drop, tests_before

_QUICK_SECONDS = 5
_MOST_GUARDS = 4
_UNTRIED = "the trial did not end"
_AGREEMENT_SUSPECTS = 3


def propose_node(state: WitnessState) -> WitnessState:
    """The next round's candidates, less those that the screen rules out."""
    show_stage("editing")
    found, done = _witness(state), state.get("rounds", 0)
    rounds = witness.rounds(current_model(), state["suspects"])
    if done >= len(rounds) or out_of_budget(state, reserve=witness.RESERVED_CALLS):
        return _give_up(state)
    fork = draft_fork(state, alone=True)
    fork = replace(fork, transcript=[*fork.transcript, entry("failure", found.for_model(root_of(state)))])
    try:
        made = witness.candidates(workspace_of(state), fork, rounds[done], found, hot_of(state))
    except ToolError as error:
        notify(f"A candidate for {rounds[done].region['name']} is of no use. {error}")
        made = []
    seen = state.get("seen", [])
    digests = {hashlib.sha256(repr(each.edit).encode()).hexdigest()[:12]: each for each in made}
    fresh = {digest: each for digest, each in digests.items() if digest not in seen}
    queue = [Queued(call=new_call(*each.edit), variant=each.variant) for each in fresh.values()]
    tests = [found.test, *state.get("guards", [])]
    kept, untried = screened(state, found, queue, tests)
    tried = [digest for digest, each in zip(fresh, queue, strict=True) if each not in untried]
    return {"rounds": done + 1, "seen": [*seen, *tried], "queue": kept}


def agree_node(state: WitnessState) -> WitnessState:
    """With no witness, the project's tests can still rule out a small repair."""
    is_possible = current_model().prefill and tests_before(state) and not state["permit"]["each_edit"]
    if state["task_type"] != "debugging" or not is_possible:
        return {"queue": []}
    show_stage("editing")
    places = [*state.get("suspects", [])[:1], *state["by_words"]]
    distinct = [
        each for at, each in enumerate(places) if each["kind"] == "symbol" and each not in places[:at]
    ]
    most = 1 if intent.has_traceback(state["task"]["request"]) else _AGREEMENT_SUSPECTS
    workspace, queue = workspace_of(state), []
    for number, region in enumerate(distinct[:most], 1):
        if not out_of_budget(state, reserve=number * witness.AGREEMENT_ROWS + current_model().drafts):
            with suppress(ToolError):
                edits = witness.agreed_edits(workspace, draft_fork(state, alone=True), region)
                queue += [Queued(call=new_call(*each), variant=None) for each in edits]
    return {"queue": queue, "position": workspace.position()}


def judge_node(state: WitnessState) -> WitnessState:
    """Applies the next candidate. It stays if the witness passes and no test breaks."""
    show_stage("testing")
    first, *rest = state["queue"]
    call, workspace = first["call"], workspace_of(state)
    if workspace.position() > state["position"]:
        workspace.rewind(state["position"])  # A crash may have left a candidate in place.
    try:
        decision = permit_write(state, call)
        if decision.refusal:
            path = call["args"]["path"]
            others = [each for each in state.get("suspects", []) if each["path"] != path]
            return merged(WitnessState(queue=[], suspects=others, rounds=0), decision.update)
        broken = _try(state, first)
    except ToolError:
        return {"queue": rest}
    if not broken:
        return merged(_won(state, first), decision.update)
    found = witness_of(state)
    guards = [test for test in broken if found and test not in (found.test, _UNTRIED)][:1]
    update = WitnessState(
        queue=screened(state, found, rest, guards)[0] if found and guards else rest,
        guards=[*state.get("guards", []), *guards][-_MOST_GUARDS:],
    )
    return merged(update, decision.update)


def _won(state: WitnessState, winner: Queued) -> WitnessState:
    done = WitnessState(queue=[], work={"steps": [], "strategy": "rewrite"})
    if "result" not in winner:
        return done
    if not witness_of(state):
        return done | {"found": {"lesson": f"that this is the result you want: {winner['result']}"}}
    # The witness does not pass, so it goes. That takes the winner back too, which is then tried alone.
    notify(f"{winner['result']}, which fits your words. The test wanted another result, so it is dropped.")
    update, call = _drop(state), winner["call"]
    again = Queued(call=new_call(call["name"], call["args"]), variant=None, result=winner["result"])
    return update | {"queue": [again], "position": workspace_of(state).position()}


def _try(state: WitnessState, candidate: Queued) -> list[str]:
    """The tests that stand against the candidate. With any, or if the trial ends early, it is taken back."""
    workspace, call, broken = workspace_of(state), candidate["call"], [_UNTRIED]
    found = None if "result" in candidate else witness_of(state)
    with workspace.lock():
        try:
            with announced(call) as finished:
                changes = permitted_changes(state, call)
                workspace.apply(changes, step=call["id"])
                finished(describe(changes))
            if found and not candidate.get("passes") and found.test not in _run(state, [found.test]).passed:
                broken = [found.test]
            else:
                broken = _broken(state, found, call["args"]["path"])
        finally:
            if broken and (edited := workspace.rewind(state["position"])):
                notify(f"You edited {', '.join(edited)} during a trial. It stays, with the candidate in it.")
    return broken


def _broken(state: WitnessState, found: witness.Witness | None, path: str) -> list[str]:
    """`found` is the witness, if the candidate has to pass it."""
    before = _before(state)
    is_quick = not before.partial and before.seconds <= _QUICK_SECONDS
    near = dict.fromkeys([*([found.path] if found else []), *related_tests(root_of(state), [path])])
    after = _run(state, [] if is_quick else list(near))
    failing = set(after.failing)
    broken = [test for test in before.passed if {test, test.partition("::")[0]} & failing]
    if after.timed_out or not after.passed or (found and found.test not in after.passed):
        return [found.test if found else _UNTRIED, *broken]
    return broken


def _run(state: WitnessState, only: list[str]) -> CheckResult:
    before = _before(state)
    result = run_check(before.check, root_of(state), current_scope().settings, only=only, baseline=before)
    report(result, "candidate")
    return result


def _before(state: WitnessState) -> CheckResult:
    before = tests_before(state)
    assert before is not None
    return before


def _give_up(state: WitnessState) -> WitnessState:
    """A witness can be wrong, so one that nothing satisfies is dropped. What it showed is still told."""
    found, suspects = _witness(state), state["suspects"]
    notify(f"None of {len(state.get('seen', []))} candidates passed {found.test}, so that test is dropped.")
    lesson = f"a test of the task, which no candidate passed: {found.in_one_line(root_of(state))}"
    update = _drop(state)
    if suspects:
        lesson += f". It points at {witness.places_of(suspects[:2])}"
        update["work"]["steps"] = [[suspects[0]["path"]]]
    if found.is_stated and state["task_type"] == "debugging" and suspects:
        # The user's own example is seldom wrong. An edit that nothing judges would only leave it failing.
        return merged(update, ended("failed", f"No fix was found. Your example became {lesson}."))
    return merged(update, {"found": {"lesson": lesson}})


def _drop(state: WitnessState) -> WitnessState:
    return merged(drop(state), {"work": {"strategy": "rewrite"}})


def _witness(state: WitnessState) -> witness.Witness:
    found = witness_of(state)
    assert found is not None
    return found
