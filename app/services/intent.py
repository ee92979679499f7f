"""What plain English in a request gives away. Whatever these patterns miss is left to the model."""

import re

COMMIT = "/commit"

_POLITE = re.compile(
    r"^(?:(?:please|now|also|then|and|ok|okay|(?:can|could|would|will) you|let's|i (?:want|need) (?:you )?to)"
    r"\b[\s,]*)+",
    re.I,
)
_SMALL_TALK = re.compile(
    r"(?:(?:thanks?|thank you|thx|cheers|hi|hello|hey|bye|great|nice|cool|perfect|ok|okay|yes|no|a lot"
    r"|so much|very much|that (?:works|worked|helps)|good (?:job|morning|work)|there)\b[\s,.!]*)+"
)
_QUESTION = re.compile(
    r"(what|where|which|who|why|when|how|is|are|does|do (?:we|i|you)|explain|describe|summari[sz]e"
    r"|show me|tell me|list|review)\b"
)
_OF_THE_PROJECT = re.compile(
    r"\b(where|this|these|here|our|we|my|repo\w*|project|codebase|the (?:code|tests?|app|\w+ (?:function"
    r"|method|class|module|file)))\b|\w_\w|\w\(\)|\w\.\w{1,4}\b|\w/\w|[@`]"
)
_TRACEBACK = re.compile(
    r'Traceback \(most recent|File ".+", line \d+|^\s+at .+:\d+|^panic: |panicked at', re.M
)
_FAILING_TESTS = re.compile(
    r"\b(?:tests?|suite|pytest|ci|specs?)\b[^.\n]{0,30}\b(?:fail\w*|red|broken|pass|green|hangs?)\b"
    r"|\b(?:failing|broken|red|failed)\b[^.\n]{0,20}\b(?:tests?|suite|specs?)\b"
    r"|\bfix (?:all )?(?:the |my )?tests?\b"
)
_COSMETIC = re.compile(
    r"\b(typos?|spelling|wording|docstrings?|comments?|readme|docs|formatting|indentation)\b"
)
_REFACTOR = re.compile(
    r"(rename|refactor|extract|inline|simplify|restructure|deduplicate|split|move|tidy|clean up)\b"
)
_EDIT = re.compile(
    r"(add|create|write|implement|change|update|remove|delete|replace|set|document|bump|make)\b"
)
_RUN = re.compile(r"(run|execute|install)\b")
_RENAME = re.compile(
    r"rename (?:the )?(?:\w+ )?`?([A-Za-z_][\w.]*)(?:\(\))?`? (?:function |method |class )?(?:in \S+ )?"
    r"to `?([A-Za-z_]\w*)(?:\(\))?`?(?: in \S+| everywhere| across the \w+| throughout)?\.?",
    re.I,
)
_FILE_OPERATION = re.compile(
    r"(?:(?:delete|remove) (?:the )?(?:file )?[@`]?(?P<path>[\w./-]+\.\w+)"
    r"|(?:move|rename) (?:the )?(?:file )?[@`]?(?P<old_path>[\w./-]+\.\w+)`? to `?(?P<new_path>[\w./-]*[\w/]))`?\.?",
    re.I,
)
_FOLLOW_UP = re.compile(
    r"\b(the same|same (?:for|in|with|to|thing)|likewise|again|as well|too)\b|^(?:\w+ ){1,2}(it|that)\b"
)
_EXPECTATIONS = re.compile(
    r"\b(?:update|change|adjust|rewrite|correct|remove|delete|skip)\b[^.\n]{0,60}\btest"
)
_WRONG_TEST = re.compile(r"\btest\S* (?:\w+ )?(?:is|are) (?:wrong|outdated|stale|out of date)")
_NEW_BEHAVIOUR = re.compile(
    r"\b(instead of|rather than|no longer|should now|(?:change|set|raise|lower)\b.+\bto)\b"
)
_NEW_DEFINITION = re.compile(
    r"\b(?:add|create|write|implement) (?:an? |another |the )?(?:new |unit )?(?:\w+(?:\(.*?\))? )?"
    r"(?:function|class|helper|tests?)\b"
)
_NEW_FILE = re.compile(
    r"\b(?:create|new|add an?|write an?|scaffold)\b[^.\n]{0,30}\b(?:file|module|script|package)\b"
)
_PATH = re.compile(
    r"(?<![\w/.:-])@?((?:[\w.-]+/)*(?:[\w-][\w.-]*\.[A-Za-z]\w{0,5}|Makefile|Dockerfile))(?![\w(])"
)


def _unpolite(request: str) -> str:
    return _POLITE.sub("", request.strip())


def _bare(request: str) -> str:
    return _unpolite(request).lower()


