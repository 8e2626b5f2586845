"""Whole runs through the real pi, claude and codex, against a scripted model server."""

import json
import re

import pytest

from runtime.setup.demo import actor, goal_story, story
from tests.support import tasks
from tests.support.model_server import Fail, ModelServer, Say, Shell
from tests.support.project import Python, put, wait_for
from tests.support.real_engines import MODELS, loopback_only, offline
from tests.support.tools import need

ENGINES = list(MODELS)
DONE = Say('Done.\n```json\n{"status": "success", "commit_message": "Add sub"}\n```')


@pytest.mark.parametrize("engine", ENGINES)
def test_build_test_ends_in_a_commit_with_the_servers_token_totals(calc, stack, serve, engine):
    wrong = {**stack.honest(), stack.code: stack.broken()}
    server, choice = serve(engine, [Shell(put(wrong)), DONE, Shell(put(stack.honest())), DONE])
    calc.roster({"builder": choice})
    row = calc.run()

    assert (calc.commits, calc.landed()) == (2, {stack.code, stack.tests})
    assert row["total_tokens"] == server.usage.tokens
    assert [(line["engine"], line["tokens"]) for line in calc.json("models")] == [
        (engine, server.usage.tokens)
    ]
    costs = calc.json("cost", calc.id)
    parts = [sum(line[key] for line in costs) for key in ("fresh", "output", "cache_read", "cache_write")]
    assert parts == [
        server.usage.input,
        server.usage.output,
        server.usage.cache_read,
        server.usage.cache_write,
    ]
    assert sum(line["cost"] for line in costs) == pytest.approx(row["total_cost"], abs=1e-6)
    first, second = (event["payload"]["session_id"] for event in calc.events("agent_start"))
    assert first == "(new)" != second and "a * b" in json.dumps(server.requests[-1])
    assert len([event for event in calc.events("tool_call") if event["payload"].get("agent")]) == 2
    assert calc.events("usage")[-1]["payload"]["context_tokens"] > 1000


@pytest.mark.parametrize("status", [401, 429])
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_a_refused_engine_relays_and_the_run_finishes(box, serve, engine, status):
    dying, first = serve(engine, [Shell("echo half > half.txt"), Fail(status)])
    other = ENGINES[ENGINES.index(engine) - 1]
    working, second = serve(other, [Shell("echo rest > rest.txt"), DONE])
    box.roster({"builder": {**first, "fallbacks": [second]}}, checks=box.checks)
    row = box.run()

    assert box.landed() == {"half.txt", "rest.txt"} and row["relayed"] == 1
    assert box.events("engine_relay")[0]["payload"]["kind"] == {401: "login", 429: "throttle"}[status]
    assert "builder_transcript.jsonl" in json.dumps(working.requests[0])
    assert row["total_tokens"] == dying.usage.tokens + working.usage.tokens
    assert {line["engine"] for line in box.json("models")} == {engine, other}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_a_secret_that_the_agent_reads_is_stored_nowhere(box, serve, engine):
    box.write({".env": "DATABASE_PASSWORD=hunter2-Xq7\n"})
    steps = [Shell("cat .env; echo new > new.txt"), Say('It is hunter2-Xq7. {"status": "success"}')]
    server, choice = serve(engine, steps)
    box.roster({"builder": choice}, checks=box.checks)
    box.run()
    assert "hunter2-Xq7" in json.dumps(server.requests)
    stored = [
        path for folder in (box.root / "imp", box.home / ".local/state/imp") for path in folder.rglob("*")
    ]
    assert not [
        path for path in stored if path.is_file() and path.name != ".env" and b"hunter2" in path.read_bytes()
    ]


