"""Follows JavaScript's imports, to tell whether a name in another file is the symbol."""

import posixpath
import re
from typing import TYPE_CHECKING

from ...syntax import text_of
from ...syntax.scopes import ancestors, field_of
from .project import Project, Source

if TYPE_CHECKING:
    from tree_sitter import Node

_SCRIPT_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_STARRED = re.compile(r"""export\s+(?:type\s+)?\*\s+from\s+["']([^"']+)""")
_REQUIRE = r"""\(?(?:require|await\s+import)\(\s*["']([^"']+)["']\s*\)\)?"""


class ScriptModules:
    """ES modules and CommonJS."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._provides: dict[str | None, bool] = {project.home: True, None: False}

    def provides(self, path: str | None) -> bool:
        """Whether importing the name from this file gives the symbol, directly or passed on."""
        if path and path not in self._provides:
            self._provides[path] = False  # Imports can form a circle.
            self._provides[path] = path not in self.project.unreadable and self._passes_on(
                self.project.source(path)
            )
        return self._provides[path]

    def _passes_on(self, source: Source) -> bool:
        starred = _STARRED.findall(source.text)
        starred += re.findall(rf"(?:module\.exports\s*=\s*|\.\.\.){_REQUIRE}", source.text)
        if any(self.provides(self._resolve(source.path, module)) for module in starred):
            return True
        imports = [self.imported(source, node) for node in source.uses]
        return any(
            is_export(node) and (found == (True, False) if found else (True, True) in imports)
            for node, found in zip(source.uses, imports, strict=True)
        )

    def imported(self, source: Source, node: "Node") -> tuple[bool, bool] | None:
        """For a name in an import: whether it is the symbol, and whether it is bound in this file."""
        parent = node.parent
        if parent is None:
            return None
        if parent.type in ("object_pattern", "pair_pattern"):
            return self._required(source, node, parent)
        statement = next((each for each in ancestors(node) if each.type.endswith("port_statement")), None)
        module = statement and statement.child_by_field_name("source")
        if statement is None or module is None:
            return (False, False) if field_of(node) == "alias" else None
        path, is_import = (
            self._resolve(source.path, text_of(module)[1:-1]),
            statement.type == "import_statement",
        )
        if parent.type == "import_clause":
            return (path == self.project.home and self._is_default(), True)
        if field_of(node) != "name":
            return (False, is_import)
        return (self.provides(path), is_import and not parent.child_by_field_name("alias"))

    def _required(self, source: Source, node: "Node", parent: "Node") -> tuple[bool, bool] | None:
        """`const { area } = require("./shapes")`."""
        pattern = parent.parent if parent.type == "pair_pattern" else parent
        value = pattern and pattern.parent and pattern.parent.child_by_field_name("value")
        if field_of(node) == "value" or not (path := self.module_named(source, text_of(value))):
            return None
        return (self.provides(path), pattern == parent)

    def _is_default(self) -> bool:
        name = re.escape(self.project.name)
        default = rf"export\s+default\s+(?:(?:async|abstract|function\*?|class)\s+)*{name}\b"
        return bool(re.search(default, self.project.source(self.project.home).text))

    def module_named(self, source: Source, expression: str) -> str | None:
        """The file that an expression such as `shapes` in `shapes.area` stands for."""
        if expression in ("exports", "module.exports"):
            return source.path
        name = re.escape(expression)
        found = (
            re.fullmatch(_REQUIRE, expression)
            or re.search(rf"""import\b[^;"']*\*\s*as\s+{name}\s+from\s+["']([^"']+)""", source.text)
            or re.search(rf"(?:const|let|var|import)\s+{name}\s*=\s*{_REQUIRE}(?![.(])", source.text)
        )
        return self._resolve(source.path, found[1]) if found else None

    def is_namespace(self, source: Source, expression: str, namespace: str) -> bool:
        """Whether an expression stands for this TypeScript namespace of the symbol's file."""
        owner, _, last = expression.rpartition(".")
        if owner:
            return last == namespace and self._reaches_home(self.module_named(source, owner), set())
        if source.path == self.project.home:
            return last == namespace
        taken = re.escape(namespace) + ("" if last == namespace else rf"\s+as\s+{re.escape(last)}")
        listed = rf"""import\b[^;"']*[{{,]\s*(?:type\s+)?{taken}\s*(?:,[^}}]*)?\}}\s*from\s+["']([^"']+)"""
        found = re.search(listed, source.text)
        return found is not None and self._reaches_home(self._resolve(source.path, found[1]), set())

    def _reaches_home(self, path: str | None, visited: set[str]) -> bool:
        """Directly, or through `export *`."""
        if path is None or path in visited or path in self.project.unreadable:
            return False
        visited.add(path)
        starred = (self._resolve(path, module) for module in _STARRED.findall(self.project.source(path).text))
        return path == self.project.home or any(self._reaches_home(each, visited) for each in starred)

    def _resolve(self, importer: str, module: str) -> str | None:
        module = _SCRIPT_SUFFIX.sub("", module)
        stems = ((f"/{_SCRIPT_SUFFIX.sub('', path)}", path) for path in sorted(self.project.paths, key=len))
        if module.startswith("."):
            base = posixpath.normpath(posixpath.join("/", importer, "..", module)).rstrip("/")
            return next((path for stem, path in stems if stem in (base, f"{base}/index")), None)
        package = "/".join(module.split("/")[: 1 + module.startswith("@")])
        if (folder := self.project.packages.get(package)) is not None:
            inside = "." + module.removeprefix(package)
            entries = (self._resolve(f"{folder}{top}index", inside) for top in ("src/", ""))
            return next(filter(None, entries), None)
        # A path alias such as `@/lib/shapes`. It counts if no package has the name and one file fits.
        if "/" not in module or (self.project.workspace.root / "node_modules" / package).exists():
            return None
        tail = "/" + re.sub(r"^[@~#$][^/]*/", "", module)
        fits = [path for stem, path in stems if stem.endswith((tail, f"{tail}/index"))]
        return fits[0] if len(fits) == 1 else None


def is_export(node: "Node") -> bool:
    """Whether this use of a name is also the name under which a script exports it."""
    parent = node.parent
    if parent is None:
        return False
    if parent.type == "export_specifier":
        return not parent.child_by_field_name("alias")
    if parent.type == "member_expression":
        return text_of(parent.child_by_field_name("object")) in ("exports", "module.exports")
    owner = parent.parent if parent.type == "pair" and field_of(node) == "key" else parent
    left = owner and owner.type == "object" and owner.parent and owner.parent.child_by_field_name("left")
    return bool(left) and text_of(left or None) == "module.exports"
