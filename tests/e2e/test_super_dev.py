"""`super_dev`, with scripted specialists and through the real pi."""

import json

import pytest

from imp_tui import flow
from runtime.workflows.super_dev import stages as parts_of
from tests.support.manual import example
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.project import AGENTS, APPROVE, put, report, wait_for
from tests.support.real_engines import MODELS, configure, loopback_only
from tests.support.tools import REPO

SCENARIO = "## SC-{0} — It holds\nCovers: AC-1\nGiven a file\nWhen it is read\nThen it is there\n"
PHASE = "## Phase {0} — Part\nScenarios: SC-{0}\nDeliverables:\n- `p{0}.txt`: `done`\n"
PAPERS = {
    "requirements": "## Goal\nParts.\n## Acceptance criteria\n- AC-1: they exist\n## Out of scope\nNone.\n",
    "bdd": SCENARIO.format(1) + SCENARIO.format(2),
    "research": "## Findings\nNone.\n## Sources\nNone.\n",
    "debug": "## Symptom\nGone.\n## Root cause\n`a.txt:3`\n## Evidence\nls\n",
    "assessment": "## Relevant code\n- `a.txt`: lines\n## Conventions\nFew.\n## Risks\nFew.\n",
    "design": "## Approach\nFiles.\n## Interfaces\nNames.\n## Alternatives\nNone.\n",
    "prototype": "## Question\nCan we?\n## Experiment\ntouch\n## Result\nYes.\n",
    "spec": "## Summary\nTwo parts.\n" + PHASE.format(1) + PHASE.format(2),
}
NOTES = "imp/data/sessions/one/context_handoff"
SUITE = {"test": 'for each in tests/*.sh; do sh "$each" || exit 1; done'}
EARLY = "classify,requirements,bdd,research,assessment,design"


def paper(name, content=None):
    return put({f"{NOTES}/{name}.md": content or PAPERS[name]})


def red(number):
    test = f"grep -qs done p{number}.txt || {{ echo expected SC-{number}; exit 1; }}\n"
    return put({f"tests/p{number}.sh": test})


def direct(box, agents=AGENTS, **changes):
    """The scenes of a run that goes well, with these changes."""
    box.write({"tests/old.sh": "true\n"})
    box.roster(agents, checks=SUITE, stop={"attempt_cap": 1})
    scenes = {
        "tests_2": red(2),
        "implement_2": "echo done > p2.txt",
        **{name: paper(name) for name in PAPERS},
        "spec": paper("spec") + report(commit_message="Add the parts"),
        "tests": red(1),
        "implement": "echo done > p1.txt",
        **dict.fromkeys(["spec_review", "code_review", "adversarial_review"], APPROVE),
    }
    box.commit().agent(**scenes | changes)


def run(box, *args, outcome="goal_met"):
    return box.run("--fda-id", "one", *args, workflow="super_dev", outcome=outcome)


def test_a_bug_goes_through_every_stage_and_each_refusal_is_mended(box):
    def once_refused(objection):
        return f"case $FIA_PHASE in *_2) {APPROVE};; *) {report(approved=False, blocking=[objection])};; esac"

    direct(
        box,
        {**{name: {} for name in AGENTS}, "adversarial_review": {"model": "harsh"}, "implement": {}},
        classify=report(kind="Bug"),
        bdd=f'{paper("bdd")}\n[ "$TRY" = 1 ] && {{ {paper("bdd", "## SC-1 — Half")}; }}',
        design=paper("design") + report(needs_prototype=True),
        prototype=paper("prototype") + "\ntouch spike.txt",
        spec_review=once_refused("say more"),
        implement=f'echo "$TRY" > p1.txt; [ "$TRY" = 2 ] && echo done > p1.txt; touch a.txt.orig; '
        f"echo BENT > {NOTES}/spec.md; echo AKIAABCDEFGHIJKLMNOP > key.txt",
        adversarial_review='echo "$FIA_AGENT" > "$OUT/who"\n' + once_refused("a key is in key.txt"),
        revise="rm key.txt",
    )
    stages = box.json("run", "super_dev", "Add the parts", "--dry-run")["stages"]
    assert " ".join(each["stage"] + "?" * (each["runs"] != "always") for each in stages) == (
        "classify requirements bdd research debug? assessment design prototype? spec spec_review tests "
        "implement lint typecheck test ui? review code_review adversarial_review document cleanup commit"
    )
    assert [each["stage"] for each in stages if "harsh" in (each["engine"] or "")] == ["adversarial_review"]
    run(box)

    assert " ".join(call for call in box.calls if not call.startswith(("code_", "adversarial_"))) == (
        "classify requirements bdd bdd research debug assessment design prototype spec spec_review spec_2 "
        "spec_review_2 tests implement implement tests_2 implement_2 fix_1 revise_1 document"
    )
    assert "SC-1 has no `Given` step" in box.prompt("bdd", 2) and "say more" in box.prompt("spec_2")
    assert "does not hold `done`" in box.prompt("implement", 2)
    assert "may hold a secret: +[masked]" in box.prompt("code_review")
    assert "a key is in key.txt" in box.prompt("revise_1") and "hold a" not in box.prompt("code_review_2")
    assert (box.out / "who").read_text() == "adversarial_review\n"
    filed = {f"ai-docs/features/add-the-parts-one/{name}.md": content for name, content in PAPERS.items()}
    assert box.landed() == {"p1.txt", "p2.txt", "tests/p1.sh", "tests/p2.sh", *filed}
    assert {name: box.read(name) for name in filed} == filed


