"""The few stages that a person is shown, for the graph's many nodes."""

from ..schemas.events import Stage

_NODES: dict[Stage, tuple[str, ...]] = {
    "routing": ("connect", "supervisor"),
    "searching": ("retrieve", "references"),
    "testing": ("baseline", "reproduce", "trial", "evidence"),
    "planning": ("diagnose", "planner"),
    "editing": ("start", "executor", "draft", "commands"),
    "reviewing": ("reviewer",),
    "answering": ("answer",),
}


def stage_of(function: str) -> Stage | None:
    """None for a node that belongs to whichever stage came before it."""
    return next((stage for stage, nodes in _NODES.items() if function.removesuffix("_node") in nodes), None)
