RULES = (
    "Review the change. Ask for changes only if it does not do the task, or breaks something. "
    'Reply in JSON: {"requires_changes": true or false, "feedback": one short sentence}'
)

SCHEMA = {
    "type": "object",
    "properties": {"requires_changes": {"type": "boolean"}, "feedback": {"type": "string", "maxLength": 200}},
    "required": ["requires_changes", "feedback"],
}
