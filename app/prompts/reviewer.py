from .shapes import object_with

RULES = (
    "Review the change. Ask for changes only if it does not do the task, or breaks something. "
    'Reply in JSON: {"requires_changes": true or false, "feedback": one short sentence}'
)

_FIELDS = {"requires_changes": {"type": "boolean"}, "feedback": {"type": "string", "maxLength": 200}}
SCHEMA = object_with(_FIELDS)

FAILING_RULES = (
    f'{RULES} New tests fail. Add "asked_for_failing_tests": true only if the user asked for tests that '
    "fail, and for no change to the code."
)
FAILING_SCHEMA = object_with(_FIELDS | {"asked_for_failing_tests": {"type": "boolean"}})
