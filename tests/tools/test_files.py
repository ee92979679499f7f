import os

import pytest

from app import tools
from app.core.settings import Settings
from app.project.workspace import Workspace, describe, undo
from app.tools.registry import PUBLIC
from app.tools.tool import ToolContext
from tests.support.files import write


def read(path, **lines):
    return tools.read_file.invoke({"path": path, **lines})


def test_a_page_is_numbered_and_says_how_to_go_on(workspace):
    write(workspace, {"a.txt": "".join(f"line {n}\r\n" for n in range(1, 513)), "empty": ""})
    assert read("a.txt").endswith("200| line 200\n(312 more lines; read again from start_line=201)")
    assert read("a.txt", start_line=511, end_line=900) == "511| line 511\n512| line 512"
    assert "lines 1 to 512" in read("a.txt", start_line=600)
    assert read("empty") == "(empty is empty)"


def test_long_lines_are_cut_and_do_not_count_as_read(workspace):
    write(workspace, {"a.txt": "x" * 50_000 + "\n"})
    assert read("a.txt").endswith("(48000 more characters)")
    assert "not been read in full" in tools.write_file.invoke({"path": "a.txt", "content": "x"})


def test_pages_add_up_to_the_whole_file(workspace):
    write(workspace, {"a.txt": "x\n" * 450})
    for start in (1, 401, 201, 401):
        read("a.txt", start_line=start)
        result = tools.write_file.invoke({"path": "a.txt", "content": "x\n" * 450})
        assert result.startswith("Refused")
    assert "change nothing" in result


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_secrets_are_not_shown_under_any_name(workspace):
    write(workspace, {".env": "KEY=hunter2\n"})
    (workspace / "notes.txt").symlink_to(".env")
    assert "may hold secrets" in read(".env")
    assert "may hold secrets" in read("notes.txt")
    assert "secrets" in tools.move_file.invoke({"path": ".env", "new_path": "plain.txt"})


def test_each_direct_call_is_one_step_of_undo(workspace):
    calls = [
        (tools.write_file, {"path": "a.py", "content": "def f():\n    return 1\n"}, "Created a.py."),
        (tools.replace_in_file, {"path": "a.py", "old_text": "1", "new_text": "2"}, "Edited a.py."),
        (tools.replace_symbol, {"path": "a.py", "name": "f", "new_code": "def f(): ..."}, "Edited a.py."),
        (tools.rename_symbol, {"path": "a.py", "name": "f", "new_name": "g"}, "Edited a.py. Renamed"),
        (tools.move_file, {"path": "a.py", "new_path": "b.py"}, "Deleted a.py. Created b.py."),
        (tools.delete_file, {"path": "b.py"}, "Deleted b.py."),
    ]
    for tool, arguments, result in calls:
        preview = PUBLIC[tool.name].preview(ToolContext(Workspace(workspace), Settings()), arguments)
        assert describe(preview.changes).startswith(result)
        assert tool.invoke(arguments).startswith(result)
        read("a.py")
    undo(workspace)
    assert (workspace / "b.py").read_text() == "def g(): ...\n"
    assert len(list(iter(lambda: undo(workspace), None))) == len(calls) - 1


def test_a_refusal_is_the_result_of_a_direct_call(workspace):
    assert tools.delete_file.invoke({"path": "none"}) == "Refused: none does not exist."
