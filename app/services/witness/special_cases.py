"""Spots a candidate that only knows the witness's own example."""

import re

_LITERAL = re.compile(r"""(["'])((?:\\.|(?!\1).)*)\1|(?<![\w.])(\d[\d_]*(?:\.\d+)?)""")
_SHORTEST = 3
"""A shorter value, such as 0 or "-", is as likely to be a real boundary."""


def special_case(witness: str, before: str, after: str) -> str:
    """A value of the witness that the new code compares with, if it also returns one of them as it stands."""
    known = _values(witness) - _values(before)
    old = {line.strip() for line in before.splitlines()}
    added = "\n".join(line for line in after.splitlines() if line.strip() not in old)
    tested = re.findall(r"(?:===?| in) *([^:\n]*)", added) + re.findall(r"(\S+) *===?", added)
    compared = sorted(value for value in _values(" ".join(tested)) & known if len(value) >= _SHORTEST)
    returned = re.findall(r"""\breturn +([-\[({]?["'\d].*)""", added)
    if compared and _values(" ".join(returned)) & _values(witness):
        return compared[0]
    return ""


def _values(code: str) -> set[str]:
    return {text or number.replace("_", "") for _, text, number in _LITERAL.findall(code)}
