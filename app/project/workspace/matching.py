"""Finds the text that the model quoted: exactly, or with white space forgiven, and never by a guess."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from ...core.errors import ToolError
from ...core.secrets import hide
from ..ignore import is_secret
from .diffs import opcodes
from .indentation import Units, indent_of
from .readings import (
    NUMBERS_NOTE,
    UNESCAPED_NOTE,
    Reading,
    is_escaped,
    looks_escaped,
    unescape,
    without_numbers,
)
from .text import Splice

_LOOSE_NOTE = "The match was loose: it differed in white space, and the file's indentation was kept."
_FITTED_NOTE = "The new lines were indented to fit."
_SHOWN_PLACES = 8
_SHOWN_LINES = 12
_SHOWN_COLUMNS = 200


def replacements(path: str, text: str, old: str, new: str) -> Iterator[Reading]:
    """Ways to read the request, most literal first. Later ones serve only if earlier ones break the file."""
    if start := _unique(path, text, list(islice(_occurrences(text, old), _SHOWN_PLACES))):
        yield from _exactly(path, text, start, old, new)
        if len(places := _loose_places(text, old)) == 1:
            yield Reading([_fitted(text, places[0], old, new)], _FITTED_NOTE)
    elif splice := _loosely(path, text, old, new):
        yield Reading([splice], _LOOSE_NOTE)
    elif (bare := without_numbers(old, new)) and (splice := _loosely(path, text, *bare)):
        yield Reading([splice], NUMBERS_NOTE)
    elif looks_escaped(old):
        for reading in replacements(path, text, unescape(old), unescape(new) if "\n" not in new else new):
            yield Reading(reading.splices, f"{UNESCAPED_NOTE} {reading.note}".strip())
    else:
        nearest = "" if is_secret(path) else _nearest(hide(text, path), old)
        raise ToolError(f"{path} has no such text." + (nearest and f" The nearest lines are:\n{nearest}"))


def replacements_of_all(path: str, text: str, old: str, new: str) -> Iterator[Reading]:
    """Only exact matches count. With none, the request is read as for one place."""
    starts = [found.start() for found in re.finditer(re.escape(old), text)]
    if len(starts) < 2:
        yield from replacements(path, text, old, new)
        return
    for splices, note in _exactly(path, text, starts, old, new):
        yield Reading(splices, f"Replaced {len(starts)} matches. {note}".strip())


def _exactly(path: str, text: str, starts: list[int], old: str, new: str) -> Iterator[Reading]:
    versions = [(new, "")]
    if looks_escaped(new):
        # Part of a line may lie in a string, where `\n` is meant as it stands.
        begins_lines = not any(_before_in_line(text, start).strip() for start in starts)
        is_likelier = begins_lines and "\\n" not in old and is_escaped(path, new)
        versions.insert(0 if is_likelier else 1, (unescape(new), UNESCAPED_NOTE))
    for version, note in versions:
        as_given = [Splice(start, start + len(old), version) for start in starts]
        indented = [
            each._replace(new=_indented(_before_in_line(text, each.start), old, version)) for each in as_given
        ]
        if indented != as_given:
            yield Reading(indented, f"{note} {_FITTED_NOTE}".strip())
        yield Reading(as_given, note)


def _before_in_line(text: str, position: int) -> str:
    return text[text.rfind("\n", 0, position) + 1 : position]


def _indented(missed: str, old: str, new: str) -> str:
    """If one line was quoted without `missed` of its indentation, the added lines may lack it too."""
    first, _, later = new.partition("\n")
    # After a blank line, code at the margin may be a new definition, and a closing bracket may be there too.
    lines = later.split("\n") if indent_of(old) else list(takewhile(str.strip, later.split("\n")))
    depths = [len(indent_of(line)) for line in lines if line.strip() and line.strip()[0] not in ")]}"]
    if not missed.isspace() or "\n" in old.rstrip() or not depths:
        return new
    quoted, real = len(indent_of(first)), len(missed + indent_of(first))
    opens_block = first.rstrip().endswith((":", "{")) and quoted < depths[0] <= real
    if min(depths) != quoted and not opens_block:
        return new
    return re.sub(r"\n(?=.*\S)", f"\n{missed}", new)


def _occurrences(text: str, part: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


def _unique(path: str, text: str, starts: list[int]) -> list[int]:
    if len(starts) > 1:
        lines = ", ".join(str(text.count("\n", 0, start) + 1) for start in starts)
        more = " and perhaps more" if len(starts) == _SHOWN_PLACES else ""
        raise ToolError(
            f"The text occurs more than once in {path}, at lines {lines}{more}. "
            "Quote more of it, or set replace_all."
        )
    return starts


def _loosely(path: str, text: str, old: str, new: str) -> Splice | None:
    places = _loose_places(text, old)
    _unique(path, text, [start for start, _ in places])
    return _fitted(text, places[0], old, new) if places else None


def _loose_places(text: str, old: str) -> list[tuple[int, int]]:
    """Runs of whole lines that differ from `old` only in spacing and blank lines."""
    wanted = ["".join(line.split()) for line in old.split("\n") if line.strip()]
    if not wanted:
        return []
    lines = [line.span() for line in re.finditer(r"(?m)^[^\S\n]*+\S.*", text)]
    squeezed = "".join(f"\n{''.join(text[start:end].split())}" for start, end in lines) + "\n"
    places = []
    for found in islice(_occurrences(squeezed, "\n" + "\n".join(wanted) + "\n"), _SHOWN_PLACES):
        first = squeezed.count("\n", 0, found)
        start, end = lines[first][0], lines[first + len(wanted) - 1][1]
        if _words(text[start:end]) == _words(old):
            places.append((start, end))
    return places


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text)


def _fitted(text: str, place: tuple[int, int], old: str, new: str) -> Splice:
    """`new` in place of the loosely matched lines, indented as they are."""
    start, end = place
    if not new.strip():
        return Splice(start, min(end + 1, len(text)), "")
    found = text[start:end].split("\n")
    rows = [row for row, line in enumerate(found) if line.strip()]
    quoted = [line.rstrip() for line in old.split("\n") if line.strip()]
    # `quoted` is given the file's blank lines, so that the two correspond line by line.
    by_row = dict(zip(rows, quoted, strict=True))
    quoted = [by_row.get(row, "") for row in range(len(found))]
    given = [line.rstrip() for line in _without_shared_margins(old, new).split("\n")]
    units = Units.between(f"{old}\n{new}", text[start:end] if "\t" in text[start:end] else text)
    result = []
    for tag, first, last, new_first, new_last in opcodes(quoted, given):
        if tag == "equal":
            result += found[first:last]
            continue
        if "\n\n" not in old:  # A blank line that the model did not quote is not one that it removed.
            result += takewhile(lambda line: not line.strip(), found[first:last])
        for row, line in enumerate(given[new_first:new_last], first):
            anchor = _anchor(quoted, rows, min(row, last - 1), indent_of(line))
            result.append(units.move(line, indent_of(quoted[anchor]), indent_of(found[anchor])))
    return Splice(start, end, "\n".join(result))


def _anchor(quoted: list[str], rows: list[int], near: int, indent: str) -> int:
    """The quoted line that tells best what `indent` stands for in the file."""
    return min(rows, key=lambda row: (abs(len(indent_of(quoted[row])) - len(indent)), abs(row - near)))


def _without_shared_margins(old: str, new: str) -> str:
    """The blank lines around `old` were not matched, so as many around `new` are not written."""
    above = old[: len(old) - len(old.lstrip())].count("\n")
    below = max(old[len(old.rstrip()) :].count("\n"), 1)
    new = re.sub(rf"\A(?:[ \t]*\n){{0,{above}}}", "", new)
    margin = new[len(new.rstrip()) :].count("\n")
    return new.rstrip() + "\n" * max(margin - below, 0)


def _nearest(text: str, old: str) -> str:
    from rapidfuzz import fuzz, process

    wanted = [line.strip()[:_SHOWN_COLUMNS] for line in old.strip().split("\n")][:_SHOWN_LINES]
    lines = text.removesuffix("\n").split("\n")
    stripped = [line.strip()[:_SHOWN_COLUMNS] for line in lines]
    longest = sorted(enumerate(wanted), key=lambda item: -len(item[1]))[:3]
    starts = sorted(
        {
            max(row - offset, 0)
            for offset, line in longest
            for _, _, row in process.extract(line, stripped, scorer=fuzz.ratio)
        }
    )
    best = max(
        starts, key=lambda row: fuzz.ratio("\n".join(wanted), "\n".join(stripped[row : row + len(wanted)]))
    )
    rows = range(max(best - 1, 0), min(best + len(wanted) + 1, len(lines)))
    return "\n".join(f"{row + 1}| {lines[row][:_SHOWN_COLUMNS]}" for row in rows) if text else ""
