import os

import pytest

from runtime.base.errors import ImpError
from runtime.base.locks import Lock
from runtime.git.home import home_of
from runtime.landing import documents
from runtime.project import Project
from tests.support.project import Sandbox

KEY = "sk_live_" + "aB3" * 8


@pytest.fixture
def docs(box, monkeypatch):
    """With a new document, and work of the user's in every state."""
    box.write({"ai-docs/old.md": "old\n", "ai-docs/theirs.md": "one\n"})
    box.commit().write({"ai-docs/new.md": "new\n", "ai-docs/theirs.md": "staged\n", "b.txt": "staged\n"})
    box.git("add", "b.txt", "ai-docs/theirs.md")
    box.write({"b.txt": "unstaged\n", "ai-docs/theirs.md": "unstaged\n", "note.txt": "untracked\n"})
    monkeypatch.chdir(box.root)
    return box


def commit_docs(box, *paths, message="docs: x", **options):
    return documents.commit_docs(Project(box.root), message, paths, **options)


def hook(box, name, script):
    box.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    os.chmod(box.root / ".git/hooks" / name, 0o755)


def status(box):
    return box.git("status", "--short").splitlines()


THEIRS = ["MM ai-docs/theirs.md", "MM b.txt", "?? note.txt"]


def test_only_the_named_documents_are_committed(docs):
    docs.sh("rm ai-docs/old.md")
    done = docs.imp("commit-docs", "-m", "docs: $(x)\n\n# Why", "new.md", "old.md", cwd=docs.root / "ai-docs")
    assert docs.landed() == {"ai-docs/new.md", "ai-docs/old.md"} and "Committed" in done.stdout
    assert (
        status(docs) == THEIRS
        and docs.git("show", ":b.txt") == "staged"
        and docs.read("b.txt") == "unstaged\n"
    )
    assert docs.git("log", "-1", "--format=%an|%B") == "Tester|docs: $(x)\n\n# Why\n"
    assert docs.json("commit-docs", "-m", "x", "ai-docs/new.md") == {"sha": None, "files": []}
    docs.imp("commit-docs", "-m", "x", "ai-docs/../b.txt", code=2)
    docs.git("fsck", "--no-dangling")


def test_by_default_all_documents_even_in_a_first_commit_below_the_top(tmp_path, home, monkeypatch):
    box = Sandbox(tmp_path, home, "apps/web")
    monkeypatch.chdir(box.root)
    assert commit_docs(box) == (None, [])
    box.write({"ai-docs/[a] é.md": "a\n", "ai-docs/.env": "A=1\n", ".gitignore": ".env\n", "code.txt": ""})
    box.git("add", "code.txt")
    assert commit_docs(box).files == ["ai-docs/[a] é.md"]
    assert box.landed() == {"apps/web/ai-docs/[a] é.md"} and status(box) == ["A  code.txt", "?? .gitignore"]


@pytest.mark.parametrize(
    "files, path, cause",
    [
        ({}, "b.txt", "outside ai-docs/"),
        ({}, "ai-docs/nope.md", "no document ai-docs/nope.md"),
        ({}, "ai-docs", "staged another version of ai-docs/theirs.md"),
        ({"ai-docs/a.local": ""}, "ai-docs/a.local", "git ignores"),
        ({"ai-docs/a/.env.production": "A=1"}, "ai-docs/a", "file of secrets"),
        ({"ai-docs/a/Server.PEM": "x"}, "ai-docs/a", "file of secrets"),
        ({"ai-docs/new.md": f"\n{KEY}"}, "ai-docs/new.md", "new.md:2 holds what looks like a secret"),
        (
            {"ai-docs/new.md": "hunter2-hunter2", ".env": "A_TOKEN=hunter2-hunter2"},
            "ai-docs/new.md",
            "secret",
        ),
        ({"ai-docs/new.md": "postgres://me:npg_4fT9qLx2Zr7b@db/a"}, "ai-docs/new.md", "secret"),
        ({".git/MERGE_HEAD": ""}, "ai-docs/new.md", "A merge is under way"),
    ],
)
def test_a_refusal_changes_nothing_and_shows_no_secret(docs, files, path, cause):
    docs.write(files)
    before = docs.everything()
    with pytest.raises(ImpError, match=cause) as error:
        commit_docs(docs, path)
    assert docs.everything() == before and KEY not in str(error.value) and "hunter2" not in str(error.value)


