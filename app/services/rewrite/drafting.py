"""One model call that turns a region into an edit."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from ...core.chat import Request, complete
from ...core.errors import ToolError
from ...core.llm import current_model
from ...core.tokens import estimate_tokens, shorten
from ...prompts import rewrite as prompts
from ...prompts.brief import Brief
from ..ignore import is_secret
from ..syntax import Definition, definitions, language_of
from ..workspace import current_workspace
from .code_blocks import code_in, dedented, documented_head, fenced, opening, without_extras
from .regions import Region

_PYTHON_TRAILERS = ("\nif __name__", "\nprint(", "\nassert ", "\n# Test", "\n# Example")
_SAMPLING_TEMPERATURE = 0.8


class Edit(NamedTuple):
    """A call of one of the writing tools."""

    tool: str
    args: dict[str, Any]


def draft(brief: Brief, region: Region, *, tries: int, repairing: bool) -> Edit:
    """Each further try at a region is asked differently. Raises ToolError if the reply is of no use."""
    workspace, path = current_workspace(), region["path"]
    text = ""
    if region["kind"] != "new":
        if is_secret(path):
            raise ToolError(f"{path} may hold secrets, so it is not shown to the model.")
        # Marked before it is read, so that an edit of the user's from here on refuses the write.
        workspace.mark_seen(path, whole=region["kind"] in ("file", "append"))
        text = workspace.read_text(path)
    if region["kind"] == "symbol":
        return _draft_symbol(brief, region, text, tries, repairing)
    ask = "repair" if repairing and region["kind"] == "file" else region["kind"]
    if region["kind"] == "lines":
        old = "\n".join(text.split("\n")[region["start_line"] - 1 : region["end_line"]])
        new = _ask(brief, region, ask, old, "", tries).rstrip("\n") + old[len(old.rstrip("\n")) :]
        return Edit("replace_in_file", {"path": path, "old_text": old, "new_text": new})
    if region["kind"] == "append":
        added = _ask(brief, region, ask, shorten(text, current_model().window // 8), "", tries)
        return Edit("write_file", {"path": path, "content": _appended(path, text, added)})
    return Edit("write_file", {"path": path, "content": _ask(brief, region, ask, text, "", tries)})


def _draft_symbol(brief: Brief, region: Region, text: str, tries: int, repairing: bool) -> Edit:
    path = region["path"]
    found = definitions(path, text)
    same = [each for each in found if each.name == region["name"]]
    if not same:
        raise ToolError(f"{path} no longer defines {region['name']}.")
    target = min(same, key=lambda each: abs(each.start_line - region["start_line"]))
    lines = text.split("\n")[target.start_line - 1 : target.end_line]
    code = dedented("\n".join(lines))
    head = documented_head(path, code) if repairing else ""
    if head and tries % 2:
        # Shown its own bug, a weak model tends to copy it.
        reply = _ask(replace(brief, code="", findings=""), region, "afresh", head, head, tries // 2)
    else:
        # Every third repair may change the signature too.
        begun = head if head and tries % 6 != 4 else _up_to_name(code, target)
        reply = _ask(
            brief, region, "repair" if repairing else "symbol", code, begun, tries // (2 if head else 1)
        )
    taken = {each.short_name for each in found}
    new_code = without_extras(reply, path, target.short_name, taken)
    name = f"{target.name}:{target.start_line}" if len(same) > 1 else target.name
    return Edit("replace_symbol", {"path": path, "name": name, "new_code": new_code})


def _up_to_name(code: str, target: Definition) -> str:
    name = re.search(rf"^[^@#\n]*?\b{re.escape(target.short_name)}\b", code, re.MULTILINE)
    return code[: name.end()] if name else ""


def _ask(brief: Brief, region: Region, ask: str, shown: str, begun: str, tries: int) -> str:
    path = region["path"]
    fence = opening(path, shown)
    stop = [f"\n{fence.rstrip('abcdefghijklmnopqrstuvwxyz')}"] if language_of(path) else []
    if language_of(path) == "python" and region["kind"] in ("symbol", "append"):
        stop += _PYTHON_TRAILERS
    grows = region["kind"] in ("new", "append")
    request = Request(
        max_tokens=(700 if current_model().small else 3000)
        if grows
        else estimate_tokens(shown) * 3 // 2 + 300,
        temperature=_SAMPLING_TEMPERATURE if tries else 0,
        think=tries > 0,
        prefill=f"{fence}\n{begun}".rstrip(),
        stop=stop,
    )
    block = fenced(path, shown) if shown.strip() else ""
    reply = complete(prompts.rewrite(brief, ask, path=path, name=region["name"], block=block), request)
    if reply.cut_off:
        raise ToolError("The reply was cut off before the code ended.")
    return code_in(reply.text, path)


def _appended(path: str, text: str, added: str) -> str:
    """The file with the new definitions after it. Those that the model merely repeated are left out."""
    taken = {each.name for each in definitions(path, text)}
    top = [each for each in definitions(path, added) if not each.depth]
    lines = added.split("\n")
    fresh = ["\n".join(lines[each.start_line - 1 : each.end_line]) for each in top if each.name not in taken]
    if top and not fresh:
        raise ToolError(f"The reply defines nothing that {path} does not have already.")
    gap = "\n\n\n" if language_of(path) == "python" else "\n\n"
    lead = (
        [line for line in lines[: top[0].start_line - 1] if line.strip() and line not in text] if top else []
    )
    blocks = [text.rstrip("\n"), "\n".join(lead), *(fresh or [added.rstrip("\n")])]
    return gap.join(filter(None, blocks)) + "\n"
