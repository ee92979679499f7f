"""Drives a task through the graph, from its start or a question to its receipt."""

import functools
import uuid
from contextlib import suppress
from typing import Any

from ..core import ahead
from ..core.errors import Cancelled, LimitReached, SetupError, StorageError, Suspended
from ..core.exits import describe_error, filtered
from ..core.scope import entered, spent_before
from ..history.runs import Run
from ..schemas.approval import Answer
from ..schemas.events import Approval, Done, Error, Event, Notice, Start
from ..schemas.task import TaskType
from .base import Outcome, SessionBase
from .memory import READING

WITHOUT_FEEDBACK = ("trust", "limit")
"""The kinds of question that take a choice, and no words for the model."""


class Tasks(SessionBase):
    def send(self, task: str, task_type: TaskType | None = None) -> Outcome:
        """Start a task. One that was left unfinished can no longer be resumed, but can still be undone."""
        ahead.drop(READING, wait=True)
        from ..history.transcripts import read_transcript

        task = self._task(task)
        for earlier in self.conversation.run_ids()[-1:]:
            with (left := Run(self.root, earlier)).claimed():
                self._end_baseline(earlier)
                left.discard()
        turn = {"task_type": task_type, "transcript": read_transcript(self.conversation)}
        run = Run(self.root, uuid.uuid4().hex)
        return self._drive(run, {"messages": task}, turn | {"outputs": self.conversation.outputs()})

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

    def resume(self, correction: str = "") -> Outcome:
        """Go on with the unfinished task. A `correction` reaches the model, and approves nothing."""
        from ..core.llm import require_server
        from ..setup import ensure_server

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

    def close(self) -> None:
        """Ends the conversation's background processes, and the checks of a task that waits at a question."""
        from ..project.shell.background import end_background

        ahead.drop(READING)
        if self._driven:
            self._end_baseline(self._driven)
        end_background(self.conversation.id)

    def _reapply(self, run: Run) -> None:
        """The edits of a run that lost its server were taken back, and what follows builds on them."""
        from ..project.workspace import Workspace, is_applied

        with run.claimed():
            if is_applied(self.root, run.id) is not False:
                return
            if not self.conversation.has_lost_its_server():
                raise SetupError("This conversation has no unfinished task. It was undone.")
            if edited := ", ".join(Workspace(self.root, run.id).reapply().conflicts):
                raise SetupError(f"This task cannot go on, since you have edited {edited}. Send it again.")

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
        from ..services.indexing_ahead import during_task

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
        from ..graph.agent import graph
        from ..graph.checkpoints import run_checkpoints
        from ..history.transcripts import save_transcript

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
        from ..project.workspace import Workspace
        from ..services.receipt import receipt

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
        from ..project.workspace import Workspace
        from ..services.baseline import end_baseline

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
