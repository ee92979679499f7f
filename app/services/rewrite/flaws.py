"""What is plainly wrong with an edit, where no test can judge it."""

import re

from ...project.syntax import definitions, same_code, unbound_names
from .. import intent


def flaws(
    path: str, before: str, after: str, task: str, *, is_whole_task: bool, is_bug: bool = False
) -> list[str]:
    """Each is a sentence. `is_whole_task` says that no other edit will follow."""
    if before.strip() == after.strip() or (
        same_code(path, before, after) and not intent.is_about_prose(task, is_bug=is_bug)
    ):
        return ["The code did not change.", "The task is not done."]
    old, new = ({each.name for each in definitions(path, text)} for text in (before, after))
    dropped = [] if intent.asks_to_remove(task) else sorted(old - new)
    unbound = sorted(unbound_names(path, after) - unbound_names(path, before))
    asked = re.findall(r"`(?:\w+\.)?([A-Za-z_]\w+)(?:\([^`]*\))?`", task) if is_whole_task else []
    absent = [name for name in dict.fromkeys(asked) if name not in before and name not in after]
    return [
        *(f"{name} was dropped." for name in dropped),
        *(f"{name} is used and never defined." for name in unbound),
        *(f"{name} is missing." for name in absent),
    ]
