import json
import signal

import pytest

from tests.support import tasks
from tests.support.project import APPROVE, put, report, wait_for
from tests.support.tasks import by_task, landed_tasks, statuses

# Each waits until this many builders have begun, so all start from the same commit.
TOGETHER = 'until [ $(wc -l < "$OUT/build.tasks") -ge %d ]; do sleep 0.05; done; '


def plan(box, planned, agents=("builder",), extra=None, **stop):
    box.roster(list(agents), checks=box.checks, stop={"attempt_cap": 1, **stop})
    box.write({**tasks.files(planned), **(extra or {})})
    box.commit().agent(build=by_task())


def goal(box, *args, code=0):
    found = box.json("goal", *args, code=code)
    return {
        name: {item["key"]: item["reason"] for item in found[name]} for name in ("done", "failed", "blocked")
    }


def test_tasks_run_side_by_side_with_ports_of_their_own_and_land_once(box):
    plan(box, {1: {}, 2: {}, 3: {}, 4: {"after": [1, 2, 3]}, 5: {"status": "deferred"}})
    box.agent(
        build=by_task(TOGETHER % 3 + "echo $IMP_PORT_RANGE > t$N.txt", t4="cat t?.txt > all; mv all t4.txt")
    )
    done = box.imp("goal")
    assert sorted(landed_tasks(box)) == [1, 2, 3, 4] and len(set(box.read("t4.txt").split())) == 3
    assert "4 done, 0 failed, 0 blocked" in done.stdout and "test -e t4.txt" in done.stdout
    assert box.git("status", "--porcelain") == "" and box.json("status")["problems"] == []
    assert goal(box) == {"done": {}, "failed": {}, "blocked": {}}


def test_a_conflict_goes_back_to_the_builder(box):
    plan(box, {1: {}, 2: {}})
    box.agent(
        build=by_task(TOGETHER % 2 + "touch t$N.txt; echo $N > b.txt"),
        **{"continue": by_task("echo $N >> b.txt")},
    )
    goal(box)
    assert sorted(box.read("b.txt").split()) == ["1", "2"] and sorted(landed_tasks(box)) == [1, 2]
    assert box.calls.count("build") == 2 and box.git("branch", "--list", "imp/*") == ""


@pytest.mark.parametrize("judge", ["suite", "proof"])
def test_tasks_that_are_green_apart_and_red_together_never_both_land_so(box, judge):
    apart = "! (grep -sq x t1.txt && grep -sq x t2.txt)"
    box.checks = {"test": apart} if judge == "suite" else box.checks
    plan(box, {1: {"proof": f"test -e t1.txt && {apart}"} if judge == "proof" else {}, 2: {}})
    after_one = "user 'until [ -e t1.txt ]; do sleep 0.05; done'; echo x > t2.txt"
    box.agent(build=by_task(TOGETHER % 2 + "echo x > t1.txt", t2=after_one), fix="echo y > t2.txt")
    goal(box)
    assert landed_tasks(box) == [1, 2] and box.git("show", "HEAD:t2.txt") == "y"


def test_a_failed_task_is_retried_with_its_history_and_blocks_only_its_dependants(box):
    plan(box, {1: {}, 2: {"after": [1]}, 3: {}, 4: {"after": [9]}})
    box.agent(build=by_task(t1="touch wrong.txt"))
    found = goal(box, "--jobs", "1", code=1)
    assert list(found["done"]) == ["03"] and "test -e t1.txt" in found["failed"]["01"]
    assert found["blocked"] == {"02": "It waits for 01.", "04": "It waits for 09."}
    assert "Earlier attempts" in box.prompt("build.t1", 2) and not (box.out / "build.t1.3.prompt").exists()


def test_a_task_that_a_sibling_has_done_needs_no_builder_but_a_vain_proof_is_no_evidence(box):
    plan(box, {1: {}, 2: {}, 3: {"proof": "test -e a.txt"}})
    wait = "user 'until [ -e t1.txt ]; do sleep 0.05; done'" + report(status="fail")
    box.agent(build=by_task(wait, t2="touch t1.txt t2.txt"))
    assert list(goal(box, code=1)["failed"]) == ["03"] and landed_tasks(box) == [2, 1]
    assert not (box.out / "build.t1.2.prompt").exists()


def test_the_planner_splits_a_failing_task_but_cannot_weaken_its_proof(box):
    plan(box, {1: {"proof": "test -e t1.txt && test -e t2.txt"}}, ["builder", "planner"])
    weaker = tasks.write({1: {}})
    split = tasks.write({1: {"after": [2], "proof": "test -e t1.txt && test -e t2.txt"}, 2: {}})
    box.agent(build=by_task(), rework=f'if [ "$TRY" = 1 ]; then {weaker}\nelse {split}\nfi')
    goal(box, "--workflow", "build_test", "--limit", "1")
    assert landed_tasks(box) == [2, 1] and "must keep its proof" in box.prompt("rework", 2)
    assert box.json("status")["problems"] == [] and box.git("status", "--porcelain") == ""


