from collections.abc import Sequence
from typing import Any

from .shapes import object_with

RULES = (
    "Review this change for bugs that it brings in. Lines marked + are new, and lines marked - are gone. "
    "Ignore style, names and missing tests. If the change is right, give no findings. Reply in JSON, with:\n"
    "- summary: what the new code does differently, in one sentence\n"
    "- has_bug: true or false\n"
    "- findings: for each bug its path, line, problem (what goes wrong, and for which input) "
    "and severity (high, medium or low)"
)
MOST_FINDINGS = 5


def schema(paths: Sequence[str]) -> dict[str, Any]:
    finding = {
        "path": {"type": "string", "enum": list(paths)},
        "line": {"type": "integer"},
        "problem": {"type": "string", "maxLength": 300},
        "severity": {"type": "string", "enum": ["high", "medium", "low"]},
    }
    reply = {
        "summary": {"type": "string", "maxLength": 300},
        "has_bug": {"type": "boolean"},
        "findings": {"type": "array", "items": object_with(finding), "maxItems": MOST_FINDINGS},
    }
    return object_with(reply)
