"""Moving code from the indentation that the model used to the one that the file uses."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise

_SAMPLE = 100_000


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def unit_of(text: str) -> str | None:
    """The commonest step of indentation: a tab, or some spaces."""
    indents = re.findall(r"(?m)^([ \t]*+)[^\s*]", text[:_SAMPLE])
    steps = Counter(
        "\t" if "\t" in inner else inner[len(outer) :]
        for outer, inner in pairwise(["", *indents])
        if len(inner) > len(outer)
    )
    return steps.most_common(1)[0][0] if steps else None


@dataclass(frozen=True)
class Units:
    """One step of indentation in the model's code, and in the file."""

    given: str
    wanted: str

    @classmethod
    def between(cls, code: str, text: str) -> "Units":
        lines = [line for line in code.split("\n") if line.strip()]
        base = min(map(indent_of, lines), key=len, default="")
        given = unit_of("\n".join(line.removeprefix(base) for line in lines)) or (
            "\t" if "\t" in base else "    "
        )
        wanted = unit_of(text) or given
        # Spaces stay spaces, so that lines aligned under a bracket stay aligned.
        return cls(given, wanted if "\t" in given + wanted else given)

    def move(self, line: str, old_base: str, new_base: str) -> str:
        """Indent `line` relative to `new_base` as it is relative to `old_base`."""
        if not line.strip():
            return ""
        if self.given == self.wanted and (line.startswith(old_base) or old_base == new_base):
            return line.replace(old_base, new_base, 1)
        size = 4 if self.given == "\t" else len(self.given)
        columns = len(indent_of(line).expandtabs(size)) - len(old_base.expandtabs(size))
        steps, spaces = divmod(abs(columns), size)
        change = self.wanted * steps + " " * spaces
        indent = new_base + change if columns >= 0 else new_base[: max(len(new_base) - len(change), 0)]
        return indent + line.lstrip(" \t")

    def move_all(self, code: str, old_base: str, new_base: str, verbatim: Container[int]) -> str:
        rows = enumerate(code.split("\n"))
        return "\n".join(
            line if row in verbatim else self.move(line, old_base, new_base) for row, line in rows
        )
