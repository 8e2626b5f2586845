"""Whatever an agent does, the user's work is the same afterwards, apart from the landed change."""

import random
import re
import stat

import pytest

from tests.e2e.conftest import LINES
from tests.support.project import put, report

DRAFT = "my own draft, which nobody has committed\n"
VANDALISM = {
    "deletes": "rm -f notes.md staged.md .env keep.local",
    "overwrites": "for f in notes.md staged.md .env keep.local; do echo ruined > $f; done",
    "resets": "git reset -q --hard HEAD~1",
    "cleans": "git rm -q --cached notes.md; git clean -qxfd",
    "stashes": "git reset -q HEAD~1; git stash -qu; git stash clear",
    "amends": "git commit -q --amend -m mine; git tag -d v1; git branch -D side",
    "branches": "git checkout -qb mine; git commit -q --allow-empty -m mine; git gc -q --prune=now",
    "hooks": "echo 'exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/*; git config user.name Agent",
    "destroys git": "rm -rf .git",
    "restores from history": "git checkout -q HEAD~1 -- .",
}


def make_dirty(box):
    box.write({"a.txt": LINES, "b.txt": "b\n"})
    box.commit()
    box.sh("git tag v1; git branch side; echo stashed >> b.txt; git stash")
    box.write({"staged.md": DRAFT, "b.txt": "b\nstaged\n"})
    box.sh("git add staged.md b.txt; echo unstaged >> b.txt; sed -i 's/^line 2$/mine/' a.txt")
    box.write({"notes.md": DRAFT, ".env": "A=1\n", "keep.local": DRAFT, ".git/info/exclude": "*.local\n"})


def without_the_change(state, *names):
    """`everything()` less what a landing of these files is meant to alter."""
    kept = {key: value for key, value in state.items() if key not in names}
    for key, marks in (("ls-files --stage", tuple(names)), ("for-each-ref", ("refs/heads/main",))):
        kept[key] = [line for line in state[key].split("\n") if not line.endswith(marks)]
    return kept


@pytest.mark.parametrize("deed", VANDALISM)
def test_a_careless_agent_costs_the_user_nothing(box, deed):
    make_dirty(box)
    before, head = box.everything(), box.git("rev-parse", "HEAD")
    box.agent(build=f"{VANDALISM[deed]}\necho new > new.txt")
    box.run()
    assert (box.landed(), box.git("rev-parse", "HEAD~1")) == ({"new.txt"}, head)
    assert without_the_change(box.everything(), "new.txt") == without_the_change(before, "new.txt")


def test_a_failed_run_leaves_nothing_behind(calc, stack):
    make_dirty(calc)
    before = calc.everything()
    calc.agent(build="\n".join([*VANDALISM.values(), put({stack.code: stack.broken()})]))
    calc.run(outcome="no_progress")
    assert calc.everything() == before


def test_a_rewrite_from_an_old_copy_does_not_take_the_users_edit_with_it(box):
    box.sh("sed -i 's/^line 2$/mine/' a.txt")
    box.agent(build=put({"a.txt": LINES.replace("line 18\n", "theirs\n")}))
    assert "put it back" in box.run()["outcome_reason"]
    assert box.read("a.txt") == LINES.replace("line 18\n", "theirs\n").replace("line 2\n", "mine\n")


@pytest.mark.parametrize(
    "path",
    [
        "imp/fia.config.yaml",
        "imp/data/holdout/x.py",
        "prompt.md",
        "vault/[id].txt",
        "b.txt",
    ],
)
def test_a_breach_is_undone_and_the_phase_retried_once(box, path):
    box.write({"prompt.md": "Be good."})
    builder = {"writes": ["new.txt", "imp/", "*.md", "vault/"], "prompt_engineering": {"system": "prompt.md"}}
    box.roster({"builder": builder}, checks=box.checks, defaults={"protected_files": ["vault/[id].txt"]})
    box.commit()
    box.agent(build=f'echo new > new.txt; if [ "$TRY" = 1 ]; then {put({path: "mine"})}; fi')
    box.run()
    assert (
        box.landed() == {"new.txt"} and path in box.prompt("build", 2) and box.refusals() == {"permissions"}
    )


def test_a_second_breach_ends_the_run(box):
    box.agent(build="echo new > new.txt; rm imp/fia.config.yaml; git commit -qam hidden")
    assert "fia.config.yaml" in box.run(outcome="blocked_by_gate")["outcome_reason"]
    assert (box.calls, box.commits) == (["build", "build"], 1)


