"""A request, reduced to the words that say what is wanted."""

import re

_MOST_CHARACTERS = 4000
"""What is wanted is said at the start or the end. Between them is pasted output."""
_EARLIER = "\n(The task before was: "
_POLITE = re.compile(
    r"^(?:(?:please|now|also|then|and|ok|okay|(?:can|could|would|will) you|let's|i (?:want|need) (?:you )?to)"
    r"\b[\s,]*)+",
    re.I,
)
_CONDITION = re.compile(
    r"""
      (?:\bnot|n't|\bnever|\bwithout|\bavoid)\s+(?:\w+\s+)?
      (?:chang|modif|edit|touch|updat|delet|remov|skip|break|weaken|rewrit|adjust|alter)\w*[^.,;\n]{0,40}?test\S*
    | (?:\band|[.,;])\s+(?:please\s+)?(?:make\s+sure|ensure|check|verify)\b[^.\n]{0,40}\b(?:pass\w*|green)
    | \bkeep(?:ing)?\b[^.\n]{0,30}\b(?:passing|green)
    | \b(?:tests?|suite)\s+(?:(?:must|should)\s+)?still\s+pass\w*
    | \bleave\s+the\s+tests\s+\w+
    """,
    re.VERBOSE,
)


def following(request: str, last_task: str) -> str:
    """A follow-up, with the task that it follows quoted for the model."""
    return f"{request}{_EARLIER}{' '.join(own_words(last_task).split())})"


def own_words(task: str) -> str:
    return re.sub(rf"{re.escape(_EARLIER)}.*\)", "", task)


def unpolite(task: str) -> str:
    text = own_words(task).strip()
    if len(text) > 2 * _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]}\n{text[-_MOST_CHARACTERS:]}"
    return _POLITE.sub("", text)


def normalized(task: str) -> str:
    """In lower case, without conditions such as "do not change the tests", which ask for nothing."""
    return _CONDITION.sub("", unpolite(task).lower())
