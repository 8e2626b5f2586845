"""A piece of source as text that no formatter changes."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import TYPE_CHECKING

from runtime.base import source

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = {"arrow_function", "function_expression", "lambda", "func_literal"}
_SCOPES = {*FUNCTIONS, "function_definition", "function_declaration", "function_item"}
_BINDINGS = {
    **dict.fromkeys(("assignment", "for_statement", "short_var_declaration"), "left"),
    "as_pattern": "alias",
    "variable_declarator": "name",
    "let_declaration": "pattern",
}

# Brackets that only group are dropped, so the tree's own grouping is written in their place.
_UNBRACKETED = {"parenthesized_expression", "formal_parameters", "tuple", "tuple_pattern"}
_GROUPED = {
    *("binary_expression", "unary_expression", "ternary_expression", "await_expression", "await", "tuple"),
    *("binary_operator", "unary_operator", "boolean_operator", "not_operator", "comparison_operator"),
    *("conditional_expression", "expression_list", "lambda", "named_expression", "block"),
}
_STRINGS = {"string", "concatenated_string", "template_string"}
_NUMBERS = {"number", "integer", "float", "integer_literal", "float_literal", "int_literal"}
_CASTS = {"as_expression", "satisfies_expression", "non_null_expression"}  # gone when the test runs
_BRANCHING = {"if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement"}
_SILENT = {",", ";", "=>", "function", "type_annotation", "line_continuation"}


def joined(nodes: "Iterable[Node]", left_out: Set[int] = frozenset()) -> str:
    found: list[str] = []
    pending: list[Node | str] = [*nodes]
    pending.reverse()
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            found.append(node)
        elif node.id in left_out or node.type in _SILENT or node.type.endswith("comment"):
            continue
        elif (text := _literal(node)) is not None:
            found += [text] if text else []
        else:
            pending += reversed(_parts(node))
    return " ".join(found)


def without_local_names(text: str, node: "Node") -> str:
    """`text` is from `node`. The variables of the functions around it become numbers."""
    numbers: dict[str, str] = {}
    for depth, function in enumerate(each for each in source.ancestors(node) if each.type in _SCOPES):
        for number, name in enumerate(dict.fromkeys(_bound_in(function))):
            numbers.setdefault(name, f"${depth}.{number}")
    return re.sub(r"(?<!\S)(?<!\. )\w+(?!\S)", lambda word: numbers.get(word[0], word[0]), text)


def _bound_in(function: "Node") -> Iterator[str]:
    for node in source.walk(function, lambda each: each == function or each.type not in _SCOPES):
        if (field := _BINDINGS.get(node.type)) and (target := node.child_by_field_name(field)):
            names = source.walk(target, lambda each: each.type not in ("attribute", "subscript"))
            yield from (source.text_of(name) for name in names if name.type == "identifier")


def _parts(node: "Node") -> "list[Node | str]":
    if node.type in _CASTS:
        return [node.children[0]]
    if _has_optional_braces(node):
        return [*node.named_children]
    parts: list[Node | str] = [
        each for each in node.children if not (node.type in _UNBRACKETED and each.type in ("(", ")"))
    ]
    if node.type == "new_expression" and not node.child_by_field_name("arguments"):
        parts += ["(", ")"]
    return ["‹", *parts, "›"] if node.type in _GROUPED else parts


def _has_optional_braces(node: "Node") -> bool:
    if node.type not in ("block", "statement_block") or node.named_child_count != 1 or not node.parent:
        return False
    if node.type == "block":
        return node.parent.type in ("match_arm", "closure_expression")
    # Around an `if`, they decide whose the next `else` is.
    return node.parent.type in _BRANCHING and node.named_children[0].type not in _BRANCHING


def _literal(node: "Node") -> str | None:
    """None for a node that has parts."""
    if node.type in _STRINGS and node.children:  # in TypeScript, `string` is also a type
        return _string(node)
    if node.children and not node.type.endswith("string_literal"):
        return None
    text = source.text_of(node)
    if node.type in _NUMBERS:
        return re.sub(r"^(?=\.)", "0", re.sub(r"(\.\d*?)0+$", r"\1", text.lower().replace("_", "")))
    if node.type == "property_identifier" and node.parent and node.parent.type == "pair":
        return repr(text)  # a key may be quoted or not
    return " ".join(text.split()) if node.type == "jsx_text" else text


def _string(node: "Node") -> str:
    """Without its choice of quotes, and in one piece."""
    pieces = [each for each in node.children if each.type == "string" and each.children] or [node]
    kinds, value = set(), ""
    for piece in pieces:
        opening, inside = source.text_of(piece.children[0]).lower(), piece.children[1:-1]
        kinds |= set(opening) & {"b"}
        for part in inside:
            text = source.text_of(part)
            if part.type in ("interpolation", "template_substitution"):
                value += f"\0{joined(part.named_children)}\0"
            elif "r" in opening:
                value += text.replace("\\", "\\\\")
            else:
                value += re.sub(r"(?s)\\(.)", _unescaped, text)
    return "".join(kinds) + repr(value.replace("\r\n", "\n"))


def _unescaped(escape: re.Match[str]) -> str:
    letter = escape[1]
    if letter in "\\abfrtuUvxN01234567":
        return escape[0]
    return {"n": "\n", "\n": "", "'": "'", '"': '"', "`": "`"}.get(letter, f"\\{escape[0]}")
