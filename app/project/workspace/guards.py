"""Reasons to refuse an edit whose new text is otherwise clear."""

import json
import re
from collections import Counter

from ...core.errors import ToolError
from ...core.secrets import hide
from ..syntax import language_of
from .changed_parts import new_syntax_error
from .disk import require_size
from .readings import is_prose

_OPENER = r"(?:\#+|//+|/\*+|\{/\*|<!--|--|;+|%+|\(\*|\{\#|'|REM\b)"
_DOTS = r"(?:\.\.\.|…)"
_PARTS = r"""(?:code|file|class|module|function|method|implementation|logic|content|helper|import|test
    |line|body|definition|config\w*|style|rule|script|component|field|setting|route|case)(?:e?s)?"""
_KEPT = (
    r"(?:unchanged|(?:the[ ])?same|as[ ](?:before|above|is|it[ ]was)|omitted|not[ ]shown|go(?:es)?[ ]here)"
)
_ELISION = re.compile(
    rf"""(?:^|\s){_OPENER}\s*[(\[]?(?:
        {_DOTS}.{{0,60}}?\b(?:rest|other|existing|remaining|previous|original|more|keep|{_KEPT})\b
      | (?:keep[ ])?(?:all[ ])?(?:the[ ]|your[ ])?(?:rest[ ]of|other|existing|remaining|previous|original)[ ]
        (?:\w+[ ]){{0,2}}{_PARTS}[ ]?\(?
        (?:{_DOTS}|(?:(?:is|are|remains?|stays?)[ ])?(?:{_KEPT}|here)\W*$)
      | (?:the[ ])?rest[ ]of[ ](?:the[ ]|your[ ])?{_PARTS}\W*$
      | .{{0,60}}\bomitted[ ]for[ ]brevity
    )
    | ^\s*[(\[]?{_DOTS}[ ]\(?(?:the[ ])?(?:rest[ ]of|existing|remaining|other)\b
      .*(?:{_DOTS}|{_KEPT})[)\]]?\s*$""",
    re.VERBOSE | re.IGNORECASE,
)
_BARE_ELISION = re.compile(
    rf"""\s*(?:
        {_OPENER}\s*[(\[]?(?:{_DOTS}|{_KEPT})\W*
        # Dots alone, as in a docstring, a block comment or a Python body. Not a spread such as `...(`.
      | (?:\*\s*)?(?:{_DOTS}|\({_DOTS}\)|\[{_DOTS}\])
      | ["']{{3}}\s*{_DOTS}\s*["']{{3}}
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_MARKER = 300
_FENCE = re.compile(r"(?m)^```")
_HERE_DOCUMENT = re.compile(r"""<<[-~]?\s*['"]?[A-Z]+""")


def require_text(path: str, new: str) -> None:
    if odd := re.search("[\0\ud800-\udfff]", new):
        raise ToolError(f"The new text for {path} holds {odd[0]!a}, which cannot stand in a text file.")
    require_size(path, len(new.encode()))


def require_complete(path: str, old: str, new: str) -> None:
    """Refuse a comment or dots that stand in for code. `old` is the text that `new` replaces."""
    shrinks = new.count("\n") < old.count("\n")
    had, has = (Counter(line.strip() for line in text.split("\n")) for text in (old, new))
    for line in has - had:
        if len(line) < _LONGEST_MARKER and (_ELISION.search(line) or (shrinks and _BARE_ELISION.match(line))):
            raise ToolError(
                f"`{line}` stands in for code that {path} would lose. Write that code out in full."
            )


def require_no_fence(path: str, before: str, after: str) -> None:
    """For a file that no grammar judges. A fence at the margin is the model's own, beside its prose."""
    is_judged = language_of(path) not in (None, "bash")
    if is_judged or is_prose(path) or _FENCE.search(before) or not (fence := _FENCE.search(after)):
        return
    lead = after[: fence.start()]
    is_in_string = lead.count('"""') % 2 or lead.count("'''") % 2 or lead.count("/*") > lead.count("*/")
    if not (is_in_string or _HERE_DOCUMENT.search(lead)):
        raise ToolError(f"The text for {path} holds a Markdown fence. Send the file's own text, and no more.")


def require_syntax(path: str, before: str | None, after: str) -> None:
    # Macros put much valid C beyond the grammar, so a new file need only close its braces.
    if not before and language_of(path) in ("c", "cpp") and after.count("{") == after.count("}"):
        return
    if error := new_syntax_error(path, before, after):
        line = _line(hide(after, path), error)
        raise ToolError(f"This would break the syntax of {path}, so nothing was written: {error}{line}")


def _line(text: str, error: str) -> str:
    number = int(error.split()[1].rstrip(":"))
    line = "".join(text.split("\n", number)[number - 1 : number])
    return f"\n{number}| {line[:200]}" if line.strip() else ""


def require_same_notebook(path: str, before: str, after: str) -> None:
    if (
        path.lower().endswith(".ipynb")
        and (kept := _without_sources(before))
        and kept != _without_sources(after)
    ):
        raise ToolError(
            f"{path} is a notebook: only the source of its cells may change, not their ids, outputs or "
            "metadata. Use replace_in_file on lines of a cell's source."
        )


def _without_sources(notebook: str) -> object:
    try:
        return json.loads(
            notebook, object_hook=lambda item: {**item, "source": 0} if "cell_type" in item else item
        )
    except (ValueError, RecursionError):
        return None
