from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from runtime.plan.read import read_plan
from runtime.plan.values import INDEX, MILESTONES, TASKS
from tests.support.plans import copy_sample, task_file, write
from widgets.plan import lanes
from widgets.plan.prose import render
from widgets.spans import plain

NEXT, BACK = "right_square_bracket", "left_square_bracket"


@pytest.fixture
def root(stage):
    return copy_sample(stage.project.root)


async def test_every_view(cockpit, stage, root):
    async with cockpit(stage.project, (160, 45), tab="plan") as user:
        assert "Done when   • expenses can be recorded" in await user.see()
        screen = await user.see("j", "j", "j", NEXT)
        assert "▌└─┼─✓     03 Balances per person" in screen
        for words in (
            "/expenses  ExpenseList",
            "? Deploy: decide later",
            "BalanceTable  tables",
            "002 Hosting",
        ):
            assert words in await user.see(NEXT)
        assert "Screens: completed" in await user.see(NEXT, "j")
        assert "• Settle up in few transfers" in await user.see("j", "j")
        write(root, {"ai-docs/PRD.md": "Rewritten."})
        await user.wait_for("Rewritten.")
        assert "The whole plan can be read" in await user.see(NEXT)
        write(root, task_file(9, blocked_by="77", more="\n" * 80 + "Budget: soon\n"))
        screen = await user.see()
        assert "Problems 2" in screen and "09-step.md:85" in screen
        assert "Budget: soon" in await user.see("G") and "Step 9" not in await user.see()


async def test_milestones_are_added_and_edited(cockpit, stage, root):
    async with cockpit(stage.project, tab="plan") as user:
        await user.see("=", *"done", "enter")
        await user.wait_for("✓ M1")
        await user.see("#", *"Last", "tab", "tab", "G", "tab", "W", "tab", "x", "enter")
        await user.wait_for("Tasks takes task numbers")
        await user.see("backspace", *"7-8", "enter")
        await user.wait_for("▌○ M4 Last")
        await user.see("e", "!", "enter")
        await user.wait_for("▌○ M4 Last!")
        await user.see("a", "T", "enter")
        await user.wait_for("▸ 09 T")
    plan = read_plan(root)
    assert plan.milestones["M4"][1:6] == ("Last!", "G", "pending", ("W",), (7, 8, 9))
    assert (plan.milestones["M1"].status, plan.milestones["M3"].tasks, plan.problems) == ("done", (), [])
    assert (root / INDEX).read_text().count("| M4 |") == 3


async def test_the_index_follows_an_edit_in_the_editor(cockpit, stage, root, monkeypatch):
    odd = root / TASKS / "01 $(touch x) 'y'.md"
    (root / TASKS / "01-money-helpers.md").rename(odd)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "sed -i.bak -e s/done/blocked/ -e s/M1/M3/")
    async with cockpit(stage.project, tab="plan") as user:
        await user.see("j", "E")
        assert "needs a terminal" in [each.message for each in user.app._notifications][-1]
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        await user.see("E")
        await user.wait_for("■ 01 Money helpers")
        while "Problems 1" in await user.see() or "07, 08, 01" not in (root / MILESTONES).read_text():
            await user.pilot.pause(0.05)
        assert "| blocked | — | high | small | M3 |" in (root / INDEX).read_text()
        monkeypatch.setenv("EDITOR", "false")
        await user.see("E")
        assert "exit code 1" in [each.message for each in user.app._notifications][-1]


async def test_a_long_document_is_read_and_searched(cockpit, stage):
    body = "".join(f"## Part {n}\n\nSome **words** on `it`, and [a link](x.md).\n\n" for n in range(400))
    write(stage.project.root, {"ai-docs/long.md": body + "The needle.\n", "ai-docs/vast.md": "x" * 2_000_001})
    async with cockpit(stage.project, tab="plan") as user:
        assert "Some words on it, and a link." in await user.see(BACK, BACK)
        await user.wait_for("ai-docs/long.md")
        assert "The needle." in await user.see("enter", "slash", *"needle", "enter")
        assert "match 1 of 11" in await user.see("escape", "g", "slash", *"part 39", "enter")
        screen = await user.see("n", "n", "N")
        assert "match 2 of 11" in screen and "Part 390" in screen
        assert "larger than 2 MB" in await user.see("escape", "escape", "j")


def shown(document, width=24, language="md"):
    return [plain(row).rstrip() for _, row in render(document, language, width)]


def test_markdown():
    assert shown(
        "\ufeff<!-- hidden -->\r\n## Title\r\n\r\nOne line\nwraps into the next.\nStatus: [b]x[/] "
        "\x1b[2J<Tag>\n\n1. a\n   - [x] b c d e f g h i j k l m\n\n"
        "> [q](https://e.test)\n\n|A|B|\n|-|-|\n|`1`|two|\n"
    ) == [
        *("Title", "", "One line wraps into the", "next.", "Status: [b]x[/] <Tag>", ""),
        *("1. a", "   [x] b c d e f g h i j", "       k l m", "", "▎ q (https://e.test)", ""),
        *("A  B", "─  ───", "1  two"),
    ]
    assert shown("|Name|Use|Why|\n|-|-|-|\n|a long button|for any form|it is there|") == [
        *("Name: a long button", "Use: for any form", "Why: it is there")
    ]


PIECES = [
    "\n",
    "\n\n",
    "# ",
    "- ",
    "> ",
    "1. ",
    "[ ] ",
    "|",
    "|-|-|",
    "```",
    "`",
    "**",
    "日本",
    "word ",
    "x" * 30,
]
PIECES += ["[a](b)", "![](c)", "<!--", "-->", "---", "    ", "&#27;", "\x1b[1m", "py"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(["md", "yaml", "txt"]))
def test_no_document_overflows_or_controls_the_terminal(document, language):
    assert all(cell_len(row) <= 60 and "\x1b" not in row for row in shown(document, 60, language))


@given(st.lists(st.sets(st.integers(0, 30), max_size=4), max_size=30))
def test_the_graph_joins_a_task_to_its_blockers_and_to_no_other(waits):
    blockers = {number: [each for each in own if each < number] for number, own in enumerate(waits)}
    stops = lanes.lay_out(blockers)
    for number, stop in stops.items():
        drawn = {each for each in blockers[number] if stops[each].lane < lanes.MOST_LANES}
        assert {stop.passing[lane] for lane in stop.joined} == drawn
        assert all(stops[stop.passing[lane]].lane == lane != stop.lane for lane in stop.joined)


async def test_no_label_or_requirement_is_cut_off(cockpit, stage, root):
    write(root, {"ai-docs/specs/0003-x.md": "|Requirement|Test|\n|-|-|\n|Export a month|TBD|\n"})
    async with cockpit(stage.project, tab="plan") as user:
        assert "About       Shared expenses" in await user.see(BACK, BACK, "j")
        assert "no test · Export a month" in await user.see("2", BACK, BACK, "G")
