"""Calls that arrive as text. Each family's form is as its chat template in llama.cpp's sources writes it."""

import json

import pytest
from langchain_core.messages import HumanMessage

from app.core.chat import Request, complete
from app.core.models.text_calls import UnreadableCall, recover_calls
from tests.tools.support import SCHEMAS

ARGS = '{"path": "a.py"}'
READ = f'{{"name": "read_file", "arguments": {ARGS}}}'
XML = "<function=read_file>\n<parameter=path>\na.py\n</parameter>\n</function>"
GLM = "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>"
GEMMA = '<|tool_call>call:read_file{path:<|"|>a.py<|"|>}<tool_call|>'
INVOKE = '<invoke name="read_file">\n<parameter name="path">a.py</parameter>\n</invoke>'
DSML = INVOKE.replace("</", "\0").replace("<", "<｜DSML｜").replace("\0", "</｜DSML｜")


def ask(tools=SCHEMAS):
    return complete([HumanMessage("hi")], Request(100, tools=tools, show=True))


@pytest.mark.parametrize(
    ("printed", "count"),
    [
        (READ, 1),
        (json.dumps(json.loads(READ), indent=2), 1),
        (f"```json\n{READ}\n```", 1),
        (f"{READ}\n{READ}", 2),
        (f"<tool_call>{READ}</tool_call>", 1),
        (f"```xml\n<tool_call>{READ}</tool_call>\n```", 1),
        (f"<tool_call>\n[{READ}, {READ}]", 2),
        (READ.replace("arguments", "parameters"), 1),
        (f'{{"type": "function", "function": {READ}}}', 1),
        ("<function=read_file><parameter=path>a.py</parameter></function>", 1),
        (f"<tool_call>\n{XML}\n</tool_call>\n<tool_call>\n{XML}\n</tool_call>", 2),
        ("<tool_call>\n<function=read_file>\n<parameter=path>\na.py\n", 1),
        (f"<function=read_file>{ARGS}</function>", 1),
        (f"<|python_tag|>{READ}", 1),
        (f"[TOOL_CALLS]read_file[ARGS]{ARGS}", 1),
        (f"[TOOL_CALLS]read_file[CALL_ID]a1b2c3d4e[ARGS]{ARGS}" * 2, 2),
        (f"[TOOL_CALLS][{READ}]", 1),
        ('[read_file(path="a.py")]', 1),
        ('<|tool_call_start|>[read_file(path="a.py")]<|tool_call_end|>', 1),
        ('```tool_code\nread_file(path="a.py")\n```', 1),
        (f"<|tool_call|>[{READ}]", 1),
        (f"<TOOLCALL>[{READ}]</TOOLCALL>", 1),
        (GLM, 1),
        (GLM + GLM, 2),
        (GEMMA + GEMMA, 2),
        ("<start_function_call>call:read_file{path:<escape>a.py<escape>}<end_function_call>", 1),
        (f"<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{ARGS}<|call|>", 1),
        (f"<|start|>assistant to=functions.read_file<|channel|>commentary json<|message|>{ARGS}", 1),
        (f"<minimax:tool_call>\n{INVOKE}\n{INVOKE}\n</minimax:tool_call>", 2),
        (f"<｜DSML｜tool_calls>\n{DSML}\n</｜DSML｜tool_calls>", 1),
        (f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{ARGS}<｜tool▁call▁end｜>", 1),
        (f"<｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n```json\n{ARGS}\n```<｜tool▁call▁end｜>", 1),
        (f"<|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{ARGS}<|tool_call_end|>", 1),
    ],
)
@pytest.mark.parametrize("lead", ["", "Let me read that file first of all.\n"])
def test_a_printed_call_is_recovered_and_never_shown(model, shown, printed, count, lead):
    model.replies(lead + printed)
    assert [(call["name"], call["args"]) for call in ask().calls] == [("read_file", {"path": "a.py"})] * count
    assert shown["message"] == lead.strip()


@pytest.mark.parametrize(
    "prose",
    [
        f"You write {READ} to read a file.",
        f"For example:\n```json\n{READ}\n```",
        f"A call:\n```json\n{READ}\n```\nThat is the shape.",
        f"A call:\n```xml\n<tool_call>{READ}</tool_call>\n```\nThat is the shape.",
        f"It sends `<tool_call>{READ}</tool_call>` then.",
        "The parser looks for <tool_call> tags in the reply.",
        READ.replace("read_file", "deploy"),
        '```json\n{"name": "shop", "version": "1.0.0"}\n```',
        "```python\n[print(each) for each in items]\n```",
    ],
)
def test_a_quoted_call_or_other_data_is_text(model, shown, prose):
    model.replies(prose)
    reply = ask()
    assert (reply.calls, reply.bad_call, shown["message"]) == ([], "", prose)


@pytest.mark.parametrize(
    "broken",
    [
        READ[:-3],
        '{"action": "read_file", "path": "a.py"}',
        f"{READ}\n{READ[:-3]}",
        f"<tool_call>{READ}</tool_call><tool_call>{READ[:-3]}",
        "<|tool_call|>[read_file a.py]",
        "<|acme_tool_call|>read_file: a.py",
        '[read_file("a.py")]',
        "<function=write_file>\n<parameter=path>a.py</parameter>\n<parameter=content>\nhalf\nof a file",
    ],
)
def test_a_call_that_cannot_be_read_is_neither_run_nor_shown(model, shown, broken):
    model.replies(f"One moment.\n{broken}")
    reply = ask()
    assert (reply.calls, bool(reply.bad_call), shown["message"]) == ([], True, "One moment.")


def test_a_call_with_no_tools_on_offer_is_not_the_answer(model, shown):
    model.replies(f"<|tool_call|>[{READ}]")
    assert ("Answer in words" in ask(()).bad_call, shown["message"]) == (True, "")


def written(content):
    head = "<tool_call>\n<function=write_file>\n<parameter=path>\na.txt\n</parameter>\n<parameter=content>"
    return recover_calls(f"{head}\n{content}\n</parameter>\n</function>\n</tool_call>", ["write_file"])[1]


@pytest.mark.parametrize("tag", ["</function>", "</parameter>", "</tool_call>", "<tool_call>", "</div>"])
@pytest.mark.parametrize("shape", ["a = '{}'\nb = 2", "one\n{}\ntwo", "{}\ntwo", "one\n{}"])
def test_a_files_text_may_hold_the_tags_of_its_call(tag, shape):
    content = shape.format(tag)
    assert written(content) == [("write_file", {"path": "a.txt", "content": content})]


def test_a_file_that_holds_a_whole_call_is_refused_and_not_cut():
    with pytest.raises(UnreadableCall):
        written(f"Use this:\n{XML}\nand no more")
