"""How much of a task's wording a piece of code shares."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ...project.index.words import FILLER


def likeness(task: str, named_code: Sequence[tuple[str, str]]) -> list[float]:
    """For each name and its code. Rare words count for more, as do those in the name."""
    asked = _stems(task)
    shared = [asked & _stems(code) for _, code in named_code]
    spread = Counter(word for words in shared for word in words)

    def weight(words: set[str]) -> float:
        return sum(math.log(1 + len(named_code) / max(spread[word], 1)) for word in words)

    return [
        weight(words) / math.log(8 + code.count("\n")) + weight(asked & _stems(name))
        for (name, code), words in zip(named_code, shared, strict=True)
    ]


def _stems(text: str) -> set[str]:
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()
    return {word[:6].removesuffix("s") for word in re.findall(r"[a-z]{2,}", spaced) if word not in FILLER}
