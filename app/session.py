"""The one door for front ends: send a task, answer its questions, cancel it, resume it, undo it."""

import functools
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .core import ahead
from .core.config import load_settings
from .core.errors import Cancelled, LimitReached, SetupError, StorageError, Suspended
from .core.exits import describe_error, filtered
from .core.scope import Scope, check_cancelled, current_scope, entered, notify, spent_before
from .core.secrets import PLACEHOLDER, hide_typed
from .history.conversation import Conversation, Record, Recorder
from .history.inbox import Inbox, Waiting
from .history.relocation import relocate, relocation_hint
from .history.runs import Run
from .project.known_secrets import hide_output, learn_secrets
from .schemas.approval import Answer
from .schemas.events import Approval, Done, Error, Event, Notice, Start
from .schemas.task import Mode, TaskType

if TYPE_CHECKING:
    from .project.shell.background import Process
    from .project.workspace import FileChange, Reverted
    from .schemas.results import Changes

Outcome = Done | Approval
"""A run has ended, or waits for `answer`."""
MAX_OUTPUT_BYTES = 10_000_000
"""Of the output that the user shows the model, before it is cut."""
MODES: dict[Mode, str] = {
    "plan": "A task stops at its plan, and no file changes.",
    "ask": "You approve each plan, and what goes beyond it.",
    "auto": "Plans, checks and ordinary commands are approved for you.",
}
WITHOUT_FEEDBACK = ("trust", "limit")
"""The kinds of question that take a choice, and no words for the model."""
_OUTPUT_TOKENS = 8000
_READING = "reading ahead"
"""One name for all conversations, since a server has room for the prompt of one."""

__all__ = [
    "Conversation",
    "FileChange",
    "Outcome",
    "Process",
    "Record",
    "Reverted",
    "Session",
    "Waiting",
    "relocate",
]


def load_agent() -> None:
    """For a server, whose first tasks would otherwise all import it at once, each in its own thread."""
    import_module(".graph.agent", __package__)


def training_examples(conversation: Conversation, *, only_passed: bool) -> Iterator[dict[str, Any]]:
    from .history.export import examples

    return examples(conversation, only_passed=only_passed)


def own_commands(root: Path) -> dict[str, str]:
    """Each description by name. A project's are listed before they are trusted, which using one asks for."""
    from .services.prompt_files import prompt_files

    return {name: each.description for name, each in prompt_files(root, untrusted_too=True).items()}


def reserved_commands() -> frozenset[str]:
    """The names of the built-in commands."""
    from .services.prompt_files import RESERVED

    return RESERVED


