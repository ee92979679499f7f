"""Decides which piece of which file the model is shown."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypedDict

from ...core.errors import ToolError
from ...core.models.profile import ModelProfile
from ...core.tokens import estimate_tokens
from ...project.ignore import is_test_path
from ...project.syntax import Definition, definitions, language_of, syntax_error
from ...project.workspace import Workspace
from .. import intent
from ..retrieval import Excerpt

SMALL_FILE_TOKENS = 1000
_AROUND_LINES = 12
_MOST_NAMED = 3
Kind = Literal["symbol", "file", "lines", "append", "methods", "new"]


class Region(TypedDict):
    kind: Kind
    path: str
    name: str
    start_line: int
    end_line: int


def regions_to_edit(
    workspace: Workspace,
    model: ModelProfile,
    path: str,
    task: str,
    leads: Sequence[Excerpt],
    *,
    again: bool = False,
) -> list[Region]:
    """The parts of a planned file that a task touches; `again` if it was edited already.

    Raises ToolError if none can be shown.
    """
    if not workspace.exists(path):
        return [_region("new", path)]
    text = workspace.read_for_model(path)
    found = definitions(path, text)
    small = estimate_tokens(text) <= min(SMALL_FILE_TOKENS, _most_tokens(model))
    # A traceback is full of words that name other things. Its frames are among the leads.
    named = [] if intent.has_traceback(task) else _named(found, task)
    adds_member = intent.asks_for_new_member(task)
    adds = bool(language_of(path) and text.strip()) and intent.asks_for_new_definition(task)
    if small and not again and (owner := _class_to_extend(model, path, task, found)):
        return [_region("methods", path, owner.name, owner.start_line, owner.end_line)]
    # Parts that must fit together are best written in one reply.
    if small and (adds_member or len(named) > 1 or (adds and named and not is_test_path(path))):
        return [_region("file", path)]
    if adds and not adds_member:
        if not again:
            return [_region("append", path)]
        named = [each for each in found if not each.depth][-1:]
    named = _likeliest(path, named, leads)
    if model.narrow_prompt and not small and not adds_member:
        named = [_method_in_question(path, each, found, leads) for each in named]
    if named and all(_fits(model, text, each.start_line, each.end_line) for each in named):
        return [_symbol(path, each) for each in named]
    if small:
        return [_region("file", path)]
    for lead in leads:
        if lead.path == path and (region := _around(model, lead, text, found)):
            return [region]
    if _fits(model, text, 1, text.count("\n") + 1):
        return [_region("file", path)]
    raise ToolError(f"{path} is too large to rewrite whole. Name the function to change.")


def suspects(
    workspace: Workspace, model: ModelProfile, paths: Sequence[str], leads: Sequence[Excerpt]
) -> list[Region]:
    """Where in the planned files a bug may be, the likeliest first. Tests judge, so they are no suspects."""
    texts = {
        path: workspace.read_for_model(path)
        for path in paths
        if workspace.exists(path) and not is_test_path(path)
    }
    found = {path: definitions(path, text) for path, text in texts.items()}
    whole = [
        path
        for path, text in texts.items()
        if estimate_tokens(text) <= min(SMALL_FILE_TOKENS, _most_tokens(model))
    ]
    regions = [_region("file", path) for path in whole if syntax_error(path, texts[path])]
    pointed = (
        _around(model, lead, texts[lead.path], found[lead.path]) for lead in leads if lead.path in texts
    )
    regions += [
        region for region in pointed if region and (region["kind"] == "symbol" or region["path"] not in whole)
    ]
    regions += [
        _symbol(path, each) for path in whole for each in found[path] if _is_function(each, found[path])
    ]
    regions += [_region("file", path) for path in whole]
    regions += [
        _region("new", path) for path in paths if not workspace.exists(path) and not is_test_path(path)
    ]
    return [region for index, region in enumerate(regions) if region not in regions[:index]]


def nearest_definition(region: Region, found: Sequence[Definition]) -> Definition | None:
    """Edits may have moved a region's definition, and overloads share its name."""
    same = (each for each in found if each.name == region["name"])
    return min(same, key=lambda each: abs(each.start_line - region["start_line"]), default=None)


