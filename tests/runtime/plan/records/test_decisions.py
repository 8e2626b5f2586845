import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runtime.base import clock
from runtime.base.errors import ImpError, UsageError
from runtime.base.processes import liveness
from runtime.plan.read import read_plan
from runtime.plan.records import decisions
from tests.support.plans import SAMPLE, contents, copy_sample, write

STACK_LOG = "ai-docs/decisions/002-stack-2026-12-31.md"


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "NOW", text)


def test_the_samples_decisions_are_those_that_impactus_reads(project, imp):
    copy_sample(project.root)
    expected = json.loads(SAMPLE.with_suffix(".expected.json").read_text())["decisions"]
    assert imp("decision", "list", "--json") == expected
    assert imp("decision", "list", "--command", "/Idea", "--json") == expected[:1]
    latest = imp("decision", "latest", "--json")
    assert latest == {**expected[1], "text": (SAMPLE / STACK_LOG).read_text()}
    assert imp("decision", "latest", "theme", "--json") is None
    assert "Host still open" in imp("decision", "latest", "stack") and "Hosting" in imp("decision", "list")


def test_an_interview_is_written_as_impactus_writes_it(project, imp, monkeypatch):
    write(project.root, {"ai-docs/PRD.md": "x", "src/a.txt": ""})
    monkeypatch.chdir(project.root / "src")
    log = imp("decision", "open", "/idea", "--topic", "Shared expenses", "--json")
    imp("decision", "log", "1", "--q", "Who is it for?", "--rec", "Flatmates", "--accepted")
    imp(
        "decision",
        "log",
        "1",
        "--q",
        "Accounts or\ninvite links?",
        "--rec",
        "Accounts",
        "--a",
        "Invite links",
    )
    imp("decision", "close", "001", "--outcome", "PRD drafted", "--artifact", "ai-docs/PRD.md")
    theirs = (SAMPLE / "ai-docs/decisions/001-idea-2026-12-31.md").read_text()
    assert re.fullmatch(r"ai-docs/decisions/001-idea-\d{4}-\d\d-\d\d\.md", log["file"])
    assert undated((project.root / log["file"]).read_text()) == undated(
        re.sub(r"Answers are listed.*\n\n", "", theirs)
    )


def test_a_new_log_supersedes_only_the_open_one_of_its_command(project):
    write(copy_sample(project.root), {"ai-docs/decisions/007-notes.md": "no log, but its number is taken"})
    assert [decisions.open_log(project, name).number for name in ("idea", "stack")] == [8, 9]
    assert [log.status for log in read_plan(project.root).decisions] == [
        "closed",
        "superseded",
        "open",
        "open",
    ]


def test_a_log_from_windows_keeps_its_bytes(project, imp):
    old = "\ufeff" + (SAMPLE / STACK_LOG).read_text().replace("\n", "\r\n").replace("status:", "Status:")
    write(project.root, {STACK_LOG: old})
    imp("decision", "log", "2", "--question", "Where?", "--answer", "Here", "--chosen", "--kind", "judgement")
    imp("decision", "note", "2", "Cheap")
    assert undated(contents(project.root)[STACK_LOG]) == undated(old) + (
        "\r\n### 2. Where?\r\n- Kind: judgement\r\n- Answer: Here (chosen by the agent)\r\n"
        "\r\n- Note (NOW): Cheap\r\n"
    )
    assert decisions.close_log(project, 2, "Done").status == "closed"
    assert "\n" not in contents(project.root)[STACK_LOG].replace("\r\n", "")


@pytest.mark.parametrize(
    "words, error, cause",
    [
        ("log 2 --q Q --accepted", UsageError, "give --rec"),
        ("log 2 --q Q --accepted --rec R --a A", UsageError, "no --answer"),
        ("log 2 --q Q --accepted --rec R --chosen", UsageError, "not both"),
        ("log 2 --q Q --rec R", UsageError, "Give --answer"),
        ("log 2 --q Q --a A --chosen --kind product", UsageError, "the user's to answer"),
        ("log 2 --q= --a A", UsageError, "question is empty"),
        ("log 1 --q Q --a A", ImpError, "Log 1 is closed"),
        ("note 9 N", ImpError, "no decision log 9"),
        (f"note 2 {'n' * 2001}", ImpError, "the limit"),
        ("note 2 sk_live_" + "aB3" * 8, ImpError, "holds a secret"),
        ("note 2 k9-tr0ub4dor-and-3", ImpError, "holds a secret"),
        ("close 2 --outcome O --artifact nope.md", ImpError, "has no nope.md"),
        ("open ../up", UsageError, "letters, digits and dashes"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_changes_nothing(project, imp, words, error, cause):
    write(copy_sample(project.root), {".env.local": "MAIL_PASSWORD=k9-tr0ub4dor-and-3\n"})
    before = contents(project.root)
    with pytest.raises(error, match=cause):
        imp("decision", *words.split())
    assert contents(project.root) == before


def test_a_log_that_cannot_take_an_entry_says_why(project):
    text = (SAMPLE / STACK_LOG).read_text()
    for files, cause in (
        ({STACK_LOG: text + "```\n"}, "code fence"),
        ({STACK_LOG: text.encode("utf-16")}, "not UTF-8"),
        ({STACK_LOG: text, "ai-docs/decisions/002-other.md": text}, "share a number"),
    ):
        write(project.root, files)
        with pytest.raises(ImpError, match=cause):
            decisions.add_answer(project, 2, "Q", "A")


def test_nothing_is_written_under_a_run_in_the_checkout(project):
    lock = {"pid": os.getppid(), "pid_started": liveness.started(os.getppid()), "fda_id": "ab12"}
    write(project.root, {"imp/data/.fda.lock": json.dumps({**lock, "started_at": clock.stamp()})})
    with pytest.raises(ImpError, match="The run ab12 is working"):
        decisions.open_log(project, "idea")
    assert not (project.root / "ai-docs").exists()


def test_writers_at_once_lose_no_entry_and_share_no_number(project):
    with ThreadPoolExecutor(8) as pool:
        opened = list(pool.map(lambda n: decisions.open_log(project, f"c{n}").number, range(8)))
        list(pool.map(lambda n: decisions.add_answer(project, 1, f"Q{n}", "A"), range(24)))
    asked = re.findall(r"### (\d+)\. Q(\d+)", next(iter(contents(project.root).values())))
    assert sorted(opened) == [*range(1, 9)]
    assert [int(number) for number, _ in asked] == [*range(1, 25)] and len({q for _, q in asked}) == 24


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.sampled_from(["\n", "### 9. ", "```", "<!--", "-->", "---", "status: closed", "\x1b[1m"])))
def test_no_text_can_forge_or_hide_an_entry(project, pieces):
    words = "".join(pieces) + "x"
    number = decisions.open_log(project, "idea", words).number
    decisions.add_note(project, number, words)
    log = decisions.add_answer(project, number, words, words, recommendation=words)
    assert (log.status, log.questions) == ("open", 1)
