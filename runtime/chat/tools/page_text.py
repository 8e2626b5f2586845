"""A web page as the text that a reader would see, with its links."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

_LONGEST_LINK = 500  # a longer one is mostly an image or a tracker, and could swell the text without end
_UNSEEN = {"script", "style", "template", "svg"}
_BLOCK = re.compile(
    r"h[1-6r]|p|div|br|[dou]l|li|table|caption|tr|d[dt]|pre|title|blockquote|figure|figcaption|form|option"
    r"|main|nav|aside|section|article|header|footer|details|summary"
)
_MARKS = {"li": "- ", "td": " | ", "th": " | ", **{f"h{level}": "#" * level + " " for level in range(1, 7)}}


def page_text(html: str, url: str) -> str:
    reader = _Reader(url)
    # The parser raises at a `<![` that it does not know. It is never closed, since on a broken page
    # that takes quadratic time; the final tag brings out the last words.
    reader.feed(html.replace("<![", "<!") + "<br>")
    lines = (line.rstrip() for line in "".join(reader.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.parts = ["\n"]
        self._url, self._link, self._unseen, self._is_verbatim = url, "", 0, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        self._is_verbatim |= tag == "pre"
        self._add("\n" * bool(_BLOCK.fullmatch(tag)) + _MARKS.get(tag, ""))
        if tag == "a" and not (target := dict(attrs).get("href") or "#").startswith("#"):
            with suppress(ValueError):
                link = urljoin(self._url, target)
                self._link = link if len(link) <= _LONGEST_LINK else ""

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN))
        self._is_verbatim &= tag != "pre"
        if tag == "a" and self._link:
            self._add(f" ({self._link})")
            self._link = ""
        self._add("\n" * bool(_BLOCK.fullmatch(tag) and tag not in ("li", "tr", "br")))

    def handle_data(self, data: str) -> None:
        if not self._is_verbatim:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.parts[-1][-1] in " \n" else data
        self._add(data)

    def _add(self, words: str) -> None:
        if words and not self._unseen:
            self.parts.append(words)
