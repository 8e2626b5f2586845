import textwrap

import pytest

from tests.support.manual import example
from tests.support.project import APPROVE, report, wait_for

FILE = "imp/workflows/mine.py"
HEAD = """\
from imp_tui import flow

def ask(run, name, job=""):
    return flow.ask(run, name, "builder", flow.GenericOutput, name, job)

@flow.workflow("Mine", "builder")
async def mine(run):
"""


def define(box, body):
    box.write({FILE: HEAD + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"})
    box.commit()


def start(box, workflow="mine"):
    box.id = "one"
    return box.start("run", workflow, "Add sub", "--fda-id", "one")


def waiting(box):
    return wait_for(lambda: next((row["waits_for"] for row in box.json("runs")), None))


def kill(runner):
    runner.kill()
    runner.communicate()


def test_the_example_in_the_docs(box):
    source = example("custom-workflows.md", "def careful")
    assert source.count("\n") < 25
    box.write({"imp/workflows/careful.py": source})
    box.agent(
        build="echo new > new.txt", **{"inspect.security": APPROVE, "inspect.speed": report(approved=False)}
    )
    runner = start(box, "careful")
    assert waiting(box) == "['speed'] refused. Land it anyway?"
    box.imp("approve", "one", "--no", "--note", "Too slow")
    assert "The reviews stand" in runner.communicate()[1] and box.commits == 1

    runner = box.start("resume", "one", "--retry-unchanged")
    waiting(box)
    box.imp("approve", "one")
    runner.communicate()
    assert (runner.returncode, box.landed(), len(box.calls)) == (0, {"new.txt"}, 3)
    assert "not waiting" in box.imp("approve", "one", code=1).stderr


def test_listing_a_dry_run_and_the_cockpit_run_none_of_its_code(box):
    box.imp("workflows", "new", "ours")
    path = "imp/workflows/ours.py"
    box.write({path: f"\ufeffopen({str(box.out / 'ran')!r}, 'w')\n{box.read(path)}".replace("\n", "\r\n")})
    assert box.json("workflows")[-1] == {
        "name": "ours",
        "description": "Build, test, and ask before landing",
        "agents": ["builder"],
    }
    stages = box.json("run", "ours", "Add sub", "--dry-run", "--skip", "sign_off")["stages"]
    assert [(each["stage"], each["runs"]) for each in stages if each["stage"] != "ui"] == [
        ("build", "always"),
        *[(name, "always") for name in ("lint", "typecheck", "test")],
        ("sign_off", "skipped"),
        ("commit", "always"),
    ]
    box.imp("tui", "--once")
    assert not (box.out / "ran").exists() and box.json("runs") == []
    assert "sign_off was skipped" in box.run("--skip", "sign_off", workflow="ours")["outcome_reason"]
    assert "already" in box.imp("workflows", "new", "ours", code=1).stderr


@pytest.mark.parametrize(
    ("source", "place"),
    [
        (HEAD + "    await (\n", "mine.py:8: "),
        (HEAD.replace("async def mine", "def mine") + "    pass\n", "mine.py:6: Write"),
        (HEAD.replace("mine(", "sdlc(") + "    pass\n", "mine.py:6: There is already"),
        ("import missing\n" + HEAD + "    pass\n", "mine.py:1: ModuleNotFoundError"),
        (HEAD + "    await flow.buidl(run)\n", "mine.py:8: AttributeError"),
        (HEAD + "    await flow.check(run, 'lint')\n", "mine.py:8: The project has no `lint` check"),
    ],
)
def test_a_mistake_names_its_file_and_line(box, source, place):
    box.write({FILE: source})
    assert f"imp/workflows/{place}" in box.imp("run", "mine", "Add sub", code=1).stderr
    assert "sdlc" in box.imp("workflows").stdout


def test_agents_cannot_change_a_workflow_and_a_tested_one_lands_nothing_red(box):
    box.write({FILE: HEAD.replace('"builder")', '"builder", tested=True)') + "    await flow.build(run)\n"})
    box.agent(build=f"touch new.txt; echo '# mine' >> {FILE}")
    box.run(workflow="mine", outcome="blocked_by_gate")
    box.agent(build="echo BUG > new.txt")
    box.run(workflow="mine", outcome="no_progress")
    assert box.commits == 1


def test_skip_works_for_the_built_in_workflows(box):
    box.roster(["builder"], checks=box.checks)
    box.agent(build="echo BUG > new.txt")
    row = box.run("--skip", "plan,review,ui", "--skip", "document", "--skip", "test", workflow="sdlc")
    assert box.calls == ["build"] and "No tests were run" in row["outcome_reason"]
    assert "It has plan, build" in box.imp("run", "sdlc", "x y", "--skip", "tset", code=2).stderr


BOTH = 'touch "$OUT/$FIA_PHASE"; until [ -e "$OUT/left" -a -e "$OUT/right" ]; do sleep 0.05; done; '
SIDES = 'await flow.parallel(run, {name: lambda b, name=name: ask(b, name) for name in ("left", "right")})'


@pytest.mark.parametrize("options", [[], ["--in-place"]])
def test_parallel_branches_write_apart_and_are_joined(box, options):
    define(box, SIDES)
    box.agent(
        left=BOTH + "sed -i 1s/line/left/ a.txt; echo $IMP_PORT > left",
        right=BOTH + "echo r >> a.txt; echo $IMP_PORT > right",
    )
    box.run(*options, workflow="mine")
    assert box.read("a.txt").startswith("left 1") and box.read("a.txt").endswith("r\n")
    assert box.read("left") != box.read("right") and box.landed() == {"a.txt", "left", "right"}
    assert {each["name"]: each["status"] for each in box.json("phases", box.id)}["right"] == "success"


def test_branches_that_conflict_end_the_run(box):
    define(box, SIDES)
    box.agent(left="echo left > b.txt", right="echo right > b.txt")
    assert "conflicts" in box.run(workflow="mine", outcome="failed")["outcome_reason"] and box.commits == 2


def test_a_killed_branch_resumes_with_its_files_and_a_finished_one_is_not_paid_again(box):
    define(box, SIDES + '\nawait ask(run, "after")')
    box.agent(
        left="touch left", right='[ "$TRY" = 1 ] && { touch half; pause; }; touch right', after="ls > seen"
    )
    runner = start(box)
    box.paused()
    wait_for(lambda: any(each["name"] == "left" and each["ended_at"] for each in box.json("phases", "one")))
    kill(runner)
    box.attempt("resume", "one")
    assert sorted(box.calls) == ["after", "left", "right", "right"]
    assert {"left", "half", "right"} <= set(box.read("seen").split()) & box.landed()


def test_map_keeps_to_its_limit_and_its_order(box):
    define(
        box,
        """
        reports = await flow.map(run, "part", "abcde", lambda branch, item: ask(branch, "do", item), limit=2)
        said = " ".join(report.summary for report in reports)
        await flow.code(run, "note", lambda root: (root / "all").write_text(said))
        """,
    )
    scene = 'me=$(mktemp "$OUT/in.XXX"); ls "$OUT"/in.* | wc -l >> "$OUT/widths"; sleep 0.2; rm "$me"\n'
    box.agent(**{"do.*": scene + 'report "{\\"status\\": \\"success\\", \\"summary\\": \\"$FIA_PHASE\\"}"'})
    box.run(workflow="mine")
    assert box.read("all").split() == [f"do.part{n}" for n in range(1, 6)]
    assert max(map(int, (box.out / "widths").read_text().split())) <= 2


def test_gate_feeds_errors_back_is_bounded_and_replays(box):
    define(
        box,
        """
        async def faults(_):
            return [] if (await flow.check(run, "read", "cat doc")).stdout == "good\\n" else ["say good"]
        await flow.gate(run, "draft", lambda errors: ask(run, "write", str(errors)), faults)
        await ask(run, "after")
        """,
    )
    box.agent(write="echo bad > doc")
    assert "refused 3 times" in box.run(workflow="mine", outcome="blocked_by_gate")["outcome_reason"]
    (box.out / "calls").unlink()
    box.agent(
        write='grep -q "say good" "$PROMPT" && echo good > doc || echo bad > doc',
        after='[ "$TRY" = 1 ] && pause',
    )
    runner = start(box)
    box.paused()
    kill(runner)
    box.attempt("resume", "one")
    assert box.calls == ["write", "write_2", "after", "after"] and box.read("doc") == "good\n"


def test_retry_starts_from_the_same_files_and_a_resume_goes_past_failed_attempts(box):
    define(box, 'await flow.retry(run, "flaky", lambda: ask(run, "go"), backoff=0.01)')
    failing = "touch junk" + report(status="fail")
    box.agent(go_2='[ "$TRY" = 1 ] && pause; touch good', go=failing)
    runner = start(box)
    box.paused()
    kill(runner)
    box.attempt("resume", "one")
    assert box.calls == ["go", "go_2", "go_2"] and box.landed() == {"good"}
    box.agent(go=failing)
    box.run(workflow="mine", outcome="failed")
    assert box.calls[3:] == ["go", "go_2", "go_3"]


def test_waits_can_be_stopped_and_are_not_repeated(box):
    define(
        box,
        """
        await flow.wait(run, "nap", 0.1)
        assert await flow.event(run, "never", timeout=0.1) is None
        version = await flow.event(run, "deployed")
        await flow.code(run, "note", lambda root: open(root / "log", "a").write(version))
        await flow.approval(run, "ship", "Ship it?")
        """,
    )
    runner = start(box)
    wait_for(lambda: "deployed" in waiting(box))
    box.imp("signal", "one", "deployed", "v2")
    wait_for(lambda: waiting(box) == "Ship it?")
    box.imp("stop", "one")
    runner.communicate()
    assert box.json("runs")[0]["outcome"] == "stopped_by_request"

    runner = box.start("resume", "one")
    assert waiting(box) == "Ship it?"
    box.imp("approve", "one")
    runner.communicate()
    assert runner.returncode == 0 and box.read("log") == "v2"
