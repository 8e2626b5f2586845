import json

from runtime.config.roster import saving
from runtime.config.roster.draft import Draft
from runtime.project import ROSTER, Project
from tests.support.project import report
from tests.support.tools import FIXTURES


def test_list_and_set(empty):
    before = (FIXTURES / "impactus-project" / ROSTER).read_text()
    before = "".join(
        line for line in before.splitlines(True) if not line.endswith(("system.md\n", "user.md\n"))
    )
    empty.write({ROSTER: before, "src/a.txt": ""})
    empty.commit()
    assert "planner claude_code opus high pi openai-codex/gpt-5.6-sol" in " ".join(
        empty.imp("llm").stdout.split()
    )

    tried = empty.imp("llm", "set", "builder", "anthropic/claude-opus-5", "--dry-run")
    assert "+    model: anthropic/claude-opus-5" in tried.stdout and "billed per token" in tried.stderr
    assert (
        "grok has no level"
        in empty.imp("llm", "set", "builder", "grok-4.6", "--effort", "max", code=2).stderr
    )
    assert "no level `hihg`" in empty.imp("llm", "set", "builder", "opus", "--effort", "hihg", code=2).stderr
    assert "Did you mean `builder`" in empty.imp("llm", "set", "bilder", "opus", code=1).stderr
    assert empty.read(ROSTER) == before

    done = empty.imp("llm", "set", "planner", "fable", "--effort", "max", "--json", cwd=empty.root / "src")
    assert empty.read(ROSTER) == before.replace(
        "opus # worth the wait here\n    effort: high", "fable # worth the wait here\n    effort: max"
    )
    listed = empty.json("llm")
    assert json.loads(done.stdout) == listed
    assert listed[0] == {
        **{"name": "planner", "engine": "claude_code", "model": "fable", "level": "max"},
        "fallbacks": [{"engine": "pi", "model": "openai-codex/gpt-5.6-sol", "level": "high"}],
    }
    assert [path.read_text() for path in empty.root.glob("imp/data/backups/*.yaml")] == [before]
    assert empty.git("status", "--porcelain") == f" M {ROSTER}"


def test_a_running_run_keeps_the_roster_that_it_started_with(box):
    box.agent(
        plan="pause; mkdir -p specs; echo plan > specs/p.md" + report(artifacts=["specs/p.md"]),
        build="echo new > new.txt",
    )
    run = box.start("run", "plan_build_test", "Add a file", "--json")
    box.paused()
    assert "now runs on grok grok-4.6" in box.imp("llm", "set", "builder", "grok-4.6").stdout
    saving.save(Draft.open(Project(box.root)).set_prompt("builder", "system", "Newer words"))
    edited = box.read(ROSTER)
    box.go()
    assert json.loads(run.communicate()[0])["outcome"] == "goal_met"
    assert box.calls == ["plan", "build"] and "Newer words" not in box.prompt("build")
    assert box.read(ROSTER) == edited and ROSTER not in box.landed()


def test_no_edit_while_a_run_works_in_the_checkout(box):
    box.agent(build="pause; echo new > new.txt")
    run = box.start("run", "build", "Add a file", "--in-place")
    box.paused()
    refusal = box.imp("llm", "set", "builder", "opus", code=1).stderr
    box.go()
    run.communicate()
    assert "working in the checkout" in refusal and "opus" not in box.read(ROSTER)
