"""A witness for pytest, unittest or Django."""

import ast
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from keyword import iskeyword
from pathlib import PurePosixPath

from ...project.ignore import is_test_path
from ...project.syntax import unbound_names
from ..retrieval import defined
from ..rewrite import standard_import
from .scaffold import Scaffold

_INDENT = "    "
_PLAIN = {
    "assertEqual": "assert {} == {}",
    "assertNotEqual": "assert {} != {}",
    "assertIn": "assert {} in {}",
    "assertNotIn": "assert {} not in {}",
    "assertTrue": "assert {}",
    "assertFalse": "assert not ({})",
    "assertIsNone": "assert {} is None",
}
_FIXTURE = re.compile(r"(?m)^@(?:pytest\.)?fixture\b.*\ndef (\w+)")


class PythonScaffold(Scaffold):
    @cached_property
    def name(self) -> str:
        first = "_".join(["test", *self.words])
        names = (first if number == 1 else f"{first}_{number}" for number in count(1))
        return next(name for name in names if name not in self.text)

    @cached_property
    def fixtures(self) -> set[str]:
        if self._is_unittest:
            return set()
        shared = (str(folder / "conftest.py") for folder in PurePosixPath(self.path).parents)
        texts = [
            self.text,
            *(self.workspace.read_text(path) for path in shared if self.workspace.exists(path)),
        ]
        return {"tmp_path", "capsys", "monkeypatch", *_FIXTURE.findall("\n".join(texts))}

    @property
    def tells_results(self) -> bool:
        return not self._is_unittest

    @property
    def assertion_opening(self) -> str:
        return "assert"

    def can_imitate(self, test: str) -> bool:
        opening = re.match(r"def \w+\((?:self\b)?([^)]*)\)", test)
        return bool(opening and set(re.findall(r"(?:^|,)\s*(\w+)", opening[1])) <= self.fixtures)

    def opening(self, words: Sequence[str]) -> str:
        return f"def test_{'_'.join(words)}():" if words else "def test"

    def assertion(self, expression: str, value: str = "") -> str:
        return f"assert {expression} == {value}".rstrip()

    def is_needless(self, statement: str) -> bool:
        if module := re.match(r"(?:import|from) (\w*)", statement):
            return module[1] not in sys.stdlib_module_names
        if own := re.search(r"(?m)^(?:def|class) (\w+)", statement):
            return bool(self._homes(own[1]))
        return statement.startswith(("print(", '"""', "'''"))

    def statements(self, code: str) -> list[str]:
        """The test joins no class of the project's, so it has none of unittest's methods."""
        return [_as_plain_assertion(each) for each in super().statements(code)]

    def imports(self, body: Sequence[str]) -> list[str] | None:
        """They go inside the test, so that a name which does not exist yet fails no other."""
        code = "\n".join(body)
        found = [self._import(name, code) for name in sorted(unbound_names(self.path, code) - self.fixtures)]
        return None if None in found else sorted(filter(None, found), reverse=True)

    def file_with(self, statements: Sequence[str]) -> str:
        above, guard, below = self.text.partition("\nif __name__ ==")
        returns = " -> None" if re.search(r"def test\w*\(.*\) -> None:", self.text) else ""
        if not self._is_unittest:
            asked = ", ".join(sorted(unbound_names(self.path, "\n".join(statements)) & self.fixtures))
            test = f"def {self.name}({asked}){returns}:\n{self.indented(statements, _INDENT)}"
        else:
            base = "TestCase" if "TestCase" in self._bound else "unittest.TestCase"
            owner = f"class {self.name.title().replace('_', '')}({base}):"
            test = (
                f"{owner}\n{_INDENT}def {self.name}(self){returns}:\n{self.indented(statements, _INDENT * 2)}"
            )
            if base.partition(".")[0] not in self._bound:
                test = f"import unittest\n\n\n{test}"
        parts = [above.rstrip("\n"), test, (guard + below).strip("\n")]
        return "\n\n\n".join(filter(None, parts)) + "\n"

    @property
    def _is_unittest(self) -> bool:
        return bool(re.search(r"unittest|manage\.py", self.check.command))

    def _import(self, name: str, code: str) -> str | None:
        """Empty if the test file has the name already."""
        is_called = bool(re.search(rf"(?<![\w.]){name}\(", code))
        is_module_there = bool(re.search(rf"(?m)^import {name}$", self.text))
        if name in self._bound and not (is_called and is_module_there):
            return ""
        if not is_called and (module := self._module_named(name)):
            package = module.rpartition(".")[0]
            return f"from {package} import {name}" if package else f"import {name}"
        if homes := self._homes(name):
            return f"from {self._public_module(homes[0], name)} import {name}"
        if name == "pytest":
            return "import pytest"
        if known := standard_import(name, code):
            return known
        is_asked_for = is_called and re.search(rf"\b{name}\b", self.task)
        # A method that is called without its object is no new function.
        is_new = is_asked_for and not defined(self.workspace.root, [name])
        return f"from {self._module(self.sources[0])} import {name}" if is_new else None

    @cached_property
    def _bound(self) -> set[str]:
        """The names at the top of the test file."""
        words = set(re.findall(r"\b[A-Za-z_]\w*", self.text))
        text = re.sub(r"(?m)^from \S+ import \*", "", self.text)
        uses = "\n".join(f"_ = {word}" for word in words if word.isidentifier() and not iskeyword(word))
        return words - unbound_names(self.path, f"{text}\n{uses}")

    def _homes(self, name: str) -> list[str]:
        """The files that define it at their top, those of the task first."""
        found = [each.path for each in defined(self.workspace.root, [name]) if each.symbol == name]
        constant = re.compile(rf"(?m)^{name}\s*[:=]")
        found += [path for path in self._package_files if constant.search(self.workspace.read_text(path))]
        usable = [path for path in found if path.endswith(".py") and not is_test_path(path)]
        return sorted(usable, key=lambda path: (path not in self._package_files, path not in self.sources))

    @cached_property
    def _package_files(self) -> list[str]:
        """The modules beside the likeliest one, and at the top of its package."""
        root, source = self.workspace.root, PurePosixPath(self.sources[0])
        top = source.parents[max(self._module(str(source)).count(".") - 1, 0)]
        files = (file for folder in {source.parent, top} for file in (root / folder).glob("*.py"))
        return sorted(file.relative_to(root).as_posix() for file in files if file.is_file())

    def _module_named(self, name: str) -> str:
        for module in map(self._module, [*self.sources, *self._package_files]):
            parts = module.split(".")
            if name in parts:
                return ".".join(parts[: parts.index(name) + 1])
        return ""

    def _public_module(self, path: str, name: str) -> str:
        """The package itself, if it passes the name on."""
        module, opening = self._module(path), str(PurePosixPath(path).with_name("__init__.py"))
        if path == opening or not self.workspace.exists(opening):
            return module
        is_passed_on = re.search(
            rf"""["']{name}["']|\b{name} as {name}\b""", self.workspace.read_text(opening)
        )
        return module.rpartition(".")[0] if is_passed_on else module

    def _module(self, path: str) -> str:
        """Its dotted name: as the test file has it, or else from `src` or from its outermost package."""
        *folders, name = PurePosixPath(path).with_suffix("").parts
        parts = folders if name == "__init__" else [*folders, name]
        root = self.workspace.root
        packages = [
            at for at in range(len(folders)) if root.joinpath(*folders[: at + 1], "__init__.py").exists()
        ]
        imported = set(re.findall(r"(?m)^(?:from|import) (\w+)", self.text))
        starts = [
            *(at for at, part in enumerate(parts) if part in imported),
            *(at + 1 for at, part in enumerate(folders) if part == "src" and at not in packages),
            *packages,
            len(PurePosixPath(self.check.folder).parts),
        ]
        return ".".join(parts[starts[0] :])


def _as_plain_assertion(statement: str) -> str:
    method = re.match(r"self\.(\w+)\(", statement)
    if not method or method[1] not in _PLAIN:
        return statement
    try:
        call = ast.parse(statement, mode="eval").body
        return _PLAIN[method[1]].format(*map(ast.unparse, getattr(call, "args", ())))
    except (SyntaxError, IndexError):
        return statement
