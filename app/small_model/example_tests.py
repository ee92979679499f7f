"""Makes a test of the user's example, for pytest or unittest."""

import ast
import re
import textwrap
from itertools import count
from pathlib import PurePosixPath

from ..graph.env import Env
from ..project.checks import Check, related_tests, test_files
from ..project.checks.recipes.chains import read_chain
from ..project.checks.recipes.tools import runner_name
from ..project.checks.related import module_name
from ..project.ignore import is_test_path
from ..project.index.context import Excerpt
from ..project.syntax import language_of, unbound_names
from ..services.retrieval import defined
from .examples import Example
from .imports import standard_import
from .near_misses import near_misses


def source_of(env: Env, example: Example) -> str:
    """The file that defines what the example calls. Empty if the project has none."""
    return next((home.path for home in _homes(env, example)), "")


def witness_path(env: Env, example: Example) -> str:
    """The test file that gains the example. Empty if no test of it can be written."""
    source = source_of(env, example)
    if language_of(source) != "python":
        return ""
    if own := [path for path in related_tests(env.root, [source]) if path.endswith(".py")]:
        return own[0]
    other = next((PurePosixPath(path) for path in test_files(env.root) if path.endswith(".py")), None)
    if other is None:
        return ""
    pattern = "{}_test.py" if other.stem.endswith("_test") else "test_{}.py"
    return str(other.with_name(pattern.format(module_name(source))))


def text_to_append(env: Env, example: Example, path: str, check: Check) -> str:
    text = env.workspace.read_text(path) if env.workspace.exists(path) else ""
    newlines = len(text) - len(text.rstrip("\n"))
    gap = "\n" * (3 - newlines) if text else ""
    return f"{gap}{_test(env, example, path, text, check)}\n"


def _homes(env: Env, example: Example) -> list[Excerpt]:
    """The top-level definitions that the example uses, in its own order."""
    without_strings = re.sub(r"""(["']).*?\1""", "", f"{example.call}\n{example.code}")
    homes = defined(env.root, re.findall(r"(\w+)(?=[(.])", without_strings))
    return [home for home in homes if "." not in home.symbol and not is_test_path(home.path)]


def _test(env: Env, example: Example, path: str, text: str, check: Check) -> str:
    stem = "test_" + re.findall(r"(\w+)\(", example.call)[0].lower() + "_example"
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    name = next(name for name in names if name not in text)
    code = "\n".join([*example.setup, *_assertions(example)])
    missing = unbound_names(path, code) & unbound_names(
        path, f"{text}\n{code}".replace("import *", "import _")
    )
    imports = [_import(env, example, each, check) for each in sorted(missing)]
    body = "\n\n".join(filter(None, ["\n".join(filter(None, imports)), code]))
    stages = read_chain(check.command, env.root / check.folder).stages
    if not any(runner_name(stage.tests) in ("unittest", "django") for stage in stages):
        return f"def {name}():\n{textwrap.indent(body, ' ' * 4)}"
    base = "unittest.TestCase" if re.search(r"(?m)^import unittest$", text) else "TestCase"
    is_imported = base != "TestCase" or re.search(r"(?m)^from .* import .*\bTestCase\b", text)
    owner = f"class {name.title().replace('_', '')}({base}):"
    test = f"{owner}\n    def {name}(self):\n{textwrap.indent(body, ' ' * 8)}"
    return test if is_imported else f"from unittest import TestCase\n\n\n{test}"


def _assertions(example: Example) -> list[str]:
    """`==` alone would let a candidate pass by returning an object that equals anything."""
    if example.wanted in ("None", "True", "False"):
        return [f"assert {example.call} is {example.wanted}"]
    result = "result"
    while re.search(rf"\b{result}\b", example.code):
        result += "_"
    others = list(near_misses(ast.literal_eval(example.wanted)))
    return [
        f"{result} = {example.call}",
        f"assert {result} == {example.wanted}",
        f"assert {result} not in {others!r}  # A wildcard would equal these too.",
    ]


def _import(env: Env, example: Example, name: str, check: Check) -> str:
    for home in _homes(env, example):
        module = _module(home.path, check)
        if name in (home.symbol, module):
            return f"from {module} import {name}" if name == home.symbol else f"import {name}"
    return standard_import(name, example.code)


def _module(path: str, check: Check) -> str:
    """The dotted name, from the check's folder or from the `src` in it."""
    inside = path.removeprefix(f"{check.folder}/").removeprefix("src/")
    return inside.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
