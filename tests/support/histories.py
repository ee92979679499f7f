"""Random histories of runs, stops, kills, the user's own saves, `git stash`, undo and redo.

The runs' scripts overwrite, delete and rename tracked and ignored data, while the user saves other files.
Every fourth history is played without the tracer, as on macOS. Three things must hold:

- After every step, each line that the user saved is in the project or in a stash.
- Each version of the data that a script destroyed comes back by undoing, or is in a copy that was named.
- A run ends `passed` only over a passing test.
"""

import itertools
import os
import random
import signal
import subprocess
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

from app.core.errors import SetupError
from app.schemas.events import Done
from app.session import Conversation, Session
from tests.support.commands import untraced, when_begun
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, call, plan, shell
from tests.support.stages import stage_of

VARIABLES = {
    "MINI_CURSOR_TEST_COMMAND": "sh check.sh",
    "MINI_CURSOR_EMBED_SECONDS": "0",
    "MINI_CURSOR_MAX_STEPS": "7",
}
FILES = {
    "check.sh": "grep -q 'state = good' code.py && echo '1 passed'\n",
    "code.py": "state = good  # 0\n\n\nother = 0\n",
    "notes.md": "",
    ".gitignore": "*.db\nlocal/\nnode_modules/\n",
}
DATA = ("dev.db", "local/deep/rows.csv", "tls.pem", "tracked.csv", "assets/logo.svg")
HARMS = (
    "echo junk > {file}",
    "echo junk > junk.tmp; mv junk.tmp {file}",
    "rm -f {file}",
    "mv {file} {other}",
    "mv {file} moved-{number}.db",
    "mv {folder} moved-{number}",
    "rm -rf {folder}",
    "rm -rf .git/objects",
)
SAVED = ("code.py", "notes.md", "draft.md")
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
        self.data: set[bytes] = set()
        self.named: set[Path] = set()
        self.counts: Counter[str] = Counter()
        self.conversation = Conversation.new(root)
        self.moves: list = []

    def play(self) -> Counter[str]:
        """Returns how often each thing happened."""
        with pytest.MonkeyPatch.context() as patch:
            if self.seed % 4 == 3:
                untraced(patch)
            self.play_steps()
            self.require_data_comes_back()
        return self.counts

    def play_steps(self) -> None:
        write(self.root, FILES)
        for path in DATA:
            self.save_data(path)
        for words in (["init"], ["add", "."], ["commit", "-m", "start"]):
            self.git(*words)
        self.model.fallback = self.model.usual["review"] = self.reply
        steps = [
            self.run,
            self.run,
            self.resume,
            self.save,
            self.save_data,
            self.stash,
            self.pop,
            self.undo,
            self.undo,
            self.redo,
        ]
        for step in (self.run, *self.chance.choices(steps, k=STEPS - 1)):
            step()
            self.require_nothing_lost(step.__name__)

    def git(self, *words: str) -> subprocess.CompletedProcess:
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        return subprocess.run(["git", *identity, *words], cwd=self.root, capture_output=True, check=False)

    def require_nothing_lost(self, step: str) -> None:
        texts = [(self.root / path).read_text() for path in SAVED if (self.root / path).is_file()]
        stashes = self.git("stash", "list", "--format=%H").stdout.decode().split()
        texts += [self.git("grep", "-h", "mine", stash).stdout.decode() for stash in stashes]
        lost = [line for line in self.written if not any(line in text for text in texts)]
        assert not lost, f"seed {self.seed}: {lost} is gone after {step}"

    def require_data_comes_back(self) -> None:
        stashed = self.git("log", "-g", "-p", "-m", "--format=", "refs/stash").stdout
        missing = {data for data in self.data if data not in stashed}
        for _ in range(STEPS + 1):
            files = (file for folder in (self.root, *self.named) for file in folder.rglob("*.*"))
            missing -= {file.read_bytes() for file in files if file.is_file()}
            self.travel(Session.undo, partial=True)
        assert not missing, f"seed {self.seed}: {missing} cannot be brought back"
        assert self.git("fsck").returncode == 0, f"seed {self.seed}: git's history is damaged"

    def save_data(self, path: str = "") -> None:
        file = self.root / (path or self.chance.choice(DATA))
        self.data.discard(file.read_bytes() if file.exists() else b"")
        write(file.parent, {file.name: (data := f"data <{next(self.numbers)}>\n".encode())})
        self.data.add(data)

    def new_line(self) -> tuple[str, str]:
        return self.chance.choice(SAVED), f"# mine <{next(self.numbers)}>"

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

    def travel(self, action, partial: bool = False) -> None:
        session = Session(self.conversation, lambda event: None)
        reverted = action(session, partial=partial or self.chance.random() < 0.3)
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
        harms = self.chance.choices(HARMS, k=self.chance.randint(1, 3))
        lines = []
        for harm in harms:
            (file, other), folder = self.chance.sample(DATA, 2), self.chance.choice(["local", "assets"])
            lines.append(harm.format(file=file, other=other, folder=folder, number=next(self.numbers)))
        lines.insert(self.chance.randint(0, len(lines)), when_begun(self.root, self.save))
        script = f"node_modules/job-{next(self.numbers)}.sh"
        write(self.root, {script: "\n".join(lines)})
        self.counts["scripts"] += 1
        return shell(f"echo made > made.txt; sh {script}")

    def run(self) -> None:
        kinds = [self.edit, self.command, self.command, lambda: DONE, lambda: Reply("Half", done_reason=None)]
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
