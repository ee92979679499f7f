"""Which lines a traced test is held to have run."""

from app.core.config import load_settings
from app.project.checks import Check, hot_lines, run_check
from tests.support.files import write

BOX = """\
def table():
    return {}


SIZES = table()


def area(side):
    return side
"""


def test_lines_that_only_load_a_module_are_not_hot(workspace):
    test = "def test_area():\n    from box import area\n    assert area(3) == 9\n"
    write(workspace, {"box.py": BOX, "test_box.py": test})
    settings = load_settings(workspace)
    before = run_check(Check(kind="test", command="python -m pytest"), workspace, settings)
    hot, _ = hot_lines(before, ["test_box.py::test_area"], workspace, settings)
    assert [(each.path, each.line) for each in hot] == [("box.py", 9)]
