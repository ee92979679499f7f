"""What the terminal shows."""

import re
import shlex
import shutil
import subprocess
import time

import pytest

from app.frontends.cli.diffs import diff_rows
from app.frontends.cli.render import Renderer
from app.schemas import events
from tests.cli.conftest import MAIN
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, code, plan, replace, shell
from tests.support.talking_check import COMMAND, LINE, add_talking_check

pytestmark = pytest.mark.slow
COLOUR = re.compile(r"\x1b\[(?!0m)[\d;]+m")
ANSWER = """\
## Where

It is **set once** in `a.py:1`, by __init__ and not by 2*3*4 or rows[i](x) in [/srv/data]. \x1b[2J
- a point that is long enough to need a second row, which then starts under its first word

```python
text = '''one
return two'''
def read(**options): ...
```

| name | value |
|---|---|
| `x` | 1 |
| longer | `a|b` |
"""


def test_markdown_is_highlighted_and_what_only_looks_like_markup_stays_text(project, slow_model, window):
    slow_model.replies(Reply(ANSWER, thinking="Let me look."))
    chat = window()
    chat.enter("Where is x set?")
    rows = chat.rows()
    assert rows[rows.index("Where") : rows.index("answered")] == [
        "Where",
        "",
        "It is set once in a.py:1, by __init__ and not by 2*3*4 or rows[i](x) in",
        r"[/srv/data]. \x1b[2J",
        "• a point that is long enough to need a second row, which then starts under its",
        "  first word",
        "",
        *(f"    {line}" for line in ANSWER.splitlines()[6:9]),
        "",
        "name     value",
        "─" * 14,
        "x        1",
        "longer   a|b",
        "",
    ]
    assert (chat.look_of("It is").fg, chat.look_of("It is").bold) == ("cyan", False)
    assert chat.look_of("set once").bold
    assert (chat.look_of("Let me look").fg, chat.look_of("Let me look").italics) == ("brightblack", True)
    assert chat.look_of("return two").fg == chat.look_of("one").fg != chat.look_of("def read").fg


def test_colours_tell_the_kinds_apart(project, model, window):
    model.replies(plan("a.py"), replace("a.py", "1", "2"), shell("echo out$((1+1))"), DONE, ACCEPT)
    chat = window("--yes")
    chat.enter("set x to 2")
    kinds = {"Edit a.py": "brown", "out2": "magenta", "+x = 2": "green", "-x = 1": "red", DONE: "cyan"}
    assert {text: chat.look_of(text).fg for text in kinds} == kinds


