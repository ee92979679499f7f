"""Records in the journal which files a command changed, and what they held before."""

import json
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ...core.scope import notify
from ...core.tokens import listed
from ..git_work import git_states, git_work_since
from ..ignore import is_ignored
from ..tracer import launch
from ..tracer.files import status
from . import git_history
from .copies import copies_folder, write_copy
from .disk import Transition, file_errors
from .git_guard import Guarded, put_back_controls
from .heartbeat import beating, changed_after_crash
from .journal import Entry, Journal
from .paths import is_outside
from .protected import has_protected_name
from .snapshots import compare_with_snapshot, take_snapshot
from .touched import EVERYTHING, Touched, skipped_folders
from .traces import has_ended, read_trace, traces_folder

MOVED_HEAD = "git:"
"""Before the id of a command that moved git's HEAD, as the step of the entry that says so."""
REFUSED = "refused:"
"""Before a command, as the step of an entry whose result names the files that it could not change."""
GIT_WORK = "git work"
"""The step of an entry whose result says, in words, what a command did in git."""
_BACKGROUND = "background-"


@dataclass(frozen=True)
class Watch:
    """How a command is watched."""

    about: str = ""
    """The command, or other text that names the files which it is expected to write."""
    planned: Collection[str] = ()
    """Files that count as the run's work even if git ignores them."""
    is_traced: bool = False
    is_sandboxed: bool = False
    may_destroy: bool = False
    """A person has approved the command as destructive, and it names git or its folder."""
    may_lose: bool = False
    """A person has allowed it to change files of which no copy can be kept."""


@dataclass(frozen=True)
class HeadMove:
    """What a commit, a merge or a checkout does not account for."""

    uncommitted: list[str]
    """Files that the run had changed, and that git does not hold."""
    authored: list[str]
    """Tests and protected files that the command may have written itself, and then committed."""


@dataclass
class CommandStep:
    """What the caller tells the journal while a command runs."""

    journal: Journal
    entry: Entry
    watch: Watch
    tracer: list[str]
    """What goes before the command's arguments."""
    _touched: Touched | None = None

    def started(self, pid: int) -> None:
        import psutil

        with suppress(psutil.Error):  # It may have ended already.
            self.entry.process = (pid, psutil.Process(pid).create_time())
            self.journal.save(self.entry)

    def ended(self) -> Touched:
        """Finds out what the command changed, and mends git's repository. A second call does nothing more."""
        if self._touched is None:
            with file_errors(self.journal.root):
                self._touched = _examine(self.journal, foreground_trace(self.journal), self.watch)
        return self._touched

    def earlier_paths(self) -> set[str]:
        """The files that the run changed before this command."""
        return {move.path for entry in self.journal.entries(self.entry.run) for move in entry.transitions}

    def moved_head(self, move: HeadMove) -> None:
        """The command made a commit, a merge or a checkout. An empty entry after its own records that."""
        step, result = f"{MOVED_HEAD}{self.entry.id}", json.dumps(asdict(move))
        self.journal.save(Entry(self.entry.run, "command", step, pending=False, result=result))

    def finished(self, result: str) -> None:
        self.entry.result = result
        self.journal.save(self.entry)


@contextmanager
def watched(journal: Journal, entry: Entry, watch: Watch) -> Iterator[CommandStep]:
    """Journal a command before it starts, and its changes when it ends."""
    shutil.rmtree(foreground_trace(journal), ignore_errors=True)
    tracer = _tracer(journal, foreground_trace(journal), watch) if watch.is_traced else []
    if not watch.is_traced:
        take_snapshot(journal, _guard(journal, foreground_trace(journal)).folder)
    in_git = git_states(journal.root) if "git" in watch.about else {}
    journal.save(entry)
    step = CommandStep(journal, entry, watch, tracer)
    try:
        with beating(journal):
            yield step
    finally:
        touched = step.ended()
        with file_errors(journal.root):
            _record(journal, entry, touched, watch)
        if deeds := git_work_since(journal.root, in_git):
            journal.save(Entry(entry.run, "command", GIT_WORK, pending=False, result=" ".join(deeds)))


def recover(journal: Journal, entry: Entry) -> None:
    """For a command during which we were killed. What changed after that may be the user's own work."""
    watch = Watch(is_traced=foreground_trace(journal).exists())
    touched = _examine(journal, foreground_trace(journal), watch)
    later = {path for path in touched.originals if changed_after_crash(journal, path)}
    if watch.is_traced:
        touched.unsure |= later
    else:
        touched.originals = {path: old for path, old in touched.originals.items() if path not in later}
    _record(journal, entry, touched, watch)


def background_tracer(journal: Journal) -> list[str]:
    """For a process that outlives its step. What it changes belongs to no run."""
    return _tracer(journal, traces_folder(journal) / f"{_BACKGROUND}{uuid.uuid4().hex[:12]}", Watch())


def mend_after_background(journal: Journal) -> None:
    """Only git's repository. The user hears of the rest from `settle_background`, in their next task."""
    for folder in filter(has_ended, traces_folder(journal).glob(f"{_BACKGROUND}*")):
        _examine(journal, folder, Watch(is_traced=True, is_sandboxed=True))


