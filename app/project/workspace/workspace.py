"""One run's view of the user's folder, and the only way to write to it."""

import hashlib
import os
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from ...core.errors import SetupError, StorageError, ToolError
from ...core.scope import check_cancelled, emit, notify
from ...core.secrets import hide
from ...schemas.events import Diff
from . import commands, comparison, disk, history, snapshots, work
from .caches import is_in_cache
from .change import Change, FileChange, describe
from .commands import CommandStep, Watch
from .copies import drop_old_copies, set_aside
from .disk import Content, Transition, file_errors
from .head_moves import beyond_git, head_moves, not_in_git
from .history import Reverted
from .journal import Entry, Journal, Seen, opened
from .net_changes import file_change, is_guarded, net_changes, own_chains
from .paths import confine, is_outside
from .text import Document, decode
from .transactions import commit, locked, settled

UNKNOWN = "unknown"


class Workspace:
    """Cheap to make: all that it knows about a run is in the journal."""

    def __init__(self, root: Path, run_id: str | None = None) -> None:
        self.root, self.run_id = root, run_id
        # Outside a run, what was read is remembered for as long as the process lives.
        self._run = run_id or f"process-{os.getpid()}"

    def relative(self, path: str) -> str:
        return confine(self.root, path)

    def exists(self, path: str) -> bool:
        return os.path.exists(self.root / self.relative(path))  # noqa: PTH110 - Path's raises on a long name

    def content(self, path: str) -> Content:
        """The bytes at a path that is already relative."""
        if content := disk.read(self.root, path):
            return content
        raise ToolError(f"{path} does not exist.")

    def document(self, path: str) -> Document:
        path = self.relative(path)
        return decode(self.root, path, self.content(path).data)

    def read_text(self, path: str) -> str:
        """The file with LF line endings and no byte order mark."""
        return self.document(path).text

    def read_for_model(self, path: str) -> str:
        """The same, with a placeholder for each secret. The user is told of a guessed encoding."""
        document = self.document(path)
        if document.is_guessed:
            notify(f"{document.encoding_note} If it is wrong, set legacy_encoding.", once=True)
        return hide(document.text, document.path)

    def require_writable(self) -> None:
        if disk.is_read_only(self.root):
            raise SetupError(f"{self.root} is read-only. Questions work here, but edits do not.")

    def mark_seen(self, path: str, whole: bool, lines: range = range(0)) -> None:
        """The model was shown this version: all of it, or `lines`. Pages read in order add up."""
        path = self.relative(path)
        # Reading works without a journal. Writing does not, so nothing is overwritten unchecked.
        with suppress(StorageError, OSError), opened(self.root) as journal:
            if version := disk.version(self.root, path):
                earlier = journal.seen(self._run, path)
                unread = earlier.unread if earlier and earlier.digest == version.digest else 1
                unread = 0 if whole else lines.stop if unread in lines else unread
                journal.remember(self._run, path, Seen(version.digest, unread))

    def mark_unread(self, path: str) -> None:
        """What was to be shown of this file was cut, so the model must read it before overwriting it."""
        path = self.relative(path)
        if earlier := self.seen(path):
            with opened(self.root) as journal:
                journal.remember(self._run, path, Seen(earlier.digest, unread=1))

    def seen(self, path: str) -> Seen | None:
        with opened(self.root, create=False) as journal:
            return journal.seen(self._run, path)

    @contextmanager
    def lock(self) -> Iterator[None]:
        with locked(self.root):
            yield

    def apply(self, changes: Sequence[Change], step: str | int | None = None) -> None:
        """Make all of the changes or none. They are refused if a file is no longer as they found it."""
        if not changes:
            return
        with locked(self.root) as journal, file_errors(self.root):
            check_cancelled()
            entry = self._begin(journal, Entry(self._run, "edit", result=describe(changes)), step)
            entry.transitions = [self._back_up(journal, change) for change in changes]
            commit(journal, entry)
            with suppress(StorageError):  # The change is made; at worst the model must read it again.
                self._know(journal, changes)
        for change in changes:
            emit(Diff(path=change.path, diff=change.diff))

    def _begin(self, journal: Journal, entry: Entry, step: str | int | None) -> Entry:
        entry.run = self.run_id or uuid.uuid4().hex
        entry.step = None if step is None else str(step)
        if not journal.position(entry.run):
            journal.prune()
            drop_old_copies(journal)
        return entry

    def _back_up(self, journal: Journal, change: Change) -> Transition:
        if disk.version(self.root, change.path) != (change.old.version if change.old else None):
            raise ToolError(f"{change.path} was changed by someone else meanwhile. Read it again.")
        if not change.old and disk.is_obstructed(self.root, change.path, set()):
            raise ToolError(f"{change.path} cannot be created: something else is in its way.")
        before, after = (journal.store(content) if content else None for content in (change.old, change.new))
        return Transition(self._first_name(journal, change), before, after)

    def _first_name(self, journal: Journal, change: Change) -> str:
        """Edits through two hard links to one file are one history, or undo would see a stranger's edit."""
        info = disk.status(self.root, change.path)
        if change.new and info and info.st_nlink > 1:
            for path in work.chains(journal.entries(self._run)):
                if (other := disk.status(self.root, path)) and os.path.samestat(info, other):
                    return path
        return change.path

    def _know(self, journal: Journal, changes: Sequence[Change]) -> None:
        """The model knows the whole of a file that it has just written."""
        for change in changes:
            seen = journal.seen(self._run, change.path)
            if change.new and self.run_id and change.whole:
                journal.remember(self._run, change.path, Seen(change.new.version.digest, 0))
            elif change.new and change.old and seen and seen.digest == change.old.version.digest:
                journal.remember(self._run, change.path, Seen(change.new.version.digest, seen.unread))

    @contextmanager
    def command_step(self, step: str | int | None, watch: Watch) -> Iterator[CommandStep]:
        """Run a command inside this, so that it is never repeated by accident and its edits can be undone."""
        with locked(self.root) as journal:
            check_cancelled()
            entry = self._begin(journal, Entry(self._run, "command"), step)
            try:
                with commands.watched(journal, entry, watch) as command:
                    yield command
            finally:  # A command that was stopped has changed its files all the same.
                for move in [] if entry.pending else entry.transitions:
                    emit(Diff(path=move.path, diff=file_change(journal, move).diff))

    @contextmanager
    def check_step(self, watch: Watch) -> Iterator[list[str]]:
        """Run a check inside this, with the yielded tracer. What it writes is undone with the run."""
        with locked(self.root) as journal:
            entry = self._begin(journal, Entry(self._run, "check"), None)
            with commands.watched(journal, entry, watch) as command:
                yield command.tracer

    def background_tracer(self) -> list[str]:
        with locked(self.root) as journal:
            return commands.background_tracer(journal)

    def mend_after_background(self) -> None:
        with locked(self.root, settle=False) as journal, file_errors(self.root):
            commands.mend_after_background(journal)

    def beyond_snapshot(self) -> str:
        """Why undo would not cover a command that is not traced. Empty if it would."""
        return "" if snapshots.covers_all(self.root) else "This folder is too large for undo to cover that."

    def refused_files(self, command: str) -> str:
        """Names the files that this run's last try of the command could not change, for want of a copy."""
        with opened(self.root, create=False) as journal:
            entry = journal.step(self._run, commands.REFUSED + command)
        return entry.result or "" if entry else ""

    def ignored_changes(self) -> list[str]:
        """Files that the run's commands overwrote or deleted, and that are ignored or outside the root."""
        changed = work.chains(work.sure(self._entries("ignored", "undo", "redo", "rewind")))
        ignored = {move.path for entry in self._entries("ignored") for move in entry.transitions}
        lost = (path for path, chain in changed.items() if path in ignored and chain[0].before)
        return [path for path in lost if not is_in_cache(path)]

    def untracked(self) -> list[str]:
        """Files that changed during a command and are not in the diff: we cannot tell how, or by whom."""
        entries = self._entries("command")
        unseen = {move.path for move in work.unsure_moves(entries) if is_guarded(move.path)}
        for entry in entries:
            unseen |= set(entry.conflicts) - {move.path for move in entry.transitions}
        return sorted(unseen)

    def edited_paths(self) -> set[str]:
        return work.own_paths(self._entries("edit"))

    def unexplained(self) -> list[str]:
        """Files that changed only during commands, in a way that may have been the user's save."""
        entries = self._entries()
        return sorted(work.own_paths(entries) - work.own_paths(work.sure(entries)))

    def brought_by_git(self) -> list[str] | None:
        """The files that commits, merges and checkouts of this run changed. None if it made none."""
        moves = head_moves(self._entries())
        paths = {move.path for command, _ in moves for move in command.transitions}
        authored = {path for _, head_move in moves for path in head_move.authored}
        return sorted(paths - authored) if moves else None

    def git_work(self) -> list[str]:
        """What the run's commands did in git, in sentences."""
        return [entry.result or "" for entry in self._entries("command") if entry.step == commands.GIT_WORK]

    def leave_to_git(self) -> bool:
        """What git has brought or committed no longer counts as the run's."""
        with locked(self.root) as journal:
            if has_moved := bool(head_moves(self._entries())):
                moves = [move for command, _ in head_moves(self._entries()) for move in command.transitions]
                ignored = (move for entry in self._entries("ignored") for move in entry.transitions)
                moves += [move for move in ignored if is_outside(move.path)]
                set_aside(journal, self._run, not_in_git(journal, moves))
                journal.save(*beyond_git(self._entries()))
        return has_moved

    def version(self) -> str:
        """A value that is the same whenever the run's net effect is."""
        return hashlib.sha256(repr(own_chains(self._entries())).encode()).hexdigest()

    def taken_back(self) -> list[str]:
        """Files that the run edited, and in which someone else has undone that."""
        return [path for path, is_there in self._edited_by_others().items() if is_there is False]

    def overwritten(self) -> list[str]:
        """Files in which someone else has changed the very lines that the run edited."""
        return [path for path, is_there in self._edited_by_others().items() if is_there is None]

    def _edited_by_others(self) -> dict[str, bool | None]:
        with settled(self.root, self._run) as journal, file_errors(self.root):
            return history.still_there(journal, self._run)

    def _entries(self, *kinds: str) -> list[Entry]:
        with settled(self.root, self._run) as journal:
            return [entry for entry in journal.entries(self._run) if not kinds or entry.kind in kinds]

    def outcome(self, step: str | int) -> str | None:
        """None if the step never began, `"unknown"` if nobody saw how it ended, or else its result."""
        with settled(self.root, self._run) as journal:
            entry = journal.step(self._run, str(step))
        if entry is None:
            return None
        return UNKNOWN if entry.result is None else entry.result

    def orphans(self, step: str | int) -> list[tuple[int, float]]:
        """The id and start time of the step's process, if it was not seen to end."""
        with opened(self.root, create=False) as journal:
            entry = journal.step(self._run, str(step))
        return [entry.process] if entry and entry.process and entry.result is None else []

    def position(self) -> int:
        with settled(self.root, self._run) as journal:
            return journal.position(self._run)

    def rewind(self, position: int) -> list[str]:
        """Put the files as they were at `position`. Returns those that others changed.

        A rewind is a change like any other, so a later rewind to a position before it takes it back.
        """
        with locked(self.root) as journal:
            return history.rewind(journal, self._run, position)

    def old_code(self, keep: Collection[str] = ()) -> AbstractContextManager[bool]:
        return comparison.old_code(self.root, self._run, keep)

    def has_run_commands(self) -> bool:
        return bool(self._entries("command"))

    def stand_in(self, path: str, text: str) -> None:
        """Inside `old_code`, gives a file another text, with no event."""
        with locked(self.root) as journal, file_errors(self.root):
            move = Transition(path, journal.keep(self.root, path), journal.store(Content(text.encode())))
            commit(journal, Entry(self._run, "rewind", transitions=[move]))

    def changes(self) -> list[FileChange]:
        """This run's net effect."""
        with settled(self.root, self._run) as journal:
            entries = journal.entries(self._run)
            chains = own_chains(work.worked(entries))
            if work.is_undone(entries):
                # Where the undo was merged with the user's edit, the chain shows that edit.
                chains = own_chains(work.sure(entries))
                chains = {path: chains[path] for path in entries[-1].conflicts if path in chains}
            return net_changes(journal, chains)

    def as_found(self) -> dict[str, bytes | None]:
        """Each file that this run has written, ignored ones too, as it was. None if absent or large."""
        with settled(self.root, self._run) as journal:
            moves = [move for entry in journal.entries(self._run) for move in entry.transitions]
            versions = {move.path: move.before for move in reversed(moves)}
            return {
                path: journal.load(version) if version and not journal.is_large(version) else None
                for path, version in versions.items()
            }

    def changes_beyond_git(self) -> list[FileChange]:
        """The same, without what git has brought or committed."""
        chains = own_chains(beyond_git(self._entries()))
        with settled(self.root, self._run) as journal:
            return net_changes(journal, chains)

    def restore(self, *, partial: bool = True) -> Reverted:
        """Undo this run, so that `redo` applies it again. A second call reports the same and does nothing."""
        if not self.position():
            return Reverted(self._run, [], [])
        with locked(self.root) as journal:
            return history.restore(journal, self._run, partial=partial)

    def take_back_checks(self) -> None:
        """A run that has changed nothing itself leaves the project as it was, whatever its checks wrote."""
        if not work.has_work(self._entries()):
            self.restore()

    def take_back_checks_since(self, position: int) -> None:
        with locked(self.root) as journal:
            history.rewind_paths(journal, self._run, position, self.written_by_checks())

    def written_by_checks(self) -> set[str]:
        """Without the files that the user may have saved while a check ran."""
        return {move.path for entry in work.sure(self._entries("check")) for move in entry.transitions}

    def restore_unrecorded(self) -> Reverted:
        return history.restore_unrecorded(self.root, self._run)

    def restore_file(self, path: str) -> Reverted:
        with locked(self.root) as journal:
            return history.restore_file(journal, self._run, confine(self.root, path, follow=False))

    def reapply(self) -> Reverted:
        """Redo this run, wholly or not at all."""
        with locked(self.root) as journal:
            return history.reapply(journal, self._run, partial=False)
