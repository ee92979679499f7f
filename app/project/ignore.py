"""The one filter that decides which files the index, list, find and grep may see."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from ..core.paths import own_folders
from ..core.secrets import is_source
from ..core.translations import LANGUAGE, is_translation
from .git_layout import nearest_repository, repository_at
from .global_ignore import global_ignore_file

_NEVER = frozenset(
    {".git", ".hg", ".svn", "node_modules", "__pycache__", "site-packages", "chroma_db", ".DS_Store"}
    | {".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints"}
)
# A folder that holds one of these is an environment or a cache, whatever it is called.
_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
_SECRET_FOLDERS = frozenset({".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store"})
_VAULTS = frozenset({"secrets", ".secrets"})
_SECRET_NAME = re.compile(
    r"""\.env(?:rc)?(?:[._~-].*)? | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token)
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^.]*)?(?:\.(?:bak|old))? | \.\w+_history | \.?credentials
    | (?:\.?secrets?|\.?credentials|client_secret.*|service[_-]?account.*key.*)\.(?:json|ya?ml|toml|ini)
    | service[_-]?account\.json | .*\.tfstate\.backup | \.dev\.vars(?:\..*)?
    | (?:.*[._-])?(?:token|password|passwd|secret|api[_-]?key)\.(?:json|txt|pickle)
    | \.(?:token|password|secrets?)
    | .*\.(?:env|pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfvars)""",
    re.VERBOSE | re.DOTALL,
)
_DESIGN_OR_SCREEN = re.compile(
    r"""(?:^|/)(?:themes?|styles?|design(?:[_-]?(?:system|tokens))?)/(?:[^/]+/)?(?:[^/]*[._-])?token\.json$
    | (?:^|[/._-])(?:design|theme|style|colou?rs?|spacing|size|sizing|fonts?|typography|border|radius|shadow
        |motion|animation|breakpoint|opacity|elevation|layout|semantic|dark|light)[._-]token\.json$
    | (?:^|[/._-])(?:change|forgot|forgotten|reset|recover|confirm|update|set)[._-]password\.json$
    | (?:^|/)(?:templates|e?mails?)/(?:[^/]+/)?(?:change|forgot|reset)[._-]password\.txt$""",
    re.VERBOSE,
)
_TEMPLATES = (".example", ".sample", ".template", ".dist")
_TEST_PATH = re.compile(
    r"(?:^|/)(?:(?:tests?|__tests__|specs?|testdata)/|(?:test_[^/]*|tests?\.\w+|conftest\.py)$)"
    r"|(?:[._](?:test|tests|spec)|[a-z0-9]Tests?)\.\w+$"
)
_MAX_RULE_BYTES = 1_000_000


def is_secret(path: str) -> bool:
    """Whether the name is one under which keys and passwords are kept."""
    *folders, name = path.replace("\\", "/").lower().split("/")
    in_docker = name == "config.json" and folders[-1:] == [".docker"]
    if in_docker or not _SECRET_FOLDERS.isdisjoint([*folders, name]):
        return True
    # A package may be called `secrets` too.
    in_secrets = (
        not _VAULTS.isdisjoint(folders) and not is_source(name) and not name.endswith((".md", ".rst"))
    )
    is_named = bool(_SECRET_NAME.fullmatch(name)) and not _is_interface_file(folders, name)
    return (in_secrets or is_named) and not name.endswith(_TEMPLATES)


def _is_interface_file(folders: list[str], name: str) -> bool:
    """Design tokens, or the texts of a screen. Their content is filtered like any other file's."""
    path = "/".join([*folders, name])
    if _DESIGN_OR_SCREEN.search(path):
        return True
    if name.startswith(".") or not name.endswith((".json", ".yml", ".yaml")) or not is_translation(path):
        return False
    # `i18n/credentials.json` may be the login for a translation service. `i18n/de/credentials.json` is not.
    return name.endswith("password.json") or any(re.fullmatch(LANGUAGE, folder) for folder in folders[-1:])


