"""A grammar can lag behind its language. So an edit that it alone objects to is written if it comes again."""

from collections import deque
from pathlib import Path

from ..syntax import language_of
from ..syntax.validity import is_loose_json

_refused: deque[int] = deque(maxlen=100)

ADVICE = "Our grammar may be out of date. If the code is valid as it stands, send the very same call again."
NOTE = "It was written as you insisted, though our grammar cannot parse it."


def may_be_valid(path: str, before: str, after: str) -> bool:
    """Python has a compiler to judge it, and half of a file leaves brackets open."""
    if language_of(path) == "python" or ("\n```" in f"\n{after}" and "```" not in before):
        return False
    if path.lower().endswith((".json", ".ipynb")):
        is_strict = path.endswith(("package.json", "composer.json", ".ipynb"))
        return not is_strict and ("//" in after or "/*" in after) and is_loose_json(after)
    return all(
        after.count(left) - after.count(right) == before.count(left) - before.count(right)
        for left, right in ("()", "[]", "{}")
    )


def is_insisted_on(root: Path, path: str, after: str) -> bool:
    """The first time that it is asked, the answer is no."""
    key = hash((root, path, after))
    if key in _refused:
        return True
    _refused.append(key)
    return False
