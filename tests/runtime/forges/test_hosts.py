"""The real `gh` and `glab` against their stand-ins: what the round from an issue to a merge does not meet."""

import os
import time

import pytest

from runtime.base.errors import ImpError
from runtime.config.roster import models
from runtime.forges import catalog
from runtime.forges.forge import RateLimited
from tests.support.github import github
from tests.support.gitlab import gitlab
from tests.support.project import TESTS_OWN, Sandbox

pytestmark = pytest.mark.slow

AWKWARD = '@/etc/hosts {owner} :id "$x" \\ é\r\n\r\n} mutation {'


@pytest.fixture
def connect(tmp_path, home, monkeypatch):
    """Gives the forge, with three pull requests."""
    box = Sandbox(tmp_path, home)

    def connect(hosted):
        hosted.host(box.commit())
        for name in os.environ.keys() - TESTS_OWN:
            monkeypatch.delenv(name)
        # A user's taste for colours changes nothing.
        for name, value in (box.env | {"CLICOLOR_FORCE": "1", "GH_FORCE_TTY": "1"}).items():
            monkeypatch.setenv(name, value)
        for name in "abc":
            hosted.bare("branch", name, "main")
            hosted.open(name, "main", name, "")
        return catalog.connect(*catalog.locate(hosted.remote, models.Forge(kind=hosted.kind)))

    return connect


@pytest.fixture
def on_github():
    with github() as make:
        yield make(host="code.invalid")


@pytest.fixture
def on_gitlab():
    with gitlab() as make:
        yield make()


@pytest.fixture(params=["on_github", "on_gitlab"])
def hosted(request):
    return request.getfixturevalue(request.param)


def states(checks):
    return {each.name: each.state for each in checks}


def test_one_request_looks_at_all_and_long_lists_are_read_to_their_end(hosted, connect):
    forge, head = connect(hosted), hosted.tip("main")
    hosted.report(head, "passed")
    hosted.review(2, "a.txt", 1, "One")
    assert [(each.number, len(each.checks), len(each.threads)) for each in forge.look([3, 2, 1])] == [
        *((3, 1, 0), (2, 1, 1), (1, 1, 0))
    ]
    assert len(hosted.asked) == 1
    hosted.review(2, "a.txt", 2, "Two").resolved = True
    hosted.review(2, "a.txt", 3, "Three", may_write=False)
    for name in "wxyz":
        hosted.report(head, "failed", f"{name} broke", name)
    (request,) = forge.look([2])
    assert [(each.line, each.comments[0].may_write) for each in request.threads] == [(1, True), (3, False)]
    assert len(request.checks) == 5 and "z broke" in forge.log(request.checks[-1])


def test_what_a_stack_needs(hosted, connect):
    forge = connect(hosted)
    forge.edit(2, base="a")
    forge.merge(1, head := hosted.tip("a"))
    below, above = forge.look([1, 2])
    assert (below.state, below.head, below.merge_commit) == ("merged", head, hosted.tip("main"))
    assert (above.state, above.base) == ("open", "a")


def test_text_stays_text(hosted, connect):
    forge, branch = connect(hosted), "{owner}&state=x#%41"
    assert forge.find(branch) is None and forge.issues() == []
    hosted.bare("branch", branch, "main")
    number = forge.open(branch, "main", AWKWARD, AWKWARD).number
    assert (hosted.requests()[-1].title, forge.find(branch).body) == (AWKWARD, AWKWARD)
    hosted.review(number, "a.txt", 1, "Why?")
    forge.reply(number, forge.look([number])[0].threads[0], AWKWARD)
    assert hosted.replies(number) == [AWKWARD]
    issue = hosted.add_issue("One", "", label=AWKWARD)
    assert [each.number for each in forge.issues(label=AWKWARD)] == [issue]


