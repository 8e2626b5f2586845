import asyncio
import json
import shutil
import subprocess

import pytest

from runtime.base.errors import ImpError
from runtime.project import ROSTER, Project
from runtime.setup.install.apply import apply_step
from runtime.setup.install.places import MANIFEST
from runtime.setup.install.upkeep import plan_update
from tests.support.machine import HOOK, LOGGED_IN, contents, write

NOTE, BUG, GOAL, TASK = (f".pi/prompts/{name}.md" for name in ("note", "bug", "goal", "task"))
SETTINGS = ".claude/settings.json"


@pytest.fixture(autouse=True)
def installed(imp, root, home, machine):
    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    subprocess.run(["git", "init", "-q"], check=True)
    imp("init", "-y", "--harness", "all", "--check", "test=true")


def findings(imp):
    done = imp("doctor")
    return {each["name"]: each for section in done["sections"] for each in section["findings"]}, done["code"]


def test_fix_restores_what_is_missing_and_nothing_else(imp, root):
    whole = contents(root, "imp/data")
    shutil.rmtree(root / ".claude")
    (root / "ai-docs/PRD.md").unlink()
    write(root, {"AGENTS.md": "Mine\n", NOTE: "edited", ".gitignore": "dist\n"})
    broken = contents(root)
    assert {each["name"] for each in imp("verify")["errors"]} == {"missing", SETTINGS, ".gitignore"}
    asked = imp("fix")
    assert asked["code"] == 1 and asked["edited"] == [NOTE] and imp("fix", "-y", "--dry-run") == asked
    assert contents(root) == broken
    done = imp("fix", "-y")
    assert (done["code"], done["restored"], done["pending"]) == (0, asked["pending"], [])
    after = contents(root, "imp/data")
    assert whole.keys() - after.keys() == {"ai-docs/PRD.md"} and after[NOTE] == b"edited"
    assert after["AGENTS.md"] == b"Mine\n\n" + whole["AGENTS.md"] and after[SETTINGS] == whole[SETTINGS]
    assert imp("verify")["code"] == 0 and imp("init", "-y")["written"] == []


def test_update_refreshes_untouched_files_and_edited_ones_only_with_consent(imp, root, harness):
    write(root, {NOTE: "my note", BUG: "my bug", GOAL: (root / GOAL).read_text().replace("\n", "\r\n")})
    own = {"matcher": "Bash"}
    write(root, {SETTINGS: json.dumps({"model": "mine", "hooks": {"PreToolUse": [HOOK, own]}})})
    harness.files |= {NOTE: "note 2", GOAL: "goal 2", ".pi/prompts/new.md": "new"}
    del harness.files[TASK]
    harness.blocks["AGENTS.md"]["harness"] = "Second edition."
    harness.settings[SETTINGS] = {"hooks": {"PreToolUse": [{"matcher": "Write"}]}}
    before = contents(root)
    assert imp("verify")["code"] == 0 and len(imp("verify")["warnings"]) == 4
    assert (
        imp("fix", "-y")["restored"] == []
        and imp("update", "--dry-run")["updated"]
        and contents(root) == before
    )

    done = imp("update")
    assert set(done["updated"]) == {GOAL, TASK, ".pi/prompts/new.md", "AGENTS.md", SETTINGS}
    assert done["edited"] == [BUG, f"{NOTE} (imp has a newer one)"] and "imp" in done["upgrade"]
    assert not (root / TASK).exists() and "Second edition" in (root / "AGENTS.md").read_text()
    assert json.loads((root / SETTINGS).read_text()) == {
        "model": "mine",
        "hooks": {"PreToolUse": [own, {"matcher": "Write"}]},
    }

    asked = []
    plan = plan_update(Project(root), lambda piece: asked.append(piece.path) or True)
    job = asyncio.run(apply_step(Project(root), plan.step))
    assert (
        asked == [NOTE]
        and (root / NOTE).read_text() == "note 2"
        and (job.backups / NOTE).read_text() == "my note"
    )
    assert contents(root / imp("update", "--force")["backups"])[BUG] == b"my bug"
    assert imp("update")["updated"] == [] and imp("verify") == {
        "ok": True,
        "errors": [],
        "warnings": [],
        "code": 0,
    }


def test_an_edit_of_the_stack_reaches_the_block_through_update(imp, root):
    stack = root / "ai-docs/stack.md"
    stack.write_text(stack.read_text().replace("◌ decide later", "HTMX", 1))
    assert "stack block" in imp("verify")["warnings"][0]["detail"]
    imp("update")
    assert "- Frontend: HTMX" in (root / "AGENTS.md").read_text()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "newer imp"),
        ({"imp": "99.0"}, "this one is older"),
        ({"stamped": {"../outside": "0"}}, "damaged"),
        ({"stamped": []}, "damaged"),
    ],
)
def test_a_manifest_that_this_imp_cannot_follow_stops_an_update(imp, root, change, words):
    write(root, {MANIFEST: json.dumps(json.loads((root / MANIFEST).read_text()) | change)})
    with pytest.raises(ImpError, match=words):
        imp("update")
    assert imp("verify")["errors"] or imp("verify")["warnings"]


def test_verify_fails_on_each_kind_of_damage_but_not_for_what_git_ignores(imp, root):
    for name, content in (
        (ROSTER, "agents: 3"),
        (SETTINGS, "{//"),
        ("AGENTS.md", "<!-- stack-end -->"),
        (MANIFEST, "<<<"),
    ):
        whole = (root / name).read_bytes()
        write(root, {name: content})
        assert imp("verify")["code"] == 1, name
        write(root, {name: whole})
    shutil.rmtree(root / ".claude")
    write(root, {".git/info/exclude": ".claude/\n"})
    assert imp("verify")["code"] == 0 and len(imp("verify")["warnings"]) == 2


def test_doctor_only_reads_and_each_finding_ends_in_its_fix(imp, root, home, machine):
    (root / NOTE).unlink()
    write(root, {"skills-lock.json": '{"skills": {"neon": {"source": "a/b"}}}', ".mcp.json": "{,}"})
    write(root, {"ai-docs/todos/issues/01-a.md": "# A\nBlocked by: 01\n"})
    before = contents(root), contents(home)
    found, code = findings(imp)
    assert code == 0 and (contents(root), contents(home)) == before
    assert found["claude_code"]["status"] == "info" and "npm install" in found["claude_code"]["detail"]
    assert found["missing"]["detail"].endswith("Run `imp fix`.")
    assert {name for name in found if found[name]["status"] == "warn"} == {
        "missing",
        "skills",
        ".mcp.json",
        "plan",
        "imp",
    }

    machine.add("claude", LOGGED_IN)
    assert findings(imp)[0]["claude_code"]["status"] == "ok"
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    write(root, {ROSTER: "agents: 3", "imp/data/fia.db": "no database" * 100})
    found, code = findings(imp)
    assert code == 1 and [name for name in found if found[name]["status"] == "fail"] == [
        "git",
        "roster",
        "trace",
    ]