def _class_to_extend(
    model: ModelProfile, path: str, task: str, found: Sequence[Definition]
) -> Definition | None:
    """The one Python class that gains methods, if nothing else is asked and the reply can be begun."""
    names = intent.plain_names_in(task)
    if not (language_of(path) == "python" and model.prefill and intent.only_adds_methods(task)):
        return None
    classes = [each for each in found if each.kind == "class" and not each.depth]
    meant = [each for each in classes if each.name in names] or classes
    return meant[0] if len(meant) == 1 else None


def _named(found: Sequence[Definition], task: str) -> list[Definition]:
    for words in (intent.code_names_in(task), intent.plain_names_in(task)):
        matches = [
            each for each in found if {each.short_name, each.short_name.removeprefix("test_")} & set(words)
        ]
        inner = [
            each for each in matches if not any(other.name.startswith(f"{each.name}.") for other in matches)
        ]
        owned = [each for each in inner if each.name.rpartition(".")[0] in intent.names_in(task)]
        if inner:
            return owned or inner
    return []


def _likeliest(path: str, named: list[Definition], leads: Sequence[Excerpt]) -> list[Definition]:
    """Of too many, those with a name of their own, and those that the leads point at.

    A word such as "value" may be a method of every class in the file, and then it names none of them.
    """
    if len(named) <= _MOST_NAMED:
        return named
    homes = Counter({each.name: each.short_name for each in named}.values())  # Overloads count once.
    unique = [each for each in named if homes[each.short_name] == 1]
    pointed = [each for lead in leads for each in named if (lead.path, lead.symbol) == (path, each.name)]
    return list(dict.fromkeys([*unique, *pointed]))[:_MOST_NAMED]


def _method_in_question(
    path: str, named: Definition, found: Sequence[Definition], leads: Sequence[Excerpt]
) -> Definition:
    """A weak model takes minutes to copy a class, so it gets the method that the leads point at."""
    methods = {each.name: each for each in found if each.name.rpartition(".")[0] == named.name}
    pointed = (methods[lead.symbol] for lead in leads if lead.path == path and lead.symbol in methods)
    return next(pointed, named) if named.kind == "class" else named


def _is_function(definition: Definition, found: Sequence[Definition]) -> bool:
    """Not a class, and not nested in another function, where it could not be understood alone."""
    callables = {each.name for each in found if each.kind in ("function", "method")}
    return definition.name in callables and definition.name.rpartition(".")[0] not in callables


def _around(model: ModelProfile, lead: Excerpt, text: str, found: Sequence[Definition]) -> Region | None:
    """A lead's function. Its lines are trusted only if it names none, as edits may have moved them."""
    for each in found:
        inside = f"{lead.symbol}.".startswith(f"{each.name}.")
        inside = inside or (
            not lead.symbol and each.start_line <= lead.start_line <= lead.end_line <= each.end_line
        )
        if inside and _is_function(each, found) and _fits(model, text, each.start_line, each.end_line):
            return _symbol(lead.path, each)
    margin = _AROUND_LINES if lead.start_line == lead.end_line else 0
    first, last = max(1, lead.start_line - margin), min(lead.end_line + margin, text.count("\n") + 1)
    is_class = any(each.name == lead.symbol and each.kind not in ("function", "method") for each in found)
    return (
        _region("lines", lead.path, "", first, last)
        if not is_class and _fits(model, text, first, last)
        else None
    )


def _most_tokens(model: ModelProfile) -> int:
    # The code must fit twice, once shown and once written, beside the rest of the prompt.
    return model.window // 4


def _fits(model: ModelProfile, text: str, first: int, last: int) -> bool:
    return estimate_tokens("\n".join(text.split("\n")[first - 1 : last])) <= _most_tokens(model)


def _symbol(path: str, definition: Definition) -> Region:
    return _region("symbol", path, definition.name, definition.start_line, definition.end_line)


def _region(
    kind: Kind,
    path: str,
    name: str = "",
    first: int = 0,
    last: int = 0,
) -> Region:
    return Region(kind=kind, path=path, name=name, start_line=first, end_line=last)
