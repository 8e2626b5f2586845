"""Dead engines, usage limits and budgets, with a stand-in for claude."""

import json
import os
import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from tests.support.project import wait_for


def result(text='{"status": "success"}', tokens=0, cost=0, **more):
    usage = {"input_tokens": tokens}
    models = {"m": {"inputTokens": tokens, "costUSD": cost}}
    event = {"type": "result", "subtype": "success", "is_error": False, "result": text, "session_id": "s1"}
    event |= {"usage": usage, "model_usage_since_last_result": models, **more}
    return f"printf '%s\\n' {shlex.quote(json.dumps(event))}"


def error(status, text, **more):
    return result(text, is_error=True, api_error_status=status, **more)


def limit(seconds):
    info = f'{{"status": "rejected", "resetsAt": \'$(($(date +%s) + {seconds}))\'}}'
    return (
        f"""echo '{{"type": "rate_limit_event", "rate_limit_info": {info}}}'; {error(429, "Limit reached")}"""
    )


def request(tokens, name="m1", **counts):
    message = {"id": name, "content": [], "usage": {"input_tokens": tokens, **counts}}
    return f"echo '{json.dumps({'type': 'assistant', 'session_id': 's1', 'message': message})}'"


WORKS = "echo new > new.txt; " + result()


def claude(box, *answers, fallback=True, model=None, **settings):
    """The builder is a claude that gives these answers in turn, and then the last one again."""
    cases = "\n".join(f"{'*' if n == len(answers) else n}) {answer};;" for n, answer in enumerate(answers, 1))
    count = 'echo "$*" >> "$OUT/claude"; N=$(wc -l < "$OUT/claude"); head -n 1 > "$OUT/claude.$N.prompt"'
    box.write({"../out/bin/claude": f"#!/bin/sh\n{count}\ncase $N in\n{cases}\nesac\n"})
    (box.out / "bin/claude").chmod(0o755)
    box.env["PATH"] = f"{box.out / 'bin'}{os.pathsep}{box.env['PATH']}"
    builder = {"coding_agent": "claude_code", "model": model, "fallbacks": [box.script] * fallback}
    builder["phase_overrides"] = {"fix_*": {"effort": "low"}}
    box.roster({"builder": builder}, checks=box.checks, **settings)


def starts(box):
    return (box.out / "claude").read_text().splitlines()