def test_stand_ins_and_public_values_are_no_secrets(docs):
    public = "NEXT_PUBLIC_A_KEY=pk_test_Y2xlcmsuZGV2\nAPP_URL=https://tabsplit.test\nDB_PASSWORD=postgres\n"
    notes = (
        "sk_test_xxxxxxxxxxxxxxxxxxxx sk_live_your_secret_key_goes_here postgres://user:password@host/db\n"
    )
    docs.write({".env": public, "ai-docs/new.md": public + notes, "ai-docs/.env.example": "A=\n"})
    assert len(commit_docs(docs, "ai-docs/new.md", "ai-docs/.env.example").files) == 2
    with pytest.raises(ImpError, match="message holds a secret"):
        commit_docs(docs, message=KEY)


def test_hooks_may_refuse_and_format_but_can_add_nothing(docs):
    hook(docs, "commit-msg", "echo too vague; exit 1")
    with pytest.raises(ImpError, match="commit-msg hook refused the commit: too vague"):
        commit_docs(docs, "ai-docs/new.md")
    hook(docs, "commit-msg", 'echo Signed >> "$1"')
    hook(docs, "pre-commit", "echo NEW > ai-docs/new.md; echo swept > b.txt; git add -A")
    hook(docs, "post-commit", f"touch {docs.out}/after")
    commit_docs(docs, "ai-docs/new.md")
    assert (
        docs.landed() == {"ai-docs/new.md"}
        and docs.read("ai-docs/new.md") == "NEW\n"
        and status(docs) == THEIRS
    )
    assert "Signed" in docs.git("log", "-1") and (docs.out / "after").exists()


def test_an_edit_made_while_the_hooks_run_stays_uncommitted(docs):
    docs.roster(sandbox={"enabled": False})  # so that the hook can play the user
    hook(
        docs, "pre-commit", f"echo NEW > ai-docs/new.md; git add -A; echo later > {docs.root}/ai-docs/new.md"
    )
    commit_docs(docs, "ai-docs/new.md")
    assert (docs.git("show", "HEAD:ai-docs/new.md"), docs.read("ai-docs/new.md")) == ("NEW", "later\n")


def test_it_waits_for_a_landing_but_not_for_ever(docs, monkeypatch):
    def land():
        docs.git("commit", "-qm", "Landed", "--only", "--allow-empty")
        lock.release()

    lock = Lock(home_of(Project(docs.root)) / "landing.lock")
    assert lock.take()
    with monkeypatch.context() as patch, pytest.raises(ImpError, match="A run is landing"):
        patch.setattr(documents, "WAIT_SECONDS", 0.01)
        commit_docs(docs, "ai-docs/new.md")
    commit_docs(docs, "ai-docs/new.md", on_wait=land)
    assert docs.git("log", "-2", "--format=%s").splitlines() == ["docs: x", "Landed"]


@pytest.mark.parametrize("options, code", [(["--in-place"], 1), ([], 0)])
def test_it_is_refused_under_a_run_in_the_checkout_and_disturbs_no_other(docs, options, code):
    docs.agent(build="pause; echo new > new.txt")
    run = docs.start("run", "build_test", "Add it", *options)
    try:
        docs.paused()
        done = docs.imp("commit-docs", "-m", "x", "ai-docs/new.md", code=code)
    finally:
        docs.go()
        said = run.communicate()
    assert run.returncode == 0, said
    assert ("is working in the checkout" in done.stderr) == bool(code) and docs.landed() == {"new.txt"}
