"""The part of a file that the model is shown, and writes again."""

from collections.abc import Sequence
from typing import Literal

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

from ..core.errors import ToolError
from ..core.tokens import estimate_tokens
from ..graph.env import Env
from ..project.syntax import Definition, definitions
from ..prompts.fork import Fork
from ..services.mentions import names_in
from . import prompts
from .asking import choose

_SMALL_FILE_TOKENS = 600
_MOST_OFFERED = 8
Kind = Literal["function", "file", "addition", "new"]


class Region(TypedDict):
    kind: Kind
    path: str
    name: str
    start_line: int
    end_line: int


def file_region(kind: Kind, path: str) -> Region:
    return Region(kind=kind, path=path, name="", start_line=0, end_line=0)


def function_region(path: str, function: Definition) -> Region:
    first, last = function.start_line, function.end_line
    return Region(kind="function", path=path, name=function.name, start_line=first, end_line=last)


def label(region: Region) -> str:
    return f"{region['path']}::{region['name']}" if region["name"] else region["path"]


def tool_for(region: Region) -> str:
    return "replace_symbol" if region["kind"] == "function" else "write_file"


def fits(code: str, window: int) -> bool:
    """The code must fit twice, once shown and once written, beside the rest of the prompt."""
    return estimate_tokens(code) <= window // 4


def is_small(text: str, window: int) -> bool:
    return estimate_tokens(text) <= _SMALL_FILE_TOKENS and fits(text, window)


def functions_in(path: str, text: str, window: int) -> list[Definition]:
    """The functions that fit the window. A nested one is left out, since it cannot be understood alone."""
    found = [each for each in definitions(path, text) if each.kind in ("function", "method")]
    names = {each.name for each in found}
    outer = [each for each in found if each.name.rpartition(".")[0] not in names]
    return [each for each in outer if fits(each.code_in(text), window)]


def shown_spans(shown: Sequence[str]) -> list[tuple[str, int, int]]:
    """The path, first line and last line of each `path:start-end`."""
    spans = []
    for place in shown:
        path, _, lines = place.rpartition(":")
        first, _, last = lines.partition("-")
        spans.append((path, int(first), int(last or first)))
    return spans


def region_to_edit(env: Env, fork: Fork, path: str, shown: Sequence[str]) -> Region:
    """A new or small file is written whole. In a larger one the model picks a function. Raises ToolError."""
    if not env.workspace.exists(path):
        return file_region("new", path)
    text, window = env.workspace.read_for_model(path), env.model.window
    if is_small(text, window):
        return file_region("file", path)
    spans = [(first, last) for place, first, last in shown_spans(shown) if place == path]
    if functions := _likely_functions(functions_in(path, text, window), fork.words(), spans):
        question = prompts.WHICH_FUNCTION.format(path=path)
        name = choose(fork, "function", question, [*functions, prompts.NEW_FUNCTION])
        if name == prompts.NEW_FUNCTION:
            return file_region("addition", path)
        return function_region(path, functions[name or next(iter(functions))])
    if fits(text, window):
        return file_region("file", path)
    raise ToolError(f"{path} is too large to rewrite whole, and has no function to rewrite.")


def _likely_functions(
    functions: Sequence[Definition], words: str, spans: Sequence[tuple[int, int]]
) -> dict[str, Definition]:
    """By name. The ones whose name is in the task come first, and then the ones that search has found."""
    names = set(names_in(words))

    def likelihood(function: Definition) -> tuple[int, bool]:
        is_found = any(first <= function.end_line and function.start_line <= last for first, last in spans)
        return len(names.intersection(function.name.split("."))), is_found

    # Of overloads that share a name, the last holds the code.
    unique = {each.name: each for each in functions}.values()
    return {each.name: each for each in sorted(unique, key=likelihood, reverse=True)[:_MOST_OFFERED]}
