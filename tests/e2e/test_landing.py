"""One commit that holds exactly the run's change, or a branch on which it waits."""

import os

import pytest

from tests.e2e.conftest import LINES
from tests.support.project import Sandbox, put, report

THEIRS = "sed -i 's/^line 18$/theirs/' a.txt"


def hook(box, name, script):
    box.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (box.root / ".git/hooks" / name).chmod(0o755)


def waits(box, *args, because):
    row = box.run(*args, outcome="not_landed")
    assert (
        because in row["outcome_reason"]
        and row["waiting_branch"] == f"imp/{box.id}"
        and row["status"] == "fail"
    )
    return row["waiting_branch"]


@pytest.mark.parametrize("line", [2, 17], ids=["far apart", "on the next line"])
def test_the_commit_has_the_runs_hunks_and_the_file_has_both(box, line):
    box.sh(f"sed -i 's/^line {line}$/staged/' a.txt; git add a.txt; sed -i 's/^line 6$/unstaged/' a.txt")
    box.agent(build=f"{THEIRS}; user \"sed -i 's/^line 10$/meanwhile/' a.txt\"")
    box.run()
    committed = LINES.replace("line 18\n", "theirs\n")
    staged = committed.replace(f"line {line}\n", "staged\n")
    assert box.git("show", "HEAD:a.txt") + "\n" == committed and box.git("show", ":a.txt") + "\n" == staged
    assert box.read("a.txt") == staged.replace("line 6\n", "unstaged\n").replace("line 10\n", "meanwhile\n")


def test_both_may_append_to_a_file(box):
    box.sh("echo mine >> b.txt")
    box.agent(build="echo theirs >> b.txt")
    box.run()
    assert (box.git("show", "HEAD:b.txt"), box.read("b.txt")) == ("b\ntheirs", "b\nmine\ntheirs\n")


def test_an_edited_untracked_file_is_committed_whole_and_rewinds_to_the_users(box):
    box.write({"draft.txt": LINES})
    box.agent(build="echo finished >> draft.txt")
    assert "holds all of it" in box.run(request="Finish draft.txt.")["outcome_reason"]
    assert box.landed() == {"draft.txt"} and box.git("status", "--porcelain") == ""
    box.imp("rewind", "--run", box.id, "--yes")
    assert box.read("draft.txt") == LINES


def test_a_replaced_untracked_file_waits_until_the_user_has_committed_theirs(box):
    box.write({"draft.txt": LINES})
    box.agent(build="echo other > draft.txt" + report(changed_files=["draft.txt"]))
    branch = waits(box, because="draft.txt")
    assert box.read("draft.txt") == LINES and box.landed(branch) == set()
    box.commit("Mine")
    box.attempt("land", box.id)
    assert box.read("draft.txt") == "other\n"


