"""Says what a command did in git, from the repository's state before and after it."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .git_layout import submodules_in
from .git_process import run_git

# A line of HEAD's reflog, as "commit's id, reason", and what it means.
_MOVES = (
    (r"(\w+) commit \(amend\): (.*)", r"Amended the last commit, now \1: \2"),
    (r"(\w+) (?:commit|cherry-pick|revert)(?: \(.*?\))?: (.*)", r"Committed \1: \2"),
    (r"\w+ checkout: moving from (\S+) to (?!\1$)(\S+)", r"Switched to \2"),
    (r"(\w+) merge (.+?): .*", r"Merged \2, which gave \1"),
    (r"(\w+) (?:rebase|pull).*\(finish\): returning to refs/heads/(.*)", r"Rebased \2, now at \1"),
    (r"(\w+) pull[^(]*: (?:Fast-forward|Merge made).*", r"Pulled, which gave \1"),
    (r"\w+ rebase.*\(abort\): .*", "Gave up the rebase"),
    (r"(\w+) reset: moving to (?!HEAD$).*", r"Reset to \1"),
)
_KINDS = {"refs/heads/": "branch", "refs/tags/": "tag"}


@dataclass(frozen=True)
class GitState:
    refs: list[str]
    moves: list[str]
    """HEAD's reflog, the oldest first."""
    stashes: list[str]


def git_states(root: Path) -> dict[Path, GitState]:
    """The states of the workspace's submodules, and then of its own repository."""
    if not shutil.which("git"):
        return {}
    return {place: _state(place) for place in (*reversed(submodules_in(root)), root)}


def git_work_since(root: Path, earlier: dict[Path, GitState]) -> list[str]:
    """One sentence for each thing that was done."""
    sentences = []
    for place, before in earlier.items():
        where = "" if place == root else f"In {place.relative_to(root).as_posix()}: "
        deeds = _deeds(before, _state(place)) if place.is_dir() else ()
        sentences += [f"{where}{deed.rstrip('.')}." for deed in deeds]
    return sentences


def _state(place: Path) -> GitState:
    def lines(*arguments: str) -> list[str]:
        return (run_git(place, *arguments) or b"").decode(errors="replace").splitlines()

    reflog = ("log", "--walk-reflogs", "--no-show-signature")
    return GitState(
        refs=lines("for-each-ref", "--format=%(refname)", *_KINDS),
        moves=lines(*reflog, "--format=%h %gs", "HEAD", "--")[::-1],
        stashes=lines(*reflog, "--format=%h", "refs/stash", "--"),
    )


def _deeds(before: GitState, after: GitState) -> Iterator[str]:
    created = sorted(set(after.refs) - set(before.refs))
    yield from (f"Stashed changes as {each}" for each in after.stashes if each not in before.stashes)
    yield from (f"Created the {_named(ref)}" for ref in created)
    for move in after.moves[len(before.moves) :]:
        said = (found.expand(words) for pattern, words in _MOVES if (found := re.fullmatch(pattern, move)))
        deed = next(said, "")
        if deed and f"refs/heads/{deed.removeprefix('Switched to ')}" not in created:
            yield deed
    yield from (f"Deleted the {_named(ref)}" for ref in sorted(set(before.refs) - set(after.refs)))
    yield from (f"Took {each} off the stash" for each in before.stashes if each not in after.stashes)


def _named(ref: str) -> str:
    prefix = next(filter(ref.startswith, _KINDS))
    return f"{_KINDS[prefix]} {ref.removeprefix(prefix)}"
