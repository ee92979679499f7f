"""With no witness to judge, a one-line edit counts only if a rule and the model both come up with it."""

from ...project.syntax import same_code
from ...project.workspace import Workspace
from ...prompts.fork import Fork
from ..rewrite import Edit, Region
from ..rewrite.continuations import corrected
from ..rewrite.functions import function_in, text_to_show
from ..rewrite.mutations import mutations
from ..rewrite.statements import statements
from .likeness import likeness

AGREEMENT_ROWS = 8


def agreed_edits(workspace: Workspace, fork: Fork, region: Region) -> list[Edit]:
    function = function_in(region, text_to_show(workspace, region))
    path, rows = function.path, function.code.split("\n")
    by_rule = {each: list(mutations(function, [each.row])) for each in statements(path, function.code)}
    mutable = [each for each, versions in by_rule.items() if versions]
    scores = dict(zip(mutable, likeness(fork.task, [("", rows[each.row]) for each in mutable]), strict=True))
    asked = sorted(mutable, key=lambda each: -scores[each])[:AGREEMENT_ROWS]
    # In the order of the text, so that the server has read most of each prompt before.
    guesses = {each: corrected(fork, function, each) for each in sorted(asked)}
    return [
        function.edit(code)
        for each in asked
        for code in by_rule[each]
        if same_code(path, code, guesses[each]) and not same_code(path, code, function.code)
    ]
