"""What needs no real forge: choosing one, odd answers, logs, and the text that is posted."""

import pytest

from runtime.actions.pulls import logs
from runtime.base.errors import ImpError
from runtime.config.roster.models import Forge
from runtime.forges import catalog
from runtime.forges.forge import Address, Check, Comment, RateLimited
from runtime.forges.gitea import Gitea
from runtime.landing.pulls import description
from runtime.landing.pulls.request import Description
from runtime.project import Project
from runtime.workflows.launch.pulls import remote_of
from tests.support.json_server import web_server
from tests.support.project import Sandbox

ABOUT = Description(title="Add it", what="WHAT", checks="CHECKS", closes="Closes #3")


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    """So that no host is asked what it is."""
    for name in catalog.TOKENS:
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("url", "settings", "kind", "site", "path"),
    [
        ("git@github.com:o/r.git", {}, "github", "https://github.com", "o/r"),
        ("https://me:pw@gitlab.example.com/a/b/c/", {}, "gitlab", "https://gitlab.example.com", "a/b/c"),
        ("ssh://git@codeberg.org:2222/o/r.git", {}, "forgejo", "https://codeberg.org", "o/r"),
        (
            "http://a.test:3000/git/o/r",
            {"kind": "Gitea", "url": "http://a.test:3000/git/"},
            "gitea",
            "http://a.test:3000/git",
            "o/r",
        ),
    ],
)
def test_the_remote_tells_the_forge(url, settings, kind, site, path):
    assert catalog.locate(url, Forge(**settings)) == (catalog.KINDS[kind], Address(site, path))


@pytest.mark.parametrize(("url", "fix"), [("/srv/o/r.git", "forge.remote"), ("git@a.test:o/r", "forge.kind")])
def test_a_remote_that_does_not(url, fix):
    with pytest.raises(ImpError, match=fix):
        catalog.locate(url, Forge())


def test_no_imp_asks_again_until_a_rate_limit_is_over(tmp_path, home, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", "dummy")
    box, asked = Sandbox(tmp_path, home), []
    with web_server(lambda request: asked.append(request) or (429, b"", ("Retry-After", "90"))) as site:
        box.roster(forge={"kind": "gitea"})
        box.git("remote", "add", "origin", f"{site}/o/r.git")
        for _ in range(2):
            with pytest.raises(RateLimited, match=r"in 1m[23]") as limit:
                remote_of(Project(box.root)).choose_base()
    assert len(asked) == 1 and 80 < limit.value.seconds <= 90


@pytest.mark.parametrize("content", [b"", b"<html>", b"null"])
def test_an_empty_answer_is_an_error_and_an_empty_list_is_none(content):
    with web_server(lambda _: (200, content)) as site:
        forge = Gitea(Address(site, "o/r"), "dummy")
        with pytest.raises(ImpError, match="did not answer"):
            forge.look([1])
        assert content != b"null" or (forge.checks_of("abc"), forge.find("imp/x")) == ([], None)


def test_the_log_of_the_forges_own_ci():
    answers = {
        "runs": {"workflow_runs": [{"id": 7}]},
        "runs/7/jobs": {
            "jobs": [{"id": n + 20, "html_url": f"http://x/o/r/actions/runs/2/jobs/{n}"} for n in (0, 1)]
        },
        "jobs/21/logs": b"boom",
    }
    with web_server(lambda request: (200, answers[request.line.partition("/actions/")[2]])) as site:
        check = Check("ci", "failed", "/o/r/actions/runs/2/jobs/1", "abc", "Failing")
        assert Gitea(Address(site, "o/r"), "dummy").log(check) == "boom"


def test_a_long_log_keeps_its_fault_and_its_end():
    noise = [f"2026-01-02T03:04:05.678Z step {number}" for number in range(20_000)]
    log = "\r\n".join([*noise, "\x1b[31mFAILED test_sub\x1b[0m", *noise, "exit 1"])
    part = logs.useful_part(log)
    assert "step 19999\nFAILED test_sub\nstep 0" in part and part.endswith("exit 1") and len(part) < 1000
    own = "The runner has received a shutdown signal."
    assert logs.is_own_fault(f"{log}\n{own}") and not logs.is_own_fault(f"{own}\n{log}\nConnection refused")


def test_a_template_is_filled_in_as_people_save_it():
    form = "---\nname: x\n---\n# Type of change\n- [ ] fix\n\nTested?\n---\n## Related issue\n## Why\n"
    body = description.filled(form.replace("\n", "\r\n"), ABOUT, "id")
    assert body.split("\n\n") == [
        "# Type of change\n- [ ] fix",
        *("Tested?\n---", "CHECKS", "## Related issue", "Closes #3", "## Why", "WHAT"),
        "<!-- imp id -->",
    ]
    plain = description.filled("", ABOUT, "id")
    assert plain.startswith("## What and why\n\nWHAT\n\n## Checks\n\nCHECKS\n\nCloses #3")
    longer = description.extended(f"{plain}\nTheirs", ABOUT, "abc", "next")
    assert "Theirs\n\n### Add it (abc)" in longer == description.extended(longer, ABOUT, "abc", "next")


def test_an_agents_words_do_nothing_on_the_forge():
    said = description.reply("_@all_ me@example.com fixes #4\n/merge\n<!-- hidden", "id")
    assert not any(word in said for word in ("@all", "fixes #4", "/merge", "<!-- hidden"))
    assert "me@example.com" in said and Comment("1", "me", said, True).is_imps
    assert not Comment("2", "me", "> " + said.replace("\n", "\n> "), True).is_imps
