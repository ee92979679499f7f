from .shapes import object_with

_LISTS = {
    "files_to_inspect": "paths to read first",
    "files_to_change": "paths of the files to edit, create or delete",
    "tests_to_update": "paths of test files whose expectations the task changes on purpose",
    "commands": "shell commands that the task asks for",
    "steps": "a few short steps, in words",
    "risks": "what could break",
}
RULES = "\n".join(
    [
        "Plan the smallest change that does the task. Write no code. Reply in JSON, with:",
        "- objective: one sentence",
        *(f"- {field}: {meaning}" for field, meaning in _LISTS.items()),
    ]
)
_TEXTS = {"type": "array", "items": {"type": "string"}}
SCHEMA = object_with({"objective": {"type": "string"}, **dict.fromkeys(_LISTS, _TEXTS)})

COMMIT_RULES = 'Write a one-line, imperative commit message for the diff. Reply in JSON: {"message": ...}'
COMMIT_LENGTH = 150
"""Only stops a runaway reply. At git's usual 72, a small model was cut off mid-sentence."""
COMMIT_SCHEMA = object_with({"message": {"type": "string", "maxLength": COMMIT_LENGTH}})
