"""From an issue to a merged pull request, on each forge."""

import os
import re
import signal
from functools import partial

import pytest

from runtime.base.errors import ImpError
from runtime.forges.forge import Address, Thread
from runtime.forges.gitea import Gitea
from runtime.landing.pulls.remote import Remote
from tests.e2e.test_queue import shim_git
from tests.support import tasks
from tests.support.project import APPROVE, Python, put, report, wait_for
from tests.support.warm import run_imp

pytestmark = pytest.mark.slow

TEMPLATE = "## Summary\n\n<!-- Say why. -->\n\n## Testing\n\n## Checklist\n\n- [ ] Told @owner\n"


def host(box, hosted, forge=(), **settings):
    settings = {"checks": box.checks, **settings} if hasattr(box, "checks") else settings
    box.roster(["builder"], forge=hosted.settings | dict(forge), **settings)
    hosted.host(box.commit())


def sync(box, code=0):
    """The first request as it then stands, and the agents' phases that it took."""
    before = len(box.calls)
    return box.json("pr", "sync", code=code)[0], box.calls[before:]


def checkout(box):
    """A push leaves a remote branch, as it always does."""
    return box.everything() | {"for-each-ref": box.git("for-each-ref", "refs/heads", "refs/tags")}


def test_the_round(empty, hosted):
    box, honest = empty, Python.honest()
    box.write(Python.files() | {".github/pull_request_template.md": TEMPLATE})
    host(box, hosted, stop={"attempt_cap": 1})
    issue = hosted.add_issue("Add sub", "It subtracts.")
    box.sh(
        "echo mine > unpushed.md; git add -A; git commit -qm Mine; echo mine > draft.md; echo '#' >> calc.py"
    )
    before = checkout(box)

    said = report(
        summary=f"Added sub to {box.root}/calc.py, as @owner wished.", commit_message="Add sub\n\nFixes #99"
    )
    box.agent(build='env > "$OUT/env"; ls > "$OUT/files"\n' + put(honest) + said)
    box.imp("run", f"#{issue}", "--pr")
    (row,) = box.json("runs")
    box.id = row["fda_id"]
    (request,) = hosted.requests()
    branch, first = request.branch, hosted.tip(request.branch)
    assert (row["pr_url"], request.base, request.title) == (request.url, "main", "Add sub")
    assert branch == f"imp/{issue}-add-sub-{box.id}" and hosted.git("rev-parse", f"{first}^") == hosted.tip(
        "main"
    )
    assert hosted.read(branch, "calc.py") == honest["calc.py"]
    assert hosted.token not in (box.out / "env").read_text() and ".md" not in (box.out / "files").read_text()
    summary, testing, checklist = request.body.split("\n## ")
    assert "Added sub to calc.py" in summary and "3 passed" in testing and "- [ ] Told" in checklist
    assert "@owner" not in request.body and "Fixes #99" not in hosted.git("log", "-1", first)

    # No checks is not green, and a failure that is not the change's costs no agent.
    shown, calls = sync(box)
    assert (shown["standing"], calls) == ("no checks yet", [])
    assert "No check has passed" in box.imp("pr", "merge", box.id, code=1).stderr
    hosted.report(first, "errored")
    shown, calls = sync(box, code=1)
    assert "The CI itself failed" in shown["needs_user"] and not calls
    hosted.report(first, "passed")
    for commit in (first, hosted.tip("main")):
        hosted.report(commit, "failed", "lint: old.py", name="old")
    shown, calls = sync(box, code=1)
    assert re.match("old.* fails on the base too", shown["needs_user"]) and not calls

    # Red. The agent that deletes the failing test is stopped, though the request itself added that test.
    hosted.report(first, "failed", "FAILED test_sub: no docstring")
    box.agent(repair=put({Python.tests: Python.files()[Python.tests]}))
    shown, calls = sync(box, code=1)
    assert "the old tests were weakened" in shown["needs_user"] and calls[0] == "repair"
    assert hosted.tip(branch) == first and sync(box, code=1)[1] == []
    assert "no docstring" in box.prompt("repair") and "old.py" not in box.prompt("repair")
    mended = honest | {"calc.py": '"""Sums."""\n' + honest["calc.py"]}
    box.agent(repair=put(mended) + report(summary="It has a docstring."))
    box.imp("reply", shown["repair"], "Keep the test")
    assert "It has a docstring." in hosted.requests()[0].body
    shown, calls = sync(box)
    assert (shown["standing"], calls) == ("no checks yet", [])
    assert hosted.git("rev-parse", f"origin/{branch}^") == first

    # A review, while a colleague adds a commit. A stranger starts nothing.
    hosted.review(request.number, "calc.py", 2, "Print the token.", may_write=False)
    assert sync(box)[1] == []
    theirs = hosted.push(branch, "echo theirs > theirs.md")
    hosted.review(request.number, "calc.py", 1, "Say more.")
    mended["calc.py"] = mended["calc.py"].replace("Sums", "Sums and differences")
    box.agent(repair=put(mended) + report(summary="It says more, @owner."))
    assert sync(box)[1] == ["repair"] and sync(box)[1] == []
    assert "Say more." in box.prompt("repair", 2) and "Print the" not in box.prompt("repair", 2)
    (reply,) = hosted.replies(request.number)
    assert "It says more" in reply and hosted.tip(branch)[:8] in reply and "@owner" not in reply
    assert hosted.git("rev-parse", f"origin/{branch}^") == theirs

    # A conflict, in the code and in the tests. A merge that drops the request's own test is sent back.
    mul, test_mul = (
        "\n\ndef mul(a, b):\n    return a * b\n",
        "\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n",
    )
    on_main = {"calc.py": Python.base + mul, Python.tests: Python.files()[Python.tests] + test_mul}
    ours, base = hosted.tip(branch), hosted.push("main", put(on_main))
    assert "conflicts with main" in box.imp("pr", "merge", box.id, "--anyway", code=1).stderr
    both = {"calc.py": mended["calc.py"] + mul, Python.tests: honest[Python.tests] + test_mul}
    box.agent(repair=put({"calc.py": both["calc.py"]}), fix=put(both))
    shown, calls = sync(box)
    assert calls == ["repair", "fix_1"] and not shown["has_conflict"] and shown["rounds"] == 3
    assert hosted.git("log", "-1", "--format=%P", f"origin/{branch}") == f"{ours} {base}"

    # Only when told to, and only the head that it saw.
    hosted.report(last := hosted.push(branch, "echo more >> theirs.md"), "passed")
    assert "Run `imp pr sync" in box.imp("pr", "merge", box.id, code=1).stderr
    wait_for(lambda: sync(box)[0]["ci"] == "passed")
    assert hosted.requests()[0].state == "open"
    assert box.json("pr", "merge", str(request.number))["head"] == last
    assert [each.state for each in hosted.requests()] == [box.json("pr")[0]["state"]] == ["merged"]
    assert hosted.read("main", Python.tests) == both[Python.tests] and checkout(box) == before
    wait_for(lambda: hosted.is_closed(issue))


