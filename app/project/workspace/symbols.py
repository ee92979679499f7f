"""Replaces a definition by name, and fits the new code to the place where the old one stood."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from ...core.errors import ToolError
from ..syntax import (
    Definition,
    definitions,
    definitions_named,
    language_of,
    only_around,
    source_bytes,
    string_rows,
)
from .changed_parts import new_syntax_error
from .imports import import_splices, split_imports
from .indentation import Units, indent_of
from .readings import Reading, versions_of
from .text import Splice, spliced

_LISTED_NAMES = 20
_EXPORT = re.compile(r"(?:export(?:\s+default)?|pub(?:\([^)]*\))?|template\s*<.*>)\s+")
_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_COMMENT_LINE = re.compile(r"[ \t]*(?://|/\*|\*|#(?![!\[a-z]))")


def find(path: str, found: list[Definition], name: str) -> list[Definition]:
    """The definitions that `name` can mean. `Class.method:14` picks the one that covers line 14."""
    if language_of(path) is None:
        raise ToolError(f"Definitions cannot be found in a file like {path}. Use replace_in_file.")
    bare, line = _name_and_line(name)
    matches = [each for each in found if each.name == bare]
    matches = matches or [each for each in found if each.name.endswith(f".{bare}")]
    if line.isdecimal():
        return [each for each in matches if each.start_line <= int(line[:12]) <= each.end_line]
    return [each for each in matches if each.kind != "impl"] or matches


def _name_and_line(name: str) -> tuple[str, str]:
    bare, _, line = re.sub(r"::|(?<=\w)#(?=\w)", ".", name.strip()).removesuffix("()").partition(":")
    return bare, line


def not_found(path: str, found: list[Definition], name: str) -> ToolError:
    from rapidfuzz import process

    nearest = process.extract(
        name[:200], list(dict.fromkeys(each.name for each in found)), limit=_LISTED_NAMES
    )
    return ToolError(
        f"{path} does not define {name}. It defines: {', '.join(n for n, _, _ in nearest) or 'nothing'}."
    )


def ambiguous(path: str, matches: list[Definition], name: str) -> ToolError:
    choices = ", ".join(f"{each.name}:{each.start_line}" for each in matches[:_LISTED_NAMES])
    return ToolError(f"{path} has more than one {name}. Give one of these as the name: {choices}.")


def replacements(path: str, text: str, name: str, code: str) -> Iterator[Reading]:
    target = _target(path, text, name, code)
    refusals = []
    for version, note in versions_of(path, code):
        imports, rest = split_imports(path, version)
        for placed in _placements(path, text, target, rest):
            try:
                splice, kept = _completed(path, text, target, placed)
            except ToolError as error:
                refusals.append(error)
                continue
            added = import_splices(path, text, imports, splice.start)
            notes = [note, kept, "Its imports were put with the file's own." if added else ""]
            yield Reading([*added, splice], " ".join(filter(None, notes)))
    if refusals:
        raise refusals[0]


def deletion(path: str, text: str, name: str) -> Reading:
    """With its decorators, the comment that touches it from above, and the blank lines on one side."""
    target = _target(path, text, name, "")
    start, end = _offset(text, target.start_byte), _offset(text, target.end_byte)
    note, first = f"Deleted {target.name}. Its uses were not changed.", _line_start(text, start)
    rest_of_line = re.compile(r"[,;]?[ \t]*((#|//).*)?(\n|\Z)").match(text, end)
    if text[first:start].strip() or not rest_of_line:
        return Reading([Splice(start, end, "")], note)
    start, end = _comment_start(text, first), rest_of_line.end()
    above, below = _blank_lines_above(text, start), _BLANK_LINES.match(text, end)
    assert below is not None
    following = text[below.end() : below.end() + 200]
    is_last = not following.strip() or len(indent_of(following)) < len(indent_of(text[first : first + 200]))
    start, end = (above, end) if is_last else (start, below.end())
    may_be_alone = is_last and language_of(path) == "python"
    is_alone = may_be_alone and new_syntax_error(path, text, text[:start] + text[end:])
    filler = f"{indent_of(text[first:])}pass\n" if is_alone else ""
    return Reading([Splice(start, end, filler)], note)


def _comment_start(text: str, first: int) -> int:
    """A comment at the very top of the file is about the file."""
    start = first
    while start and _COMMENT_LINE.match(text, above := _line_start(text, start - 1)):
        start = above
    return start if start or text.startswith(("/**", "///")) else first


def _blank_lines_above(text: str, start: int) -> int:
    while start and not text[(above := _line_start(text, start - 1)) : start].strip():
        start = above
    return start


def _target(path: str, text: str, name: str, code: str) -> Definition:
    short_name = _name_and_line(name)[0].rpartition(".")[2]
    matches = find(path, definitions_named(path, text, [short_name]), name)
    if not matches:
        raise not_found(path, definitions(path, text), name)
    if len(matches) > 1:
        # Among overloads, or a getter and its setter, the one whose signature the code repeats.
        source, squeezed = source_bytes(text), "".join(code.split())
        alike = [each for each in matches if "".join(_signature(source, each).split()) in squeezed]
        if len(alike) != 1 or len({each.name for each in matches}) > 1:
            raise ambiguous(path, matches, name)
        return alike[0]
    return matches[0]


def _signature(source: bytes, definition: Definition) -> str:
    """The name and the parameters."""
    return "".join(source[definition.name_byte : definition.end_byte].decode().partition(")")[:2])


def _offset(text: str, byte: int) -> int:
    return byte if text.isascii() else len(source_bytes(text)[:byte].decode())


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _placements(path: str, text: str, target: Definition, code: str) -> Iterator[Splice]:
    """The code, indented to stand where `target` does."""
    code = re.sub(r"\A(?:[ \t]*\n)+", "", code).rstrip()
    if not code:
        raise ToolError(f"new_code holds no code. To delete {target.name}, leave new_code empty.")
    start, end = _offset(text, target.start_byte), _offset(text, target.end_byte)
    indent = indent_of(text[_line_start(text, start) : start])
    verbatim = string_rows(path, code)
    bases = [indent_of(code)]
    # Models often leave the first line's indentation out and keep that of the others.
    inner = _inner_indent(code)
    if indent and not bases[0] and inner.startswith(indent):
        as_before = inner == _inner_indent(text[_offset(text, target.decorators_end_byte) : end])
        bases.insert(0 if as_before or code.startswith("@") else 1, indent)
    start = _with_comment(text, start, target, code)
    for base in bases:
        whole = base + code.lstrip()
        new = Units.between(whole, text).move_all(whole, base, indent, verbatim).lstrip()
        new = _with_old_blank_lines(text[start:end], new)
        yield Splice(
            start, end, new.removesuffix(text[end : end + 1]) if text[end : end + 1] in ",;" else new
        )


def _with_old_blank_lines(old: str, new: str) -> str:
    """White space on a line that is otherwise empty, and stays so, is not the edit's to tidy."""
    before, after = old.split("\n"), new.split("\n")
    if not any(line.isspace() for line in before):
        return new
    old_keys, new_keys = ([line if line.strip() else "" for line in lines] for lines in (before, after))
    for first, new_first, size in SequenceMatcher(None, old_keys, new_keys).get_matching_blocks():
        for offset in range(size):
            after[new_first + offset] = after[new_first + offset] or before[first + offset]
    return "\n".join(after)


