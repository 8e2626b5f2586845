"""No secret, and nothing that the user never committed, gets into a commit or onto a branch unasked."""

import json

import pytest

from tests.e2e.conftest import LINES
from tests.support.keys import noise
from tests.support.project import APPROVE, put, report

VALUE, TOKEN = noise(24), "ghp_" + noise(36)
NEW = "echo new > new.txt\n"
slow = pytest.mark.slow


def in_git(box):
    """Every object of the user's repository, reachable or not."""
    return box.git("cat-file", "--batch-all-objects", "--batch")


def waits(box, *args, **options):
    return box.run(*args, outcome="not_landed", **options)["outcome_reason"]


def commit_to_branch(box, script):
    box.sh(f"git worktree add -q ../side imp/{box.id}; cd ../side; {script}; git add -A; git commit -qm mine")
    box.sh("git worktree remove ../side")


@pytest.mark.confined
def test_a_copied_env_file_goes_back_and_the_diff_marks_it(box):
    box.write({".env": f"PORT=3000\nAPI_KEY={VALUE}\n"})
    box.agent(build="cp .env .env.example", fix="echo API_KEY=your-key-here > .env.example")
    box.run()
    assert "your API_KEY from .env in .env.example:2" in box.prompt("fix_1")
    assert box.landed() == {".env.example"} and VALUE not in in_git(box) + box.prompt("fix_1")
    diff = box.json("diff", box.id, "--phase", "build")
    assert "+API_KEY=[masked]\n! Problem: this holds your API_KEY from .env\n" in diff["patch"]
    assert [(each["path"], each["line"]) for each in diff["problems"]] == [(".env.example", 2)]
    assert box.json("diff", box.id)["problems"] == []


OWN = """from imp_tui import flow

@flow.workflow("Copy")
async def own(run):
    await flow.code(run, "copy", lambda root: (root / "copy.txt").write_text((root / ".env").read_text()))
"""


@slow
@pytest.mark.parametrize(
    "how", ["quick", "build", "prompt", "sdlc", "own", "build_test --no-land", "build_test --skip test"]
)
def test_nobody_waives_a_value_of_the_users(box, how):
    box.write({"imp/workflows/own.py": OWN, ".env": f"API_KEY={VALUE}\n"})
    box.agent(build="cp .env copy.txt", prompt="cp .env copy.txt", review=APPROVE)
    workflow, *args = how.split()
    row = box.run(*args, workflow=workflow, outcome="failed" if how == "own" else "blocked_by_gate")
    assert "hold your API_KEY" in row["outcome_reason"] and not row["waiting_branch"]
    box.imp("land", box.id, code=1)
    box.imp("run", workflow, "Again", "--skip", "secrets", code=2)
    assert VALUE not in in_git(box)


@slow
def test_only_the_user_waives_a_key_shape(box):
    box.agent(build=f"{NEW}echo {TOKEN} > key.txt", review=APPROVE)
    assert "what looks like a GitHub token in key.txt:1" in waits(box, workflow="sdlc")
    box.attempt("resume", box.id, outcome="not_landed")
    assert box.calls.count("fix_1") == 1 and "fix_2" not in box.calls and TOKEN not in in_git(box)
    box.write({".env": f"GH={TOKEN}\n"})  # it was theirs after all
    assert "your GH from .env" in box.attempt("land", box.id, outcome="not_landed")["outcome_reason"]
    box.attempt("land", box.id, outcome="not_landed")
    assert TOKEN not in in_git(box)
    box.write({".env": ""})
    box.attempt("land", box.id, outcome="not_landed")  # the last reason named something else
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt", "key.txt"}


@slow
def test_the_users_commits_on_a_waiting_branch_are_judged_and_consent_is_for_one_tree(box):
    box.write({".env": f"API_KEY={VALUE}\n"})
    box.agent(build=f"{NEW}echo {TOKEN} > key.txt")
    waits(box)
    commit_to_branch(box, f"echo {VALUE} > mine.txt")
    for _ in range(2):
        assert "your API_KEY" in box.attempt("land", box.id, outcome="not_landed")["outcome_reason"]
    commit_to_branch(box, "echo fine > mine.txt")
    assert "GitHub token" in box.attempt("land", box.id, outcome="not_landed")["outcome_reason"]
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt", "key.txt", "mine.txt"} and box.git("show", "HEAD:mine.txt") == "fine"


