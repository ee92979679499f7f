"""A Python function or method that does not exist yet, written from a few of its neighbours."""

import re
import textwrap

from ...core.chat import Request
from ...core.errors import ToolError
from ...core.tokens import estimate_tokens
from ...project.syntax import Definition, definitions
from ...project.workspace import Workspace, with_imports
from ...prompts import rewrite as prompts
from ...prompts.fork import Fork
from ...prompts.transcript import sections
from .additions import appended
from .code_blocks import code_in, dedented, docstring_rows, fenced, opening
from .fixups import missing_imports
from .functions import Edit, text_to_show
from .regions import Region

_NEIGHBOUR_TOKENS = 250
_REPLY_TOKENS = 300


def new_definition(workspace: Workspace, fork: Fork, region: Region, *, is_called: bool, tries: int) -> Edit:
    """`region` names it, as `name` or `Class.name`. Raises ToolError if the reply is of no use."""
    path, text = region["path"], text_to_show(workspace, region)
    owner, _, name = region["name"].rpartition(".")
    found = definitions(path, text)
    siblings = [each for each in found if each.name.rpartition(".")[0] == owner and each.kind != "class"]
    shown = _neighbours(path, text, siblings, fork.task)
    begun = f"def {name}(" if is_called or not owner else f"@property\ndef {name}("
    request = Request(
        _REPLY_TOKENS,
        fork.model.temperature if tries else 0,
        prefill=f"{opening(path, shown)}\n{begun}{'self' if owner else ''}",
        stop=["\n```", "\ndef ", "\n@", "\nclass ", "\n#", "\nprint(", "\nassert ", "\nif __name__"],
    )
    material = sections((f"From {owner or path}", shown and fenced(path, shown)))
    asked = prompts.ASKS["new_definition"].format(name=region["name"])
    reply = fork.ask(request, prompts.RULES, material, fork.reminder(), asked)
    written = "" if reply.cut_off else code_in(reply.text, path)
    new = next((each for each in definitions(path, written) if each.short_name == name), None)
    if new is None:
        raise ToolError(f"The reply does not define {name}.")
    code = dedented(new.code_in(written))
    if owner:
        content = _with_method(text, next(each for each in found if each.name == owner), code)
    else:
        content = _exported(appended(path, text, code), name)
    content = with_imports(path, content, missing_imports(path, text, content))
    return Edit("write_file", {"path": path, "content": content})


def _neighbours(path: str, text: str, siblings: list[Definition], task: str) -> str:
    """The constructor, and those that the task speaks of. Their docstrings would only take time to read."""
    words = {"__init__", *re.findall(r"\w+", task)}
    shown: list[str] = []
    for each in sorted(siblings, key=lambda each: not words & {each.short_name, *each.short_name.split("_")}):
        code = dedented(each.code_in(text))
        docstring = docstring_rows(path, code) or ()
        short = "\n".join(line for row, line in enumerate(code.split("\n")) if row not in docstring)
        if len(shown) < 3 and estimate_tokens("\n".join([*shown, short])) <= _NEIGHBOUR_TOKENS:
            shown.append(short)
    return "\n\n".join(shown)


def _with_method(text: str, owner: Definition, code: str) -> str:
    lines = text.split("\n")
    last = owner.code_in(text)
    indent = re.search(r"(?m)^([ \t]+)(?:def |@|\w)", last)
    method = textwrap.indent(code, indent[1] if indent else "    ")
    return "\n".join([*lines[: owner.end_line], "", method, *lines[owner.end_line :]])


def _exported(text: str, name: str) -> str:
    """`from module import *` passes on only what `__all__` lists."""
    listing = re.search(r"""(?m)^__all__ = [\[(][^\])]*?(\s*)(["'])\w+\2(?=,?\s*[\])])""", text)
    if not listing or name.startswith("_"):
        return text
    quote = listing[2]
    return f"{text[: listing.end()]},{listing[1] or ' '}{quote}{name}{quote}{text[listing.end() :]}"
