import hashlib
import json
import os
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.audits.digests import MOST_FILES, FrontMatter, digest, read_pages
from runtime.audits.facts import Facts
from runtime.audits.saving import save_page
from runtime.audits.wiki import stamp, wiki_report
from runtime.base.errors import ImpError
from runtime.base.processes import liveness
from runtime.plan.values import DECISIONS
from runtime.project import Project
from tests.support.plans import write
from tests.support.tools import FIXTURES, copy_sample

EXPECTED = json.loads((FIXTURES / "impactus-project.expected.json").read_text())
PAGE = "ai-docs/wiki/auth.md"


def statuses(root):
    return [page.status for page in read_pages(root)]


def test_the_sample_reads_as_impactus_reads_it(site):
    site.root = copy_sample(site.out)
    pages = site.json("wiki")["pages"]
    assert [{name: page[name] for name in ("file", "status", "sources")} for page in pages] == EXPECTED[
        "wiki"
    ]
    names = ("seq", "command", "topic", "status", "entries", "file")
    assert [dict(zip(names, each, strict=True)) for each in site.facts.plan(DECISIONS).decisions] == EXPECTED[
        "decisions"
    ]
    site.imp("wiki", "--strict", code=1)
    site.imp("wiki", "money", code=2)
    assert "money, server" in site.imp("wiki", "--stamp", "mony", code=2).stderr
    assert site.json("wiki", "--stamp", "--strict")["stamped"] == ["ai-docs/wiki/money.md"]


def test_the_digest_of_a_folder(tmp_path):
    write(
        tmp_path, {"src/b.py": "b\r\n", "src/a/x.bin": b"\0\r\n", "src/.env": "", "src/__pycache__/b.pyc": ""}
    )
    parts = [("src/a/x.bin", b"\0\r\n"), ("src/b.py", b"b\n")]
    listed = "".join(f"{path}\n{len(body)},{hashlib.sha1(body).hexdigest()}\n" for path, body in parts)
    assert (
        digest(tmp_path, ["./src/", "gone.py"])
        == hashlib.sha1(f"gone.py\nmissing\n{listed}".encode()).hexdigest()
    )


@pytest.mark.parametrize(
    "change", ["echo b > src/a.py", "touch src/new.py", "rm app/*/b.py", "mv src/a.py src/c.py"]
)
def test_any_change_to_a_source_makes_its_page_stale(site, change):
    site.write({PAGE: "---\nsources: src, app/[id]/b.py\n---\n", "src/a.py": "a\n", "app/[id]/b.py": ""})
    assert stamp(Project(site.root)) == [PAGE]
    site.write({"src/a.py": "a\r\n", "other.py": ""})
    assert statuses(site.root) == ["fresh"] and stamp(Project(site.root)) == []
    assert statuses(site.change(change).root) == ["stale"]


@pytest.mark.parametrize(
    "sources",
    [
        "Sources: a.py,b.py",
        "sources: ['a.py', \"b.py\"] # both",
        "sources:\n- a.py\n\n  # note\n  - `b.py`\nz:\n- c",
    ],
)
def test_sources_as_people_write_them(sources):
    text = f"\ufeff\n--- \n{sources}\n---\n- d\n".replace("\n", "\r\n")
    assert FrontMatter(text).sources == ["a.py", "b.py"]


def test_stamping_changes_two_lines_of_the_named_page_and_keeps_its_mode(tmp_path):
    body = "---\r\n# Auth\r\n\r\ndigest: prose\n<!-- human:start -->é  <!-- human:end -->"
    page = "\ufeff---\r\ndigest:\r\nsources: . # all\r\nupdated: long ago\r\ntitle:  'Auth'\r\n"
    write(tmp_path, {PAGE: page + body, "ai-docs/wiki/other.md": page + body, "a.py": ""})
    (tmp_path / PAGE).chmod(0o640)
    days = {date.today()}
    assert stamp(Project(tmp_path), ["auth"]) == [PAGE]
    new = page.replace("digest:", f"digest: {digest(tmp_path, ['.'])}")
    stamped = {new.replace("long ago", str(day)) + body for day in days | {date.today()}}
    assert (tmp_path / PAGE).read_bytes().decode() in stamped
    assert (tmp_path / PAGE).stat().st_mode & 0o777 == 0o640
    assert statuses(tmp_path) == ["fresh", "stale"]