def test_refusals_name_their_cause(hosted, connect, monkeypatch):
    forge = connect(hosted)
    with pytest.raises(ImpError, match="already exists"):
        forge.open("a", "main", "Again", "")
    with pytest.raises(ImpError, match="409: The head has changed"):
        forge.merge(1, "0" * 40)
    for refusal, words in (
        ((401, {"message": "Bad credentials"}), "401: Bad credentials.* auth login --hostname"),
        ((502, "<html>"), "refused with 502"),
        ((200, "<html>"), "did not answer with JSON"),
        ((200, {"data": {"project": None}}), "did not find"),
        ((200, {"errors": [{"message": "Too complex"}]}), "Too complex"),
    ):
        hosted.refusals.append(refusal)
        with pytest.raises(ImpError, match=words):
            forge.look([1])
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": int(time.time()) + 900}
    for refusal, seconds in (
        ((429, "Retry later", {"Retry-After": "120"}), 120),
        ((403, {"message": "You have exceeded a secondary rate limit."}), 60),
        ((200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, spent), 900),
    ):
        hosted.refusals.append(refusal)
        with pytest.raises(RateLimited) as caught:
            forge.look([1])
        assert seconds - 50 < caught.value.seconds <= seconds
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ImpError, match="is not on PATH"):
        forge.look([1])


def test_githubs_checks_and_reviews(on_github, connect):
    forge, suite = connect(on_github), on_github.suite
    on_github.statuses = [{"context": "old", "state": "ERROR"}]
    on_github.suites = [
        suite(2, "Again", "FAILURE", [(1, "job", "FAILURE")]),
        suite(3, "Again", "SUCCESS", [(2, "job", "SUCCESS")]),
        suite(4, "Both", "FAILURE", [(3, "job", "TIMED_OUT")], "push"),
        suite(5, "Both", "SUCCESS", [(4, "job", "SUCCESS")]),
        suite(6, "Matrix", "FAILURE", [(5, "1", "CANCELLED"), (6, "2", "SUCCESS"), (7, "3", "FAILURE")]),
        suite(7, "Needs", None, [(8, "first", "SUCCESS")]),
        suite(8, "Unreadable", "FAILURE"),
        suite(9, "Unapproved", "ACTION_REQUIRED"),
    ]
    on_github.pulls[1].reviews.append(on_github.note("owner", "Split it."))
    (request,) = forge.look([1])
    assert states(request.checks) == {
        **{"old": "errored", "Again / job": "passed", "Both / job": "failed"},
        **{"Matrix / 1": "skipped", "Matrix / 2": "passed", "Matrix / 3": "failed"},
        **{"Needs / first": "passed", "Needs": "pending", "Unreadable": "errored", "Unapproved": "errored"},
    }
    on_github.suites = []
    forge.reply(1, request.threads[0], "Done.")
    (request,) = forge.look([1])
    said = [each.body.split("\n")[-1] for each in request.threads[0].comments]
    assert (request.review, said) == ("changes_requested", ["Split it.", "Done."])

    output = {"output": {"title": "1 problem", "summary": None, "text": None}}
    notes = [{"path": "a.txt", "start_line": 3, "message": "Too long"}]
    on_github.refusals += [(404, {}), (200, output), (200, notes)]
    assert forge.log(request.checks[0]._replace(log_id="7")) == "1 problem\na.txt:3: Too long"


def test_gitlabs_checks_and_reviews(on_gitlab, connect):
    forge, head = connect(on_gitlab), on_gitlab.tip("main")
    on_gitlab.status = "FAILED"
    assert states(forge.checks_of(head)) == {"pipeline": "errored"}
    for state in ("passed", "optional", "manual"):
        on_gitlab.report(head, state, f"{state} broke", state)
    on_gitlab.status = "RUNNING"
    on_gitlab.pulls[1].reviews.append("owner")
    on_gitlab.review(1, "", 0, "Split it.")
    (request,) = forge.look([1])
    assert states(request.checks) == {
        **{"passed": "passed", "optional": "skipped", "manual": "skipped", "pipeline": "pending"}
    }
    assert (request.review, request.threads[0].path) == ("changes_requested", "")
    on_gitlab.report(head, "failed", "a child broke")
    log = forge.log(request.checks[0]._replace(log_id="gid://gitlab/Ci::Pipeline/0"))
    assert "a child broke" in log and "optional" not in log
