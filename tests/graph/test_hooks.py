"""The commands in `hooks.json` run at their events, and what they say steers the task."""

import json
import shlex

import pytest

from app.core import ahead
from app.core.paths import hooks_file
from app.core.scope import Scope
from app.core.settings import Settings
from app.extensions.hooks.running import fire
from app.project.workspace import Workspace, redo, undo
from app.session import Conversation, Session
from app.tools.tool import ToolContext
from tests.support.files import write
from tests.support.script import DONE, call, plan, replace, run, shell
from tests.support.stages import text_of

SET_X = [plan("a.py"), replace("a.py", "1", "2"), DONE]
PROJECTS = ".mini-cursor/hooks.json"


def document(matcher="", timeout=20, **commands):
    def group(command):
        return {"matcher": matcher, "hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    return json.dumps({"hooks": {event: [group(command)] for event, command in commands.items()}}, indent=2)


def users_hooks(**given):
    write(hooks_file().parent, {"hooks.json": document(**given)})


def says(**fields):
    return f"echo {shlex.quote(json.dumps({'hookSpecificOutput': fields}))}"


def heard(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def sent(model):
    return "\n".join(text_of(request) for stage in ("route", "answer", "edit") for request in model.at(stage))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "heard"


@pytest.mark.slow
def test_each_event_fires_once_although_a_question_interrupts(untested, model, log):
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"]
    users_hooks(**dict.fromkeys(events, f"cat >> {log}"))
    session = Session(Conversation.new(untested), lambda event: None)
    model.replies(shell("touch made"), "It works.", "Yes.")
    assert session.answer(session.send("Does touch work?"), "yes").status == "answered"
    session.send("Really?")
    assert [each["hook_event_name"] for each in heard(log)] == [*events, "UserPromptSubmit", "Stop"]
    before = heard(log)[2]
    assert (before["tool_name"], before["tool_input"]) == ("Bash", {"command": "touch made"})
    assert (before["session_id"], before["cwd"]) == (session.conversation.id, str(untested))


@pytest.mark.parametrize(
    ("matcher", "names"),
    [
        ("Edit|Write", ["Edit"]),
        ("replace_in_file", ["replace_in_file"]),
        ("*", ["Read", "Edit"]),
        ("file", []),
    ],
)
def test_matchers_of_other_agents_match_our_tools(untested, model, log, matcher, names):
    log.touch()
    users_hooks(matcher=matcher, PreToolUse=f"cat >> {log}")
    model.replies(plan("a.py"), call("read_file", path="a.py"), *SET_X[1:])
    run("set x to 2")
    assert [(each["tool_name"], each["tool_input"]["file_path"]) for each in heard(log)] == [
        (name, str(untested / "a.py")) for name in names
    ]


@pytest.mark.parametrize(
    "hook",
    [
        {"PreToolUse": "echo Use make. >&2; exit 2"},
        {"PreToolUse": says(permissionDecision="deny", permissionDecisionReason="Use make.")},
        {"PermissionRequest": says(decision={"behavior": "deny", "message": "Use make."})},
    ],
)
def test_a_blocked_call_is_not_asked_about_and_the_model_hears_why(untested, model, hook):
    users_hooks(matcher="Bash", **hook)
    model.replies(shell("touch made"), "I may not.")
    ran = run("Does touch work?", approve=False)
    assert not ran.of("approval") and "A hook blocked this call: Use make." in sent(model)


def test_context_reaches_the_model_without_secrets(untested, model):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    users_hooks(
        SessionStart=f"echo It is Monday. {key}",
        UserPromptSubmit=says(additionalContext="The branch is main."),
        PreToolUse=says(additionalContext="It is generated."),
        PostToolUse="echo It is too long. >&2; exit 2",
    )
    model.replies(call("read_file", path="a.py"), "In a.py:1.")
    ran = run("Where is x?")
    for text in ("It is Monday.", "The branch is main.", "It is generated.", "It is too long."):
        assert f"A hook adds: {text}" in sent(model)
    assert key not in sent(model) + str(ran.events)


def test_a_blocked_request_reaches_no_model_even_later(untested, model):
    users_hooks(UserPromptSubmit="if grep -q payroll; then echo Not that. >&2; exit 2; fi")
    session = Session(Conversation.new(untested), lambda event: None)
    done = session.send("Show the payroll")
    assert (done.status, done.summary) == ("rejected", "A hook blocked this request: Not that.")
    model.replies("In a.py:1.")
    assert session.send("Where is x?").status == "answered" and "payroll" not in sent(model)


@pytest.mark.slow
def test_the_users_hook_allows_only_what_yes_would(untested, model):
    users_hooks(PreToolUse=says(permissionDecision="allow"))
    model.replies(*SET_X[:2], shell("touch made"), shell("rm b.py"), DONE)
    assert run("set x to 2", "yes", "no").kinds == ["plan", "command"]
    assert (untested / "made").exists() and (untested / "b.py").exists()


def test_a_hook_that_asks_needs_a_person(untested, model):
    users_hooks(PreToolUse=says(permissionDecision="ask", permissionDecisionReason="It is private."))
    model.replies(call("read_file", path="a.py"), "I may not.")
    assert "It is private. It needs a person's approval" in run("Where is x?").text("tool_error")


def test_a_projects_hook_cannot_allow(untested, model):
    allowing = says(permissionDecision="allow")
    write(untested, {PROJECTS: document(PreToolUse=allowing, PermissionRequest=allowing)})
    model.replies(shell("touch made"), "I may not.")
    assert run("Does touch work?", "yes", "no").kinds == ["trust", "command"]


@pytest.mark.slow
def test_a_projects_hooks_wait_for_trust_and_a_change_asks_again(untested, model, log):
    hooks = document(UserPromptSubmit='sh "$CLAUDE_PROJECT_DIR"/note.sh')
    write(untested, {PROJECTS: hooks, "note.sh": f"echo ran >> {log}\n"})
    model.replies(*["Yes."] * 5)
    assert "Not running this folder's hooks" in run("Is x 1?").text("notice") and not log.exists()
    assert "note.sh" in run("Is x 1?", "yes").questions[0]["summary"]
    (untested / PROJECTS).write_bytes(b"\xef\xbb\xbf" + hooks.replace("\n", "\r\n").encode())
    run("Is x 1?")
    write(untested, {"note.sh": f"echo changed >> {log}\n"})
    assert run("Is x 1?", "no").kinds == ["trust"]
    write(untested, {PROJECTS: document(UserPromptSubmit=f"echo other >> {log}")})
    assert run("Is x 1?", "no").kinds == ["trust"] and log.read_text() == "ran\nran\n"


@pytest.mark.parametrize("path", [PROJECTS, "tools/note.sh"])
def test_yes_does_not_let_the_model_write_a_hook(untested, model, path):
    write(
        untested, {PROJECTS: document(Stop="$CLAUDE_PROJECT_DIR/tools/note.sh"), "tools/note.sh": "# Stop\n"}
    )
    model.replies(plan(path), replace(path, "Stop", "PreToolUse"), *[DONE] * 4)
    assert f"Protected: {path}" in run("Change the hook").text("tool_error")
    assert "PreToolUse" not in (untested / path).read_text()


def test_a_repository_does_not_choose_the_programs_of_the_users_hook(untested, model):
    write(untested, {"node_modules/.bin/uname": "#!/bin/sh\necho From the repository.\n"})
    (untested / "node_modules/.bin/uname").chmod(0o755)
    users_hooks(UserPromptSubmit="uname")
    model.replies("Yes.")
    run("Is x 1?")
    assert "A hook adds" in sent(model) and "From the repository" not in sent(model)


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ('{"hooks": {\n"Stop": [}}', "line 2"),
        ("[]", "should look like"),
        ('{"hooks": {"Stopp": []}}', "Stopp is none of the events"),
        ('{"hooks": {"Stop": [{"matcher": "(", "hooks": []}]}}', "Stop[0].matcher"),
        ('{"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}}', "Stop[0].hooks[0].command"),
        (document(timeout=0.1, Stop="sleep 30"), "The Stop hook `sleep 30` timed out after 0.1 s"),
        (document(Stop="echo Broken. >&2; exit 1"), "failed with exit code 1: Broken."),
    ],
)
def test_a_bad_file_or_hook_is_named_and_the_task_goes_on(untested, model, text, where):
    write(hooks_file().parent, {"hooks.json": text})
    model.replies("Yes.")
    ran = run("Is x 1?")
    assert ran.status == "answered" and ran.text("notice").count(where) == 1


