from collections.abc import Sequence
from typing import Any

MEANINGS = {
    "analysis": "a question about this project's code; nothing is changed. Also any unclear request",
    "editing": "add or change a feature, file or text, or run a command",
    "debugging": "something is broken, wrong or crashes, and is to be fixed",
    "refactoring": "restructure or tidy code and keep its behaviour",
    "chat": "small talk, or a general question that needs none of this project's code",
}


def rules(labels: Sequence[str], *, restate: bool) -> str:
    kinds = "\n".join(f"- {label}: {MEANINGS[label]}" for label in labels)
    task = ', "task": the request, reworded so that it stands alone' if restate else ""
    return f'Classify a request to a coding agent.\n{kinds}\nReply in JSON: {{"task_type": ...{task}}}'


def schema(labels: Sequence[str], *, restate: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {"task_type": {"type": "string", "enum": list(labels)}}
    if restate:
        fields["task"] = {"type": "string", "maxLength": 400}
    return {"type": "object", "properties": fields, "required": list(fields)}
