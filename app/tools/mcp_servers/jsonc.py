"""JSON as editors keep it, with comments and trailing commas: reading it, and changing one member."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_GAP = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class _Member:
    name: str
    start: int
    value: int
    end: int


def loads(text: str) -> Any:
    import json5

    return json5.loads(text, allow_duplicate_keys=False)


def with_member(text: str, parent: str, name: str, value: Any, new_name: str = "") -> str:
    """`text` with `name` set, and perhaps renamed, in its top-level object `parent`. None removes it.

    Comments stay, which json5's writer would drop. Raises ValueError for JSON5's other liberties.
    """
    plain = _plain(text)
    json.loads(plain)
    holder = _find(plain, plain.index("{"), parent)
    if holder is None:
        return text if value is None else _added(text, plain.index("{"), parent, {name: value}, "  ")
    old = _find(plain, holder.value, name)
    if old is None:
        return text if value is None else _added(text, holder.value, name, value, "    ")
    if value is None:
        return _removed(text, holder.value, old)
    inside = [each[0] for each in _COMMENT.finditer(text, old.start, old.end) if not each[1]]
    member = _member(new_name or name, value, "    ")
    return text[: old.start] + "\n    ".join([*inside, member]) + text[old.end :]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces take the place of what matches outside strings, so that every position stays the same."""
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _plain(text: str) -> str:
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, text))


def _past_gap(plain: str, place: int) -> int:
    gap = _GAP.match(plain, place)
    return gap.end() if gap else place


def _members(plain: str, brace: int) -> Iterator[_Member]:
    decode, end = json.JSONDecoder().raw_decode, brace + 1
    while plain[start := _past_gap(plain, end)] != "}":
        name, after_name = decode(plain, start)
        end = decode(plain, value := _past_gap(plain, after_name))[1]
        yield _Member(name, start, value, end)


def _find(plain: str, brace: int, name: str) -> _Member | None:
    return next((member for member in _members(plain, brace) if member.name == name), None)


def _member(name: str, value: Any, indent: str) -> str:
    return f"{json.dumps(name)}: {json.dumps(value, indent=2)}".replace("\n", f"\n{indent}")


def _added(text: str, brace: int, name: str, value: Any, indent: str) -> str:
    plain = _plain(text)
    last = max((member.end for member in _members(plain, brace)), default=brace + 1)
    close = plain.index("}", last)
    comma = "," if last > brace + 1 and "," not in _blanked(_COMMENT, text)[last:close] else ""
    added = f"\n{indent}{_member(name, value, indent)}\n{indent[2:]}"
    return text[:last] + comma + text[last:close].rstrip() + added + text[close:]


def _removed(text: str, brace: int, old: _Member) -> str:
    bare = _blanked(_COMMENT, text)
    earlier = [member.end for member in _members(_plain(text), brace) if member.end < old.start]
    comma = bare.find(",", old.end, _past_gap(bare, old.end))
    if comma < 0 and earlier:
        comma = bare.index(",", earlier[-1])
    # The line goes too, unless that would draw what follows into a comment.
    alone = re.search(r"\n[ \t]*\Z", text[: old.start]) if re.match(r",?[ \t]*\n", text[old.end :]) else None
    gone = range(alone.start() if alone else old.start, old.end)
    return "".join(char for place, char in enumerate(text) if place != comma and place not in gone)
