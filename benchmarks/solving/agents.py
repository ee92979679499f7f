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
from .failures import candidates_judged
from .machine import Model


@dataclass(frozen=True)
class Attempt:
    folder: Path
    home: Path
    """An empty folder for the agent's own files."""
    task: str
    model: Model
    url: str
    """Where the agent reaches the model."""
    python: Path
    """The one that runs the project's tests. It comes first on the agent's PATH."""
    environments: Environments
    cap: float
    log: Path


def run_ours(attempt: Attempt, *, force_tools: bool) -> dict:
    """Told the task and nothing else: not the file, the route or the test command."""
    program = shutil.which("mini-cursor", path=Path(sys.executable).parent)
    if not program:
        raise SystemExit("Mini Cursor is not installed beside this Python. Run `python install.py` first.")
    model, settings = attempt.model, attempt.model.settings
    variables = {
        "MINI_CURSOR_HOME": str(attempt.home),
        "OLLAMA_BASE_URL": attempt.url if model.is_ollama else settings.base_url,
        "OLLAMA_MODEL": settings.model,
        "OLLAMA_EMBED_MODEL": settings.embed_model,
        "MINI_CURSOR_EMBED_BASE_URL": settings.embed_base_url or "",
        "MINI_CURSOR_CONTEXT_WINDOW": str(model.profile.window),
        "MINI_CURSOR_STRATEGY": "tools" if force_tools else "auto",
    }
    if not model.is_ollama:
        variables |= {"OPENAI_BASE_URL": attempt.url, "OPENAI_MODEL": model.profile.name}
        variables |= {"OPENAI_API_KEY": model.key}
    ended = _capped([program, "run", "--yes", "--json", "--", attempt.task], variables, attempt)
    events = events_in(attempt.log)
    done = next((event for event in events if event["type"] == "done"), {})
    plans = [event["plan"] for event in events if event["type"] == "plan"]
    return ended | {
        "status": done.get("status", ended["status"]),
        "usage": done.get("usage"),
        "test_seconds": round(sum(each["seconds"] for each in events if each["type"] == "check"), 2),
        "suspects": plans[0]["suspects"] if plans else [],
        "proved_by": done.get("proved_by", []),
        "judged": candidates_judged(events),
    }


def events_in(log: Path) -> list[dict]:
    lines = log.read_text("utf-8").split("\n")
    return [json.loads(line) for line in lines if line[:1] + line[-1:] == "{}"]


def run_aider(attempt: Attempt, *, is_exercise: bool) -> dict:
    """With whole-file replies, its own choice for a model that it does not know, and the true window."""
    model, window = attempt.model, attempt.model.profile.window
    provider = "ollama_chat" if model.is_ollama else "openai"
    name = f"{provider}/{model.profile.name}"
    parameters = {"num_ctx": window} if model.is_ollama else {}
    settings = [{"name": name, "edit_format": "whole", "extra_params": parameters}]
    facts = {name: {"max_input_tokens": window, "litellm_provider": provider, "mode": "chat"}}
    (attempt.home / "settings.yml").write_text(json.dumps(settings))
    (attempt.home / "facts.json").write_text(json.dumps(facts))
    command = [
        *(str(attempt.environments.aider_python()), "-I", "-m", "aider", f"--message={attempt.task}"),
        *("--model", name, "--model-settings-file", str(attempt.home / "settings.yml")),
        *("--model-metadata-file", str(attempt.home / "facts.json")),
        *("--yes-always", "--no-pretty", "--no-suggest-shell-commands", "--no-detect-urls"),
        *("--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-show-model-warnings"),
    ]
    if is_exercise:
        command += ["--no-git", "solution.py", *_aider_tests(attempt)]
    else:
        # For a model that it does not know the map is off, and it would see nothing of the project.
        command += ["--map-tokens", "1024", "--no-auto-commits", "--no-gitignore"]
    variables = {
        "HOME": str(attempt.home),
        "OLLAMA_API_BASE" if model.is_ollama else "OPENAI_API_BASE": attempt.url,
        "OPENAI_API_KEY": model.key,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "BROWSER": "true",
    }
    return _capped(command, variables, attempt)


def _aider_tests(attempt: Attempt) -> list[str]:
    """Tests that run first and after each edit. They are copies: Aider writes even to a `--read` file."""
    tests = list(attempt.folder.glob("test_*.py"))
    if not tests:
        return []
    kept, first = attempt.home / "tests", attempt.home / "first.txt"
    kept.mkdir()
    for test in tests:
        shutil.copy(test, kept)
    first.write_text("/test\n")
    pytest = [str(attempt.environments.judge_python()), "-B", "-m", "pytest", "-q", "--tb=short"]
    return [
        "--auto-test",
        "--test-cmd",
        shlex.join([*pytest, "--timeout=8", str(kept)]),
        "--load",
        str(first),
    ]


def set_up_pi(home: Path, url: str, model: str, window: int) -> None:
    """As its docs/models.md sets up a local server. Its default reserves are larger than a small window."""
    provider = {
        "baseUrl": url,
        "api": "openai-completions",
        "apiKey": "OPENAI_API_KEY",
        "compat": {"supportsDeveloperRole": False, "supportsReasoningEffort": False},
        "models": [{"id": model, "contextWindow": window, "maxTokens": window // 2}],
    }
    compaction = {"reserveTokens": window // 4, "keepRecentTokens": window // 4}
    (home / "models.json").write_text(json.dumps({"providers": {"local": provider}}))
    (home / "settings.json").write_text(json.dumps({"compaction": compaction}))


def run_pi(attempt: Attempt) -> dict:
    model = attempt.model
    url = f"{attempt.url}/v1" if model.is_ollama else attempt.url
    set_up_pi(attempt.home, url, model.profile.name, model.profile.window)
    # As an argument, a task that starts with - or @ would be taken for a flag or a file.
    (attempt.home / "task.txt").write_text(attempt.task, "utf-8")
    command = [str(attempt.environments.pi_program()), "--print", "--offline", "--no-session"]
    command += ["--provider", "local", "--model", model.profile.name]
    home = str(attempt.home)
    variables = {"HOME": home, "PI_CODING_AGENT_DIR": home, "OPENAI_API_KEY": model.key}
    return _capped(command, variables, attempt, typed=attempt.home / "task.txt")


def _capped(
    command: list[str], variables: dict[str, str], attempt: Attempt, typed: Path = Path(os.devnull)
) -> dict:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("MINI_CURSOR_", "OPENAI_"))
    }
    path = os.pathsep.join([str(attempt.python.parent), *os.get_exec_path()])
    started = time.monotonic()
    with attempt.log.open("wb") as log, typed.open("rb") as stdin:
        environment = inherited | variables | {"PATH": path}
        process = subprocess.Popen(
            command, cwd=attempt.folder, env=environment, stdin=stdin, stdout=log, stderr=log
        )
    try:
        status = "error" if process.wait(attempt.cap) else "finished"
    except subprocess.TimeoutExpired:
        status = "capped"
    finally:
        _kill(process)
    return {"seconds": round(min(time.monotonic() - started, attempt.cap), 2), "status": status}


def _kill(process: subprocess.Popen) -> None:
    if process.poll() is None:
        parent = psutil.Process(process.pid)
        for each in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()
