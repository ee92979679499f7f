import random

import pytest

from app.project.index.chunks import MAX_CHUNK_CHARACTERS, split
from app.project.index.sources import split_lines
from app.project.syntax import definitions


def chunks_of(path, text):
    return list(split(split_lines(text), definitions(path, text)))


def spans(path, text):
    return [(chunk.symbol, chunk.start_line, chunk.end_line) for chunk in chunks_of(path, text)]


def test_chunks_follow_definitions_and_keep_nested_functions_inside():
    text = "import os\n\nclass A:\n    x = 1\n"
    text += "    @d\n    def f(self):\n        def g(): pass\n    y = 2\nz = 3\n"
    assert spans("a.py", text) == [("", 1, 1), ("A", 3, 4), ("A.f", 5, 7), ("A", 8, 8), ("", 9, 9)]


def test_the_comment_above_a_function_belongs_to_it():
    text = "package a\n\n// Sum adds.\nfunc Sum() {}\n"
    assert spans("a.go", text) == [("", 1, 1), ("Sum", 3, 4)]


def test_a_form_feed_does_not_shift_line_numbers():
    assert spans("a.py", "x = 1\n\f\ndef f():\n    pass\n")[-1] == ("f", 3, 4)


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.rs", "a.md"])
def test_every_line_is_in_exactly_one_chunk_whatever_the_text(path):
    pieces = [
        "def f():",
        "class A:",
        "    def g(s):",
        "        pass",
        "# c",
        "",
        "x" * 700,
        "function h() {",
        "}",
    ]
    pieces += ["function a() {} function b() {}", "class B { m() {} n() {", "impl C {", "fn d() {}", "// c"]
    chance = random.Random(2)
    for _ in range(200):
        lines = chance.choices(pieces, k=chance.randrange(30))
        chunks = chunks_of(path, "\n".join(lines))
        covered = [line for chunk in chunks for line in range(chunk.start_line, chunk.end_line + 1)]
        assert covered == sorted(set(covered))
        assert {number for number, line in enumerate(lines, 1) if line} <= set(covered)
        for chunk in chunks:
            assert chunk.text == "\n".join(lines[chunk.start_line - 1 : chunk.end_line])
            assert len(chunk.text) <= MAX_CHUNK_CHARACTERS
