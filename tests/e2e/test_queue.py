"""The merge queue: runs that wait are judged as one tree, and the branch rests only on tested ones."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing, suppress

import psutil
import pytest

from runtime.base.locks import Lock
from runtime.base.processes.liveness import is_suspended
from runtime.git.home import home_of
from runtime.project import Project
from tests.support import tasks
from tests.support.project import wait_for
from tests.support.tasks import by_task, landed_tasks, statuses

# It notes the task files of each tree that it judges.
SUITE = 'set -- t?.txt; if %s; then echo "$*" >> "$OUT/green"; else echo "$*" >> "$OUT/red"; false; fi'


def plan(box, count, passes="true", **scenes):
    box.roster(["builder"], checks={"test": SUITE % passes}, stop={"attempt_cap": 1})
    box.write(tasks.files({number: {} for number in range(1, count + 1)}))
    box.commit().agent(build=by_task("echo x > t$N.txt"), **scenes)


def hook(box, script):
    box.write({".git/hooks/pre-commit": f"#!/bin/sh\n{script}\n"})
    (box.root / ".git/hooks/pre-commit").chmod(0o755)


def shim_git(box, call, script):
    """`script` stands in for the calls of git that hold `call`."""
    git = f'{shutil.which("git", path=box.env["PATH"])} "$@"'
    shim = f'#!/bin/sh\ncase "$*" in *"{call}"*) {script.replace("GIT", git)};; *) exec {git};; esac\n'
    box.write({"../bin/git": shim})
    (box.root / "../bin/git").chmod(0o755)
    box.env["PATH"] = f"{box.root.parent}/bin:{box.env['PATH']}"


def held_back(box, count):
    """A goal, once all its tasks wait in the queue. Returns it with the lock that holds them back."""
    home = home_of(Project(box.root))
    lock = Lock(home / "landing.lock")
    assert lock.take()
    runner = box.start("goal", "--jobs", str(count))
    wait_for(lambda: len(waiting(box)) == count)
    return runner, lock


def waiting(box):
    tickets = sorted(home_of(Project(box.root)).glob("queue/*/ticket"))
    return [json.loads(each.read_text()) for each in tickets]


def judged(box, verdict):
    file = box.out / verdict
    return [set(line.split()) for line in file.read_text().splitlines()] if file.exists() else []


def events(box):
    return "".join(each.read_text() for each in box.root.glob("imp/data/sessions/*/events.jsonl"))


def rested_on(box):
    """The task files of each commit that the branch has pointed at since the plan was made."""
    commits = box.git("reflog", "--format=%H", "main").split()[::-1][2:]
    return [
        {name for name in box.git("ls-tree", "--name-only", each).split() if name[0] == "t"}
        for each in commits
    ]


def test_waiting_tasks_take_one_suite_and_land_as_their_own_commits_beside_the_users_edit(box):
    plan(box, 3)
    hook(box, 'echo $(git diff --cached --name-only) >> "$OUT/hooked"')
    runner, lock = held_back(box, 3)
    before = len(judged(box, "green"))
    box.write({"a.txt": "mine\n"})
    lock.release()
    assert "3 done" in runner.communicate()[0]
    assert judged(box, "green")[before:] == rested_on(box) == [{"t1.txt", "t2.txt", "t3.txt"}]
    assert judged(box, "hooked")[3:] == rested_on(box)
    for back, task in enumerate(reversed(landed_tasks(box))):
        assert box.landed(f"HEAD~{back}") - {"ai-docs/todos/task-master.md"} == {
            f"t{task}.txt",
            tasks.path(task),
        }
    assert box.git("status", "--porcelain") == " M a.txt" and box.json("status")["problems"] == []


def test_two_tasks_that_are_red_together_are_found_in_their_batch_and_the_others_land(box):
    mend = by_task("echo y > t$N.txt")
    plan(box, 4, "! (grep -sq x t2.txt && grep -sq x t3.txt)", fix=mend)
    runner, lock = held_back(box, 4)
    lock.release()
    said = runner.communicate()[0]
    assert "4 done" in said and sorted(landed_tasks(box)) == [1, 2, 3, 4]
    [told] = [line for line in said.splitlines() if "building again" in line]
    assert "Together with the commits made meanwhile" in told
    assert judged(box, "red")[0] == {"t1.txt", "t2.txt", "t3.txt", "t4.txt"}
    assert all(each in judged(box, "green") for each in rested_on(box))
    assert sorted(box.read("t2.txt") + box.read("t3.txt")) == [*"\n\nxy"]
    assert [call for call in box.calls if call != "build"] == ["fix_1"]
    assert "Other commits have landed since" in box.prompt("fix_1")


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["in the suite", "before the branch moves", "after it has"])
def test_a_goal_that_is_killed_in_the_middle_of_a_batch_lands_each_task_once(box, moment):
    stall = '[ -e "$OUT/go" ] || { touch "$OUT/paused"; sleep 200; }'
    plan(box, 3, f"[ $# -lt 3 ] || {stall}" if moment == "in the suite" else "true")
    if moment != "in the suite":
        moves = f"{stall}; GIT" if moment.startswith("before") else f"GIT && {{ {stall}; }}"
        shim_git(box, "update-ref -m imp", moves)
    runner, lock = held_back(box, 3)
    lock.release()
    box.paused()
    goal = psutil.Process(runner.pid)
    family = [goal, *goal.children(recursive=True)]
    for end in (psutil.Process.suspend, psutil.Process.kill):  # so that none sees another die
        for process in family:
            with suppress(psutil.NoSuchProcess):
                end(process)
    runner.communicate()
    assert len(landed_tasks(box)) == (3 if moment == "after it has" else 0)
    box.go()
    assert "3 done" in box.imp("goal").stdout and sorted(landed_tasks(box)) == [1, 2, 3]
    assert box.calls == ["build"] * 3 and box.git("status", "--porcelain") == ""
    assert set(statuses(box).values()) == {"done"} and all(
        each in judged(box, "green") for each in rested_on(box)
    )


@pytest.mark.slow
def test_a_suspended_run_holds_nobody_up_and_one_that_meets_the_users_edit_waits_alone(box):
    plan(box, 4)
    runner, lock = held_back(box, 4)
    tickets = waiting(box)
    (first := psutil.Process(tickets[0]["pid"])).send_signal(signal.SIGSTOP)
    order = [int(ticket["name"].removeprefix("task ")) for ticket in tickets]
    box.write({f"t{order[3]}.txt": "mine\n"})
    lock.release()
    wait_for(lambda: len(landed_tasks(box)) == 2)
    first.send_signal(signal.SIGCONT)
    assert "3 done, 0 failed, 1 blocked" in runner.communicate()[0]
    assert landed_tasks(box) == [order[1], order[2], order[0]] and box.read(f"t{order[3]}.txt") == "mine\n"


@pytest.mark.slow
def test_a_run_says_why_it_waits_and_that_it_has_landed_if_a_stop_came_too_late(box):
    box.roster(["builder"], checks={"test": "true"})
    box.commit().agent(build="echo x > t$(sed -n 's/.*Write t\\([12]\\).*/\\1/p' \"$PROMPT\" | head -1).txt")
    shim_git(
        box, "update-ref -m imp", 'touch "$OUT/paused"; until [ -e "$OUT/go" ]; do sleep 0.05; done; GIT'
    )
    lock = Lock(home_of(Project(box.root)) / "landing.lock")
    assert lock.take()
    runners = []
    for number in (1, 2):
        runners.append(box.start("run", "build_test", f"Write t{number}"))
        wait_for(lambda: len(waiting(box)) == len(runners))
    assert any(f"in the merge queue, behind {waiting(box)[0]['name']}" in line for line in runners[1].stdout)
    lock.release()
    box.paused()
    runners[1].send_signal(signal.SIGINT)
    box.go()
    assert all("landed as" in each.communicate()[0] for each in runners)
    assert box.read("t1.txt") == box.read("t2.txt") and box.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_run_that_is_suspended_in_the_baseline_holds_up_no_other(box):
    stall = '[ -e "$OUT/paused" ] || { touch "$OUT/paused"; until [ -e "$OUT/go" ]; do sleep 0.05; done; }'
    box.roster(["builder"], checks={"test": stall})
    box.commit().agent(build="echo x > t.txt")
    first = box.start("run", "build_test", "Write it")
    box.paused()
    first.send_signal(signal.SIGSTOP)
    second = box.start("run", "build_test", "Write it")
    try:
        wait_for(lambda: second.poll() is not None)
    finally:
        box.go()
        first.send_signal(signal.SIGCONT)
    assert "landed as" in second.communicate()[0] and "already holds" in first.communicate()[0]


@pytest.mark.slow
def test_a_steer_takes_a_waiting_run_out_of_the_queue_and_a_red_batch_is_tested_once(box):
    plan(box, 2, "! (grep -sq x t1.txt && grep -sq x t2.txt)", steer="true", fix=by_task("echo y > t$N.txt"))
    runner, lock = held_back(box, 2)
    box.imp("steer", box.json("runs")[0]["fda_id"], "Look again")
    wait_for(lambda: "steer_1" in box.calls and len(waiting(box)) == 2)
    lock.release()
    assert "2 done" in runner.communicate()[0]
    assert len(judged(box, "red")) == 4, "once in the batch, twice alone, and once for the builder"


def suspend(box, pid):
    """Never in the middle of a write to the trace, which would stop every run."""
    with closing(sqlite3.connect(Project(box.root).db, timeout=60, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        os.kill(pid, signal.SIGSTOP)
        wait_for(lambda: is_suspended(pid))


@pytest.mark.slow
@pytest.mark.parametrize("wakes", ["in the next batch", "after it"])
def test_the_others_go_on_without_a_leader_that_is_suspended_and_it_lands_after_them(box, wakes):
    stall = 'touch "$OUT/paused$#"; until [ -e "$OUT/go$#" ]; do sleep 0.05; done'
    plan(box, 3, f"[ $# -lt 2 ] || {{ {stall}; }}")
    runner, lock = held_back(box, 3)
    tickets = waiting(box)
    leader, order = tickets[0]["pid"], [int(ticket["name"].removeprefix("task ")) for ticket in tickets]
    lock.release()
    wait_for((box.out / "paused3").exists)
    suspend(box, leader)
    try:
        (box.out / "go3").touch()
        wait_for((box.out / "paused2").exists)
        if wakes == "after it":
            (box.out / "go2").touch()
            wait_for(lambda: len(landed_tasks(box)) == 2)
    finally:
        os.kill(leader, signal.SIGCONT)
    wait_for(lambda: "others went ahead of it" in events(box))
    (box.out / "go2").touch()
    assert "3 done" in runner.communicate()[0] and landed_tasks(box) == [*order[1:], order[0]]
    assert [*map(len, rested_on(box))] == [2, 3] and box.git("status", "--porcelain") == ""
    assert all(each in judged(box, "green") for each in rested_on(box)) and box.calls == ["build"] * 3


@pytest.mark.slow
@pytest.mark.parametrize("position", [0, 1], ids=["its leader", "a member"])
@pytest.mark.parametrize("now", [[], ["--now"]], ids=["after the phase", "at once"])
def test_a_run_that_is_stopped_in_a_batch_does_not_land_and_the_others_do(box, position, now):
    plan(box, 3, '[ $# -lt 3 ] || { touch "$OUT/paused"; until [ -e "$OUT/go" ]; do sleep 0.05; done; }')
    runner, lock = held_back(box, 3)
    task = int(waiting(box)[position]["name"].removeprefix("task "))
    lock.release()
    box.paused()
    (run,) = (each["fda_id"] for each in box.json("runs") if f"Task {task:02}" in each["request"])
    box.imp("stop", run, *now)
    if now:
        wait_for(lambda: "stopped_by_request" in events(box))
    box.go()
    said = "".join(filter(None, runner.communicate()))
    assert "2 done, 0 failed, 1 blocked" in said and "Traceback" not in said and "retrieved" not in said
    assert sorted(landed_tasks(box)) == sorted({1, 2, 3} - {task})
    assert all(each in judged(box, "green") for each in rested_on(box))
    assert "landed as" in box.imp("resume", run).stdout and box.calls == ["build"] * 3


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 3])
def test_no_builder_is_called_for_a_branch_that_the_user_has_turned_red(box, count):
    plan(box, count, "[ ! -e broken ]")
    runner, lock = held_back(box, count)
    box.write({"broken": ""})
    red = box.commit().git("rev-parse", "HEAD")
    lock.release()
    said = runner.communicate()[0]
    assert f"The branch is red at {red[:8]} even without this work" in said
    assert f"0 done, 0 failed, {count} blocked" in said
    assert len(judged(box, "red")) == (3 if count == 1 else 2), "no batch is split over it"
    box.git("revert", "--no-edit", "HEAD")
    assert f"{count} done" in box.imp("goal").stdout and box.calls == ["build"] * count


@pytest.mark.slow
def test_the_next_leader_halves_only_what_is_left_of_a_red_batch(box):
    plan(box, 8, '[ $# -lt 2 ] || ! grep -sq x "$(cat "$OUT/culprit")"', fix=by_task("echo y > t$N.txt"))
    runner, lock = held_back(box, 8)
    order = [f"t{int(each['name'].removeprefix('task '))}.txt" for each in waiting(box)]
    (box.out / "culprit").write_text(order[3])
    lock.release()
    said = runner.communicate()[0]
    assert "8 done" in said and said.count("test -e") == 5 and "# and 3 more proofs" in said
    assert [*map(len, judged(box, "red")[:4])] == [8, 4, 4, 4], "all, the first half, and twice the culprit"
    assert rested_on(box)[:2] == [set(order[:2]), set(order[:3])]
    assert events(box).count("The batch is split") == 8 + 4