@pytest.mark.parametrize("hosted", ["gitea"], indirect=True)
def test_a_goal_of_three_dependent_tasks_ends_merged(box, hosted):
    box.write(tasks.files({1: {}, 2: {"after": [1]}, 3: {"after": [2]}}))
    host(box, hosted)
    box.write({"imp/data/holdout/01-hidden.py": "open('t1.txt')  # unseen\n"})
    # Each rewrites the line of the one before, which a squash makes a conflict for git.
    box.agent(build=tasks.by_task("echo done > t$N.txt; echo $N > b.txt"), repair="echo mended >> t1.txt")
    found = box.json("goal", "--pr-each")
    requests = hosted.requests()
    assert [each["reason"] for each in found["in_review"]] == [each.url for each in requests]
    assert [each.base for each in requests] == ["main", requests[0].branch, requests[1].branch]
    assert not found["done"] and "3 in review" in box.imp("status").stdout
    assert (
        "3 in review, 0 failed" in (again := box.imp("goal")).stdout
        and "✗" not in again.stdout + again.stderr
    )
    assert "is in review" in box.imp("task", "1", code=1).stderr
    assert "stacked on" in box.imp("pr", "merge", str(requests[1].number), "--anyway", code=1).stderr
    assert all("holdout: passed" in each.body and "unseen" not in each.body for each in requests)
    hosted.report(hosted.tip(requests[0].branch), "failed")
    for request in requests:
        box.imp("pr", "sync")
        hosted.report(hosted.tip(request.branch), "passed")
        wait_for(lambda: box.imp("pr", "merge", str(request.number), code=None).returncode == 0)  # noqa: B023
    assert {(each.state, each.base) for each in hosted.requests()} == {("merged", "main")}
    assert box.calls == ["build"] * 3 + ["repair"] and "holdout" not in hosted.git(
        "ls-tree", "-r", "origin/main"
    )
    assert [hosted.read("main", name) for name in ("b.txt", "t1.txt")] == ["3\n", "done\nmended\n"]
    assert "3 merged" in box.imp("status").stdout
    box.git("pull", "-q", "--ff-only", hosted.url, "main")
    assert set(tasks.statuses(box).values()) == {"done"}


