"""The review screen on real runs. Git, the trace or the agent's prompt shows what each key did."""

import asyncio
import re

import pytest

from imp_tui.app import Cockpit
from runtime.actions.review.reading import read_review
from runtime.git.repo import Repo
from screens.frame import settle
from screens.help import own_keys
from tests.screens.stage import commit, ended
from tests.support.hollow import Python
from tests.support.project import put, report
from tests.support.tools import REPO

WIDE = (170, 48)
LONG = "".join(f"line {number}\n" for number in range(1, 101)).replace("line 20", "very-private-words")
EDITED = LONG.replace("line 10\n", "line ten\n").replace("line 80\n", "line 80\nextra\n")
CODES = ("EUR", "GBP", "JPY", "CHF", "SEK", "NOK", "DKK")
RATES = "".join(f'    "{code}": {rate},\n' for rate, code in enumerate(CODES, 1))
EXPORT = f'''"""Expenses as text."""

RATES = {{
{RATES}}}


def row(expense):
    return ",".join([expense.day, expense.note, str(expense.amount)])


def total(expenses):
    amounts = [expense.amount for expense in expenses]
    if not amounts:
        return 0
    return sum(amounts)


def export(expenses):
    return "\\n".join(map(row, expenses))
'''
QUOTED = EXPORT.replace("expense.note,", "quoted(expense.note),").replace(
    '    return "\\n".join(map(row, expenses))\n',
    '    # Spreadsheets want a header.\n    return "\\r\\n".join([HEADER, *map(row, expenses)])\n',
)
QUOTE = 'def quoted(note):\n    return f\'"{note}"\' if "," in note else note\n'


def reviewed(repo):
    """A run that waits for review, with a finding."""
    repo.write({"ledger/export.py": EXPORT, "docs/old.md": "Gone\n"})
    files = {"ledger/export.py": QUOTED, "ledger/csv/quote.py": QUOTE, "docs/old.md": None}
    finding = {"severity": "concern", "file": "ledger/csv/quote.py", "line": 2}
    finding["problem"] = "A note that holds a quotation mark is not escaped. Double it, as RFC 4180 asks."
    message = "Quote notes in the CSV export\n\nA comma in a note shifted every column after it."
    repo.commit().agent(
        build=put(files) + report(commit_message=message, changed_files=[*files]),
        review=report(approved=True, summary="It does what was asked.", findings=[finding]),
    )
    options = "--no-land", "--fda-id", "3fa9c21b", "--skip", "plan", "--skip", "document"
    repo.run(*options, workflow="sdlc", request="Add CSV export", outcome="not_landed")


async def acted(user, *keys):
    """The screen, once all that these keys started is done."""
    for key in keys:
        await user.pilot.press(key)
        await at_rest(user.pilot)
    return await user.see()


async def at_rest(pilot):
    await settle(pilot, pilot.app.store)
    while busy := [each for each in pilot.app.workers if each.name != "poll" and not each.is_finished]:
        await asyncio.wait([asyncio.ensure_future(each.wait()) for each in busy])
        await pilot.pause()


async def typed(user, words, done="enter"):
    await user.pilot.press(*words)
    return await acted(user, done)


async def find(user, words):
    await acted(user, "slash")
    await typed(user, words)
    return await acted(user, "escape")


