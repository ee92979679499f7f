"""One model call that turns a region into a call of a writing tool. A useless reply raises ToolError."""

import re
from dataclasses import dataclass

from ..core.chat import Completion, Request
from ..core.errors import NothingToChange, ToolError
from ..core.models.native_calls import new_call
from ..core.tokens import estimate_tokens, shorten
from ..project.ignore import is_secret
from ..project.syntax import Definition, definitions, language_of, same_code, without_comments
from ..project.workspace import Workspace, with_imports
from ..prompts.fork import Fork
from ..prompts.transcript import sections
from ..schemas.transcript import Call
from ..services.mentions import names_in
from . import prompts
from .code_blocks import code_in, dedented, docstring_rows, fenced, opening, without_extras
from .imports import missing_imports
from .moves import Move, openings

_PYTHON_TRAILERS = ("\nif __name__", "\nprint(", "\nassert ", "\n# Test", "\n# Example")
_LINE_TOKENS = 60


@dataclass(frozen=True)
class _Job:
    fork: Fork
    move: Move
    path: str
    text: str
    """The whole file."""
    is_repair: bool
    """Failing tests will judge the draft."""

    @property
    def temperature(self) -> float:
        return self.fork.model.temperature if self.move["tries"] else 0


def draft(workspace: Workspace, fork: Fork, move: Move, *, is_repair: bool) -> Call:
    path, kind = move["region"]["path"], move["region"]["kind"]
    if is_secret(path):
        raise ToolError(f"{path} may hold secrets, so it is not shown to the model.")
    # Marked before it is read, so that a save of the user's from here on refuses the write.
    workspace.mark_seen(path, whole=kind in ("file", "addition"))
    job = _Job(fork, move, path, "" if kind == "new" else workspace.read_for_model(path), is_repair)
    return _draft_function(job) if kind == "function" else _draft_file(job)


def _draft_function(job: _Job) -> Call:
    path, region = job.path, job.move["region"]
    # Edits may have moved the function, and overloads share its name.
    same = [each for each in definitions(path, job.text) if each.name == region["name"]]
    if not same:
        raise ToolError(f"{path} no longer defines {region['name']}.")
    function = min(same, key=lambda each: abs(each.start_line - region["start_line"]))
    old = dedented(function.code_in(job.text))
    new = _with_line_guessed(job, old) if "row" in job.move else _rewritten(job, function, old)
    if job.is_repair and same_code(path, old, new):
        raise NothingToChange("The code did not change.")
    imports = missing_imports(path, job.text, f"{job.text}\n{new}")
    name = f"{function.name}:{function.start_line}" if len(same) > 1 else function.name
    return new_call("replace_symbol", {"path": path, "name": name, "new_code": "\n".join([*imports, new])})


def _with_line_guessed(job: _Job, old: str) -> str:
    """The model writes one line from the lines above it, and never sees the old one."""
    rows, row = old.split("\n"), job.move["row"]
    begun = openings(job.path, old).get(row)
    if begun is None:
        raise ToolError("The line has moved.")
    prefill = "\n".join([opening(job.path, old), *rows[:row], begun])
    reply = _complete(job, Request(_LINE_TOKENS, job.temperature, prefill=prefill, stop=["\n"]), "afresh", "")
    if reply.cut_off or not reply.text.startswith(prefill):
        raise ToolError("The reply does not end the line.")
    comment = rows[row].removeprefix(without_comments(job.path, old)[row])
    rows[row] = begun + reply.text.removeprefix(prefill).partition("\n")[0]
    rows[row] = without_comments(job.path, "\n".join(rows))[row] + comment
    return "\n".join(rows)


