"""Proof that a git command only reads. A repository's own configuration can make git run anything."""

import os
import re
import subprocess
from pathlib import Path

from ..git_layout import own_repository
from ..ignore import is_secret
from .environment import command_environment, find_program
from .reading import Options, Reader, Unproven

_SUMMARIES = "stat shortstat numstat name-only name-status no-patch"
_DIFF = f"{_SUMMARIES} patch unified= color no-color word-diff diff-filter= no-ext-diff"
_LOG = Options(
    "0123456789ipsw",
    "nSGU",
    f"{_DIFF} oneline graph decorate all reverse follow merges no-merges first-parent abbrev-commit"
    " format= pretty date= since= until= author= grep= max-count=",
)
_ACTIONS = {
    "status": Options("sbuz", long="short branch porcelain untracked-files ignored"),
    "diff": Options("bMpw", "U", f"{_DIFF} cached staged check quiet exit-code"),
    "log": _LOG,
    "show": _LOG,
    "blame": Options("esw", "L"),
    "ls-files": Options("cdmosz", long="cached deleted modified others exclude-standard"),
    "rev-parse": Options("q", long="abbrev-ref short verify show-toplevel is-inside-work-tree"),
    "branch": Options("arv", long="all remotes list show-current verbose"),
    "tag": Options("l", long="list"),
}
_HARMLESS_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks"
    r"|autocrlf|eol|safecrlf|quotepath|hookspath|longpaths|worktree)|(user|branch|color|pull|push|init|gc|lfs)\..*"
    r"|remote\..*\.(url|pushurl|fetch|push|tagopt|gh-resolved)|(commit|tag)\.gpgsign"
    r"|extensions\.(objectformat|worktreeconfig|relativeworktrees)|submodule\.(active|.*\.(url|active|branch))"
)
_TIMEOUT_SECONDS = 3


def require_git_reads(arguments: list[str], reader: Reader) -> None:
    action, *rest = arguments[1 if arguments[:1] == ["--no-pager"] else 0 :] or [""]
    if action not in _ACTIONS:
        raise Unproven(f"`git {action}` is not known to be read-only")
    operands, given = _ACTIONS[action].operands(f"git {action}", rest)
    if action in ("branch", "tag") and operands:
        raise Unproven(f"it may create a {action}")
    for operand in operands:
        reader.require_content(operand)
        reader.require_content(operand.rpartition(":")[2])
    repository = own_repository(reader.root)
    top = repository.top if repository else reader.root
    for folder in reader.folders:
        _require_harmless_repository(folder, top, reader.root)
    tracked = _tracked(top, reader.root)
    summarised = not given.keys().isdisjoint(_SUMMARIES.split())
    if given.keys() & {"p", "U", "patch", "unified", "word-diff", "check"} or (
        action in ("diff", "show") and not summarised
    ):
        _require_no_secrets(tracked, reader.root)
        if top != reader.root:
            _require_only_the_workspace(action, operands, reader.root)


def _tracked(top: Path, root: Path) -> list[str]:
    """Git runs in each submodule too, so their settings must be harmless as well."""
    entries = [entry.partition("\t") for entry in _git(root, top, "ls-files", "--stage", "-z").split("\0")]
    for about, _, path in entries:
        if about.startswith("160000") and os.path.lexists(top / path / ".git"):
            _require_harmless_repository(top / path, top / path, root)
            _tracked(top / path, root)
    return [path for _, _, path in entries]


def _require_only_the_workspace(action: str, operands: list[str], root: Path) -> None:
    """In a subfolder, git shows the text of the whole repository's files unless it is given paths."""
    if action == "diff" and not operands:
        is_confined = not _git(root, root, "status", "--porcelain", "-uno", "--", ":/", ":(exclude).")
    else:
        names_a_path = bool(operands) and os.path.lexists(root / operands[-1])
        is_confined = names_a_path and not any(":" in operand for operand in operands)
    if not is_confined:
        raise Unproven("it may show files outside the workspace")


def _require_no_secrets(tracked: list[str], root: Path) -> None:
    history = _git(root, root, "log", "--all", "--format=", "--name-only", "--no-renames", "-z")
    names = {*tracked, *history.split("\0")}
    if secret := next((name for name in names if name and is_secret(name.strip())), None):
        raise Unproven(f"it may show {secret.strip()}, which may hold secrets")


def _require_harmless_repository(folder: Path, expected: Path, root: Path) -> None:
    places = _git(root, folder, "rev-parse", "--show-toplevel", "--git-path", "hooks/post-index-change")
    top, _, hook = places.rstrip("\n").partition("\n")
    if Path(top).resolve() != expected:
        raise Unproven("it would run in another git repository than the workspace's")
    if os.path.lexists(folder / hook):
        raise Unproven("the repository has a git hook that would run")
    fields = _git(root, folder, "config", "--list", "--name-only", "--show-scope", "-z").split("\0")
    for scope, name in zip(fields[::2], fields[1::2], strict=False):
        if scope in ("local", "worktree") and not _HARMLESS_SETTING.fullmatch(name):
            raise Unproven(f"the repository's git setting {name} may run a program")


def _git(root: Path, folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            [find_program("git", root, root) or "git", *arguments],
            cwd=folder,
            env=command_environment(root, root),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise Unproven("no git repository could be inspected here") from error
    return os.fsdecode(done.stdout)