@pytest.mark.slow
async def test_drops_are_verified_and_the_rest_lands_with_the_new_message(cockpit, repo):
    repo.write({"long.txt": LONG})
    repo.roster(checks={"test": "! grep -q ten long.txt || test -e needed.txt"}, landing={"mode": "review"})
    repo.commit().agent(build=put({"long.txt": EDITED, "needed.txt": "x\n", "spare.txt": "y\n"}))
    repo.run(outcome="not_landed")
    async with cockpit(repo.project, WIDE) as user:
        assert f"imp/{repo.id} → main" in await acted(user, "d")
        await find(user, "extra")
        assert re.search(r"⊘ +81 \+ extra", await acted(user, "x"))
        assert "2 dropped, to verify" in await acted(user, "right_curly_bracket", "x")
        assert [file["path"] for file in repo.json("diff", repo.id)["files"]] == ["long.txt", "spare.txt"]
        assert "Land on main?" in await acted(user, "L")
        await acted(user, "y")
        assert (await ended(repo, repo.id))["outcome"] == "not_landed" and repo.commits == 2
        assert "✗ test" in await user.wait_for("not landed")

        await acted(
            user, "x", "tab", "G", "x", "e", "ctrl+u"
        )  # the needed file is back, and the spare one goes
        await typed(user, "Spell", "ctrl+s")
        await acted(user, "L")
        repo.git("switch", "-qc", "other")
        await acted(user, "y")
        assert (await ended(repo, repo.id))["outcome"] == "not_landed" and repo.commits == 2
        assert "Land on other?" in await acted(user, "L")
        await acted(user, "y")
        row = await ended(repo, repo.id)
        assert row["outcome"] == "goal_met", await user.see()
        await user.wait_for(f"commit {row['commit_sha'][:8]}")
    assert repo.landed() == {"long.txt", "needed.txt"} and repo.calls == ["build"]
    assert repo.read("long.txt") == LONG.replace("line 10\n", "line ten\n")
    assert repo.git("log", "-1", "--format=%s") == "Spell"


@pytest.mark.slow
async def test_comments_reach_the_agent_and_a_seen_mark_falls_when_its_file_changes(cockpit, repo):
    repo.write({"long.txt": LONG, ".env": "API_KEY=very-private-words\n", ".gitignore": ".env\n"})
    repo.commit().agent(build=put({"long.txt": EDITED, "a.txt": "one\n2\nthree\n", "z.txt": "z\n"}))
    repo.run("--no-land", outcome="not_landed")
    repo.agent(**{"continue": "sed -i s/2/II/ a.txt"})
    async with cockpit(repo.project, WIDE) as user:
        await acted(user, "d")
        await find(user, "ten")
        assert "line 14" not in await user.see()
        assert re.search(r"20 +\[masked\](.*\n){3}.*23 +line 23", await acted(user, "plus"))
        assert "line 14" not in await acted(user, "minus")
        assert re.search(r"10 - line 10 .*│.* 10 \+ line ten", await acted(user, "vertical_line"))
        await acted(user, "shift+down", "shift+down", "c")
        assert "» you · 10-12  Why?" in await typed(user, "Why?")
        assert "line 68" in await acted(user, "j", "j", "j", "enter")
        await acted(user, "left_curly_bracket", "c")
        await typed(user, "No")
        await acted(user, "j", "c", "ctrl+u", "enter")
        assert repo.json("verdict", repo.id)["missing"] == ["long.txt:10-12 `line ten`: Why?"]

        screen = await acted(user, "g", "space", "space", "space", "X")
        assert "2 of 3 seen" in screen and "line ten" not in screen
        assert "line ten" in await find(user, "ten")
        assert "The agent gets your 1 comment." in await acted(user, "r")
        await acted(user, "enter")
        assert (await ended(repo, repo.id))["outcome"] == "not_landed"
        assert "1 of 2 seen" in await user.wait_for("+ II")
        assert "» you, sent · 10-12  Why?" in await find(user, "Why?")
        await acted(user, "p")
        screen = await typed(user, "cont")
        assert "only continue_1" in screen and "long.txt" not in screen
        pages = (REPO / "docs/cockpit.md").read_text()
        assert [name for name in own_keys(user.app.screen) if f"`{name}`" not in pages] == []
        await user.see("escape", "escape", "3")
        assert re.search(r"❯ You.*\n.*long.txt:10-12 `line ten`: Why\?", await user.wait_for("❯ Say what"))
    assert "long.txt:10-12 `line ten`: Why?" in repo.prompt("continue_1")
    assert "all of z.txt" in repo.prompt("continue_1")
    assert repo.landed(f"imp/{repo.id}") == {"a.txt", "long.txt"}


