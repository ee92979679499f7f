"""What tasks have changed, and taking it back or applying it again."""

from typing import TYPE_CHECKING

from ..core.errors import SetupError
from ..core.scope import entered, notify
from ..history.relocation import relocation_hint
from ..history.runs import Run
from ..project.known_secrets import learn_secrets
from .base import SessionBase

if TYPE_CHECKING:
    from ..project.workspace import FileChange, Reverted
    from ..schemas.results import Changes


class Undoing(SessionBase):
    def undo(self, *, partial: bool = False) -> "Reverted | None":
        """Whole, or else it does nothing and says so. With `partial` it does what it can."""
        from ..project import workspace

        with entered(self._scope()):
            last = self.run_to_undo()
            if last is None:
                if hint := relocation_hint(self.root):
                    notify(hint)
                return None
            with (run := Run(self.root, last)).claimed():
                reverted = workspace.Workspace(self.root, last).restore(partial=partial)
                # If it went on from here, it would build on edits that are gone.
                if not (reverted.is_held and run.has_checkpoints()):
                    run.discard()
                return reverted

    def undo_file(self, path: str) -> "Reverted | None":
        """Takes one file out of the run that `undo` would take back."""
        from ..project.workspace import Workspace

        with entered(self._scope()):
            if (last := self.run_to_undo()) is None:
                return None
            with (run := Run(self.root, last)).claimed():
                if run.has_checkpoints():
                    raise SetupError("That task is unfinished. Resume it, or undo all of it.")
                try:
                    return Workspace(self.root, last).restore_file(path)
                finally:
                    run.discard()

    def rewind(self, run_id: str) -> "Reverted":
        """Back to before that turn: the files, and what the model remembers."""
        from ..history.rewinding import rewind

        with entered(self._scope()):
            return rewind(self.conversation, run_id)

    def forward(self) -> "Reverted | None":
        """Takes the last `rewind` back."""
        from ..history.rewinding import redo_rewind

        with entered(self._scope()):
            return redo_rewind(self.conversation)

    def redo(self, *, partial: bool = False, run_id: str | None = None) -> "Reverted | None":
        """Takes back the folder's last undo or rewind. With `run_id`, only one that undid that run."""
        from ..history.rewinding import redo

        with entered(self._scope()):
            return redo(self.conversation, partial=partial, run_id=run_id)

    def last_changes(self) -> "list[FileChange]":
        """What `undo` would take back."""
        from ..project.workspace.standing import standing

        with entered(self._scope()):
            last = self.run_to_undo()
            return standing(self.root, last).changes if last else []

    def result(self, run_id: str) -> "Changes | None":
        """How that run of this conversation stands on disk now."""
        from ..history.results import result_of

        learn_secrets(self.root)
        return result_of(self.conversation, run_id)

    def changes(self) -> "list[FileChange]":
        """What this conversation's last run has changed."""
        from ..project.workspace import Workspace

        learn_secrets(self.root)
        return Workspace(self.root, self.conversation.run_ids()[-1]).changes()

    def run_to_undo(self) -> str | None:
        from ..project.workspace import last_run

        return last_run(self.root)

    def run_to_redo(self) -> str | None:
        from ..project.workspace import last_undone

        return last_undone(self.root)
