"""Debugging's first step: see the failure, and trace the code that it runs."""

from ...core.llm import current_model
from ...core.scope import current_scope, emit, notify
from ...core.tokens import listed
from ...project.checks import HotLine, hot_lines
from ...prompts.transcript import add_once
from ...schemas.events import CheckRun
from ...services import intent
from ...services.evidence import likely_failures, targets_of
from ...services.locate import runs_what_is_described
from ..forks import can_use_tools
from ..runtime import show_stage
from ..state import AgentState, Found, Update, ended, merged
from ..views import baseline_of, root_of, workspace_of
from .locate_node import search


def failures_to_fix(state: AgentState) -> Found:
    results, request = list(baseline_of(state).values()), state["task"]["request"]
    targets = targets_of(request, results, root_of(state), debugging=state["task_type"] == "debugging")
    if not targets and _tries_again(state):
        targets = [test for each in results for test in each.failing if test in state["found"]["unfixed"]]
    shown = targets or state["found"]["presumed"]
    # A weak model needs a judge. To a capable one, presumed failures are only a clue.
    if not (current_model().explores and can_use_tools()):
        targets = shown
    kinds = {"test", *intent.static_checks_to_fix(request)}
    texts = [
        result.failure_text(current_model().failure_characters, shown)
        for result in results
        if not result.could_not_run and result.check.kind in kinds
    ]
    return Found(targets=targets, failure="\n".join(filter(None, texts)))


def _tries_again(state: AgentState) -> bool:
    request = state["task"]["request"]
    if state["task_type"] != "debugging":
        return intent.is_follow_up(request) and intent.says_nothing_else(request)
    return intent.refers_back(request) or intent.says_nothing_else(request)


def reproduce_node(state: AgentState) -> Update:
    show_stage("testing")
    found = failures_to_fix(state)
    if found["failure"]:
        return {"found": found | {"hot_lines": [list(line) for line in _trace(state, found["targets"])]}}
    if presumed := _presumed(state):
        return {"found": presumed}
    request = state["task"]["request"]
    tests = [result for result in baseline_of(state).values() if result.check.kind == "test"]
    if intent.is_about_failing_tests(request) and not intent.has_traceback(request):
        if unable := next((result for result in tests if result.could_not_run or result.blocked), None):
            cause = unable.could_not_run or "the sandbox hides a service or the network from it"
            return ended("failed", f"Could not run {unable.check.label()}: {cause}.")
        if intent.says_nothing_else(request) and any(result.passed for result in tests):
            return ended("answered", "The tests pass, so there is nothing to fix.")
    note = "Could not reproduce the fault: " + ("no test shows it." if tests else "no tests were run.")
    notify(note)
    return {"found": found, "transcript": add_once(state["transcript"], "event", note)}


def _presumed(state: AgentState) -> Found:
    """A fault is often told in words that no test's name shares. The trace ties the two together."""
    tests = likely_failures(state["task"]["request"], list(baseline_of(state).values()))
    hot = _trace(state, tests)
    if not hot or not _is_described(state, hot):
        return {}
    notify(f"Going by {listed(tests)}: the failure is in code that fits your words.")
    presumed = Found(presumed=tests, hot_lines=[list(line) for line in hot])
    return presumed | failures_to_fix(merged(state, {"found": presumed}))


def _is_described(state: AgentState, hot: list[HotLine]) -> bool:
    """Search by meaning is slow to start, so it is asked only if the words alone do not lead there."""
    request = state["task"]["request"]
    if runs_what_is_described(root_of(state), request, hot, state["found"]["paths"]):
        return True
    _, found = search(state, by_meaning=True)
    return runs_what_is_described(root_of(state), request, hot, found["paths"])


def _trace(state: AgentState, targets: list[str]) -> list[HotLine]:
    lines: list[HotLine] = []
    for before in baseline_of(state).values():
        with workspace_of(state).lock():
            found, seconds = hot_lines(before, targets, root_of(state), current_scope().settings)
        if seconds:
            label, files = before.check.label(), len({each.path for each in found})
            summary = f"the failing tests run code in {files} source file(s)"
            emit(CheckRun(command=label, stage="traced", ok=True, summary=summary, seconds=round(seconds, 2)))
        lines += found
    return lines
