"""Kills scripted runs with SIGKILL at random moments, then resumes or undoes them and checks every file."""

import json
import multiprocessing
import os
import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import BUGGY, DONE, FIXED, TEST, call, code, plan, replace, shell

COMMAND = "echo ran >> count.log; sleep 0.15"
ADD_LINE = replace("list.txt", "end\n", "one more\nend\n")
"""Applied twice, this edit would show."""


@dataclass(frozen=True)
class Scenario:
    task: str
    strategy: str
    before: dict
    after: dict
    reply: Callable
    """From the request alone, since a resumed run asks again."""


def _loop_reply(request):
    create = call("write_file", path="made.txt", content="made\n")
    move = call("move_file", path="old.txt", new_path="new/moved.txt")
    steps = [
        shell("echo tried >> mine.txt"),
        plan("list.txt", "old.txt", "new/moved.txt", "made.txt", commands=[COMMAND]),
        ADD_LINE,
        shell(COMMAND),
        Reply(calls=[*create.calls, *move.calls]),
        replace("list.txt", "start\n", "start\nfirst\n"),
        DONE,
    ]
    return steps[_replies_in(request)]


def _unplanned_reply(request):
    """Edits with no plan wait for approval, and are made after it."""
    fix = replace("calc.py", "a - b", "a + b")
    return DONE if _replies_in(request) else Reply(calls=[*fix.calls, *ADD_LINE.calls])


def _replies_in(request):
    return sum(message["role"] == "assistant" for message in request["messages"])


def _rewrite_reply(request):
    if "format" in request:
        return plan("calc.py")
    is_first_try = request["options"]["temperature"] == 0
    return code(BUGGY.replace("a - b", "a * b") if is_first_try else FIXED)(request)


SCENARIOS = {
    "tool loop": Scenario(
        "Add to the list",
        "auto",
        {"list.txt": "start\r\nend\r\n", "old.txt": "old\n", "mine.txt": "mine\n"},
        {
            "list.txt": "start\r\nfirst\r\none more\r\nend\r\n",
            "new/moved.txt": "old\n",
            "made.txt": "made\n",
            "count.log": "ran\n",
            "mine.txt": "mine\n",
        },
        _loop_reply,
    ),
    "edits as the plan": Scenario(
        "Fix the failing test",
        "auto",
        {"calc.py": BUGGY, "test_calc.py": TEST, "list.txt": "end\n"},
        {"calc.py": FIXED, "test_calc.py": TEST, "list.txt": "one more\nend\n"},
        _unplanned_reply,
    ),
    "rewrite": Scenario(
        "Fix the failing test",
        "rewrite",
        {"calc.py": BUGGY, "test_calc.py": TEST},
        {"calc.py": FIXED, "test_calc.py": TEST},
        _rewrite_reply,
    ),
}
_IN_TURN = ("tool loop", "tool loop", "edits as the plan", "rewrite")


def _command_line(arguments, variables, output):
    from app.frontends.cli.main import main

    os.environ.update(variables)
    sys.stdout = sys.stderr = Path(output).open("w")  # noqa: SIM115 - the process ends with it open
    sys.argv = ["mini-cursor", *arguments]
    main()


class Crasher:
    """Runs the real command line in forks that have done their imports, so kills land in the run."""

    def __init__(self, model, folder):
        self.model, self.folder = model, folder
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(
            [__name__, "app.frontends.cli.main", "app.frontends.cli.tasks", "app.core.models.ollama_client"]
        )
        self._seconds = {}

    def trial(self, seed):
        """Returns what happened, in a few words. Raises AssertionError if anything was lost or done twice."""
        chance = random.Random(seed)
        name = _IN_TURN[seed % len(_IN_TURN)]
        scenario = SCENARIOS[name]
        if name not in self._seconds:
            self._seconds[name] = min(self._whole_run(scenario, f"{name}-{each}") for each in range(2))
        self._prepare(scenario, str(seed))
        while self._run("run", "--yes", scenario.task, kill_after=chance.random() * self._seconds[name]) == 0:
            self._prepare(scenario, f"{seed}-{chance.random()}")  # It outran the kill.
        outcome = "undone" if chance.random() < 0.3 else self._resume(scenario, chance, self._seconds[name])
        if outcome == "undone" and chance.random() < 0.5:
            self._run("undo", kill_after=chance.random() * 0.1)
        assert self._run("undo") == 0, self._output.read_text()
        assert self._files() == scenario.before, f"after undo: {self._files()}"
        return outcome

    def _resume(self, scenario, chance, seconds):
        if chance.random() < 0.3:
            self._run("run", "--yes", "--continue", kill_after=chance.random() * seconds / 2)
        if self._run("run", "--yes", "--continue") == 2 and self._files() == scenario.before:
            assert not self._logged("plan"), self._output.read_text()
            return "killed before it began"
        files, expected = self._files(), dict(scenario.after)
        is_unknown = any("outcome is unknown" in result["content"] for result in self._logged("tool_result"))
        if is_unknown and files.pop("count.log", "") in ("", "ran\n"):
            del expected["count.log"]
        assert files == expected, f"after resume: {files}\n{self._output.read_text()}"
        assert [done["status"] for done in self._logged("done")] in (["passed"], ["unchecked"])
        return "resumed, with a command's outcome unknown" if is_unknown else "resumed"

    def _whole_run(self, scenario, name):
        self._prepare(scenario, name)
        began = time.monotonic()
        assert self._run("run", "--yes", scenario.task) == 0, self._output.read_text()
        assert self._files() == scenario.after
        return time.monotonic() - began

    def _prepare(self, scenario, name):
        self._place = self.folder / name
        self._output = self._place / "output.txt"
        write(self._place / "project", scenario.before)
        self.model.fallback = scenario.reply
        self._variables = {
            "MINI_CURSOR_HOME": str(self._place / "home"),
            "MINI_CURSOR_STRATEGY": scenario.strategy,
            "MINI_CURSOR_EMBED_SECONDS": "0",
            "OLLAMA_BASE_URL": self.model.url,
            "OLLAMA_MODEL": self.model.models[0],
        }

    def _run(self, *arguments, kill_after=120):
        arguments = [*arguments, "-C", str(self._place / "project")]
        process = self._processes.Process(
            target=_command_line, args=(arguments, self._variables, self._output)
        )
        process.start()
        process.join(kill_after)
        process.kill()
        process.join()
        return process.exitcode

    def _files(self):
        project = self._place / "project"
        paths = {path.relative_to(project).as_posix(): path for path in project.rglob("*") if path.is_file()}
        return {
            name: path.read_bytes().decode()
            for name, path in paths.items()
            if not name.startswith("chroma_db/")
        }

    def _logged(self, kind):
        logs = (self._place / "home").rglob("conversations/*.jsonl")
        lines = [line for log in logs for line in log.read_text().splitlines() if line.endswith("}")]
        return [record for record in map(json.loads, lines) if record["type"] == kind]
