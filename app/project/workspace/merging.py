"""Makes a change to a file that someone else has changed too, where the two do not meet."""

from itertools import pairwise

from .diffs import opcodes, split_lines


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """`base` with both sides' changes. None if they touch the same or neighbouring lines, as for git."""
    if any(b"\0" in data for data in (base, ours, theirs)):
        return None
    # Latin-1 gives each byte back as it was, whatever the real encoding is.
    lines, *sides = (split_lines(data.decode("latin-1")) for data in (base, ours, theirs))
    hunks = sorted(
        {
            (start, end, "".join(side[new_start:new_end]))
            for side in sides
            for tag, start, end, new_start, new_end in opcodes(lines, side)
            if tag != "equal"
        }
    )
    if any(second[0] <= first[1] for first, second in pairwise(hunks)):
        return None
    for start, end, text in reversed(hunks):
        lines[start:end] = [text]
    return "".join(lines).encode("latin-1")
