from typing import Literal, Self

from pydantic import BaseModel

# Before Python 3.12, Pydantic makes a schema of no other TypedDict, and LangGraph's server needs one.
from typing_extensions import TypedDict

from .plan import ExecutionPlan

QuestionKind = Literal["plan", "trust", "command", "write", "stuck", "clarify", "limit"]

_YES = {"y", "yes", "ok", "okay", "approve", "sure", "go ahead"}
_EACH = {"e", "show each edit", "yes show each edit"}
_NO = {"", "n", "no", "reject", "cancel", "stop"}


class Permit(TypedDict, total=False):
    """What the user has allowed in this run."""

    by_person: bool
    """A person read the plan, which `--yes` does not."""
    each_edit: bool
    """The user wants to see each edit before it is made."""
    unlocked: list[str]
    """Protected files that the user has pinned or named in a flag."""
    writable: list[str]
    commands: list[str]
    check_hosts: list[str]
    """The hosts and local ports that the project's checks may reach."""
    refused_hosts: list[str]
    """The hosts and local ports that the user has refused, and is not asked about again."""
    tests_to_update: list[str]
    renames: dict[str, str]
    disclosed: list[str]
    """What extensions said, beside the approved plan, that they would do."""


class Question(BaseModel):
    id: str
    kind: QuestionKind
    summary: str
    plan: ExecutionPlan | None = None
    diff: str | None = None
    options: list[str] = []
    """Answers that this question takes beside yes, no and feedback."""


class Answer(BaseModel):
    approved: bool
    option: str = ""
    """The one of the question's options that was chosen."""
    note: str = ""
    """Other text, which goes back to the model."""
    by_person: bool = True

    @classmethod
    def parse(cls, reply: object, question: Question) -> Self:
        if isinstance(reply, bool) or reply is None:
            return cls(approved=bool(reply))
        text = str(reply).strip()
        if question.kind == "clarify":
            return cls(approved=False, note=text)
        word = text.lower().rstrip(".!")
        word = "each" if word.replace(",", "") in _EACH and "each" in question.options else word
        if word in question.options:
            return cls(approved=word not in ("restore", "never"), option=word)
        # To "keep it, or give a hint?", "go ahead" may mean either.
        yes = ("y", "yes") if question.kind == "stuck" else _YES
        if word in yes or word in _NO:
            return cls(approved=word in yes)
        return cls(approved=False, note=text)
