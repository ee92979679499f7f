"""Code in and out of Markdown fences."""

import ast
import re
import textwrap
from itertools import zip_longest

from ..core.errors import ToolError
from ..project.syntax import definitions, language_of
from ..project.workspace.readings import is_prose

_OPENING = re.compile(r"^([ \t]*)(`{3,})[\w+#.-]*[ \t]*\n", re.MULTILINE)
_LONG_STRING = re.compile(r"""[=(,]\s*\w?(\"\"\"|'''|`)[^"'`]*\n|return\s+\w?(\"\"\"|''')""")


def opening(path: str, code: str) -> str:
    """A fence longer than any that the text has or may gain, with the language's name."""
    longest = max(map(len, re.findall(r"`{3,}", code)), default=3 if is_prose(path) else 2)
    return "`" * (longest + 1) + (language_of(path) or "")


def fenced(path: str, code: str) -> str:
    fence = opening(path, code)
    return f"{fence}\n{code.rstrip()}\n{re.sub('[^`]', '', fence)}"


def code_in(reply: str, path: str) -> str:
    """The first block. It may be left open, because the closing fence is our stop word."""
    start = _OPENING.search(reply)
    if not start:
        raise ToolError("The reply held no code block.")
    body = reply[start.end() :]
    body = body[: _end_of_block(body, len(start[1]), start[2], is_prose(path))]
    if not body.strip():
        raise ToolError("The reply's code block was empty.")
    return body.strip("\n").rstrip() + "\n"


def _end_of_block(body: str, indent: int, fence: str, may_hold_blocks: bool) -> int:
    """A fence that names a language opens a block within the block, and the next bare one closes that."""
    fences = list(re.finditer(rf"(?m)^[ \t]{{0,{indent + 3}}}{fence}`*([\w+#.-]*)[ \t]*$", body))
    depth = 0
    for found, following in zip_longest(fences, fences[1:]):
        if found[1] or depth:
            depth += 1 if found[1] else -1
        elif may_hold_blocks and following and not following[1]:
            raise ToolError("It is not clear where the reply's block ends. Put it between four backticks.")
        else:
            return found.start()
    return len(body)


def without_extras(code: str, path: str, name: str, taken: set[str]) -> str:
    """Drop what weak models add after a function: examples, tests, and copies of its neighbours."""
    top = [each for each in definitions(path, code) if not each.depth]
    if not any(each.short_name == name for each in top):
        return code
    used = set(re.findall(r"\w+", "\n".join(each.code_in(code) for each in top if each.short_name == name)))
    kept = [each for each in top if each.short_name == name or each.short_name in used - taken]
    above = code.split("\n")[: top[0].start_line - 1]
    imports = [line for line in above if re.match(r"(import|from|use|#include)\b", line)]
    blocks = [each.code_in(code) for each in kept]
    return "\n".join([*imports, "\n\n\n".join(blocks)]) + "\n"


def dedented(code: str) -> str:
    """Move code to the margin, unless that would change the text of a string in it."""
    return code if _LONG_STRING.search(code) else textwrap.dedent(code)


def docstring_rows(path: str, code: str) -> range | None:
    """The rows of a Python function's docstring, or the empty range where one would go. Else None."""
    if language_of(path) != "python":
        return None
    try:
        node = ast.parse(code).body[0]
    except (SyntaxError, ValueError, IndexError, RecursionError):
        return None
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    first = node.body[0]
    before_body = code.split("\n")[first.lineno - 1].encode()[: first.col_offset]
    if before_body.strip() or getattr(first, "decorator_list", None):
        return None  # The body begins on the signature's line, or above its first statement's own line.
    return range(first.lineno - 1, (first.end_lineno or 0) if ast.get_docstring(node) else first.lineno - 1)
