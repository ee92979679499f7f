"""retrieve -> planner -> approval -> executor -> reviewer, with feedback to the planner and retries"""

from langgraph.graph import START

from .. import router
from ..nodes.act_node import act_node
from ..nodes.approval_node import approval_node, unapproved_node
from ..nodes.checks_node import late_consent_node, sandbox_node
from ..nodes.evidence_node import evidence_node, whole_suite_node
from ..nodes.executor_node import commands_node, executor_node, start_node
from ..nodes.gate_node import gate_node
from ..nodes.planner_node import planner_node
from ..nodes.retrieve_node import retrieve_node
from ..nodes.retry_node import best_attempt_node, retry_node, stuck_node
from ..nodes.reviewer_node import reviewer_node
from ..nodes.rewrite_node import draft_node, trial_node
from ..runtime import Builder, Compiled, add_nodes, subgraph
from .baseline import add_baseline


def build_editing() -> Compiled:
    builder = subgraph(
        retrieve=retrieve_node, planner=planner_node, approval=approval_node, unapproved=unapproved_node
    )
    builder.add_edge(START, "retrieve")
    builder.add_edge("retrieve", "planner")
    builder.add_conditional_edges("planner", router.after_planner)
    builder.add_conditional_edges("approval", router.after_approval)
    add_baseline(builder, then="start")
    _add_executor(builder)
    _add_review(builder)
    return builder.compile(name="editing")


def _add_executor(builder: Builder) -> None:
    add_nodes(builder, start=start_node, commands=commands_node, retry=retry_node)
    add_nodes(builder, executor=executor_node, gate=gate_node, act=act_node)
    add_nodes(builder, draft=draft_node, trial=trial_node)
    builder.add_edge("gate", "act")
    for name in ("start", "commands", "retry", "executor", "act", "draft", "trial"):
        builder.add_conditional_edges(name, router.next_work)


def _add_review(builder: Builder) -> None:
    add_nodes(builder, late_consent=late_consent_node, evidence=evidence_node, late_sandbox=sandbox_node)
    add_nodes(builder, whole_suite=whole_suite_node, reviewer=reviewer_node)
    add_nodes(builder, best_attempt=best_attempt_node, stuck=stuck_node)
    builder.add_edge("late_consent", "evidence")
    builder.add_edge("evidence", "late_sandbox")
    builder.add_conditional_edges("late_sandbox", router.after_late_sandbox)
    builder.add_conditional_edges("whole_suite", router.after_whole_suite)
    builder.add_conditional_edges("reviewer", router.after_review)
    builder.add_edge("best_attempt", "stuck")
    builder.add_conditional_edges("stuck", router.after_stuck)
