"""`quick` and `prototype`, `sdlc`'s options and `Kind:`."""

import re

import pytest

from runtime.verify.gates import findings
from runtime.verify.runners.results import CheckResult
from runtime.workflows.builtin import is_self_contained
from tests.support import tasks
from tests.support.project import APPROVE, report, wait_for

LOG = "ai-docs/todos/quick-log.md"
LINT = "! grep -Hn UGLY *.txt"
PROTOTYPE = "Try it\nMode: prototype"


def test_quick_runs_side_by_side_get_an_entry_each_in_their_own_commit(box):
    old = "\ufeff# Quick log\r\n\r\n## Q-007 — Older (2020-01-01)\r\nFiles: —"
    box.write({LOG: old})
    box.roster(checks={**box.checks, "lint": LINT})
    box.commit().agent(build='pause; touch "$FIA_FDA_RUN.txt"' + report(commit_message="Tidy\n\nWhy."))
    box.write({LOG: "Mine\r\n" + old})
    runners = [box.start("run", "quick", "Tidy up", "--fda-id", name) for name in ("one", "two")]
    wait_for(lambda: len(box.calls) == 2)
    box.go()
    assert [(runner.communicate()[1], runner.returncode) for runner in runners] == [("", 0)] * 2

    entry = r"\r\n\r\n## Q-(\d+) — Tidy \(.{10}\)\r\n\r\n"
    entry += r"Files: (\w+).txt · Verified: lint/tests · Commit: — · Run: \2"
    entries = re.findall(entry, box.read(LOG))
    assert [number for number, _ in entries] == ["008", "009"] and box.read(LOG).startswith("Mine\r\n" + old)
    assert box.commits == 4 and box.landed() == {LOG, f"{entries[1][1]}.txt"}
    assert box.git("diff", "--numstat", "HEAD") == f"1\t0\t{LOG}"


def test_quick_has_one_repair_that_hears_of_all_that_is_new(box):
    box.write({"b.txt": "UGLY old\n"})
    box.roster(checks={**box.checks, "lint": LINT})
    box.commit().agent(build="printf 'UGLY new\\nBUG\\n' > new.txt", fix="echo BUG > new.txt")
    box.run(workflow="quick", outcome="attempt_cap")
    assert box.calls == ["build", "fix_1"] and box.commits == 2
    assert "yours:\n\n- new.txt:1:UGLY new\n\n" in box.prompt("fix_1") and "exited" in box.prompt("fix_1")

    box.agent(build="sed -i '1i above' b.txt")
    assert "failed before the change too" in box.run(workflow="quick")["outcome_reason"]
    assert box.read(LOG).startswith("# Quick log") and "## Q-001 — Add sub" in box.read(LOG)


def test_an_ignored_quick_log_gets_its_entry_even_from_a_late_landing(box):
    box.write({".gitignore": "ai-docs/\n", LOG: "## Q-001 — Older\n"})
    box.commit().run("--no-land", workflow="quick", outcome="not_landed")
    box.attempt("land", box.id)
    assert box.read(LOG).startswith("## Q-001 — Older\n\n## Q-002") and box.landed() == {"new.txt"}


@pytest.mark.parametrize(
    "form",
    [
        "{1}\n --> a.py:{0}:8\n  |\n{0} | x = y[{0}:2] # {1}\n",
        "a.py:{0}: error: {1}\n",
        "src/a.ts({0},5): error TS2322: {1}\n",
        "/p/a.js\n  {0}:7  error  {1}  no-unused-vars\n",
    ],
)
def test_a_finding_that_only_moved_is_not_new(form):
    def lint(*found):
        return CheckResult("lint", "", 1, 0, "".join(form.format(*each) for each in found), "")

    start = lint((3, "old"), (9, "mended"))
    assert findings.added(start, lint((40, "old")), ["a.py"]) == []
    assert ["fresh" in line for line in findings.added(start, lint((4, "old"), (9, "fresh")), [])] == [True]


def test_prototype_needs_its_label_runs_no_suite_and_must_lint(box):
    assert "Mode: prototype" in box.imp("run", "prototype", "Try it", code=1).stderr
    assert box.json("runs") == []
    box.roster(checks={**box.checks, "lint": LINT})
    box.agent(build="echo UGLY > new.txt", fix="echo UGLY >> new.txt")
    box.run(workflow="prototype", request=PROTOTYPE, outcome="attempt_cap")
    box.agent(build="echo BUG > new.txt")
    assert "runs no tests" in box.run(workflow="prototype", request=PROTOTYPE)["outcome_reason"]
    assert box.landed() == {"new.txt"}


def test_a_prototype_task_goes_to_prototype_and_its_proof_gets_the_repair(box):
    box.write(tasks.files({1: {}}, mode="prototype"))
    box.commit().agent(build="touch other.txt", fix="touch t1.txt")
    assert box.attempt("task")["fda_name"] == "fda_prototype" and tasks.statuses(box) == {1: "done"}


def stages(box, workflow, request):
    found = box.json("run", workflow, request, "--dry-run")["stages"]
    return " ".join(each["stage"] for each in found if each["runs"] != "skipped")


def test_dry_runs(box):
    assert stages(box, "bug", "Mend it") == "plan red_test build lint typecheck test ui commit"
    assert stages(box, "quick", "Mend it") == "build lint typecheck test commit"
    assert stages(box, "prototype", PROTOTYPE) == "build lint typecheck commit"


def test_sdlc_leaves_out_what_its_options_say(box):
    box.write({"brief.md": "# Add\r\n\r\n## Steps\r\n\r\n- [ ] it is there\r\n"})
    assert stages(box, "sdlc", "brief.md") == "build lint typecheck test ui review document commit"
    box.roster(checks=box.checks, sdlc={"plan": "always"})
    assert stages(box, "sdlc", "brief.md").startswith("plan ")
    box.roster(["builder", "reviewer"], checks=box.checks, sdlc={"plan": "never", "document": "never"})
    box.agent(build="echo new > new.txt", review=APPROVE)
    assert "skipped" not in box.run(workflow="sdlc")["outcome_reason"]
    assert box.calls == ["build", "review"] and "`sdlc.plan` is never" in box.notes()


@pytest.mark.parametrize(
    ("brief", "expected"),
    [
        ("Change `src/a.py`.\n- [ ] done", True),
        ("Change `src/a.py`.", False),
        ("Issue: `ai-docs/todos/issues/01-a.md`\nProof: `tests/a.sh`\n- [ ] done", False),
    ],
)
def test_a_self_contained_brief_says_when_it_is_done_and_where_to_work(brief, expected):
    assert is_self_contained(brief) == expected


def test_a_foundation_must_build_with_the_command_that_it_brings(box):
    box.agent(build="printf 'build:\\n\\ttest -e part\\n' > Makefile", fix="touch part")
    box.run(request="Lay it\n**Kind:** Foundation")
    assert "`make build` fails" in box.prompt("fix_1") and box.landed() == {"Makefile", "part"}
    box.agent(build="rm part")
    box.run(request="More\nKind: feature", outcome="no_progress")
    box.sh("git rm -q part; git commit -qm Break")
    box.agent(build="echo more > more.txt")
    box.run(request="More\nKind: kit", outcome="no_progress")
    box.run(request="More\nKind: feature")