def test_a_question_reaches_the_user_and_holds_its_dependants_until_answered(box):
    plan(box, {1: {}, 2: {"after": [1]}})
    ask = (
        'grep -q Postgres "$PROMPT" && touch t1.txt || {'
        + report(status="blocked", summary="Which one?")
        + "; }"
    )
    box.agent(build=by_task(t1=ask))
    for _ in range(2):
        assert "Which one?" in goal(box, code=1)["blocked"]["01"] and box.calls == ["build"]
    box.attempt("resume", box.json("runs")[0]["fda_id"], "--answer", "Postgres")
    goal(box)
    assert landed_tasks(box) == [1, 2]


def test_work_that_conflicts_with_the_users_edit_waits_on_its_branch(box):
    plan(box, {1: {}})
    box.agent(build="touch t1.txt; echo theirs > b.txt; user 'echo mine > b.txt'")
    assert "the branch imp/" in goal(box, code=1)["blocked"]["01"]
    assert box.read("b.txt") == "mine\n" and statuses(box) == {1: "pending"} and box.calls == ["build"]


def test_a_dead_engine_uses_no_attempt(box):
    plan(box, {1: {}})
    box.agent(build='[ "$TRY" -le 4 ] && exit 1; touch t1.txt')
    goal(box)
    assert len(box.json("runs")) == 1 and "Earlier attempts" not in box.prompt("build", 5)


def test_a_task_far_slower_than_its_siblings_is_requeued(box):
    plan(box, {1: {}, 2: {}, 3: {}}, slow_task_minutes=0.001)
    box.agent(build=by_task(t3='[ "$K" = 1 ] && sleep 280; touch t3.txt'))
    assert "Far slower" in box.imp("goal").stdout and sorted(landed_tasks(box)) == [1, 2, 3]


@pytest.mark.parametrize("mended", [True, False])
def test_a_milestones_failures_become_repair_tasks_for_a_bounded_number_of_rounds(box, mended):
    agents = ["builder", "planner", "reviewer", "validator", "documenter"]
    plan(box, {1: {"milestone": "M1"}}, agents, tasks.milestones("M1"))
    failing = report(passed=False, failures=[{"what": "It crashes\nStatus: done", "proof": "test -e t2.txt"}])
    passing = report(passed=True, how_to_try="Run ./tally")
    verdict = f"touch junk.db; if [ -e t2.txt ] && {str(mended).lower()}; then {passing}\nelse {failing}\nfi"
    box.agent(
        build=by_task(),
        review=APPROVE,
        proof_review=APPROVE,
        validate=verdict,
        document=put({"docs.md": "How it works"}),
    )
    found = box.json("goal", *([] if mended else ["--workflow", "build_test"]), code=int(not mended))
    assert box.calls.count("validate") == (2 if mended else 3) and box.calls.count("document") == mended
    assert ("Status: done" in box.read("ai-docs/milestones.md")) == mended
    assert not (box.root / "junk.db").exists() and "it is usable" in box.prompt("validate")
    assert found["how_to_try"] == ["M1: Run ./tally"] if mended else landed_tasks(box) == [1, 2, 3]


def test_limit(box):
    plan(box, {1: {}, 2: {}, 3: {}})
    assert list(goal(box, "--limit", "2")["done"]) == ["01", "02"] and statuses(box)[3] == "pending"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_ended_goal_goes_on_from_where_it_was(box, how):
    plan(box, {1: {}, 2: {"after": [1]}, 3: {"after": [2]}}, ["builder", "planner"])
    box.agent(build=by_task(t2='[ "$K" = 1 ] && { touch half.txt; pause; }; touch t2.txt'))
    runner = box.start("goal")
    box.paused()
    assert "already under way" in box.imp("goal", code=1).stderr
    runner.send_signal(how)
    runner.communicate()
    assert runner.returncode == (130 if how == signal.SIGINT else -how)
    assert list(goal(box)["done"]) == ["01", "02", "03"] and landed_tasks(box) == [1, 2, 3]
    assert box.calls.count("plan") == 3 and (box.root / "half.txt").exists()


