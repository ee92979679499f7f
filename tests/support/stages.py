"""Which stage a request to the scripted model comes from, and which stages a scripted reply is meant for."""

from dataclasses import dataclass

from app.prompts import stages

_KEYS = {
    "task_type": "route",
    "objective": "plan",
    "requires_changes": "review",
    "message": "commit",
    "findings": "findings",
}
"""A key of each structured stage's JSON."""
_INSTRUCTIONS = {
    stages.ANSWER: "answer",
    stages.CHAT: "answer",
    stages.ANSWER_NOW: "answer",
    stages.PLAN: "plan",
    stages.EDIT: "edit",
    stages.RETRY: "edit",
    "Reply with one code block and nothing else": "rewrite",
}
MAIN_STAGES = ("answer", "edit", "rewrite", "other")
"""Text, calls and functions are for these, unless `at` says otherwise."""


@dataclass
class Staged:
    stage: str
    reply: object


def at(stage, reply):
    return Staged(stage, reply)


def text_of(request):
    return "\n".join(_text(message["content"] or "") for message in request["messages"])


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def schema_of(request):
    return request.get("format") or request.get("response_format", {}).get("json_schema", {}).get("schema")


def stage_of(request):
    if stage := _stage_by_key((schema_of(request) or {}).get("properties", {})):
        return stage
    text = text_of(request)
    position, stage = max((text.rfind(words), stage) for words, stage in _INSTRUCTIONS.items())
    return stage if position >= 0 else "other"


def is_for(reply, stage):
    if isinstance(reply, Staged):
        return reply.stage == stage
    if isinstance(reply, dict) and (own := _stage_by_key(reply)):
        return own == stage
    return stage in MAIN_STAGES


def _stage_by_key(fields):
    return next((stage for key, stage in _KEYS.items() if key in fields), None)
