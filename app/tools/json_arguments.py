"""Fits a call's arguments to an added tool's JSON schema. A weak model gives every value as text."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..core.errors import ToolError
from .added_tool import AddedTool
from .slim import referred

Schema = dict[str, Any]

_TYPES: dict[type, set[str]] = {
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}
_DEEPEST = 8
"""References can run in a circle."""


def typed_arguments(tool: AddedTool, given: dict[str, Any]) -> dict[str, Any]:
    """What is still wrong afterwards is for the tool itself to refuse."""
    root = tool.parameters
    top = referred(root.get("$ref"), root) | root
    properties = _properties(list(_choices(root, root)))
    required = top.get("required") or []
    arguments = {
        name: value
        for name, value in given.items()
        if value is not None or name in required or _may_be_null(properties.get(name), root)
    }
    # Most servers would drop these without a word.
    is_open = top.get("additionalProperties", "properties" not in top) is not False
    unknown = [] if is_open or "patternProperties" in top else sorted(arguments.keys() - properties)
    problems = [f"there is no {name[:60]}" for name in unknown]
    if missing := [name for name in required if name not in arguments]:
        problems.append(f"it needs {', '.join(missing)}")
    if problems:
        raise ToolError(f"Wrong arguments for {tool.name}: {'; '.join(problems)}.")
    return dict(_typed(arguments, root, root))


def _typed(value: Any, schema: Any, root: Schema) -> Any:
    choices = list(_choices(schema, root))
    value = next((each for each in _readings(value) if any(_fits(each, one) for one in choices)), value)
    if isinstance(value, list):
        items = {"anyOf": [each["items"] for each in choices if "items" in each]}
        return [_typed(each, items, root) for each in value]
    if isinstance(value, dict):
        properties = _properties(choices)
        others = {"anyOf": [each.get("additionalProperties") for each in choices]}
        return {name: _typed(each, properties.get(name, others), root) for name, each in value.items()}
    return value


def _readings(value: Any) -> Iterator[Any]:
    """The value as it is, and then as what it may stand for."""
    yield value
    if not isinstance(value, str):
        yield int(value) if isinstance(value, float) and value.is_integer() else value
        yield json.dumps(value, ensure_ascii=False)
        return
    with suppress(ValueError):
        yield json.loads({"True": "true", "False": "false", "None": "null"}.get(value.title(), value))
    yield [value]


def _choices(schema: Any, root: Schema, depth: int = 0) -> Iterator[Schema]:
    """The schema and all that it is made of, with references followed."""
    if isinstance(schema, dict) and depth < _DEEPEST:
        yield schema
        parts = [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key) or ()]
        for part in [*parts, referred(schema.get("$ref"), root) or None]:
            yield from _choices(part, root, depth + 1)


def _fits(value: Any, schema: Schema) -> bool:
    if options := [schema["const"]] if "const" in schema else schema.get("enum"):
        return value in options
    kinds = schema.get("type") or ("object" if "properties" in schema else [])
    return not _TYPES[type(value)].isdisjoint([kinds] if isinstance(kinds, str) else kinds)


def _may_be_null(schema: Any, root: Schema) -> bool:
    return any(_fits(None, each) for each in _choices(schema, root))


def _properties(choices: list[Schema]) -> dict[str, Schema]:
    found: dict[str, Schema] = {}
    for each in choices:
        for name, schema in (each.get("properties") or {}).items():
            found.setdefault(name, {"anyOf": []})["anyOf"].append(schema)
    return found
