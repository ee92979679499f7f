import textwrap

import pytest

from app.core.errors import ToolError
from app.project.workspace import edits
from tests.support.files import write
from tests.syntax.samples import SAMPLES

FUNCTIONS = {
    "a.py": "def area(\n    w, h\n):\n    # of a rectangle\n    return w * h\n",
    "a.js": "const area = (w, h) => {\n  return w * h;\n};",
    "a.ts": "function area(w: number, h: number): number {\n  return w * h;\n}",
    "a.go": "func area(w, h int) int {\n    return w * h\n}",
    "a.rs": "fn area(w: i32, h: i32) -> i32 {\n    w * h\n}",
    "A.java": "static int area(int w, int h) {\n    return w * h;\n}",
    "a.c": "static int *area(int w, int h)\n{\n    return w * h;\n}",
    "a.cpp": "T area(T w, T h) {\n    return w * h;\n}",
    "a.rb": "def area(w, h)\n  w * h\nend",
    "a.php": "<?php\nfunction area($w, $h) {\n    return $w * $h;\n}",
}
METHODS = {
    "a.py": "def size(self):\n    return 2",
    "a.js": "size() {\n  return 2;\n}",
    "a.ts": "size(): number {\n  return 2;\n}",
    "a.go": "func (b *Box) size() int {\n\treturn 2\n}",
    "a.rs": "fn size(&self) -> i32 {\n    2\n}",
    "A.java": "public int size() {\n\treturn 2;\n}",
    "a.cpp": "int Box::size() const {\n    return 2;\n}",
    "a.rb": "def size\n  2\nend",
    "a.php": "public function size() {\n    return 2;\n}",
}


def replaced(run, path, text, name, code):
    write(run.root, {path: text})
    run.apply(edits.replace_symbol(run, path, name, code))
    return (run.root / path).read_bytes().decode()


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_function_is_replaced_and_keeps_its_decorators_and_export(run, path):
    assert replaced(run, path, SAMPLES[path], "area", FUNCTIONS[path]) == SAMPLES[path].replace("+", "*")


@pytest.mark.parametrize("path", METHODS)
@pytest.mark.parametrize("indent", ["", "        "])
def test_a_method_is_indented_to_where_it_stands(run, path, indent):
    text = SAMPLES[path].replace("\n", "\r\n")
    code = f"```\n{textwrap.indent(METHODS[path], indent * (chr(9) not in METHODS[path]))}\n```"
    assert replaced(run, path, text, "Box.size", code) == text.replace("1", "2")


@pytest.mark.parametrize(
    "code", ["def size(self):\n        return 2", "@property\n    def size(self):\n        return 2"]
)
def test_a_first_line_that_lost_its_indentation(run, code):
    assert replaced(run, "a.py", SAMPLES["a.py"], "size", code) == SAMPLES["a.py"].replace("1", "2")


def test_given_decorators_replace_the_old_ones(run):
    assert (
        replaced(run, "a.py", "# é\n@old\ndef f(): ...\n", "f", "@new\ndef f(): ...")
        == "# é\n@new\ndef f(): ...\n"
    )


def test_indentation_inside_a_string_is_data_but_a_docstring_moves(run):
    code = 'def f(self):\n    """One.\n    Two."""\n    return """a\n  b\n"""'
    assert replaced(run, "a.py", "class A:\n    def f(self): ...\n", "f", code) == (
        'class A:\n    def f(self):\n        """One.\n        Two."""\n        return """a\n  b\n"""\n'
    )


def test_spaces_that_align_a_tab_indented_line_stay(run):
    text = "int f(void)\n{\n\treturn g(1,\n\t         0);\n}\n"
    assert replaced(run, "a.c", text, "f", text.replace("1", "2")) == text.replace("1", "2")


def test_a_definition_that_shares_its_line(run):
    text = "const o = { é: 0, f() { return 1; }, g: 2 };\n"
    assert replaced(run, "a.js", text, "f", "f() { return 3; },") == text.replace("1", "3")


def test_a_doc_comment_is_kept_or_replaced_but_not_doubled(run):
    text = "// Licence\n/**\n * Old.\n */\nexport function f() {}\n"
    assert replaced(run, "a.js", text, "f", "function f(a) {}") == text.replace("()", "(a)")
    after = replaced(run, "a.js", text, "f", "/** New. */\nfunction f() {}")
    assert after == "// Licence\n/** New. */\nexport function f() {}\n"


