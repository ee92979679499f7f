"""Routes a request by its likeness to examples, with naive Bayes. It beats a weak model's guess.

`examples.tsv` has a route, a tab and a request on each line. They are model-written and model-labelled.
"""

import math
import re
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path

from .wording import normalized

EXAMPLES = Path(__file__).with_name("examples.tsv")
_REASONS = {
    "analysis": "it reads like a question",
    "editing": "it reads like a request for a change",
    "debugging": "it reads like a report of a fault",
    "refactoring": "it reads like a request for tidier code",
}
_OTHER_BEHAVIOUR = re.compile(
    r"\b(crash(es|ed)|throws|raises|hangs|(should|must) (not )?(return|raise|throw|give|print|yield))\b"
)
_SMOOTHING = 0.5
_LEAST_ODDS = 3
"""How many times likelier than the next a route must be."""


def likely_route(request: str) -> tuple[str, str] | None:
    """The route and the reason for it. None if it is a close call, or too few words are known."""
    counts, known = _learned()
    words = _words(request)
    if len(words) < 2 or 2 * sum(word in known for word in words) <= len(words):
        return None
    features, scores = _features(words) & known, {}
    for route, seen in counts.items():
        total = seen.total() + _SMOOTHING * len(known)
        scores[route] = math.fsum(math.log((seen[feature] + _SMOOTHING) / total) for feature in features)
    if _OTHER_BEHAVIOUR.search(normalized(request)):
        del scores["refactoring"]  # Its examples share many words with code, but it keeps behaviour.
    best, second, *_ = sorted(scores, key=lambda route: -scores[route])
    return (best, _REASONS[best]) if scores[best] - scores[second] >= math.log(_LEAST_ODDS) else None


@cache
def _learned() -> tuple[dict[str, Counter[str]], set[str]]:
    """How many of each route's examples have each feature, and all the features."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for line in EXAMPLES.read_text("utf-8").splitlines():
        route, request = line.split("\t")
        counts[route].update(_features(_words(request)))
    return counts, set[str]().union(*counts.values())


def _words(request: str) -> list[str]:
    text = re.sub(r"\d+", "0", re.sub("['\u2019]", "", normalized(request)))
    return re.findall(r"[^\W\d_]+|[0?]", text)


def _features(words: list[str]) -> set[str]:
    """The words and their pairs. The pairs at either end tell how a request opens and closes."""
    return {*words, *map(" ".join, pairwise(["^", *words, "$"]))}
