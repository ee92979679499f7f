"""How long a user waits in the terminal with a real model: after Enter, beside pi, and after a yes.

    python -m benchmarks.waiting PROJECT --server COMMAND --url URL --model NAME --pi PATH
        --ask QUESTION... --change TASK...

COMMAND starts a llama.cpp server at URL. Each trial gets a new server, a new home and a copy of PROJECT.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pexpect

from app.project.ignore import scan

from .solving.agents import set_up_pi
from .solving.recorder import Call, Recording, recording

TYPING_SECONDS, READING_SECONDS, LIMIT_SECONDS = 30, 60, 300
WINDOW = 8192
MAIN = Path(__file__).parents[1] / "main.py"


@dataclass
class Trial:
    project: Path
    home: Path
    model: str
    heard: Recording


@contextmanager
def fresh_trial(given: argparse.Namespace) -> Iterator[Trial]:
    quiet = subprocess.DEVNULL
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(shlex.split(given.server), stdout=quiet, stderr=quiet) as server,
    ):
        try:
            wait_until(lambda: is_up(given.url))
            (home := Path(folder, "home")).mkdir()
            project = shutil.copytree(given.project, Path(folder, "project"), symlinks=True)
            with recording(given.url, {}) as heard:
                yield Trial(project, home, given.model, heard)
        finally:
            server.kill()


def is_up(url: str) -> bool:
    with suppress(httpx.HTTPError):
        return httpx.get(f"{url}/models", trust_env=False).is_success
    return False


def wait_until(condition: Callable[[], object], pause: Callable[[float], object] = time.sleep) -> None:
    deadline = time.monotonic() + LIMIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        pause(0.02)


@contextmanager
def terminal(trial: Trial, task: str) -> Iterator[pexpect.spawn]:
    """Ours, at the moment that Enter has been pressed."""
    variables = {"OPENAI_BASE_URL": trial.heard.url, "OPENAI_MODEL": trial.model, "TERM": "xterm"}
    variables |= {"MINI_CURSOR_HOME": str(trial.home), "OLLAMA_HOST": trial.heard.url}
    with pexpect.spawn(sys.executable, [str(MAIN)], cwd=trial.project, env=os.environ | variables) as ours:
        ours.delaybeforesend = None
        ours.expect_exact("\x1b[?2004h")  # The prompt has switched on bracketed paste.
        ours.send(task)
        watch(ours, TYPING_SECONDS)
        ours.send("\r")
        yield ours


def watch(ours: pexpect.spawn, seconds: float) -> None:
    ours.expect(pexpect.TIMEOUT, timeout=seconds)


def first_reply(trial: Trial) -> Call | None:
    """Reading ahead and the choice of a route do not count, since the user sees nothing of them."""
    for call in trial.heard.calls:
        if call.began and call.request.get("max_tokens") != 1 and "response_format" not in call.request:
            return call
    return None


def seconds_to_first_reply(trial: Trial, pause: Callable[[float], object] = time.sleep) -> dict[str, float]:
    entered = time.monotonic()
    wait_until(lambda: first_reply(trial), pause)
    call = first_reply(trial)
    assert call and call.began
    return {"seconds": round(call.began - entered, 1)}


def ask_ours(trial: Trial, question: str) -> dict[str, float]:
    with terminal(trial, question) as ours:
        return seconds_to_first_reply(trial, lambda seconds: watch(ours, seconds))


def ask_pi(trial: Trial, question: str, program: str) -> dict[str, float]:
    """It is ended at its first token, and so runs no command."""
    set_up_pi(trial.home, trial.heard.url, trial.model, WINDOW)
    command = [program, "--mode", "rpc", "--offline", "--no-session", "--provider", "local"]
    variables = {"HOME": str(trial.home), "PI_CODING_AGENT_DIR": str(trial.home), "OPENAI_API_KEY": "none"}
    with subprocess.Popen(
        [*command, "--model", trial.model],
        cwd=trial.project,
        env=os.environ | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
    ) as pi:
        try:
            time.sleep(TYPING_SECONDS)
            print(json.dumps({"type": "prompt", "message": question}), file=pi.stdin, flush=True)
            return seconds_to_first_reply(trial)
        finally:
            pi.kill()


def change_with_ours(trial: Trial, task: str) -> dict[str, float]:
    with terminal(trial, task) as ours:
        ours.expect("Go ahead", timeout=LIMIT_SECONDS)
        watch(ours, READING_SECONDS)
        before = stamps(trial.project)
        ours.send("yes\r")
        answered = time.monotonic()
        wait_until(lambda: stamps(trial.project) != before, lambda seconds: watch(ours, seconds))
        return {"seconds": round(time.monotonic() - answered, 2)}


def stamps(project: Path) -> dict[str, int]:
    return {path: entry.stat().st_mtime_ns for path, entry in scan(project)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    for name in ("--server", "--url", "--model"):
        parser.add_argument(name, required=True)
    parser.add_argument("--pi")
    for name in ("--ask", "--change"):
        parser.add_argument(name, nargs="+", default=[])
    given = parser.parse_args()
    askers = {"ours": ask_ours} | ({"pi": lambda *both: ask_pi(*both, given.pi)} if given.pi else {})
    trials = [(name, ask, question) for question in given.ask for name, ask in askers.items()]
    for agent, measure, task in [*trials, *(("ours", change_with_ours, task) for task in given.change)]:
        with fresh_trial(given) as trial:
            try:
                figures = measure(trial, task)
            except (TimeoutError, pexpect.ExceptionPexpect):
                figures = {}
            read = [call.read for call in trial.heard.calls]
        print(json.dumps({"agent": agent, "task": task, **figures, "tokens_read": read}), flush=True)


if __name__ == "__main__":
    main()
