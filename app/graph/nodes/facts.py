"""All that the verdict depends on, gathered from the state and from the files."""

from ...project.checks import tests_elsewhere
from ...services.evidence import Facts
from ...services.reviewer import gather_facts
from ..env import Env
from ..state import AgentState, checks_of, plan_of, results_of


def facts_of(state: AgentState, env: Env) -> Facts:
    return gather_facts(
        env.workspace,
        state["permit"],
        plan_of(state),
        ran=state["work"]["ran"],
        checked=results_of(state),
        targets=state["task"]["targets"],
        is_bug=state["task_type"] == "debugging",
        request=state["task"]["request"],
    )


def left_unchecked(state: AgentState, env: Env) -> list[str]:
    return [
        *(f"{label}, which was not allowed to run" for label in state["checks"]["declined"]),
        *(tests_elsewhere(env.root, checks_of(state)) if state["checks"]["results"] else []),
    ]
