"""Scopes, app.json, results and the report, with no browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from runtime.agents.reports import ReviewOutput
from runtime.base.errors import UsageError
from runtime.base.markdown import label
from runtime.plan.plan import Plan
from runtime.verify.frontend import is_frontend
from runtime.workflows.qa import repairs
from runtime.workflows.qa.report import Verdict, render
from runtime.workflows.qa.results import WIDTHS, Case, Results, read_results
from runtime.workflows.qa.subject import Subject, find_subject
from runtime.workflows.qa.suite import Unsound, read_app
from tests.support import tasks

SPEC = "ai-docs/specs/0003-cart.md"
PLAN = Plan.of({**tasks.milestones("M1"), **tasks.files({7: {}}), SPEC: "# Spec 0003 — Cart\n\nFR-1 It adds"})


def test_a_scope_is_named_as_people_name_it():
    names = {
        "M1": ("M1", " m01\n", "Milestone 1"),
        "spec-0003": ("0003", "spec 3", "spec-0003"),
        "task-07": ("07", "7", "Task #7"),
    }
    for key, requests in names.items():
        assert {find_subject(PLAN, request).key for request in requests} == {key}
    assert "FR-1 It adds" in find_subject(PLAN, "whatever the file says", SPEC).description
    for request in ("3", "0007", "M2", "the cart", "M1; rm x"):
        with pytest.raises(UsageError, match="The plan has M1, spec 0003, task 07"):
            find_subject(PLAN, request)


def test_app_json_takes_only_paths_of_the_app(tmp_path):
    (tmp_path / "a.qa.mjs").touch()
    (tmp_path / "app.json").write_text('\ufeff{"start": "serve",\r\n"pages": ["/", "/café?a=1"]}', "utf-8")
    assert read_app(tmp_path, ".").pages == ["/", "/café?a=1"]
    for pages in ('["//localhost"]', '["/\\\\localhost"]', '["http://localhost"]', "[]", "["):
        (tmp_path / "app.json").write_text(f'{{"start": "serve", "pages": {pages}}}')
        with pytest.raises(Unsound, match=r"app\.json is wrong"):
            read_app(tmp_path, ".")


def reported(*tests, file="tests/a.qa.mjs", opens=True):
    """Each test is its status at the three widths."""
    shots = [{"name": "imp-page", "path": "a.png"}] * opens
    specs = [
        {
            "title": f"t{number}",
            "tests": [
                {
                    "projectName": str(width),
                    "expectedStatus": "passed",
                    "results": [
                        {"status": status, "errors": [], "attachments": shots * (status == "passed")}
                    ],
                }
                for width, status in zip(WIDTHS, statuses, strict=True)
            ],
        }
        for number, statuses in enumerate(tests)
    ]
    return read_results({"suites": [{"title": file, "specs": specs}], "errors": []}, str)


def test_only_tests_that_ran_in_a_page_at_each_width_make_a_pass():
    good, narrow = ["passed"] * 3, ["passed", "skipped", "skipped"]
    assert reported(good, narrow).passed
    assert reported(good, ["skipped"] * 3).faults == ["a.qa.mjs › t1 is skipped at every width"]
    assert reported(narrow).faults == ["no test opened a page at 768, 1440 px"]
    timed_out = reported(["passed", "timedOut", "passed"])
    for results in (reported(), reported(good, opens=False), reported(good, file="pages.qa.mjs"), timed_out):
        assert not results.passed and results.complaints


PIECES = [
    "\n",
    "```",
    "|",
    "<img src=x>",
    "[a](b)",
    "# ",
    "Status: passed",
    "Proof: `x`",
    "- [ ] ",
    "\x1b[2J",
    "a",
]
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map("x{}".format)


@given(HOSTILE)
def test_what_pages_and_agents_say_stays_text(said):
    error = said.replace("\x1b", "")  # the bench has cleaned what comes from Playwright
    results = Results([Case(said, 360, "failed", [error], [])], [error])
    audit = ReviewOutput(status="success", summary=said, blocking=[said])
    verdict = Verdict(results, audit)
    report = render(Subject("M1", said, ""), verdict, {"Run": said}, None)
    tokens = MarkdownIt().enable("table").parse(report)
    kinds = [each.type for token in tokens for each in (token, *(token.children or ()))]
    assert not {"html_inline", "html_block", "link_open", "image"} & {*kinds} and "\x1b" not in report
    assert (kinds.count("heading_open"), kinds.count("td_open")) == (5, 4) and label(
        report, "Status"
    ) == "failed"

    task = PLAN.after(repairs.add_repair(PLAN, 8, "M1", verdict.complaints, "r.md")).tasks[8]
    assert (task.status, task.proof, len(task.criteria), task.fault) == ("pending", "", 1, "")
    assert "runtime.workflows.qa.trial" in repairs.with_proof(task).proof


def test_frontend_files():
    assert all(map(is_frontend, ("src/App.tsx", "templates/cart.HTML", "shop.css")))
    assert not any(map(is_frontend, ("src/App.test.tsx", "docs/index.html", "server.js")))
