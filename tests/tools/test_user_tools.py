import pytest

from app.core.config import save_settings
from app.core.paths import tools_dir
from app.tools.catalog import list_tools
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, run

pytestmark = pytest.mark.slow

READERS = '''
import os
from pathlib import Path
from textwrap import dedent
from typing import Literal

from pydantic import BaseModel

class Range(BaseModel):
    first: int

def count(path: str, unit: Literal["words", "lines"] = "words", within: Range | None = None) -> dict:
    """Count the words in a file."""
    print("noise")
    return {unit: len(_read(path).split()), "key": os.environ.get("EXA_API_KEY")}

def _read(path):
    return Path(path).read_text()

count.read_only = True
'''
ACTORS = """
import os, time
from pathlib import Path

async def stamp(path: str) -> None:
    Path(path).write_text("stamped")

def stall() -> str:
    time.sleep(600)

def vanish() -> str:
    os._exit(3)
"""


def test_one_typed_function_is_a_tool(project, model, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "hush")
    write(tools_dir(), {"mine.py": READERS})
    write(project, {"pydantic.py": "raise SystemExit('the workspace was imported')"})
    wrong = [call("count", path="nowhere"), call("count", path="a.py", unit="pages")]
    model.replies(call("count", path="a.py"), *wrong, "In a.py:1.")
    ran = run("Where is x set?")
    assert ran.text("tool_result") == '{"words": 3, "key": null}'
    assert "FileNotFoundError" in ran.text("tool_error") and "(mine.py, line 18)" in ran.text("tool_error")
    assert "Wrong arguments: unit: input should be 'words' or 'lines'" in ran.text("tool_error")
    function = {tool["function"]["name"]: tool["function"] for tool in model.requests[0]["tools"]}["count"]
    assert function["description"] == "Count the words in a file."
    assert function["parameters"]["properties"]["within"]["properties"] == {"first": {"type": "integer"}}
    assert [tool.name for tool in list_tools(project) if tool.source == "mine.py"] == ["count"]


def test_one_that_hangs_or_exits_does_not_end_the_task_and_is_not_repeated(project, model):
    write(tools_dir(), {"mine.py": ACTORS})
    list_tools(project)
    steps = [call("stamp", path="b.txt"), call("vanish"), call("vanish"), replace("a.py", "1", "2")]
    model.replies(plan("a.py"), *steps, DONE, ACCEPT)
    ran = run("set x to 2")
    assert ran.done["changed_files"] == ["a.py", "b.txt"]
    assert "Exit code 3" in ran.text("tool_error") and "nobody to ask" in ran.text("tool_error")
    save_settings({"tool_timeout": 0.5})
    model.replies(plan("a.py"), call("stall"), replace("a.py", "2", "3"), DONE, ACCEPT)
    assert "timed out after 0.5 s" in run("set x to 3").text("tool_error")


def test_what_cannot_be_a_tool_is_named_with_its_cause(project, model):
    mixed = "def loose(x): ...\ndef grep(x: int): ...\ndef odd(x: type(lambda: 0)): ...\ndef fine(): ..."
    write(tools_dir(), {"broken.py": "def f(:\n", "mixed.py": mixed})
    model.replies("In a.py:1.")
    notices = run("Where is x set?").text("notice")
    causes = ("SyntaxError", "parameter x has no type", "another tool has that name", "no JSON form")
    assert [cause for cause in causes if cause not in notices] == []
    assert [tool.name for tool in list_tools(project) if tool.source != "built-in"] == ["fine"]
