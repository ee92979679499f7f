"""Fills in a JSON schema: a route, a plan or a review."""

import re
from pathlib import Path
from typing import Any

from .commits import Commit
from .messages import Json

EMPTY: Json = {"array": [], "boolean": False, "integer": 0, "number": 0, "string": ""}
"""An empty review asks for no changes."""


def is_plan(schema: Json) -> bool:
    return "files_to_change" in schema.get("properties", {})


class Forms:
    """Built before any edit, while the folder still shows which files are new."""

    def __init__(self, folder: Path, commit: Commit) -> None:
        self.commit = commit
        self.existing = [path for path in commit.files if (folder / path).exists()]

    def fill(self, schema: Json) -> Json:
        paths = list(self.commit.files)
        lists_new_files_apart = "new_files" in schema.get("properties", {})
        answers = {
            "task_type": "debugging" if re.match(r"(?i)fix", self.commit.task) else "editing",
            "outcome": "plan",
            "objective": self.commit.subject,
            "steps": [self.commit.subject],
            "files_to_change": self.existing if lists_new_files_apart else paths,
            "new_files": [path for path in paths if path not in self.existing],
            "tests_to_update": [path for path in self.existing if "test" in path or ".spec." in path],
        }
        filled: Json = _value(schema, answers, schema.get("$defs", {}))
        return filled


def _value(schema: Json, answers: Json, definitions: Json) -> Any:
    if "$ref" in schema:
        return _value(definitions[schema["$ref"].rpartition("/")[2]], answers, definitions)
    if "anyOf" in schema:
        return _value(schema["anyOf"][0], answers, definitions)
    if "properties" in schema:
        return {
            name: answers[name] if name in answers else _value(field, answers, definitions)
            for name, field in schema["properties"].items()
        }
    if "enum" in schema:
        return schema["enum"][0]
    return EMPTY.get(str(schema.get("type")), "")
