import pytest

from app.project.syntax import definitions, identifiers, language_of, parse, syntax_error
from tests.syntax.samples import SAMPLES

OUTLINES = {
    "a.py": "area function 4 9 | Box class 12 15 | Box.size method 13 15",
    "a.js": "area function 1 3 | Box class 5 9 | Box.size method 6 8",
    "a.ts": "area function 1 3 | Box class 5 10 | Box.size method 6 9",
    "a.go": "area function 3 5 | Box type 7 9 | Box.size method 11 13",
    "a.rs": "area function 1 4 | Box impl 6 10 | Box.size method 7 9",
    "A.java": "Box class 1 10 | Box.area method 2 4 | Box.size method 6 9",
    "a.c": "Box struct 1 3 | area function 5 8",
    "a.cpp": "area function 1 4 | Box.size method 6 8",
    "a.rb": "area function 1 3 | Box class 5 9 | Box.size method 6 8",
    "a.php": "area function 2 4 | Box class 6 11 | Box.size method 7 10",
}


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_have_qualified_names_and_lines(path):
    found = definitions(path, SAMPLES[path])
    outline = " | ".join(f"{d.name} {d.kind} {d.start_line} {d.end_line}" for d in found)
    assert outline == OUTLINES[path]


@pytest.mark.parametrize("path", SAMPLES)
def test_every_prefix_of_a_file_can_be_outlined(path):
    text = SAMPLES[path]
    for end in range(len(text)):
        assert all(d.start_line <= d.end_line for d in definitions(path, text[:end]))


def test_nested_definitions_know_their_depth():
    found = definitions("a.py", "class A:\n    def f(self):\n        def g(): ...\n")
    assert [(d.name, d.kind, d.depth) for d in found][1:] == [("A.f", "method", 1), ("A.f.g", "function", 2)]


def test_functions_that_are_values_count():
    text = "const one = () => 1;\nexports.two = function () {};\nconst n = 3;\n"
    assert [d.name for d in definitions("a.js", text)] == ["one", "two"]


def test_other_languages_have_no_definitions():
    assert (language_of("a.txt"), definitions("a.txt", "def f(): ...")) == (None, [])


def test_identifiers_leave_out_comments_strings_and_longer_names():
    text = "\n\n# area\nx = 'é area'\nareas = 1\nprint('é', area)\nf'{area}'\n"
    assert identifiers("a.py", text, "area") == [6, 7]


def test_bash_can_be_parsed():
    assert parse("bash", "ls | wc").root_node.children[0].type == "pipeline"


@pytest.mark.parametrize("path", SAMPLES)
def test_a_stray_bracket_is_an_error(path):
    assert syntax_error(path, SAMPLES[path]) is None
    assert syntax_error(path, SAMPLES[path] + "(]\n").startswith("line ")


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("a.py", "def f():\nreturn 1\n", 2),
        ("a.py", "x = 1\nreturn x\n", 2),
        ("a.py", "x = 1\nprint(f'{x}'\n", 2),
        ("a.py", "x = 1\nreturn f'{x}'\n", 2),
        ("a.py", "x = '\0'\n", 1),
        ("a.json", '{\n"a": 1,\n}', 2),
        ("a.toml", "a = 1\na = 2\n", 2),
        ("a.json", "[" * 100_000, 1),
    ],
    ids=range(8),
)
def test_errors_name_their_line(path, text, line):
    # Python releases differ on which line a trailing comma in JSON is blamed.
    assert syntax_error(path, text).startswith((f"line {line}:", f"line {line + (path == 'a.json')}:"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "type Pair[T] = tuple[T, T]\ndef first[T](pair: Pair[T]) -> T: ...\n"),
        ("a.py", 'x = f"{names["a"]}"\n'),
        ("a.py", "x = '\\d'\n"),
        ("tsconfig.json", "{ // strict\n}"),
        ("a.h", '#ifdef __cplusplus\nextern "C" {\n#endif\nint f(void);\n#ifdef __cplusplus\n}\n#endif\n'),
        ("a.go", "package a\nvar x = 1"),
    ],
)
def test_valid_code_of_a_newer_or_looser_kind_is_no_error(path, text):
    assert syntax_error(path, text) is None
