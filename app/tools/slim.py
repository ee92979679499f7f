"""A tool's JSON schema, cut down to what a model needs in order to call it."""

import textwrap
from typing import Any

_DEEPEST = 4
_DESCRIPTION_CHARACTERS = 200


def slim_parameters(schema: dict[str, Any]) -> dict[str, Any]:
    parameters = _slim(schema, schema, 0)
    parameters.pop("description", None)
    return {"properties": {}, **parameters, "type": "object"}


def brief(text: str, most: int) -> str:
    words = " ".join(text.split())
    return words if len(words) <= most else f"{textwrap.wrap(words[: most * 2], most)[0]} ..."


def _slim(schema: Any, root: dict[str, Any], depth: int) -> dict[str, Any]:
    """References are written out, since Ollama drops them."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return {}
    schema = referred(schema.get("$ref"), root) | schema
    choices = schema.get("anyOf") or schema.get("oneOf")
    choices = [each for each in choices if each != {"type": "null"}] if isinstance(choices, list) else []
    slim = _slim(choices[0], root, depth + 1) if len(choices) == 1 else {}
    if len(choices) > 1:
        slim["anyOf"] = [_slim(each, root, depth + 1) for each in choices]
    if isinstance(schema.get("type"), str | list):
        slim["type"] = schema["type"]
    slim |= {key: schema[key] for key in ("enum", "required") if isinstance(schema.get(key), list)}
    if "const" in schema:
        slim["enum"] = [schema["const"]]
    if isinstance(schema.get("description"), str):
        slim["description"] = brief(schema["description"], _DESCRIPTION_CHARACTERS)
    if "items" in schema:
        slim["items"] = _slim(schema["items"], root, depth + 1)
    if isinstance(properties := schema.get("properties"), dict):
        slim["properties"] = {name: _slim(each, root, depth + 1) for name, each in properties.items()}
    return slim


def referred(reference: Any, root: dict[str, Any]) -> dict[str, Any]:
    if not (isinstance(reference, str) and reference.startswith("#")):
        return {}
    found: Any = root
    for key in reference.split("/")[1:]:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}
