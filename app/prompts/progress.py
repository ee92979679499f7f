"""The record that stands for a task's older steps once they have left the window. It needs no model."""

import re
from collections.abc import Sequence

from ..core.tokens import estimate_tokens, shorten
from ..schemas.transcript import Call, Entry
from .transcript import sections

Facts = dict[str, dict[str, str]]
"""By title and then by subject, so that a command's latest outcome replaces its earlier ones."""

_CHANGED = "Files you changed"
_RAN = "Commands you ran"
_ANSWERS = "Reports you got"
_SAID = "What you noted"
_SEEN = "What you looked at"
_WEIGHTS = {_CHANGED: 6, _RAN: 4, _ANSWERS: 3, _SAID: 4, _SEEN: 1}
"""How the titles share the room when there is too little."""
_LEAD = "Your earlier steps in this task, in brief. Read a file again if you need its text."
_LINE_TOKENS = 70
_SUBJECT_TOKENS = 50
_ANSWER_TOKENS = 400
_COMMAND_ENDING = re.compile(r"(?ms)\A.*^(?:Exit code -?\d+\.|Stopped: [^\n]*)")


def progress_entry(steps: Sequence[Entry], changed: Sequence[str] | None, tokens: int) -> Entry:
    """`steps` may hold an earlier record. `changed` are the task's files, or None to keep that record's."""
    facts: Facts = {title: {} for title in _WEIGHTS}
    calls = {call["id"]: call for each in steps for call in each.get("calls", ())}
    for each in steps:
        for title, known in _facts_in(each, calls).items():
            for subject, text in known.items():
                facts[title].pop(subject, None)
                facts[title][subject] = text
    if changed is not None:
        facts[_CHANGED] = dict.fromkeys(changed, "")
    _trim(facts, tokens)
    lists = sections(*((title, "\n".join(map(_line, known.items()))) for title, known in facts.items()))
    return Entry(kind="progress", content=f"{_LEAD}\n\n{lists}".strip(), facts=facts)


def _facts_in(each: Entry, calls: dict[str, Call]) -> Facts:
    if each["kind"] == "reply":
        # A model that thinks often says nothing else, and its last paragraph holds what it concluded.
        words = each["content"].strip() or each.get("reasoning", "").strip().rpartition("\n\n")[2]
        return {_SAID: {_brief(words, _LINE_TOKENS): ""}} if words and not each.get("is_lost") else {}
    if each["kind"] == "result" and not each.get("is_lost"):
        return _facts_of_result(each, calls.get(each["call"]["id"], each["call"]))
    return each.get("facts", {})


def _facts_of_result(result: Entry, call: Call) -> Facts:
    arguments, text = call["args"], result["content"]
    if "command" in arguments:
        return {_RAN: {_brief(str(arguments["command"]), _SUBJECT_TOKENS): _how_it_ended(text)}}
    if "question" in arguments:
        return {_ANSWERS: {_brief(str(arguments["question"]), _SUBJECT_TOKENS): _brief(text, _ANSWER_TOKENS)}}
    if paths := result.get("paths"):
        return {_SEEN: dict.fromkeys(paths, "")}
    if "path" in arguments and "pattern" not in arguments:  # An edit, or a folder's listing.
        return {}
    subject = " ".join([call["name"], *map(str, arguments.values())])
    return {_SEEN: {_brief(subject, _SUBJECT_TOKENS): _brief(text, _LINE_TOKENS)}}


def _how_it_ended(output: str) -> str:
    """The exit code, after the last lines of the output."""
    ended = _COMMAND_ENDING.match(output)
    last_lines = (ended[0] if ended else output).strip().splitlines()[-3:]
    return _brief(" ".join(last_lines), _LINE_TOKENS)


def _trim(facts: Facts, tokens: int) -> None:
    """Drops from the middle of the fullest list: the first findings and the latest matter most."""
    sizes = {title: sum(map(_size, known.items())) for title, known in facts.items()}
    while sum(sizes.values()) > max(tokens, 0):
        title = max(sizes, key=lambda title: sizes[title] / _WEIGHTS[title])
        subject = list(facts[title])[(len(facts[title]) - 1) // 2]
        sizes[title] -= _size((subject, facts[title].pop(subject)))


def _brief(text: str, tokens: int) -> str:
    return " ".join(shorten(" ".join(text.split()), tokens).split())


def _line(fact: tuple[str, str]) -> str:
    return "- " + " -> ".join(filter(None, fact))


def _size(fact: tuple[str, str]) -> int:
    return estimate_tokens(_line(fact))