# Each engine's own way to take one prompt without a terminal, from the arguments that a take-over gives it.
ONE_PROMPT = {
    "pi": ("pi", '[ "$1" = --session ] && set -- "$@" -p Mine'),
    "claude_code": (
        "claude",
        '[ $# = 1 ] && case $1 in --resume=*) set -- -p Mine "$1" --allowedTools Bash;; esac',
    ),
    "codex": ("codex", '[ "$1" = resume ] && set -- exec -s danger-full-access resume "$3" Mine'),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.slow
def test_a_take_over_and_a_follow_up_go_on_with_the_session(box, serve, engine):
    later = iter([Shell("echo by-hand > mine.txt"), Say("Done."), DONE, Shell("echo 2 > two.txt"), DONE])

    def answer(request):
        """An engine that is told to stop ends its own command, and may ask once more before it exits."""
        return next(later) if "Mine" in json.dumps(request) else Shell("sleep 600")

    server, choice = serve(engine, [Shell("echo first-words > one.txt")], answer)
    program, rewording = ONE_PROMPT[engine]
    wrapper = box.out / program
    wrapper.write_text(f'#!/bin/sh\n{rewording}\nexec {program} "$@"\n')
    wrapper.chmod(0o755)
    box.env[f"{program.upper()}_PATH"] = str(wrapper)
    box.roster({"builder": choice}, checks=box.checks)
    box.id = box.json("run", "build_test", "Add", "--detach")["fda_id"]
    wait_for(lambda: any("sleep 600" in event["name"] for event in box.events("tool_start")))
    assert "Handed back" in box.imp("shell", box.id, "--agent").stderr
    assert wait_for(lambda: box.events("run_end")[1:])[0]["name"] == "goal_met"
    assert box.landed() == {"one.txt", "mine.txt"}
    box.attempt("reply", box.id, "And two")
    assert box.landed() == {"two.txt"}
    assert all(words in json.dumps(server.requests[-1]) for words in ("first-words", "by-hand", "And two"))


def test_a_per_token_key_reaches_claude_only_with_api_billing(box):
    need("claude")
    with loopback_only(), ModelServer([Shell("echo new > new.txt"), DONE]) as server:
        box.env |= offline(box.home, server.url) | {
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": "dummy",
        }
        box.roster({"builder": {"coding_agent": "claude_code"}}, checks=box.checks)
        assert "billing: api" in box.run(outcome="engine_exhausted")["outcome_reason"]
        assert server.requests == []
        box.roster({"builder": {"coding_agent": "claude_code", "billing": "api"}}, checks=box.checks)
        box.attempt("resume", box.id)
    assert box.landed() == {"new.txt"}


def test_init_then_run_needs_nothing_else(empty, serve):
    empty.write(Python.files())
    empty.commit()
    serve("claude_code", [Shell(put(Python.honest())), DONE])
    engines = empty.json("init", "--yes")["engines"]
    assert [name for name, status in engines.items() if status["logged_in"]] == ["claude_code"]
    empty.run()
    assert empty.landed() == {Python.code, Python.tests}


@pytest.mark.slow
def test_a_prd_goes_through_map_and_a_killed_goal_with_pi(empty, serve):
    def model(request):
        last = request["messages"][-1]
        if last["role"] == "tool":
            return Say(last["content"])
        cue = re.search(r"# Task \d+", json.dumps(last))
        return Shell(f"echo '{cue[0] if cue else ''}' | python {actor.__file__} {empty.out / 'script.json'}")

    server, choice = serve("pi", [], model)
    suite = "python -m unittest discover -s tests -t ."
    empty.write(
        {**story.FILES, "PRD.md": goal_story.PRD, "../out/script.json": json.dumps(goal_story.SCRIPT)}
    )
    empty.roster({"planner": choice, "builder": choice}, checks={"test": suite})
    empty.commit().attempt("map", "--yes")

    runner = empty.start("goal", "--workflow", "build_test")
    wait_for(lambda: len(tasks.landed_tasks(empty)) >= 2, 200)
    runner.kill()
    runner.communicate()
    assert empty.json("goal", "--workflow", "build_test")["ok"]

    assert sorted(tasks.landed_tasks(empty)) == [1, 2, 3, 4, 5, 6, 7]
    assert empty.read("README.md").count("picks one") == 2 and empty.git("status", "--porcelain") == ""
    asked = json.dumps(server.requests)
    assert "changed the same lines" in asked and "its proof `python" in asked
    empty.sh(f"for commit in $(git rev-list HEAD); do git checkout -q $commit; {suite}; done")
