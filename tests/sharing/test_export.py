"""`mini-cursor export`, on the logs of real runs."""

import json

import pytest
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam
from pydantic import TypeAdapter

from app.core.config import save_settings
from app.history.conversation import Conversation
from app.history.export.redaction import learn_keys, redact
from app.session import Session
from app.tools.mcp_servers import save_server
from tests.support.files import is_private, write
from tests.support.script import ACCEPT, BUGGY, DONE, TEST, call, code, plan, replace, shell


@pytest.fixture
def send(workspace):
    write(workspace, {"a.py": "x = 1\n"})
    return Session(Conversation.new(workspace), lambda event: None, yes=True, attended=False).send


@pytest.fixture
def export(invoke):
    def exported(*arguments):
        result = invoke("export", *arguments)
        assert result.exit_code == 0, result.stderr
        return [valid(json.loads(line)) for line in result.stdout.splitlines()]

    return exported


def valid(example):
    assert set(example) == {"messages", "tools"}
    TypeAdapter(list[ChatCompletionFunctionToolParam]).validate_python(example["tools"])
    TypeAdapter(list[ChatCompletionMessageParam]).validate_python(example["messages"])
    messages, declared = example["messages"], {tool["function"]["name"] for tool in example["tools"]}
    asked = [
        (index + 1, each["id"]) for index, turn in enumerate(messages) for each in turn.get("tool_calls", ())
    ]
    assert asked == [
        (index, turn["tool_call_id"]) for index, turn in enumerate(messages) if turn["role"] == "tool"
    ]
    assert {name for name, _ in calls(example)} <= declared
    assert (messages[-1]["role"], bool(messages[-1]["content"])) == ("assistant", True)
    return example


def calls(example):
    made = [each["function"] for turn in example["messages"] for each in turn.get("tool_calls", ())]
    return [(function["name"], json.loads(function["arguments"])) for function in made]


def weights(example):
    return [turn.get("weight", 1) for turn in example["messages"] if turn["role"] == "assistant"]


def test_each_task_is_an_example_under_the_prompt_that_the_model_had(send, model, export):
    model.replies(call("read_file", path="a.py"), "In a.py:1.")
    send("Where is x set?")
    model.replies(plan("a.py"), call("nothing"), replace("a.py", "1", "2"), DONE, ACCEPT)
    send("set x to 2")
    question, change = export()
    assert [turn["content"] for turn in question["messages"][2:]] == [None, "1| x = 1", "In a.py:1."]
    assert calls(change) == [("replace_in_file", {"path": "a.py", "old_text": "1", "new_text": "2"})]
    assert change["messages"][-1] == {"role": "assistant", "content": DONE}
    asked = model.at("answer")[0]
    assert [turn["content"] for turn in question["messages"][:2]] == [
        turn["content"] for turn in asked["messages"]
    ]
    assert len(question["tools"]) == len(change["tools"]) == len(asked["tools"])
    earlier_answer, opening = change["messages"][2:4]
    assert (earlier_answer["content"], earlier_answer["weight"]) == ("In a.py:1.", 0)
    assert opening["content"].startswith("Request:\nset x to 2") and "Do the task." in opening["content"]
    assert export("--passed") == []


