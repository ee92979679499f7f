"""A planner and an executor for models that are small or cannot call tools.

Only the graph's builder imports this package, and the product works with it deleted.
"""

from ..core.models.profile import MIN_TOOL_WINDOW, ModelProfile
from ..core.settings import Settings
from ..graph.steering import steered
from ..graph.subgraphs.change import WithoutTools
from .executor import build_executor, rehearse
from .planner import planner_node


def build() -> WithoutTools:
    return WithoutTools(serves, steered(planner_node), build_executor(), rehearse)


def serves(model: ModelProfile, settings: Settings) -> bool:
    if settings.strategy != "auto":
        return settings.strategy == "rewrite"
    return model.size == "small" or not model.tools or model.window < MIN_TOOL_WINDOW
