"""All that a small model is told."""

CODE_RULES = "You are an expert programmer. Reply with one code block and nothing else."
ASKS = {
    "function": "Write {name} again, whole, with the task done. Keep its comments.",
    "file": "Write {path} again, whole, with the task done. Keep everything else as it is.",
    "addition": "Write only the new code to add at the end of {path}.",
    "new": "Write the new file {path}.",
    "repair": "{name} has a bug. Write it again, whole, with the bug fixed. Keep its comments.",
    "afresh": "Write {name} correctly, so that it does what its name and documentation say.",
}

CHOICE_RULES = 'Answer a question about a programming task. Reply in JSON: {{"{key}": ...}}'
WHICH_ACTION = "What does the task ask for?"
WHICH_VERB = "Which verb describes the task best?"
WHICH_FILE = "Which file must change?"
WHICH_FUNCTION = "Which function of {path} must change?"
WHICH_RESULT = "According to the task, what should {call} return?"
NEW_FILE = "What is the path of the file to create?"

VERBS = ("add", "change", "simplify", "document", "fix", "remove", "extract", "rename")
"""Offered only `rename` and `something else`, a small model takes most tasks for a rename."""
SOMETHING_ELSE = "something else"
NEW_FUNCTION = "a new function"
NOT_STATED = "the task does not say"
