"""Tries many versions of a function against one test, each in a fork, so that the runner starts only once."""

from __future__ import annotations
import __future__

import ast
import gc
import importlib
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

PASSED, FAILED, UNKNOWN = 0, 1, 2
_VALUE_CHARACTERS = 1000


class Screen:
    def __init__(self, file: str) -> None:
        given = json.loads(Path(file).read_text(encoding="utf-8"))
        self._tests, self._seconds = given["tests"], given["seconds"]
        self._left = dict(enumerate(given["variants"]))
        self._deadline = time.monotonic() + given["total_seconds"]
        self._index: int | None = None
        """The variant that this process has become. None in the runner itself."""

    def try_each(self, test: str, write: Callable[..., None]) -> None:
        """Returns once in each fork, which goes on into the test, and at last in the runner itself."""
        if test not in self._tests or self._index is not None or not hasattr(os, "fork"):
            return
        signal.setitimer(signal.ITIMER_REAL, 0)  # The test's own timeout is for one run of it.
        files = {variant["file"] for variant in self._left.values()}
        for file in files:
            _load(Path(file))
        functions = [
            each
            for each in gc.get_objects()
            if type(each) is FunctionType and each.__code__.co_filename in files
        ]
        for index, variant in list(self._left.items()):
            if time.monotonic() > self._deadline:
                return
            child = os.fork()
            if not child:
                self._index = index
                self._become(variant, functions)
                return
            status = os.waitpid(child, 0)[1]
            outcome = os.WEXITSTATUS(status) if os.WIFEXITED(status) else FAILED
            if outcome != UNKNOWN:
                write("screened", index=index, passed=outcome == PASSED)
            if outcome != PASSED:
                del self._left[index]

    def compared(self, test: str, value: object, write: Callable[..., None]) -> None:
        """`value` is what the code gave, where the first test wanted another."""
        if test == self._tests[0]:
            with suppress(Exception):  # The project's own __repr__.
                # Whole or not at all, since half of a secret would get past the filter.
                if len(text := repr(value)) <= _VALUE_CHARACTERS:
                    write("gave", index=self._index, text=text)

    def test_ended(self, outcome: str) -> None:
        if self._index is not None:
            os._exit(PASSED if outcome == "passed" else FAILED)

    def _become(self, variant: dict[str, Any], functions: list[FunctionType]) -> None:
        gc.disable()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, self._seconds)
        try:
            _swap(variant, functions)
        except Exception:  # The variant can still be tried on disk.
            os._exit(UNKNOWN)


def _load(file: Path) -> None:
    """The test may import it only once it runs, and until then there is no function to swap."""
    if any(
        getattr(module, "__dict__", {}).get("__file__") == str(file) for module in list(sys.modules.values())
    ):
        return
    roots = {Path(each).resolve() for each in sys.path}
    if folder := next((each for each in file.parents if each in roots), None):
        name = ".".join(file.relative_to(folder).with_suffix("").parts)
        with suppress(Exception):  # Its variants are then tried on disk.
            importlib.import_module(name.removesuffix(".__init__"))


def _swap(variant: dict[str, Any], functions: list[FunctionType]) -> None:
    *owners, name = variant["name"].split(".")
    [function] = [
        each
        for each in functions
        if (each.__code__.co_filename, each.__code__.co_name) == (variant["file"], name)
        and variant["first"] <= each.__code__.co_firstlineno <= variant["last"]
    ]
    module = ast.parse(variant["code"])
    *imports, definition = module.body
    if not all(isinstance(each, (ast.Import, ast.ImportFrom)) for each in imports):
        raise ValueError("It has more than one definition.")
    module.body = imports
    exec(compile(module, variant["file"], "exec"), function.__globals__)
    # Within a class of the same name, so that `super()` and private names work as before.
    module = ast.parse(f"class {owners[-1] if owners else '_'}: pass")
    holder: Any = module.body[0] if owners else module
    holder.body = [definition]
    flags = function.__code__.co_flags & __future__.annotations.compiler_flag
    code = compile(module, variant["file"], "exec", flags, dont_inherit=True)
    for inner in [*owners[-1:], name]:
        code = next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == inner)
    function.__code__ = code
