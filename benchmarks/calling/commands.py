"""What runs in a process of its own: each command, and `graph.invoke` in a script."""

from collections.abc import Iterator
from typing import Any

from tests.support.script import route

from .bench import CHECKOUT, MAIN, QUESTION, TASK, Bench, Figure, seconds_so_far

FUNCTIONS = {
    "py": "def f{n}(a, b):\n    total = a * {n} + b\n    return total\n\n\n",
    "js": "function f{n}(a, b) {{\n  const total = a * {n} + b;\n  return total;\n}}\n\n",
    "go": "func f{n}(a, b int) int {{\n\ttotal := a * {n} + b\n\treturn total\n}}\n\n",
}
_PLAIN_COMMANDS = (
    *("undo", "redo", "index --yes", "search default timeout", "doctor", "export", "config"),
    *("mcp-config list", "completion bash"),
)
_INVOKE = f"""import sys
sys.path.insert(0, {str(CHECKOUT)!r})
from app.graph.agent import graph
graph.invoke({{"messages": sys.argv[1]}}, context={{"approve": True}})
"""


def _seconds(bench: Bench, *arguments: str) -> float:
    return bench.finish(bench.start(*arguments))[0]


def command_line(bench: Bench) -> Iterator[Figure]:
    yield "`--help`", _seconds(bench, MAIN, "--help")
    yield from _question(bench, "first question")
    yield from _question(bench, "second question")
    for name in ("first edit", "second edit"):
        bench.expect_higher_rate()
        yield f"`run`, {name}", _seconds(bench, MAIN, "run", "--yes", TASK)
        assert bench.has_higher_rate()
    yield "`review`", _seconds(bench, MAIN, "review", "--yes")
    bench.model.fallback = "One, two."  # `doctor` measures its speed.
    for command in _PLAIN_COMMANDS:
        yield f"`{command}`", _seconds(bench, MAIN, *command.split())


def _question(bench: Bench, name: str) -> Iterator[Figure]:
    """The request that counts is the one for the answer, which follows the route's and retrieval."""
    before_request = []

    def answer(_: Any) -> str:
        before_request.append(seconds_so_far(process))
        return "In the settings."

    bench.model.script = [route("analysis"), answer]
    process = bench.start(MAIN, "run", QUESTION)
    yield f"`run`, {name}", bench.finish(process)[0]
    yield f"`run`, {name}, until the request", before_request[0]


def graph(bench: Bench) -> Iterator[Figure]:
    bench.expect_question()
    yield "`graph.invoke`, question", _seconds(bench, "-P", "-c", _INVOKE, QUESTION)
    bench.expect_higher_rate()
    yield "`graph.invoke`, edit", _seconds(bench, "-P", "-c", _INVOKE, TASK)
    assert bench.has_higher_rate()


def edit_in_file(bench: Bench, suffix: str, size: int) -> Iterator[Figure]:
    """A whole run that changes one line in the middle of a file of `size` bytes."""
    file, count = bench.root / f"table.{suffix}", 0
    with file.open("w") as stream:
        while stream.tell() < size:
            stream.write(FUNCTIONS[suffix].format(n=count))
            count += 1
    bench.expect_edit(file.name, f"a * {count // 2} + b", "a - b")
    task = f"Make f{count // 2} in {file.name} subtract"
    seconds, megabytes = bench.finish(bench.start(MAIN, "run", "--yes", task))
    assert "a - b" in file.read_text()
    yield "CPU seconds", seconds
    yield "Peak memory, MB", megabytes
