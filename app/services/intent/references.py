"""Requests that are about something already there: the user's diff, an item of a list, or the plan."""

import re
from collections.abc import Sequence

from .routes import is_question
from .wording import normalized, unpolite

_REVIEW = re.compile(
    r"(?:code.)?review (?:(?:all )?(?:of )?(?:my|the|our|these|this) )?"
    r"(?:(?:uncommitted|current|local|latest|recent) )?"
    r"(?:(?:changes|diff|edits|work|branch)(?: (?:against|since|vs\.?|compared to) `?(?P<ref>[^\s`]+?)`?)?"
    r"|(?P<last>last commit|commit))(?:,? please)?[.!?]?",
    re.IGNORECASE,
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_ITEM = r"(?:one|finding|issue|problem|point|bug|item)s?"
_ORDINAL = rf"(?:{'|'.join(_ORDINALS)}|last|\d+(?:st|nd|rd|th))"
_PICK = re.compile(
    rf"\b{_ORDINAL}(?:(?:,| and)(?: the)? {_ORDINAL})*(?: {_ITEM}\b|\W*$)"
    rf"|(?:\b(?:finding|number|item|point)s? #?|^fix #?)"
    r"\d+(?:(?:,| and) #?\d+)*(?![\w.:/-]\w)(?! (?!in|too)\w)"
)
_ALL = re.compile(r"\b(them all|all of them|all (?:the |of the )?findings|fix (?:them|both|these)\W*$)")
_NUMBERED = re.compile(r"(?m)^(\d+)[.)] +(.+)$")
_ASKING = re.compile(
    r"(will|would|won't|should|did|has|have|isn't|doesn't|can (it|this|that))\b.*\?$", re.DOTALL
)


def review_request(request: str) -> str | None:
    """The ref to compare with, which is empty for uncommitted changes. None for any other request."""
    word, *rest = request.split() or [""]
    if word.lower() == "/review":
        return " ".join(rest)
    found = _REVIEW.fullmatch(unpolite(request))
    return found and ("HEAD~1" if found["last"] else found["ref"] or "")


def items_meant(request: str, answers: Sequence[str]) -> list[str]:
    """Those that "the second one" or "all of them" picks from the latest answer with a numbered list."""
    items = next(filter(None, (dict(_NUMBERED.findall(each)) for each in reversed(answers))), {})
    text = normalized(request)
    if len(text) > 200 or not items:
        return []
    if _ALL.search(text):
        return list(items.values())
    words = re.findall(r"[a-z]+|\d+", picked[0]) if (picked := _PICK.search(text)) else []
    numbers = {word: str(number) for number, word in enumerate(_ORDINALS, 1)} | {"last": list(items)[-1]}
    return [items[key] for word in words if (key := numbers.get(word, word)) in items]


def asks_about_plan(reply: str) -> bool:
    """ "Could you use a set?" and "why not a set?" want another plan, and are no such question."""
    is_polite = unpolite(reply) != reply.strip() and not reply.lower().startswith(("and ", "ok", "then "))
    is_explanation = normalized(reply).startswith(("explain", "tell me", "show me", "describe"))
    is_statement = bool(re.match(r"(do|is|are|which|when|where|review|list)\b[^?]*$", normalized(reply)))
    asks = (is_question(reply) and not is_statement) or bool(_ASKING.match(normalized(reply)))
    return is_explanation or (asks and not is_polite)
