"""The plan is a pick among real files. The model is not asked where the evidence settles it."""

import re
import textwrap
from contextlib import suppress
from functools import partial
from itertools import islice

from ..core.errors import ToolError
from ..core.scope import notify
from ..core.tokens import listed
from ..graph.env import Env
from ..graph.nodes.planner_node import offered
from ..graph.nodes.toolbox import tool_context
from ..graph.state import AgentState, Update, baseline_of, ended, merged
from ..project.ignore import is_secret, is_test_path, walk
from ..project.index.pins import written_pins
from ..project.syntax import language_of
from ..prompts.fork import Fork
from ..prompts.transcript import scripted
from ..schemas.plan import ExecutionPlan
from ..schemas.transcript import Call
from ..services.evidence import failures_in
from ..services.mentions import paths_in
from ..services.planner import checked_plan, existing, plan_of_edits
from ..services.retrieval import gather
from ..tools.registry import resolve
from . import prompts
from .actions import chosen_action
from .asking import ask_for, background, choose, narrow_fork, words_of
from .example_tests import source_of, witness_path
from .examples import chosen_example
from .regions import label, shown_spans
from .suspects import MOST_SUSPECTS, definitions_named, failure_of, find_suspects, stack_in, traced

_MOST_OFFERED = 6
_TEXT_FILE = re.compile(r"\.(sh|md|rst|txt|json|toml|ya?ml|ini|cfg|html|css|sql)$")
_NEW_PATH = r"^[a-zA-Z0-9_][a-zA-Z0-9_/-]{0,40}\.[a-z]{1,4}$"


def planner_node(state: AgentState, env: Env) -> Update:
    env.show_stage("planning")
    try:
        return _plan(state, env)
    except ToolError as error:
        return ended("failed", f"No plan could be made. {error}")


def _plan(state: AgentState, env: Env) -> Update:
    fork, named = narrow_fork(state, env, *background(state, env)), _named_files(state, env)
    objective = textwrap.shorten(fork.task.partition("\n")[0], 160, placeholder=" ...")
    if call := chosen_action(env, fork, state["task_type"]):
        return _plan_of_call(state, env, objective, call)
    may_have_example = env.settings.witness and (fork.notes or not state["task"]["targets"])
    if may_have_example and (example := chosen_example(narrow_fork(state, env), partial(witness_path, env))):
        witness = witness_path(env, example)
        sources = [path for path in named if not is_test_path(path)] or [source_of(env, example)]
        files, steps = [*sources, witness], [example.step]
        plan = ExecutionPlan(objective=objective, files_to_change=files, steps=steps, witness=witness)
        return merged(offered(env, plan), {"task": {"targets": []}})
    targets, suspects = _follow_failing_tests(state, env, named)
    if targets:  # A test file that the task names only says what fails.
        named = [path for path in named if not (is_test_path(path) and env.workspace.exists(path))]
    pointed = [each.partition("::")[0] for each in suspects]
    pointed = pointed or [path for path, _ in stack_in(env, fork.task)[:1]]
    is_settled = pointed and not fork.notes
    files = named or (pointed if is_settled else [_picked_file(state, env, fork, pointed)])
    plan = checked_plan(env.workspace, ExecutionPlan(objective=objective, files_to_change=files))
    plan.suspects = [each for each in suspects if each.partition("::")[0] in plan.files_to_change]
    return merged(offered(env, plan), {"task": {"targets": targets}})


def _plan_of_call(state: AgentState, env: Env, objective: str, call: Call) -> Update:
    """The call waits in the transcript until the plan is approved."""
    context = tool_context(state, env)
    tool, call = resolve(context, call)
    preview = tool.preview(context, call["args"])
    plan = plan_of_edits(objective, preview.changes)
    plan.commands = [preview.command] if preview.command else []
    return merged(
        offered(env, plan, preview.changes), {"transcript": [*state["transcript"], scripted([call])]}
    )


def _follow_failing_tests(state: AgentState, env: Env, named: list[str]) -> tuple[list[str], list[str]]:
    """The tests that will judge the change, and the functions that they point at."""
    results, words = list(baseline_of(state).values()), words_of(state)
    own = targets = state["task"]["targets"]
    # For a traceback, the tests that fail in the same function are the targets already.
    if not own and state["task_type"] == "debugging" and not stack_in(env, words):
        targets = list(failures_in(results))
    if not targets:
        return [], []
    hot, failure = traced(env, results, targets), failure_of(results, targets)
    suspects = find_suspects(env, words, failure, hot, [])[:MOST_SUSPECTS]
    meant = {*existing(env.workspace, named), *(path for path, _ in definitions_named(env, words))}
    if not own and meant and hot and meant.isdisjoint(each.path for each in hot):
        return [], []
    if not own:
        notify(f"Taking {listed(targets)} to show the fault that you describe.", once=True)
    return targets, [label(each) for each in suspects]


def _named_files(state: AgentState, env: Env) -> list[str]:
    """The files in the user's latest words that name any. A traceback's paths do not count."""
    for text in reversed([state["task"]["request"], *state["task"]["notes"]]):
        words = [pin.path for pin in written_pins(env.root, text)]
        words += [] if stack_in(env, text) else paths_in(text)
        paths = list(dict.fromkeys(filter(None, (_file_meant(env, word) for word in words))))
        if paths:
            return paths
    return []


def _file_meant(env: Env, word: str) -> str:
    """An existing file, or a new one whose ending is that of a real file type. Else empty."""
    with suppress(ToolError):
        path = env.workspace.relative(word)
        if existing(env.workspace, [path]):
            return path
        if language_of(path) or _TEXT_FILE.search(path):
            deeper = [each for each in walk(env.root) if each.endswith(f"/{path}")]
            return deeper[0] if len(deeper) == 1 else path
    return ""


def _picked_file(state: AgentState, env: Env, fork: Fork, pointed: list[str]) -> str:
    found = [
        *pointed,
        *(path for path, _ in definitions_named(env, fork.words())),
        *(path for path, _, _ in shown_spans(state["task"]["shown"])),
        *gather(fork.words(), env.root, tokens=0, by_meaning=False).paths,
    ]
    paths = [path for path in dict.fromkeys(found or islice(walk(env.root), 100)) if not is_secret(path)]
    options = sorted(paths, key=is_test_path)[:_MOST_OFFERED]
    if options:
        picked = choose(fork, "file", prompts.WHICH_FILE, options)
    else:
        picked = ask_for(fork, "file", prompts.NEW_FILE, {"pattern": _NEW_PATH})
    if not picked:
        raise ToolError("The model named no file. Name it in the task, and try again.")
    return picked