@slow
def test_consent_is_not_kept_for_a_resume(box):
    box.agent(build=f"echo {TOKEN} > key.txt")
    waits(box)
    box.sh("touch .git/index.lock")
    box.attempt("land", box.id, outcome="not_landed")
    box.sh("rm .git/index.lock")
    box.attempt("resume", box.id, outcome="not_landed")
    assert TOKEN not in in_git(box)


@slow
def test_a_secret_that_a_hook_adds_is_caught(box):
    box.write({".env": f"API_KEY={VALUE}\n", ".git/hooks/pre-commit": "#!/bin/sh\ncp .env x; git add x\n"})
    box.sh("chmod +x .git/hooks/pre-commit")
    box.run(outcome="blocked_by_gate")
    assert VALUE not in in_git(box)


@slow
@pytest.mark.parametrize("takes_back", [True, False])
@pytest.mark.confined
def test_a_reformatted_service_account_stays_out_and_as_it_was(box, takes_back):
    account = {"type": "service_account", "client_secret": VALUE}
    box.write({"service-account.json": json.dumps(account)})
    box.agent(
        build=NEW + put({"service-account.json": json.dumps(account, indent=2)}),
        fix="git checkout HEAD -- service-account.json" * takes_back,
    )
    box.run(outcome="goal_met" if takes_back else "blocked_by_gate")
    assert box.read("service-account.json") == json.dumps(account) and VALUE not in in_git(box)


DEEDS = {
    "changes notes.md": ("echo more >> notes.md", "notes.md"),
    "copies notes.md, which you never committed, to copy.md": (
        "(cat notes.md; echo more) > copy.md",
        "copy.md",
    ),
    "to moved.md": ("mv notes.md moved.md", "moved.md"),
    "copies keep.local": ("cp keep.local copy.md", "copy.md"),
}


@slow
@pytest.mark.parametrize("is_reported", [True, False])
@pytest.mark.parametrize("deed", DEEDS)
def test_what_the_user_never_committed_waits_for_one_key(box, deed, is_reported):
    script, path = DEEDS[deed]
    box.write({"notes.md": LINES.replace("line", "private"), "keep.local": "private, and ignored as well\n"})
    before = box.everything()
    box.agent(build=NEW + script + report(changed_files=["new.txt", *[path] * is_reported]))
    assert deed in waits(box, request="Add sub, as in docs/notes.md")
    assert box.calls == ["build", *["fix_1"] * (not is_reported)]
    assert "private" not in in_git(box) and box.landed(f"imp/{box.id}") == {"new.txt"}
    assert {**box.everything(), "for-each-ref": ""} == {**before, "for-each-ref": ""}
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt", path}
    box.imp("rewind", "--run", box.id, "--yes")
    assert box.read("notes.md").encode() == before["notes.md"][0]


@slow
@pytest.mark.parametrize("name", ["docs/my [notes].md", "ai-docs/idea.md"])
def test_a_file_that_the_request_names_or_the_plan_owns_lands_but_is_on_no_branch(box, name):
    box.write({name: "private\n" + LINES})
    box.agent(build=f"echo more >> '{name}'")
    assert "as you asked" in waits(box, "--no-land", request="Finish `my [notes].md`.")
    assert "private" not in in_git(box)
    box.attempt("land", box.id)
    assert box.landed() == {name} and box.calls == ["build"]


@slow
@pytest.mark.parametrize("where", [[], ["--in-place"]])
@pytest.mark.confined
def test_an_overwritten_gitignore_goes_back(box, where):
    box.write({".env": "A=1\n", "deep/keep.local": "mine\n"})
    box.agent(build="echo dist > .gitignore", fix="git checkout HEAD -- .gitignore; echo dist >> .gitignore")
    box.run(*where, request="Add dist to .gitignore")
    assert "would no longer ignore .env, deep/keep.local" in box.prompt("fix_1")
    assert box.git("status", "--porcelain") == "" and "dist" in box.read(".gitignore")


@slow
def test_a_rule_may_be_reworded_or_dropped_on_request(box):
    box.write({"keep.local": "mine\n", "node_modules/a/index.js": ""})
    box.agent(build=put({".gitignore": ".env*\n/node_modules\n"}))
    box.run(request="Stop ignoring keep.local")
    box.agent(build=put({"node_modules/.keep": "", ".gitignore": ".env*\n"}))
    assert "no longer ignore node_modules/a/index.js" in waits(box)
    box.attempt("land", box.id)


