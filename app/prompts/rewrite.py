RULES = "You are an expert programmer. Reply with one code block and nothing else."

ASKS = {
    "symbol": "Write {name} again, whole, with the task done. Keep its comments.",
    "file": "Write {path} again, whole, with the task done. Keep everything else as it is.",
    "lines": "Write these lines of {path} again, with the task done. Keep everything else as it is.",
    "append": "Write only the new code to add at the end of {path}.",
    "methods": "Write {path}, with the task done by new methods at the end of {name}.",
    "new": "Write the new file {path}.",
    "repair": "{name} has a bug. Write it again, whole, with the bug fixed.",
    "go_on": "Write {name} correctly, so that the task is done and the failure is gone.",
    "new_definition": "Write only {name}, which is new, so that the task is done and the failure is gone.",
    "afresh": "Write {name} correctly, so that it does what its name and documentation say.",
}

REMARKS = {
    "correct": ("This was wrong: {line}", "Fixed:"),
    "afresh": (),
    "insert": ("The task's case was missing here. Fixed:",),
}
"""Comments in a begun reply, just above the line that the model goes on with."""
