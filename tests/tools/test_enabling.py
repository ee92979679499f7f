import pytest

from app.core.errors import SetupError
from app.tools.catalog import list_tools, set_all, set_enabled, set_mode
from app.tools.registry import PUBLIC
from tests.support.script import ACCEPT, DONE, call, code, plan, replace, run, shell
from tests.tools.support import names_in


def enabled(root):
    return {tool.name for tool in list_tools(root) if tool.enabled}


def test_the_modes_and_switches(project, server):
    everything = enabled(project)
    set_enabled(project, {}, "grep", False)
    set_enabled(project, {}, "send-note", False)
    assert everything - enabled(project) == {"grep", "s_send_note"}
    set_enabled(project, {}, "grep", True)
    set_mode("selective")
    assert enabled(project) == {"grep"}
    set_all(project, {}, False)
    set_enabled(project, {}, "s", True)
    assert enabled(project) == {name for name in everything if name.startswith("s_")}
    set_all(project, {}, True)
    assert enabled(project) == everything


def test_a_switch_that_cannot_work_says_why(project, monkeypatch):
    with pytest.raises(SetupError, match="Did you mean read_file"):
        set_enabled(project, {}, "readfile", False)
    with pytest.raises(SetupError, match="'all' or 'selective'"):
        set_mode("some")
    monkeypatch.setenv("MINI_CURSOR_DISABLED_TOOLS", "grep")
    with pytest.raises(SetupError, match="MINI_CURSOR_DISABLED_TOOLS decides"):
        set_enabled(project, {}, "grep", True)
    monkeypatch.setenv("MINI_CURSOR_TOOL_MODE", "all")
    with pytest.raises(SetupError, match="MINI_CURSOR_TOOL_MODE decides"):
        set_mode("selective")


def test_a_disabled_tool_is_neither_offered_nor_run(project, model, server):
    off = {"run_terminal_command", "s_add"}
    for name in off:
        set_enabled(project, {}, name, False)
    tries = [
        shell("touch m"),
        call("s_add", a=1, b=2),
        call("other_tool", name="s_add", arguments={"a": 1, "b": 2}),
    ]
    model.replies(plan("a.py"), *tries, replace("a.py", "1", "2"), DONE, ACCEPT)
    ran = run("set x to 2")
    assert (ran.done["changed_files"], server.calls) == (["a.py"], [])
    assert not off & set(names_in(model.at("edit")[0])) and "has disabled" in ran.text("tool_error")


def test_with_every_tool_off_nothing_is_written(project, model):
    set_all(project, {}, False)
    model.replies(
        plan("a.py"), replace("a.py", "1", "2"), call("conclude", outcome="cannot", reason="No tool.")
    )
    ran = run("set x to 2")
    assert (ran.status, (project / "a.py").read_text()) == ("failed", "x = 1\n")
    assert not set(PUBLIC) & set(names_in(model.at("edit")[0]))
    assert "has disabled replace_in_file" in ran.text("tool_error")


def test_the_rewrite_does_not_use_a_disabled_tool(project, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_STRATEGY", "rewrite")
    set_enabled(project, {}, "write_file", False)
    model.replies(plan("b.py"))
    model.fallback = code("y = 1\n")
    ran = run("Create b.py, which sets y to 1")
    assert (ran.status, (project / "b.py").exists()) == ("failed", False)
    assert "has disabled write_file" in ran.done["summary"]
