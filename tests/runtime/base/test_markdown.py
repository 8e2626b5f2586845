import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.base.markdown import Document, code_spans, label, links, prose_lines

DECOYS = ["# decoy", "- [ ] decoy", "Mode: decoy", "", "| decoy | b |", "|-|-|"]
# Each block's lines, and the headings, items and tables that it holds.
BLOCKS = [
    (["## Two ## "], ["Two"], [], 0),
    (["One <!-- decoy -->", "==="], ["One"], [], 0),
    (["Two", "---"], ["Two"], [], 0),
    (["Words", "above a rule", "---"], [], [], 0),
    (["* * *"], [], [], 0),
    (["- [x] done", "  and wrapped", "unindented", "  1. [ ] inner"], [], ["done and wrapped", "inner"], 0),
    (["- 02. Log in", "- > 5 users"], [], ["02. Log in", "> 5 users"], 0),
    (["Needs:", "\t- deep", "\t- deeper"], [], ["deep", "deeper"], 0),
    (["Needs:", "7. late"], [], ["late"], 0),
    (["<details>", "- [ ] shown", "</details>"], [], ["shown"], 0),
    (["- [ ] box", "      ```", "      - [ ] decoy", "      ```"], [], ["box"], 0),
    (["a | b | c", "—|—", "1 | 2", "", "| 3 |"], [], [], 1),
    (["- above", "|a|b|", "|-|-|", "|1|2|", "|3|4|"], [], ["above"], 1),
    (["````", "```", *DECOYS, "```", "````"], [], [], 0),
    (["~~~ sh", "    ~~~", *DECOYS, "~~~"], [], [], 0),
    (["Code:", "", *(f"    {line}" for line in DECOYS)], [], [], 0),
    (["<!--", "```", *DECOYS, "-->"], [], [], 0),
    (["Words `<!--` <!-- a", "Mode: decoy", "-->"], [], [], 0),
    (["> # quoted", "> - [ ] quoted", "> ```", "> decoy"], [], [], 0),
]
PIECES = [
    *"\n\n\n\r\t\xa0\0\x0c\u2028#|-=>`[]\\ a",
    "\r\n",
    "    ",
    "- ",
    "1. ",
    "[ ] ",
    "```",
    "---",
    "<!--",
    "-->",
]
JUMBLES = st.lists(st.sampled_from([*PIECES, "# ", "](b)", "|-|"]), max_size=40).map("".join)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(BLOCKS), max_size=6), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_a_document_holds_what_its_blocks_hold_and_nothing_from_code_or_comments(blocks, newline, bom):
    text = "\ufeff" * bom + newline.join(line for block in blocks for line in [*block[0], ""])
    page = Document(text)
    assert [each.text for each in page.headings] == [title for block in blocks for title in block[1]]
    assert [each.text for each in page.items()] == [item for block in blocks for item in block[2]]
    assert [len(lines) for lines in page.tables] == [4] * sum(block[3] for block in blocks)
    assert "decoy" not in "".join(page.prose) and label(text, "Mode") is None


@settings(max_examples=300)
@given(JUMBLES)
def test_any_text_keeps_its_bytes_and_every_place_points_into_it(text):
    page = Document(text)
    assert page.edited({}) == page.raw(page.whole) == text
    assert len(prose_lines(text)) == text.count("\n") + 1
    for number, (line, prose) in enumerate(zip(page.lines, page.prose, strict=True)):
        assert number in page.code or all(new in (old, " ") for old, new in zip(line, prose, strict=True))
    for heading in page.headings:
        assert page.prose[heading.line].startswith(heading.text, heading.start)
    for item in page.items():
        assert item.text.startswith(page.prose[item.lines.start][item.start :].strip())
    for link in links(text):
        assert text.startswith(f"[{link.text}](", link.start) and text[link.end - 1] == ")"


def test_links_and_code_spans():
    text = r'`[no](x)` \[no](x) [a [b] `]`](<1 a.md> "Title") and [c](2 c (new).md)'
    assert [link[2:] for link in links(text)] == [("a [b] `]`", "1 a.md"), ("c", "2 c (new).md")]
    assert code_spans(r"\` and `` a `b` `` or `c\`") == ["a `b`", "c\\"]


@pytest.mark.parametrize(
    ("text", "front"), [("\n---\na: 1\n---\n", range(2, 3)), ("# A\n---\n---", range(0))]
)
def test_front_matter_is_no_underlined_heading(text, front):
    page = Document(text)
    assert page.front == front and all(heading.level == 1 for heading in page.headings)


def test_prose_lines_keep_the_comments_that_serve_as_markers():
    assert prose_lines("<!-- a -->\r\n```\r\n<!-- b -->\r\n```\nc") == ["<!-- a -->", "", "", "", "c"]


def test_deep_nesting_needs_no_deep_recursion():
    stairs = "".join(f"{' ' * 8 * depth}- a\n" for depth in range(300))
    assert Document(stairs + "\n# End").headings[0].text == "End"
    assert Document("a\n" + "```b```\n" * 2000 + "# End").headings[0].line == 2001
