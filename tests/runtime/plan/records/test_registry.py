import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from runtime.base.errors import ImpError
from runtime.plan.read import read_plan
from runtime.plan.records import registry
from runtime.plan.records.registry import COMPONENT, EXAMPLE
from runtime.plan.values import COMPONENTS
from tests.support.plans import SAMPLE, contents, copy_sample, write

NOTES = {"ai-docs/examples/ledger/NOTES.md": "# Ledger\n\n## What NOT to take\n\nIts ORM.\n"}
LEDGER = "example Ledger --kind repo --source https://example.com/l --tags 'rounding, refunds' --take Splits"
OLD_TABLE = "| Name | Category | Origin | File | Install | URL | Status | When |\n|-|-|-|-|-|-|-|-|\n"


def test_a_row_is_added_changed_and_removed_and_all_else_keeps_its_bytes(project, imp):
    old = "\ufeff" + (SAMPLE / COMPONENTS).read_text().replace("\n", "\r\n") + "\r\nBy hand."
    write(project.root, {COMPONENTS: old, "app/[id]/a_b.tsx": ""})
    imp(
        "registry",
        "component",
        "Card",
        "--file",
        "app/[id]/a_b.tsx",
        "--when",
        "A | B",
        "--category",
        "boxes",
    )
    imp("registry", "component", "card", "--url", "https://example.com")
    row = (
        "| Card | boxes | — | `app/[id]/a_b.tsx` | — | https://example.com | installed | default | A \\| B |"
    )
    assert contents(project.root)[COMPONENTS] == old.replace(
        "<!-- registry:end", f"{row}\r\n<!-- registry:end"
    )
    assert read_plan(project.root).components[-1][:5] == (
        "Card",
        "boxes",
        "app/[id]/a_b.tsx",
        "installed",
        "A | B",
    )
    imp("registry", "remove", "component", "CARD")
    assert contents(project.root)[COMPONENTS] == old


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "# Ours",
        "<!-- registry:start -->\n<!-- registry:end -->\n",
        f"# Ours\n\n{OLD_TABLE}\nThe end.\n",
    ],
)
def test_the_first_row_finds_or_makes_its_table(project, text):
    write(project.root, {} if text is None else {COMPONENTS: text})
    for name in ("One", "Two"):
        registry.put(project, COMPONENT, name, {"when": f"For {name}"})
    found = [(each.name, each.status, each.when) for each in read_plan(project.root).components]
    assert found == [("One", "planned", "For One"), ("Two", "planned", "For Two")]
    assert all(line in contents(project.root)[COMPONENTS] for line in (text or "").splitlines())


def test_an_example_links_its_notes_and_is_found_by_its_words(project, imp):
    write(copy_sample(project.root), NOTES)
    row = imp("registry", *shlex.split(LEDGER), "--license", "MIT OR Apache-2.0", "--json")
    assert (row["notes"], row["status"]) == (*NOTES, "referenced")
    assert "| [Ledger](ledger/NOTES.md) | repo |" in contents(project.root)[EXAMPLE.path]
    assert imp("registry", "list", "Refund", "--json") == {"components": [], "examples": [row]}
    assert "BalanceTable" in (both := imp("registry", "list", "totals", "rounding")) and "Ledger" in both
    assert "No row" in imp("registry", "list", "zebra")


@pytest.mark.parametrize(
    "words, cause",
    [
        ("component New --status installed", "names no file"),
        ("component New --status installed --file gone.js", "there is no gone.js"),
        ("component New --file ../out.js", "outside the project"),
        ("component New --when 'any action'", "same need as Button"),
        ("component New --category menus --role alternative", "has no default"),
        ("component New --when '<!-- a -->'", "would not read back"),
        ("remove component New", "There is no component New"),
        (LEDGER, "needs a license"),
        (f"{LEDGER} --license 'free to use'", "needs a license"),
        (f"{LEDGER} --license AGPL-3.0 --status excerpted", "may not be copied"),
        (f"{LEDGER.replace('Ledger', 'Other')} --license MIT", "other/NOTES.md"),
        ("example Ledger", "needs a kind.*nothing for source, tags, take"),
    ],
)
def test_a_row_that_would_be_wrong_is_refused(project, imp, words, cause):
    write(copy_sample(project.root), NOTES)
    before = contents(project.root)
    with pytest.raises(ImpError, match=cause):
        imp("registry", *shlex.split(words))
    assert contents(project.root) == before


def test_check_names_each_wrong_row_until_it_is_mended(project, imp):
    assert imp("registry", "check", "--json") == {"ok": True, "problems": []}
    rows = (
        "| 0000-sample | x | x | x | x | x | x |\n| [L](ledger/NOTES.md) | Docs | t | s | t | n/a | kept |\n"
    )
    write(
        copy_sample(project.root),
        {EXAMPLE.path: rows + rows, **dict.fromkeys(NOTES, "## What NOT to take\n")},
    )
    said = imp("registry", "check", code=1)
    assert f"{COMPONENTS}:6: Button is installed, but there is no src/views/button.js" in said
    assert all(
        words in said for words in ("more than once", "needs a status", "What NOT to take", "7 problems")
    )
    imp("registry", "component", "Button", "--origin", "ours")  # an old fault holds up no other change
    imp(
        "registry",
        "component",
        "Link",
        "--category",
        "buttons",
        "--when",
        "Any action",
        "--role",
        "alternative",
    )
    write(project.root, {"src/views/button.js": "", **NOTES})
    imp("registry", "remove", "example", "L")
    imp("registry", "example", "L", "--status", "archived")
    assert "No row is wrong" in imp("registry", "check")


def test_writers_at_once_lose_no_row(project):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: registry.put(project, COMPONENT, f"C{n}", {}), range(16)))
    assert len(read_plan(project.root).components) == 16
