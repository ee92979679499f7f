"""How the project's code is called. Without this, a weak model makes the calls up."""

import re
from collections.abc import Sequence

from ...core.tokens import estimate_tokens
from ...project.ignore import is_test_path
from ...project.syntax import Definition, definitions
from .. import intent
from ..retrieval import Excerpt
from ..rewrite.code_blocks import dedented, docstring_rows
from .likeness import likeness
from .scaffold import Scaffold

_SIGNATURES = 4
_SIGNATURE_TOKENS = 70
_SAMPLE_TOKENS = 200


def signatures(scaffold: Scaffold) -> str:
    """Of the Python functions and constructors that the task names, in its likeliest file."""
    path, names = scaffold.sources[0], intent.names_in(scaffold.task)
    text = scaffold.workspace.read_for_model(path)
    found = {each.name: each for each in definitions(path, text)}
    named = [found.get(f"{name}.__init__") or found[name] for name in names if name in found]
    heads = (_signature(path, text, each) for each in named)
    return "\n".join([each for each in heads if 0 < estimate_tokens(each) <= _SIGNATURE_TOKENS][:_SIGNATURES])


def _signature(path: str, text: str, definition: Definition) -> str:
    code = dedented(definition.code_in(text))
    docstring = docstring_rows(path, code)
    if docstring is None or code.startswith("@"):  # A decorator may change how it is called.
        return ""
    head = " ".join(line.strip() for line in code.split("\n")[: docstring.start]).rstrip(":")
    return re.sub(r"^def __init__\( ?self,? ?", f"{definition.name.partition('.')[0]}(", head)


def sample_test(scaffold: Scaffold, leads: Sequence[Excerpt]) -> str:
    """The short test that is most like the task."""
    samples = []
    for path in dict.fromkeys([scaffold.path, *(lead.path for lead in leads if is_test_path(lead.path))]):
        text = scaffold.workspace.read_for_model(path) if scaffold.workspace.exists(path) else ""
        tests = (each for each in definitions(path, text) if each.short_name.startswith("test"))
        samples += [(each.name, dedented(each.code_in(text))) for each in tests]
    usable = [
        (name, code)
        for name, code in samples
        if estimate_tokens(code) <= _SAMPLE_TOKENS and scaffold.can_imitate(code)
    ]
    scores = dict(zip(usable, likeness(scaffold.task, usable), strict=True))
    return max(usable, key=lambda each: scores[each], default=("", ""))[1]
