"""The examples in Python docstrings, text files and Rust's doc comments."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from runtime.base import source
from runtime.suite import assertions, rust

_TEXT = (".md", ".rst", ".txt", ".doctest")
_PYTHON_EXAMPLE = re.compile(
    r"^[ \t]*>>>(?P<code>.*(?:\n[ \t]*\.\.\.(?: .*)?$)*)(?P<output>(?:\n(?![ \t]*(?:>>>|```|~~~|$)).*)*)",
    re.M,
)
_RUST_EXAMPLE = re.compile(r"^[ \t]*```+(?P<options>.*)\n(?P<code>(?:.*\n)*?)[ \t]*```", re.M)
_RUST_OPTION = re.compile(r"rust|should_panic|no_run|compile_fail|edition\d+|E\d+|test_harness")


class Example(NamedTuple):
    key: str  # the same however it is laid out
    shown: str


class _Doc(NamedTuple):
    owner: str
    start: int
    end: int
    examples: list[Example]


def may_hold(path: str) -> bool:
    return path.endswith((".py", ".rs", *_TEXT))


def examples(path: str, content: bytes) -> list[Example]:
    return [example for doc in _docs(path, content) for example in doc.examples]


def with_old_examples(path: str, old: bytes, new: bytes) -> bytes:
    """`new`, with the old text of each description whose examples changed other than by more at the end."""
    was = _docs(path, old)
    now = _docs(path, new) if was else []
    owners = Counter(doc.owner for docs in (was, now) for doc in docs)
    by_owner = {doc.owner: doc for doc in was if owners[doc.owner] == 2}  # one before and one now
    for doc in sorted(now, key=lambda doc: -doc.start):
        if (before := by_owner.get(doc.owner)) and before is not doc:
            keys = [example.key for example in before.examples]
            if keys != [example.key for example in doc.examples[: len(keys)]]:
                new = new[: doc.start] + old[before.start : before.end] + new[doc.end :]
    return new


def _docs(path: str, content: bytes) -> list[_Doc]:
    """Those that have examples."""
    if path.endswith(".rs"):
        docs = _rust_docs(content) if b"```" in content else ()
    elif b">>>" not in content:
        docs = ()
    elif path.endswith(".py"):
        docs = _docstrings(content)
    else:
        docs = iter([_Doc("", 0, len(content), _python_examples(content.decode(errors="replace")))])
    return [doc for doc in docs if doc.examples]


def _docstrings(content: bytes) -> Iterator[_Doc]:
    for node in source.walk(source.parse_as("python", content)):
        if node.type == "string" and ">>>" in (text := source.text_of(node)):
            names = [source.text_of(each.child_by_field_name("name")) for each in source.ancestors(node)]
            inside = text[
                len(source.text_of(node.children[0])) : -len(source.text_of(node.children[-1])) or None
            ]
            yield _Doc(
                ".".join(filter(None, names)), node.start_byte, node.end_byte, _python_examples(inside)
            )


def _python_examples(text: str) -> list[Example]:
    found = []
    for example in _PYTHON_EXAMPLE.finditer(text.replace("\r\n", "\n")):
        code = re.sub(r"\n[ \t]*\.\.\. ?", "\n", example["code"].strip())
        options = re.findall(r"#\s*doctest:(.*)", code)
        key = [assertions.layout_free("python", code), *" ".join(options).split(), *example["output"].split()]
        found.append(Example(" ".join(key), " ".join(example[0].split())))
    return found


def _rust_docs(content: bytes) -> Iterator[_Doc]:
    for item in rust.items(content, into_tests=False):
        comments = [each for each in item.preamble if re.match(r"/[/*]!|///|/\*\*", source.text_of(each))]
        for is_inner in (True, False):
            if own := [each for each in comments if rust.is_inner_doc(each) == is_inner]:
                start, end = own[0].start_byte, own[-1].end_byte
                text = re.sub(
                    r"(?m)^[ \t]*(?://[/!]|/\*[*!]|\*(?!\S))", "", content[start:end].decode(errors="replace")
                )
                owner = "/".join([*item.place, "" if is_inner else item.heading])
                yield _Doc(owner, start, end, list(_rust_examples(text)))


def _rust_examples(text: str) -> Iterator[Example]:
    """Where a block has assertions, each is an example of its own, so that more can be added."""
    for block in _RUST_EXAMPLE.finditer(text):
        options = set(re.findall(r"[\w-]+", block["options"]))
        if all(map(_RUST_OPTION.fullmatch, options)):  # otherwise it is ignored, or another language
            code, how = (
                re.sub(r"(?m)^[ \t]*#(?: |$)", "", block["code"]),
                " ".join(sorted(options - {"rust"})),
            )
            parts = [(each.key, each.shown) for each in assertions.of("doc.rs", code)]
            for key, shown in parts or [(assertions.layout_free("rust", code), " ".join(code.split()))]:
                yield Example(f"{how} {key}", shown)
