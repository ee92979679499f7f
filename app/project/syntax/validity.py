"""Whether a file parses, and where it first does not."""

import json
import re
import tomllib
import warnings
from pathlib import PurePosixPath

from tree_sitter import Node

from ...core.memo import memoized
from .languages import language_of, parse, text_of

_JSON_WITH_COMMENTS = re.compile(
    r"(^|/)([tj]sconfig[^/]*|appsettings[^/]*|\.(vscode|zed)/.*|\.?(eslintrc|deno|devcontainer|turbo|biome|nx"
    r"|tslint|typedoc|rush|renovate|cspell|wrangler|oxlintrc|markdownlint|pyrightconfig|api-extractor))\.json$"
)
_NEWER_PYTHON = re.compile(r"""\s*(type\s+\w+|(async\s+)?(def|class)\s+\w+\[)|.*\b(?i:r?[ft]r?)["'].*\{""")
_CPP_GUARD = re.compile(r"^#\s*if.*__cplusplus.*\n(extern .*\s*\{|\s*\}).*\n#\s*endif", re.MULTILINE)


@memoized
def syntax_error(path: str, text: str) -> str | None:
    """The first error, as `line 3: ...`. None if there is none, or if the file's format is unknown."""
    language, suffix = language_of(path), PurePosixPath(path).suffix.lower()
    try:
        if language == "python":
            return _python_error(text)
        if language:
            return _grammar_error(language, text)
        if suffix in (".json", ".ipynb"):
            error = _json_error(text)
            return None if error and _JSON_WITH_COMMENTS.search(path) and is_loose_json(text) else error
        return _toml_error(text) if suffix == ".toml" else None
    except (RecursionError, MemoryError):
        return "line 1: it is nested too deeply to parse"


def _python_error(text: str) -> str | None:
    """The grammar forgives bad indentation, which the compiler does not."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text.encode(errors="replace").decode(), "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        # The project's Python may be newer than ours. Then only the grammar can judge.
        if _NEWER_PYTHON.match(error.text or "") and not isinstance(error, IndentationError):
            return _grammar_error("python", text)
        return f"line {error.lineno or 1}: {error.msg}"
    except ValueError as error:
        return f"line 1: {error}"
    return None


def _grammar_error(language: str, text: str) -> str | None:
    if language in ("c", "cpp"):
        # The usual `extern "C"` guard opens a brace in one #if and closes it in another.
        text = _CPP_GUARD.sub(lambda guard: "\n" * guard[0].count("\n"), text)
    root = parse(language, text + "\n").root_node
    if not root.has_error:
        return None
    # The grammar takes a bare `&` in JSX text for a broken entity. In code, `|` can stand wherever it can.
    if language in ("javascript", "tsx") and "&" in text:
        return _grammar_error(language, text.replace("&", "|")) and _described(root)
    return _described(root)


def _described(root: Node) -> str:
    node = _first_error(root)
    excerpt = text_of(node).strip().partition("\n")[0][:60]
    problem = f"missing {node.type}" if node.is_missing else f"cannot parse `{excerpt}`"
    return f"line {node.start_point[0] + 1}: {problem}"


def _first_error(node: Node) -> Node:
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return node


def _json_error(text: str) -> str | None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        return f"line {error.lineno}: {error.msg}"
    return None


def is_loose_json(text: str) -> bool:
    """JSON in which comments and trailing commas are allowed."""
    import json5

    return not json5.parse(text)[1]


def _toml_error(text: str) -> str | None:
    try:
        tomllib.loads(text)
    except ValueError as error:
        problem, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        return f"line {line[1] if line else len(text.splitlines())}: {problem}"
    return None
