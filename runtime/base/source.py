"""Syntax trees of source files. tree-sitter and each grammar are loaded at their first use."""

import importlib
import posixpath
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "python": ".py .pyi",
        "javascript": ".js .jsx .mjs .cjs",
        "typescript": ".ts .mts .cts",
        "tsx": ".tsx",
        "go": ".go",
        "rust": ".rs",
    }.items()
    for suffix in suffixes.split()
}


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(posixpath.splitext(path)[1])


def parse(path: str, content: bytes) -> "Node | None":
    """The root of the file's tree, or None for a language with no grammar here. Offsets count bytes."""
    language = language_of(path)
    return parse_as(language, content) if language else None


def parse_as(language: str, content: bytes) -> "Node":
    """Broken source gives a tree too, whose `has_error` is set."""
    from tree_sitter import Parser

    return Parser(_grammar(language)).parse(content).root_node  # threads cannot share a parser


def walk(node: "Node", enter: "Callable[[Node], object]" = lambda _: True) -> "Iterator[Node]":
    """`node` and all below it in the text's order, less what is below a node that `enter` refuses."""
    pending = [node]  # a long chain of calls is deeper than Python's stack
    while pending:
        yield (node := pending.pop())
        if enter(node):
            pending += reversed(node.children)


def ancestors(node: "Node") -> "Iterator[Node]":
    """The nearest first."""
    while parent := node.parent:
        yield (node := parent)


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


@cache
def _grammar(language: str) -> "Language":
    from tree_sitter import Language

    if language in ("typescript", "tsx"):  # one package holds both
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(importlib.import_module(f"tree_sitter_{language}").language())
