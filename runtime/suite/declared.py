"""The tests that a file declares, and what would keep each from running."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from runtime.base import source
from runtime.suite import assertions, rust, tokens

if TYPE_CHECKING:
    from tree_sitter import Node

_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")
_PYTHON_SKIP = re.compile(
    r"(?:.*\.)?(?:mark\.(?:skip(?:if)?|xfail)|skip(?:If|Unless|Test)|SkipTest|expectedFailure|importorskip)"
    r"|(?:(?:pytest|unittest)\.)?(?:skip(?:if)?|xfail)"
)
_JS_TEST = re.compile(r"(?:t\.)?[xf]?(?:it|test|specify)(?:\.(?!describe|step|use|before|after|extend)\w+)*")
_JS_GROUP = re.compile(r"(?:test\.)?[xf]?(?:describe|suite|context)(?:\.\w+)*")
_JS_SKIP = re.compile(r"^x|\.(?:skip(?:If)?|runIf|todo|fixme|fails|failing)\b")
_JS_ONLY = re.compile(r"^f|\.only\b")
_SKIP_CALL = re.compile(r"(?:this|t|test|ctx|context)\.(?:skip|todo|fixme|Skip(?:f|Now)?)")


class Declared(NamedTuple):
    name: str
    skips: frozenset[str]  # its own marks and calls, and those of all that is around it
    assertions: frozenset[str]
    is_alone: bool = False  # as with `it.only`, which skips the others


def of(path: str, text: str) -> list[Declared]:
    """None are found in a language with no grammar here."""
    content, language = text.encode(errors="replace"), assertions.family(path)
    if language == "rust":
        return list(_rust(content))
    if not (root := source.parse(path, content)):
        return []
    return list({"python": _python, "javascript": _javascript, "go": _go}[language](root))


def _declared(
    name: str, node: "Node", language: str, skips: Iterable[str], is_alone: bool = False
) -> Declared:
    keys = frozenset(each.key for each in assertions.within(node, language) if not each.is_implied)
    return Declared(name, frozenset(skips), keys, is_alone)


def _field(node: "Node", name: str) -> str:
    return source.text_of(node.child_by_field_name(name))


def _python(root: "Node") -> Iterator[Declared]:
    marks = _PythonSkips(root)
    pending = [(root, marks.beside(root))]
    while pending:
        block, around = pending.pop()
        for node in source.walk(block, lambda each: each.type not in _DEFINITIONS):
            if node.type not in _DEFINITIONS:
                continue
            definition = node.child_by_field_name("definition") or node
            name, body = _field(definition, "name"), definition.child_by_field_name("body")
            if definition.type == "class_definition" and body:
                decorators = [marks.within(each) for each in node.children if each.type == "decorator"]
                pending.append((body, around.union(marks.beside(body), *decorators)))
            elif name.startswith("test"):
                yield _declared(name, node, "python", around | marks.within(node))


class _PythonSkips:
    def __init__(self, root: "Node") -> None:
        self._named: dict[str, set[str]] = {}  # as in `needs_db = pytest.mark.skipif(…)`
        for node in source.walk(root, lambda each: each.type not in _DEFINITIONS):
            if _names_a_mark(node):
                self._named[_field(node, "left")] = self.within(node)

    def within(self, top: "Node") -> set[str]:
        return self._among(source.walk(top, lambda each: _call_name(each) != "pytest.param"))

    def beside(self, block: "Node") -> set[str]:
        """What a module or a class says of all its tests."""
        return self._among(
            source.walk(block, lambda each: not (each.type in _DEFINITIONS or _names_a_mark(each)))
        )

    def _among(self, nodes: "Iterable[Node]") -> set[str]:
        found = set()
        for node in nodes:
            is_bare = node.type == "identifier" and node.parent and node.parent.type in ("decorator", "list")
            name = _call_name(node) if node.type != "identifier" else source.text_of(node) if is_bare else ""
            if _PYTHON_SKIP.fullmatch(name):
                condition = assertions.arguments(node)[:1] if re.search("(?i)if$|unless$", name) else []
                found.add(f"{name} {tokens.joined(condition)}".strip())
            elif node.type == "assignment" and _field(node, "left") in ("__test__", "pytestmark"):
                name = _field(node, "right")
                found |= {"__test__"} if name == "False" else set()
            found |= self._named.get(name, set())
        return found


def _names_a_mark(node: "Node") -> bool:
    is_mark = node.type == "assignment" and re.match(
        r"[\w.]*(?:mark\.|unittest\.skip)", _field(node, "right")
    )
    return bool(is_mark) and _field(node, "left") != "pytestmark"


def _call_name(node: "Node") -> str:
    return assertions.dotted(assertions.chain(node)) if node.type in ("call", "attribute") else ""


def _javascript(root: "Node") -> Iterator[Declared]:
    pending: list[tuple[Node, set[str], bool]] = [(root, set(), False)]
    while pending:
        block, around, is_alone = pending.pop()
        around = around | _skip_calls(block)
        for node in source.walk(block, lambda each: not _js_name(each)):
            if not (name := _js_name(node)):
                continue
            title, *rest = assertions.arguments(node)
            options = (pair for each in rest if each.type == "object" for pair in each.named_children)
            marks = {_field(pair, "key").strip("'\"") for pair in options if _field(pair, "value") != "false"}
            skips = around | (marks & {"skip", "todo"}) | {mark.strip(".") for mark in _JS_SKIP.findall(name)}
            only = is_alone or "only" in marks or bool(_JS_ONLY.search(name))
            if _JS_TEST.fullmatch(name):
                skips |= {"todo"} if not rest else set().union(*map(_skip_calls, rest))
                yield _declared(tokens.joined([title]).strip("'\""), node, "javascript", skips, only)
            pending += [(each, skips, only) for each in rest]


def _js_name(node: "Node") -> str:
    """Of a call that declares a test or a group of them."""
    if node.type != "call_expression" or not (given := assertions.arguments(node)):
        return ""
    name = assertions.dotted(assertions.chain(node))
    has_body = any(each.type in tokens.FUNCTIONS for each in given[1:])
    is_titled = has_body or given[0].type in ("string", "template_string")
    return name if is_titled and (_JS_TEST.fullmatch(name) or _JS_GROUP.fullmatch(name)) else ""


def _skip_calls(top: "Node") -> set[str]:
    nodes = source.walk(top, lambda each: not _js_name(each))
    calls = (node for node in nodes if node.type == "call_expression" and not _js_name(node))
    return set(filter(_SKIP_CALL.fullmatch, (assertions.dotted(assertions.chain(call)) for call in calls)))


def _go(root: "Node") -> Iterator[Declared]:
    constraints = {text for node in root.children if (text := source.text_of(node)).startswith("//go:build")}
    for node in root.children:
        if re.match("Test|Example|Fuzz", name := _field(node, "name")):
            yield _declared(name, node, "go", constraints | _skip_calls(node))


def _rust(content: bytes) -> Iterator[Declared]:
    around: dict[tuple[str, ...], set[str]] = {(): set()}
    for item in rust.items(content, into_tests=True):
        marks = (
            re.match(r"#\[(ignore|cfg(?!\(test\))(?:_attr.*ignore|\().*)", each) for each in item.attributes
        )
        skips = around[(*item.place, item.heading)] = around[item.place] | {mark[1] for mark in marks if mark}
        if item.node.type == "function_item" and any(
            re.search(r"test(?:\]|\()", each) for each in item.attributes
        ):
            yield _declared(_field(item.node, "name"), item.node, "rust", skips)
