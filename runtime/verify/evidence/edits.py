"""Where two versions of a file differ in what they do, and not just in layout, comments or types."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, NamedTuple

from runtime.base import source
from runtime.verify.evidence import syntax

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_PAIRS = 900  # that are compared by their text


class Edit(NamedTuple):
    """Siblings that took the place of others. Either side may be empty."""

    old: "Sequence[Node]"
    new: "Sequence[Node]"
    old_parent: "Node"
    parent: "Node"
    previous: "Node | None"  # the siblings around them, in the new version
    following: "Node | None"


def between(old: "Node", new: "Node") -> Iterator[Edit]:
    was, now = ([each for each in node.children if not syntax.is_inert(each)] for node in (old, new))

    def aligned(a: slice, b: slice, keys: "Sequence[Callable[[Node], object]]") -> Iterator[Edit]:
        olds, news = was[a], now[b]
        if olds and news and keys:
            matcher = SequenceMatcher(None, [*map(keys[0], olds)], [*map(keys[0], news)], autojunk=False)
            for tag, i, j, k, m in matcher.get_opcodes():
                if tag != "equal":
                    yield from aligned(
                        slice(a.start + i, a.start + j), slice(b.start + k, b.start + m), keys[1:]
                    )
        elif pair := _likeliest_pair(olds, news):
            i, k = a.start + pair[0], b.start + pair[1]
            yield from aligned(slice(a.start, i), slice(b.start, k), ())
            yield from between(was[i], now[k])
            yield from aligned(slice(i + 1, a.stop), slice(k + 1, b.stop), ())
        elif "".join(map(syntax.key, olds)) != "".join(map(syntax.key, news)):
            yield Edit(
                olds, news, old, new, now[b.start - 1] if b.start else None, next(iter(now[b.stop :]), None)
            )

    yield from aligned(slice(0, len(was)), slice(0, len(now)), (lambda node: node.text, _shape))


def _shape(node: "Node") -> str:
    return syntax.key(node) or node.type


def _likeliest_pair(olds: "Sequence[Node]", news: "Sequence[Node]") -> tuple[int, int] | None:
    """Two versions of the same thing, which has parts that can be compared in turn."""
    is_short = len(olds) * len(news) <= _MOST_PAIRS
    counts = Counter(each.type for each in (*olds, *news))
    scores = [
        (_likeness(old, new, counts[new.type] == 2, is_short), -i, -k)
        for k, new in enumerate(news)
        if _has_parts(new)
        for i, old in enumerate(olds)
        if old.type == new.type
    ]
    score, i, k = max(scores, default=(0, 0, 0))
    return (-i, -k) if score >= 0.5 else None


def _has_parts(node: "Node") -> bool:
    if not node.named_children or "string" in node.type:
        return False
    is_structure = node.type in (*syntax.PARAMETERS, "statement_list") or node.type in syntax.BLOCKS
    return is_structure or len(syntax.lines(node)) > 1 or syntax.is_definition(node)


def _likeness(old: "Node", new: "Node", is_alone: bool, reads_text: bool) -> float:
    names = [_name(each) for each in (old, new)]
    if names[0] == names[1] and (names[0] or is_alone):
        return 2
    if not reads_text:
        return 0
    ratio = SequenceMatcher(None, (old.text or b"").split()[:400], (new.text or b"").split()[:400]).ratio()
    return ratio - 0.3 * any(names)  # under another name, it is the same only if little else has changed


def _name(node: "Node") -> str:
    node = syntax.unwrapped(node)
    node = syntax.field(node, "definition") or node
    if node.type in ("lexical_declaration", "variable_declaration"):
        node = node.named_children[0]
    return " ".join(
        source.text_of(syntax.field(node, name)) for name in ("receiver", "trait", "name")
    ).strip()
