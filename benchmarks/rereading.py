"""How much a server with one prompt cache reads afresh in a one-edit task, over the task's longest request.

python -m benchmarks.rereading                                   characters, with a scripted model
python -m benchmarks.rereading --url ADDRESS --model NAME        tokens, as llama.cpp counts them
"""

import argparse
import json
import os
import shutil
import tempfile
import textwrap
from os.path import commonprefix
from pathlib import Path

from app.graph.agent import graph
from benchmarks.solving.recorder import recording
from tests.support.model_server import ModelServer
from tests.support.script import ACCEPT, DONE, plan, replace, route

TASK = "The placeholder of a shortened text should be ' ...' by default"
EDIT = replace("wrapping.py", "placeholder=' [...]'", "placeholder=' ...'")


def run_task(**variables: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        shutil.copy(textwrap.__file__, project / "wrapping.py")
        os.environ.update(variables, MINI_CURSOR_HOME=f"{scratch}/home", MINI_CURSOR_EMBED_SECONDS="0")
        return graph.invoke({"messages": TASK}, context={"approve": _agree, "workspace": project})["status"]


def _agree(question: dict) -> str:
    return "Do as you think best." if question["kind"] == "clarify" else "yes"


def with_script() -> None:
    model = ModelServer()
    model.replies(route("editing"), plan("wrapping.py"), EDIT, DONE, ACCEPT)
    status = run_task(OLLAMA_HOST=model.url)
    prompts = [_rendered(request) for request in model.requests]
    cached = [len(commonprefix(pair)) for pair in zip(["", *prompts], prompts, strict=False)]  # noqa: RUF071
    _report(status, [len(prompt) for prompt in prompts], cached, "characters")
    first = model.requests[0]
    print(f"fixed prompt: {len(first['messages'][0]['content'] + json.dumps(first['tools']))} characters")


def with_server(url: str, name: str) -> None:
    """The model is treated as a capable one, since a small one gets prompts of its own."""
    with recording(url, {}) as recorded:
        status = run_task(OPENAI_BASE_URL=recorded.url, OPENAI_MODEL=name, MINI_CURSOR_MODEL_SIZE="large")
    # What an earlier task left in the cache does not count.
    cached = [0, *(call.cached or 0 for call in recorded.calls[1:])]
    _report(status, [call.read + (call.cached or 0) for call in recorded.calls], cached, "tokens")


def _rendered(request: dict) -> str:
    """In the order of most chat templates: system text, tools, and then the other messages."""
    system, *rest = (
        f"<{each['role']}>{each['content']}{each.get('tool_calls') or ''}" for each in request["messages"]
    )
    return "".join([system, json.dumps(request.get("tools", "")), *rest])


def _report(status: str, sizes: list[int], cached: list[int], unit: str) -> None:
    for size, known in zip(sizes, cached, strict=True):
        print(f"{size:6} {unit}, {size - known:6} afresh")
    print(f"{status}: {(sum(sizes) - sum(cached)) / max(sizes):.2f} times the longest request")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", help="llama.cpp's server")
    parser.add_argument("--model", default="local")
    options = parser.parse_args()
    if options.url:
        with_server(options.url, options.model)
    else:
        with_script()


if __name__ == "__main__":
    main()
