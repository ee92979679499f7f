"""The parts of a request that have a syntax: paths, names written as code, and `/` commands."""

import re

_ROUTE = r"(?:\([\w.-]+\)|\[{1,2}[\w.-]+\]{1,2})"
"""A web framework's folder or file, as in `app/(shop)/[id].tsx`."""
_PATH = re.compile(
    rf"(?<![\w/.:-])@?((?:(?:[\w.-]+|{_ROUTE})/)*"
    rf"(?:(?:[\w-][\w.-]*|(?<=/){_ROUTE}|(?<=/)\+\w+)\.[A-Za-z]\w{{0,5}}|Makefile|Dockerfile))(?![\w(])",
    re.ASCII,  # In Chinese or Japanese, no space stands between a path and the next word.
)
_CODE_BLOCK = re.compile(r"^(`{3,})[^`\n]*\n.*?^\1[ \t\r]*$", re.MULTILINE | re.DOTALL)
_LONGEST_WORD = 300


def own_words(request: str) -> str:
    """Without its code blocks, which quote a file or a log. An editor sends a file's text in one."""
    return _CODE_BLOCK.sub("", request)


def paths_in(text: str) -> list[str]:
    """Words that look like file names. They need not exist."""
    return list(dict.fromkeys(_PATH.findall(_without_long_words(text))))


def names_in(text: str) -> list[str]:
    """Words that could be identifiers."""
    return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", _without_long_words(text), re.ASCII)))


def code_names_in(text: str) -> list[str]:
    """Those of `names_in` that are written as code: `quoted`, called(), snake_case or camelCase."""
    marked = set(re.findall(r"\b\w+(?=[(`])", _without_long_words(text), re.ASCII))
    return [name for name in names_in(text) if name in marked or re.search(r"_|[a-z][A-Z]", name)]


def slash_command(request: str, name: str) -> str | None:
    """What follows `/name`, or None for any other request."""
    word, *rest = request.split(maxsplit=1) or [""]
    return "".join(rest).strip() if word.lower() == f"/{name}" else None


def _without_long_words(text: str) -> str:
    """Pasted data would make the patterns slow."""
    return re.sub(rf"(?<![!-~])[!-~]{{{_LONGEST_WORD},}}", " ", text)
