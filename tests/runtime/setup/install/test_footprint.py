"""How much an install writes, for which engines, and what git then sees."""

import hashlib
import json
import subprocess

import pytest

from runtime.base.errors import ImpError
from runtime.project import ROSTER
from runtime.setup.install import actions
from runtime.setup.install.places import MANIFEST
from tests.support.machine import LOGGED_IN, contents, write

THREE = {".gitignore", "imp/.gitignore", ROSTER}
CLEAN = {"ok": True, "errors": [], "warnings": [], "code": 0}
CODE = {"main.c": "int main() {}\n", ".gitignore": "build/\n"}


def git(*args):
    return subprocess.run(["git", *args], check=True, capture_output=True, text=True).stdout


def uncommitted():
    return {line[3:] for line in git("status", "--porcelain", "--untracked-files").splitlines()}


def committed():
    return set(git("show", "--format=", "--name-only", "--no-renames").split())


def tops(paths):
    return {path.partition("/")[0] for path in paths} - {".gitignore", "imp"}


@pytest.fixture(autouse=True)
def repository(root, home, machine):
    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    git("init", "-q")


@pytest.fixture
def existing(root, repository):
    write(root, CODE)
    git("add", "-A")
    git("commit", "-qm", "Start")


def test_an_existing_project_gets_three_files_and_every_command_leaves_it_so(imp, root, existing, machine):
    machine.add("claude", LOGGED_IN)
    done = imp("init", "-y")
    assert set(done["written"]) == uncommitted() == THREE and done["harness"] is None
    assert imp("init", "-y")["written"] == imp("update")["updated"] == imp("fix")["pending"] == []
    assert imp("verify") == CLEAN and imp("doctor")["ok"]

    (root / "imp/.gitignore").unlink()
    assert imp("verify")["code"] == 1 and imp("fix", "-y")["restored"] == ["imp/.gitignore"]
    assert uncommitted() == THREE


def test_a_stack_that_is_asked_for_is_written_without_the_harness(imp, existing):
    assert set(imp("init", "-y", "--stack", "deploy=vercel")["written"]) == {*THREE, "ai-docs/stack.md"}


def test_the_harness_comes_for_the_engines_named_and_more_can_follow(imp, existing, machine):
    machine.add("claude", LOGGED_IN)
    assert tops(imp("init", "-y", "--harness", "pi")["written"]) == {".pi", "AGENTS.md", "ai-docs"}
    assert imp("verify") == CLEAN and imp("update")["updated"] == []
    done = imp("init", "-y", "--harness", "Claude")
    assert tops(done["written"]) == {".claude", "CLAUDE.md"} and done["harness"] == ["pi", "claude_code"]
    done = imp("init", "-y", "--harness", "none")
    assert done["written"] == [] and "takes nothing away" in done["warnings"][0]


@pytest.mark.parametrize(
    ("flags", "harness"),
    [([], ["claude_code"]), (["--engine", "pi"], ["pi"]), (["--harness", "none"], None)],
)
def test_a_new_project_gets_it_for_the_engines_named_or_found(imp, root, machine, flags, harness):
    write(root, {"README.md": "# Shop\n", "LICENSE": "MIT\n"})
    machine.add("claude", LOGGED_IN)
    assert imp("init", "-y", *flags)["harness"] == harness
    assert [(root / top).exists() for top in (".claude", ".pi")] == [
        engine in (harness or ()) for engine in ("claude_code", "pi")
    ]
    machine.add("pi", "echo No models available.")
    assert imp("init", "-y")["written"] == []


def test_a_lost_manifest_is_noticed_and_written_again(imp, root, existing):
    imp("init", "-y", "--harness", "pi")
    whole = contents(root, "imp/data")
    (root / MANIFEST).unlink()
    assert MANIFEST in imp("verify")["errors"][0]["detail"]
    with pytest.raises(ImpError, match="is gone"):
        imp("update")
    assert imp("init", "-y")["written"] == [MANIFEST] and contents(root, "imp/data") == whole


