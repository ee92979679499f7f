"""Lifts an example out of a task's text: the code that the user ran, and the value that they want."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from ...project.syntax import syntax_error

_PROMPT = re.compile(r"\s*(?:>>>|>) (.*)")
_GOES_ON = re.compile(r"\s*\.\.\. (.*)")
_CALL = re.compile(r"(?<![\w.])(?:new )?[A-Za-z_][\w.]*\(")
_DOES_SOMETHING = re.compile(r"\w\(|[\w\]] [-+*|]?= |^del ")
_STATEMENT = re.compile(r"(?:const|let|var|del|import|from|for|if|with|assert)\b|[^(]*[\w\]] ?[-+*|]?=[^=>]")
_WANTS = re.compile(
    r"(?i)\b(?:(?:should|must|ought to|has to|needs to)(?! not| never)(?: \w+)? (?:be|give|return|equal)"
    r"|(?<!not )(?<!n't )expect(?:ed)?(?: to get)?):? +`?"
)
_WISH = re.compile(r"(?i)(?<!not )(?<!n't )\b(?:want|like|need|expect)(?:ed)? `?$")
_ENDS_A_CLAUSE = re.compile(
    r"""(?<=[\w'")\]}])(?=`|[,;.](\s+[^\d\s]|\s*$)|\s*$| (?:but|instead|not|as|and)\b)"""
)
_LONGEST = 300


class Example(NamedTuple):
    setup: list[str]
    expression: str = ""
    """The one whose value is in question."""
    shown: str = ""
    """What it gives now, if the task shows that."""
    wanted: str = ""


def example_in(task: str, path: str) -> Example | None:
    """`path` is any file in the example's language."""
    found = _session(task, path) or _listing(task, path) or _inline(task, path)
    if found is None or not found.expression:
        return found
    before, _, after = task.rpartition(found.expression)
    if _WISH.search(before[-40:]):  # "I want f(1) to give 2" says the same as "f(1) should give 2".
        after = re.sub(r"^`? to ", " should ", after)
    # What is said after another call may be about that one.
    cues = (cue for cue in _WANTS.finditer(after) if not _CALL.search(after[: cue.start()]))
    wanted = (_literal(after[cue.end() :]) for cue in cues)
    return found._replace(wanted=next((value for value in wanted if value and value != found.shown), ""))


def _session(task: str, path: str) -> Example | None:
    """Lines after an interpreter's prompt."""
    statements: list[str] = []
    output: list[str] = []
    for line in task.splitlines():
        if prompt := _PROMPT.fullmatch(line):
            statements, output = [*statements, prompt[1].rstrip()], []
        elif statements and (more := _GOES_ON.fullmatch(line)):
            statements[-1] += f"\n{more[1]}"
        else:
            output.append(line.strip())
    if not statements or any(syntax_error(path, each) for each in statements):
        return None
    return _example(statements)._replace(shown=output[0] if output else "")


def _listing(task: str, path: str) -> Example | None:
    """Whole lines of code, fenced or bare."""
    lines = (re.sub(r"\s+(#|//) .*", "", line).strip() for line in task.splitlines())
    statements = [line for line in lines if _is_code(line, path)]
    return _example(statements) if statements else None


def _inline(task: str, path: str) -> Example | None:
    """Code within sentences, up to the first call that has a result."""
    statements = []
    for code in _spans(task, path):
        statements.append(code)
        if not _STATEMENT.match(code):
            break
    return _example(statements) if statements else None


def _spans(task: str, path: str) -> Iterator[str]:
    for index, part in enumerate(task.split("`")):
        if index % 2:
            calls = [part] if _is_code(part, path) else []
        else:
            calls = [_call_at(part[start.start() :], path) for start in _CALL.finditer(part)]
        # With no literal in it, `f(x)` only names a function.
        yield from (call for call in calls if re.search(r"""["'\[{]|\b\d""", call))


def _call_at(text: str, path: str) -> str:
    calls = (text[: end.end()] for end in re.finditer(r"\)", text[:_LONGEST]))
    return next((call for call in calls if not syntax_error(path, call)), "")


def _is_code(text: str, path: str) -> bool:
    return len(text) <= _LONGEST and bool(_DOES_SOMETHING.search(text)) and not syntax_error(path, text)


def _example(statements: list[str]) -> Example:
    *setup, last = statements
    if _STATEMENT.match(last):
        return Example(statements)
    printed = re.fullmatch(r"(?:print|console\.log)\((.*)\);?", last)
    return Example(setup, printed[1] if printed else last.rstrip(";"))


def _literal(text: str) -> str:
    """The value that the text starts with, if its clause ends there."""
    for end in _ENDS_A_CLAUSE.finditer(text[:_LONGEST].partition("\n")[0]):
        value = text[: end.start()]
        try:
            with warnings.catch_warnings(action="ignore"):
                # In brackets, so that `1,000` is not taken for a tuple.
                [_] = ast.literal_eval("[" + re.sub(r"\b(true|false|null)\b", "0", value) + "]")
        except (ValueError, SyntaxError, TypeError):
            continue
        return value
    return ""
