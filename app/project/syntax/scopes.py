"""What an identifier does where it stands: binds a name, picks a member, or uses a name in scope."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from .languages import text_of


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = _types(
    """function_definition function_declaration function_expression function_item func_literal arrow_function
    generator_function generator_function_declaration method method_definition method_declaration
    singleton_method constructor_declaration lambda lambda_expression closure_expression anonymous_function
    list_comprehension set_comprehension dictionary_comprehension generator_expression catch_clause"""
)
CLASSES = _types("class_definition class_body class_specifier struct_specifier impl_item trait_item")
_NAMES_ITSELF = FUNCTIONS | _types("class_definition class_declaration class interface_declaration")
_BINDS_CHILDREN = _types(
    """parameters lambda_parameters formal_parameters typed_parameter closure_parameters method_parameters
    block_parameters inferred_parameters pattern_list tuple_pattern array_pattern list_splat_pattern
    dictionary_splat_pattern rest_pattern as_pattern_target object_pattern"""
)
_BINDS_FIELD = {
    "name": (_NAMES_ITSELF - {"constructor_declaration"})
    | _types(
        """default_parameter typed_default_parameter optional_parameter formal_parameter parameter_declaration
        variable_declarator named_expression var_spec const_spec const_item static_item preproc_def
        enhanced_for_statement type_alias_declaration enum_declaration type_parameter"""
    ),
    "left": _types(
        "assignment for_statement for_in_clause for_in_statement assignment_pattern object_assignment_pattern"
    ),
    "value": _types("pair_pattern"),
}
_SEPARATORS = _types(r". ?. optional_chain -> ?-> :: \ &.")
_ACCESS = re.compile("attribute|dotted|member|field|selector|scope|qualified|nested|call|method_|token_tree")
_KEYS = _types("property_identifier field_identifier private_property_identifier")


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield parent
        node = parent


def field_of(node: Node) -> str | None:
    parent = node.parent
    return parent.field_name_for_child(parent.children.index(node)) if parent else None


def qualifier(node: Node) -> str | None:
    """What stands before the dot, if `node` comes after one."""
    separator, parent = node.prev_sibling, node.parent
    if not (separator and parent and separator.type in _SEPARATORS and _ACCESS.search(parent.type)):
        return None
    return (parent.text or b"")[: separator.start_byte - parent.start_byte].decode().strip()


def is_label(node: Node) -> bool:
    """Whether it names a key, a field, a keyword argument or a PHP variable, which no scope decides."""
    parent = node.parent.type if node.parent else ""
    is_keyword = parent == "keyword_argument" and field_of(node) == "name"
    return node.type in _KEYS or is_keyword or parent == "variable_name"


def binds(node: Node) -> bool:
    parent, field = node.parent, field_of(node)
    if parent is None:
        return False
    if parent.type == "expression_list" and parent.parent:
        return parent.parent.type in ("short_var_declaration", "range_clause") and field_of(parent) == "left"
    by_field = field in ("pattern", "declarator", "parameter") or parent.type in _BINDS_FIELD.get(
        field or "", ()
    )
    return by_field or parent.type in _BINDS_CHILDREN


def scopes(node: Node) -> list[Node]:
    """The functions and classes in which a name at `node` is looked up, innermost first."""
    found = [each for each in ancestors(node) if each.type in FUNCTIONS or each.type in CLASSES]
    parent = node.parent
    if parent and found and field_of(node) in ("name", "declarator"):
        own = parent.parent if parent.type == "function_declarator" else parent
        while own and own.type in ("pointer_declarator", "reference_declarator"):
            own = own.parent
        # A definition's own name belongs to what surrounds it.
        return found[1:] if own == found[0] else found
    return found


def is_declared_global(scope: Node, name: str) -> bool:
    body = scope.child_by_field_name("body")
    statements = (child for child in (body.children if body else []) if child.type == "global_statement")
    return any(name in map(text_of, statement.children) for statement in statements)
