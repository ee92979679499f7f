"""One call of `replace_in_file` with several `edits`."""

import json

import pytest

from app import tools
from app.project.workspace import undo

TEXT = b"one\ntwo\nthree\n"


@pytest.fixture
def edit(workspace):
    """Returns the call's result, and the file as it leaves it."""

    def edited(before, *pairs, path="a.txt", **arguments):
        (workspace / path).write_bytes(before)
        given = {"edits": [{"old_text": old, "new_text": new} for old, new in pairs]} | arguments
        return tools.replace_in_file.invoke({"path": path} | given), (workspace / path).read_bytes()

    return edited


def test_edits_may_quote_the_original_in_any_order_and_are_one_step_of_undo(edit, workspace):
    assert edit(TEXT, ("three", "3"), ("one", "1")) == ("Edited a.txt.", b"1\ntwo\n3\n")
    undo(workspace)
    assert (workspace / "a.txt").read_bytes() == TEXT


def test_two_lines_can_be_swapped(edit):
    assert edit(TEXT, ("one", "two"), ("two", "one"))[1] == b"two\none\nthree\n"


def test_an_edit_may_quote_what_an_earlier_one_wrote(edit):
    assert edit(TEXT, ("one", "first"), ("first\ntwo", "first\nsecond"))[1] == b"first\nsecond\nthree\n"


def test_an_earlier_edit_may_leave_a_later_ones_text_unique(edit):
    assert edit(b"a = old\nb = old\n", ("a = old", "a = 1"), ("old", "2"))[1] == b"a = 1\nb = 2\n"


def test_an_edit_in_turn_is_not_taken_for_a_loose_quote_of_the_original(edit):
    before = b"if a:\n    run()\nstop()\n"
    pairs = [("stop()\n", "if b:\n  run()\n  end()\n"), ("  run()\n  end()", "  walk()\n  end()")]
    assert edit(before, *pairs, path="a.py")[1] == b"if a:\n    run()\nif b:\n  walk()\n  end()\n"


def test_overlapping_edits_are_refused(edit):
    result, after = edit(TEXT, ("one\ntwo", "1\n2"), ("two\nthree", "II\nIII"))
    assert (result.startswith("Refused: No edit was made, because of edit 2"), after) == (True, TEXT)


def test_edits_that_share_only_unchanged_lines_both_land(edit):
    assert edit(TEXT, ("one\ntwo", "1\ntwo"), ("two\nthree", "two\n3"))[1] == b"1\ntwo\n3\n"


@pytest.mark.parametrize("old", ["absent", "t", ""], ids=["missing", "ambiguous", "empty"])
def test_one_bad_edit_leaves_the_file_as_it_was(edit, old):
    result, after = edit(TEXT, ("one", "1"), (old, "x"))
    assert (result.startswith("Refused"), after) == (True, TEXT)


@pytest.mark.parametrize("second", ["three", "1b\ntwo\nthree"], ids=["the original", "in turn"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_crlf_and_the_byte_order_mark_are_kept(edit, encoding, second):
    pairs = [("one", "1a\n1b"), (second, second.replace("three", "3"))]
    after = edit("one\r\ntwo\r\nthree\r\nend".encode(encoding), *pairs)[1]
    assert after == "1a\r\n1b\r\ntwo\r\n3\r\nend".encode(encoding)


def test_mixed_line_endings_between_edits_in_turn_are_kept(edit):
    after = edit(b"a\nb\r\nc\nd\r\ne\n", ("a", "x"), ("x", "y"), ("e", "z"))[1]
    assert after == b"y\nb\r\nc\nd\r\nz\n"


@pytest.mark.parametrize("second", ["2]", "(1,\n     2]"], ids=["the original", "in turn"])
def test_code_need_only_be_valid_after_the_last_edit(edit, second):
    pairs = [("[1", "(1"), (second, second.replace("]", ")"))]
    assert edit(b"x = [1,\n     2]\n", *pairs, path="a.py")[1] == b"x = (1,\n     2)\n"


def test_edits_that_end_in_a_syntax_error_are_refused(edit):
    result, after = edit(b"x = 1\ny = 2\n", ("1", "3"), ("2", "(4"), path="a.py")
    assert (result.startswith("Refused"), after) == (True, b"x = 1\ny = 2\n")


def test_replace_all_holds_for_every_edit(edit):
    assert edit(b"a b a b\n", ("a", "x"), ("b", "y"), replace_all=True)[1] == b"x y x y\n"


@pytest.mark.parametrize(
    "arguments",
    [
        {"edits": [{"oldText": "one", "newText": "1"}, {"oldText": "two", "newText": "2"}]},
        {"edits": [{"old_string": "one", "new_string": "1"}, {"old_str": "two", "new_str": "2"}]},
        {"edits": json.dumps([{"search": "one", "replace": "1"}, {"old": "two", "new": "2"}])},
        {"edits": [{"old_string": "one\ntwo", "new_string": "1\n2", "replace_all": False}]},
        {"edits": {"old_text": "one\ntwo", "new_text": "1\n2"}},
        {"edits": [{"old_text": "one", "new_text": 1}, {"old_text": "two", "new_text": 2}]},
        {"old_text": "one", "new_text": "1", "edits": [{"old_text": "two", "new_text": "2"}]},
        {"old_text": "", "new_text": "", "edits": [{"old_text": "one\ntwo", "new_text": "1\n2"}]},
        {"old_text": "one\ntwo", "new_text": "1\n2", "edits": []},
    ],
)
def test_other_agents_ways_to_give_edits(edit, arguments):
    assert edit(TEXT, **arguments) == ("Edited a.txt.", b"1\n2\nthree\n")


def test_replace_all_may_be_given_in_each_edit_if_they_agree(edit):
    first, second = {"old": "a", "new": "x", "replace_all": True}, {"old": "b", "new": "y"}
    assert edit(b"a b a\n", edits=[first])[1] == b"x b x\n"
    result, after = edit(b"a b a b\n", edits=[first, second])
    assert ("make two calls" in result, after) == (True, b"a b a b\n")


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([], "old_text and new_text"),
        ([{"old_text": "one"}], "edits.0.new_text: field required"),
        ([{"old_text": "one", "new_text": "1", "line": 1}], "there is no line"),
        ([{"old_text": "one", "old": "two", "new_text": "1"}], "given twice"),
        ("one -> 1", "Wrong arguments"),
    ],
)
def test_edits_that_cannot_be_read_are_refused_with_the_cause(edit, edits, cause):
    result, after = edit(TEXT, edits=edits)
    assert (result.startswith("Refused"), cause in result, after) == (True, True, TEXT)


@pytest.mark.parametrize(
    ("given", "after"),
    [
        ({"old_text": "1", "new_text": None}, "[null, null]"),
        ({"old_string": None, "new_string": "2"}, "[1, 2]"),
        ({"edits": [{"old_text": "1", "new_text": None}]}, "[null, null]"),
        ({"old_text": None, "new_text": None, "edits": [{"old_text": "1", "new_text": "2"}]}, "[2, null]"),
    ],
)
def test_the_text_null_is_read_back_from_a_server_that_parsed_it(workspace, given, after):
    (workspace / "a.json").write_text("[1, null]")
    tools.replace_in_file.invoke({"path": "a.json"} | given)
    assert (workspace / "a.json").read_text() == after