def _rewritten(job: _Job, function: Definition, old: str) -> str:
    tries, docstring = job.move["tries"], docstring_rows(job.path, old)
    head = "\n".join(old.split("\n")[: docstring.stop]) if docstring and job.is_repair else ""
    # Shown its own bug, a small model tends to copy it, so it mostly sees only the signature and docstring.
    # Two tries in a row are asked alike, because the server reads each other prompt from its start.
    has_comments = without_comments(job.path, old) != [line.rstrip() for line in old.split("\n")]
    if head and not has_comments and job.fork.model.size == "small" and tries % 6 not in (2, 3):
        reply = _ask_for_code(job, "afresh", old, head)
    else:
        begun = head or _up_to_name(old, function)
        reply = _ask_for_code(job, "repair" if job.is_repair else "function", old, begun)
        if begun and reply.startswith(begun):
            # Given the name to go on from, a model may lengthen it, as in `test_add_again`.
            reply = begun + re.sub(r"^\w+", "", reply.removeprefix(begun))
    taken = {each.short_name for each in definitions(job.path, job.text)}
    return without_extras(reply, job.path, function.short_name, taken)


def _up_to_name(code: str, function: Definition) -> str:
    name = re.search(rf"^[^@#\n]*?\b{re.escape(function.short_name)}\b", code, re.MULTILINE)
    return code[: name.end()] if name else ""


def _draft_file(job: _Job) -> Call:
    path, old, kind = job.path, job.text, job.move["region"]["kind"]
    shown = shorten(old, job.fork.model.window // 8) if kind == "addition" else old
    new = _ask_for_code(job, "repair" if job.is_repair and kind == "file" else kind, shown)
    if kind == "addition" or _is_only_additions(job, new):
        new = _appended(path, old, new)
    content = with_imports(path, new, missing_imports(path, old, new))
    return new_call("write_file", {"path": path, "content": content})


def _is_only_additions(job: _Job, reply: str) -> bool:
    """Asked for a whole file, a small model may give only what is new."""
    old, new = ({each.name for each in definitions(job.path, code)} for code in (job.text, reply))
    return bool(old and new) and old.isdisjoint(new) and not old <= set(names_in(job.fork.words()))


def _appended(path: str, text: str, reply: str) -> str:
    """The file with the reply's new definitions at its end. The ones that it merely repeats are left out."""
    top = [each for each in definitions(path, reply) if not each.depth]
    taken = {each.name for each in definitions(path, text)}
    fresh = [each.code_in(reply) for each in top if each.name not in taken]
    if not fresh:
        raise ToolError(f"The reply defines nothing that {path} does not have already.")
    above = reply.split("\n")[: top[0].start_line - 1]
    lead = "\n".join(line for line in above if line.strip() and line not in text)
    gap = "\n\n\n" if language_of(path) == "python" else "\n\n"
    return gap.join(filter(None, [text.rstrip("\n"), lead, *fresh])) + "\n"


def _ask_for_code(job: _Job, ask: str, shown: str, begun: str = "") -> str:
    """`begun` is the start of the reply, for a server that can continue one."""
    path, kind, model = job.path, job.move["region"]["kind"], job.fork.model
    fence = opening(path, shown)
    stop = ["\n" + re.sub("[^`]", "", fence)] if language_of(path) else []
    if language_of(path) == "python" and kind in ("function", "addition"):
        stop += _PYTHON_TRAILERS
    most = model.window // 4 if kind in ("new", "addition") else estimate_tokens(shown) * 3 // 2 + 300
    prefill = f"{fence}\n{begun}".rstrip()
    request = Request(most, job.temperature, think=job.move["tries"] > 0, prefill=prefill, stop=stop)
    if ask == "afresh":
        shown = "" if model.prefill else begun
    reply = _complete(job, request, ask, shown)
    if reply.cut_off:
        raise ToolError("The reply was cut off before the code ended.")
    return code_in(reply.text, path)


def _complete(job: _Job, request: Request, ask: str, shown: str) -> Completion:
    code = sections((job.path, fenced(job.path, shown))) if shown.strip() else ""
    wanted = prompts.ASKS[ask].format(path=job.path, name=job.move["region"]["name"] or job.path)
    return job.fork.ask(request, prompts.CODE_RULES, code, job.fork.reminder(), wanted)
