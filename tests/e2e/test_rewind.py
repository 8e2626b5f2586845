"""A run's checkpoints, and going back to one."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.project import put

pytestmark = pytest.mark.slow


def names(box):
    return [each["name"] for each in box.json("rewind", "--run", box.id, "--list")["checkpoints"]]


def test_a_landed_run_goes_back_to_a_checkpoint_and_later_work_stays(box):
    box.env["ENGINEER_NAME"] = "Night shift"
    box.roster(checks={"test": "! grep -q BUG new.txt"})
    box.commit().agent(
        build=put({"new.txt": "BUG\n", "same.txt": "first\n"})
        + "\nuser 'echo x > theirs; git add .; git commit -m x'",
        fix=put({"new.txt": "sound\n", "extra.txt": "extra\n"}),
    )
    assert box.run()["engineer"] == "Night shift"
    box.write({"same.txt": "mine\n"})
    assert names(box) == ["start", "build", "fix_1"] and "start, build, fix_1" in box.imp("rewind").stdout
    assert "It has start, build, fix_1" in box.imp("rewind", "--run", box.id, "--to", "plan", code=2).stderr

    before = box.everything()
    shown = box.json("rewind", "--run", box.id, "--to", "1", "--yes", "--dry-run")
    assert [file["path"] for file in shown["files"]] == [
        "extra.txt",
        "new.txt",
    ] and box.everything() == before
    box.imp("rewind", "--run", box.id, "--to", "build", "--yes")
    assert (box.read("new.txt"), box.read("same.txt"), box.read("theirs")) == ("BUG\n", "mine\n", "x\n")
    assert not (box.root / "extra.txt").exists() and box.git("diff", "--cached") == ""


def test_a_failed_run_goes_back_and_forth_in_its_own_files_and_resumes_from_there(box):
    box.roster(checks={"test": "! grep -q BUG new.txt"}, stop={"attempt_cap": 1})
    box.commit().agent(build=put({"new.txt": "BUG\n"}), fix=put({"new.txt": "BUG BUG\n", "mess.txt": "x\n"}))
    box.run(outcome="attempt_cap")
    box.imp("shell", box.id, "--", "sh", "-c", "echo mine > hand.txt")
    assert "--list" in box.imp("rewind", "--run", box.id, code=1).stderr

    def files_at(checkpoint):
        box.imp("rewind", "--run", box.id, "--to", checkpoint, "--yes")
        return [file["path"] for file in box.json("diff", box.id)["files"]]

    assert files_at("build") == ["new.txt"] and names(box) == ["start", "build", "fix_1", "edit_1"]
    assert files_at("edit_1") == ["hand.txt", "mess.txt", "new.txt"]
    assert files_at("build") == ["new.txt"] and box.git("status", "--short") == ""
    box.agent(fix=put({"new.txt": "sound\n"}))
    box.attempt("resume", box.id)
    assert box.landed() == {"new.txt"}


def test_the_checkpoints_of_a_run_of_impactus_are_its_commits(box):
    box.run()
    made = [box.git("rev-parse", "HEAD")]
    box.write({"docs.md": "Docs\n"})
    made.append(box.commit("Document it").git("rev-parse", "HEAD"))
    with closing(sqlite3.connect(box.root / "imp/data/fia.db")) as trace, trace:
        trace.execute("UPDATE sessions SET commit_sha = NULL")
        trace.execute("UPDATE phases SET tree_before = NULL, tree_after = NULL")
        trace.execute("DELETE FROM events WHERE type = 'log'")
        logs = [(sha, box.id, json.dumps({"sha": sha[:7]})) for sha in made]
        trace.executemany(
            "INSERT INTO events (event_id, fda_id, type, payload_json) VALUES (?, ?, 'log', ?)", logs
        )
    assert names(box) == ["start", made[0][:7], made[1][:7]]
    box.imp("rewind", "--run", box.id, "--to", made[0], "--yes")
    assert box.git("status", "--short") == " D docs.md"