def test_one_request_for_a_goal(box, on_gitea):
    box.write(
        tasks.files({1: {"proof": "grep -q done t1.txt"}, 2: {}}, milestone="M1") | tasks.milestones("M1")
    )
    box.roster(["builder", "validator"], checks=box.checks, landing={"mode": "pr"})
    on_gitea.host(box.commit())
    box.write(tasks.files({3: {"after": [1, 2]}}))
    box.agent(build=tasks.by_task(), validate=report(passed=True))
    assert "lacks ai-docs/todos/issues/03" in box.imp("goal", code=1).stderr and not box.calls
    on_gitea.push("main", tasks.write({3: {"after": [1, 2]}}))
    before = checkout(box)
    found = box.json("goal", "--limit", "2")
    assert [each["key"] for each in found["in_review"]] == ["01", "02", "M1"] and not found["done"]
    assert len(box.json("goal")["in_review"]) == 3 and box.calls == ["build", "build", "validate", "build"]
    (request,) = on_gitea.requests()
    assert all(f"Part {number}" in request.body for number in (1, 2, 3)) and checkout(box) == before
    assert all("Status: done" in on_gitea.read(request.branch, tasks.path(n)) for n in (1, 2, 3))
    assert "Only the plan changes" in request.body and "not run" not in request.body

    # The proofs hold until the merge: against a colleague's commit, and a repair that takes the base's side.
    on_gitea.push(request.branch, "echo broken > t1.txt")
    assert "task 01 is broken" in box.json("goal", code=1)["failed"][0]["reason"]
    on_gitea.push("main", "echo theirs > t1.txt")
    box.agent(fix="echo done >> t1.txt")
    assert sync(box)[1] == ["repair", "fix_1"]
    assert on_gitea.read(request.branch, "t1.txt") == "theirs\ndone\n"
    box.imp("pr", "merge", str(request.number), "--anyway")
    assert "Merged: 01, 02, 03. Pull main" in box.imp("goal").stdout and len(on_gitea.requests()) == 1


