"""Fits a transcript into the model's window. The user's own words go last."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.models.image_marks import image_tokens
from ..core.tokens import estimate_tokens, shorten
from ..schemas.transcript import Entry, Kind
from .progress import progress_entry
from .transcript import PROJECT, split_last_turn, with_fewer_images

Rule = Callable[[Entry], Entry | None]
"""Returns what stands in an entry's place. None drops it."""
Changed = Callable[[], Sequence[str] | None]
"""Returns the files that the task has changed, or None if that is not known."""

_STUB_TOKENS = 60
_ENTRY_TOKENS = 15
"""For an entry's title, and its role's marks in the chat template."""
_FILLED_AFTERWARDS = 0.5
"""Shrinking spoils the server's prompt cache, so it frees enough room for many more steps."""

_OUTPUT: tuple[Kind, ...] = ("result", "code", "failure", "output")
_WORK: tuple[Kind, ...] = (*_OUTPUT, "instruction", "reply", "progress")
_STEPS: tuple[Kind, ...] = ("result", "instruction", "reply", "progress")
_OUTCOMES: tuple[Kind, ...] = ("answer", "receipt", "event")
_WORDS: tuple[Kind, ...] = ("request", "note")


class Fitted(NamedTuple):
    transcript: list[Entry]
    cut: list[Entry]
    """The last turn's code and newest results that had to be cut as well."""


def size(transcript: Sequence[Entry]) -> int:
    return sum(map(_tokens, transcript))


def fit(transcript: Sequence[Entry], room: int, changed: Changed = lambda: None) -> Fitted:
    """Old tool output shrinks first, then old turns to their request and outcome, and then this turn."""
    if size(transcript) <= room:
        return Fitted(list(transcript), [])
    transcript = with_fewer_images(transcript, room // 2)
    earlier, turn = split_last_turn(transcript)
    project = [each for each in earlier if each["kind"] in PROJECT]
    earlier = [each for each in earlier if each["kind"] not in PROJECT]
    newest = max((index for index, each in enumerate(turn) if each["kind"] == "reply"), default=0)
    steps, latest = turn[:newest], turn[newest:]
    room -= size(project)
    goal = int(room * _FILLED_AFTERWARDS) - size(latest)
    earlier = _reduce(earlier, goal - size(steps), _stub(*_OUTPUT))
    earlier = _reduce(earlier, goal - size(steps), _drop(*_WORK))
    # However long the conversation, the task in hand keeps most of the room.
    earlier = _reduce_turns(earlier, max(goal - size(steps), room // 4))
    in_force = [each for each in turn if each["kind"] == "instruction"][-1:]
    steps = _fold_steps(steps, goal - size(earlier), in_force, changed, room // 4)
    turn, cut = _cut_output([*steps, *latest], room - size(earlier))
    return Fitted([*project, *earlier, *turn], cut)


def outline(earlier: Sequence[Entry], tokens: int) -> list[Entry]:
    """Earlier turns as their requests and outcomes, within `tokens`."""
    kinds = ("summary", *_WORDS, *_OUTCOMES)
    return _reduce_turns([each for each in earlier if each["kind"] in kinds], tokens)


def _reduce_turns(turns: list[Entry], tokens: int) -> list[Entry]:
    halved_summary = _stub("summary", tokens=max(tokens // 2, _STUB_TOKENS))
    for rule in (_stub(*_OUTCOMES), _drop(*_OUTCOMES), _stub(*_WORDS), halved_summary, _drop(*_WORDS)):
        turns = _reduce(turns, tokens, rule)
    return turns


def _reduce(entries: list[Entry], tokens: int, rule: Rule) -> list[Entry]:
    """Applies the rule to the oldest entries, until all of them fit."""
    excess, kept = size(entries) - tokens, []
    for each in entries:
        left = rule(each) if excess > 0 else each
        excess -= _tokens(each)
        if left:
            excess += _tokens(left)
            kept.append(left)
    return kept


def _stub(*kinds: Kind, tokens: int = _STUB_TOKENS) -> Rule:
    return lambda each: _shortened(each, tokens) if each["kind"] in kinds else each


def _drop(*kinds: Kind) -> Rule:
    return lambda each: None if each["kind"] in kinds else each


def _fold_steps(
    steps: list[Entry], tokens: int, in_force: list[Entry], changed: Changed, record_tokens: int
) -> list[Entry]:
    """The oldest steps give way to one record of them. The plan, notes and the instruction in force stay."""
    replies = [index for index, each in enumerate(steps) if each["kind"] == "reply"]
    if size(steps) <= tokens or not replies:
        return steps
    paths = changed()
    for end in (*replies[1:], len(steps)):
        staying = [each for each in steps[:end] if each["kind"] not in _STEPS or each in in_force]
        spare = tokens - size(staying) - size(steps[end:])
        if spare > 0 or end == len(steps):
            record = progress_entry(steps[:end], paths, record_tokens)
            if _tokens(record) <= spare:
                break
    # Long code from the task's start would otherwise have the window fill again at once.
    staying = _reduce(staying, size(staying) + spare - _tokens(record), _stub(*_OUTPUT, tokens=record_tokens))
    return [*staying, record, *steps[end:]]


def _cut_output(turn: list[Entry], room: int) -> Fitted:
    """Short output stays whole, and the long shares what is left."""
    output = sorted((each for each in turn if each["kind"] in _OUTPUT), key=_tokens)
    spare = room - size(turn) + sum(estimate_tokens(each["content"]) for each in output)
    while output and estimate_tokens(output[0]["content"]) <= max(_STUB_TOKENS, spare // len(output)):
        spare -= estimate_tokens(output.pop(0)["content"])
    if not output:
        return Fitted(turn, [])
    share = max(_STUB_TOKENS, spare // len(output))
    return Fitted([_shortened(each, share) if each in output else each for each in turn], output)


def _shortened(each: Entry, tokens: int) -> Entry:
    return each | {"content": shorten(each["content"], tokens)}


def _tokens(each: Entry) -> int:
    calls = [*each.get("calls", ()), *filter(None, [each.get("call")])]
    sent = "".join(json.dumps({**call, "echo": None}) for call in calls)
    text = each["content"] + each.get("reasoning", "") + sent
    return estimate_tokens(text) + image_tokens(text) + _ENTRY_TOKENS
