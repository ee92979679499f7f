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
    ran = screen(check, tests, variants, workspace, load_settings(workspace), seconds=3)
    assert ran.passes == [False, True, False, True, None]
    assert (workspace / "box.py").read_text() == BOX


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_pytest_tells_what_each_variant_gave(workspace):
    test = "from box import Box\n\n\ndef test_size():\n    assert Box().size == 4\n"
    write(workspace, {"box.py": BOX, "test_box.py": test})
    bodies = ["[super().area()]", "super().area() * 4", "super().area() / 0"]
    variants = [size(f"return {body}") for body in bodies]
    check = Check(kind="test", command="python -m pytest")
    ran = screen(check, ["test_box.py::test_size"], variants, workspace, load_settings(workspace), seconds=3)
    assert (ran.gives_now, ran.gives, ran.passes) == ("2", ["[1]", "", ""], [False, True, False])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_secret_in_what_a_variant_gave_is_hidden(workspace):
    secret = "q8Zr41LmXv70TbWc93Kd"
    test = "from box import Box\n\n\ndef test_size():\n    assert Box().size == 4\n"
    write(workspace, {"box.py": BOX, "test_box.py": test, ".env": f"API_KEY={secret}\n"})
    variants, check = (
        [size(f"return super().area() * '{secret}'")],
        Check(kind="test", command="python -m pytest"),
    )
    ran = screen(check, ["test_box.py::test_size"], variants, workspace, load_settings(workspace), seconds=3)
    assert ran.gives[0]
    assert secret not in ran.gives[0]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_module_that_the_test_imports_only_when_it_runs_is_screened_too(workspace):
    test = "def test_size():\n    from shapes.box import Box\n    assert Box().size == 4\n"
    write(workspace, {"shapes/__init__.py": "", "shapes/box.py": BOX, "test_box.py": test})
    variants = [size(f"return super().area() * {n}")._replace(path="shapes/box.py") for n in (3, 4)]
    check = Check(kind="test", command="python -m pytest")
    ran = screen(check, ["test_box.py::test_size"], variants, workspace, load_settings(workspace), seconds=3)
    assert ran.passes == [False, True]
