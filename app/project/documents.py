"""Which files are prose for people, and so no input of the code."""

import re
from pathlib import PurePosixPath

from .ignore import is_test_path

MARKUP = (".md", ".markdown", ".rst", ".adoc")
KNOWN_DOCUMENT = re.compile(
    r"(?i)(readme|changelog|changes|history|news|authors|contributors|contributing|licen[cs]e|copying|notice)"
    r"(\.(md|markdown|rst|adoc|txt))?"
)
_DOCUMENT_FOLDERS = ("docs", "doc", ".github")


def is_document(path: str) -> bool:
    """Markup among the sources or the tests may be a template or a fixture."""
    file = PurePosixPath(path)
    is_in_place = len(file.parts) == 1 or file.parts[0] in _DOCUMENT_FOLDERS
    is_prose = KNOWN_DOCUMENT.fullmatch(file.name) or (file.suffix in MARKUP and is_in_place)
    return bool(is_prose) and not is_test_path(path)
