"""The real suite from the outside, with a scripted model and tasks of our own."""

import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from benchmarks.solving.recorder import recording
from tests.support.files import write

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
JUDGE = """
import pathlib, venv

def lay_out(row, folder):
    (folder / "box.py").write_text("def area(w, h):\\n    return w + h\\n")

def python_for(row):
    home = pathlib.Path(__file__).with_name("venv")
    venv.create(home, symlinks=True)
    return home / "bin" / "python"

def is_solved(row, folder):
    return "w * h" in (folder / "box.py").read_text()
"""


@pytest.fixture
def benchmark(tmp_path, llama):
    rows = [{"id": name, "task": "What does area do?", "source": "."} for name in "abcd"]
    lines = "".join(json.dumps(row | {"places": ["box.py::area"]}) + "\n" for row in rows)
    write(tmp_path, {"data/real.jsonl": lines, "data/real_tasks.py": JUDGE})

    def run(*arguments):
        command = [sys.executable, "-m", "benchmarks.solving", tmp_path / "data", "--suite", "real"]
        command += ["--results", tmp_path / "results", "--cache", tmp_path / "cache", *arguments]
        return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)

    return run


def test_a_run_is_recorded_and_the_same_command_goes_on_from_it(benchmark, llama, tmp_path):
    llama.usual["route"], llama.fallback = {"task_type": "analysis"}, "It adds."
    arguments = ["--agent", "mini-cursor", "--every", "3", "--cap", "300", "--limit", "1"]
    assert "2 runs are left" in benchmark(*arguments).stdout
    assert "route 2, place 0" in benchmark(*arguments).stdout
    first, second = map(json.loads, (tmp_path / "results/local.jsonl").read_text().splitlines())
    assert (first["id"], second["id"]) == ("a", "d")
    assert (first["solved"], first["status"], first["failure"]) == (False, "answered", "route")
    calls = first["usage"]["calls"]
    assert first["tokens"] == {"read": 40 * calls, "cached": 60 * calls, "written": 10 * calls}


def test_a_run_that_lost_its_server_is_not_recorded(benchmark, llama, tmp_path):
    def go_away(request):
        llama.loading = True

    llama.replies("Hello.", go_away)
    assert "still loading" in benchmark("--agent", "mini-cursor", "--cap", "300").stderr
    assert not (tmp_path / "results").exists()


def test_a_task_that_does_not_exist_is_named(benchmark):
    assert "no task z" in benchmark("--task", "z").stderr


def test_a_damaged_results_file_is_named_with_its_line(benchmark, tmp_path):
    write(tmp_path, {"results/local.jsonl": '\n{"suite": '})
    assert "Line 2 of" in benchmark().stderr


def test_ollamas_counts_are_recorded_with_no_claim_about_its_cache(model):
    model.replies("Hello.")
    with recording(model.url, {}) as calls:
        body = {"model": "qwen3:8b", "messages": [{"role": "user", "content": "Hi"}]}
        assert httpx.post(f"{calls.url}/api/chat", json=body, trust_env=False).is_success
    assert (calls.sent(), calls.calls[0].reply) == ("Hi", "Hello.")
    assert calls.tokens() == {"read": 100, "cached": None, "written": 10}
