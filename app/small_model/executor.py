"""start -> draft -> permit -> trial -> draft ... -> close -> agent: one part of one file at a time.

The agent's loop asks no model here. It runs a call that the planner has left, and then the formatter.
"""

from typing import Literal

from langgraph.graph import START

from ..core.models.native_calls import new_call
from ..core.scope import notify
from ..core.tokens import listed
from ..graph.env import Env
from ..graph.runtime import Compiled, chain, subgraph
from ..graph.state import AgentState, Update, baseline_of, ended, merged, plan_of, results_of
from ..graph.steering import steered
from ..graph.subgraphs.agent import build_agent
from ..graph.subgraphs.change import EXECUTOR
from ..project.checks import CheckResult
from ..project.ignore import is_test_path
from ..prompts.transcript import pending_calls
from .asking import words_of
from .candidates import aimed_at, draft_node
from .example_tests import text_to_append
from .examples import examples_in
from .state import RewriteState
from .trials import example_node, permit_node, trial_node, write_node


def build_executor() -> Compiled:
    builder = subgraph(
        RewriteState,
        start=start_node,
        draft=steered(draft_node),
        permit=permit_node,
        write=write_node,
        example=example_node,
        trial=trial_node,
        close=close_node,
        agent=build_agent(EXECUTOR),
        hand_back=hand_back_node,
    )
    builder.add_edge(START, "start")
    for name in ("start", "draft", "write", "example", "trial"):
        builder.add_conditional_edges(name, next_step)
    builder.add_conditional_edges("permit", after_permit)
    chain(builder, "close", "agent", "hand_back")
    return builder.compile(name="rewrite")


def rehearse(state: AgentState, env: Env) -> None:
    """Where tests are to judge the drafts, the first step is to run them, which must wait for the yes."""
    if not (state["task"]["targets"] or plan_of(state).witness):
        begun = merged(RewriteState(), state)
        begun |= start_node(begun, env)
        if next_step(begun) == "draft":
            draft_node(begun, env)


def next_step(state: RewriteState) -> Literal["permit", "draft", "close", "__end__"]:
    if state["status"]:
        return "__end__"
    if state["candidate"]:
        return "permit"
    waiting = state["moves"] if state["judges"] else state["files"]
    return "draft" if waiting else "close"


def after_permit(state: RewriteState) -> Literal["example", "trial", "write", "draft", "close", "__end__"]:
    if (step := next_step(state)) != "permit":
        return step
    if state["is_example"]:
        return "example"
    return "trial" if state["judges"] else "write"


def start_node(state: RewriteState, env: Env) -> RewriteState:
    plan = plan_of(state)
    tests = [each for each in baseline_of(state).values() if each.check.kind == "test"]
    start = RewriteState(
        judges=[],
        failing=[],
        before=[each.model_dump() for each in tests],
        moves=[],
        tried=[],
        files=sorted((path for path in plan.files_to_change if path != plan.witness), key=is_test_path),
        candidate=None,
        is_example=False,
        position=env.workspace.position(),
    )
    if pending_calls(state["transcript"]):
        return start | {"files": [], "work": {"is_final": True}}
    if plan.witness and not state["retry_count"]:
        return start | _with_example(state, env, tests)
    return start | _with_failing_tests(state, env, tests)


def _with_example(state: RewriteState, env: Env, tests: list[CheckResult]) -> RewriteState:
    plan = plan_of(state)
    example = next((each for each in examples_in(words_of(state)) if each.step in plan.steps), None)
    usable = [each for each in tests if each.itemised and not each.could_not_run]
    if not (example and usable):
        notify("Going on with no test of your example: the project's tests cannot be run one by one.")
        return {}
    content = text_to_append(env, example, plan.witness, usable[0].check)
    call = new_call("write_file", {"path": plan.witness, "content": content, "append": True})
    return {"candidate": call, "is_example": True}


def _with_failing_tests(state: RewriteState, env: Env, tests: list[CheckResult]) -> RewriteState:
    """Empty if the task's tests pass by now, or if they point at nothing that the plan lets change."""
    targets = state["task"]["targets"]
    latest = [each.result for each in results_of(state) if each.result.check.kind == "test"] or tests
    failing = [
        test for each in latest for test in each.failing if {test, test.partition("::")[0]} & {*targets}
    ]
    aim = aimed_at(state, env, latest, failing) if failing else RewriteState()
    return aim | {"judges": targets} if aim.get("moves") else {}


def close_node(state: RewriteState, env: Env) -> Update:
    formatted: Update = {"work": {"is_scripted": True}}
    if not state["failing"]:
        return formatted
    summary = f"No candidate made {listed(state['failing'])} pass."
    if plan_of(state).witness:  # A failed run restores the files, which drops the test.
        return ended("failed", f"{summary} That test was made from your example, and is dropped.")
    notify(summary)
    return merged(formatted, {"work": {"is_final": True}})


def hand_back_node(state: RewriteState, env: Env) -> Update:
    """A retry comes back here. With no edit at all, another pass could do no better."""
    is_final = state["work"]["is_final"] or not env.workspace.changes()
    return {"work": {"is_scripted": False, "is_final": is_final}}