def test_no_color_is_plain_text(project, model, window, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    model.replies(plan("a.py"), replace("a.py", "1", "2"), "It is **done**.\n```py\nx = 2\n```", ACCEPT)
    chat = window()
    chat.enter("set x to 2")
    assert "It is **done**." in chat.enter("yes")
    assert COLOUR.findall(chat.raw) == []
    assert "    x = 2" in chat.rows() and "```" not in chat.raw


def test_an_ascii_terminal_gets_ascii_and_no_stray_rows(project, slow_model, window, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    slow_model.replies("- " + " ".join(f"caf\u00e9{number}" for number in range(40)))
    chat = window()
    chat.enter("thanks")
    assert chat.raw.isascii()
    assert re.findall(r"caf\\xe9(\d+)", "\n".join(chat.rows())) == [str(number) for number in range(40)]


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_150_streamed_lines_are_printed_once_in_20_rows_of_tmux(project, slow_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tmux")

    def tmux(*arguments):
        return subprocess.check_output(["tmux", "-f", "/dev/null", "-S", "socket", *arguments], cwd=folder)

    lines = [f"Line {number} says {number * 7919}." for number in range(150)]
    slow_model.replies("\n".join(lines))
    command = f"echo earlier; read _; {shlex.join([*MAIN, 'run', 'thanks'])}; echo ended; read _"
    tmux("new-session", "-d", "-x", "80", "-y", "20", "-c", str(project), "sh", "-c", command)
    try:
        deadline = time.monotonic() + 90
        # An Enter that came before the shell's first line would be echoed above it.
        while b"earlier" not in tmux("capture-pane", "-p"):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        tmux("pipe-pane", f"cat > {shlex.quote(str(folder / 'raw'))}", ";", "send-keys", "Enter")
        while not (folder / "raw").exists() or b"ended" not in (folder / "raw").read_bytes():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        rows = tmux("capture-pane", "-p", "-S", "-").decode().splitlines()
    finally:
        tmux("kill-session")
    raw = (folder / "raw").read_text()
    assert rows[0] == "earlier" and [row for row in rows if row.startswith("Line")] == lines
    assert "Esc stops" in raw and not [row for row in rows if "Esc stops" in row]
    assert {raw.count(line) for line in lines} == {1}
    assert not re.search(r"\x1b\[(\d?J|[\d;]*H|\?1049h)", raw)


def test_a_failed_candidate_takes_one_line_and_the_kept_one_shows_its_diff(
    project, model, invoke, monkeypatch
):
    monkeypatch.setenv("MINI_CURSOR_STRATEGY", "rewrite")
    # The unrelated failure keeps even the right candidate's check from being green.
    write(project, {"calc.py": BUGGY, "test_calc.py": f"{TEST}\n\ndef test_other():\n    assert False\n"})
    model.replies(plan("calc.py"), code(BUGGY.replace("a - b", "a * b")), code(FIXED), ACCEPT)
    rows = invoke("run", "--yes", "Fix the failing test test_add").stdout.splitlines()
    [failed] = [row for row in rows if "a * b" in row]
    assert re.match(r"try 1 calc.py:3 \+return a \* b  \d failed", failed)
    assert rows.count("    3 +    return a + b") == 1


def test_a_passing_candidate_shows_its_diff_once(capsys):
    diff = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
    screen = Renderer()
    for event in [
        events.Progress(stage="testing"),
        events.ToolCall(id="1", name="write_file", arguments={"path": "a.py"}),
        events.Diff(path="a.py", diff=diff),
        events.CheckRun(command="pytest", stage="candidate", ok=True, summary="1 passed"),
        events.Done(status="passed", changed_files=["a.py"], kept_calls=["1"]),
    ]:
        screen(event)
    assert capsys.readouterr().out.splitlines()[:6] == [
        "try 1 a.py:1 +x = 2  1 passed",
        "  a.py",
        "    1 -x = 1",
        "    1 +x = 2",
        "",
        "passed",
    ]


def test_a_diff_is_numbered_and_a_line_that_looks_like_a_header_is_still_a_line():
    diff = (
        "--- a/q.sql\n+++ b/q.sql\n@@ -9,2 +9,3 @@\n--- old\n+++ new\n+\x1b[1A\n same\n"
        "@@ -40,1 +41,0 @@\n-gone\n\\ No newline at end of file\n"
        "--- /dev/null\n+++ b/n.txt\n@@ -0,0 +1,1 @@\n+hi\n"
    )
    assert [row.plain for row in diff_rows(diff)] == [
        "  q.sql",
        "    9 --- old",
        "    9 +++ new",
        r"   10 +\x1b[1A",
        "   11  same",
        "  ...",
        "   40 -gone",
        r"  \ No newline at end of file",
        "  n.txt (new)",
        "    1 +hi",
    ]


def test_a_running_check_shows_its_last_line_and_leaves_none_behind(project, model, window, monkeypatch):
    seen = add_talking_check(project, monkeypatch)
    model.replies(plan("a.py"), replace("a.py", "x = 1", "x = 2"), DONE, ACCEPT)
    chat = window("--yes")
    chat.child.send("set x to 2\r")
    chat.see(LINE)
    assert f"  $ {COMMAND}" in chat.rows()
    seen.touch()
    chat.prompt()
    assert not [row for row in chat.rows() if LINE in row or "stopped" in row]