def _inner_indent(code: str) -> str:
    return min((indent_of(line) for line in code.split("\n")[1:] if line.strip()), key=len, default="")


def _with_comment(text: str, start: int, target: Definition, code: str) -> int:
    """Where to start so that a doc comment on the new code takes the place of the old one."""
    first = _line_start(text, start)
    if not _COMMENT_LINE.match(code) or text[first:start].strip():
        return start
    while first and _COMMENT_LINE.match(text, above := _line_start(text, first - 1)):
        first, line = above, text[above : first - 1].strip()
        if (
            line.startswith(("/**", "///", f"// {target.short_name} "))
            or line == code.lstrip().partition("\n")[0]
        ):
            start = text.index(line, first)
    return start


def _completed(path: str, text: str, target: Definition, placed: Splice) -> tuple[Splice, str]:
    """Check what the placed code defines, and give it what the model left out of the old heading."""
    result = spliced(text, [placed])
    source, origin = source_bytes(placed.new), len(source_bytes(text[: placed.start]))
    after = definitions(path, only_around(path, result, [(placed.start, placed.start + len(placed.new))]))
    brought = [d for d in after if 0 <= d.name_byte - origin < len(source) and d.depth == target.depth]
    own = next((each for each in brought if each.name == target.name), None)
    if own is None:
        if error := new_syntax_error(path, text, result):
            raise ToolError(f"This would break the syntax of {path}, so nothing was written: {error}")
        raise ToolError(
            f"new_code must define {target.name}, signature included, but it defines "
            f"{', '.join(each.name for each in brought) or 'nothing'}. To change a name, use rename_symbol."
        )
    _require_new_helpers(path, text, target, brought)
    old = source_bytes(text)
    decorators = old[target.start_byte : target.decorators_end_byte].decode()
    start, heading = (
        _offset(placed.new, max(byte - origin, 0)) for byte in (own.start_byte, own.decorators_end_byte)
    )
    export = _EXPORT.match(old[target.decorators_end_byte : target.name_byte].decode())
    kept = (decorators if start == heading else "") + (
        export[0] if export and not _EXPORT.match(placed.new, heading) else ""
    )
    new = placed.new[:heading] + kept + placed.new[heading:]
    return placed._replace(new=new), f"Kept `{' '.join(kept.split())}`." if kept else ""


def _require_new_helpers(path: str, text: str, target: Definition, brought: list[Definition]) -> None:
    """A second definition of a name would hide the first. Some languages tell overloads apart."""
    overloads = language_of(path) in ("java", "cpp")
    found = definitions_named(path, text, [each.short_name for each in brought])
    existing = Counter(each.name for each in found if each != target and each.kind != "impl")
    for each in brought:
        is_overload = each.name == target.name and (
            overloads or sum(d.name == each.name for d in brought) == 1
        )
        if each.kind != "impl" and existing[each.name] and not is_overload:
            raise ToolError(
                f"new_code also defines {each.name}, which {path} has already. Send {target.name} alone."
            )
