"""`imp review`, and the default that `landing.mode` sets."""

import pytest

from tests.support.project import put

LONG = "".join(f"line {number}\r\n" for number in range(1, 31)) + "end"


@pytest.mark.slow
def test_hunks_of_a_renamed_file_and_a_deletion_are_dropped(box):
    box.write({"old é.txt": LONG, "gone.txt": "Keep me\n", "other.txt": "1\n"})
    box.roster(checks={"test": "true"}, landing={"mode": "review"})
    edited = LONG.replace("line 2\r\n", "").replace("line 20\r", "twenty\r") + "ing"
    box.commit().agent(build=put({"old é.txt": None, "new é.txt": edited, "gone.txt": None}))
    box.run(outcome="not_landed")
    assert box.json("phases", box.id)[-1]["state"] == "waiting"
    assert "✗" not in box.imp("tail", box.id).stdout

    for options, said in {
        ("--drop", "other.txt"): "has not changed other.txt",
        ("--drop", "new é.txt:9"): "has not changed new é.txt:9",
        ("--comment", "new é.txt:99", "Hm"): "names no lines",
        ("--message", " "): "needs a message",
        ("--drop", "gone.txt", "--drop", "new é.txt"): "would leave nothing",
    }.items():
        assert said in box.imp("review", box.id, *options, code=None).stderr
    drops = [word for place in ("-2", "19", "30") for word in ("--drop", f"new é.txt:{place}")]
    box.imp("review", box.id, *drops, "--seen", "gone.txt", "--comment", "new é.txt:19-20", "Why?")
    found = box.json("review", box.id, "--keep", "new é.txt:19", "--message", "Rename it")
    assert [(file["is_seen"], file["is_dropped"], len(file["dropped_hunks"])) for file in found["files"]] == [
        (True, True, 0),
        (False, False, 2),
    ]
    assert box.json("verdict", box.id)["missing"] == ["new é.txt:19-20 `twenty`: Why?"]
    box.attempt("land", box.id)
    assert box.read("new é.txt") == LONG.replace("line 20\r", "twenty\r")
    assert box.landed() == {"old é.txt", "new é.txt"} and box.git("log", "-1", "--format=%s") == "Rename it"

    box.agent(build="echo 2 > other.txt")
    box.run("--land")


@pytest.mark.slow
def test_drops_are_not_lost_under_commits_that_the_user_added(box):
    box.roster(checks={"test": "true"})
    box.commit().agent(build=put({"a.txt": "A\n", "b.txt": "B\n"}))
    box.run("--no-land", outcome="not_landed")
    box.imp("review", box.id, "--drop", "b.txt")
    box.sh(f"git switch -q imp/{box.id}; echo c > c.txt; git add c.txt; git commit -qm c; git switch -q main")
    assert "Take the drops back" in box.imp("land", box.id, code=1).stderr
    box.imp("review", box.id, "--keep", "b.txt")
    box.attempt("land", box.id)
    assert box.landed() == {"a.txt", "b.txt", "c.txt"}