@pytest.mark.parametrize(
    ("path", "head", "imports", "expected_head"),
    [
        ("a.py", "import os\n\n", "import os\nimport re", "import os\nimport re\n\n"),
        ("a.py", "from a import b, c\n", "from a import c, d", "from a import b, c\nfrom a import d\n"),
        ("a.py", '#!/bin/py\n"""Doc."""\n\n', "import re", '#!/bin/py\n"""Doc."""\n\nimport re\n\n'),
        ("a.py", "", "import re", "import re\n\n"),
        (
            "a.ts",
            "import {a} from 'x'\n",
            'import { a, b } from "x";',
            "import {a} from 'x'\nimport { b } from \"x\";\n",
        ),
        ("a.go", "package a\n", 'package a\nimport (\n"os"\n)', 'package a\n\nimport "os"\n'),
        ("a.rs", "use a::b;\n", "use a::b;\nuse a::c;", "use a::b;\nuse a::c;\n"),
        ("a.c", "#include <a.h>\n", "#include <b.h>", "#include <a.h>\n#include <b.h>\n"),
        ("a.rb", "require 'a'\n", "require 'b'", "require 'a'\nrequire 'b'\n"),
        ("a.php", "<?php\n", "use A\\B;", "<?php\n\nuse A\\B;\n"),
    ],
)
def test_imports_go_to_the_files_own_and_are_not_repeated(run, path, head, imports, expected_head):
    code = FUNCTIONS[path].removeprefix("<?php\n").strip().replace("    return w * h\n}", "\treturn w * h\n}")
    after = replaced(
        run,
        path,
        head + code.replace("w * ", "w + ").replace("$w * ", "$w + "),
        "area",
        f"{imports}\n\n{code}",
    )
    assert after == expected_head + code


def test_a_new_helper_stands_beside_the_symbol(run):
    code = "def half(x):\n    return x / 2\n\n\ndef f():\n    return half(1)\n"
    assert replaced(run, "a.py", "@cache\ndef f(): ...\n", "f", code) == code.replace(
        "def f", "@cache\ndef f"
    )


def test_namesakes_are_told_apart_by_signature_or_line(run):
    text = "class A {\n  int f() { return 1; }\n  int f(int a) { return 2; }\n}\n"
    assert replaced(run, "A.java", text, "f:2", "int f() { return 3; }") == text.replace("1", "3")
    assert replaced(run, "A.java", text, "f", "int f(int a) { return 3; }") == text.replace("2", "3")
    with pytest.raises(ToolError, match=r"A\.f:2, A\.f:3"):
        edits.replace_symbol(run, "A.java", "f", "int f(long b) { return 3; }")


@pytest.mark.parametrize(
    ("name", "code", "reason"),
    [
        ("aera", "def aera(): ...", "does not define aera. It defines: area"),
        ("area", "def surface(): ...", "it defines surface. To change a name, use rename_symbol"),
        ("area", "x = 1", "it defines nothing"),
        ("area", "def area(): ...\nclass Box: ...", "also defines Box"),
        ("area", "def area(:\n    pass", "break the syntax"),
        ("area", "def area():\n    # ... existing code ...\n    pass", "stands in for code"),
        ("area", " \n", "holds no code"),
        ("Box.size", "class Box:\n    def size(self): ...", "must define Box.size"),
    ],
)
def test_code_that_is_not_a_replacement_is_refused(run, name, code, reason):
    with pytest.raises(ToolError, match=reason):
        replaced(run, "a.py", SAMPLES["a.py"], name, code)


def test_dots_cannot_take_the_place_of_a_docstrings_examples(run):
    old = 'def f():\n    """One.\n\n    >>> f()\n    1\n    """\n    return 1\n'
    with pytest.raises(ToolError, match="stands in for code"):
        replaced(run, "a.py", old, "f", 'def f():\n    """One.\n\n    ...\n    """\n    return 2\n')


def test_a_file_in_another_language_is_refused_with_the_next_step(run):
    with pytest.raises(ToolError, match="Use replace_in_file"):
        replaced(run, "a.lua", "function f() end", "f", "function f() return end")