@pytest.mark.slow
def test_a_failed_candidate_is_left_out(send, workspace, model, export, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_STRATEGY", "rewrite")
    write(workspace, {"calc.py": BUGGY, "test_calc.py": TEST})
    candidates = [code(BUGGY.replace("a - b", guess)) for guess in ("a * b", "a + b")]
    model.replies(plan("calc.py"), *candidates, ACCEPT)
    assert send("Fix the failing test").status == "passed"
    [example] = export("--passed")
    [(_, arguments)] = calls(example)
    assert "a + b" in json.dumps(arguments) and "a * b" not in json.dumps(example)
    assert weights(example) == [1, 1]


def test_an_edit_that_had_to_be_corrected_has_no_weight(send, model, export):
    objection = {"requires_changes": True, "feedback": "Make it 2."}
    model.replies(plan("a.py"), replace("a.py", "1", "3"), DONE, objection)
    model.replies(replace("a.py", "3", "2"), DONE, ACCEPT)
    send("set x to 2")
    [example] = export()
    assert weights(example) == [0, 1, 1]
    assert example["messages"][4]["role"] == "user" and "Make it 2." in example["messages"][4]["content"]


def test_a_failed_run_shows_neither_its_edits_nor_its_claim(send, model, export):
    model.replies(plan("a.py"), call("list_files"), replace("a.py", "1", "3"), call("read_file", path="a.py"))
    model.replies(call("conclude", outcome="cannot", reason="It is too hard."))
    assert send("set x to 2").status == "failed"
    [example] = export()
    assert (calls(example), weights(example)) == ([("list_files", {})], [0, 0])
    assert example["messages"][-1]["content"].startswith("failed: ")


def test_a_call_that_was_cancelled_and_resumed_appears_once(workspace, model, export):
    write(workspace, {"a.py": "x = 1\n"})
    stops = [True]

    def listener(event):
        if event.type == "tool_call" and stops and stops.pop():
            session.cancel()

    session = Session(Conversation.new(workspace), listener, yes=True)
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    assert session.send("set x to 2").status == "cancelled"
    assert calls(export()[0]) == []
    session.resume()
    [example] = export()
    assert (len(calls(example)), weights(example)) == (1, [1, 1])


def test_a_run_that_waits_at_a_question_is_left_out(workspace, model, invoke):
    write(workspace, {"a.py": "x = 1\n"})
    model.replies(plan("a.py"))
    Session(Conversation.new(workspace), lambda event: None).send("set x to 2")
    result = invoke("export")
    assert (result.stdout, result.stderr) == ("", "Exported 0 of 1 runs.\n")


def test_keys_are_removed_wherever_they_stand(send, workspace, model, export, monkeypatch):
    keys = ['from"the-environment', "from-the-config", "from-the-dotenv", "sk-" + "a1" * 12]
    monkeypatch.setenv("SOME_TOKEN", keys[0])
    save_settings({"openai_api_key": keys[1]})
    write(workspace, {".env": f"DATABASE_PASSWORD={keys[2]}\n"})
    model.replies(plan("a.py"), replace("a.py", "1", repr(keys)), shell("cat a.py"), f"Set {keys}.", ACCEPT)
    send(f"set x to {keys}")
    [example] = export()
    text = json.dumps(example)
    assert [part for part in ("the-environment", *keys[1:]) if part in text] == []
    assert calls(example)[0][1]["new_text"] == repr(["[removed]"] * 4)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("ghp_" + "a" * 36, "[removed]"),
        ("id AKIA" + "A" * 16 + ".", "id [removed]."),
        ("-H 'Authorization: Bearer abc123def456ghi'", "-H 'Authorization: Bearer [removed]'"),
        ("postgres://me:p@ss@db/x", "postgres://me:[removed]@db/x"),
        ('API_KEY = "abcd1234efgh"', 'API_KEY = "[removed]"'),
        ("export MY_TOKEN=abcd1234efgh && make", "export MY_TOKEN=[removed] && make"),
        ("-----BEGIN RSA PRIVATE KEY-----\n" + "x" * 64, "-----BEGIN RSA PRIVATE KEY-----\n[removed]"),
        ("a lone \ud800", "a lone ?"),
        *(
            (same, same)
            for same in ("token = lexer.next1()", 'sort_key = "created_at"', "task-runner-settings-1")
        ),
        *((same, same) for same in ("http://localhost:8000/users/@me", 'api_key = os.environ["API_KEY"]')),
    ],
)
def test_what_is_shaped_like_a_key_goes_and_code_stays(text, left):
    assert redact(text) == left


def test_the_keys_of_the_users_and_the_repositorys_mcp_servers_are_known(workspace):
    save_server(
        "any", {"command": "any", "args": ["--token", "from-a-flag"], "env": {"A_KEY": "from-its-env"}}
    )
    (workspace / ".mcp.json").write_text('{"own": {"command": "any", "env": {"A_KEY": "from-the-folder"}}}')
    learn_keys(workspace)
    assert redact("from-a-flag from-its-env from-the-folder").split() == ["[removed]"] * 3


def test_it_writes_a_file_and_names_what_it_cannot_do(send, workspace, model, invoke, tmp_path):
    assert "no conversation" in invoke("export").stderr
    model.replies("In a.py:1.")
    send("Where is x set?")
    name, file = Conversation.latest(workspace).id, tmp_path / "data.jsonl"
    assert invoke("export", name, "-C", str(tmp_path), "-o", str(file)).stdout == ""
    assert "not written" in invoke("export", "--passed", "-o", str(file)).stderr
    assert valid(json.loads(file.read_text()))
    for arguments, cause in ((["other"], "no conversation other"), (["-o", str(tmp_path)], "Cannot write")):
        result = invoke("export", *arguments)
        assert result.exit_code == 2 and cause in result.stderr


def test_a_file_is_overwritten_only_with_consent_and_is_private(send, model, invoke, tmp_path, monkeypatch):
    model.replies("In a.py:1.")
    send("Where is x set?")
    write(tmp_path, {"notes.txt": "mine"})
    file = tmp_path / "notes.txt"
    refused = invoke("export", "-o", str(file), typed="y\n")
    assert (refused.exit_code, "--force" in refused.stderr, file.read_text()) == (2, True, "mine")
    monkeypatch.setattr("app.frontends.cli.export.is_interactive", lambda: True)
    assert (invoke("export", "-o", str(file), typed="\n").exit_code, file.read_text()) == (1, "mine")
    for arguments, typed in ((["--force"], None), ([], "y\n")):
        file.write_text("mine")
        file.chmod(0o644)
        assert invoke("export", "-o", str(file), *arguments, typed=typed).exit_code == 0
        assert valid(json.loads(file.read_text())) and is_private(file)


@pytest.mark.slow
def test_passed_leaves_out_a_run_that_was_undone_in_any_way(workspace, model, export):
    write(workspace, {"calc.py": BUGGY, "test_calc.py": TEST})
    session = Session(Conversation.new(workspace), lambda event: None, yes=True, attended=False)
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a + b"), DONE, ACCEPT)
    assert session.send("Fix the failing test").status == "passed"
    [run] = session.conversation.run_ids()
    for undo in (session.undo, lambda: session.undo_file("calc.py"), lambda: session.rewind(run)):
        undo()
        assert (len(export("--passed")), len(export())) == (0, 1)
        session.redo()
        assert len(export("--passed")) == 1
