from collections.abc import Sequence
from typing import Any

MEANINGS = {
    "outcome": '"plan"; or else "ask" (the user must choose), "no_change" (none is needed) or "cannot"',
    "objective": "one sentence",
    "files_to_inspect": "paths to read first",
    "files_to_change": "paths of the existing files to edit or delete",
    "new_files": "paths of the files to create, their tests included",
    "tests_to_update": "paths of test files whose expectations the task changes on purpose",
    "commands": "shell commands that the task asks for; never tests, which run anyway. End a server's with &",
    "steps": "a few short steps, in words",
    "risks": "what could break",
}


def rules(fields: Sequence[str]) -> str:
    keys = "\n".join(f"- {field}: {MEANINGS[field]}" for field in fields)
    text = f"Plan the smallest change that does the task. Write no code. Reply in JSON, with:\n{keys}"
    if "outcome" in fields:
        return f"{text}\nWith no plan, the objective holds your question or reason, and the lists are empty."
    return text


def schema(
    fields: Sequence[str], *, paths: Sequence[str], tests: Sequence[str], tight: bool
) -> dict[str, Any]:
    """A tight schema lets a weak model pick among real paths, and keeps it from rambling."""

    def listing(item: dict[str, Any], most: int, least: int = 0) -> dict[str, Any]:
        return {"type": "array", "items": item} | ({"minItems": least, "maxItems": most} if tight else {})

    def text(most: int) -> dict[str, Any]:
        return {"type": "string"} | ({"maxLength": most} if tight else {})

    def one_of(choices: Sequence[str]) -> dict[str, Any]:
        return {"type": "string"} | ({"enum": list(choices)} if tight else {})

    new_path = {"type": "string"} | (
        {"pattern": r"^[a-zA-Z0-9_][a-zA-Z0-9_/-]{0,40}\.[a-z]{1,4}$"} if tight else {}
    )
    shapes = {
        "outcome": {"type": "string", "enum": ["plan", "ask", "no_change", "cannot"]},
        "objective": text(160),
        "files_to_inspect": listing(one_of(paths), 3),
        "files_to_change": listing(one_of(paths), 3, least=int("new_files" not in fields)),
        "new_files": listing(new_path, 3, least=int("files_to_change" not in fields)),
        "tests_to_update": listing(one_of(tests), 2),
        "commands": listing(text(120), 1, least=int("steps" not in fields)),
        "steps": listing(text(140), 2, least=1),
        "risks": listing(text(100), 1),
    }
    return {
        "type": "object",
        "properties": {field: shapes[field] for field in fields},
        "required": list(fields),
    }


COMMIT_RULES = 'Write a one-line, imperative commit message for the diff. Reply in JSON: {"message": ...}'
COMMIT_LENGTH = 72
COMMIT_SCHEMA = {
    "type": "object",
    "properties": {"message": {"type": "string", "maxLength": COMMIT_LENGTH}},
    "required": ["message"],
}
