"""A project whose test prints a line, and then waits until the line has been seen."""

from tests.support.files import write

COMMAND = "python -m pytest -s"
LINE = "<b>step 7</b>"
_TEST = f"""\
import pathlib, time

def test_talks():
    print("\\n{LINE}")
    while not pathlib.Path("seen.log").exists():
        time.sleep(0.02)
"""


def add_talking_check(project, monkeypatch):
    """Returns the file that lets the test end."""
    write(project, {"test_talks.py": _TEST, ".gitignore": "*.log\n"})
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", COMMAND)
    return project / "seen.log"
