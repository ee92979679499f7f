import random

import pytest

from app.frontends.acp.agent.diffs import edits
from app.frontends.acp.markdown import block, unwrapped
from app.project.workspace.diffs import unified_diff

pytestmark = pytest.mark.slow
LINES = ["a\n", "b\n", "\n", "-- a/x\n", "++ b/x\n", "\\ No newline\n", "@@ -1,1 +1,1 @@\n", "é\x0c\n"]


def sides(root, diff):
    return [(edit.old_text, edit.new_text) for edit in edits(root, diff)]


def test_both_texts_are_recovered_from_a_diff_and_either_side_on_disk(tmp_path):
    chance = random.Random(0)
    for _ in range(300):
        lines = [chance.choice(LINES) + f"{number}\n" for number in range(chance.randrange(20))]
        before = "".join(lines) + chance.choice(["", "end"])
        for _ in range(chance.randrange(1, 4)):
            place = chance.randrange(len(lines) + 1)
            lines[place : place + chance.randrange(2)] = chance.choices(LINES, k=chance.randrange(3))
        after = "".join(lines) + chance.choice(["", "end"])
        for on_disk in (before, after):
            (tmp_path / "f").write_bytes(on_disk.replace("\n", "\r\n").encode())
            assert sides(tmp_path, unified_diff("f", before, after)) == [(before, after)]


def test_a_move_a_binary_file_and_a_file_that_has_changed_since(tmp_path):
    (tmp_path / "f").write_text("something else\n")
    diff = unified_diff("old", "a\n", None) + "Binary file b differs\n" + unified_diff("new", None, "a\n")
    diff += unified_diff("f", "one\ntwo\n", "one\n2\n")
    assert sides(tmp_path, diff) == [("a\n", ""), (None, "a\n"), ("one\ntwo\n", "one\n2\n")]


def test_text_cannot_break_out_of_its_code_block():
    text = "rm *a*\n```\n# heading"
    assert block(text).startswith("````\n") and unwrapped(block(text)) == text
