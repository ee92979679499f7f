"""The executor's policy: the agent's loop carries out the whole plan, and the checks follow."""

from ...prompts import stages
from ...prompts.transcript import contents, split_last_turn
from ..env import Env
from ..state import AgentState, Update
from .facts import facts_of
from .planner_node import declined


def instruction(state: AgentState, env: Env) -> str:
    _, turn = split_last_turn(state["transcript"])
    return "" if stages.EDIT in contents(turn, "event") else stages.EDIT


def settle(state: AgentState, env: Env) -> Update:
    ending = state["work"]["ending"]
    is_idle = ending == "no_change" and not facts_of(state, env).has_worked
    return declined(state, env) if ending == "cannot" or is_idle else {}
