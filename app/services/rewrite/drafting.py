"""One model call that turns a region into an edit."""

import re

from ...core.chat import Completion, Request
from ...core.errors import ToolError
from ...core.secrets import PLACEHOLDER
from ...core.tokens import estimate_tokens, shorten
from ...project.syntax import Definition, definitions, language_of, same_code
from ...project.workspace import Workspace, with_imports
from ...prompts import rewrite as prompts
from ...prompts.fork import Fork
from ...prompts.transcript import sections
from .. import intent
from .additions import appended, is_only_additions, with_methods
from .code_blocks import code_in, documented_head, fenced, opening, rows_not_worth_reading, without_extras
from .fixups import importing_copies, missing_imports, with_old_comments, with_old_docstring
from .functions import Edit, function_in, text_to_show
from .regions import Region
from .statements import Statement

_PYTHON_TRAILERS = ("\nif __name__", "\nprint(", "\nassert ", "\n# Test", "\n# Example")
_LINE_TOKENS = 60


def draft(workspace: Workspace, fork: Fork, region: Region, *, tries: int, repairing: bool) -> Edit:
    """Each further try at a region is asked differently. Raises ToolError if the reply is of no use."""
    path, text = region["path"], text_to_show(workspace, region)
    if region["kind"] == "symbol":
        return _draft_symbol(fork, region, text, tries, repairing)
    ask = "repair" if repairing and region["kind"] == "file" else region["kind"]
    if region["kind"] == "lines":
        old = "\n".join(text.split("\n")[region["start_line"] - 1 : region["end_line"]])
        new = _ask(fork, region, ask, old, "", tries).rstrip("\n") + old[len(old.rstrip("\n")) :]
        if lost := [mark for mark in PLACEHOLDER.findall(old) if mark not in new]:
            raise ToolError(f"The reply drops {lost[0]}, which stands for a secret.")
        return Edit("replace_in_file", {"path": path, "old_text": old, "new_text": new})
    if region["kind"] == "append":
        added = _ask(fork, region, ask, shorten(text, fork.model.window // 8), "", tries)
        content = appended(path, text, added)
    elif region["kind"] == "methods":
        content = _draft_methods(fork, region, text, tries)
    else:
        content = _ask(fork, region, ask, text, "", tries)
        if is_only_additions(path, text, content) and not intent.asks_to_remove(fork.task):
            content = appended(path, text, content)
    content = importing_copies(path, text, content, workspace.changes())
    return Edit(
        "write_file",
        {"path": path, "content": with_imports(path, content, missing_imports(path, text, content))},
    )


def guess_line(
    workspace: Workspace, fork: Fork, region: Region, statement: Statement, *, tries: int
) -> Edit | None:
    """The model writes one line from those above it, and never sees the old one. None if it agrees."""
    function = function_in(region, text_to_show(workspace, region))
    path, code = function.path, function.code
    rows = code.split("\n")
    above, below = rows[: statement.row], rows[statement.row + 1 :]
    prefill = "\n".join([opening(path, code), *above, statement.opening])
    request = Request(_LINE_TOKENS, _temperature(fork, tries), prefill=prefill, stop=["\n"])
    reply = _complete(fork, request, region, "afresh", "")
    if reply.cut_off or not reply.text.startswith(prefill):
        return None
    line = statement.opening + reply.text.removeprefix(prefill).partition("\n")[0]
    new = with_old_comments(path, code, "\n".join([*above, line, *below]))
    is_same = new.strip() == code.strip() or same_code(path, code, new)
    return None if is_same else function.edit(new)


def _temperature(fork: Fork, tries: int) -> float:
    return fork.model.temperature if tries else 0


def _draft_symbol(fork: Fork, region: Region, text: str, tries: int, repairing: bool) -> Edit:
    function = function_in(region, text)
    path, target, code = function.path, function.definition, function.code
    head = documented_head(path, code) if repairing else ""
    is_about_prose = intent.is_about_prose(fork.words(), is_bug=fork.is_bug)
    is_code_enough = fork.model.narrow_prompt and not repairing and not is_about_prose
    unread = rows_not_worth_reading(path, code) if is_code_enough else range(0)
    shown = "\n".join(line for row, line in enumerate(code.split("\n")) if row not in unread)
    # Two at a time are asked alike, because the server has to read each other prompt from its start.
    if head and tries % 6 not in (2, 3) and fork.model.narrow_prompt:
        # Shown its own bug, a weak model tends to copy it.
        reply = _ask(fork, region, "afresh", code, head, tries)
    else:
        # Every other repair may change the signature too.
        begun = head if head and tries % 2 == 0 else _up_to_name(code, target)
        reply = _ask(fork, region, "repair" if repairing else "symbol", shown, begun, tries)
        if begun and reply.startswith(begun):
            # Given the name to go on from, a model may lengthen it, as in `test_add_again`.
            reply = begun + re.sub(r"^\w+", "", reply.removeprefix(begun))
    new = without_extras(
        reply, path, target.short_name, {each.short_name for each in definitions(path, text)}
    )
    new = with_old_docstring(path, code, new) if unread else new
    return function.edit(with_old_comments(path, code, new) if repairing else new)


def _draft_methods(fork: Fork, region: Region, text: str, tries: int) -> str:
    """The reply is begun with the file as it is, since a model reads much faster than it copies."""
    owner = function_in(region, text).definition
    lines = text.split("\n")[: owner.end_line]
    indent = re.findall(r"^([ \t]+)\S", "\n".join(lines[owner.start_line :]), re.MULTILINE) or ["    "]
    begun = "\n".join([*lines, "", f"{indent[0]}def"])
    return with_methods(region["path"], text, owner, _ask(fork, region, "methods", "", begun, tries))


def _up_to_name(code: str, target: Definition) -> str:
    name = re.search(rf"^[^@#\n]*?\b{re.escape(target.short_name)}\b", code, re.MULTILINE)
    return code[: name.end()] if name else ""


def _ask(fork: Fork, region: Region, ask: str, shown: str, begun: str, tries: int) -> str:
    path = region["path"]
    fence = opening(path, shown)
    stop = [f"\n{fence.rstrip('abcdefghijklmnopqrstuvwxyz')}"] if language_of(path) else []
    if language_of(path) == "python" and region["kind"] in ("symbol", "append", "methods"):
        stop += _PYTHON_TRAILERS
    grows = region["kind"] in ("new", "append", "methods")
    request = Request(
        max_tokens=fork.model.new_code_tokens if grows else estimate_tokens(shown) * 3 // 2 + 300,
        temperature=_temperature(fork, tries),
        think=tries > 0,
        prefill=f"{fence}\n{begun}".rstrip(),
        stop=stop,
    )
    if ask == "afresh":
        # The head is read once, in the reply, unless the reply cannot be begun for the model.
        shown = "" if fork.model.prefill else begun
    reply = _complete(fork, request, region, ask, shown)
    if reply.cut_off:
        raise ToolError("The reply was cut off before the code ended.")
    if reply.calls or reply.bad_call:
        raise ToolError("The reply was a tool call, and not code.")
    return code_in(reply.text, path)


def _complete(fork: Fork, request: Request, region: Region, ask: str, shown: str) -> Completion:
    path = region["path"]
    code = sections((path, fenced(path, shown))) if shown.strip() else ""
    wanted = prompts.ASKS[ask].format(path=path, name=region["name"] or path)
    return fork.ask(request, prompts.RULES, code, fork.reminder(), wanted)