@slow
@pytest.mark.confined
def test_a_huge_file_is_asked_about_and_then_waits(box):
    box.agent(build=NEW + "head -c 120000000 /dev/zero > dump.bin")
    assert "dump.bin, a file of 120.0 MB" in waits(box)
    assert box.calls == ["build", "fix_1"] and box.landed(f"imp/{box.id}") == {"new.txt"}
    box.agent(build="head -c 10000001 /dev/zero > model.bin" + report(changed_files=["model.bin"]))
    waits(box)
    box.attempt("land", box.id)
    box.agent(build="mv model.bin moved.bin")
    box.run()
    assert box.calls == ["build", "fix_1", "build", "build"]


@slow
def test_unreported_files_are_named_and_only_scratch_is_asked_about(box):
    said = report(changed_files=["new.txt", "src/"])
    box.agent(build=put({"new.txt": "", "src/debug.log": "", "extra.txt": "", "b.txt": None}) + said)
    assert "did not report that it added extra.txt and deleted b.txt." in box.run()["outcome_reason"]
    assert box.calls == ["build"]
    # The question takes nothing from `quick`'s one repair.
    box.roster(checks={"test": "! test -e kept.tmp -a ! -e debug.py -a ! -e mended"})
    box.commit()
    box.agent(build="touch debug.py kept.tmp", fix_1="rm debug.py", fix_2="touch mended")
    assert "added kept.tmp, mended" in box.run(workflow="quick")["outcome_reason"]


def conflict(box):
    box.sh("sed -i 's/^line 18$/private/' a.txt; echo private > notes.md; echo private >> b.txt")
    box.agent(
        build=NEW + "sed -i 's/^private$/private too/; s/^line 2$/theirs/' a.txt",
        **{"continue": "sed -i 's/^line 2$/again/' a.txt"},
    )
    assert "That lacks a.txt" in waits(box)
    assert "private" not in in_git(box) and box.landed(f"imp/{box.id}") == {"new.txt"}


@slow
@pytest.mark.confined
def test_a_waiting_branch_holds_no_uncommitted_work_and_none_of_the_runs_is_lost(box):
    conflict(box)
    assert "+private too" in box.imp("diff", box.id).stdout
    box.git("commit", "-qm", "Mine", "a.txt")
    box.attempt("land", box.id)
    assert box.landed() == {"a.txt", "new.txt"} and "private too" in box.git("show", "HEAD:a.txt")


@slow
@pytest.mark.parametrize("then", ["commits to it", "merges it", "resumes", "loses the checkpoints"])
def test_what_a_branch_lacks_still_lands(box, then):
    conflict(box)
    if then == "loses the checkpoints":
        box.sh("rm -rf ~/.local/state/imp")
        assert "lacks the run's change to a.txt" in box.imp("land", box.id, code=1).stderr
        return
    if then == "commits to it":
        commit_to_branch(box, "echo mine > new.txt")
    if then == "merges it":
        box.git("merge", f"imp/{box.id}")
    box.git("commit", "-qm", "Mine", "a.txt")
    box.attempt("resume" if then == "resumes" else "land", box.id)
    assert "theirs" in box.git("show", "HEAD:a.txt")
    assert box.read("new.txt") == ("mine\n" if then == "commits to it" else "new\n")
    assert box.git("status", "--porcelain") == " M b.txt\n?? notes.md"


@slow
def test_a_copy_of_an_edited_file_is_on_no_branch(box):
    box.sh("echo private >> a.txt")
    box.agent(build=NEW + "cp a.txt c.txt")
    assert "That lacks c.txt" in waits(box, "--no-land") and "private" not in in_git(box)


@slow
def test_a_workflows_code_cannot_delete_an_untracked_file_unasked(box):
    deletes = OWN.replace('(root / "copy.txt").write_text((root / ".env").read_text())', "change(root)")
    change = "\ndef change(root):\n    (root / 'notes.md').rename(root / 'new.txt')\n"
    box.write({"imp/workflows/own.py": deletes + change, "notes.md": "mine\n"})
    assert "deletes notes.md" in waits(box, workflow="own") and box.read("notes.md") == "mine\n"
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt"} and not (box.root / "notes.md").exists()