class Session:
    def __init__(
        self,
        conversation: Conversation,
        listener: Callable[[Event], None],
        *,
        flags: dict[str, Any] | None = None,
        yes: bool = False,
        attended: bool = True,
        progress: bool = False,
    ) -> None:
        """`yes` approves in advance. With `attended` false, a question that is left is answered no.

        With `progress`, the listener also gets `Progress` events.
        """
        self.conversation = conversation
        self.root = conversation.root
        self._listener = listener
        # An explicit None hides the `--mode` that a resumed task has in its checkpoint.
        self.flags: dict[str, Any] = {"mode": None} | (flags or {})
        """Settings that outrank all others. They may be changed between tasks."""
        self._progress = listener if progress else None
        self._attended, self.yes = attended, yes
        self._recorder, self._inbox = Recorder(conversation), Inbox(conversation)
        self._cancel = threading.Event()
        self._emitting = threading.Lock()
        self._said: set[str] = set()
        self._rules = [record["rule"] for record in conversation.records("rule")]
        self._hosts = [record["host"] for record in conversation.records("host")]
        self._outcome: Outcome | None = None
        self._driven: str | None = None
        """The id of the run that this session drove last."""

    @property
    def mode(self) -> Mode:
        """How much is asked. `yes` makes it `auto`, unless it is `plan`, which never changes a file."""
        mode = load_settings(self.root, self.flags).mode
        return "auto" if self.yes and mode != "plan" else mode

    def switch_mode(self, mode: str) -> None:
        """For the rest of this session, from the next question on. Safe from another thread."""
        if (name := mode.strip().lower()) not in MODES:
            raise SetupError(f"There is no mode `{mode[:20]}`. Choose plan, ask or auto.")
        self.flags["mode"], self.yes = name, False

    def send(self, task: str, task_type: TaskType | None = None) -> Outcome:
        """Start a task. One that was left unfinished can no longer be resumed, but can still be undone."""
        ahead.drop(_READING, wait=True)
        from .history.transcripts import read_transcript

        task = self._task(task)
        for earlier in self.conversation.run_ids()[-1:]:
            with (left := Run(self.root, earlier)).claimed():
                self._end_baseline(earlier)
                left.discard()
        turn = {"task_type": task_type, "transcript": read_transcript(self.conversation)}
        run = Run(self.root, uuid.uuid4().hex)
        return self._drive(run, {"messages": task}, turn | {"outputs": self.conversation.outputs()})

    def read_ahead(self) -> None:
        """Uses the time in which the user types. Returns at once, and gives way to any task."""
        ahead.drop(_READING)
        ahead.rehearse(_READING, Scope(self.root, dict(self.flags), uuid.uuid4().hex), self._read_ahead)

    def _read_ahead(self) -> None:
        from .graph.agent import read_ahead
        from .history.transcripts import read_transcript
        from .services.indexing_ahead import index_ahead, is_task_running

        if is_task_running():  # The server and its cache are in use.
            return
        learn_secrets(self.root, walk=True)
        index_ahead(current_scope())
        # The server's cache still holds what a stopped task would go on from.
        if current_scope().settings.read_ahead and not self.unfinished_task():
            read_ahead(read_transcript(self.conversation))

    def compact(self, focus: str = "") -> str:
        """Returns the model's summary, which replaces the earlier turns. A failure changes nothing."""
        ahead.drop(_READING, wait=True)
        self._cancel.clear()
        from .graph.agent import compacted
        from .history.transcripts import read_transcript
        from .services.indexing_ahead import during_task
        from .setup import ensure_server

        if self.unfinished_task():
            raise SetupError("The last task is unfinished. Resume it or send another, and then compact.")
        if not (transcript := read_transcript(self.conversation)):
            raise SetupError("This conversation has no turn yet, so there is nothing to compact.")
        learn_secrets(self.root, walk=True)
        with entered(self._scope()) as scope, during_task():
            scope.cancel, scope.said, scope.stage = self._cancel, self._said, "answering"
            scope.progress, scope.owner = self._progress or scope.progress, self.conversation.id
            ensure_server(scope.settings)
            entries = compacted(transcript, self._typed(focus))
            check_cancelled()
        if read_transcript(self.conversation) != transcript:
            raise SetupError("The conversation went on meanwhile, so it was not compacted. Try again.")
        self.conversation.append({"type": "compaction", "entries": entries}, sync=True)
        return filtered(entries[-1]["content"])

    def fork(self) -> Conversation:
        """A new conversation that remembers what this one does. Both work on the same files."""
        from .history.forking import fork

        return fork(self.conversation)

    def window_use(self) -> tuple[int, int]:
        """About how many tokens the next task begins with, and how many the model's window holds."""
        from .history.window import window_use

        with entered(Scope(self.root, self.flags)) as scope:
            return window_use(self.conversation, scope.settings)

    def last_answer(self) -> str:
        from .history.transcripts import last_answer

        return last_answer(self.conversation)

    def steer(self, text: str) -> None:
        """For the model's next step. It never starts a task: see `take_unread`. Safe from another thread."""
        self._inbox.add(self._task(text), steers=True)

    def queue(self, task: str) -> None:
        self._inbox.add(self._task(task), steers=False)

    def waiting(self) -> list[Waiting]:
        return self._inbox.waiting()

    def queued(self) -> list[str]:
        return [each.text for each in self.waiting()]

    def clear_queue(self) -> list[str]:
        return self._inbox.take(self.waiting())

    def take_back(self, entry_id: str) -> str | None:
        """One of those that wait. None if it has been read or started meanwhile."""
        return next(iter(self._inbox.take([each for each in self.waiting() if each.id == entry_id])), None)

    def take_unread(self) -> list[str]:
        """The steering that its task ended without. A front end gives it back to the user."""
        kinds = ("unread",) if self.unfinished_task() else ("unread", "steer")
        return self._inbox.take([each for each in self.waiting() if each.kind in kinds])

    def unpause(self) -> None:
        """Makes the tasks due again that a failure or a stop has paused."""
        if self.unfinished_task():
            raise SetupError("The last task is unfinished. The queue goes on after /resume or a new task.")
        tasks = [each for each in self.waiting() if each.kind in ("paused", "task")]
        for each in tasks:  # Added before they are taken, so that a crash loses none.
            self._inbox.add(each.text, steers=False)
        self._inbox.take(tasks)

    def next_task(self) -> str | None:
        """Takes the first that is due, for `send`. None if that would give up an unfinished task."""
        due = [each for each in self.waiting() if each.kind == "task"]
        return self._inbox.take(due[:1])[0] if due and not self.unfinished_task() else None

    def show_output(self, output: str) -> str:
        """The model sees it with the next task. Returns it as it is kept: cut short, and without secrets."""
        from .core.output import essentials
        from .project.shell.capture import readable

        clean = hide_output(readable(output.encode(errors="replace")), self.root)
        self.conversation.append({"type": "output", "content": (kept := essentials(clean, _OUTPUT_TOKENS))})
        return kept

    def run_command(self, command: str) -> str:
        """The user's own, so with no question or sandbox. Its output goes to `show_output`."""
        from .project.shell import run_command
        from .project.shell.background import background_of, in_background
        from .project.shell.environment import withheld_variables

        if not command.strip():
            raise SetupError("Give a command, as in /run git status.")
        if mark := PLACEHOLDER.search(command):
            raise SetupError(f"{mark[0]} only stands for a secret. Type the real value in its place.")
        self._cancel.clear()
        with entered(self._scope()) as scope:
            scope.cancel, seconds = self._cancel, scope.settings.check_timeout
            if lasting := in_background(command):
                started = background_of(self.conversation.id).start(
                    lasting, self.root, scope.settings, sandbox=False, variables=withheld_variables()
                )
                started.settle()
                return self.show_output(f"$ {command}\n{started.news()}")
            ran = run_command(
                command,
                self.root,
                scope.settings,
                timeout=seconds,
                sandbox=False,
                variables=withheld_variables(),
                max_output=MAX_OUTPUT_BYTES,
            )
            return self.show_output(f"$ {command}\n{ran.text_for_model(self.root)}")

    def processes(self) -> "list[Process]":
        from .project.shell.background import background_of

        return list(background_of(self.conversation.id).processes.values())

    def process(self, number: int) -> "Process":
        from .project.shell.background import background_of

        return background_of(self.conversation.id).process(number)

    def close(self) -> None:
        """Ends the conversation's background processes, and the checks of a task that waits at a question."""
        from .project.shell.background import end_background

        ahead.drop(_READING)
        if self._driven:
            self._end_baseline(self._driven)
        end_background(self.conversation.id)

    def answer(self, question: Approval, reply: str, note: str = "") -> Outcome:
        """A `note` reaches the model beside the choice. With a plain no it is feedback, except at Stuck."""
        from langgraph.types import Command

        run, open_question = self._resumable(), self.open_question()
        if open_question is None or open_question.id != question.id:
            raise SetupError("That question is not open. It may have been answered already.")
        reply, note = self._typed(reply), self._typed(note)
        self.conversation.append({"type": "answer", "id": question.id, "content": reply})
        resume, note = {"id": question.id, "answer": reply}, note.strip()
        answering = {"answered_question": question.id}
        is_plain_no = Answer.parse(reply, question) == Answer(approved=False)
        if is_plain_no and question.kind not in (*WITHOUT_FEEDBACK, "stuck"):
            return self._drive(run, Command(resume=resume | {"note": note}), answering, said=note)
        return self._drive(run, Command(resume=resume), answering | {"correction": note}, said=note)

    def unfinished_task(self) -> str | None:
        """The last task, if it was killed, cancelled or left at a question, and has not been undone."""
        start = self.conversation.open_run()
        return start["task"] if start and Run(self.root, start["run_id"]).has_checkpoints() else None

    def open_question(self) -> Approval | None:
        """The question that the unfinished task waits at, even if another process put it."""
        record = self.conversation.open_question() if self.unfinished_task() else None
        return Approval.model_validate(record) if record else None

    def resume(self, correction: str = "") -> Outcome:
        """Go on with the unfinished task. A `correction` reaches the model, and approves nothing."""
        from .core.llm import require_server
        from .setup import ensure_server

        run, correction = self._resumable(), self._typed(correction).strip()
        # Found missing inside the run, the server would fail it and its edits would be taken back.
        with entered(self._scope()) as scope:
            ensure_server(scope.settings)
            require_server(scope.settings)
            self._reapply(run)
        question = self.open_question() if correction else None
        if question and question.kind not in WITHOUT_FEEDBACK and Answer.parse(correction, question).note:
            return self.answer(question, correction)
        return self._drive(
            run, None, {"correction": correction, "resumption": uuid.uuid4().hex}, said=correction
        )

    def leave(self) -> Done:
        """Stop at an open question without answering it. The task can be resumed."""
        return self._end(self._resumable(), Cancelled())

    def cancel(self) -> None:
        """Safe to call from another thread."""
        self._cancel.set()

    def undo(self, *, partial: bool = False) -> "Reverted | None":
        """Whole, or else it does nothing and says so. With `partial` it does what it can."""
        from .project import workspace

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
        from .project.workspace import Workspace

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
        from .history.rewinding import rewind

        with entered(self._scope()):
            return rewind(self.conversation, run_id)

    def forward(self) -> "Reverted | None":
        """Takes the last `rewind` back."""
        from .history.rewinding import redo_rewind

        with entered(self._scope()):
            return redo_rewind(self.conversation)

    def redo(self, *, partial: bool = False, run_id: str | None = None) -> "Reverted | None":
        """Takes back the folder's last undo or rewind. With `run_id`, only one that undid that run."""
        from .history.rewinding import redo

        with entered(self._scope()):
            return redo(self.conversation, partial=partial, run_id=run_id)

    def last_changes(self) -> "list[FileChange]":
        """What `undo` would take back."""
        from .project.workspace.standing import standing

        with entered(self._scope()):
            last = self.run_to_undo()
            return standing(self.root, last).changes if last else []

    def result(self, run_id: str) -> "Changes | None":
        """How that run of this conversation stands on disk now."""
        from .history.results import result_of

        learn_secrets(self.root)
        return result_of(self.conversation, run_id)

    def changes(self) -> "list[FileChange]":
        """What this conversation's last run has changed."""
        from .project.workspace import Workspace

        learn_secrets(self.root)
        return Workspace(self.root, self.conversation.run_ids()[-1]).changes()

    def run_to_undo(self) -> str | None:
        from .project.workspace import last_run

        return last_run(self.root)

    def run_to_redo(self) -> str | None:
        from .project.workspace import last_undone

        return last_undone(self.root)

    def _reapply(self, run: Run) -> None:
        """The edits of a run that lost its server were taken back, and what follows builds on them."""
        from .project.workspace import Workspace, is_applied

        with run.claimed():
            if is_applied(self.root, run.id) is not False:
                return
            if not self.conversation.has_lost_its_server():
                raise SetupError("This conversation has no unfinished task. It was undone.")
            if edited := ", ".join(Workspace(self.root, run.id).reapply().conflicts):
                raise SetupError(f"This task cannot go on, since you have edited {edited}. Send it again.")

    def _task(self, text: str) -> str:
        from .services.supervisor import require_task

        return self._typed(require_task(text))

    def _typed(self, text: str) -> str:
        """Secrets are taken out at once, so that no checkpoint holds them either."""
        learn_secrets(self.root)
        return hide_typed(text)

    def _scope(self) -> Scope:
        learn_secrets(self.root)
        return Scope(self.root, self.flags, emit=self._listener)

    def _resumable(self) -> Run:
        if not self.unfinished_task():
            raise SetupError("This conversation has no unfinished task. It has ended, or was undone.")
        run = Run(self.root, self.conversation.run_ids()[-1])
        if not run.checkpoints.exists():
            raise SetupError(
                "Another release of Mini Cursor began this task, so it cannot be resumed. "
                "`mini-cursor undo` takes its changes back."
            )
        return run

    def _drive(self, run: Run, graph_input: Any, more: dict[str, Any], *, said: str = "") -> Outcome:
        """`said` is what the user adds to the task. No other event would show it."""
        from .services.indexing_ahead import during_task

        self._cancel.clear()
        self._outcome, self._driven = None, run.id
        known_rules, known_hosts = len(self._rules), len(self._hosts)
        with run.claimed(), during_task():
            try:
                if said:
                    self._emit(Notice.of_user(said))
                self._invoke(run, graph_input, more)
            except (Cancelled, KeyboardInterrupt) as stop:
                self._end(run, stop)
            except Suspended as suspension:
                self._emit(Error(content=str(suspension.__cause__)))
                self._end(run, suspension)
            except Exception as error:
                self._emit(Error(content=describe_error(error)))
                self._end(run, error)
                raise
            finally:
                if isinstance(self._outcome, Done) and not self._outcome.resumable:
                    run.discard()
        for rule in self._rules[known_rules:]:
            self.conversation.append({"type": "rule", "rule": rule})
        for host in self._hosts[known_hosts:]:
            self.conversation.append({"type": "host", "host": host})
        assert self._outcome is not None
        return self._outcome

    def _invoke(self, run: Run, graph_input: Any, more: dict[str, Any]) -> None:
        from .graph.agent import graph
        from .graph.checkpoints import run_checkpoints
        from .history.transcripts import save_transcript

        context: Any = more | {
            "attended": self._attended,
            "has_said_yes": lambda: self.yes or self.mode == "auto",
            "can_resume": True,
            "conversation_id": self.conversation.id,
            "inbox": self._inbox,
            "workspace": self.root,
            "run_id": run.id,
            "flags": self.flags,
            "progress": self._progress,
            "emit": self._emit,
            "save_transcript": functools.partial(save_transcript, self.conversation, run.id),
            "cancel": self._cancel,
            "said": self._said,
            "command_rules": self._rules,
            "hosts": self._hosts,
            "earlier_runs": [earlier for earlier in self.conversation.run_ids() if earlier != run.id],
        }
        with run_checkpoints(run.checkpoints) as saver:
            result = graph.copy({"checkpointer": saver}).invoke(
                graph_input, {"configurable": {"thread_id": run.id}}, context=context, durability="sync"
            )
        for question in result.get("__interrupt__", ()):
            self._emit(Approval(**question.value))
        if self._outcome is None:
            raise SetupError("This task had ended already.")

    def _end(self, run: Run, cause: BaseException) -> Done:
        """The receipt of a run that was stopped, or failed, outside the graph's own error handling."""
        from .project.workspace import Workspace
        from .services.receipt import receipt

        if isinstance(self._outcome, Done):
            return self._outcome
        self._end_baseline(run.id)
        workspace, usage = Workspace(self.root, run.id), spent_before(cause)
        if isinstance(cause, Exception):
            done = receipt(workspace, usage, "failed", describe_error(cause), restore=True)
        elif isinstance(cause, Suspended):
            summary = f"{cause.__cause__} Once it is back, `--continue` resumes the task."
            done = receipt(workspace, usage, "failed", summary, restore=True)
        else:
            reason = str(cause) if isinstance(cause, LimitReached) else "Stopped."
            done = receipt(workspace, usage, "cancelled", f"{reason} `--continue` resumes it.", restore=False)
        done.resumable = not isinstance(cause, Exception)
        self._emit(done)
        return done

    def _end_baseline(self, run_id: str) -> None:
        """For a run that does not reach its last step."""
        from .project.workspace import Workspace
        from .services.baseline import end_baseline

        ahead.drop(run_id)
        if end_baseline(run_id):
            with suppress(StorageError):  # A receipt reports a journal that cannot be used.
                Workspace(self.root, run_id).take_back_checks()

    def _emit(self, event: Event) -> None:
        event = filtered(event)
        with self._emitting:
            if isinstance(event, Done) or (isinstance(event, Approval) and self._attended):
                self._outcome = event
            self._recorder.add(event)
            self._listener(event)
        if isinstance(event, Start) and (damage := self.conversation.damage()) and damage not in self._said:
            self._said.add(damage)
            self._emit(Notice(content=damage))
