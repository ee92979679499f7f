"""The candidates that a witness judges, a round at a time: the cheapest first."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...core.models.profile import ModelProfile
from ...project.checks import HotLine, Variant
from ...project.syntax import same_code
from ...project.workspace import Workspace
from ...prompts.fork import Fork
from ..rewrite import Edit, Region, draft
from ..rewrite.code_blocks import docstring_rows
from ..rewrite.continuations import continuations
from ..rewrite.functions import Function, function_in, text_to_show
from ..rewrite.mutations import mutations
from ..rewrite.new_definitions import new_definition
from ..rewrite.shrinking import smaller_first
from ..rewrite.statements import Statement, statements
from .record import Witness
from .special_cases import special_case

Kind = Literal["mutate", "go_on", "rewrite", "define"]
_ORDER: tuple[tuple[Kind, int], ...] = (
    *(("mutate", rank) for rank in range(4)),
    ("go_on", 0),
    ("go_on", 1),
    ("rewrite", 0),
    ("go_on", 2),
    ("go_on", 0),
    ("rewrite", 1),
    ("go_on", 3),
    ("rewrite", 0),
    ("go_on", 0),
    ("rewrite", 0),
)
"""Each with the rank of its suspect."""
RESERVED_CALLS = 10
"""Left of the task's budget for the round that has begun, and for an edit with no witness."""
_ROWS = 6
_MUTATIONS = 120
_DEFINITIONS = 6


class Round(NamedTuple):
    kind: Kind
    region: Region
    tries: int
    """How often the same came before."""


class Candidate(NamedTuple):
    edit: Edit
    variant: Variant | None = None
    """The same change, if it can be screened."""


def rounds(model: ModelProfile, suspects: Sequence[Region]) -> list[Round]:
    if suspects and suspects[0]["kind"] == "append":
        return [Round("define", suspects[0], tries) for tries in range(_DEFINITIONS)]
    order = [(kind, rank) for kind, rank in _ORDER if rank < len(suspects)]
    if not model.prefill:
        order = [("rewrite" if kind == "go_on" else kind, rank) for kind, rank in order]
    return [
        Round(kind, suspects[rank], order[:at].count((kind, rank))) for at, (kind, rank) in enumerate(order)
    ]


def candidates(
    workspace: Workspace, fork: Fork, turn: Round, witness: Witness, hot: Sequence[HotLine]
) -> list[Candidate]:
    """Raises ToolError if the model's reply is of no use."""
    if turn.kind == "define":
        is_called = f"{turn.region['name'].rpartition('.')[2]}(" in witness.code
        return [
            Candidate(new_definition(workspace, fork, turn.region, is_called=is_called, tries=turn.tries))
        ]
    function = function_in(turn.region, text_to_show(workspace, turn.region))
    versions = dict.fromkeys(_versions(workspace, fork, turn, function, hot))
    return [
        _candidate(function, code)
        for code in versions
        if not same_code(function.path, function.code, code)
        and not special_case(witness.code, function.code, code)
    ]


def _versions(
    workspace: Workspace, fork: Fork, turn: Round, function: Function, hot: Sequence[HotLine]
) -> list[str]:
    scores = _scores(function, hot)
    if turn.kind == "mutate":
        return list(mutations(function, sorted(scores, key=lambda row: -scores[row])))[:_MUTATIONS]
    if turn.kind == "rewrite":
        edit = draft(workspace, fork, turn.region, tries=turn.tries, repairing=False)
        return smaller_first(function.path, function.code, edit.args["new_code"], fork.task)
    ran = [each for each in statements(function.path, function.code) if each.row in scores]
    hottest: list[Statement] = sorted(ran, key=lambda each: -scores[each.row])[:_ROWS]
    # In the order of the text, so that the server has read most of each prompt before.
    return [
        code
        for row, start in sorted(hottest)
        for code in continuations(fork, function, row, start, tries=turn.tries)
    ]


def _scores(function: Function, hot: Sequence[HotLine]) -> dict[int, float]:
    """The rows that the witness ran. With no trace, all of the body."""
    first, rows = function.definition.start_line, range(_body_row(function), function.code.count("\n") + 1)
    traced = {each.line - first: each.score for each in hot if each.path == function.path}
    return {row: traced[row] for row in rows if row in traced} or dict.fromkeys(rows, 0)


def _body_row(function: Function) -> int:
    docstring = docstring_rows(function.path, function.code)
    return 1 if docstring is None else docstring.stop


def _candidate(function: Function, code: str) -> Candidate:
    edit, definition = function.edit(code), function.definition
    docstring = docstring_rows(function.path, function.code)
    head = "\n".join(function.code.split("\n")[: docstring.start]) if docstring is not None else ""
    if not head or not code.startswith(f"{head}\n"):
        return Candidate(edit)  # The screen keeps a function's decorators and defaults as they were.
    place = (function.path, definition.name, definition.start_line, definition.end_line)
    return Candidate(edit, Variant(*place, edit.args["new_code"]))
