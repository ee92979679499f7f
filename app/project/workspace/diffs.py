"""Line diffs whose cost follows the size of the change, not of the file."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

_CONTEXT = 3
_SMALL = 5_000
"""Beyond this many lines rapidfuzz compares them: difflib's time grows with the square of the changes."""

Opcode = tuple[str, int, int, int, int]


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, a form feed or U+2028 ends none."""
    *lines, last = text.split("\n")
    return [f"{line}\n" for line in lines] + [last] * bool(last)


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two share at the start, and then at the end."""
    from rapidfuzz.distance import Postfix, Prefix

    head = Prefix.similarity(old, new)
    return head, min(Postfix.similarity(old, new), len(old) - head, len(new) - head)


def opcodes(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """As difflib's: `(tag, old start, old end, new start, new end)`."""
    head, tail = common_ends(old, new)
    end, new_end = len(old) - tail, len(new) - tail
    middle = _compare(old[head:end], new[head:new_end])
    codes = [(tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in middle]
    ends = ("equal", 0, head, 0, head), ("equal", end, len(old), new_end, len(new))
    return [ends[0]] * bool(head) + codes + [ends[1]] * bool(tail)


def _compare(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    if len(old) + len(new) <= _SMALL:
        return list(SequenceMatcher(None, old, new).get_opcodes())
    from rapidfuzz.distance import Levenshtein

    numbers: dict[str, int] = {}
    one, other = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (old, new))
    return Levenshtein.opcodes(one, other, score_hint=64).as_list()


def unified_diff(path: str, before: str | None, after: str | None) -> str:
    header = f"--- {'/dev/null' if before is None else f'a/{path}'}\n"
    header += f"+++ {'/dev/null' if after is None else f'b/{path}'}\n"
    skipped, old, new = _changed_lines(before or "", after or "")
    hunks = _Matcher(None, old, new).get_grouped_opcodes(_CONTEXT)
    return header + "".join(line for hunk in hunks for line in _show(hunk, old, new, skipped))


def _changed_lines(before: str, after: str) -> tuple[int, list[str], list[str]]:
    """The number of lines left out at the start, and the stretch of each text that differs, with context."""
    head, tail = common_ends(before, after)
    end = len(before) - tail
    for _ in range(_CONTEXT + 1):
        head = max(before.rfind("\n", 0, head), 0)
        end = before.find("\n", end) + 1 or len(before)
    head += head > 0
    new_end = end + len(after) - len(before)
    return before.count("\n", 0, head), split_lines(before[head:end]), split_lines(after[head:new_end])


class _Matcher(SequenceMatcher[str]):
    def get_opcodes(self) -> Any:
        return opcodes(self.a, self.b)  # type: ignore[attr-defined]


def _show(hunk: Sequence[Opcode], old: list[str], new: list[str], skipped: int) -> Iterator[str]:
    def span(start: int, end: int) -> str:
        return f"{skipped + start + (end > start)},{end - start}"

    yield f"@@ -{span(hunk[0][1], hunk[-1][2])} +{span(hunk[0][3], hunk[-1][4])} @@\n"
    for tag, start, end, new_start, new_end in hunk:
        lines = [(" " if tag == "equal" else "-") + line for line in old[start:end]]
        lines += [] if tag == "equal" else [f"+{line}" for line in new[new_start:new_end]]
        yield from (
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
        )
