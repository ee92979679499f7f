"""Starts each agent against the scripted model. The task goes to standard input."""

import json
import os
import subprocess
import sys
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from .server import MODEL_NAME, WINDOW

TIMEOUT_SECONDS = 600
PERSONAL_SETTINGS = ("MINI_CURSOR_", "OPENAI_", "OLLAMA_", "PI_", "EXA_", "BOCHAAI_")
"""Variables with these prefixes would change the prompts, or lead an agent to a real server."""
OFFLINE = {
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}
"""A commit may name a dependency that is not installed, and its tests must not download it."""


@dataclass(frozen=True)
class Ours:
    checkout: Path
    name = "ours"

    def command(self) -> list[str]:
        return [sys.executable, "-P", str(Path(__file__).with_name("driver.py")), str(self.checkout)]

    def stdin(self, tasks: list[str]) -> str:
        return json.dumps(tasks)

    def configure(self, url: str, home: Path) -> dict[str, str]:
        return {
            "OPENAI_BASE_URL": url,
            "OPENAI_MODEL": MODEL_NAME,
            "OLLAMA_BASE_URL": url,
            "MINI_CURSOR_LOCAL_SERVERS": url,
            "MINI_CURSOR_HOME": str(home),
            "MINI_CURSOR_CONTEXT_WINDOW": str(WINDOW),
            # A variable that differs keeps a run from reusing the test results of the run before it.
            "REPLAY_RUN": uuid.uuid4().hex,
        }


@dataclass(frozen=True)
class Pi:
    program: Path
    name = "pi"

    def command(self) -> list[str]:
        model = ["--provider", "local", "--model", MODEL_NAME]
        return [str(self.program), "--print", "--offline", "--no-session", *model]

    def stdin(self, tasks: list[str]) -> str:
        (task,) = tasks
        return task

    def configure(self, url: str, home: Path) -> dict[str, str]:
        models = [{"id": MODEL_NAME, "contextWindow": WINDOW}]
        provider = {"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": models}
        (home / "models.json").write_text(json.dumps({"providers": {"local": provider}}))
        return {"PI_CODING_AGENT_DIR": str(home), "PI_TELEMETRY": "0"}


Agent = Ours | Pi


@dataclass(frozen=True)
class Run:
    stdout: str
    stderr: str
    failure: str | None
    """`crashed` or `timeout`, if the process did not end well."""


def run_agent(agent: Agent, tasks: list[str], folder: Path, url: str, home: Path) -> Run:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(PERSONAL_SETTINGS)}
    environment = inherited | OFFLINE | agent.configure(url, home)
    return run_process(agent.command(), agent.stdin(tasks), folder, environment, TIMEOUT_SECONDS)


def run_process(
    command: list[str], stdin: str, folder: Path, environment: dict[str, str], timeout: float
) -> Run:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
    ) as process:
        try:
            stdout, stderr = process.communicate(stdin.encode(), timeout)
            failure = "crashed" if process.returncode else None
        except subprocess.TimeoutExpired as expired:
            stdout, stderr, failure = expired.stdout or b"", expired.stderr or b"", "timeout"
        finally:
            _kill_tree(process)
    return Run(stdout.decode(errors="replace"), stderr.decode(errors="replace"), failure)


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    """An agent or a test run that lived on would write to the clone after its reset."""
    if process.poll() is not None:
        return
    parent = psutil.Process(process.pid)
    for each in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
