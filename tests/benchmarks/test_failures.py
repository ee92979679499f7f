"""Which step the real suite blames for an unsolved task."""

import pytest

from benchmarks.solving.failures import candidates_judged, first_failure, places_in
from tests.support.files import write

pytestmark = pytest.mark.slow

CODE = "def other():\n    return 0\n\n\nclass Box:\n    def area(self):\n        return 1\n"
SHOWN = "def area(self):"
ROUTE = {"type": "route", "task_type": "debugging"}
REFUSED = {"type": "tool_error", "name": "replace_in_file"}


def plan(path="box.py"):
    return {"type": "plan", "plan": {"files_to_change": [path]}}


def edit(line):
    text = f"--- a/box.py\n+++ b/box.py\n@@ -{line - 1},2 +{line - 1},2 @@\n above\n-old\n+new\n"
    return {"type": "diff", "path": "box.py", "diff": text}


@pytest.mark.parametrize(
    ("events", "sent", "capped", "blamed"),
    [
        ([{"type": "route", "task_type": "analysis"}], SHOWN, True, "route"),
        ([ROUTE], SHOWN, True, "time"),
        ([ROUTE], SHOWN, False, "plan"),
        ([ROUTE, plan()], "def other():", True, "place"),
        ([ROUTE, plan("wrong.py")], SHOWN, True, "plan"),
        ([ROUTE, plan()], SHOWN, True, "time"),
        ([ROUTE, plan(), {"type": "tool_error", "name": "read_file"}], SHOWN, True, "time"),
        ([ROUTE, plan(), REFUSED], SHOWN, True, "form"),
        ([ROUTE, plan()], SHOWN, False, "form"),
        ([ROUTE, plan(), edit(2)], SHOWN, False, "place"),
        ([ROUTE, plan(), REFUSED, edit(7)], SHOWN, True, "form"),
        ([ROUTE, plan(), edit(7), REFUSED], SHOWN, True, "content"),
    ],
)
def test_the_first_step_that_went_wrong_is_blamed(tmp_path, events, sent, capped, blamed):
    write(tmp_path, {"box.py": CODE})
    places = places_in(tmp_path, ["box.py::Box.area"])
    assert first_failure(events, sent, places, capped=capped) == blamed


def test_for_a_new_definition_any_edit_of_its_file_is_in_place(tmp_path):
    write(tmp_path, {"box.py": CODE})
    places = places_in(tmp_path, ["box.py::Box.volume"])
    assert first_failure([ROUTE, plan(), edit(2)], "box.py", places, capped=False) == "content"


def test_only_written_edits_count_as_candidates():
    written, read = ({"type": "tool_result", "name": name} for name in ("replace_symbol", "read_file"))
    assert candidates_judged([written, read, {"type": "check", "summary": "3 passed"}]) == 1
