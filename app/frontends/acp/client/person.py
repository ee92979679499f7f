"""Whoever watches another agent and answers its questions."""

import re
from typing import Protocol

from ....schemas.approval import Answer
from ....schemas.events import Approval, Event


class Person(Protocol):
    def show(self, event: Event) -> None: ...

    def approve(self, question: Approval) -> Answer: ...

    def choose(self, prompt: str) -> str | None:
        """A line of text, or None if there is nobody to type one."""


def pick(person: Person, prompt: str, labels: list[str], multiple: bool | None = False) -> list[int] | str:
    """The indexes of the chosen labels, or what the user said in place of choosing."""
    rows = [f"  {number}. {label}" for number, label in enumerate(labels, 1)]
    person.show(Approval(id="choice", kind="plan", summary="\n".join([prompt, *rows, "Which?"])))
    numbers = {label.lower(): index for index, label in enumerate(labels)}
    numbers |= {str(index + 1): index for index in range(len(labels))}
    while reply := (
        person.choose(f"[{'numbers' if multiple else 'a number'}, or Enter to skip] ") or ""
    ).strip():
        words = [reply.lower()] if reply.lower() in numbers else re.findall(r"[^\s,]+", reply)
        if all(word in numbers for word in words) and (multiple or len(words) == 1):
            return list(dict.fromkeys(numbers[word] for word in words))
        if not all(word.isdigit() for word in words):
            return reply
    return ""
