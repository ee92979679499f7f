"""Tasks that need no code from the model: a quoted command, and a rename."""

import re
import shutil

from ..core.models.native_calls import new_call
from ..graph.env import Env
from ..project.ignore import is_test_path
from ..prompts.fork import Fork
from ..schemas.task import TaskType
from ..schemas.transcript import Call
from ..services.mentions import names_in
from ..services.retrieval import defined
from . import prompts
from .asking import choose

_MOST_WORDS = 20


def chosen_action(env: Env, fork: Fork, task_type: TaskType) -> Call | None:
    """Code lists what the task's syntax allows, and the model picks. None if code must be written."""
    if task_type == "debugging":
        return None
    if commands := _commands(env, fork.words()):
        choice = choose(fork, "action", prompts.WHICH_ACTION, [*commands, prompts.SOMETHING_ELSE])
        return commands.get(choice or "")
    renames = _renames(env, fork.words())
    if renames and choose(fork, "verb", prompts.WHICH_VERB, prompts.VERBS) == "rename":
        return renames.get(choose(fork, "action", prompts.WHICH_ACTION, list(renames)) or "")
    return None


def _commands(env: Env, words: str) -> dict[str, Call]:
    """Text in backticks that starts with a program."""
    return {
        f"run {command}": new_call("run_terminal_command", {"command": command})
        for command, program in re.findall(r"`(([\w./-]+)(?: [^`\n]*)?)`", words)
        if shutil.which(env.root / program if "/" in program else program)
    }


def _renames(env: Env, words: str) -> dict[str, Call]:
    """From each word that the project defines to each later word that it does not."""
    names = names_in(words)[:_MOST_WORDS]
    homes = [each for each in defined(env.root, names) if not is_test_path(each.path)]
    taken = {each.symbol.rpartition(".")[2] for each in homes}
    return {
        f"rename {home.symbol} in {home.path} to {new}": new_call(
            "rename_symbol", {"path": home.path, "name": home.symbol, "new_name": new}
        )
        for home in homes[:_MOST_WORDS]
        for new in names[names.index(home.symbol.rpartition(".")[2]) :]
        if new not in taken
    }
