"""Only the changed parts of a large file are parsed, and they give the answers that the whole file would."""

import pytest

from app.core.errors import ToolError
from app.project.checks import changed_spots, weakened
from app.project.syntax import definitions, definitions_named, same_code
from app.project.workspace import FileChange, changed_parts, edits, new_syntax_error
from app.services.evidence import renames_in

SHAPES = {
    "functions.py": ("", "@cached\ndef f{n}(a):\n    '''Sum (of\nall.'''\n    return a * {n} + 1\n\n\n", ""),
    "class.py": ("class Table:\n", "    def f{n}(self, a):  # it's [\n        return a * {n} + 1\n\n", ""),
    "table.py": ("TABLE = [\n", "    {{\n        'é{n}': a * {n} + 1,\n    }},\n", "]\n"),
    "bundle.js": ("(() => {\n", "  const f{n} = (a) => {{\n    return a * {n} + 1;\n  }};\n", "})();\n"),
    "table.go": ("package a\n", "func f{n}(a int) int {{\n\treturn a * {n} + 1\n}}\n", ""),
    "table.rs": ("", "#[inline]\nfn f{n}<'a>(a: &'a u8) -> u8 {{\n    a * {n} + 1\n}}\n", ""),
    "Table.java": ("class Table {\n", "  int f{n}(int a)\n  {{\n    return a * {n} + 1;\n  }}\n", "}\n"),
    "table.c": ("", "int f{n}(int a)\n{{\n  return a * {n} + 1; /* }} */\n}}\n", ""),
}


@pytest.fixture(autouse=True)
def small_files_count_as_large(monkeypatch):
    monkeypatch.setattr("app.project.syntax.outline.LARGE", 3_000)


def source(path):
    head, item, tail = SHAPES[path]
    return head + "".join(item.format(n=n) for n in range(900)) + tail


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1


@pytest.mark.parametrize("path", SHAPES)
def test_two_distant_edits_are_judged_by_their_surroundings(path):
    before = source(path)
    after = before.replace("a * 300 + 1", "a * 300\\\n- 1" if ".py" in path else "a * 300 -\n1")
    after = after.replace("a * 600 + 1", "a - 600")
    old, new = changed_parts(path, before, after)
    assert len(new.replace("\n", "")) < len(after) / 4
    assert line_of(new, "a - 600") == line_of(after, "a - 600")
    assert not same_code(path, old, new)
    lines = [1] if path == "table.py" else [line_of(after, "a * 300"), line_of(after, "a - 600")]
    assert [spot.line for spot in changed_spots(FileChange(path, before, after, ""))] == lines


@pytest.mark.parametrize("path", SHAPES)
def test_broken_syntax_is_found_unless_the_file_was_broken_elsewhere(path):
    before = source(path)
    broken = before.replace("a * 300 + 1", "a * * 300 +")
    assert new_syntax_error(path, before, broken).startswith(f"line {line_of(broken, 'a * * 300')}:")
    assert new_syntax_error(path, broken, broken.replace("a * 600 + 1", "a * * 600 +")) is None


def test_code_inside_a_long_string_is_not_taken_for_code():
    before = f'TEMPLATE = """\n{source("class.py")}"""\n'
    after = before.replace("a * 300 + 1", "a * 300 + 1  # new")
    assert not same_code("a.py", *changed_parts("a.py", before, after))


def test_quotes_put_around_much_code_meet_the_quotes_inside_it():
    before = source("class.py").replace("a * 450 + 1", '"""two words"""')
    after = before.replace("    def f300(", '    """\n    def f300(')
    after = after.replace("    def f600(", '    """\n    def f600(')
    assert new_syntax_error("a.py", before, after)


def test_a_name_counts_wherever_in_the_file_it_is_defined():
    before = source("functions.py")
    assert definitions_named("a.py", before, ["f450"]) == [definitions("a.py", before)[450]]
    renamed = before.replace("def f450(", "def middle(")
    assert renames_in([FileChange("a.py", before, renamed, "")]) == {"f450": "middle"}
    twin = "def f450():\n    pass\n"
    before, renamed = (text.replace("@cached\ndef f150(", f"{twin}def f150(") for text in (before, renamed))
    assert renames_in([FileChange("a.py", before, renamed, "")]) == {}
    assert "redefines" in weakened("test_a.py", before, f"{before}def f300():\n    pass\n")
    assert weakened("test_a.py", before, f"{before}def test_new():\n    pass\n") is None


def test_a_symbol_is_replaced_in_place_and_cannot_hide_a_distant_one(run, workspace):
    before = source("functions.py").replace("Sum", "Σ").replace("\n", "\r\n")
    (workspace / "a.py").write_bytes(before.encode("utf-8-sig"))
    with pytest.raises(ToolError, match="also defines f200"):
        edits.replace_symbol(run, "a.py", "f600", "def f600(a):\n    return 0\n\ndef f200():\n    pass")
    run.apply(edits.replace_symbol(run, "a.py", "f600", "def f600(a):\n    return 0"))
    after = before.replace("'''Σ (of\r\nall.'''\r\n    return a * 600 + 1", "return 0")
    assert (workspace / "a.py").read_bytes() == after.encode("utf-8-sig")