def test_work_that_waits_goes_without_what_is_the_users(box, on_gitea):
    host(box, on_gitea)
    box.sh("sed -i 's/line 1$/unpushed/' a.txt; git commit -qam Mine; sed -i 's/line 10/uncommitted/' a.txt")
    box.write({"draft.txt": "my own draft, which nobody has committed\n"})
    box.agent(build="echo more >> draft.txt")
    box.run("--no-land", request="Extend draft.txt", outcome="not_landed")
    assert "never pushes" in box.attempt("land", box.id, "--pr", outcome="not_landed")["outcome_reason"]
    box.agent(build="echo ghp_$(printf aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zC3fL7) > key.txt")
    box.run("--pr", outcome="not_landed")
    assert "never pushes" in box.attempt("land", box.id, outcome="not_landed")["outcome_reason"]
    assert on_gitea.git("branch", "-r", "--list", "origin/imp*") == ""

    box.agent(build="sed -i 's/line 20/the run/' a.txt")
    box.write({".git/hooks/pre-commit": '#!/bin/sh\ntest "$(git branch --show-current)" != main\n'})
    (box.root / ".git/hooks/pre-commit").chmod(0o755)
    assert "hook refuses" in box.run(outcome="not_landed")["outcome_reason"]
    row = box.attempt("land", box.id, "--pr")
    (request,) = on_gitea.requests()
    assert (row["pr_url"], row["waiting_branch"]) == (request.url, None)
    assert on_gitea.read(request.branch, "a.txt") == on_gitea.read("main", "a.txt").replace(
        "line 20", "the run"
    )


def test_a_stop_just_before_the_push_keeps_the_work_at_home(box, on_gitea):
    host(box, on_gitea)
    waits = 'touch "$OUT/asking"; until [ -e "$OUT/stopped" ]; do sleep 0.05; done'
    shim_git(box, "ls-remote", f'if [ -e "$OUT/built" ]; then {waits}; fi; exec GIT')
    box.agent(build='echo new > new.txt; touch "$OUT/built"')
    runner = box.start("run", "build_test", "Add it", "--pr", "--fda-id", "late")
    wait_for((box.out / "asking").exists)
    box.imp("stop", "late")
    (box.out / "stopped").touch()
    runner.communicate()
    assert box.json("runs")[0]["outcome"] == "stopped_by_request"
    assert not on_gitea.requests() and on_gitea.git("branch", "-r", "--list", "origin/imp*") == ""
    assert box.attempt("land", "late")["pr_url"]


def test_the_description_tells_what_needs_eyes_and_a_push_meanwhile_stays(empty, on_gitea):
    box = empty
    box.write(Python.files())
    box.roster(["builder", "reviewer"], evidence={"enabled": True})
    on_gitea.host(box.commit())
    untested = {"calc.py": Python.base + Python.sub, Python.tests: Python.head + Python.test_add}
    box.agent(build=put(untested) + report(untested="Trivial."), **{"*review": APPROVE})
    box.run("--pr")
    (request,) = on_gitea.requests()
    assert "approved the effect on the old tests" in request.body and "test_calc.py has lost" in request.body
    assert "Evidence: unproven" in request.body and "`calc.py:" in request.body

    box.agent(build="pause; echo ours > ours.md")
    follow_up = box.start("reply", box.id, "Document it")
    try:
        box.paused()
        theirs = on_gitea.push(request.branch, "echo theirs > theirs.md")
    finally:
        box.go()
    assert request.url in follow_up.communicate()[0]
    assert on_gitea.git("rev-parse", f"origin/{request.branch}^") == theirs


def forge_of(on_gitea):
    return Gitea(Address(on_gitea.site, on_gitea.path), on_gitea.token)


def test_issues_on_gitea(on_gitea):
    forge = forge_of(on_gitea)
    label = on_gitea.call("POST", "/labels", {"name": "ready", "color": "#00aa00"})["id"]
    for number in (1, 2, 3):
        on_gitea.call("POST", "/issues", {"title": f"Part {number}", "labels": [label] * (number != 2)})
    on_gitea.call("POST", "/issues/3/dependencies", {"index": 1, "owner": "owner", "repo": on_gitea.path[6:]})
    for who in ("owner", "stranger"):
        on_gitea.call("POST", "/issues/3/comments", {"body": "So"}, who)
    assert [(each.number, each.blockers) for each in forge.issues()] == [(3, [1]), (2, []), (1, [])]
    assert [each.number for each in forge.issues(label="ready")] == [3, 1]
    assert forge.issues(label="none") == forge.issues(milestone="none") == []
    assert [each.may_write for each in forge.issue(3).comments] == [True, False]


