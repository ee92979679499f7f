"""The few lines of a witness. Code lifts what it can from the task, and the model writes the rest."""

import re
from collections.abc import Sequence

from ...core.chat import Request
from ...core.errors import ToolError
from ...core.tokens import estimate_tokens
from ...project.ignore import is_test_path
from ...project.syntax import definitions
from ...prompts import witness as prompts
from ...prompts.fork import Fork
from ...prompts.transcript import sections
from .. import intent
from ..retrieval import Excerpt
from ..rewrite.code_blocks import code_in, dedented, fenced, opening
from .examples import Example, example_in
from .scaffold import Scaffold

DRAFTS = 4
_REPLY_TOKENS = 150
_SAMPLE_TOKENS = 160
_TEST_OPENING = re.compile(r"(?m)^([ \t]*)(?:def test\w*|(?:test|it)\().*\n")


def draft_body(fork: Fork, scaffold: Scaffold, leads: Sequence[Excerpt], *, tries: int) -> list[str]:
    """Every other try starts from the task's own example. Raises ToolError if the reply is of no use."""
    example = _usable_example(fork.task, scaffold) if tries % 2 == 0 else None
    begun = list(example.setup) if example else []
    if example and example.wanted and not tries and not fork.notes:
        return [*begun, scaffold.assertion(example.expression, example.wanted)]
    if example and example.expression:
        begun.append(scaffold.assertion(example.expression))
    start = f"{scaffold.opening}\n{scaffold.indented(begun, '    ')}".rstrip()
    sample = "" if example and example.expression else _sample_test(scaffold, leads, fork.task)
    request = Request(
        _REPLY_TOKENS,
        temperature=fork.model.temperature if tries > 1 or (tries and not begun) else 0,
        prefill=f"{opening(scaffold.path, '')}\n{start}",
        stop=["\n```", "\ndef ", "\n})", "\n\n\n"],
    )
    reply = fork.ask(
        request,
        prompts.RULES,
        sections(("One of the project's tests", sample and fenced(scaffold.path, sample))),
        fork.reminder(),
        prompts.ASK,
        "" if fork.model.prefill else sections(("Begin with", start)),
    )
    return scaffold.statements(_body(code_in(reply.text, scaffold.path), is_cut_off=reply.cut_off))


def _usable_example(task: str, scaffold: Scaffold) -> Example | None:
    """Not one that relies on the user's own variables or classes."""
    example = example_in(task, scaffold.path)
    if example is None or scaffold.imports([*example.setup, example.expression]) is None:
        return None
    return example._replace(setup=[each for each in example.setup if scaffold.keeps(each)])


def _body(code: str, *, is_cut_off: bool) -> str:
    """What is inside the first test."""
    start = _TEST_OPENING.search(code)
    if not start:
        raise ToolError("The reply held no test.")
    inside = re.match(rf"(?:(?:{start[1]}[ \t].*)?\n)*", code[start.end() :])
    lines = inside[0].rstrip().split("\n") if inside else []
    return "\n".join(lines[:-1] if is_cut_off else lines)


def _sample_test(scaffold: Scaffold, leads: Sequence[Excerpt], task: str) -> str:
    """A short test that shows how the code is called: the one with most of the task's words."""
    words = {word.lower() for word in intent.plain_names_in(task)}
    samples = []
    for path in dict.fromkeys([scaffold.path, *(lead.path for lead in leads if is_test_path(lead.path))]):
        text = scaffold.workspace.read_for_model(path) if scaffold.workspace.exists(path) else ""
        tests = (each for each in definitions(path, text) if each.short_name.startswith("test"))
        samples += [dedented(each.code_in(text)) for each in tests]
    # A weak model would copy the fixtures that one takes.
    plain = [each for each in samples if re.match(r"def \w+\((self)?\)", each)]
    short = [each for each in plain if estimate_tokens(each) <= _SAMPLE_TOKENS]
    return max(short, key=lambda each: len(words & set(re.findall(r"\w+", each.lower()))), default="")
