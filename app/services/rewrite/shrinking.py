"""A rewrite with the hunks left out that may not be needed."""

import re
from difflib import SequenceMatcher

from ...project.syntax import syntax_error


def smaller_first(path: str, old: str, new: str, task: str) -> list[str]:
    """Each hunk alone, each but one, and at last all. One that brings in a word of the task always stays."""
    before, after = old.rstrip().split("\n"), new.rstrip().split("\n")
    spans = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    hunks = {index for index, (kind, *_) in enumerate(spans) if kind != "equal"}
    asked = _words(task) - _words(old)
    wanted = {index for index in hunks if asked & _words("\n".join(after[spans[index][3] : spans[index][4]]))}
    alone = [wanted | {index} for index in sorted(hunks)]
    all_but_one = [hunks - {index} for index in sorted(hunks - wanted)]

    def keeping(kept: set[int]) -> str:
        parts = (
            after[new_first:new_end] if index in kept else before[first:end]
            for index, (_, first, end, new_first, new_end) in enumerate(spans)
        )
        return "\n".join(line for part in parts for line in part)

    versions = map(keeping, sorted(filter(None, [wanted, *alone, *all_but_one, hunks]), key=len))
    return [code for code in dict.fromkeys(versions) if not syntax_error(path, code)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text)) - {"not", "and", "for", "return", "else", "with", "the"}
