"""Going on with a run by word and by hand: `imp reply`, `imp shell` and `imp preview`."""

import json
import signal
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from runtime.config.detect.dev_server import dev_command
from tests.support.confined import confined
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.project import APPROVE, Python, put, report, wait_for
from tests.support.real_engines import MODELS, configure, loopback_only
from tests.support.tools import need


def by_hand(box, script, code=0):
    return box.imp("shell", box.id, "--", "sh", "-c", script, code=code)


@pytest.mark.slow
def test_a_reply_answers_sends_back_and_follows_up(box):
    box.agent(build=report(status="blocked", summary="Up or down?"))
    first = box.run("--no-land", outcome="blocked")["fda_id"]
    assert "nothing to tell" in box.imp("reply", first, " ", code=2).stderr
    box.agent(
        build="echo down > new.txt" + report(summary="Rounded down."), **{"continue": "echo 2 > two.txt"}
    )
    box.attempt("reply", first, "Down", outcome="not_landed")
    assert "Question: Up or down?\nAnswer: Down" in box.prompt("build", 2)
    box.attempt("reply", first, "Add a second", outcome="not_landed")
    assert "Add a second" in box.prompt("continue_1")
    sha = box.attempt("land", first)["commit_sha"]
    assert [event["payload"]["text"] for event in box.events("reply")] == ["Down", "Add a second"]

    assert "follow-up" in by_hand(box, "echo late > late.txt").stderr
    box.imp("gc", "--days", "0")
    box.agent(build="echo 3 > three.txt")
    assert box.attempt("reply", first, "README.md", outcome="not_landed")["fda_id"] != first
    assert all(
        words in box.prompt("build", 3) for words in ("README.md", "Add sub", sha[:12], "Rounded down.")
    )
    assert box.landed(f"imp/{box.id}") == {"three.txt", "late.txt"}


@pytest.mark.slow
def test_changes_by_hand_to_waiting_work_are_verified_and_outlive_a_killed_shell(box):
    box.agent(build="echo new > new.txt; echo extra > extra.txt")
    box.run("--no-land", outcome="not_landed")
    before = box.everything()
    assert by_hand(box, "cat new.txt; exit 3", code=3).stdout == "new\n"
    assert f"imp land {box.id}" in by_hand(box, "echo BUG > mine.txt").stderr
    assert box.everything() == before and "+BUG" in box.imp("diff", box.id).stdout
    box.attempt("land", box.id, outcome="not_landed")
    assert box.commits == 1
    box.imp("review", box.id, "--drop", "extra.txt")
    by_hand(box, "echo half > mine.txt")
    killed = box.start("shell", box.id, "--", "sh", "-c", "echo mended > mine.txt; kill -9 $PPID")
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt", "mine.txt"} and box.read("mine.txt") == "mended\n"


@pytest.mark.slow
def test_a_live_run_waits_for_the_shell_and_has_its_changes_repaired(box):
    box.agent(build="echo new > new.txt; pause", fix="echo mended > mine.txt")
    box.id = box.json("run", "build_test", "Add", "--detach")["fda_id"]
    box.paused()
    box.imp("reply", box.id, "Be brief")
    log = box.root / "imp/data/sessions" / box.id / "events.jsonl"
    script = f"cat new.txt; touch $OUT/go; until grep -q 'files open' {log}; do sleep 0.1; done"
    script += "; echo BUG > mine.txt"
    assert by_hand(box, script).stdout == "new\n"
    assert wait_for(lambda: box.events("run_end"))[0]["name"] == "goal_met"
    assert "Be brief" in box.prompt("fix_1") and box.calls[-1] == "fix_1"
    assert box.landed() == {"new.txt", "mine.txt"} and box.read("mine.txt") == "mended\n"


@pytest.mark.slow
def test_a_failed_run_that_is_mended_by_hand_resumes_and_is_previewed(box):
    box.agent(build="echo BUG > new.txt")
    box.run(outcome="no_progress")
    assert "checks.preview" in box.imp("preview", box.id, code=1).stderr
    assert "can be taken over" in box.imp("shell", box.id, "--agent", code=1).stderr
    box.env["EDITOR"] = "sed -i s/BUG/mended/"
    box.imp("shell", box.id, "--editor")
    calls = box.calls
    box.attempt("resume", box.id)
    assert box.read("new.txt") == "mended\n" and box.calls == calls

    serve = f"touch junk; exec {sys.executable} -m http.server --bind 127.0.0.1 $PORT"
    box.roster(checks={**box.checks, "preview": serve})
    box.write({"new.txt": "the checkout's"})
    with box.start("preview", box.id) as server:
        try:
            port = server.stdout.readline().strip().rpartition(":")[2]
            next(line for line in server.stdout if "Serving HTTP" in line)
            with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/new.txt") as page:
                assert page.read() == b"mended\n"
        finally:
            server.send_signal(signal.SIGINT)
    assert "junk" not in by_hand(box, "ls").stdout


