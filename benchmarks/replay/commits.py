"""Chooses the commits to replay."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .clone import git, git_bytes
from .sources import is_source

MAX_FILES = 12
MAX_LINES = 300
ABSENT = "000000"
Files = dict[str, str | None]
PLAIN_MODES = {ABSENT, "100644", "100755"}
"""The other modes are symlinks and submodules, which no editing tool writes."""


@dataclass(frozen=True)
class Commit:
    id: str
    task: str
    """The commit's message, without its credits."""
    files: Files
    """The text of each changed file after the commit, or None if the commit deletes the file."""
    old_files: Files = field(default_factory=dict)
    """The same files before the commit."""
    parent: str = ""

    @property
    def sources(self) -> list[str]:
        return [path for path in self.files if is_source(path)]

    @property
    def subject(self) -> str:
        return self.task.splitlines()[0]


def choose_commits(folder: Path, count: int) -> list[Commit]:
    """The newest commits by people that have the size of one task and change only text."""
    chosen: list[Commit] = []
    log = git(folder, "log", "--no-merges", "--min-parents=1", "--format=%h %p %an", _tip(folder), "--")
    for line in log.splitlines():
        commit_id, parent, author = line.split(" ", 2)
        if "bot" in author.lower() or not _fits_one_task(folder, commit_id):
            continue
        task, texts = _task(folder, commit_id), _text_files(folder, commit_id)
        if task and texts:
            old_files, files = texts
            chosen.append(Commit(commit_id, task, files, old_files, parent))
        if len(chosen) == count:
            break
    return chosen


def _tip(folder: Path) -> str:
    """The remote's default branch comes first, so that the choice does not depend on what is checked out."""
    return git(folder, "for-each-ref", "--format=%(refname)", "refs/remotes/origin/HEAD") or "HEAD"


def _diff_fields(folder: Path, commit_id: str, form: str) -> list[str]:
    output = git(folder, "diff-tree", "-r", "-z", "--no-commit-id", "--no-renames", form, commit_id)
    return output.split("\0")[:-1]


def _fits_one_task(folder: Path, commit_id: str) -> bool:
    rows = _diff_fields(folder, commit_id, "--numstat")
    lines = 0
    for row in rows:
        added, removed, path = row.split("\t", 2)
        is_binary = added == "-"
        # Lock files are written by package managers, not by a model.
        if is_binary or "lock" in path:
            return False
        lines += int(added) + int(removed)
    return len(rows) <= MAX_FILES and lines <= MAX_LINES


def _task(folder: Path, commit_id: str) -> str:
    message = git(folder, "log", "-1", "--format=%B", commit_id, "--")
    return re.sub(r"(?im)^(co-authored|signed-off)-by:.*", "", message).strip()


def _text_files(folder: Path, commit_id: str) -> tuple[Files, Files] | None:
    """Before and after. None if there is no change, or any is more than an edit of UTF-8 text."""
    old_files: Files = {}
    files: Files = {}
    fields = _diff_fields(folder, commit_id, "--raw")
    for entry, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = entry.removeprefix(":").split()
        is_mode_only = old_blob == new_blob
        has_undecodable_name = "\N{REPLACEMENT CHARACTER}" in path
        if is_mode_only or has_undecodable_name or not {old_mode, new_mode} <= PLAIN_MODES:
            return None
        try:
            old_files[path] = None if old_mode == ABSENT else _checked_out_text(folder, old_blob, path)
            files[path] = None if new_mode == ABSENT else _checked_out_text(folder, new_blob, path)
        except UnicodeDecodeError:
            return None
    return (old_files, files) if files else None


def _checked_out_text(folder: Path, blob: str, path: str) -> str:
    """With the line endings that a checkout gives, because the result is compared with files on disk."""
    return git_bytes(folder, "cat-file", "--filters", f"--path={path}", blob).decode()
