"""What kind of request it is."""

import re

from .checks import is_about_failing_tests
from .operations import commit_request, is_command_only
from .wording import normalized

_SMALL_TALK = re.compile(
    r"(?:(?:thanks?|thank you|thx|cheers|hi|hello|hey|bye|great|nice|cool|perfect|ok|okay|yes|no|a lot"
    r"|so much|very much|that (?:works|worked|helps)|good (?:job|morning|work)|there)\b[\s,.!]*)+"
)
_QUESTION = re.compile(
    r"(?!(?:how|what) about|why (?:don't|not) )"
    r"(what|where|which|who|why|how|is|are|does|do (?:we|i|you)|explain|describe|summari[sz]e|review"
    r"|show me|tell me|when (?:is|are|do|does|did|was|will)|list (?:the|all|every)"
    r"|(?:write|give)(?: me)? an? (?:summary|overview|explanation)(?!.* (?:in|to|into) \S+\.\w))\b"
)
_THEN_WORK = re.compile(
    r"(?:\b(?:and|then|please|(?:can|could) you)|[,.?;])\s+"
    r"(?:fix|add|change|update|remove|rename|refactor|implement|correct|make|improve)\b"
)
_OF_THE_PROJECT = re.compile(
    r"\b(where|this|these|here|our|we|my|repo\w*|project|codebase|the (?:code|tests?|app|\w+ (?:function"
    r"|method|class|module|file)))\b|\w_\w|\w\(\)|\w\.\w{1,4}\b|\w/\w|[@`]"
)
_TRACEBACK = re.compile(
    r'Traceback \(most|File "[^"\n]+", line \d|^[ \t]+at .{1,300}:\d|^panic: |panicked at', re.M
)
_COSMETIC = re.compile(
    r"\b(typos?|spelling|wording|docstrings?|comments?|readme|docs|formatting|indentation)\b"
)
_FAULT = re.compile(r"\b(bug|crash|error|exception|fail|where|when|not)|n't")
_KEEPS_BEHAVIOUR = re.compile(
    r"""\b(
        without\ (chang|alter|affect)\w*\ (what|how|any|the\ (behavio|output|logic|result)|its|behavio)
      | (same|identical|keep\w*(\ the|\ its)?|preserv\w+(\ the|\ its)?)\ (behavio|output|results|values
      |logic|semantics)
      | no\ (behavio\w+|functional|logic)\ change | behaviou?r\ (\w+\ ){0,2}(same|unchanged|identical)
      | (behave|work)s?\ (exactly\ )?the\ same
    )""",
    re.VERBOSE,
)
_REFACTOR = re.compile(r"(rename|refactor|extract|inline|simplify|restructure|deduplicate|split|move|tidy)\b")
_EDIT = re.compile(
    r"(add|create|write|implement|change|update|remove|delete|replace|set|document|bump|allow|support)\b"
)
_FOLLOW_UP = re.compile(
    r"\b(the same|same (?:for|in|with|to|thing)|likewise|again|as well|too\W*$)|^(?:\w+ ){1,2}(it|that)\b"
)


def is_small_talk(request: str) -> bool:
    return len(request) < 80 and bool(_SMALL_TALK.fullmatch(request.strip().lower()))


def is_question(request: str) -> bool:
    return bool(_QUESTION.match(normalized(request))) and not _THEN_WORK.search(normalized(request))


def points_at_project(request: str) -> bool:
    return bool(_OF_THE_PROJECT.search(normalized(request)) or re.search(r"[a-z][A-Z]", request))


def has_traceback(request: str) -> bool:
    return bool(_TRACEBACK.search(request))


def is_disappointed(request: str) -> bool:
    """It says what was expected, and asks nothing."""
    text = normalized(request)
    return "?" not in text and bool(re.search(r"\b(?:(?:i|we)(?:'d| would| had)? expect|expected)", text))


def plain_route(request: str) -> tuple[str, str] | None:
    """The route and the reason for it, where the wording leaves no doubt."""
    text = re.sub(r"^in \S+,? ", "", normalized(request))
    if is_small_talk(request):
        return "chat", "it is small talk"
    if commit_request(request) is not None or is_command_only(request):
        return "editing", "it asks for a command"
    if is_question(request):
        return ("analysis", "it asks about the project") if points_at_project(request) else None
    if has_traceback(request):
        return "debugging", "it holds a traceback"
    if verb := re.match(r"(fix|debug|repair)\b", text):
        return ("editing" if is_cosmetic(request) else "debugging"), f'it starts with "{verb[0]}"'
    if _KEEPS_BEHAVIOUR.search(text) and not re.match(r"(add|create|write|implement)\b", text):
        return "refactoring", "it asks to keep the behaviour"
    for route, verbs in (("refactoring", _REFACTOR), ("editing", _EDIT)):
        if verb := verbs.match(text):
            return route, f'it starts with "{verb[0]}"'
    if is_about_failing_tests(request):
        return "debugging", "it is about failing tests"
    if text.startswith("make "):
        return "editing", 'it starts with "make"'
    return ("debugging", "it asks for a fix") if re.search(r"\bfix (it|this|that)\b", text) else None


def is_cosmetic(request: str) -> bool:
    text = normalized(request)
    return bool(_COSMETIC.search(text)) and not _FAULT.search(text)


def is_about_prose(request: str, *, is_bug: bool = False) -> bool:
    """Whether a change to comments or layout alone may be what it asks for."""
    text = request.lower()
    if _COSMETIC.search(text) or re.search(r"\b(lint|ruff|mypy|noqa|licen[cs]e|tidy)", text):
        return True
    # In a bug report, these words are what the program handles. "Fix ..." is routed by its verb alone.
    is_report = is_bug and not normalized(request).startswith("fix ")
    return not is_report and bool(re.search(r"\b(doc|format|todo|header|note|space|line)", text))


def is_follow_up(request: str) -> bool:
    return len(request) < 200 and bool(_FOLLOW_UP.search(normalized(request)))


def asks_for_the_same(request: str) -> bool:
    return is_follow_up(request) and bool(re.search(r"\b(same|likewise|again)\b", normalized(request)))


def refers_back(request: str) -> bool:
    """Looser than `is_follow_up`: the request may make no sense without what came before."""
    pronoun = r"\b(it|its|that|those|them|they|you|your)\b|^(why|and|now|also)\b"
    return is_follow_up(request) or (len(request) < 120 and bool(re.search(pronoun, request.lower())))
