"""A model that stumbles in the tool loop."""

import itertools
import json

import pytest

from app.core.tokens import estimate_tokens
from app.graph.agent import build_graph
from app.prompts.stages import ANSWER_NOW, REPEATING
from tests.support.files import write
from tests.support.model_server import Reply
from tests.support.script import ACCEPT, DONE, call, plan, replace, route, run, shell
from tests.support.stages import at, text_of


def test_a_printed_call_is_gated_like_any_other(untested, model):
    printed = json.dumps({"name": "write_file", "arguments": {"path": "b.py", "content": "y = 2\n"}})
    model.replies(plan("a.py"), f"<tool_call>{printed}</tool_call>", replace("a.py", "1", "2"), DONE, ACCEPT)
    ran = run("set x to 2", "yes", "no")
    assert (ran.kinds, ran.result["changed_files"]) == (["plan", "write"], ["a.py"])
    assert "write_file" not in ran.text("message")


def test_a_tool_that_does_not_exist_or_wrong_arguments_are_explained(untested, model):
    model.replies(
        plan("a.py"), call("deploy"), call("read_file", start_line=1), replace("a.py", "1", "2"), DONE, ACCEPT
    )
    errors = run("set x to 2").text("tool_error")
    assert "There is no tool deploy" in errors and "path: field required" in errors


def test_a_server_without_tools_still_answers_and_it_is_said_once(untested, model):
    refusal = Reply("qwen3:8b does not support tools", status=400)
    model.usual["route"] = lambda request: refusal if request.get("tools") else route("analysis")
    model.fallback = lambda request: refusal if request.get("tools") else "In a.py:1."
    ran = run("Where is x set?")
    assert (ran.status, ran.text("notice").count("cannot use tools")) == ("answered", 1)
    assert sum(bool(request.get("tools")) for request in model.requests) == 1


@pytest.mark.parametrize("is_known", [True, False])
def test_without_the_small_model_package_a_model_with_no_tools_is_offered_no_plan(
    untested, model, monkeypatch, is_known
):
    monkeypatch.setattr("app.graph.agent.find_spec", lambda name, package: None)
    model.capabilities = ["completion"] if is_known else model.capabilities
    model.replies(at("plan", Reply("qwen3:8b does not support tools", status=400)))
    result = build_graph().invoke({"messages": "set x to 2"})
    assert result["status"] == "failed" and "call tools" in result["messages"][-1].text


def test_content_that_arrives_as_an_object_is_serialised(untested, model):
    model.replies(plan("c.json"), call("write_file", path="c.json", content={"a": [1]}), DONE, ACCEPT)
    run("Create c.json")
    assert json.loads((untested / "c.json").read_text()) == {"a": [1]}


def test_a_huge_result_is_cut_to_the_window_and_the_file_cannot_then_be_overwritten(
    untested, model, monkeypatch
):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "2048")
    monkeypatch.setenv("MINI_CURSOR_STRATEGY", "tools")  # So small a window gets no tools by default.
    write(untested, {"big.txt": "".join(f"{number} {'word ' * 11}\n" for number in range(190))})
    overwrite = call("write_file", path="big.txt", content="less\n")
    model.replies(
        plan("a.py"), call("read_file", path="big.txt"), overwrite, replace("a.py", "1", "2"), DONE, ACCEPT
    )
    ran = run("set x to 2")
    assert "read_file was cut" in ran.text("notice") and "not been read in full" in ran.text("tool_error")
    assert "set x to 2" in model.prompt("edit", 1) and "Do the task." in model.prompt("edit", 1)
    for request in model.requests:
        sent = estimate_tokens(text_of(request) + json.dumps(request.get("tools", "")))
        assert sent + request["options"]["num_predict"] <= 2048