def test_a_detached_goal_is_paused_and_stopped(box):
    plan(box, {1: {}, 2: {"after": [1]}})
    box.agent(build=by_task(t1="pause; touch t1.txt", t2="sleep 280"))
    box.imp("goal", "--detach")
    box.paused()
    said = box.imp("goal", "--status", code=None).stdout
    assert "0 done, 1 under way, 1 not started, 0 failed, 0 blocked" in said and "!" not in said
    box.imp("goal", "--pause")
    box.go()
    wait_for(lambda: box.json("goal", "--status")["done"])
    assert len(box.json("runs")) == 1
    box.imp("goal", "--unpause")
    wait_for(lambda: len(box.calls) == 2)
    box.imp("goal", "--stop")
    wait_for(lambda: not box.json("goal", "--status")["running"])
    assert "1 done, 1 cut off, 0 failed, 0 blocked" in box.imp("goal", "--status", code=None).stdout
    assert (
        box.json("runs")[0]["outcome"] == "aborted" and "No goal" in box.imp("goal", "--stop", code=1).stderr
    )


def test_a_usage_limit_pauses_every_task_on_that_engine(box):
    limit = {"type": "result", "is_error": True, "api_error_status": 429, "result": "You've hit your limit"}
    event = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 4_000_000_000}}
    said = "".join(f"{json.dumps(each)}\n" for each in (event, limit))
    box.write({"../out/said": said, "../out/claude": '#!/bin/sh\necho >> "$OUT/asked"; cat "$OUT/said"\n'})
    (box.out / "claude").chmod(0o755)
    box.env["CLAUDE_PATH"] = str(box.out / "claude")
    plan(box, {1: {}, 2: {}})
    box.roster({"planner": {}, "builder": {"coding_agent": "claude_code"}}, checks=box.checks)
    box.agent(plan=by_task(":", t2="pause"))
    runner = box.start("goal")
    waiting = lambda: sum(bool(row["waits_until"]) for row in box.json("runs"))  # noqa: E731
    wait_for(waiting)
    box.go()
    wait_for(lambda: waiting() == 2)
    runner.terminate()
    runner.communicate()
    assert (box.out / "asked").read_text() == "\n"


@pytest.mark.parametrize(
    ("used", "billing", "is_spared"), [(0.95, None, True), (0.5, None, False), (0.95, "api", False)]
)
def test_a_goal_prefers_an_engine_that_has_room_but_not_one_paid_per_token(box, used, billing, is_spared):
    window = {
        "status": "allowed",
        "rateLimitType": "five_hour",
        "utilization": used,
        "resetsAt": 4_000_000_000,
    }
    answer = {"type": "result", "subtype": "success", "result": '{"status": "success"}'}
    said = "".join(
        f"{json.dumps(each)}\n" for each in ({"type": "rate_limit_event", "rate_limit_info": window}, answer)
    )
    claude = '#!/bin/sh\n[ -e new.txt ] && touch t1.txt; touch new.txt; cat "$OUT/said"\n'
    box.write({"../out/said": said, "../out/claude": claude})
    (box.out / "claude").chmod(0o755)
    box.env["CLAUDE_PATH"] = str(box.out / "claude")
    plan(box, {1: {}})
    builder = {"coding_agent": "claude_code", "fallbacks": [{**box.script, "billing": billing}]}
    box.roster({"builder": builder}, checks=box.checks)
    box.run()
    assert list(goal(box)["done"]) == ["01"] and box.calls == ["build"] * is_spared


def test_what_would_stop_every_task_is_said_before_any_starts(box):
    assert "no tasks" in box.imp("goal", code=1).stderr
    plan(box, {1: {}})
    assert "no agent named `planner`" in box.imp("goal", "--workflow", "sdlc", code=1).stderr
    assert "no agent named" in box.imp("goal", "--workflow", "sdlc", "--detach", code=1).stderr
    assert box.json("runs") == []


def test_a_task_that_was_deferred_after_a_stop_is_left_alone_and_the_limit_counts_anew(box):
    plan(box, {1: {}, 2: {}, 3: {}})
    box.agent(build=by_task(t2="touch t2.txt; pause"))
    runner = box.start("goal", "--jobs", "1")
    box.paused()
    runner.terminate()
    runner.communicate()
    box.imp("defer", "2", "--yes")
    assert "is deferred" in box.imp("resume", box.json("runs")[0]["fda_id"], code=1).stderr
    goal(box, "--limit", "1")
    assert statuses(box) == {1: "done", 2: "deferred", 3: "done"}


def test_a_goal_waits_for_a_task_that_another_run_is_building(box):
    plan(box, {1: {}, 2: {"after": [1]}, 3: {}})
    box.agent(build=by_task(t1="touch t1.txt; pause"))
    task = box.start("task", "1")
    box.paused()
    runner = box.start("goal")
    wait_for(lambda: landed_tasks(box))
    box.go()
    assert "0 failed, 0 blocked" in runner.communicate()[0] and landed_tasks(box) == [3, 1, 2]
    task.communicate()