def is_test_path(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


@dataclass(frozen=True)
class _Rules:
    """One ignore file. Its patterns see the workspace path `p` as `prefix + p[start:]`."""

    prefix: str
    start: int
    patterns: list[tuple[re.Pattern[str], bool]]
    """The last pattern first, with whether it ignores or brings back."""
    any_pattern: re.Pattern[str]

    def verdict(self, path: str) -> bool | None:
        path = self.prefix + path[self.start :]
        if not self.any_pattern.search(path):
            return None
        for pattern, ignores in self.patterns:
            # Git judges each level alone. To GitIgnoreSpec, `!/lib` brings back all that is in `lib`,
            # even a file that a .gitignore further up hides. So only its patterns are used.
            if any(match.end() == len(path) or not match.lastgroup for match in pattern.finditer(path)):
                return ignores
        return None


def _read_rules(file: Path, prefix: str = "", start: int = 0) -> list[_Rules]:
    try:
        if file.is_symlink() or not file.is_file():
            return []
        with file.open(encoding="utf-8-sig", errors="surrogateescape") as handle:
            lines = handle.read(_MAX_RULE_BYTES).split("\n")
    except OSError:
        return []
    patterns = [pattern for line in reversed(lines) if (pattern := _compile(line))]
    either = "|".join(pattern.pattern.replace("?P<ps_d>", "?:") for pattern, _ in patterns)
    return [_Rules(prefix, start, patterns, re.compile(either))] if patterns else []


@lru_cache(maxsize=4096)
def _compile(line: str) -> tuple[re.Pattern[str], bool] | None:
    line = re.sub(r"/\*\*(/?)\s*$", r"/**/*\1", line)  # `a/**` is what is in `a`, not `a` itself.
    try:
        source, ignores = GitIgnoreSpecPattern.pattern_to_regex(line)
        return (re.compile(source), bool(ignores)) if source else None
    except (ValueError, re.error):
        return None  # Git passes over a malformed pattern too.


def _ruled_out(rules: list[_Rules], path: str) -> bool:
    for file in rules:
        if (verdict := file.verdict(path)) is not None:
            return verdict
    return False


def _outer_rules(root: Path) -> list[_Rules]:
    """The rules of the user and of the enclosing repository, unless they hide the workspace itself."""
    repository = nearest_repository(root) or repository_at(root)
    top, git_folder = repository.top, repository.common
    below = root.relative_to(top).parts
    from_top = "".join(f"{part}/" for part in below)
    users = global_ignore_file(repository)
    rules = _read_rules(git_folder / "info" / "exclude", from_top) + _read_rules(users, from_top)
    for depth in range(len(below)):
        prefix = "".join(f"{part}/" for part in below[depth:])
        rules = _read_rules(top.joinpath(*below[:depth], ".gitignore"), prefix) + rules
    if below and _ruled_out(rules, ""):
        return _read_rules(users)  # The workspace is a project of its own.
    return rules


def _own_folders(root: Path) -> set[str]:
    """Our conversations, backups and keys, should they lie inside the workspace."""
    folders = own_folders()
    return {f"{folder.relative_to(root).as_posix()}/" for folder in folders if folder.is_relative_to(root)}


def _descend(root: Path, folder: str) -> list[_Rules] | None:
    """The rules that reach `folder` from above, or None if it is hidden. It is "" or ends in a slash."""
    rules, here, own = _outer_rules(root), "", _own_folders(root)
    for part in folder.split("/")[:-1]:
        rules = _read_rules(root / here / ".gitignore", start=len(here)) + rules
        here += f"{part}/"
        marked = any(os.path.lexists(root / here / marker) for marker in _MARKERS)
        hidden = part in _NEVER or part == ".." or part.lower() in _SECRET_FOLDERS or here in own
        if hidden or marked or os.path.islink(root / here) or _ruled_out(rules, here):  # noqa: PTH114
            return None
    return rules


def is_ignored(root: Path, path: str) -> bool:
    """Whether `walk` leaves this file or folder out. It need not exist."""
    if path in ("", "."):
        return False
    if os.path.isabs(path):  # noqa: PTH117
        return True
    if os.path.isdir(root / path):  # noqa: PTH112 - Path's own test raises on a name that is too long
        return _descend(root, f"{path.rstrip('/')}/") is None
    name = path.rpartition("/")[2]
    folder = path.removesuffix(name)
    rules = _descend(root, folder)
    if rules is None or name in _NEVER or is_secret(path) or os.path.islink(root / path):  # noqa: PTH114
        return True
    return _ruled_out(_read_rules(root / folder / ".gitignore", start=len(folder)) + rules, path)


def walk(root: Path, folder: str = ".") -> Iterator[str]:
    """The visible files below `folder`: a folder's own by name, then its subfolders. No link is followed."""
    return (path for path, _ in scan(root, folder))


def scan(
    root: Path, folder: str = ".", *, with_secrets: bool = False
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Like `walk`, with each file's directory entry. `with_secrets` adds those files, ignored or not."""
    start = "" if folder in ("", ".") else f"{folder.rstrip('/')}/"
    inherited, own, base = _descend(root, start), _own_folders(root), f"{root}/"
    pending = [] if inherited is None else [(start, inherited)]
    while pending:
        here, rules = pending.pop()
        entries = _entries(base + here)
        if here and not _MARKERS.isdisjoint(entries):
            continue
        if ".gitignore" in entries:
            rules = _read_rules(root / here / ".gitignore", start=len(here)) + rules
        folders = []
        for name in sorted(entries):
            entry, path = entries[name], here + name
            if name in _NEVER:
                continue
            if entry.is_file(follow_symlinks=False):
                if with_secrets if is_secret(path) else not _ruled_out(rules, path):
                    yield path, entry
            elif _is_folder(entry) and f"{path}/" not in own:
                is_hidden = name.lower() in _SECRET_FOLDERS or _ruled_out(rules, f"{path}/")
                if not is_hidden or (with_secrets and is_secret(f"{path}/any")):
                    folders.append((f"{path}/", rules))
        pending += reversed(folders)


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32" and entry.stat(follow_symlinks=False).st_reparse_tag == 0xA0000003:
        return False  # A junction, which Python does not count as a link.
    return entry.is_dir(follow_symlinks=False)
