"""Whether a file has only gained definitions, which do nothing until some code asks for them."""

import re
from typing import TYPE_CHECKING

from runtime.base import source
from runtime.suite import rust, tokens
from runtime.suite.loading import can_fail_to_load
from runtime.verify.evidence.syntax import field, unwrapped

if TYPE_CHECKING:
    from tree_sitter import Node

_WORD = re.compile(r"[\w$]+")
_LINK = re.compile(
    r"(?:import|from|(?:pub )?use) |export (?:type )?\{|__all__ =|module \. exports = \{"
    r"|(?:const|let|var) [^=]+ = require \( '[^']*' \)$"
)
_ASSIGNED = re.compile(r"(?:(?:module\.)?exports\.)?([\w$]+)")
_CALLED_UNASKED = re.compile(r"__\w+__|exports|init|main|_")
_JOINS_OTHERS = {"receiver", "superclasses"}  # of a method in Go, and of a class in Python


def gained_names(path: str, old: bytes, new: bytes) -> set[str] | None:
    """None if the file differs in any other way, or in one that is not understood here."""
    if path.endswith(".rs"):
        old, new = rust.code_of(old), rust.code_of(new)
    before, after = source.parse(path, old), source.parse(path, new)
    if not (before and after) or after.has_error:
        return None
    known = {"as", *_WORD.findall(source.text_of(before))}
    waiting, names = before.named_children[::-1], set[str]()
    for node in after.named_children:
        if waiting and (node.text == waiting[-1].text or _is_longer_list(node, waiting[-1], known)):
            waiting.pop()
        elif _is_link(node):
            if old and (can_fail_to_load(node) or _may_shadow(node, known)):
                return None
        elif name := _defined_name(node):
            names.add(name)
        elif not _is_prose(node):
            return None
    return None if waiting else names


def _is_prose(node: "Node") -> bool:
    if node.type == "expression_statement":  # a docstring, but not "use strict"
        return unwrapped(node).type == "string" and source.text_of(node).startswith('"""')
    return node.type.endswith(("comment", "package_clause")) and not source.text_of(node).startswith("//go:")


def _is_link(node: "Node") -> bool:
    """An import or a list of exports."""
    return bool(_LINK.match(tokens.joined([node])))


def _is_longer_list(node: "Node", old: "Node", known: set[str]) -> bool:
    if not _is_link(node) or can_fail_to_load(node):
        return False
    kept = [each for each in tokens.joined([node]).split() if known.issuperset(_WORD.findall(each))]
    return kept == tokens.joined([old]).split()


def _may_shadow(link: "Node", known: set[str]) -> bool:
    names = (each for each in source.walk(link) if each.type.endswith(("identifier", "pattern")))
    words = {source.text_of(each) for each in names} - {"require"}
    return "*" in source.text_of(link) or not known.isdisjoint(words)


def _defined_name(statement: "Node") -> str | None:
    """Of a function, a value or a class that stands by itself."""
    node = unwrapped(statement)
    if not field(node, "name") and node.type.endswith("_declaration") and node.named_child_count == 1:
        node = node.named_children[0]
    found = _ASSIGNED.fullmatch(source.text_of(field(node, "name") or field(node, "left")))
    if not found or _CALLED_UNASKED.fullmatch(found[1]) or can_fail_to_load(statement):
        return None
    is_tied = any(field(node, each) for each in _JOINS_OTHERS) or any(
        each.type in ("class_heritage", "default") for each in (*node.children, *statement.children)
    )
    is_statement = node.type.endswith(("statement", "operator", "binary_expression"))  # has a `left` too
    return None if is_tied or is_statement else found[1]