@given(st.text("ab-:#\r\n \ufeff", max_size=60), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_the_body_survives_a_stamp(body, end, has_digest):
    head = ["---", "sources:", "  - a", *["digest: 0"] * has_digest]
    stamped = FrontMatter(end.join([*head, "---", body])).stamped("d1", "today")
    assert stamped.startswith(end.join(head[:3])) and stamped.endswith(f"{end}---{end}{body}")
    front = FrontMatter(stamped)
    assert (front.sources, front.value("digest"), front.value("updated")) == (["a"], "d1", "today")


def test_what_cannot_be_checked_is_unverifiable_and_never_stamped(tmp_path):
    pages = {"a": "# No front matter", "b": b"\xff\xfe", "c": "---\nsources: ../outside\n---\n"}
    pages |= {"d": "---\nsources: many\n---\n", "e": "---\nsources: deep\n---\n"}
    write(tmp_path, {f"ai-docs/wiki/{name}.md": text for name, text in pages.items()})
    write(tmp_path, {"deep/" * 10 + "a": "", **{f"many/{n}": "" for n in range(MOST_FILES + 1)}})
    assert stamp(Project(tmp_path)) == []
    causes = ("sources:", "UTF-8", "outside the project", "2000 files", "8 folders")
    assert all(cause in page.reason for cause, page in zip(causes, read_pages(tmp_path), strict=True))
    write(tmp_path, {"ai-docs/wiki/f.md": "---\nsources: src/*.py\n---\n"})
    stamp(Project(tmp_path))
    assert set(statuses(tmp_path)) == {"unverifiable"}


def test_nothing_is_stamped_while_a_run_holds_the_checkout_or_a_page_is_read_only(tmp_path):
    lock = json.dumps({"pid": os.getppid(), "pid_started": liveness.started(os.getppid()), "fda_id": "abc"})
    write(tmp_path, {PAGE: "---\nsources: a\n---\n", "a": "", "imp/data/.fda.lock": lock})
    with pytest.raises(ImpError, match="run abc is working"):
        stamp(Project(tmp_path))
    with pytest.raises(ImpError, match="run abc is working"):
        save_page(Project(tmp_path), wiki_report(Facts(Project(tmp_path))))
    (tmp_path / "imp/data/.fda.lock").unlink()
    (tmp_path / PAGE).chmod(0o444)
    with pytest.raises(ImpError, match="read-only"):
        stamp(Project(tmp_path))
    assert statuses(tmp_path) == ["stale"]


def test_planned_pages_are_named_and_fail_nothing(tmp_path):
    def planned(plan):
        write(tmp_path, {PAGE: "# Auth", "ai-docs/wiki/wiki-plan.yaml": plan})
        report = wiki_report(Facts(Project(tmp_path)))
        return report.ok, report.data["summary"]["plannedMissing"], report.findings[-1].status

    assert planned("pages:\n- auth.md\n- name: billing\n") == (True, ["billing"], "fail")
    assert planned("pages: [Auth]") == (True, [], "pass")
    assert planned("pages: [") == (True, [], "unknown")


def test_a_stamp_of_impactus_or_of_an_older_imp_is_fresh(tmp_path):
    def stamped(*paths):
        listed = "".join(f"{path}\n1,{hashlib.sha1(b'x').hexdigest()}\n" for path in paths)
        return f"---\nsources: src\ndigest: {hashlib.sha1(listed.encode()).hexdigest()}\n---\n"

    files = ["src/_generated/api.ts", "src/auth.ts", "src/auth/b.ts", "src/dist/a.js"]
    pages = {PAGE: stamped("src/auth/b.ts", "src/auth.ts"), "ai-docs/wiki/older.md": stamped(*files)}
    write(tmp_path, dict.fromkeys(files, "x") | pages)
    assert statuses(tmp_path) == ["fresh", "fresh"]
    write(tmp_path, {"src/_generated/api.ts": "y"})
    assert statuses(tmp_path) == ["fresh", "stale"]
    write(tmp_path, {"src/auth.ts": "y"})
    assert statuses(tmp_path) == ["stale", "stale"]
