"""The few lines of a witness. Code lifts what it can from the task, and the model writes the rest."""

import re
from collections.abc import Sequence
from typing import TypedDict

from ...core.chat import Request
from ...core.errors import ToolError
from ...core.tokens import shorten
from ...prompts import witness as prompts
from ...prompts.fork import Fork
from ...prompts.transcript import sections
from ..retrieval import Excerpt
from ..rewrite.code_blocks import code_in, fenced, opening
from .examples import Example, example_in
from .scaffold import Scaffold
from .usage import sample_test, signatures

DRAFTS = 4
_REPLY_TOKENS = 150
_SHOWN_TOKENS = 40
_NAME_WORDS = 8
_TEST_OPENING = re.compile(r"(?m)^([ \t]*)(?:def test|(?:test|it)\()([^(\n]*).*\n")
_ABOUT_FILES = re.compile(r"(?i)\b(files?|folders?|director(y|ies)|paths?|pathlib)\b")


class Draft(TypedDict):
    words: list[str]
    """For the test's name."""
    body: list[str]
    is_stated: bool
    """The user gave both the example and its right result."""
    open_ended: list[str]
    """The example with a result that nothing equals, for when `body` only states the fault."""


def name_of(draft: Draft) -> str:
    """For the user, whose own example is not to be blamed for the model's part in it."""
    return "your example" if draft["is_stated"] else "the model's test of your example"


def _stated(scaffold: Scaffold) -> Draft | None:
    """The task's example, if the task also gives its right result."""
    example = _usable_example(scaffold.task, scaffold)
    if example is None or not example.wanted:
        return None
    body = [*example.setup, scaffold.assertion(example.expression, example.wanted)]
    return Draft(words=_words_for(example), body=body, is_stated=True, open_ended=[])


def draft(fork: Fork, scaffold: Scaffold, leads: Sequence[Excerpt], *, tries: int) -> Draft:
    """Every other try starts from the task's own example. Raises ToolError if the reply is of no use."""
    if not tries and not fork.notes and (lifted := _stated(scaffold)):
        return lifted
    example = _usable_example(fork.task, scaffold) if tries % 2 == 0 else None
    words = _words_for(example) if example else []
    is_value_enough = bool(example and example.expression)
    start = _start(scaffold, example, words)
    request = Request(
        _REPLY_TOKENS,
        temperature=fork.model.temperature if tries > 1 or (tries and not _has_example(scaffold)) else 0,
        prefill=f"{opening(scaffold.path, '')}\n{start}",
        stop=["\n"] if is_value_enough else ["\n```", "\ndef ", "\n})", "\n\n\n"],
    )
    reply = fork.ask(
        request,
        prompts.RULES,
        "" if is_value_enough else _usage(scaffold, leads),
        fork.reminder(),
        prompts.ASK,
        _against_copying(example),
        prompts.FILES if "tmp_path" in scaffold.fixtures and _ABOUT_FILES.search(fork.task) else "",
        "" if fork.model.prefill or not example else sections(("Begin with", start)),
    )
    name, body = _first_test(code_in(reply.text, scaffold.path), is_cut_off=reply.cut_off)
    return Draft(
        words=words or _words_in(name),
        body=scaffold.statements(body),
        is_stated=False,
        open_ended=_open_ended(scaffold, example, tries),
    )


def _against_copying(example: Example | None) -> str:
    """Even an 8B tends to expect the output that it sees under the example."""
    if not (example and example.expression and example.shown):
        return ""
    return prompts.SHOWN.format(shown=shorten(example.shown, _SHOWN_TOKENS))


def _open_ended(scaffold: Scaffold, example: Example | None, tries: int) -> list[str]:
    """An example with no output may be of what works, so the model first gets a try of its own."""
    if not (example and example.expression and scaffold.tells_results and (example.shown or tries)):
        return []
    return [*example.setup, scaffold.assertion(example.expression, "...")]


def _start(scaffold: Scaffold, example: Example | None, words: Sequence[str]) -> str:
    """With no example the model names the test too, and so says what it means to show."""
    if example is None:
        return scaffold.opening([])
    # Left to itself, a weak model ends the test with no assertion.
    last = scaffold.assertion(example.expression) if example.expression else scaffold.assertion_opening
    begun = [*example.setup, *filter(None, [last])]
    return f"{scaffold.opening(words)}\n{scaffold.indented(begun, '    ')}".rstrip()


def _usage(scaffold: Scaffold, leads: Sequence[Excerpt]) -> str:
    shown = (
        ("Signatures", signatures(scaffold)),
        ("One of the project's tests", sample_test(scaffold, leads)),
    )
    return sections(*((title, code and fenced(scaffold.path, code)) for title, code in shown))


def _has_example(scaffold: Scaffold) -> bool:
    return _usable_example(scaffold.task, scaffold) is not None


def _usable_example(task: str, scaffold: Scaffold) -> Example | None:
    """Not one that relies on the user's own variables or classes."""
    example = example_in(task, scaffold.path)
    if example is None or scaffold.imports([*example.setup, example.expression]) is None:
        return None
    return example._replace(setup=[each for each in example.setup if scaffold.keeps(each)])


def _words_for(example: Example) -> list[str]:
    called = re.search(r"\w+(?=\()", "\n".join([*example.setup, example.expression]))
    return [*_words_in(called[0] if called else ""), "example"]


def _words_in(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]{1,20}", name.lower())[:_NAME_WORDS] or ["task"]


def _first_test(code: str, *, is_cut_off: bool) -> tuple[str, str]:
    """Its name, and what is inside it."""
    start = _TEST_OPENING.search(code)
    if not start:
        raise ToolError("The reply held no test.")
    inside = re.match(rf"(?:(?:{start[1]}[ \t].*)?\n)*", code[start.end() :])
    lines = inside[0].rstrip().split("\n") if inside else []
    return start[2].removesuffix("async "), "\n".join(lines[:-1] if is_cut_off else lines)
