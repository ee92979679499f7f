"""Many versions of a function against a test, in one run of the runner."""

import os

import pytest

from app.core.config import load_settings
from app.project.checks import Check, Variant, screen
from tests.support.files import write

BOX = """\
class Base:
    def area(self):
        return 1


class Box(Base):
    __side = 2

    @property
    def size(self):
        return super().area() * self.__side
"""
TEST = """\
import unittest

from box import Box


class Boxes(unittest.TestCase):
    def test_size(self):
        self.assertEqual(Box().size, 4)
"""


def size(body, above=""):
    return Variant("box.py", "Box.size", 9, 11, f"{above}@property\ndef size(self):\n    {body}\n")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("command", ["python -m pytest", "python -m unittest"])
def test_each_variant_gets_its_own_result_and_no_file_changes(workspace, command):
    write(workspace, {"box.py": BOX, "test_box.py": TEST})
    variants = [
        size("return super().area() * self.__side + 1"),
        size("return super().area() * self.__side ** 2"),
        size("while super().area(): pass"),
        size("return math.isqrt(16) * super().area()", "import math\n"),
        size("return helper()", "def helper():\n    return 4\n"),
    ]
    check, tests = Check(kind="test", command=command), ["test_box.py::Boxes::test_size"]
    verdicts, _ = screen(check, tests, variants, workspace, load_settings(workspace), seconds=3)
    assert verdicts == [False, True, False, True, None]
    assert (workspace / "box.py").read_text() == BOX