@pytest.mark.parametrize(
    ("answer", "kind", "tries"),
    [
        (error(403, "Forbidden", tokens=70), "login", 1),
        (error(429, "You've hit your session limit · resets 4pm (UTC)", tokens=70), "limit", 1),
        (error(500, "Boom", tokens=35), "crash", 2),
        (error(400, "Prompt is too long", tokens=35, terminal_reason="prompt_too_long"), "overflow", 2),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_a_death_relays_and_its_spend_counts(box, answer, kind, tries):
    claude(box, answer)
    box.agent(build="echo BUG > new.txt", fix="cat imp/data/sessions/*/*/*transcript.jsonl > new.txt")
    row = box.run()
    assert [event["payload"]["kind"] for event in box.events("engine_relay")] == [kind]
    assert (len(starts(box)), row["total_tokens"], row["relayed"]) == (tries, 70, 1)
    assert "taking over" in box.prompt("build") and "is_error" in box.read("new.txt")
    assert box.json("models")[0]["tokens"] == 70


def test_the_agents_prose_about_limits_is_no_death(box):
    claude(box, "echo new > new.txt; " + result('You\'ve hit your usage limit. 401. {"status": "success"}'))
    assert box.run()["relayed"] == 0


def test_a_missing_engine_falls_back_at_the_start(box):
    box.roster({"builder": {"coding_agent": "grok", "fallbacks": [box.script]}}, checks=box.checks)
    assert box.run()["relayed"] == 1 and box.events("engine_fallback")[0]["payload"]["reason"] == "missing"


@pytest.mark.parametrize(("policy", "outcome"), [("resume", "goal_met"), ("off", "engine_exhausted")])
def test_the_relay_policy(box, policy, outcome):
    claude(box, error(401, "Invalid API key"), defaults={"relay": policy})
    assert "claude auth login" in box.run(outcome="engine_exhausted")["outcome_reason"]
    row = box.attempt("resume", box.id, outcome=outcome)
    assert (len(starts(box)), row["relayed"]) == ((1, 1) if policy == "resume" else (2, 0))


def test_a_throttle_is_retried_on_the_same_engine(box):
    claude(box, error(429, "Server is temporarily limiting requests (not your usage limit)"), WORKS)
    assert box.run()["relayed"] == 0 and len(box.events("wait_start")) == 1


@pytest.mark.slow
def test_with_no_fallback_left_a_throttle_is_waited_out(box):
    busy = [error(529, "Overloaded"), error(0, "Selected model is at capacity. Please try another.")]
    claude(box, *busy, *busy, WORKS, stop={"retry_minutes": 0.25})
    box.agent(build="exit 1")  # the fallback dies, so the run goes back to the engine that was only busy
    box.run()
    assert [event["payload"]["kind"] for event in box.events("engine_relay")] == ["throttle", "crash"]
    assert len(starts(box)) == 5 and box.landed() == {"new.txt"}


def test_a_throttle_that_outlasts_retry_minutes_ends_the_run(box):
    claude(box, error(529, "Overloaded"), fallback=False, stop={"retry_minutes": 0.01})
    assert "Overloaded" in box.run(outcome="engine_exhausted")["outcome_reason"]
    assert len(starts(box)) > 1


def test_at_the_limit_the_run_waits_for_the_reset_and_the_wait_is_no_working_time(box):
    claude(box, limit(1), WORKS, fallback=False, stop={"budget_minutes": 0.08})
    box.id, runner = "one", box.start("run", "build_test", "Add sub", "--fda-id", "one")
    wait_for(lambda: [row for row in box.json("runs") if row["waits_until"]])
    assert "waiting until" in runner.communicate()[0] and box.landed() == {"new.txt"}


def test_a_stop_ends_the_wait(box):
    claude(box, limit(9000), fallback=False)
    runner = box.start("run", "build_test", "Add sub", "--fda-id", "one")
    wait_for(lambda: [row for row in box.json("runs") if row["waits_until"]])
    assert "waiting" in box.imp("runs").stdout
    box.imp("stop", "one")
    assert ": stopped." in runner.communicate()[1]


def test_a_limit_without_a_reset_time_ends_the_run(box):
    claude(box, error(429, "You've hit your usage limit"), fallback=False)
    box.run(outcome="engine_exhausted")


@pytest.mark.parametrize("context", [100, 5000])
def test_a_session_is_resumed_until_its_context_passes_the_ceiling(box, context):
    first = f"echo BUG > new.txt; {request(context)}; {result(tokens=context)}"
    claude(box, first, WORKS, defaults={"session_rotation_context": 1000})
    box.run()
    assert "--effort low" in starts(box)[1] and ("--resume s1" in starts(box)[1]) == (context == 100)
    assert ("taking over" in box.prompt("claude", 2)) == (context == 5000)


@pytest.mark.parametrize("key", ["token_budget", "phase_token_budget"])
def test_a_token_budget_cuts_the_engine_off_and_never_relays(box, key):
    claude(box, f"{request(600)}; sleep 600", WORKS, stop={key: 500})
    row = box.run(outcome="budget_exhausted")
    assert key in row["outcome_reason"] and (row["total_tokens"], box.calls) == (600, [])
    box.attempt("resume", box.id, outcome="budget_exhausted" if key == "token_budget" else "goal_met")


def test_a_long_build_on_a_cached_context_fits_the_default_budget(box):
    contexts = range(45_000, 165_000, 1500)
    steps = [request(1500, f"m{size}", cache_read_input_tokens=size, output_tokens=400) for size in contexts]
    claude(box, "; ".join([*steps, WORKS]))
    assert len(steps) == 80 and box.run()["total_tokens"] > 8_000_000


def test_cache_reads_still_count_against_a_budget(box):
    claude(box, f"{request(0, cache_read_input_tokens=6000)}; sleep 600", stop={"token_budget": 500})
    assert "600 tokens (with cache" in box.run(outcome="budget_exhausted")["outcome_reason"]


def test_a_stopped_phase_has_an_estimate_that_is_marked_everywhere(box):
    claude(box, f"{request(105_000)}; sleep 600", model="claude-sonnet-4-6")
    runner = box.start("run", "build_test", "Add sub", "--fda-id", "one")
    [live] = wait_for(lambda: [row for row in box.json("runs") if row["total_tokens"]])
    box.imp("stop", "one", "--now")
    runner.communicate()
    assert live["total_cost"] == live["estimated_cost"] == 0.315  # at $3 a million
    for command in (["runs"], ["cost"], ["models"], ["tail", "one"]):
        assert set(re.findall(r"\S*\$[\d.]+", box.imp(*command).stdout)) == {"~$0.32"}, command


def test_the_engines_own_cost_replaces_the_estimate(box):
    answer = f"echo new > new.txt; {request(105_000)}; {result(tokens=105_000, cost=0.25)}"
    claude(box, answer, model="claude-sonnet-4-6")
    row = box.run()
    assert (row["total_cost"], row["estimated_cost"]) == (0.25, 0)
    assert " $0.25 " in box.imp("models").stdout


def test_unknown_usage_is_never_shown_as_zero(box):
    claude(box, error(401, "Invalid API key", tokens=70, cost=0.5))
    box.agent(build="echo new > new.txt")
    row = box.run()
    assert (row["uncounted"], row["unpriced"]) == (1, 1)
    assert re.search(r" 70\+ +\$0\.50\+ ", box.imp("runs").stdout)
    assert re.search(r"command .* unknown +unknown ", box.imp("models").stdout)


def test_a_trace_from_before_estimates_opens_and_takes_new_runs(box):
    claude(box, "echo $N > new.txt; " + result(tokens=70))
    box.run()
    with closing(sqlite3.connect(box.root / "imp/data/fia.db")) as db:
        db.execute("DROP INDEX idx_sessions_totals")
        for column in ("estimated_cost", "uncounted", "unpriced"):
            db.execute(f"ALTER TABLE sessions DROP COLUMN {column}")
        db.execute("PRAGMA user_version = 1")
    assert re.search(r" 70 +unknown ", box.imp("runs").stdout)
    assert "70 tokens · cost unknown" in box.imp("tui", "--once").stdout
    assert box.run()["unpriced"] == 1


def test_a_cost_budget(box):
    claude(box, "echo BUG > new.txt; " + result(tokens=1, cost=0.6), stop={"cost_budget": 1})
    assert "cost_budget" in box.run(outcome="budget_exhausted")["outcome_reason"]
    assert len(starts(box)) == 2 and "50%" in box.notes()


def test_the_spend_of_a_killed_run_reaches_the_ledger_on_resume(box):
    claude(box, f"{request(600)}; sleep 600", WORKS)
    runner = box.start("run", "build_test", "Add sub", "--fda-id", "one")
    wait_for(lambda: [row for row in box.json("runs") if row["total_tokens"]])
    runner.kill()
    runner.communicate()
    assert box.attempt("resume", "one")["total_tokens"] == box.json("models")[0]["tokens"] == 600


@pytest.mark.parametrize("key", ["idle_minutes", "phase_timeout_minutes"])
def test_a_hung_engine_is_ended_and_relayed(box, key):
    claude(box, "sleep 600", stop={key: 0.015})
    box.run()
    assert [event["payload"]["kind"] for event in box.events("engine_error")] == ["stall", "stall"]


def test_a_timeout_after_real_work_is_not_paid_for_again(box):
    claude(box, f"{request(600_000)}; sleep 600", stop={"phase_timeout_minutes": 0.02})
    box.run(outcome="budget_exhausted")


def test_the_time_budget_and_the_breadth_ceiling(box):
    box.roster(checks=box.checks, stop={"budget_minutes": 0.02})
    box.agent(build="sleep 600")
    assert "budget_minutes" in box.run(outcome="budget_exhausted")["outcome_reason"]
    box.roster(checks=box.checks, stop={"breadth_ceiling": 2})
    box.agent(build="touch 1 2 3")
    box.run(outcome="breadth_exceeded")
    assert box.commits == 1
