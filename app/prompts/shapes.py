"""The JSON schema of a reply."""

from typing import Any


def object_with(properties: dict[str, Any]) -> dict[str, Any]:
    """An object in which every property is required."""
    return {"type": "object", "properties": properties, "required": list(properties)}
