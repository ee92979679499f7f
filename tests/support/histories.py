"""Random histories of runs, stops, kills, the user's own saves, `git stash`, undo and redo.

Two things must hold after every step. Each line that the user wrote is in the project, in git, or in a copy
that Mini Cursor has named. And a run ends `passed` only over a passing test.
"""

import itertools
import os
import random
import signal
import subprocess
from collections import Counter
from importlib import import_module
from pathlib import Path

from app.core.errors import SetupError
from app.schemas.events import Done
from app.session import Conversation, Session
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, call, plan, shell
from tests.support.stages import stage_of

VARIABLES = {
    "MINI_CURSOR_TEST_COMMAND": "sh check.sh",
    "MINI_CURSOR_SANDBOX": "off",
    "MINI_CURSOR_EMBED_SECONDS": "0",
    "MINI_CURSOR_MAX_STEPS": "7",
}
FILES = {
    "check.sh": "grep -q 'state = good' code.py && echo '1 passed'\n",
    "code.py": "state = good  # 0\n\n\nother = 0\n",
    "notes.md": "",
}
STEPS = 6
# Loaded once, and not by each forked run.
for _module in (
    "app.graph.agent",
    "app.graph.checkpoints",
    "app.core.models.ollama_client",
    "rapidfuzz.distance",
):
    import_module(_module)


class History:
    def __init__(self, seed: int, root: Path, model) -> None:
        self.seed, self.root, self.model, self.chance = seed, root, model, random.Random(seed)
        self.numbers = itertools.count(1)
        self.written: set[str] = set()
        self.named: set[Path] = set()
        self.counts: Counter[str] = Counter()
        self.conversation = Conversation.new(root)
        self.moves: list = []

    def play(self) -> Counter[str]:
        """Returns how often each thing happened."""
        write(self.root, FILES)
        for words in (["init"], ["add", "."], ["commit", "-m", "start"]):
            self.git(*words)
        self.model.fallback = self.model.usual["review"] = self.reply
        steps = [
            self.run,
            self.run,
            self.resume,
            self.save,
            self.stash,
            self.pop,
            self.undo,
            self.undo,
            self.redo,
        ]
        for step in (self.run, *self.chance.choices(steps, k=STEPS - 1)):
            step()
            self.require_nothing_lost(step.__name__)
        return self.counts

    def git(self, *words: str) -> subprocess.CompletedProcess:
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        return subprocess.run(["git", *identity, *words], cwd=self.root, capture_output=True, check=False)

    def require_nothing_lost(self, step: str) -> None:
        files = [*self.root.glob("*.*"), *(file for folder in self.named for file in folder.rglob("*.*"))]
        texts = [file.read_text() for file in files if file.is_file()]
        stashes = self.git("stash", "list", "--format=%H").stdout.decode().split()
        texts += [self.git("grep", "-h", "mine", stash).stdout.decode() for stash in stashes]
        lost = [line for line in self.written if not any(line in text for text in texts)]
        assert not lost, f"seed {self.seed}: {lost} is gone after {step}"

    def new_line(self) -> tuple[str, str]:
        return self.chance.choice(["code.py", "notes.md", "draft.md"]), f"# mine <{next(self.numbers)}>"

    def save(self) -> None:
        path, line = self.new_line()
        file = self.root / path
        text = file.read_text() if file.exists() else ""
        if self.chance.random() < 0.2:
            text = text.replace("good", "bad")
        # At the top of code.py, it is in the way of an undo.
        file.write_text(f"{line}\n{text}" if self.chance.random() < 0.3 else f"{text}{line}\n")
        self.written.add(line)
        self.counts["saves"] += 1

    def stash(self) -> None:
        self.git("stash")
        self.counts["stashes"] += 1

    def pop(self) -> None:
        if not self.git("status", "--porcelain", "--untracked-files=no").stdout:
            self.git("stash", "pop")

    def undo(self) -> None:
        self.travel(Session.undo)

    def redo(self) -> None:
        self.travel(Session.redo)

    def travel(self, action) -> None:
        session = Session(self.conversation, lambda event: None)
        reverted = action(session, partial=self.chance.random() < 0.3)
        if reverted:
            self.named |= {Path(reverted.copies)} if reverted.copies else set()
            self.counts[f"{action.__name__}s" + " held" * reverted.is_held] += 1

    def reply(self, request):
        """The model's turn, during which the user may work too."""
        stage = stage_of(request)
        if stage == "plan":
            return plan("code.py")
        if self.chance.random() < 0.15:
            self.chance.choice([self.save, self.save, self.stash])()
        if stage != "edit":
            return ACCEPT if stage == "review" else DONE
        return self.moves.pop(0)() if self.moves else DONE

    def edit(self):
        old = next(line for line in (self.root / "code.py").read_text().split("\n") if "state =" in line)
        new = f"state = {self.chance.choice(['good', 'good', 'bad'])}  # {next(self.numbers)}"
        return call("replace_in_file", path="code.py", old_text=old, new_text=new)

    def command(self):
        """Its script stands for a user who saves while it runs: the journal cannot tell the two apart."""
        path, line = self.new_line()
        script = self.root.with_name(f"user-{next(self.numbers)}.sh")
        script.write_text(f"echo '{line}' >> {path} && echo '{line}' >> {self.root}.saved\n")
        return shell(f"echo made > made.txt; sh {script}")

    def run(self) -> None:
        kinds = [self.edit, self.edit, self.command, lambda: DONE, lambda: Reply("Half", done_reason=None)]
        self.moves = [self.edit, *self.chance.choices(kinds, k=self.chance.randint(0, 2))]
        self.in_own_process(lambda session: session.send("Change the state", "editing"))

    def resume(self) -> None:
        if Session(self.conversation, print).unfinished_task():
            self.counts["resumes"] += 1
            self.in_own_process(Session.resume)

    def in_own_process(self, action) -> None:
        fate, event_number = (
            self.chance.choice(["ends", "ends", "stopped", "killed"]),
            self.chance.randint(4, 14),
        )
        ends_before = len(list(self.conversation.records("done")))
        if (child := os.fork()) == 0:
            self.as_child(action, fate, event_number)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL), f"seed {self.seed}: the run crashed"
        self.counts["killed"] += code != 0
        if (saved := Path(f"{self.root}.saved")).exists():
            self.written |= set(saved.read_text().splitlines())
        for record in list(self.conversation.records("done"))[ends_before:]:
            self.judge(Done.model_validate(record))

    def as_child(self, action, fate: str, event_number: int) -> None:
        events, code = itertools.count(1), 1

        def listener(event):
            if next(events) == event_number and fate != "ends":
                session.cancel() if fate == "stopped" else os.kill(os.getpid(), signal.SIGKILL)

        session = Session(self.conversation, listener, yes=True, attended=False)
        try:
            action(session)
            code = 0
        except SetupError:  # Such as a resume over the user's edit.
            code = 0
        finally:
            os._exit(code)

    def judge(self, done: Done) -> None:
        self.counts[done.status] += 1
        assert "Unexpected" not in done.summary, f"seed {self.seed}: {done.summary}"
        if " are in " in done.summary:
            self.named.add(Path(done.summary.rpartition(" are in ")[2].rstrip(".")))
        is_green = "state = good" in (self.root / "code.py").read_text()
        assert is_green or done.status != "passed", f"seed {self.seed}: passed over a failing test"