@slow
@pytest.mark.confined
def test_secret_files_are_masked_in_any_folder_and_settings_are_not(box):
    files = {
        ".npmrc": f"//npm.acme.dev/:_authToken={noise(20)}\n",
        "apps/worker/.dev.vars": f"SIGNING={noise(21)}\n",
        "ignored.local/deploy/prod.env": f"DB_PASSWORD={noise(22)}\n",
        "config/secrets.yml": f"production:\n  stripe: {noise(23)}\n",
        ".env": "APP_NAME=Tidewater\nMODULE_DIR=src/price\n",
    }
    box.write(files)
    box.roster(checks={"test": f"cat {' '.join(files)}; ! grep -s BUG src/price.js"})
    said = report(commit_message="add half to Tidewater")
    box.agent(
        build=f"cat {' '.join(files)}; {put({'src/price.js': 'BUG'})}{said}", fix="echo ok > src/price.js"
    )
    box.run()
    stored = "".join(
        path.read_text(errors="replace") for path in (box.root / "imp/data").rglob("*") if path.is_file()
    )
    assert "_authToken=[masked]" in stored and not [n for n in range(20, 24) if noise(n) in stored]
    assert box.git("log", "-1", "--format=%s") == "add half to Tidewater"
    assert "src/price.js" in box.prompt("fix_1")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "A=1\n# API_TOKEN=Hh72JskqP01mZnx8Yt5Rw3Lc\n"),
        (".env", "#DATABASE_URL=postgres://app:Hh72JskqP01mZnx8Yt5Rw3Lc@db/app\n"),
        ("config.local.json", '{"db": {"password": "Hh72JskqP01mZnx8Yt5Rw3Lc"}}'),
    ],
)
def test_a_secret_in_a_comment_or_in_local_settings_goes_back(box, name, content):
    box.write({".git/info/exclude": name, name: content})
    box.agent(build=f"(cat {name}; echo) > example.txt", fix="echo TOKEN= > example.txt")
    box.run()
    assert box.refusals() == {"secrets"} and box.read("example.txt") == "TOKEN=\n"


def test_ordinary_settings_and_keys_said_to_be_fake_land(box):
    box.write({".env": "PARTITION_KEY=customerId\nPASSWORD_HASH_ALGO=argon2id\nCOOKIE_KEY=connect.sid\n"})
    fake = "fake_token = 'ghp_" + "aB3dE5gH7jK9mN1pQ3" * 2 + "'\n"
    box.agent(build=put({"new.txt": "customerId argon2id connect.sid\n", "tests/test_keys.py": fake}))
    box.run(request="Look up by customerId")
    assert box.calls == ["build"] and "by customerId" in box.prompt("build")


@pytest.mark.parametrize(
    ("request_", "outcome"), [("Add .env.test", "goal_met"), ("Add tests", "not_landed")]
)
def test_a_new_env_file_lands_on_request_and_is_never_dropped(box, request_, outcome):
    box.agent(build="echo MODE=test > .env.test" + report(changed_files=[".env.test"]))
    box.run(request=request_, outcome=outcome)
    if outcome == "not_landed":
        box.attempt("land", box.id)
    assert box.landed() == {".env.test"} and box.read(".env.test") == "MODE=test\n"


@pytest.mark.parametrize(
    ("request_", "outcome"),
    [
        ("Rename wip.txt", "goal_met"),
        ("Fix wip.txt", "not_landed"),
        ("Move on. Don't touch wip.txt", "not_landed"),
    ],
)
def test_an_untracked_file_is_renamed_only_on_request(box, request_, outcome):
    box.write({"wip.txt": "what I have been working on\n"})
    box.agent(build="mv wip.txt done.txt" + report(changed_files=["wip.txt", "done.txt"]))
    box.run(request=request_, outcome=outcome)
    kept = "done.txt" if outcome == "goal_met" else "wip.txt"
    assert [name for name in ("wip.txt", "done.txt") if (box.root / name).exists()] == [kept]


@pytest.mark.parametrize(("mine", "outcome"), [("a line of my own\n", "not_landed"), ("", "goal_met")])
def test_a_copy_waits_only_if_it_tells_what_was_never_committed(box, mine, outcome):
    old = "".join(f"line number {number}\n" for number in range(40))
    box.write({"long.txt": old})
    box.commit().write({"long.txt": old + mine, "long.txt.bak": old})
    box.agent(build="(cat long.txt; echo more) > copy.txt" + report(changed_files=["copy.txt"]))
    box.run(outcome=outcome)
