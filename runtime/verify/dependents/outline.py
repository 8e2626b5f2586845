"""A file as the names by which other code reaches its parts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from runtime.base import source
from runtime.suite import tokens
from runtime.verify.evidence import syntax

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLED_UNNAMED = re.compile(r"__\w+__|constructor|exports|init|main|_")
_LISTS = re.compile(r"(?:lexical|variable|const|var|type)_declaration|var_spec_list")  # of several names
_IS_HANDED_ON = re.compile(rb"export\s+default\b|module\.exports\s*=\s*\w|@\w+\.")  # as to `@app.route`


@dataclass(frozen=True)
class Part:
    name: str  # empty for code that runs without being named, as when its file is loaded
    owner: str  # its class, if it has one
    text: str
    node: "Node | None" = None
    is_link: bool = False  # an import or an export, which does nothing by itself

    @property
    def code(self) -> str:
        """The same for two parts that differ only in layout and comments."""
        return tokens.joined([self.node]) if self.node else self.text


def parts(path: str, content: bytes) -> list[Part]:
    """A file in a language with no grammar here is one part."""
    if root := source.parse(path, content):
        return list(_parts(root.named_children, ""))
    return [Part("", "", content.decode(errors="replace"))] * bool(content)


def _parts(nodes: "Iterable[Node]", owner: str) -> Iterator[Part]:
    for node in (each for each in nodes if not each.is_extra):
        inner, text = syntax.field(node, "definition") or syntax.unwrapped(node), node.text or b""
        name = "" if _CALLED_UNNAMED.fullmatch(name := _name(inner)) else name
        if _IS_HANDED_ON.match(text):
            yield Part("", owner, text.decode(errors="replace"), node)
        if inner.type in (*syntax.CLASSES, "mod_item") and (body := syntax.field(inner, "body")):
            yield Part(name, owner, text[: body.start_byte - node.start_byte].decode(errors="replace"))
            yield from _parts(body.named_children, name)
        elif _LISTS.fullmatch(inner.type):
            yield from _parts(inner.named_children, owner)
        else:
            own = _type_in(syntax.field(inner, "receiver")) or owner
            yield Part(name, own, text.decode(errors="replace"), node, not name and syntax.is_inert(node))


def _name(node: "Node") -> str:
    if node.type in ("assignment", "assignment_expression"):  # `res.send = …` is reached as `send`
        found = re.fullmatch(r"(?:[\w$]+\.)*([\w$]+)", source.text_of(syntax.field(node, "left")))
        return found[1] if found else ""
    if node.type == "impl_item":
        return _type_in(syntax.field(node, "type"))
    name = syntax.field(node, "name")
    return source.text_of(name) if name and name.type.endswith("identifier") else ""


def _type_in(node: "Node | None") -> str:
    names = (each for each in (source.walk(node) if node else ()) if each.type == "type_identifier")
    return source.text_of(next(names, None))
