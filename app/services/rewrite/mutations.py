"""Edits of one line that need no model: the usual slips in a comparison, a bound, a name or a guard."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

from ...project.syntax import language_of, without_comments
from .functions import Function

_PAIRS = (
    ("<", "<="),
    (">", ">="),
    ("<", ">"),
    ("<=", ">="),
    ("==", "!="),
    ("===", "!=="),
    ("and", "or"),
    ("&&", "||"),
    ("||", "??"),
    ("+", "-"),
    ("+=", "-="),
    ("=", "+="),
    ("/", "//"),
)
_WORDS = (
    ("True", "False"),
    ("true", "false"),
    ("min", "max"),
    ("any", "all"),
    ("some", "every"),
    ("int", "round"),
    ("floor", "round"),
    ("floor", "ceil"),
    ("indexOf", "lastIndexOf"),
    ("match", "search"),
    ("break", "continue"),
)
_VALUE = r"[A-Za-z_][\w.]*(?:\([^()]*\)|\[[^\[\]]*\])?"
_PYTHON = (
    # An empty value is taken for a missing one.
    (r"\b(if|elif|while|and|or) ([\w.]+)\.get\(([^(),]+)\)(?=:| and | or )", r"\1 \3 in \2"),
    (rf"\b(if|elif|while|and) ({_VALUE})(?=:| and | or | else )", r"\1 \2 is not None"),
    (rf"\bnot ({_VALUE})(?=:| and | or | else )", r"\1 is None"),
    (rf"(= |return )({_VALUE}) or (?=\S)", r"\1\2 if \2 is not None else "),
    (r" is not None\b", ""),
    # A key may be missing.
    (r"\b(if|elif|while|and|or|not) ([\w.]+)\[([^\[\]:]+)\](?=:| and | or )", r"\1 \2.get(\3)"),
    (r"(?<= )not (?=\w|\()", ""),
)
_JAVASCRIPT = (
    (rf"\bif \(({_VALUE})\)", r"if (\1 != null)"),
    (rf"!({_VALUE})(?=\)| [&|])", r"\1 == null"),
)
_BOUNDS = (
    (r" [-+] 1\b(?!\.)", ""),
    (r"(\blen\([^()]*\)|\.length\b)", r"\1 - 1"),
    (r"(\brange\((?:[^()]|\([^()]*\))*)\)", r"\1 + 1)"),
)
_PATTERNS = (
    (r"(\\[dws]|[\])])\*(?=.*[\"'/])", r"\1+"),
    (r"(\\[dws]|[\])])\+(?=.*[\"'/])", r"\1*"),
    (r"\$(?=[\"'])", r"\\Z"),
)
_ROWS = (
    *((f" {re.escape(old)} ", f" {new} ") for pair in _PAIRS for old, new in (pair, pair[::-1])),
    *((rf"\b{old}\b", new) for pair in _WORDS for old, new in (pair, pair[::-1])),
    *_BOUNDS,
    *_PATTERNS,
)
_LIKE_NAMES = 3
_METHODS = [
    sorted(name for name in dir(kind) if not name.startswith("_"))
    for kind in (str, list, dict, set, deque, datetime, Path, re.Pattern)
]
_PLAIN_VALUE = re.compile(
    r"""(?:==|\bis|[(,]) *(None|null|undefined|[Ff]alse|[Tt]rue|0|0\.0|\[\]|\{\}|""|'')\)?;?$"""
)


def mutations(function: Function, rows: Sequence[int]) -> Iterator[str]:
    """The function's code with one of these rows changed. The commonest kinds of slip come first."""
    lines, bare = function.code.split("\n"), without_comments(function.path, function.code)
    for kind in (_operators, _methods, _numbers, _names):
        for row in rows:
            if lines[row].startswith(bare[row]):
                comment = lines[row].removeprefix(bare[row])
                for new in dict.fromkeys(kind(function, bare[row])):
                    yield "\n".join([*lines[:row], new + comment, *lines[row + 1 :]])


def guards(function: Function, row: int, assertion: str) -> Iterator[str]:
    """The function with an early return at `row`, for an empty argument, of the value that is asserted."""
    lines, wanted = function.code.split("\n"), _PLAIN_VALUE.search(assertion)
    head = re.search(r"\((.*)", " ".join(lines[:row]).partition(function.definition.short_name)[2])
    if not wanted or not head or row >= len(lines):
        return
    indent = lines[row].removesuffix(lines[row].lstrip())
    for name in dict.fromkeys(re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)", head[1].partition('"""')[0])):
        if language_of(function.path) == "python":
            tests = [f"{name} is None", f"not {name}"]
            added = [f"{indent}if {test}:\n{indent * 2}return {wanted[1]}" for test in tests]
        else:
            tests = [f"{name} == null", f"{name}.length === 0", f"!{name}"]
            added = [f"{indent}if ({test}) return {wanted[1]};" for test in tests]
        yield from ("\n".join([*lines[:row], each, *lines[row:]]) for each in added)


def _operators(function: Function, line: str) -> Iterator[str]:
    own = _PYTHON if language_of(function.path) == "python" else _JAVASCRIPT
    for pattern, replacement in (*own, *_ROWS):
        for match in re.finditer(pattern, line):
            yield _with(line, match, match.expand(replacement))


def _methods(function: Function, line: str) -> Iterator[str]:
    """Another method of the same common type that is spelt much alike, such as `rsplit` for `split`."""
    for match in re.finditer(r"(?<=\.)\w+(?=\()", line) if language_of(function.path) == "python" else ():
        for names in (each for each in _METHODS if match[0] in each):
            for name in get_close_matches(
                match[0], [each for each in names if each != match[0]], _LIKE_NAMES
            ):
                yield _with(line, match, name)


def _numbers(function: Function, line: str) -> Iterator[str]:
    for match in re.finditer(r"(?<![\w.\\])\d{1,4}(?![\w.])", line):
        for number in (int(match[0]) + 1, int(match[0]) - 1):
            yield _with(line, match, str(number))


def _names(function: Function, line: str) -> Iterator[str]:
    """Another variable of the function, or another attribute of the file, that is spelt much alike.

    An attribute may also be spelt like the function, whose body was copied from its neighbour.
    """
    attributes = set(re.findall(r"\.([A-Za-z_]\w*)", function.text))
    uses = Counter(re.findall(r"""(?<![\w."'])[a-z_]\w*(?![\w("'])""", function.code))
    assigned = re.findall(r"(\w+)(?=[,:)]| = | in )", function.code)
    variables = {name for name in assigned if uses[name] > 1}
    for match in re.finditer(r"(?<![\w\"'])[A-Za-z_]\w*", line):
        is_attribute = line[: match.start()].endswith(".")
        if is_attribute or match[0] in variables:
            others = sorted((attributes if is_attribute else variables) - {match[0]})
            alike = get_close_matches(match[0], others, _LIKE_NAMES, 0.6 if is_attribute else 0.4)
            own = (
                get_close_matches(function.definition.short_name, others, _LIKE_NAMES) if is_attribute else []
            )
            yield from (_with(line, match, name) for name in (*own, *alike))


def _with(line: str, match: re.Match[str], text: str) -> str:
    return line[: match.start()] + text + line[match.end() :]