@pytest.mark.slow
async def test_edits_show_while_the_builder_works_and_a_failing_check_stands_on_its_line(cockpit, repo):
    repo.write({".env": "API_KEY=very-private-words\n", ".gitignore": ".env\n"})
    repo.roster(checks={"test": "! grep -Hn BUG *.txt"}, stop={"attempt_cap": 1})
    repo.commit().agent(
        build="echo 'a BUG in it' >> a.txt; echo very-private-words > k.md; pause; rm k.md",
        fix="sed -i '1i zero' a.txt; touch $OUT/fixing; sleep 600",
    )
    repo.id = repo.imp("run", "build_test", "Add", "--detach").stdout.strip()
    try:
        await asyncio.to_thread(repo.paused)
        assert "+a BUG in it" in repo.imp("diff", repo.id).stdout
        async with cockpit(repo.project) as user:
            screen = await acted(user, "d")
            assert "4 + a BUG in it" in screen and "[masked]" in screen and "private" not in screen
            assert "Land" not in screen
            await acted(user, "right_parenthesis", "c")
            assert "» you, sent  Odd" in await typed(user, "Odd")
            repo.go()
            screen = await user.wait_for("1 + zero")
            assert re.search(r"5 \+ a BUG in it.*\n.*✗ test  a BUG in it", screen)
    finally:
        repo.imp("stop", repo.id, "--now")
    assert "a.txt:4 `a BUG in it`: Odd" in repo.prompt("fix_1")
    phases = {row["name"]: (row["status"], row["state"]) for row in repo.json("phases", repo.id)}
    assert (phases["test_1"], phases["fix_1"]) == (("fail", "fail"), ("fail", "stopped"))
    assert "✗ stopped" not in repo.imp("tail", repo.id).stdout


@pytest.mark.slow
@pytest.mark.parametrize(("size", "keys"), [((80, 24), "n"), (WIDE, "|")], ids=["80x24", "170x48"])
def test_screen(snap_compare, repo, size, keys):
    async def press(pilot):
        for key in ("d", *keys):
            await at_rest(pilot)
            await pilot.press(key)
        await at_rest(pilot)

    reviewed(repo)
    assert snap_compare(Cockpit(repo.project), terminal_size=size, run_before=press)


@pytest.mark.parametrize(
    ("output", "said"),
    [
        (">   assert f()\nE   assert 1 == 2\n\nsrc/a.py:7: AssertionError", "assert 1 == 2"),
        ("src/a.py:7:12: F821 Undefined name `b`", "F821 Undefined name `b`"),
        ("a.py(7,3): error TS2304: No such name.", "error TS2304: No such name."),
        (
            "TypeError: f is no function\n    at g (file:///work/7/src/a.py:7:9)",
            "TypeError: f is no function",
        ),
        ('  File "/work/7/src/a.py", line 7, in f', "1 failed"),
        ("lib/a.py:7: another file of that name", None),
    ],
)
def test_a_failing_checks_output_names_its_line(stage, output, said):
    sha = commit(stage.project.root, {"src/a.py": "1\n"}, {"src/a.py": "2\n"})
    run = stage.run("a1", "Add").phase("test_1")
    run.emit(
        "tool_call", "quality:test", command="check", passed=False, summary="1 failed", output_tail=output
    )
    run.emit("landed", "commit", sha=sha).end("failed")
    whole, *placed = read_review(Repo(stage.project), "a1").notes
    assert whole.text == "check: 1 failed"
    assert [(str(note.place), note.text) for note in placed] == ([("src/a.py:7", said)] if said else [])


@pytest.mark.slow
async def test_the_gutter_has_the_evidence_and_a_key_goes_to_what_is_unproven(cockpit, repo):
    repo.write(Python.files())
    repo.roster(["builder"], evidence={})
    repo.commit().agent(build=put(Python.honest({"mul": "a * b"})) + report(untested="It is simple"))
    repo.run("--no-land", outcome="not_landed")
    async with cockpit(repo.project, WIDE) as user:
        seen = await acted(user, "d")
        assert re.search(r"✓ +8 \+ +return a - b", seen) and re.search(r"○ +12 \+ +return a \* b", seen)
        assert "1 unproven" in seen and "no test fails when this gives another value" in seen
        await acted(user, "tilde", "c")
        await typed(user, "Test it")
        seen = await acted(user, "right_curly_bracket", "X")
        assert "1 dropped" in seen and "another version of this work" in seen
        assert not re.search(r"✓ +8 \+", seen) and re.search(r"○ +12 \+ +return a \* b", seen)
    (comment,) = [note for note in repo.json("review", repo.id)["notes"] if note["kind"] == "comment"]
    assert (comment["path"], comment["line"]) == ("calc.py", 11)
