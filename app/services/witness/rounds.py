"""The candidates that a witness judges, a round at a time: the cheapest first."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from ...core.models.profile import ModelProfile
from ...core.tokens import estimate_tokens
from ...project.checks import HotLine, Variant
from ...project.syntax import same_code
from ...project.workspace import Workspace
from ...prompts.fork import Fork
from ..rewrite import Edit, Region, draft
from ..rewrite.code_blocks import docstring_rows, rows_not_worth_reading
from ..rewrite.continuations import Manner, continuations
from ..rewrite.functions import Function, function_in, text_to_show
from ..rewrite.mutations import guards, mutations
from ..rewrite.new_definitions import new_definition
from ..rewrite.shrinking import smaller_first
from ..rewrite.statements import Statement, statements
from .likeness import likeness
from .record import Witness
from .special_cases import special_case

Kind = Literal["mutate", "rewrite", "define"] | Manner
_ORDER: tuple[tuple[Kind, int, int], ...] = (
    *(("mutate", rank, 0) for rank in range(4)),
    ("correct", 0, 6),
    ("insert", 0, 2),
    ("correct", 1, 4),
    ("rewrite", 0, 1),
    ("afresh", 0, 4),
    ("correct", 2, 3),
    ("correct", 3, 3),
    ("correct", 0, 4),
    ("rewrite", 1, 1),
)
"""Each with the rank of its suspect, and the most replies that it asks for."""
RESERVED_CALLS = 24
"""Left of the task's budget for the round that has begun, and for an edit with no witness."""
_MUTATIONS = 240
_DEFINITIONS = 6
_REWRITE_TOKENS = 400


class Round(NamedTuple):
    kind: Kind
    region: Region
    tries: int
    """How often the same came before."""
    replies: int = 1


class Candidate(NamedTuple):
    edit: Edit
    variant: Variant | None = None
    """The same change, if it can be screened."""


def rounds(model: ModelProfile, suspects: Sequence[Region]) -> list[Round]:
    if suspects and suspects[0]["kind"] == "append":
        return [Round("define", suspects[0], tries) for tries in range(_DEFINITIONS)]
    found: list[Round] = []
    for kind, rank, replies in _ORDER:
        if rank < len(suspects):
            # A model whose reply cannot be begun for it can only write the whole.
            possible = kind if model.prefill or kind == "mutate" else "rewrite"
            tries = sum((each.kind, each.region) == (possible, suspects[rank]) for each in found)
            found.append(Round(possible, suspects[rank], tries, replies))
    return found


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
    versions = dict.fromkeys(_versions(workspace, fork, turn, function, witness, hot))
    return [
        _candidate(function, code)
        for code in versions
        if not same_code(function.path, function.code, code)
        and not special_case(witness.code, function.code, code)
    ]


def _versions(
    workspace: Workspace,
    fork: Fork,
    turn: Round,
    function: Function,
    witness: Witness,
    hot: Sequence[HotLine],
) -> list[str]:
    scores = _scores(function, hot)
    if turn.kind == "mutate":
        changed = islice(mutations(function, sorted(scores, key=lambda row: -scores[row])), _MUTATIONS)
        return [*changed, *guards(function, _body_row(function), witness.code)]
    if turn.kind in ("correct", "afresh", "insert"):
        # In the order of the text, so that the server has read most of each prompt before.
        return [
            code
            for statement in sorted(_suspect_statements(function, scores, fork.task, turn))
            for code in continuations(fork, function, statement, turn.kind, tries=turn.tries)
        ]
    unread = rows_not_worth_reading(function.path, function.code)
    read = "\n".join(line for row, line in enumerate(function.code.split("\n")) if row not in unread)
    if estimate_tokens(read) > _REWRITE_TOKENS:
        return []
    edit = draft(workspace, fork, turn.region, tries=turn.tries, repairing=False)
    return smaller_first(function.path, function.code, edit.args["new_code"], fork.task)


def _suspect_statements(
    function: Function, scores: dict[int, float], task: str, turn: Round
) -> list[Statement]:
    rows = function.code.split("\n")
    ran = [each for each in statements(function.path, function.code) if each.row in scores]
    if turn.kind == "insert":  # A missing case mostly belongs at the start, or just before the result.
        return list(dict.fromkeys([*ran[:1], *ran[-1:]]))
    alike = dict(zip(ran, likeness(task, [("", rows[each.row]) for each in ran]), strict=True))
    return sorted(ran, key=lambda each: (-scores[each.row], -alike[each]))[: turn.replies]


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
