from .shapes import object_with

MEANINGS = {
    "analysis": "a question about this project",
    "editing": "add or change something, or run a command",
    "debugging": "fix something that is wrong or crashes",
    "failing_tests": "make the project's failing tests pass",
    "refactoring": "restructure or rename, and keep the behaviour",
    "chat": "needs nothing of this project",
}
RULES = "\n".join(
    [
        'Classify the request. Reply in JSON: {"task_type": ...}',
        *(f"- {label}: {meaning}" for label, meaning in MEANINGS.items()),
    ]
)
SCHEMA = object_with({"task_type": {"type": "string", "enum": list(MEANINGS)}})
