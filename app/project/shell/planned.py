"""Which of a plan's commands a line runs. Models join them, split them, and add `| tail` or `&`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...schemas.checks import Ran
from .parsing import Invocation, Script, parse_script
from .policy import script_only_runs

Step = tuple[str, Invocation]
"""A program with its words, and the folder in which it runs."""


def keeps_to_plan(
    command: str,
    root: Path,
    planned: Sequence[str],
    accepts: Callable[[list[str]], bool] = lambda words: False,
) -> bool:
    """Whether each part of the line is in the plan, is read-only, or has words that `accepts` takes."""
    if command in planned:
        return True
    allowed = {step for each in planned for step in _steps(parse_script(each), root)}
    script = parse_script(command)
    steps = list(_steps(script, root))
    matched = {call for folder, call in steps if (folder, call) in allowed}
    matched -= {call for folder, call in steps if (folder, call) not in allowed}
    rest = replace(script, calls=[call for call in script.calls if call not in matched])
    return bool(matched) and script_only_runs(rest, root, accepts)


def with_planned(ran: Iterable[Ran], root: Path, planned: Sequence[str]) -> Iterator[Ran]:
    """What ran, each line followed by the plan's commands that it carried out in other words."""
    steps_of = {each: set(_steps(parse_script(each), root)) for each in planned}
    succeeded: set[Step] = set()
    for line in ran:
        yield line
        steps = set(_steps(parse_script(line["command"]), root))
        if not line["failure"]:
            succeeded |= steps
        for command, needed in steps_of.items():
            # A line that failed does not say which of its steps did.
            is_carried_out = needed == steps if line["failure"] else needed <= succeeded
            if is_carried_out and needed & steps and command != line["command"]:
                yield Ran(command=command, acts=line["acts"], failure=line["failure"])


def _steps(script: Script, root: Path) -> Iterator[Step]:
    """A program that is given input is no step, since its words do not say what it does."""
    if not script.plain or script.reads:
        return
    folder = str(root)
    for call in script.calls:
        if call.program == "cd":
            folder = os.path.normpath(Path(folder, *(call.arguments or ["~"])))
        elif not call.is_piped_into:
            yield folder, call
