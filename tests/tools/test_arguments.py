"""A call is done as meant, or refused."""

import pytest

from app import tools
from app.core.errors import ToolError
from app.tools.added_tool import AddedTool
from app.tools.json_arguments import typed_arguments
from app.tools.mcp_servers.pool import _says_the_same
from tests.support.files import write

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "a.txt", "offset": 3, "limit": 2},
        {"filePath": "a.txt", "offset": "3", "limit": "2"},
        {"file_path": "a.txt", "startLine": 3, "endLine": 4, "explanation": "to see it"},
        {"target_file": "a.txt", "view_range": [3, 4]},
        {"path": "a.txt", "offset": -3, "end_line": 4},
    ],
)
def test_other_agents_ways_to_name_a_range(workspace, arguments):
    write(workspace, {"a.txt": "a\nb\nc\nd\ne\n"})
    assert tools.read_file.invoke(arguments).startswith("3| c\n4| d\n(1 more")


@pytest.mark.parametrize("old", ["one\n", "one", "one\r\n"])
def test_appending_keeps_what_was_there(workspace, old):
    (workspace / "a.txt").write_bytes(old.encode())
    tools.write_file.invoke({"path": "a.txt", "content": "two\n", "append": "true"})
    assert (workspace / "a.txt").read_bytes() == (b"one\r\ntwo\r\n" if "\r" in old else b"one\ntwo\n")


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "cat 'a b.txt'", "cwd": "my web"},
        {"cmd": ["cat", "a b.txt"], "workdir": "./my web/"},
        {"command": ["bash", "-lc", "true & cat a*"], "working_directory": "my web", "timeout_ms": 60000},
    ],
)
def test_a_command_runs_in_the_folder_that_it_names(workspace, arguments):
    write(workspace, {"a b.txt": "outer", "my web/a b.txt": "inner"})
    assert "inner" in tools.run_terminal_command.invoke(arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("write_file", {"path": "a.txt", "content": "x", "mode": "a"}, "no mode. It takes: path, content"),
        ("write_file", {"path": "a.txt", "file": "b.txt", "content": "x"}, "path is given twice"),
        ("run_terminal_command", {"command": "touch b.txt", "cwd": "nowhere"}, "nowhere is no folder"),
        ("run_terminal_command", {"command": "touch b.txt", "cwd": ".."}, "outside"),
        ("run_terminal_command", {"command": ["touch", "b.txt", "&&", "ls"]}, "one string"),
        ("read_file", {"path": "a.txt", "limit": "many"}, "Wrong arguments"),
    ],
)
def test_what_cannot_be_honoured_is_refused(workspace, tool, arguments, cause):
    write(workspace, {"a.txt": "kept"})
    result = getattr(tools, tool).invoke(arguments)
    assert result.startswith("Refused") and cause in result
    assert ((workspace / "a.txt").read_text(), (workspace / "b.txt").exists()) == ("kept", False)


@pytest.mark.parametrize("pattern", ["app/[id]/*.tsx", "[id]/*.tsx", "app/**/[id]/*", "app/[[]id]/*.tsx"])
def test_brackets_in_a_pattern_may_be_just_brackets(workspace, pattern):
    write(workspace, {"app/[id]/page.tsx": "", "app/other/page.tsx": ""})
    assert tools.find_files.invoke({"pattern": pattern}) == "app/[id]/page.tsx"


POINT = {"type": "object", "properties": {"x": {"type": "integer"}}}


def typed(schema, **given):
    parameters = {"properties": {"a": schema}, "$defs": {"Point": POINT, "Loop": {"$ref": "#/$defs/Loop"}}}
    return typed_arguments(AddedTool("t", "", parameters, "s", "", lambda *_: ""), given)


@pytest.mark.parametrize(
    ("schema", "given", "sent"),
    [
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "5", 5),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, None, None),
        ({"type": ["boolean", "null"]}, "TRUE", True),
        ({"oneOf": [{"type": "integer"}, {"type": "string"}]}, "5", "5"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, 5, "5"),
        ({"$ref": "#/$defs/Point"}, '{"x": "1"}', {"x": 1}),
        ({"allOf": [{"$ref": "#/$defs/Point"}]}, {"x": "1"}, {"x": 1}),
        ({"type": "array", "items": {"$ref": "#/$defs/Point"}}, ['{"x": 1}'], [{"x": 1}]),
        ({"type": "array", "items": {"type": "string"}}, "one", ["one"]),
        ({"enum": [1, 2]}, "2", 2),
        ({"$ref": "#/$defs/Loop"}, "5", "5"),
        ({"type": "integer"}, "five", "five"),
    ],
)
def test_an_added_tools_argument_takes_the_type_of_its_schema(schema, given, sent):
    assert repr(typed(schema, a=given)) == repr({"a": sent})


def test_an_argument_that_an_added_tool_does_not_have_is_refused():
    with pytest.raises(ToolError, match="there is no b"):
        typed({}, a=1, b=2)


@pytest.mark.parametrize(
    ("text", "data", "is_same"),
    [
        ("3", {"result": 3}, True),
        ("a\nb", {"result": ["a", "b"]}, True),
        ('{\n  "a": 1,\n  "b": 2\n}', {"a": 1, "b": 2}, True),
        ("Found 2 rows.", {"rows": [1, 2]}, False),
        ("", {"rows": []}, False),
    ],
)
def test_structured_content_is_shown_unless_the_text_is_the_same(text, data, is_same):
    assert _says_the_same(text, data) == is_same
