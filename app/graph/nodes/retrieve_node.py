"""Puts the code that a task is likely to need into the transcript."""

from ...core.tokens import shorten
from ...project.checks import frames
from ...prompts.transcript import add_once, contents, split_last_turn, with_code
from ...services.retrieval import gather, uses_of_names
from ..env import Env
from ..state import AgentState, Update


def retrieve_node(state: AgentState, env: Env) -> Update:
    if not state["task"]["needs_code"]:
        return {}
    env.show_stage("searching")
    _, turn = split_last_turn(state["transcript"])
    request, evidence = state["task"]["request"], contents(turn, "output", "failure")
    stack = [(frame.path, frame.line) for text in (*evidence, request) for frame in frames(text, env.root)]
    uses_tools = state["run"]["uses_tools"]
    retrieved = gather(
        "\n".join([request, *evidence]),
        env.root,
        tokens=env.model.code_tokens,
        frames=stack,
        # A model with tools searches by meaning if it needs to. Failing tests say where to look.
        by_meaning=not (uses_tools or state["task"]["targets"]),
        only_sure=uses_tools,
        is_change=state["task_type"] != "analysis",
    )
    for excerpt in retrieved.excerpts:
        env.workspace.mark_seen(excerpt.path, whole=excerpt.whole_file)
    shown = [f"{each.path}:{each.start_line}-{each.end_line}" for each in retrieved.excerpts]
    paths = [each.path for each in retrieved.excerpts]
    return {"task": {"shown": shown}, "transcript": with_code(state["transcript"], retrieved.blocks, paths)}


def references_node(state: AgentState, env: Env) -> Update:
    """Every use of the definitions that a refactoring names."""
    env.show_stage("searching")
    uses = shorten(uses_of_names(state["task"]["request"], env.root), env.model.window // 16)
    return {"transcript": add_once(state["transcript"], "code", uses)}
