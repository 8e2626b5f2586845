"""The manual as data: its pages, with their examples, links and headings."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support.tools import REPO

PAGES = [REPO / "README.md", REPO / "CONTRIBUTING.md", *sorted((REPO / "docs").glob("*.md"))]


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    def is_at(self, page, words):
        return self.page == page and words in self.text


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def links(page):
    return [token.attrs.get("href") or token.attrs["src"] for token in inline(page, "link_open", "image")]


def anchors(page):
    """As GitHub names them."""
    found, seen = set(), Counter()
    for opening, title in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            words = "".join(child.content for child in title.children).lower()
            name = re.sub(r"[^\w -]", "", words).replace(" ", "-")
            found.add(f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
    return found


EXAMPLES = [
    Example(page.name, token.map[0] + 1, token.info.strip(), token.content)
    for page in PAGES
    for token in tokens(page)
    if token.type in ("fence", "code_block")
]


def example(page, words):
    """The text of the one code block on the page that has these words."""
    (found,) = [each.text for each in EXAMPLES if each.is_at(page, words)]
    return found
