"""explore -> planner -> approval -> executor -> reviewer, with feedback to the planner and retries"""

from langgraph.graph import START

from .. import router
from ..nodes.approval_node import approval_node
from ..nodes.executor_node import start_node
from ..nodes.explain_node import explained_node
from ..nodes.locate_node import locate_node
from ..nodes.planner_node import planner_node
from ..nodes.quick_plan_node import quick_plan_node
from ..nodes.retry_node import closest_node, retry_node, stuck_node
from ..nodes.reviewer_node import reviewer_node
from ..runtime import Compiled, chain, subgraph
from .checks import build_verify
from .executor import build_executor
from .witness import build_confirm, build_witness


def build_editing(tool_loop: Compiled, baseline: Compiled) -> Compiled:
    builder = subgraph(
        locate=locate_node,
        quick_plan=quick_plan_node,
        explore=tool_loop,
        planner=planner_node,
        approval=approval_node,
        explain=tool_loop,
        explained=explained_node,
        baseline=baseline,
        start=start_node,
        witness=build_witness(),
        executor=build_executor(tool_loop),
        example=build_confirm(),
        verify=build_verify(),
        reviewer=reviewer_node,
        retry=retry_node,
        closest=closest_node,
        stuck=stuck_node,
    )
    builder.add_edge(START, "locate")
    chain(builder, "locate", "quick_plan")
    builder.add_conditional_edges("quick_plan", router.after_quick_plan)
    chain(builder, "explore", "planner")
    builder.add_conditional_edges("planner", router.after_planner)
    builder.add_conditional_edges("approval", router.after_approval)
    chain(builder, "explain", "explained")
    builder.add_conditional_edges("explained", router.after_explained)
    chain(builder, "baseline", "start")
    builder.add_conditional_edges("start", router.after_start)
    builder.add_conditional_edges("witness", router.after_witness)
    builder.add_conditional_edges("executor", router.after_executor)
    chain(builder, "example", "verify")
    builder.add_conditional_edges("verify", router.after_verify)
    builder.add_conditional_edges("reviewer", router.after_review)
    chain(builder, "closest", "stuck", "retry", "executor")
    return builder.compile(name="editing")
