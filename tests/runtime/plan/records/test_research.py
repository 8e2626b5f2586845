from concurrent.futures import ThreadPoolExecutor

import pytest

from runtime.base.errors import ImpError, UsageError
from runtime.plan.records import research
from tests.support.plans import contents, write

FILE = "ai-docs/research/nextjs.md"


def test_it_closes_only_with_every_dimension_and_a_new_round_starts_from_nothing(project, imp):
    imp("research", "open", "Next.js")
    imp("research", "log", "next.js", "--dim", "docs", "--found", "a | b", "--source", "https://example.com")
    imp("research", "open", "nextjs")  # a second writer
    imp("research", "log", "nextjs", "--dim", "MCP", "--none", "--source", "its docs")
    with pytest.raises(ImpError, match="lacks skills, cli"):
        imp("research", "close", "nextjs")
    assert "skills, cli" in imp("research", "status") and "a | b" in imp("research", "status", "nextjs")
    for name in ("skills", "cli"):
        research.add_finding(project, "nextjs", name, None, "a search")
    closed = imp("research", "close", "nextjs", "--json")
    assert (closed["status"], closed["missing"]) == ("closed", [])
    assert [each["found"] for each in closed["findings"]] == ["a | b", "", "", ""]
    with pytest.raises(ImpError, match="is closed"):
        research.add_finding(project, "nextjs", "cli", "late", "here")

    imp("research", "open", "nextjs")
    (again,) = imp("research", "status", "--json")
    assert (again["status"], again["findings"], len(again["missing"])) == ("open", [], 4)
    assert (
        "https://example.com" in contents(project.root)[FILE] and "closed" not in contents(project.root)[FILE]
    )


@pytest.mark.parametrize(
    "words, error, cause",
    [
        ("log nextjs --dim cli --source S", UsageError, "either --found or --none"),
        ("log nextjs --dim cli --none --found F --source S", UsageError, "either --found or --none"),
        ("log nextjs --dim cli --none --source n/a", UsageError, "source is empty"),
        ("log neon --dim cli --none --source S", ImpError, "no research on neon"),
        ("status neon", ImpError, "no research on neon"),
        ("open ../..", UsageError, "letters and digits"),
        ("open mine", ImpError, "is no ledger"),
    ],
)
def test_bad_input_changes_nothing(project, imp, words, error, cause):
    research.open_ledger(project, "nextjs")
    write(project.root, {"ai-docs/research/mine.md": "# My own notes\n"})
    before = contents(project.root)
    with pytest.raises(error, match=cause):
        imp("research", *words.split())
    assert contents(project.root) == before and len(research.ledgers(project)) == 1


def test_a_row_typed_without_its_source_does_not_count(project):
    research.open_ledger(project, "nextjs")
    text = contents(project.root)[FILE] + "| **Docs** | yes | here |\n| cli | yes | — |\n"
    write(project.root, {FILE: "\ufeff" + text.replace("\n", "\r\n")})
    assert research.add_finding(project, "nextjs", "mcp", "F", "S").missing == ["skills", "cli"]


def test_languages_that_differ_by_a_sign_get_a_file_each(project):
    assert len({research.open_ledger(project, name).file for name in ("C", "C++", "C#")}) == 3


def test_writers_at_once_lose_no_finding(project):
    def add(number):
        research.open_ledger(project, "neon")
        research.add_finding(project, "neon", "docs", f"page {number}", "S")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(16)))
    assert len(set(research.ledgers(project, "neon")[0].findings)) == 16


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_ledger_of_impactus_is_read_and_goes_on(project, newline):
    entries = "".join(
        f"\n### {name}\n- Result: {found}\n- Source: https://example.com\n- When: 2026-01-01 10:00\n"
        for name, found in (("docs", "A guide"), ("skills", "none"), ("cli", "next"))
    )
    ledger = f"---\ntech: nextjs\nstatus: open\nopened: 2026-01-01\n---\n\n# Next\n\n## Findings\n{entries}"
    write(project.root, {FILE: f"{ledger}\n## Notes\nMine\n".replace("\n", newline).encode()})
    found = research.open_ledger(project, "nextjs")
    assert [each.found for each in found.findings] == ["A guide", "", "next"] and found.missing == ["mcp"]
    research.add_finding(project, "nextjs", "mcp", None, "its docs")
    assert research.close_ledger(project, "nextjs").missing == []
    assert research.open_ledger(project, "nextjs").findings == []
