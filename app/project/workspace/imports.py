"""Moves the imports that came with a piece of code to where the file keeps its own."""

import re
from typing import TYPE_CHECKING

from ..syntax import language_of, parse, source_bytes, text_of
from .text import Splice, spliced

if TYPE_CHECKING:
    from tree_sitter import Node

_IMPORTS = {
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "use_declaration",
    "preproc_include",
    "namespace_use_declaration",
}
_HEADINGS = {"package_clause", "package_declaration", "php_tag", "namespace_definition", "declare_statement"}
_REQUIRE = re.compile(
    r"""(?:(?:const|let|var)\s[^=]+=\s*)?require(?:_relative|_once)?[ (]+["'][^"']+["']\)?;?$"""
)
_NAME_LIST = re.compile(r"(from\s+\S+\s+import\s+)\(?([^()#]+)\)?()|([^{]*\{\s*)([^{}/]+?)(\s*\}[^{}]*)")


def split_imports(path: str, code: str) -> tuple[list[str], str]:
    """The imports at the top of `code`, and the rest. A repeated `package` line or `<?php` is dropped."""
    language = language_of(path) or ""
    if language == "php" and not code.lstrip().startswith("<?php"):
        code = f"<?php\n{code}"
    imports, end = [], 0
    for node in parse(language, code).root_node.children:
        if is_import(node):
            imports += _statements(node)
        elif not _is_heading(node):
            if node.is_extra:
                continue
            break
        end = node.end_byte
    return imports, source_bytes(code)[end:].decode() if end else code


def import_splices(path: str, text: str, imports: list[str], limit: int) -> list[Splice]:
    """A splice that adds those of `imports` that the file lacks, no later than `limit`."""
    if not imports:
        return []
    nodes = _top_level(parse(language_of(path) or "", text).root_node)
    existing = [statement for node in nodes if is_import(node) for statement in _statements(node)]
    missing = [statement for each in dict.fromkeys(imports) if (statement := _missing_part(each, existing))]
    if not missing:
        return []
    source, lines = source_bytes(text), "".join(f"{statement}\n" for statement in missing)
    byte_limit = len(source_bytes(text[:limit]))
    above = [node for node in nodes if node.end_byte <= byte_limit]
    anchors = [node for node in above if is_import(node)]
    if not anchors or "__future__" in lines:
        anchors = _preamble(above)
        lines = f"\n{lines}" if anchors else f"{lines}\n"
    line_end = source.find(b"\n", anchors[-1].end_byte - 1) + 1 if anchors else 0
    position = min(len(source[:line_end].decode()), limit)
    return [Splice(position, position, lines)]


def with_imports(path: str, text: str, imports: list[str]) -> str:
    return spliced(text, import_splices(path, text, imports, len(text))) if imports else text


def _top_level(root: "Node") -> list["Node"]:
    """The file's statements, with those inside a C header's include guard."""
    guard = next((node for node in root.children if not node.is_extra), None)
    return guard.children if guard and text_of(guard).startswith("#ifndef") else root.children


def is_import(node: "Node") -> bool:
    return node.type in _IMPORTS or (
        node.end_byte - node.start_byte < 500 and bool(_REQUIRE.match(text_of(node)))
    )


def _is_heading(node: "Node") -> bool:
    return node.type in _HEADINGS and not node.child_by_field_name("body")


def _preamble(nodes: list["Node"]) -> list["Node"]:
    """What must stay above the imports: a shebang, a licence, a docstring, a package line, a guard."""
    found = []
    for node in nodes:
        is_string = node.type == "expression_statement" and node.children[0].type == "string"
        is_guard = node.type in (
            "#ifndef",
            "identifier",
            "preproc_def",
            "preproc_call",
            "inner_attribute_item",
        )
        if is_string or is_guard or _is_heading(node) or text_of(node).startswith(("#!", "//!")):
            found.append(node)
        elif not node.is_extra:
            break
        elif (after := node.next_sibling) and after.start_point[0] > node.end_point[0] + 1:
            found.append(node)
    return found


def _statements(node: "Node") -> list[str]:
    """Go's grouped imports are taken one by one."""
    for group in node.children:
        if group.type == "import_spec_list":
            return [f"import {text_of(spec)}" for spec in group.children if spec.type == "import_spec"]
    return [text_of(node).strip()]


def _missing_part(statement: str, existing: list[str]) -> str | None:
    opening, names, closing = _parts(statement)
    for other in map(_parts, existing):
        if _plain(other[0] + other[2]) == _plain(opening + closing):
            names = [name for name in names if name not in other[1]]
            if not names:
                return None
    return opening + ", ".join(names) + closing


def _parts(statement: str) -> tuple[str, list[str], str]:
    """A statement around its list of names, if it has one."""
    if not (match := _NAME_LIST.fullmatch(statement)):
        return statement, [], ""
    opening, names, closing = (part for part in match.groups() if part is not None)
    return opening, [" ".join(name.split()) for name in names.split(",") if name.strip()], closing


def _plain(statement: str) -> list[str]:
    return re.findall(r"""[^\s;'"{}]+""", statement)