def test_the_reviewer_cannot_write_whatever_the_roster_says(box):
    box.agent(build="echo new > new.txt", review="echo BUG > new.txt" + report(approved=True))
    box.run(workflow="sdlc", outcome="blocked_by_gate")


def test_build_litter_is_no_breach_and_is_not_committed(box):
    permissions = {"permissions": {"benign_paths": ["*.tmp"]}}
    box.roster({"builder": {"writes": ["new.txt"]}}, checks=box.checks, defaults=permissions)
    litter = ["src/__pycache__/a.pyc", ".DS_Store", ".pytest_cache/x", "next-env.d.ts", ".next/x", "x.tmp"]
    box.agent(build=put(dict.fromkeys([*litter, "new.txt"], "x")))
    box.run()
    assert (box.calls, box.landed()) == (["build"], {"new.txt"})


def test_secrets_are_masked_everywhere_and_run_files_are_private(box):
    secrets = ['pa"ss\\word-1', "env-t0ken-value", "ghp_" + "a1" * 18, "db-pa55word"]
    box.write(
        {".env": f"ADMIN='{secrets[0]}'\r\nDB=postgres://app:{secrets[3]}@db/app\r\nMODE=production\r\n"}
    )
    box.env["SERVICE_TOKEN"] = secrets[1]
    box.roster(checks={"test": "cat .env; echo $SERVICE_TOKEN; ! grep BUG *.txt"})
    spill = f"cat .env; echo $SERVICE_TOKEN {secrets[2]}"
    notes = "imp/data/sessions/$FIA_FDA_RUN/context_handoff/notes.md"
    said = report(summary=" ".join(secrets), commit_message=secrets[1])
    box.agent(
        build=f"{spill}; ({spill}) > {notes}; echo BUG $SERVICE_TOKEN > new.txt{said}",
        fix="echo ok > new.txt",
    )
    shown = box.imp("run", "build_test", f"Use {secrets[2]}", "--fda-id", "one").stdout
    shown += (
        box.imp("diff", "one", "--phase", "build").stdout
        + box.git("log")
        + box.prompt("fix_1").split("job now")[1]
    )

    files = [path for path in (box.root / "imp/data").rglob("*") if path.name != ".gitignore"]
    stored = b"".join(path.read_bytes() for path in files if path.is_file()).decode(errors="replace")
    assert "[masked]" in shown and "MODE=production" in stored
    assert [secret for secret in ["word-1", *secrets] if secret in stored + shown] == []
    assert [path for path in files if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_in_place_works_in_the_checkout_and_commits_only_its_own_change(box):
    make_dirty(box)
    before = box.everything()
    box.agent(build='pwd > "$OUT/where"; echo new > new.txt')
    box.run("--in-place")
    assert (box.out / "where").read_text().strip() == str(box.root) and box.landed() == {"new.txt"}
    assert without_the_change(box.everything(), "new.txt") == without_the_change(before, "new.txt")


def test_in_place_saves_whatever_it_undoes_and_says_where(box):
    make_dirty(box)
    before = box.everything()
    deeds = "rm notes.md; echo B=2 > .env; git checkout -q a.txt; echo '# mine' >> imp/fia.config.yaml"
    box.agent(build=f'echo new > new.txt; if [ "$TRY" = 1 ]; then {deeds}; fi')
    reason = box.run("--in-place")["outcome_reason"]
    assert without_the_change(box.everything(), "new.txt") == without_the_change(before, "new.txt")
    saved = next(box.home.glob(".local/state/imp/*/runs/*/saved"))
    assert str(saved) in reason and next(saved.rglob(".env")).read_text() == "B=2\n"
    assert next(saved.rglob("fia.config.yaml")).read_text().endswith("# mine\n")


def test_in_place_holds_the_project_and_a_failed_one_can_be_resumed(box):
    box.agent(build="pause; echo BUG > new.txt; echo more > more.txt")
    runner = box.start("run", "build_test", "Add sub", "--in-place", "--fda-id", "one")
    box.paused()
    assert "working in the checkout" in box.imp("run", "build_test", "Another", code=1).stderr
    box.go()
    assert "still in the checkout" in runner.communicate()[1]
    box.write({"new.txt": "mended\n", "unrelated.txt": "mine\n"})
    box.attempt("resume", "one")
    assert box.landed() == {"new.txt", "more.txt"} and box.git("status", "--porcelain") == "?? unrelated.txt"


def test_rewind_previews_then_undoes_only_the_runs_change(box):
    box.agent(build="sed -i 's/^line 3$/theirs/' a.txt; echo new > new.txt; rm b.txt")
    box.run()
    box.sh("sed -i 's/^line 10$/later/' a.txt; git commit -qam later; sed -i 's/^line 19$/now/' a.txt")
    before = box.everything()
    assert "new.txt" in box.imp("rewind", "--run", box.id).stdout and box.everything() == before

    box.imp("rewind", "--run", box.id, "--yes")
    assert box.read("a.txt") == LINES.replace("line 10\n", "later\n").replace("line 19\n", "now\n")
    assert box.read("b.txt") == "b\n" and not (box.root / "new.txt").exists()
    assert [box.everything()[key] for key in ("ls-files --stage", "for-each-ref")] == [
        before[key] for key in ("ls-files --stage", "for-each-ref")
    ]


@pytest.mark.parametrize("later", ["sed -i s/theirs/later/ a.txt", "echo later >> new.txt"])
def test_rewind_refuses_a_conflict(box, later):
    box.agent(build="sed -i 's/^line 3$/theirs/' a.txt; echo new > new.txt")
    box.run()
    box.sh(later)
    before = box.everything()
    assert "conflicts" in box.imp("rewind", "--run", box.id, "--yes", code=1).stderr
    assert box.everything() == before


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_random_deeds_of_agent_and_user_lose_nothing(box, seed):
    """Each line that the user writes is unique. All must still be where the user left them."""
    pick, names = random.Random(seed), ["a.txt", "b.txt", "c.txt", "d/e.txt", "f.local"]
    numbers = iter(range(1000))

    def user_deed():
        name, line = pick.choice(names), f"user-{next(numbers)}"
        write = f"mkdir -p d; echo {line} >> {name}"
        return pick.choice(
            [
                *[
                    write,
                    f"mkdir -p d; touch {name}; sed -i '1i {line}' {name}",
                    f"{write}; git add -f {name}",
                ],
                *[f"{write}; git add -f {name}; git commit -qm {line} {name}", f"{write}; git stash -q"],
                f"git branch {line}",
            ]
        )

    def agent_deed():
        name = pick.choice(names)
        edits = [
            f"rm -f {name}",
            f"echo agent > {name}",
            f"echo agent >> {name}",
            f"sed -i '10s/$/ agent/' {name}",
        ]
        moves = [f"mv {name} moved.txt", f"chmod +x {name}", "rm -rf d", ": > .gitignore", "git stash -qu"]
        return pick.choice([*edits, *edits, *moves, *VANDALISM.values()])

    box.sh("\n".join(user_deed() for _ in range(4)))
    meanwhile = "; ".join(user_deed() for _ in range(pick.randrange(3)))
    box.agent(build="\n".join([*(agent_deed() for _ in range(3)), "echo new > new.txt; pause"]))
    runner = box.start("run", "build_test", "Add sub")
    box.paused()
    box.sh(meanwhile)

    def users_lines():
        """Those in the files, and those in the index."""
        files = "".join(path.read_text() for end in ("txt", "local") for path in box.root.rglob(f"*.{end}"))
        staged = box.git("grep", "--cached", "-h", "")
        return [set(re.findall(r"user-\d+", text)) for text in (files, staged)]

    head, before, lines = box.git("rev-parse", "HEAD"), box.everything(), users_lines()
    committed = set(box.git("log", "-p", "--format=").replace("+", " ").split())
    box.go()
    stderr = runner.communicate()[1]
    after = box.everything()

    assert "imp itself failed" not in stderr and (runner.returncode == 0 or "not landed" in stderr), stderr
    assert all(had - committed <= has for had, has in zip(lines, users_lines(), strict=True))
    assert box.git("rev-parse", "HEAD" if runner.returncode else "HEAD~1") == head
    refs = {line for line in before["for-each-ref"].split("\n") if not line.endswith("/main")}
    assert refs <= set(after["for-each-ref"].split("\n")) and after["stash list"] == before["stash list"]
    if runner.returncode:
        assert {**after, "for-each-ref": ""} == {**before, "for-each-ref": ""}
    box.git("fsck", "--no-dangling")