def settle_background(journal: Journal) -> None:
    """Keeps plain copies of what ended background processes overwrote. Undo would remove a server's data."""
    for folder in filter(has_ended, traces_folder(journal).glob(f"{_BACKGROUND}*")):
        touched = _examine(journal, folder, Watch(is_traced=True, is_sandboxed=True))
        earlier = [(path, old) for path, old in touched.originals.items() if old]
        for path, version in (*touched.displaced, *earlier):
            write_copy(journal, folder.name, path, version)
        journal.save()
        shutil.rmtree(folder)
        folder.with_suffix(".json").unlink(missing_ok=True)
        _tell(touched)
        if earlier:
            paths, copies = listed([path for path, _ in earlier], 5), copies_folder(journal, folder.name)
            notify(f"A background process changed {paths}. The earlier versions are in {copies}.")


def foreground_trace(journal: Journal) -> Path:
    """For the command that holds the writers' lock."""
    return traces_folder(journal) / "foreground"


def _tracer(journal: Journal, folder: Path, watch: Watch) -> list[str]:
    with file_errors(journal.root):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    guarded = _guard(journal, folder)
    skipped = skipped_folders(journal.root, guarded.top)
    outer = list(filter(is_outside, (guarded.top, guarded.folder)))
    return launch.tracer_arguments(journal.root, folder, skipped, outer=outer, may_lose=watch.may_lose)


def _guard(journal: Journal, trace: Path) -> Guarded:
    with file_errors(journal.root):
        guarded = Guarded.find(journal.root)
        guarded.save(trace)
    return guarded


def _mend_git(journal: Journal, guarded: Guarded, touched: Touched, watch: Watch) -> None:
    originals = suspects = touched.originals
    if not watch.is_traced:
        # The change may be the user's. A sandbox with no tracer lets a command write only git's config.
        suspects = {
            path: originals[path] for path in originals if path.endswith("/config") and "git" in watch.about
        }
    if watch.is_sandboxed and put_back_controls(journal, guarded, suspects):
        touched.mended.append("The command changed git's hooks or config, which were put back.")
    may_drop_stashes = "stash" in watch.about
    if not watch.may_destroy and git_history.put_back_history(journal, guarded, originals, may_drop_stashes):
        touched.mended.append("The command destroyed some of git's history, which was put back.")


def _examine(journal: Journal, trace: Path, watch: Watch) -> Touched:
    guarded = Guarded.load(trace)
    if watch.is_traced:
        touched = read_trace(journal, trace)
    else:
        touched = compare_with_snapshot(journal, watch.about, guarded.folder)
    _mend_git(journal, guarded, touched, watch)
    originals = touched.originals
    in_git = set(filter(guarded.git_folder_of, originals))
    unmended = (path for path in in_git if watch.may_destroy or guarded.git_folder_of(path) != guarded.folder)
    for_undo = git_history.for_undo(journal.root, guarded, {path: originals[path] for path in unmended})
    return replace(
        touched,
        originals={path: old for path, old in originals.items() if path not in in_git or path in for_undo},
        unsure=touched.unsure - in_git,
        displaced=[(path, old) for path, old in touched.displaced if path not in in_git],
    )


def _record(journal: Journal, entry: Entry, touched: Touched, watch: Watch) -> None:
    """A command's changes to ignored files and outside the workspace get an entry that is not in the diff."""
    root, ignored = journal.root, Entry(entry.run, "ignored", pending=False)
    entry.conflicts, entry.folders, entry.pending = [], sorted(touched.folders), False
    for path, version in touched.displaced:
        write_copy(journal, entry.run, path, version)
    for move in _transitions(journal, entry.run, touched):
        is_guarded = move.path in watch.planned or has_protected_name(move.path)
        is_work = not is_outside(move.path) and (is_guarded or not is_ignored(root, move.path))
        owner = entry if is_work or entry.kind == "check" else ignored
        # Source code gets a new time when it is put back, so that what was built from it is built again.
        owner.transitions.append(_timeless(move) if is_work else move)
        owner.conflicts += [move.path] if move.path in touched.unsure else []
    entry.conflicts += touched.uncovered
    others = [ignored] if ignored.transitions else []
    if touched.refused and entry.kind == "command":
        result = listed(touched.refused, 5)
        others.append(Entry(entry.run, "command", REFUSED + watch.about, pending=False, result=result))
    journal.save(entry, *others)
    if entry.kind == "check" and not entry.transitions:
        journal.drop(entry)
    shutil.rmtree(foreground_trace(journal), ignore_errors=True)
    _tell(touched)


def _timeless(move: Transition) -> Transition:
    before, after = (each and replace(each, modified=None) for each in (move.before, move.after))
    return Transition(move.path, before, after)


def _transitions(journal: Journal, run: str, touched: Touched) -> Iterator[Transition]:
    room = launch.MAX_BYTES
    for path, old in sorted(touched.originals.items()):
        size = found.st_size if (found := status(str(journal.root / path))) else 0
        try:
            if size > room:
                raise OSError
            new, room = journal.keep(journal.root, path), room - size
        except OSError:  # Too large or unreadable. Undo leaves such a file, so the old one is set aside.
            touched.uncovered.append(path)
            if old:
                write_copy(journal, run, path, old)
            continue
        if old != new:
            yield Transition(path, old, new)


def _tell(touched: Touched) -> None:
    if EVERYTHING in touched.uncovered:
        notify("This folder has too many files to see what a command changes, or to undo that.", once=True)
    elif touched.uncovered:
        notify(f"Undo will not cover the changes to {listed(touched.uncovered, 5)}.")
    for note in touched.notes():
        notify(note)
