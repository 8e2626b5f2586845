"""Rust keeps unit tests in the file that they test. This takes the two apart, and puts them together."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from runtime.base import source

if TYPE_CHECKING:
    from tree_sitter import Node

_FOR_TESTS = re.compile(
    r"#\[(?:cfg\((?:test|all\((?:.*,)?test(?:,.*)?\))\)|(?:\w+::)*(?:rs)?test(?:\(.*\))?)\]"
)
_PREAMBLE = ("attribute_item", "line_comment", "block_comment")


class Item(NamedTuple):
    place: tuple[str, ...]  # the headings of the modules and `impl` blocks around it
    node: "Node"
    preamble: "list[Node]"  # its attributes and comments

    @property
    def attributes(self) -> list[str]:
        return ["".join(source.text_of(each).split()) for each in self.preamble if each.type == _PREAMBLE[0]]

    @property
    def is_for_tests(self) -> bool:
        return any(map(_FOR_TESTS.fullmatch, self.attributes))

    @property
    def heading(self) -> str:
        parts = (self.node.child_by_field_name(field) for field in ("trait", "type", "name"))
        return " ".join([self.node.type, *map(source.text_of, filter(None, parts))])

    @property
    def body(self) -> "Node | None":
        body = self.node.child_by_field_name("body")
        return body if body and body.type == "declaration_list" else None


def items(content: bytes, *, into_tests: bool) -> Iterator[Item]:
    """At every depth. The comments that end a block are the preamble of its closing brace."""
    pending: list[tuple[tuple[str, ...], Node]] = [((), source.parse_as("rust", content))]
    while pending:
        place, block = pending.pop()
        preamble: list[Node] = []
        for node in block.children:
            if node.type in _PREAMBLE:
                preamble.append(node)
                continue
            yield (item := Item(place, node, preamble))
            preamble = []
            if item.body and (into_tests or not item.is_for_tests):
                pending.append(((*place, item.heading), item.body))


def tests_of(content: bytes) -> bytes:
    return b"\n".join(content[start:end].strip() for _, start, end in _test_spans(content))


def code_of(content: bytes) -> bytes:
    for _, start, end in reversed(_test_spans(content)):
        content = content[:start] + content[end:]
    return content.rstrip()


def without_tests(content: bytes) -> bytes:
    """With blanks in their place, so the code stays where it is."""
    for _, start, end in _test_spans(content):
        content = content[:start] + re.sub(rb"[^\n]", b" ", content[start:end]) + content[end:]
    return content


def with_tests(code: bytes, tests: bytes) -> bytes:
    """The code of one version of a file and the tests of another, each in the block that it came from."""
    content = code_of(code)
    ends: dict[tuple[str, ...], int] = {(): len(content)}
    for item in items(content, into_tests=False):
        if item.body:
            ends[(*item.place, item.heading)] = item.body.end_byte - 1
    spans = [(ends[place], start, end) for place, start, end in _test_spans(tests) if place in ends]
    for at, start, end in sorted(spans, reverse=True):
        content = b"%s\n\n%s\n%s" % (content[:at], tests[start:end].strip(), content[at:].lstrip(b"\n"))
    return content if spans else content + b"\n"


def _test_spans(content: bytes) -> list[tuple[tuple[str, ...], int, int]]:
    """Each with the space before it."""
    spans = []
    for item in items(content, into_tests=False) if b"test" in content else ():
        if item.is_for_tests:
            start = next(each for each in item.preamble if not is_inner_doc(each)).start_byte
            spans.append((item.place, len(content[:start].rstrip()), item.node.end_byte))
    return sorted(spans, key=lambda span: span[1])


def is_inner_doc(comment: "Node") -> bool:
    """`//!` describes what is around it, not what follows."""
    return source.text_of(comment).startswith(("//!", "/*!"))
