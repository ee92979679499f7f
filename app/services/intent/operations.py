"""Requests that code can carry out, or prepare, with little help from a model."""

import re

from .wording import normalized, unpolite

_RENAME = re.compile(
    r"rename (?:the )?(?:\w+ )?`?([A-Za-z_][\w.]*)(?:\(\))?`? (?:function |method |class )?(?:in \S+ )?"
    r"to `?([A-Za-z_]\w*)(?:\(\))?`?(?: in \S+| everywhere| across the \w+| throughout)?\.?",
    re.I,
)
_FILE = r"(?:the )?(?:file )?[@`]?(?P<path>[\w./-]+\.\w+)`?"
_DELETE = re.compile(rf"(?:delete|remove) {_FILE}\.?", re.I)
_MOVE = re.compile(rf"(?:move|rename) {_FILE} to `?(?P<new_path>[\w./-]*[\w/])`?\.?", re.I)
_NEW_DEFINITION = re.compile(
    r"\b(?:add|create|write|implement) (?:an? |another |the )?(?:new |unit )?(?:\w+(?:\(.*?\))? )?"
    r"(?:function|class|helper|tests?)\b"
)
_NEW_MEMBER = re.compile(
    r"\b(?:add|create|write|implement|introduce|define|new)\b[^.\n]{0,60}\b(?:method|field|attribute|propert)"
)
_NEW_FILE = re.compile(
    r"\b(?:create|new|add an?|write an?|scaffold)\b[^.\n]{0,30}\b(?:file|module|script|package)\b"
)


def commit_request(request: str) -> str | None:
    """What follows `/commit`, or None for any other request."""
    word, _, rest = request.strip().partition(" ")
    return rest if word.lower() == "/commit" else None


def is_command_only(request: str) -> bool:
    more_work = re.search(r"\bfix\b|\b(?:and|then) (?!tell|show|report|list|say|run)", normalized(request))
    return bool(
        quoted_command(request)
        or (re.match(r"(run|execute|install)\b", normalized(request)) and not more_work)
    )


def quoted_command(request: str) -> str | None:
    match = re.fullmatch(r"(?:please )?(?:run|execute):? `([^`]+)`\.?", request.strip(), re.I)
    return match[1] if match else None


def rename_in(request: str) -> tuple[str, str] | None:
    """The old and the new name, if a rename is all that is asked."""
    match = _RENAME.fullmatch(unpolite(request))
    return (match[1], match[2]) if match else None


def file_operation(request: str) -> dict[str, str] | None:
    """`path`, and `new_path` for a move, if deleting or moving one whole file is all that is asked."""
    match = _DELETE.fullmatch(unpolite(request)) or _MOVE.fullmatch(unpolite(request))
    return match.groupdict() if match else None


def asks_for_new_definition(request: str) -> bool:
    return bool(_NEW_DEFINITION.search(normalized(request)))


def asks_for_new_member(request: str) -> bool:
    return bool(_NEW_MEMBER.search(normalized(request)))


def only_adds_methods(request: str) -> bool:
    text = normalized(request)
    more = r"\b(chang|modif|updat|edit|refactor|remov|renam|replac|fix"
    more += r"|field|attribute|__init__|constructor|subclass)"
    return bool(
        re.match(r"(add|create|write|implement|define)\b[^.\n]{0,60}\bmethod", text)
    ) and not re.search(more, text)


def asks_to_remove(request: str) -> bool:
    """Whether a definition may rightly be gone afterwards."""
    verbs = r"\b(remov|delet|drop|renam|replac|merg|combin|inlin|mov|split|refactor|instead|get rid)"
    return bool(re.search(verbs, normalized(request)))


def asks_for_new_file(request: str) -> bool:
    return bool(_NEW_FILE.search(normalized(request)))