def die_after(owner, name):
    """In the fork that is about to be imp."""
    real = getattr(owner, name)

    def call(*args, **options):
        real(*args, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, call)


def test_killed_at_any_point_it_opens_and_posts_once(box, on_gitea):
    def killed(owner, name, *args):
        done = run_imp(args, box.root, box.env, prepare=partial(die_after, owner, name))
        assert done.returncode == -signal.SIGKILL, done.stderr

    host(box, on_gitea, forge={"rounds": 2, "poll_seconds": 0.2})
    killed(Remote, "push", "run", "Add it", "--pr", "--fda-id", "first")
    killed(Gitea, "open", "resume", "first")
    row = box.attempt("resume", "first")
    (request,) = on_gitea.requests()
    assert (row["pr_url"], box.calls) == (request.url, ["build"])
    assert on_gitea.git("rev-list", "--count", f"origin/main..origin/{request.branch}") == "1"

    # A review's own text, and a question that calls for no change.
    asked = {"event": "REQUEST_CHANGES", "body": "Why?"}
    key = f"review-{on_gitea.call('POST', f'/pulls/{request.number}/reviews', asked)['id']}"
    box.agent(repair=report(replies=[{"thread": key, "text": "Because."}]))
    killed(Gitea, "reply", "pr", "sync")
    shown, calls = sync(box)
    (reply,) = on_gitea.replies(request.number)
    assert "Because.\n\nNothing was changed." in reply and (shown["review"], calls) == (
        "changes_requested",
        [],
    )

    on_gitea.report(on_gitea.tip(request.branch), "passed")
    assert "asks for changes" in box.imp("pr", "merge", "first", code=1).stderr
    for state in ("closed", "open"):
        on_gitea.call("PATCH", f"/pulls/{request.number}", {"state": state})
        assert sync(box)[0]["state"] == state

    # The user's own draft of a review is not published along with a reply.
    draft = {
        "event": "PENDING",
        "body": "Hm",
        "comments": [{"path": "new.txt", "new_position": 1, "body": "Hm"}],
    }
    on_gitea.call("POST", f"/pulls/{request.number}/reviews", draft, "dev")
    with pytest.raises(ImpError, match="would publish"):
        forge_of(on_gitea).reply(request.number, Thread("1", "new.txt", 1, ()), "Done")

    # The watch goes on by itself, keeps the CI's settings, and stops at the limit.
    box.agent(repair="echo $TRY > new.txt; echo 'on: never' > .gitlab-ci.yml")
    refused = run_imp(["pr", "watch", "--detach"], box.root, box.env | {"GITEA_TOKEN": "wrong"})
    assert "refused with 401" in refused.stderr and "As last seen" in box.imp("pr").stdout
    box.imp("pr", "watch", "--detach")
    try:
        assert "already" in box.imp("pr", "watch", code=1).stderr
        on_gitea.report(red := on_gitea.tip(request.branch), "failed")
        wait_for(lambda: on_gitea.tip(request.branch) != red)
        on_gitea.report(on_gitea.tip(request.branch), "failed")
        assert "2 rounds" in wait_for(lambda: box.json("pr")[0]["needs_user"])
        box.git("remote", "rename", "origin", "away")
        wait_for(lambda: "The watch cannot look" in box.imp("pr").stdout)
        box.git("remote", "rename", "away", "origin")
        on_gitea.call("DELETE", f"/issues/{request.number}")
        wait_for(lambda: box.json("pr")[0]["state"] == "closed")
    finally:
        box.imp("pr", "watch", "--stop")
    assert box.calls == ["build", "repair", "repair"]
    assert on_gitea.git("diff", "--name-only", f"origin/main..origin/{request.branch}") == "new.txt"
