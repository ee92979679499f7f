"""Another agent's permission request as our question, and our answer as one of its options."""

from collections.abc import Sequence

from acp import schema

from ....schemas.approval import Answer, QuestionKind
from ....schemas.events import Approval
from .. import FEEDBACK
from .story import RemoteCall

Options = Sequence[schema.PermissionOption]
_WORDS = {"allow_once": "yes", "reject_once": "no", "allow_always": "always", "reject_always": "never"}
_OUR_WORDS = ("each", "conversation", "keep", "restore")


def question_for(call: RemoteCall, options: Options) -> Approval:
    choices = _choices(options)
    kind: QuestionKind = "stuck" if "keep" in choices else "command" if call.kind == "execute" else "write"
    is_plain = all(word == option.option_id for word, option in choices.items())
    meanings = [] if is_plain else ["; ".join(f"{word}: {option.name}" for word, option in choices.items())]
    return Approval(
        id=call.id,
        kind=kind,
        summary="\n".join([call.details(), *meanings]),
        diff="".join(each.diff for each in call.diffs) or None,
        options=[word for word in choices if word not in ("yes", "no")],
    )


def chosen(answer: Answer, options: Options) -> schema.PermissionOption | None:
    """None if the agent offers nothing that means it. A plain yes never grants a lasting permission."""
    choices = _choices(options)
    if answer.option:
        return choices[answer.option]
    if answer.approved:
        return choices.get("yes") or choices.get("keep")
    feedback = next((option for option in options if answer.note and option.option_id == FEEDBACK), None)
    return feedback or choices.get("no") or choices.get("restore") or choices.get("never")


def _choices(options: Options) -> dict[str, schema.PermissionOption]:
    """Each option under the word that picks it. Some agents file "always ..." under a one-time kind."""
    choices: dict[str, schema.PermissionOption] = {}
    for option in sorted(options, key=lambda option: "always" in option.option_id.lower()):
        if option.option_id != FEEDBACK:
            word = option.option_id if option.option_id in _OUR_WORDS else _WORDS[option.kind]
            choices[str(len(choices) + 1) if word in choices else word] = option
    return choices
