"""How calls and routes read."""

import pytest

from app.core.titles import call_title
from app.frontends.acp.agent.updates import Updates
from app.frontends.cli.render import Renderer
from app.schemas import events
from app.tools.registry import IN_A_RUN, PUBLIC
from tests.support.script import DONE, call, plan, replace, shell

DIFF = "--- a/q.sql\n+++ b/q.sql\n@@ -9,2 +9,4 @@\n--- old\n+++ new\n+a\n+b\n same\n"
TITLE = "Edit q.sql +3 \N{MINUS SIGN}1"
EDIT = [
    events.ToolCall(id="1", name="replace_in_file", arguments={"path": "q.sql"}),
    events.Notice(content="Meanwhile."),
    events.Diff(path="q.sql", diff=DIFF),
    events.ToolResult(id="1", name="replace_in_file", content="Done."),
]


@pytest.mark.parametrize(
    ("name", "arguments", "title"),
    [
        ("read_file", {"path": "cart.py", "start_line": 1, "end_line": 0}, "Read cart.py"),
        ("read_file", {"path": "cart.py", "start_line": 10, "end_line": 40}, "Read cart.py:10-40"),
        ("read_file", {"path": "cart.py", "start_line": 10}, "Read cart.py from line 10"),
        ("read_file", {"path": "cart.py", "start_line": -5}, "Read cart.py, the last 5 lines"),
        ("read_file", {"file": "cart.py", "start_line": "ten"}, "Read a file"),
        ("grep", {"pattern": "{x}", "path": "src"}, "Search for {x} in src"),
        ("grep", {}, "Search"),
        ("run_terminal_command", {"command": "pytest", "timeout": 9}, "Run pytest"),
        ("process", {"id": 1, "stop": True}, "Stop background process 1"),
        ("explore", {"question": "Who calls total?"}, "Explore: Who calls total?"),
        ("fetch_page", {"url": "https://example.com/a"}, "Fetch https://example.com/a"),
        ("createIssue", {"title": "Slow", "number": 2}, 'Create issue title="Slow" number=2'),
        ("pytest -k test_a", {}, "pytest -k test_a"),
    ],
)
def test_a_call_reads_as_what_it_does(name, arguments, title):
    assert call_title(name, arguments) == title


@pytest.mark.parametrize("name", [*PUBLIC, *IN_A_RUN])
def test_no_built_in_tool_is_shown_by_its_name_or_with_raw_arguments(name):
    title = call_title(name, {"one": 1, "two": 2})
    assert "_" not in title and "=" not in title


def test_an_edit_is_one_row_that_counts_its_lines(capsys):
    screen = Renderer()
    for event in EDIT:
        screen(event)
    assert capsys.readouterr().out.splitlines()[:3] == ["Meanwhile.", TITLE, "    9 --- old"]


def test_an_editor_gets_the_same_titles(workspace):
    updates = Updates(workspace)
    titles = [getattr(update, "title", None) for event in EDIT for update in updates.of(event)]
    assert list(filter(None, titles)) == ["Edit q.sql", TITLE]


@pytest.mark.slow
def test_a_task_shows_no_inner_name(project, model, invoke):
    read = call("read_file", path="a.py")
    model.replies(plan("a.py"), read, replace("a.py", "1", "2"), shell("touch made"), DONE)
    shown = invoke(typed="set x to 2\nyes\nyes\n/history\n").stdout
    assert all(row in shown for row in ("Working on a change\n", "Read a.py\n", "Run touch made\n"))
    assert not [name for name in (*PUBLIC, "editing", "Route", "\a") if name in shown]
