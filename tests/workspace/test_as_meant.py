"""An edit writes what was meant, or nothing."""

import pytest

from app import tools
from app.core.scope import Scope, entered
from tests.support.files import write

pytestmark = pytest.mark.usefixtures("workspace")


def create(path, content):
    return tools.write_file.invoke({"path": path, "content": content})


def replace(path, old, new, **more):
    return tools.replace_in_file.invoke({"path": path, "old_text": old, "new_text": new} | more)


@pytest.mark.parametrize(
    "content", ["```kt\nval a = 1\n```\nOr:\n```kt\nval a = 2\n```", "Here it is:\n```kt\nval a = 1\n```\n"]
)
def test_prose_and_fences_never_reach_a_source_file(workspace, content):
    assert ["fence" in create("Main.kt", content) for _ in range(2)] == [True, True]
    assert not (workspace / "Main.kt").exists()


@pytest.mark.parametrize(
    ("path", "content"),
    [("Main.kt", 'val help = """\n```\nmake\n```\n"""\n'), ("a.sh", "cat <<'EOF'\n```\nmake\n```\nEOF\n")],
)
def test_a_fence_in_a_long_string_is_content(workspace, path, content):
    create(path, content)
    assert (workspace / path).read_text() == content


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("run", "#!/bin/sh\nset -e\necho 'hi'\n"),
        ("a.py", "#!/usr/bin/env python\nprint(1)\n"),
        ("a.js", "// a note\nconst a = 1;"),
        ("a.yaml", 'app:\n  name: "shop"\n'),
        ("requirements.txt", "flask\nrequests"),
    ],
)
def test_line_breaks_that_are_all_escaped_are_repaired(workspace, path, text):
    create(path, text.replace("\n", "\\n"))
    assert (workspace / path).read_text() == text


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.sh", r"printf 'a\nb\n'"),
        ("a.yaml", r'greeting: "a\nb"'),
        ("a.js", r"const rows = text.split(/\n/);"),
        ("a.py", r"x = 1  # it ends in \n"),
        ("a.bat", r"cd C:\new\notes"),
        ("a.tex", r"\newcommand{\name}{x}"),
        ("a.ini", r"pattern = \d+\n"),
    ],
)
def test_an_escape_that_is_meant_stays(workspace, path, line):
    create(path, line)
    assert (workspace / path).read_text() == line


YAML = "app:\n  db:\n    host: a\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("  host: a", "  host: a\n  port: 5", f"{YAML}    port: 5\n"),
        ("host: a", "host: a\nport: 5", f"{YAML}    port: 5\n"),
        ("host: a\n", "host: a\nport: 5\n", f"{YAML}    port: 5\n"),
        ("host: a", "host: a\n    port: 5", f"{YAML}    port: 5\n"),
        ("host: a", "host: a\n  debug: no", f"{YAML}  debug: no\n"),
        ("    host: a", "    host: a\nlog: b", f"{YAML}log: b\n"),
        ("host: a", "host: a\n\nlog: b", f"{YAML}\nlog: b\n"),
        ("db:", "db:\n  port: 5", "app:\n  db:\n    port: 5\n    host: a\n"),
        ("    host: a", "    host: a\\n    port: 5", f"{YAML}    port: 5\n"),
    ],
)
def test_added_lines_land_at_the_depth_that_was_meant(workspace, old, new, expected):
    write(workspace, {"a.yaml": YAML})
    replace("a.yaml", old, new)
    assert (workspace / "a.yaml").read_text() == expected


def test_a_guessed_encoding_is_named_to_the_model_and_the_user(workspace):
    (workspace / "a.c").write_bytes("// 你好\nint a;\n".encode("gbk"))
    events = []
    with entered(Scope(workspace, emit=events.append)):
        tools.read_file.invoke({"path": "a.c"})
    assert "read as gb18030" in events[0].content
    assert "read as gb18030" in replace("a.c", "int a;", "int b;")


def test_new_text_in_a_guessed_encoding_waits_until_the_user_names_it(workspace, monkeypatch):
    (workspace / "a.c").write_bytes(before := "// 你好\nint a;\n".encode("gbk"))
    assert "legacy_encoding" in replace("a.c", "int a;", "int a; // 世界")
    assert (workspace / "a.c").read_bytes() == before
    monkeypatch.setenv("MINI_CURSOR_LEGACY_ENCODING", "GBK")
    replace("a.c", "int a;", "int a; // 世界")
    assert (workspace / "a.c").read_bytes().decode("gbk") == "// 你好\nint a; // 世界\n"


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.jsx", "const a = <p>Help & advice</p>;\n"),
        ("a.tsx", "const a = ok && <p>R&D &amp; more</p>;\n"),
        ("turbo.json", '{\n  // why\n  "tasks": {}\n}\n'),
    ],
)
def test_known_gaps_in_a_grammar_block_nothing(workspace, path, content):
    create(path, content)
    assert (workspace / path).read_text() == content


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.js", "const a = b |> f(%);\n"),
        ("tool.json", "// why\n{}\n"),
        ("a.go", "package a\n\nnew syntax()\n"),
    ],
)
def test_what_only_a_grammar_objects_to_is_written_when_it_comes_again(workspace, path, content):
    assert "same call again" in create(path, content)
    assert not (workspace / path).exists()
    create(path, content)
    assert (workspace / path).read_text() == content


@pytest.mark.parametrize(
    ("path", "content"),
    [("a.js", "function a() {\n"), ("a.py", "x = = 1\n"), ("package.json", "// a\n{}"), ("turbo.json", "{")],
)
def test_what_is_surely_broken_is_never_written(workspace, path, content):
    assert ["Refused" in create(path, content) for _ in range(3)] == [True] * 3
    assert not (workspace / path).exists()


def test_every_match_is_replaced_in_one_call(workspace):
    write(workspace, {"a.py": "log(1)\n" * 20})
    assert "replace_all" in replace("a.py", "log(", "print(")
    assert "20 matches" in replace("a.py", "log(", "print(", replaceAll=True)
    assert (workspace / "a.py").read_text() == "print(1)\n" * 20


A, C = "def a():\n    pass\n", "def c():\n    pass\n"
B = "# About B.\n@dataclass\nclass B:\n    def one(self):\n        pass\n"


@pytest.mark.parametrize(
    ("path", "text", "name", "expected"),
    [
        ("a.py", f"{A}\n\n{B}\n\n{C}", "B", f"{A}\n\n{C}"),
        ("a.py", f"{A}\n\n{C}", "c", A),
        ("a.py", f"# Licence.\n{A}\n\n{C}", "a", f"# Licence.\n{C}"),
        ("a.py", f"{B}\n    def two(self):\n        pass\n\n\n{C}", "B.two", f"{B}\n\n{C}"),
        ("a.py", B, "B.one", "# About B.\n@dataclass\nclass B:\n    pass\n"),
        ("a.ts", "let a;\n\n/** B. */\nexport class B {}\n\nlet c;\n", "B", "let a;\n\nlet c;\n"),
        ("a.js", "let a;\nconst b = () => 1;\nlet c;\n", "b", "let a;\nlet c;\n"),
    ],
)
def test_a_definition_is_deleted_in_one_call(workspace, path, text, name, expected):
    write(workspace, {path: text})
    tools.replace_symbol.invoke({"path": path, "name": name, "new_code": ""})
    assert (workspace / path).read_text() == expected