def is_small_talk(request: str) -> bool:
    return len(request) < 80 and bool(_SMALL_TALK.fullmatch(request.strip().lower()))


def is_question(request: str) -> bool:
    asks_for_work = re.search(r"\b(?:and|then|please) fix\b|[?.]\s+fix\b", request.lower())
    return bool(_QUESTION.match(_bare(request))) and not asks_for_work


def points_at_project(request: str) -> bool:
    return bool(_OF_THE_PROJECT.search(request.lower()) or re.search(r"[a-z][A-Z]", request))


def has_traceback(request: str) -> bool:
    return bool(_TRACEBACK.search(request))


def is_about_failing_tests(request: str) -> bool:
    return bool(_FAILING_TESTS.search(request.lower()))


def plain_route(request: str) -> tuple[str, str] | None:
    """The route and the reason for it, where the wording leaves no doubt."""
    text = _bare(request)
    if is_small_talk(request):
        return "chat", "it is small talk"
    if is_question(request):
        return ("analysis", "it asks about the project") if points_at_project(request) else None
    if has_traceback(request):
        return "debugging", "it holds a traceback"
    if verb := _REFACTOR.match(text):
        return "refactoring", f'it starts with "{verb[0]}"'
    if verb := re.match(r"(fix|debug|repair)\b", text):
        return ("editing" if _COSMETIC.search(text) else "debugging"), f'it starts with "{verb[0]}"'
    verb = _EDIT.match(text) or _RUN.match(text)
    if is_about_failing_tests(request) and (not verb or verb[0] in ("make", "run")):
        return "debugging", "it is about failing tests"
    if text == COMMIT or (verb and verb[0] != "make"):
        return "editing", f'it starts with "{verb[0] if verb else COMMIT}"'
    return None


def is_follow_up(request: str) -> bool:
    return len(request) < 200 and bool(_FOLLOW_UP.search(_bare(request)))


def is_command_only(request: str) -> bool:
    return bool(_RUN.match(_bare(request))) and not re.search(r"\b(fix|then|and)\b", request.lower())


def quoted_command(request: str) -> str | None:
    match = re.fullmatch(r"(?:please )?(?:run|execute):? `([^`]+)`\.?", request.strip(), re.I)
    return match[1] if match else None


def rename_in(request: str) -> tuple[str, str] | None:
    """The old and the new name, if a rename is all that is asked."""
    match = _RENAME.fullmatch(_unpolite(request))
    return (match[1], match[2]) if match else None


def asks_to_change_tests(request: str) -> bool:
    return bool(_EXPECTATIONS.search(request.lower()) or _WRONG_TEST.search(request.lower()))


def states_new_behaviour(request: str) -> bool:
    return bool(_NEW_BEHAVIOUR.search(request.lower())) and not is_about_failing_tests(request)


def asks_for_new_definition(request: str) -> bool:
    return bool(_NEW_DEFINITION.search(request.lower()))


def asks_for_new_file(request: str) -> bool:
    return bool(_NEW_FILE.search(request.lower()))


def is_about_static_checks(request: str) -> bool:
    return bool(
        re.search(r"\b(lint\w*|ruff|eslint|mypy|tsc|clippy|type (?:errors?|check\w*))\b", request.lower())
    )


def paths_in(request: str) -> list[str]:
    """Words that look like file names. They need not exist."""
    return list(dict.fromkeys(_PATH.findall(request)))


def names_in(request: str) -> list[str]:
    """Words that could be identifiers, without those that are part of a path."""
    words = re.findall(
        r"[A-Za-z_]\w*", re.sub(r"\S*/\S*|\S+\.(?:py|[jt]sx?|go|rs|java|rb|php|md)\b", " ", request)
    )
    return list(dict.fromkeys(words))


def code_names_in(request: str) -> list[str]:
    """Those of `names_in` that are written as code: `quoted`, called(), snake_case or camelCase."""
    marked = set(re.findall(r"\w+(?=\(|`)", request))
    return [name for name in names_in(request) if name in marked or re.search(r"_|[a-z][A-Z]", name)]


def refers_back(request: str) -> bool:
    """Looser than `is_follow_up`: the request may make no sense without what came before."""
    pronoun = re.search(r"\b(it|its|that|those|them|they|you|your)\b|^(why|and|now|also)\b", request.lower())
    return is_follow_up(request) or (len(request) < 120 and bool(pronoun))


def called_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"([A-Za-z_]\w*)\(", text)))


def file_operation(request: str) -> dict[str, str] | None:
    """`path`, and `new_path` for a move, if deleting or moving one whole file is all that is asked."""
    match = _FILE_OPERATION.fullmatch(_unpolite(request))
    return (
        {name.removeprefix("old_"): path for name, path in match.groupdict().items() if path}
        if match
        else None
    )