def test_every_call_has_the_same_window_a_stable_prefix_and_a_short_fixed_part(untested, model):
    model.replies(plan("a.py"), call("read_file", path="b.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    run("set x to 2")
    assert len({request["options"]["num_ctx"] for request in model.requests}) == 1
    assert all(request["truncate"] is False for request in model.requests)
    for earlier, later in itertools.pairwise(model.at("edit")):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    for request in model.requests:
        assert len(request["messages"][0]["content"] + json.dumps(request.get("tools", ""))) <= 5400


def test_going_in_circles_is_nudged_and_then_stopped(broken, model):
    reads = itertools.cycle([call("read_file", path="calc.py"), call("read_file", path="test_calc.py")])
    model.replies(plan("calc.py"))
    model.fallback = lambda request: next(reads)
    ran = run("Fix the failing test")
    assert (ran.status, model.prompt("edit", -1).count(REPEATING)) == ("failed", 1)
    assert "circles" in ran.done["summary"] and len(ran.of("tool_call")) < 10


def test_a_planner_that_ends_in_words_is_reminded_once(untested, model):
    model.replies(at("plan", "I would set x."), at("plan", "As I said."))
    assert run("set x to 2").status == "failed" and len(model.at("plan")) == 2


def test_test_edit_test_is_no_loop(untested, model):
    steps = [step for n in range(1, 6) for step in (shell("cat a.py"), replace("a.py", str(n), str(n + 1)))]
    model.replies(plan("a.py"), *steps, DONE, ACCEPT)
    assert run("set x to 6").status == "unchecked"
    assert REPEATING not in model.prompt("edit", -1)


def test_analysis_that_goes_in_circles_is_made_to_answer(untested, model):
    model.replies(route("analysis"))
    model.fallback = lambda request: call("list_files") if "tools" in request else "In a.py:1."
    assert run("Where is x set?").text("message") == "In a.py:1."


def test_the_demand_for_an_answer_keeps_the_servers_cache(untested, model):
    model.fallback = lambda request: "In a.py:1." if ANSWER_NOW in text_of(request) else call("list_files")
    model.replies(route("analysis"))
    assert run("Where is x set?").text("message") == "In a.py:1."
    *_, before, last = model.requests
    assert last["tools"] == before["tools"] and text_of(last).startswith(text_of(before))


def test_a_call_in_a_cut_off_reply_is_not_run(untested, model):
    cut = Reply(calls=[("write_file", {"path": "a.py", "content": "x"})], done_reason="length")
    model.replies(plan("a.py"), cut, replace("a.py", "1", "2"), DONE, ACCEPT)
    assert [event["name"] for event in run("set x to 2").of("tool_call")] == ["replace_in_file"]


def test_a_thinking_model_thinks_in_every_call_of_the_loop(broken, model):
    model.capabilities.append("thinking")
    model.replies(at("plan", Reply(thinking="Let me see.", calls=[("propose_plan", plan("calc.py"))])))
    model.replies(replace("calc.py", "a - b", "a + b"), DONE)
    ran = run("Fix the failing test")
    assert [request["think"] for request in model.requests] == [False, True, True, True]
    assert ran.text("thinking") == "Let me see." and "Let me see." not in ran.text("message")


@pytest.mark.parametrize(
    "bad",
    [
        Reply("Now b.", error="XML syntax error on line 3: unexpected EOF"),
        Reply("Let me look at the file.", tokens=45),
        "<|tool_call|>[write_file b.py]",
    ],
    ids=["malformed", "swallowed", "unreadable"],
)
def test_a_bad_call_goes_back_to_the_model_and_good_edits_stay(untested, model, bad):
    model.replies(plan("a.py"), replace("a.py", "1", "2"), bad, replace("a.py", "2", "3"), DONE, ACCEPT)
    ran = run("set x to 3")
    assert (ran.status, (untested / "a.py").read_text()) == ("unchecked", "x = 3\n")
    assert "Your tool call was not run" in model.prompt("edit", 2)
    assert "tool_call" not in ran.text("message")


def test_a_swallowed_call_is_not_taken_for_the_answer(untested, model):
    model.replies(Reply("Let me look at the file.", tokens=45), "It is in a.py:1.")
    assert run("Where is x set?").result["messages"][-1].text == "It is in a.py:1."


def test_every_call_of_a_long_reply_runs(untested, model):
    model.replies(Reply(calls=[("grep", {"pattern": f"x{n}"}) for n in range(20)]), "Nowhere.")
    assert len(run("Where is x set?").of("tool_result")) == 20


@pytest.mark.parametrize("path", ["app/(shop)/cart/page.tsx", "app/[...slug]/page.tsx", "pages/[id].tsx"])
def test_brackets_in_a_planned_path_are_just_characters(untested, model, path):
    model.replies(plan(path), call("write_file", path=path, content="export {};\n"), DONE, ACCEPT)
    assert run(f"Create {path}").result["changed_files"] == [path]
    model.replies(f"See {path}:1.")
    assert run("Where is the page?").text("message") == f"See {path}:1."


def test_a_planned_path_that_nearly_exists_is_named_as_a_risk(untested, model):
    write(untested, {"lib/tables.py": "x = 1\n"})
    model.replies(plan("lib/table.py"))
    [question] = run("set x to 2 for the grid", "no").questions
    assert "beside lib/tables.py" in question["plan"]["risks"][0]


def test_an_answer_that_cites_nothing_gets_no_sources(untested, model):
    model.replies(call("read_file", path="a.py"), "I cannot tell.")
    assert run("Where is x set?").text("message") == "I cannot tell."
