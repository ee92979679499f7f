"""The shape of each record in a conversation's log, by which a damaged one is told from a sound one."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NotRequired, get_args

from pydantic import BaseModel, StrictInt, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from ..schemas.events import Event, Usage
from ..schemas.finding import Finding
from ..schemas.plan import ExecutionPlan
from ..schemas.transcript import Call, Entry

Record = dict[str, Any]

_EVENTS: tuple[type[BaseModel], ...] = get_args(get_args(Event)[0])
_OTHER_FIELDS: dict[str, dict[str, Any]] = {
    "conversation": {"format": int, "id": str, "workspace": str},
    "answer": {"id": str, "content": str},
    "rule": {"rule": str},
    "host": {"host": str},
    "transcript": {"kept": StrictInt, "entries": list[Entry]},
    "compaction": {"entries": list[Entry]},
    "fork": {"of": str, "runs": list[str]},
    "system_prompt": {"content": str | None},
    "typed": {"id": str, "content": str, "steers": bool},
    "taken": {"ids": list[str]},
    "output": {"content": str},
    "rewind": {"to": str, "runs": list[str], "position": NotRequired[int]},
    "forward": {},
}
_SHAPES: dict[str, Any] = {event.model_fields["type"].default: event for event in _EVENTS} | {
    kind: TypedDict(kind, {"type": str} | fields)  # type: ignore[operator]
    for kind, fields in _OTHER_FIELDS.items()
}
_MODELS: tuple[type[BaseModel], ...] = (*_EVENTS, ExecutionPlan, Usage, Finding)
_FIELD_NAMES = {
    *(name for model in _MODELS for name in model.model_fields),
    *Entry.__annotations__,
    *Call.__annotations__,
}


def is_sound(record: Record) -> bool:
    """A type or a field of another release is sound, unless it is one of ours with one wrong letter."""
    kind = record.get("type")
    if not isinstance(kind, str):
        return False
    if kind not in _SHAPES:
        return not _is_misspelt(kind, _SHAPES)
    try:
        _validator(kind).validate_python(record, extra="forbid")
    except ValidationError as error:
        return all(
            problem["type"] == "extra_forbidden" and not _is_misspelt(str(problem["loc"][-1]), _FIELD_NAMES)
            for problem in error.errors()
        )
    return True


@cache
def _validator(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_SHAPES[kind])


def _is_misspelt(word: str, names: Iterable[str]) -> bool:
    same_length = (name for name in names if len(name) == len(word))
    return any(sum(a != b for a, b in zip(word, name, strict=True)) == 1 for name in same_length)
