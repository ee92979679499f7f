"""Starts each agent as its users would, and stops it at the cap."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from .environments import Environments
from .machine import Model


@dataclass(frozen=True)
class Attempt:
    folder: Path
    home: Path
    """An empty folder for the agent's own files."""
    task: str
    model: Model
    environments: Environments
    cap: float
    log: Path


def run_ours(attempt: Attempt, *, force_tools: bool) -> dict:
    """Told the task and nothing else: not the file, the route or the test command."""
    program = shutil.which("mini-cursor", path=Path(sys.executable).parent)
    if not program:
        raise SystemExit("Mini Cursor is not installed beside this Python. Run `python install.py` first.")
    variables = {
        "MINI_CURSOR_HOME": str(attempt.home),
        "OLLAMA_BASE_URL": attempt.model.url,
        "OLLAMA_MODEL": attempt.model.name,
        "OLLAMA_EMBED_MODEL": attempt.model.embed_model,
        "MINI_CURSOR_CONTEXT_WINDOW": str(attempt.model.window),
        "MINI_CURSOR_STRATEGY": "tools" if force_tools else "auto",
    }
    seconds = _capped([program, "run", "--yes", "--json", "--", attempt.task], variables, attempt)
    lines = attempt.log.read_text("utf-8").splitlines()
    return {"seconds": seconds} | _told([json.loads(line) for line in lines if line[:1] + line[-1:] == "{}"])


def _told(events: list[dict]) -> dict:
    done = next((event for event in events if event["type"] == "done"), {})
    plans = [event["plan"] for event in events if event["type"] == "plan"]
    return {
        "status": done.get("status", "capped"),
        "usage": done.get("usage"),
        "test_seconds": round(sum(each["seconds"] for each in events if each["type"] == "check"), 2),
        "suspects": plans[0]["suspects"] if plans else [],
    }


def run_aider(attempt: Attempt) -> dict:
    """Told the file too. Whole-file replies, a fixed window, and tests that run first and after each edit.

    Aider writes to a file given with `--read` if the model asks, so copies of the tests are run instead.
    """
    name, window = f"ollama_chat/{attempt.model.name}", attempt.model.window
    settings = [{"name": name, "edit_format": "whole", "extra_params": {"num_ctx": window}}]
    facts = {name: {"max_input_tokens": window, "litellm_provider": "ollama_chat", "mode": "chat"}}
    (attempt.home / "settings.yml").write_text(json.dumps(settings))
    (attempt.home / "facts.json").write_text(json.dumps(facts))
    command = [
        *(
            str(attempt.environments.aider_python()),
            "-m",
            "aider",
            "solution.py",
            f"--message={attempt.task}",
        ),
        *("--model", name, "--model-settings-file", str(attempt.home / "settings.yml")),
        *("--model-metadata-file", str(attempt.home / "facts.json")),
        *("--yes-always", "--no-git", "--no-pretty", "--no-suggest-shell-commands", "--no-detect-urls"),
        *("--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"),
    ]
    if tests := list(attempt.folder.glob("test_*.py")):
        kept = attempt.home / "tests"
        kept.mkdir()
        for test in tests:
            shutil.copy(test, kept)
        pytest = [str(attempt.environments.judge_python()), "-B", "-m", "pytest", "-q", "--tb=short"]
        command += ["--auto-test", "--test-cmd", shlex.join([*pytest, "--timeout=8", str(kept)])]
        (attempt.home / "first.txt").write_text("/test\n")
        command += ["--load", str(attempt.home / "first.txt")]
    variables = {
        "HOME": str(attempt.home),
        "OLLAMA_API_BASE": attempt.model.url,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "BROWSER": "true",
    }
    return {"seconds": _capped(command, variables, attempt)}


def _capped(command: list[str], variables: dict[str, str], attempt: Attempt) -> float:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("MINI_CURSOR_", "OPENAI_"))
    }
    path = os.pathsep.join([str(attempt.environments.tests_python().parent), *os.get_exec_path()])
    started = time.monotonic()
    with attempt.log.open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=attempt.folder,
            env=inherited | variables | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(attempt.cap)
        return round(min(time.monotonic() - started, attempt.cap), 2)
    finally:
        _kill(process)


def _kill(process: subprocess.Popen) -> None:
    if process.poll() is None:
        parent = psutil.Process(process.pid)
        for each in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()