def test_reviews_that_keep_refusing_land_nothing_and_a_resume_gets_what_is_owed_reviewed(box):
    refuse = report(approved=False, blocking=["too terse"])
    direct(
        box,
        spec=paper("spec", "## Summary\nOne.\n" + PHASE.format(1)),
        code_review=f"if [ -e more.txt ]; then {APPROVE}\nelse {refuse}\nfi",
        revise='echo "$FIA_PHASE" >> p1.txt',
        **{"continue": "touch more.txt"},
    )
    row = run(box, "--skip", f"{EARLY},adversarial_review,document", outcome="verification_failed")
    assert "too terse" in row["outcome_reason"] and box.commits == 2
    box.imp("verdict", "one", "--missing", "more.txt")
    paid = len(box.calls)
    box.attempt("resume", "one")
    assert box.calls[paid:] == ["continue_1", "code_review_3"] and "more.txt" in box.landed()


def test_the_docs_compose_a_workflow_of_some_stages(box):
    page = (REPO / "docs/custom-workflows.md").read_text()
    box.write({"imp/workflows/specified.py": example("custom-workflows.md", "def specified")})
    direct(box, spec=paper("spec", "## Summary\nOne.\n" + PHASE.format(1)))
    stages = [each["stage"] for each in box.json("run", "specified", "Add it", "--dry-run")["stages"]]
    assert stages[:5] == ["requirements", "spec", "spec_review", "tests", "implement"]
    box.run("--fda-id", "one", "--skip", "spec_review", workflow="specified")
    assert box.calls == ["requirements", "spec", "tests", "implement"]
    assert "ai-docs/features/add-sub-one/spec.md" in box.landed()
    parts = [
        name for name, each in vars(parts_of).items() if getattr(each, "__module__", "") == parts_of.__name__
    ]
    assert len(parts) == 12 and all(name in flow.__dict__ and f"`{name}" in page for name in parts)


def test_a_revision_that_changes_nothing_is_not_reviewed_again(box):
    direct(box, code_review=report(approved=False))
    run(box, "--skip", f"{EARLY},spec,tests,test,adversarial_review", outcome="verification_failed")
    assert box.calls == ["implement", "code_review", "revise_1"]


@pytest.mark.slow
def test_the_real_pi_is_killed_during_the_parallel_reviews_and_resumes(box):
    def model(request):
        last = request["messages"][-1]
        if last["role"] == "tool":
            return Say(last["content"])
        return Shell(f"sh {box.out / 'agent.sh'} < /dev/null")

    pi = {"coding_agent": "pi", "model": MODELS["pi"], "command": None}
    direct(
        box,
        {"scout": {}, "documenter": {}, "planner": pi, "builder": pi, "reviewer": pi},
        bdd=paper("bdd", SCENARIO.format(1)),
        spec=paper("spec", "## Summary\nOne.\n" + PHASE.format(1)),
        code_review='until [ -e "$OUT/paused" ]; do sleep 0.05; done' + APPROVE,
        adversarial_review='[ "$TRY" = 1 ] && pause' + APPROVE,
    )
    with loopback_only(), ModelServer(otherwise=model) as server:
        box.env |= configure("pi", box.home, server.url)
        runner = box.start("run", "super_dev", "Add a part", "--fda-id", "one")
        wait_for(lambda: (box.out / "paused").exists() or runner.poll() is not None, 300)
        wait_for(lambda: any(p["name"] == "code_review" and p["ended_at"] for p in box.json("phases", "one")))
        runner.kill()
        runner.communicate()
        paid = len(box.calls)
        row = box.attempt("resume", "one")

    assert box.calls[paid:] == ["adversarial_review", "document"]
    assert {"p1.txt", "tests/p1.sh"} < box.landed() and row["total_tokens"] == server.usage.tokens
    # The planner plays both, and each has its own prompt and a session to itself.
    designing = json.dumps(
        next(each for each in server.requests if "You are the architect" in json.dumps(each))
    )
    assert designing.count("Write the document as") == 1
