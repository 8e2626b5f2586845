"""A document as rows of toned text, each with the line that it comes from. Links show, and open nothing."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.cells import cell_len, chop_cells

from runtime.base import text
from widgets.code import toned
from widgets.courtesy import give_way
from widgets.spans import Row, Span, Tone, width_of

Placed = tuple[int, Row]

_BLOCKS = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
_INLINE = MarkdownIt("commonmark")
_LABEL_LINE = re.compile(r"\n(?=\**\w[\w ]{0,24}\**:)")
_ANY_LINE = re.compile("\n")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def _between_blocks(*_: object) -> bool:
    """A rule of the parser that never matches."""
    give_way()
    return False


_BLOCKS.block.ruler.before("table", "between_blocks", _between_blocks)


def render(document: str, language: str, width: int, keeps_lines: bool = False) -> Iterator[Placed]:
    """`language` is a file's suffix. With `keeps_lines`, a paragraph's lines are not joined, as in a chat."""
    document = text.printable(re.sub(r"\r\n?", "\n", document.removeprefix("\ufeff"))).expandtabs(4)
    if language not in ("md", "markdown"):
        yield from _code(document, language, 1, width, ())
        return
    if front := re.match(r"---\n(?:.+\n)+?---\n", document):
        document = f"```yaml\n{front[0][4:-4]}```\n{document[front.end() :]}"
    env: dict[str, object] = {}  # where links by reference lead
    yield from _markdown(_BLOCKS.parse(document, env), env, width, keeps_lines)


def wrap(spans: Row, width: int) -> list[list[Span]]:
    if width_of(spans) <= width and not any("\n" in words for words, _ in spans):
        return [list(spans)]
    rows: list[list[Span]] = [[]]
    used = 0
    for words, tone in spans:
        for word in re.findall(r"\n|[^ \n]+ *| +", words):
            for piece in chop_cells(word, width) if cell_len(word.rstrip()) > width else (word,):
                if piece == "\n" or (used and used + cell_len(piece.rstrip()) > width):
                    rows.append([])
                    used = 0
                if piece != "\n":
                    used += (size := cell_len(piece))
                    rows[-1].append((piece.rstrip() if size and used > width else piece, tone))
    return rows


def _markdown(tokens: list[Token], env: dict[str, object], width: int, keeps_lines: bool) -> Iterator[Placed]:
    leads: list[Span] = []  # one for each list or quote that the block is in
    table: list[list[Row]] = []
    line, is_first = 1, True
    for before, each in zip([None, *tokens], tokens, strict=False):
        give_way()
        line = each.map[0] + 1 if each.map else line
        room = max(width - width_of(leads), 8)
        rows: list[Placed] = []
        if each.level == 0 and each.nesting >= 0 and not is_first and each.type != "html_block":
            yield line, ()
        if each.type == "list_item_open":
            leads.append((f"{each.info}. " if each.info else "• ", "quiet"))
        elif each.type == "blockquote_open":
            leads.append(("▎ ", "quiet"))
        elif each.type in ("list_item_close", "blockquote_close"):
            leads.pop()
        elif each.type == "tr_open":
            table.append([])
        elif each.type == "table_close":
            rows, table = [(line - len(table), row) for row in _table(table, room)], []
        elif each.type == "inline" and before and before.tag in ("th", "td"):
            table[-1].append(_inline(each.content, "strong" if before.tag == "th" else "plain", env))
        elif each.type == "inline" and before and before.type == "heading_open":
            spans = _inline(each.content, "phase" if before.tag < "h3" else "strong", env)
            rule: list[Row] = [[("━" * min(width_of(spans), room), "phase")]] if before.tag == "h1" else []
            rows = [(line, row) for row in (*wrap(spans, room), *rule)]
        elif each.type == "inline":
            content = each.content
            if leads and leads[-1][0].strip() and (box := re.match(r"\[([ xX])\]\s+", content)):
                leads[-1], content = (
                    ("[ ] ", "plain") if box[1] == " " else ("[x] ", "good"),
                    content[box.end() :],
                )
            spans = _inline((_ANY_LINE if keeps_lines else _LABEL_LINE).sub("  \n", content), "plain", env)
            rows = [(line, row) for row in wrap(spans, max(width - width_of(leads), 8))]
        elif each.type in ("fence", "code_block"):
            language = each.info.strip().partition(" ")[0]
            rows = list(_code(each.content, language, line + bool(each.markup), room, [("│ ", "quiet")]))
        elif each.type == "html_block" and (html := _COMMENT.sub("", each.content).strip()):
            rows = [*[(line, ())] * (not is_first), *_code(html, "", line, room, ())]
        elif each.type == "hr":
            rows = [(line, [("─" * room, "quiet")])]
        for number, row in rows:
            yield number, [*leads, *row]
            is_first = False
            leads = [lead if lead[0] == "▎ " else (" " * len(lead[0]), "plain") for lead in leads]


def _inline(content: str, tone: Tone, env: dict[str, object]) -> list[Span]:
    if not re.search(r"[\\`*_\[<&\n]", content):
        return [(content, tone)]
    spans: list[Span] = []
    tones, target = [tone], ""
    for each in _INLINE.parseInline(content, env)[0].children or ():
        if each.nesting > 0:
            tones.append("strong" if tone == "plain" else tone)
            target = str(each.attrs.get("href", "" if each.type == "link_open" else target))
        elif each.nesting < 0:
            tones.pop()
            if each.type == "link_close" and "://" in target and each.markup != "autolink":
                spans.append((f" ({target})", "quiet"))
        elif each.type in ("softbreak", "hardbreak"):
            spans.append((" " if each.type == "softbreak" else "\n", tone))
        elif each.type == "image":
            spans.append((f"(image: {each.content or each.attrs['src']})", "quiet"))
        elif each.type != "html_inline" or not each.content.startswith("<!--"):
            spans.append((text.printable(each.content), "warn" if each.type == "code_inline" else tones[-1]))
    return spans


def _table(cells: Sequence[Sequence[Row]], width: int) -> Iterator[Row]:
    natural = [max(max(map(width_of, column)), 1) for column in zip(*cells, strict=True)]
    room, most = width - 2 * (len(natural) - 1), width
    while most > 1 and sum(min(size, most) for size in natural) > room:
        most -= 1
    if most < min(12, max(natural)) and cells[1:]:  # too narrow for columns: one record after another
        for number, record in enumerate(cells[1:]):
            yield from [()] * bool(number)
            for name, cell in zip(cells[0], record, strict=True):
                yield from wrap([*name, (": ", "strong"), *cell], width)
        return
    widths = [min(size, most) for size in natural]
    for number, record in enumerate(cells):
        for parts in zip_longest(*map(wrap, record, widths), fillvalue=()):
            padded = (
                [*part, (" " * (size + 2 - width_of(part)), "plain")]
                for part, size in zip(parts, widths, strict=True)
            )
            yield [span for part in padded for span in part][:-1]
        if number == 0:
            yield [("  ".join("─" * size for size in widths), "quiet")]


def _code(code: str, language: str, line: int, width: int, lead: Row) -> Iterator[Placed]:
    for number, row in enumerate(toned(code.rstrip("\n").split("\n"), language), line):
        for wrapped in wrap(row, width - width_of(lead)):
            yield number, [*lead, *wrapped]
