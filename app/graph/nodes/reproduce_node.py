"""Debugging's first step: shows the model what the project's checks say of the fault."""

from ...core.scope import notify
from ...prompts.transcript import add_once
from ...services.evidence import failures_in, failures_to_show, targets_of
from ..env import Env
from ..state import AgentState, Update, baseline_of, ended


def reproduce_node(state: AgentState, env: Env) -> Update:
    results, task = list(baseline_of(state).values()), state["task"]
    tests = [result for result in results if result.check.kind == "test"]
    targets = targets_of(task["request"], results, env.root)
    if task["is_about_failing_tests"] and not targets:
        targets = list(failures_in(results))
        unable = next((result for result in tests if result.could_not_run or result.blocked), None)
        if unable and not targets:
            cause = unable.could_not_run or "the sandbox hides a service or the network from it"
            return ended("failed", f"Could not run {unable.check.label()}: {cause}.")
    if failure := failures_to_show(task["request"], results, targets, env.root, env.model.window // 8):
        return {"task": {"targets": targets}, "transcript": add_once(state["transcript"], "failure", failure)}
    finished = [each for each in tests if not each.could_not_run]
    ran = ", ".join(each.check.label() + " (related tests only)" * each.partial for each in finished)
    note = "Could not reproduce the fault: " + (f"{ran} shows none." if ran else "no tests were run.")
    notify(note)
    return {"transcript": add_once(state["transcript"], "event", note)}