def test_a_project_that_0_1_1_set_up_keeps_its_harness(imp, root, existing, harness):
    imp("init", "-y", "--harness", "all")
    note, bug = ".pi/prompts/note.md", ".claude/commands/bug.md"
    manifest = json.loads((root / MANIFEST).read_text())
    del manifest["harness"]
    for path, text in harness.files.items():
        manifest["stamped"][path] = hashlib.sha256(text.strip().encode()).hexdigest()[:16]
    names = ("sessions/", "fia.db*", "backups/", "telemetry/", ".fda.lock", "fia-stop")
    rules = "# imp: the trace and each run's files\n" + "".join(f"imp/data/{name}\n" for name in names)
    write(root, {MANIFEST: json.dumps(manifest), ".gitignore": rules, bug: "My own way."})
    (root / "imp/.gitignore").unlink()
    harness.files[note] = "A newer note."

    assert imp("verify")["code"] == imp("fix")["code"] == 0
    assert {each["name"] for each in imp("verify")["warnings"]} == {"outdated", ".gitignore"}
    done = imp("update")
    assert set(done["updated"]) == {note, ".gitignore", "imp/.gitignore"} and done["edited"] == [bug]
    assert imp("verify") == CLEAN and {ROSTER, MANIFEST, *harness.files} <= uncommitted()


def test_git_sees_what_is_to_be_committed_and_nothing_else_that_imp_writes(imp, root, existing):
    imp("init", "-y")
    kept = {"imp/data/holdout/1-a.mjs", "imp/data/prompt_engineering/scout/user.md", "imp/workflows/a.py"}
    others = {"imp/data/sessions/a/run.json", "imp/data/of-a-later-imp.json", "imp/reports/a.html"}
    write(root, dict.fromkeys(kept | others, "x"))
    assert uncommitted() == THREE | kept


def test_data_that_the_roster_moves_is_ignored_without_its_neighbours(imp, root, existing):
    write(root, {ROSTER: "defaults: {data_dir: var}\n", "var/sessions/a/run.json": "", "var/mine": ""})
    imp("init", "-y")
    assert uncommitted() == {*THREE, "var/mine"}


def test_what_the_user_kept_out_of_git_stays_out(imp, root, existing):
    write(root, {".git/info/exclude": "*.config.yaml\nholdout/\n", "imp/data/holdout/1-a.mjs": ""})
    imp("init", "-y")
    imp("update")
    assert uncommitted() == THREE - {ROSTER}


def test_the_commit_holds_imps_files_and_none_of_the_users_work(imp, root, existing):
    write(root, {"main.c": "staged", "new.c": "untracked", "AGENTS.md": "Not ready to share.\n"})
    git("add", "main.c")
    done = imp("init", "-y", "--harness", "pi", "--commit")
    assert committed() == set(done["written"]) - {"AGENTS.md"}
    assert git("status", "--porcelain") == "M  main.c\n?? AGENTS.md\n?? new.c\n"
    assert "uncommitted work in AGENTS.md" in " ".join(done["warnings"])
    assert imp("init", "-y", "--commit")["commands"] == []


def test_the_commit_takes_in_moved_files_and_those_written_before_a_break(imp, root, monkeypatch):
    write(root, CODE | {".claude/commands/old.md": "Old.\n", ".pi/prompts/note.md": "Old.\n"})
    git("add", "-A")
    git("commit", "-qm", "Start")
    write_whole = actions.write_whole

    def full_disk(path, content):
        if path.name == "goal.md":
            raise OSError(28, "No space left on device")
        write_whole(path, content)

    with monkeypatch.context() as patch, pytest.raises(ImpError, match="No space"):
        patch.setattr(actions, "write_whole", full_disk)
        imp("init", "-y", "--agent-files", "replace", "--commit")
    imp("init", "-y")
    assert not uncommitted() and {".claude/commands/old.md", ".pi/prompts/note.md", *THREE} <= committed()


def test_a_new_folder_gets_its_first_commit(imp, tmp_path):
    done = imp("init", str(tmp_path / "new"), "-y", "--commit")
    assert set(git("-C", tmp_path / "new", "ls-tree", "-r", "--name-only", "HEAD").split()) == {
        *done["written"]
    }


def test_a_hook_that_refuses_the_commit_is_quoted_and_nothing_stays_staged(imp, root, existing):
    write(root, {".git/hooks/pre-commit": "#!/bin/sh\necho not on this branch; exit 1\n"})
    (root / ".git/hooks/pre-commit").chmod(0o755)
    done = imp("init", "-y", "--commit")
    assert done["code"] == 0 and "Nothing was committed: not on this branch." in done["warnings"][0]
    assert uncommitted() == THREE and not git("diff", "--cached")
