"""What a request says about the tests, linters and type checkers."""

import re

from .wording import normalized

_FAILING_TESTS = re.compile(
    r"\b(?:tests?|test_\S+|suite|pytest|ci|specs?)\b[^.\n]{0,30}\b(?:fail\w*|red|broken|pass|green|hangs?)\b"
    r"|\b(?:failing|broken|red|failed)\b[^.\n]{0,20}\b(?:tests?|test_\S+|suite|specs?)\b"
    r"|\bfix (?:all )?(?:the |my )?tests?(?:\b|_)"
)
_NEW_TEST = re.compile(r"(?:add|create|write) (?:an? |some )?(?:\w+ ){0,2}tests?\b")
_GENERIC = re.compile(
    r"fix|debug|repair|run|make|get|find|the|a|an|this|that|it|them|my|our|all|some|is|are|in|to|so|do|does|n?t"
    r"|doesn|don|and|not|now|again|please|bugs?|errors?|issue|problem|code|cause|t?here|something|wrong|unit"
    r"|broken|fail\w*|red|pass\w*|green|hangs?|suite|pytest|ci|specs?|\S*test\S*|work(ing)?|can|you|sure"
    r"|(re)?try(ing)?|keep|once|one|more|time|another|different\w*|way|approach|else|still|no(pe)?|did|didn|ok"
)
_EXPECTATIONS = re.compile(
    r"\b(?:update|change|adjust|rewrite|correct|remove|delete|skip) "
    r"(?:(?:the|its|their|that|this|any|all|affected|related|existing|old|failing|flaky|\w+ in) )*\S*test"
    r"|\btest\S* (?:\w+ )?(?:is|are) (?:wrong|outdated|stale|out of date)|\band (?:its|their|the) tests?\W*$"
)
_NEW_BEHAVIOUR = re.compile(
    r"\b(instead of|rather than|no longer|should now"
    r"|(?:change|set|raise|lower|update|increase|decrease|reduce|bump)\b.{1,200}\bto)\b"
)
_STATIC = {
    "lint": re.compile(r"\b(lint\w*|ruff|eslint|clippy|vet|ci)\b"),
    "type": re.compile(r"\b(mypy|tsc|type errors?|type checker|ci)\b"),
}


def is_about_failing_tests(request: str) -> bool:
    return bool(_FAILING_TESTS.search(normalized(request))) and not _NEW_TEST.match(normalized(request))


def says_nothing_else(request: str) -> bool:
    """Whether it says no more than that something fails, and which file or test."""
    words = re.findall(r"\S*test\S*|\w+", re.sub(r"\S+\.\w{1,4}\b", " ", normalized(request)))
    return all(_GENERIC.fullmatch(word) for word in words)


def asks_for_failing_test(request: str) -> bool:
    return bool(_NEW_TEST.match(normalized(request)) and re.search(r"\b(fail|reproduc)", normalized(request)))


def asks_to_change_tests(request: str) -> bool:
    return bool(_EXPECTATIONS.search(normalized(request)))


def states_new_behaviour(request: str) -> bool:
    """Whether the tests' expectations must follow, and the user has not said to leave them."""
    text = normalized(request)
    forbids = re.search(
        r"(\bnot|n't|\bnever|\bwithout|\bleave)\b[^.\n]{0,40}\btests?\b", request[:8000].lower()
    )
    return bool(_NEW_BEHAVIOUR.search(text)) and not forbids and not is_about_failing_tests(request)


def static_checks_to_fix(request: str) -> set[str]:
    """The kinds of check, `lint` or `type`, whose findings the task is to remove."""
    text = normalized(request)
    is_fixing = re.search(r"\b(fix|resolve|clean|pass|fail|complain|satisfy)", text)
    return {kind for kind, named in _STATIC.items() if is_fixing and named.search(text)}