def test_a_branch_that_moved_is_tested_with_the_change(box):
    box.roster(checks={"test": 'ls *.txt >> "$OUT/seen"; ! test -e new.txt -a -e clash.txt'})
    box.commit()
    box.agent(build="echo x > more.txt; user 'echo x > fine.txt; git add .; git commit -qm fine'")
    box.run()
    assert (box.out / "seen").read_text().endswith("fine.txt\nmore.txt\n")
    assert box.git("log", "-2", "--format=%s") == "Add sub\nfine" and box.landed() == {"more.txt"}

    box.agent(build="echo x > new.txt; user 'echo x > clash.txt; git add .; git commit -qm clash'")
    waits(box, because="commits made meanwhile")
    box.attempt("land", box.id, outcome="not_landed")
    box.sh("git rm -q clash.txt; git commit -qm mended")
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt"} and box.git("branch", "--list", "imp/*") == ""


OBSTACLES = {
    "uncommitted work": ("sed -i 's/^line 18$/mine/' a.txt", "git checkout a.txt"),
    "commits made": ("sed -i 's/^line 18$/mine/' a.txt; git commit -qam mine", "git revert --no-edit HEAD"),
    "index.lock": ("touch .git/index.lock", "rm .git/index.lock"),
    "rebase": ("GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git rebase -qi --root", "git rebase --continue"),
    "left main": ("git checkout -qb other", "true"),
    "pre-commit": (
        "echo 'echo no; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/*",
        "rm .git/hooks/pre-commit",
    ),
    "commit-msg": (
        "echo 'exit 1' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg",
        "rm .git/hooks/commit-msg",
    ),
    "new.txt": ("echo mine > new.txt", "rm new.txt"),
    "stands where": ("mkdir new.txt; echo mine > new.txt/keep.local", "rm -r new.txt"),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_work_that_cannot_land_waits_and_lands_later(box, obstacle):
    box.agent(build=f"{THEIRS}; echo new > new.txt; pause")
    box.id, runner = "one", box.start("run", "build_test", "Add sub", "--fda-id", "one")
    box.paused()
    box.sh(OBSTACLES[obstacle][0])
    before = box.everything()
    box.go()
    assert obstacle in runner.communicate()[1] and runner.returncode == 1
    assert {**box.everything(), "for-each-ref": ""} == {**before, "for-each-ref": ""}
    assert box.landed("imp/one") == {"a.txt", "new.txt"}

    box.sh(OBSTACLES[obstacle][1])
    row = box.attempt("land", "one")
    assert (row["status"], row["waiting_branch"]) == ("success", None)
    assert box.calls == ["build", *["fix_message_1"] * (obstacle == "commit-msg")]
    assert box.landed() == {"a.txt", "new.txt"} and box.git("status", "--porcelain") == ""


def test_no_land_leaves_a_branch_that_discard_drops(box):
    box.write({"notes.md": "private"})
    before = box.everything()
    branch = waits(box, "--no-land", because="as you asked")
    assert box.git("diff", "--name-only", "main", branch) == "new.txt"
    box.imp("gc", "--days", "0")
    assert "+new" in box.imp("diff", box.id).stdout
    assert box.json("discard", box.id)["outcome"] == "discarded" and box.everything() == before
    assert "discarded" in box.imp("land", box.id, code=1).stderr


def test_the_users_commits_on_the_waiting_branch_are_kept_tested_and_landed(box):
    branch = waits(box, "--no-land", because="as you asked")
    box.sh(
        f"git checkout -q {branch}; echo BUG > mine.txt; git add .; git commit -qm mine; git checkout -q main"
    )
    tip = box.git("rev-parse", branch)
    box.imp("discard", box.id, code=1)
    box.attempt("land", box.id, outcome="not_landed")
    assert box.git("rev-parse", branch) == tip
    box.sh(f"git checkout -q {branch}; echo ok > mine.txt; git commit -qam ok; git checkout -q main")
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt", "mine.txt"}


def test_waiting_work_lands_without_its_checkpoints_and_not_twice(box):
    waits(box, "--no-land", because="as you asked")
    box.sh("rm -rf ~/.local/state/imp")
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt"}
    box.agent(build="echo more > more.txt")
    box.git("merge", waits(box, "--no-land", because="as you asked"))
    box.attempt("land", box.id)
    assert box.commits == 3


def test_hooks_run_on_the_commit_and_what_they_rewrite_is_tested(box):
    hook(
        box,
        "pre-commit",
        'git diff --cached --name-only >> "$OUT/staged"; sed -i s/new/NEW/ new.txt; git add new.txt',
    )
    hook(box, "commit-msg", 'echo "Ticket: 7" >> "$1"')
    hook(box, "post-commit", 'git log -1 --format=%s > "$OUT/after"')
    box.sh("echo mine >> b.txt; git add b.txt")
    box.run()
    assert (
        box.git("show", "HEAD:new.txt") == "NEW"
        and box.git("log", "-1", "--format=%b").count("Ticket: 7") == 1
    )
    assert set((box.out / "staged").read_text().split()) == {"new.txt"}
    assert (box.out / "after").read_text() == "Add sub\n"

    hook(box, "pre-commit", "echo BUG > more.txt; git add more.txt")
    box.agent(build="echo more > more.txt")
    assert "exited with 1" in box.run(outcome="no_progress")["outcome_reason"]


def test_a_hook_also_judges_an_in_place_run(box):
    hook(box, "pre-commit", "false")
    waits(box, "--in-place", because="pre-commit")
    hook(box, "pre-commit", "true")
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt"} and box.git("status", "--porcelain") == ""


def test_an_edit_that_git_was_told_to_overlook_survives(box):
    box.sh("git update-index --assume-unchanged a.txt; sed -i 's/^line 2$/mine/' a.txt")
    box.agent(build=THEIRS)
    box.run()
    assert "mine" in box.read("a.txt") and "theirs" in box.read("a.txt") and "mine" not in box.git("show")


def test_a_repository_without_a_commit(empty):
    empty.write({"stub.txt": "todo\n", "notes.md": "mine\n"})
    empty.roster(checks={"test": True})
    empty.agent(build="echo done > stub.txt; echo new > new.txt" + report(changed_files=["stub.txt"]))
    empty.run()
    assert (empty.commits, empty.landed(), empty.read("notes.md")) == (1, {"stub.txt", "new.txt"}, "mine\n")


def test_a_project_in_a_monorepos_subfolder(tmp_path, home):
    box = Sandbox(tmp_path, home, "apps/my [web]")
    box.write({"../../shared.txt": "shared\n", "a.txt": "a\n"})
    box.roster(
        {"builder": {"writes": ["*.txt"]}}, checks={"test": "grep shared ../../shared.txt && test -f a.txt"}
    )
    box.commit()
    box.agent(
        build='echo new > new.txt; [ "$TRY" = 2 ] || echo x > ../../shared.txt'
        + report(changed_files=["new.txt"])
    )
    box.run()
    assert box.landed() == {"apps/my [web]/new.txt"} and box.git("status", "--porcelain") == ""


def test_a_linked_worktree(box):
    main = box.root
    box.git("worktree", "add", "-q", "-b", "feature", "../linked")
    box.root = main.parent / "linked"
    box.run()
    assert box.landed("feature") == {"new.txt"} and box.git("rev-list", "--count", "main") == "1"
    assert not (main / "new.txt").exists() and box.git("status", "--porcelain") == ""


def test_a_detached_head(box):
    box.git("checkout", "-q", "--detach")
    box.run()
    assert (box.landed(), box.git("branch", "--show-current"), box.git("rev-list", "--count", "main")) == (
        {"new.txt"},
        "",
        "1",
    )


def test_renames_links_modes_and_odd_names(box):
    odd = ["café ñ.txt", "two\nlines.txt", "[id]*.txt", "-dash", ":(top)x", os.fsdecode(b"latin\xe9")]
    box.write({"i.txt": "not a glob match\n", "folder/x": "x", "script": "x"})
    box.commit()
    box.sh("sed -i 's/^line 2$/mine/' a.txt; echo mine >> i.txt")
    names = put(dict.fromkeys(odd[:-1], "x")) + "\nprintf x > \"$(printf 'latin\\351')\""
    box.agent(
        build="mv a.txt z.txt; chmod +x script; rm -r folder; ln -s z.txt folder\n"
        f"rm b.txt; mkdir b.txt; touch b.txt/in\n{names}"
    )
    box.run()
    assert box.landed() == {*odd, "a.txt", "z.txt", "script", "folder", "folder/x", "b.txt", "b.txt/in"}
    assert box.git("show", "HEAD:z.txt") + "\n" == LINES and "mine" in box.read("z.txt")
    assert os.readlink(box.root / "folder") == "z.txt" and os.access(box.root / "script", os.X_OK)
    assert box.git("status", "--porcelain").split("\n") == [" M i.txt", " M z.txt"]
    assert len(box.json("diff", box.id)["files"]) == 13 and box.imp("diff", box.id, "--stat")


def test_a_file_that_the_user_renamed_meanwhile_gets_the_change(box):
    box.agent(build=f"{THEIRS}; user 'git mv a.txt z.txt'")
    box.run()
    assert "theirs" in box.read("z.txt") and box.git("status", "--porcelain") == "R  a.txt -> z.txt"


def test_line_endings_follow_the_repositorys_settings(box):
    box.sh("git config core.autocrlf true; rm b.txt; git checkout -q b.txt")
    box.agent(build="printf 'more\\r\\n' >> b.txt")
    box.run()
    assert (box.git("show", "HEAD:b.txt"), box.read("b.txt")) == ("b\nmore", "b\r\nmore\r\n")
