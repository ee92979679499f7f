"""Which checks can see a change. Only documents that nothing reads are unseen; in doubt, a check runs."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ...core.secrets import is_source
from ...project.checks.projects import package_scripts, read_text
from ...project.documents import KNOWN_DOCUMENT, is_document
from ...project.ignore import walk
from ...schemas.checks import Check
from ..mentions import names_in

_DOCUMENT_TOOLS = re.compile(
    r"(?i)prettier|dprint|deno (fmt|test)|ruff format|oxfmt|markdown|mdformat|remark|spell|typos|\bvale\b"
    r"|doc8|rstcheck|sphinx|mkdocs|mdbook|doctest|pre-commit|\bprek\b|\btox\b|\bnox\b|\bjust\b|\btask\b|turbo"
)
_CODE_LINTERS = re.compile(
    r"ruff|flake8|pylint|black|isort|mypy|pyright|eslint|biome|tsc|\bgo\b|golangci|cargo"
)
_DOCUMENT_PLUGINS = re.compile(
    r"(?i)doctest[-_]?(glob|plus|rst)|sybil|markdown[-_]?docs|codeblocks|phmdoctest|mktestdocs|pytest.examples"
    r"|eslint(/|-plugin-)(markdown|mdx)|antfu/eslint"
)
_RUNNER_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", "package.json")
_PACKAGING = ("setup.py", "conf.py")


def able_to_see(root: Path, checks: Sequence[Check], paths: Sequence[str]) -> list[Check]:
    """With no paths, nothing is known of the change, and any check may see it."""
    if not (checks and paths) or not all(map(is_document, paths)) or _is_read_by_code(root, paths):
        return list(checks)
    return [check for check in checks if _reads_documents(root, check, paths)]


def documents_named(root: Path, request: str) -> list[str]:
    """The files such as README.md that the request names without their suffix."""
    names = {name.lower() for name in names_in(request)}
    documents = (file for file in sorted(root.iterdir()) if KNOWN_DOCUMENT.fullmatch(file.name))
    return [file.name for file in documents if file.stem.lower() in names]


def _is_read_by_code(root: Path, paths: Sequence[str]) -> bool:
    """Whether a source file has a string that names a document, its folder or its suffix."""
    files = [PurePosixPath(path) for path in paths]
    names = [re.escape(name) for file in files for name in (file.name, file.stem, *file.parts[:-1])]
    names += [rf"\*?{re.escape(file.suffix)}" for file in files if file.suffix]
    either = "|".join(names)
    mention = re.compile(rf"""(["'`])(?:[^\s"'`:]*/)?(?:{either})(?:/[^\s"'`]*)?\1|go:embed.*(?:{either})""")
    sources = (path for path in walk(root) if is_source(path) and PurePosixPath(path).name not in _PACKAGING)
    return any(mention.search(read_text(root / path)) for path in sources)


def _reads_documents(root: Path, check: Check, paths: Sequence[str]) -> bool:
    folder = root / check.folder
    commands = _with_scripts(folder, check.command)
    settings = "\n".join(read_text(place / name) for place in {root, folder} for name in _RUNNER_SETTINGS)
    if _DOCUMENT_TOOLS.search(commands) or _DOCUMENT_PLUGINS.search(settings):
        return True
    marks = [mark for file in map(PurePosixPath, paths) for mark in (file.parts[0], file.suffix) if mark]
    if any(mark in commands for mark in marks):
        return True
    return check.kind != "test" and not _CODE_LINTERS.search(commands)


def _with_scripts(folder: Path, command: str) -> str:
    """The command, and the text of the package scripts, Makefile and shell scripts that it leads to."""
    scripts, texts = package_scripts(folder), [command]
    for text in texts:
        for word in re.findall(r"[\w./:*-]+", text):
            called = [name for name in scripts if name.startswith(word.rstrip("*")) and word.endswith(":*")]
            found = [scripts.get(name, "") for name in (word, *called)]
            if word == "make":
                found += [read_text(folder / name) for name in ("Makefile", "makefile", "GNUmakefile")]
            elif _is_script(word):
                found.append(read_text(folder / word))
            texts += [each for each in dict.fromkeys(found) if each and each not in texts]
    return "\n".join(texts)


def _is_script(word: str) -> bool:
    file = PurePosixPath(word)
    is_in_project = not file.is_absolute() and ".." not in file.parts
    return is_in_project and (file.suffix == ".sh" or ("/" in word and not file.suffix))