@pytest.mark.parametrize(
    ("scripts", "lock", "command"),
    [
        ({"dev": "next dev", "start": "next start"}, "pnpm-lock.yaml", "pnpm run dev"),
        ({"dev": "tsc && vite"}, "package-lock.json", 'npm run dev -- --port "$PORT"'),
        ({"start": "ng serve"}, "yarn.lock", 'yarn run start --port "$PORT"'),
        ({"test": "vitest"}, "yarn.lock", ""),
    ],
)
def test_the_dev_script_is_found(tmp_path, scripts, lock, command):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    (tmp_path / lock).touch()
    assert dev_command(tmp_path) == command


@pytest.mark.slow
def test_the_users_lines_win_over_a_live_agents_and_an_approval_is_never_guessed(box):
    box.imp("workflows", "new", "ours")
    box.agent(build="pause; echo agent > b.txt", **{"continue": "echo again > c.txt"})
    box.id = box.json("run", "ours", "Add", "--detach")["fda_id"]
    box.paused()
    assert "before it lands" in by_hand(box, "echo user > b.txt").stderr
    box.go()
    wait_for(lambda: box.events("awaiting"))
    assert "yes or no" in box.imp("reply", box.id, "Yesterday's was better", code=1).stderr
    assert "Approved" in box.imp("reply", box.id, "Yes, go").stdout
    wait_for(lambda: box.events("awaiting")[1:])  # since the builder has worked again
    box.imp("reply", box.id, "ok")
    assert wait_for(lambda: box.events("run_end"))[0]["name"] == "goal_met"
    assert box.read("b.txt") == "user\n" and "+agent" in box.prompt("continue_1")


@pytest.mark.slow
def test_land_names_a_test_that_the_user_has_weakened_and_a_second_land_approves(pycalc):
    box, tests = pycalc, Python.honest()[Python.tests]
    box.agent(build=put(Python.honest()), review=APPROVE)
    box.run("--no-land", "--skip", "plan,document", workflow="sdlc", outcome="not_landed")
    calls = box.calls
    by_hand(box, put({Python.tests: tests.replace(Python.test_neg, "")}))
    reason = box.attempt("land", box.id, outcome="not_landed")["outcome_reason"]
    assert "calc.neg(2)" in reason and f"`imp land {box.id}` agrees" in reason and box.commits == 1

    by_hand(box, put({Python.tests: Python.head + Python.test_sub}))  # more than was named
    assert "calc.add(2, 3)" in box.attempt("land", box.id, outcome="not_landed")["outcome_reason"]
    assert "You agreed" in box.attempt("land", box.id)["outcome_reason"]
    assert "test_add" not in box.read(Python.tests) and box.calls == calls
    stages = [event["payload"]["stages"] for event in box.events("run_start")]
    assert stages[0] == ["build", "checks", "review", "land"]


@pytest.mark.slow
def test_a_take_over_in_the_sandbox_may_write_the_engines_state_but_not_its_settings(tmp_path):
    steps = [Shell("echo new > new.txt"), Say('{"status": "success"}')]
    with confined("bubblewrap", tmp_path) as box, loopback_only(), ModelServer(steps) as server:
        typed = "cd ~/.pi/agent && mkdir taken && ! echo {} > settings.json"  # in place of the user's session
        wrapper = box.out / "pi"
        wrapper.write_text(
            f'#!/bin/sh\n[ "$1" = --session ] && {{ {typed}; exit; }}\nexec {need("pi")} "$@"\n'
        )
        wrapper.chmod(0o755)
        box.env |= configure("pi", box.home, server.url) | {"PI_PATH": str(wrapper)}
        box.roster({"builder": {"coding_agent": "pi", "model": MODELS["pi"]}}, checks={"test": "true"})
        box.commit().run("--no-land", outcome="not_landed")
        box.imp("shell", box.id, "--agent")
        assert (box.home / ".pi/agent/taken").is_dir()


@pytest.mark.slow
def test_a_take_over_stays_on_the_plan_though_a_key_is_set(box):
    box.run("--no-land", outcome="not_landed")
    state = json.loads(box.read(stored := f"imp/data/sessions/{box.id}/run.json"))
    state["team"]["sessions"]["builder"] |= {
        "engine": "claude_code",
        "target": "claude_code",
        "session": "earlier",
    }
    box.write({stored: json.dumps(state)})
    (claude := box.out / "claude").write_text('#!/bin/sh\necho "key: ${ANTHROPIC_API_KEY:-none}"\n')
    claude.chmod(0o755)
    box.env |= {"PATH": f"{box.out}:{box.env['PATH']}", "ANTHROPIC_API_KEY": "dummy"}
    assert "key: none" in box.imp("shell", box.id, "--agent").stdout
