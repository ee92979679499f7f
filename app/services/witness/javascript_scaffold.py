"""A witness for node:test, Jest or Vitest, in JavaScript or TypeScript."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import count

from ...project.ignore import is_test_path
from ..retrieval import defined
from .scaffold import Scaffold

_STRINGS = re.compile(r"""(["'`])(?:\\.|(?!\1).)*\1""")
_DECLARATION = re.compile(r"(?m)^(?:import|const|let|var|function|class)\b[^=(;]*")


class JavaScriptScaffold(Scaffold):
    """It joins a file that has tests, and so has the framework's own names."""

    @property
    def name(self) -> str:
        first = " ".join(self.words)
        names = (first if number == 1 else f"{first} {number}" for number in count(1))
        return next(name for name in names if not re.search(rf"""{name}["'`]""", self.text))

    def opening(self, words: Sequence[str]) -> str:
        return self._opening(" ".join(words), "") if words else f'{self._test_word}("'

    def assertion(self, expression: str, value: str = "") -> str:
        is_expect = "expect(" in self.text
        start = f"expect({expression}).toEqual(" if is_expect else f"assert.deepStrictEqual({expression}, "
        return f"{start}{value});" if value else start.rstrip()

    def is_needless(self, statement: str) -> bool:
        if own := re.match(r"(?:async )?(?:function|class) (\w+)", statement):
            return bool(self._home(own[1]))
        return bool(re.search(r"^(import\b|console\.)|\b(require|import)\(['\"](?!node:)", statement))

    def imports(self, body: Sequence[str]) -> list[str]:
        """They go inside the test, so that a name which does not exist yet fails no other."""
        code = _STRINGS.sub("''", "\n".join(body))
        heading = _STRINGS.sub("''", self.text)
        bound = set(re.findall(r"[\w$]+", " ".join(_DECLARATION.findall(f"{heading}\n{code}"))))
        used = dict.fromkeys(re.findall(r"(?<![\w$.])([A-Za-z_$][\w$]*)(?=[(.])", code))
        homes = {name: self._home(name) or self._new_home(name) for name in used if name not in bound}
        lines = [
            f"const {{ {name} }} = {self._load(self._from(home))};" for name, home in homes.items() if home
        ]
        if "assert" in used and "assert" not in bound:
            lines.insert(0, f"const assert = {self._load('node:assert')};")
        return lines

    def file_with(self, statements: Sequence[str]) -> str:
        indent = re.search(r"(?m)^([ \t]+)\w", self.text)
        body = self.indented(statements, indent[1] if indent else "  ")
        opening = self._opening(self.name, "async " if "await " in body else "")
        return f"{self.text.rstrip()}\n\n{opening}\n{body}\n}});\n"

    @property
    def _test_word(self) -> str:
        return "test" if re.search(r"(?<![\w.])test\(", self.text) else "it"

    def _opening(self, name: str, manner: str) -> str:
        return f'{self._test_word}("{name}", {manner}() => {{'

    def _home(self, name: str) -> str:
        found = [each.path for each in defined(self.workspace.root, [name]) if each.symbol == name]
        usable = [path for path in found if re.search(r"\.[cm]?[jt]sx?$", path) and not is_test_path(path)]
        return min(usable, key=lambda path: path not in self.sources, default="")

    def _new_home(self, name: str) -> str:
        """For a function that the task asks for. One with a capital is more likely built in."""
        return self.sources[0] if name[0].islower() and re.search(rf"(?<![\w.]){name}[(`]", self.task) else ""

    def _from(self, path: str) -> str:
        relative = posixpath.relpath(path, posixpath.dirname(self.path) or ".")
        stem = posixpath.splitext(relative)[0]
        return ("" if stem.startswith("../") else "./") + stem + self._suffix(path)

    def _suffix(self, path: str) -> str:
        """As the file's other imports have it."""
        others = re.findall(r"""["']\.\.?/[^"']*?(\.[cm]?[jt]sx?)?["']""", self.text)
        own = posixpath.splitext(path)[1]
        if others and (not others[0] or "ts" in own):
            return str(others[0])
        return own

    @cached_property
    def _is_common_js(self) -> bool:
        return not re.search(r"(?m)^import\b", self.text) and not self.path.endswith((".mjs", ".mts"))

    def _load(self, module: str) -> str:
        return f'require("{module}")' if self._is_common_js else f'await import("{module}")'
