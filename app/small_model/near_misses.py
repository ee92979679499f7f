"""Values that differ from a wanted one in a single place. A result that equals one of them is a wildcard."""

from collections.abc import Iterator
from typing import Any

_NOT_EMPTY: dict[type, Any] = {str: "?", bytes: b"?", list: [0], tuple: (0,), set: {0}, dict: {0: 0}}


def near_misses(value: Any) -> Iterator[Any]:
    if not value:
        yield _NOT_EMPTY.get(type(value), 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: miss} for miss in near_misses(item))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from (
                type(value)([*value[:index], miss, *value[index + 1 :]]) for miss in near_misses(item)
            )
    else:
        yield type(value)()
