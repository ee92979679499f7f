"""`/commit`: code makes the plan and its one call. The model only writes the message."""

from ...core.models.native_calls import new_call
from ...project.workspace import last_run
from ...prompts.transcript import scripted
from ...services.commit import plan_commit
from ...services.mentions import slash_command
from ...tools.shell import run_terminal_command
from ..env import Env
from ..state import AgentState, Update, ended, merged
from .planner_node import offered


def commit_node(state: AgentState, env: Env) -> Update:
    env.show_stage("planning")
    hint = "\n".join([slash_command(state["task"]["request"], "commit") or "", *state["task"]["notes"]])
    runs = env.context.get("earlier_runs") or list(filter(None, [last_run(env.root)]))
    plan = plan_commit(env.root, env.settings, env.model, runs, hint)
    if plan is None:
        return ended("answered", "Nothing of ours is left to commit.")
    timeout = env.settings.check_timeout  # A commit hook may run the tests.
    calls = [
        new_call(run_terminal_command.name, {"command": each, "timeout": timeout}) for each in plan.commands
    ]
    script: Update = {"transcript": [*state["transcript"], scripted(calls)], "work": {"is_scripted": True}}
    return merged(offered(env, plan), script)
