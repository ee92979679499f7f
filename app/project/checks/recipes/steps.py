"""A command line as the steps that it takes, one after the other."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tree_sitter import Node

from ... import syntax
from ...shell import system
from ...shell.parsing import MAX_COMMAND_BYTES, Invocation, parse_script

_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)=(.*)")
_SETS_SHELL_STATE = re.compile(r"(cd|pushd|export|source|\.|set|unset|trap|ulimit|umask|exit)\s|\w+=\S*$")
_UV_OPTION = (
    r"(--(group|extra|python|project|package|only-group|no-group) \S+|-p \S+|(?!--with|--env)-[\w=.-]+)"
)
_NEEDLESS_LAUNCHER = re.compile(
    rf"(env|cross-env|time|npx( -y| --yes| --no-install| --no)?|bunx|(npm|pnpm|yarn) exec( --)?"
    rf"|uv run( {_UV_OPTION})*) (?!-)"
)
"""Launchers that only set variables, or find a program in the environment that a check has anyway."""
_LAUNCHER = re.compile(
    r"((poetry|pipenv|pdm) run|(uv run|uvx|pipx run)( --(with|python|from) \S+| -\S+)*"
    r"|(c8|nyc)( (-r|--reporter|-x|--exclude|--lines) \S+| -\S+)*|dotenv( \S+)*? --) (?!-)"
)


@dataclass(frozen=True)
class Step:
    folder: Path
    words: tuple[str, ...] = ()
    """Empty if only a shell can run it. Then `source` is the step, and `inside` has its plain commands."""
    source: str = ""
    inside: tuple["Step", ...] = ()
    launcher: tuple[str, ...] = ()
    """What goes before the words, as `poetry run` does."""
    variables: dict[str, str] = field(default_factory=dict)
    globs: frozenset[str] = frozenset()
    """The words that the shell expands."""
    tasks: tuple[str, ...] = ()
    """The scripts or targets that led to it, outermost first."""
    may_fail: bool = False

    @property
    def call(self) -> str:
        """The words as one text to match patterns against, with the program's bare name."""
        return " ".join([system.program_name(self.words[0]), *self.words[1:]]) if self.words else ""

    def command(self) -> str:
        words = (word if word in self.globs else system.join([word]) for word in self.launcher + self.words)
        return " ".join(words) or self.source

    def line(self) -> str:
        """The command with its variables."""
        assignments = [f"{name}={system.join([value])}" for name, value in self.variables.items()]
        if assignments and not self.words:
            return f"export {' '.join(assignments)} && {self.source}"
        return " ".join([*assignments, self.command()])

    def without(self, options: str) -> "Step":
        return replace(self, words=tuple(word for word in self.words if not re.fullmatch(options, word)))

    def at(self, folder: str) -> "Step":
        return replace(self, folder=Path(os.path.normpath(self.folder / folder)))


def read_line(line: str, caller: Step) -> list[Step]:
    """The steps inherit the folder, the variables and the tasks of `caller`."""
    start = Step(caller.folder, variables=caller.variables, tasks=caller.tasks, may_fail=caller.may_fail)
    if len(line) > MAX_COMMAND_BYTES:
        return [replace(start, source=line)]
    top = syntax.parse("bash", line).root_node
    is_separable = not top.has_error and all(child.type != "&" for child in top.children)
    steps, state = [], start
    for node, may_fail in _pieces(top, may_fail=False):
        text = syntax.text_of(node)
        if changed := _state_after(text, state):
            state = changed
        else:
            is_separable &= not _SETS_SHELL_STATE.match(text)
            steps.append(_step(text, replace(state, may_fail=may_fail or start.may_fail)))
    return steps if is_separable else [replace(start, source=line, inside=tuple(steps))]


def _pieces(node: Node, *, may_fail: bool) -> Iterator[tuple[Node, bool]]:
    parts = [child for child in node.named_children if child.type != "comment"]
    if node.type == "program":
        for part in parts:
            yield from _pieces(part, may_fail=part is not parts[-1])
    elif node.type == "list" and any(child.type == "&&" for child in node.children):
        for part in parts:
            yield from _pieces(part, may_fail=may_fail)
    else:
        yield node, may_fail


def _state_after(text: str, state: Step) -> Step | None:
    if match := re.fullmatch(r"cd +([\w./@][\w./@-]*)", text):
        return state.at(match[1])
    if match := re.fullmatch(r"export +(\w+)=([\w./:,=-]*)", text):
        return replace(state, variables=state.variables | {match[1]: match[2]})
    return None


def _step(text: str, state: Step) -> Step:
    script = parse_script(text)
    known = [call for call in script.calls if all(word.known for word in call.assignments + call.words)]
    steps = [_called(call, state) for call in known]
    is_simple = script.plain and len(script.calls) == 1 and not (script.reads or script.writes)
    return steps[0] if is_simple and steps else replace(state, source=text, inside=tuple(steps))


def _called(call: Invocation, state: Step) -> Step:
    words = tuple(word.text for word in call.assignments + call.words)
    globs = frozenset(word.text for word in call.words if word.is_glob and not re.search(r"\s", word.text))
    return unwrapped(replace(state, words=words, globs=globs))


def unwrapped(step: Step) -> Step:
    """The step without its assignments and launchers, so that the program is its first word."""
    words = step.words
    if len(words) < 2:
        return step
    if assignment := _ASSIGNMENT.fullmatch(words[0]):
        variables = step.variables | {assignment[1]: assignment[2]}
        return unwrapped(replace(step, words=words[1:], variables=variables))
    shape = " ".join(word.replace(" ", "_") for word in words)
    if match := _NEEDLESS_LAUNCHER.match(shape):
        return unwrapped(replace(step, words=words[match[0].count(" ") :]))
    if match := _LAUNCHER.match(shape):
        length = match[0].count(" ")
        return unwrapped(replace(step, words=words[length:], launcher=step.launcher + words[:length]))
    if match := re.match(r"(python3? -m )?coverage run( -\S+)*? (?=-m |\S*manage\.py)", shape):
        return replace(step, words=("python", *words[match[0].count(" ") :]))
    return step