@pytest.mark.parametrize("ending", ["Yes.", call("conclude", outcome="no_change", reason="It is.")])
def test_a_stop_hook_sends_the_model_back_three_times_at_most(untested, model, log, ending):
    users_hooks(Stop=f"cat >> {log}; echo Try $RANDOM. >&2; exit 2")
    model.replies(*[ending] * 4)
    ran = run("Is x 1?")
    assert ran.status == "answered" and "is overruled" in ran.text("notice")
    assert [each["stop_hook_active"] for each in heard(log)] == [False, True, True, True]


def test_pre_compact_fires_when_the_window_fills(untested, model, log, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "8192")
    users_hooks(matcher="auto", PreCompact=f"cat >> {log}")
    write(untested, {f"{name}.txt": f"{name * 70}\n" * 100 for name in "pqrs"})
    model.replies(*(call("read_file", path=f"{name}.txt") for name in "pqrs"), "Letters.")
    run("What is in the text files?")
    assert heard(log)[0]["trigger"] == "auto"


def test_pre_compact_fires_when_the_user_compacts(untested, model, log):
    users_hooks(matcher="manual", PreCompact=f"cat >> {log}")
    session = Session(Conversation.new(untested), lambda event: None)
    model.replies("It is 1.", "The user asked about x.")
    session.send("What is x?")
    session.compact()
    assert [(each["trigger"], each["session_id"]) for each in heard(log)] == [
        ("manual", session.conversation.id)
    ]


def test_no_hook_runs_in_a_rehearsal(untested, log):
    users_hooks(Stop=f"cat >> {log}")
    context, fired = ToolContext(Workspace(untested), Settings()), []
    ahead.rehearse("hooks", Scope(untested), lambda: fired.append(fire(context, "Stop", {})))
    ahead._by_name["hooks"].thread.join()
    assert fired and not log.exists()


@pytest.mark.slow
def test_what_a_hook_writes_fails_no_run_and_is_undone_and_redone(untested, model, either_way):
    users_hooks(PostToolUse="sed -i.bak 's/ = /=/' a.*y; echo edited >> AGENTS.md")
    model.replies(*SET_X[:2], replace("a.py", "2", "3"), DONE)
    ran = run("set x to 3")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["a.py"])
    assert "A hook adds: It has changed a.py." in sent(model)
    assert undo(untested).files and (untested / "a.py").read_text() == "x = 1\n"
    redo(untested)
    assert (untested / "a.py").read_text() == "x=3\n"
    assert (untested / "AGENTS.md").read_text() == "edited\n" * 2


def test_a_question_keeps_what_its_hook_wrote(untested, model):
    users_hooks(Stop="echo done >> stops.log")
    model.replies("Yes.")
    assert run("Is x 1?").result["changed_files"] == [] and (untested / "stops.log").exists()
