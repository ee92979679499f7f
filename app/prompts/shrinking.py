"""Fits a transcript into the model's window. The user's own words go last."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.models.image_marks import image_tokens
from ..core.tokens import estimate_tokens, shorten
from ..schemas.transcript import Entry, Kind
from .transcript import split_last_turn, with_fewer_images

Rule = Callable[[Entry], Entry | None]
"""Returns what stands in an entry's place. None drops it."""

_STUB_TOKENS = 60
_ENTRY_TOKENS = 15
"""For an entry's title, and its role's marks in the chat template."""
_FILLED_AFTERWARDS = 0.7
"""Shrinking spoils the server's prompt cache, so it frees enough room for several more steps."""

_PROJECT: tuple[Kind, ...] = ("agents_md", "map", "skills")
_OUTPUT: tuple[Kind, ...] = ("result", "code", "failure", "output")
_WORK: tuple[Kind, ...] = (*_OUTPUT, "instruction", "reply")
_OUTCOMES: tuple[Kind, ...] = ("answer", "receipt", "event")
_WORDS: tuple[Kind, ...] = ("request", "note")


class Fitted(NamedTuple):
    transcript: list[Entry]
    cut: list[Entry]
    """The last turn's code and newest results that had to be cut as well."""


def size(transcript: Sequence[Entry]) -> int:
    return sum(map(_tokens, transcript))


def fit(transcript: Sequence[Entry], room: int) -> Fitted:
    """Old tool output shrinks first, then old turns to their request and outcome, and then this turn."""
    if size(transcript) <= room:
        return Fitted(list(transcript), [])
    transcript = with_fewer_images(transcript, room // 2)
    earlier, turn = split_last_turn(transcript)
    project = [each for each in earlier if each["kind"] in _PROJECT]
    earlier = [each for each in earlier if each["kind"] not in _PROJECT]
    newest = max((index for index, each in enumerate(turn) if each["kind"] == "reply"), default=0)
    steps, latest = turn[:newest], turn[newest:]
    room -= size(project)
    goal = int(room * _FILLED_AFTERWARDS) - size(latest)
    earlier = _reduce(earlier, goal - size(steps), _stub(*_OUTPUT))
    steps = _reduce(steps, goal - size(earlier), _stub("result"))
    earlier = _reduce(earlier, goal - size(steps), _drop(*_WORK))
    # However long the conversation, the task in hand keeps most of the room.
    earlier = _reduce_turns(earlier, max(goal - size(steps), room // 3))
    steps = _reduce(steps, goal - size(earlier), _drop_old_steps(turn))
    turn, cut = _cut_output([*steps, *latest], room - size(earlier))
    return Fitted([*project, *earlier, *turn], cut)


def outline(earlier: Sequence[Entry], tokens: int) -> list[Entry]:
    """Earlier turns as their requests and outcomes, within `tokens`."""
    return _reduce_turns([each for each in earlier if each["kind"] in (*_WORDS, *_OUTCOMES)], tokens)


def _reduce_turns(turns: list[Entry], tokens: int) -> list[Entry]:
    for rule in (_stub(*_OUTCOMES), _drop(*_OUTCOMES), _stub(*_WORDS), _drop(*_WORDS)):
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


def _stub(*kinds: Kind) -> Rule:
    return lambda each: _shortened(each, _STUB_TOKENS) if each["kind"] in kinds else each


def _drop(*kinds: Kind) -> Rule:
    return lambda each: None if each["kind"] in kinds else each


def _drop_old_steps(turn: Sequence[Entry]) -> Rule:
    """The instruction in force stays."""
    in_force = [each for each in turn if each["kind"] == "instruction"][-1:]
    drop = _drop("result", "reply", "instruction")
    return lambda each: each if each in in_force else drop(each)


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
