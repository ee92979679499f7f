"""The run's state, as tools, extensions and side questions are given it."""

from dataclasses import replace
from functools import cache

from ...core.ahead import is_rehearsing
from ...extensions import EXTENSIONS, Step
from ...prompts.fork import Fork
from ...schemas.transcript import Entry
from ...tools import registry
from ...tools.tool import Schema, Tool, ToolContext
from ..env import Env
from ..state import AgentState, Retry
from .consent_node import trusted_checks


def tool_context(state: AgentState, env: Env) -> ToolContext:
    return ToolContext(
        env.workspace,
        env.settings,
        env.model.window,
        is_approved=state["approved"],
        approved_plan=state["work"]["approved_plan"],
        writable=state["permit"]["writable"],
        commands=state["permit"]["commands"],
        process_owner=env.scope.owner,
        conversation=env.context.get("conversation_id") or state["run"]["id"],
        is_errand=bool(state.get("is_errand")),
        run_errand=env.context.get("run_errand"),
        hosts=env.context.get("hosts", ()),
        check_hosts=env.scope.check_hosts,
        command_rules=env.context.get("command_rules", ()),
        trusted_checks=cache(lambda: trusted_checks(state, env)),
    )


def call_context(state: AgentState, env: Env, retry: Retry | None) -> ToolContext:
    """With `retry`, for a blocked call that runs again with what it lacked."""
    context = tool_context(state, env)
    if retry is None:
        return context
    hosts = [*context.hosts, *retry["granted"], *retry["needs"]]
    return replace(context, hosts=hosts, needs=retry["needs"], sandbox=bool(retry["needs"]))


def step_of(state: AgentState, env: Env) -> Step:
    return Step(tool_context(state, env), state["transcript"], state["permit"])


def extension_tools(context: ToolContext) -> list[Tool]:
    return [tool for extension in EXTENSIONS for tool in extension.tools(context)]


def offered_tools(state: AgentState, env: Env) -> list[Schema]:
    if not state["run"]["uses_tools"]:
        return []
    return registry.offered(env.settings, env.model.window, extension_tools(tool_context(state, env)))


def announce_shrinking(state: AgentState, env: Env, transcript: list[Entry], kept: list[Entry]) -> None:
    """Extensions hear of it before the run goes on with a shortened transcript."""
    if kept != transcript and not is_rehearsing():
        for extension in EXTENSIONS:
            extension.before_compact(tool_context(state, env), "auto")


def fork_of(state: AgentState, env: Env) -> Fork:
    """A side question, which follows the transcript and adds nothing to it."""
    task = state["task"]
    return Fork(env.model, state["transcript"], task["request"], task["notes"], offered_tools(state, env))
