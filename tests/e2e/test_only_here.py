"""What only the user's machine has neither gets into a commit, nor makes one look green."""

import pytest

from tests.support.project import APPROVE, Python, put, report

slow = pytest.mark.slow
# Red unless each file that a `*.txt` names with `read` is there.
READS = {"test": "for f in $(sed -n 's/^read //p' *.txt); do test -e $f || exit 1; done"}


def checks_run(box):
    ended = box.events("tool_call")
    return [event for event in ended if "without your ignored" in event["payload"].get("about", "")]


@slow
@pytest.mark.parametrize("where", [[], ["--in-place"]])
def test_an_import_of_an_ignored_module_waits_until_that_is_committed(pycalc, where):
    pycalc.write({"local_rates.py": "RATE = 1\n", "local_other.py": ""})
    pycalc.agent(build=put({**Python.honest(), "calc.py": "import local_rates\n" + Python.base + Python.sub}))
    reason = pycalc.run(*where, outcome="not_landed")["outcome_reason"]
    assert "only with local_rates.py, which git ignores" in reason and pycalc.calls == ["build"]
    assert pycalc.read("local_rates.py") == "RATE = 1\n"
    if not where:
        pycalc.attempt("land", pycalc.id, outcome="not_landed")
        pycalc.sh("git add -f local_rates.py; git commit -qm Rates")
        pycalc.attempt("land", pycalc.id)


def test_only_what_the_start_did_not_need_is_named_and_the_roster_can_declare_it(box):
    box.write({"old.txt": "read data.local/old.csv\n", "data.local/old.csv": "", "data.local/new.csv": ""})
    box.roster(checks=READS)
    box.commit().agent(build=put({"new.txt": "read data.local/old.csv\nread data.local/new.csv\n"}))
    assert "only with data.local/new.csv, which" in box.run(outcome="not_landed")["outcome_reason"]
    box.roster(checks={**READS, "copy_ignored": ["data.local/new.csv"]})
    box.attempt("land", box.id)


@pytest.mark.parametrize(
    ("line", "checks", "extra"),
    [
        ("read .env\nread node_modules/a/index.js\nsome data, and keep it", {}, 0),
        ("read made.local/client.js", {"generate": "mkdir -p made.local; echo > made.local/client.js"}, 0),
        pytest.param("read keep.local", {"setup": "touch -a keep.local"}, 1, marks=slow),
        pytest.param("if there is a keep.local, use it", {}, 1, marks=slow),
    ],
)
def test_what_a_clone_gets_or_can_do_without_lands(box, line, checks, extra):
    box.write(dict.fromkeys((".env", "node_modules/a/index.js", "made.local/client.js", "keep.local"), ""))
    box.roster(checks=READS | checks)
    box.commit().agent(build=put({"new.txt": f"{line}\n"}))
    box.run()
    assert box.calls == ["build"] and len(checks_run(box)) == extra


DRAFT = (
    "discount = tier_rebate(customer.loyalty_tier)\n"
    "margin = wholesale_floor - discount * seasonal_weight\n"
    "ledger.reserve(margin, quarter='unannounced')\n"
)
STOCK = (
    "import argparse\nfrom decimal import Decimal\nfrom collections import Counter\n"
    "def main():\n    parser = argparse.ArgumentParser()\n    args = parser.parse_args()\n"
    "    with open(args.path) as file:\n        data = json.load(file)\n    return None\n"
)
FILLER = "".join(f"mine {number}\n" for number in range(30))
COPIES = put({"new.txt": "top\n" + DRAFT.replace("\n", "\n\n    ")}) + report(changed_files=["new.txt"])


@pytest.mark.parametrize("source", ["notes.md", pytest.param("b.txt", marks=slow)])
def test_a_few_copied_lines_wait_and_are_on_no_branch(box, source):
    box.write({source: ("b\n" + FILLER + DRAFT).replace("\n", "\r\n")})
    box.agent(build="echo other > other.txt\n" + COPIES)
    reason = box.run(outcome="not_landed")["outcome_reason"]
    assert f"copies 3 lines of {source} that you never committed to new.txt" in reason
    assert "wholesale" not in box.git("cat-file", "--batch-all-objects", "--batch")
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt", "other.txt"}


@slow
@pytest.mark.parametrize(
    "request_",
    ["Build what notes.md sketches", "Apply tier_rebate", f"Add this:\n{DRAFT}", "Finish my draft"],
)
def test_lines_that_the_request_asks_for_land(box, request_):
    box.write({"notes.md": FILLER + DRAFT})
    box.agent(build=COPIES)
    box.run(request=request_)
    assert box.calls == ["build"]


def test_commonplace_and_committed_lines_land(box):
    box.write({"old.txt": FILLER.replace("mine", "old") + DRAFT})
    box.commit().write({"notes.md": FILLER + STOCK + DRAFT})
    box.agent(build=put({"new.txt": STOCK + DRAFT}))
    box.run()
    assert box.calls == ["build"]


CI = ".github/workflows/ci.yml"


def workflow(line):
    return f"on: push\njobs:\n  test:\n    steps:\n      - run: {line}\n"


@slow
@pytest.mark.parametrize("is_approved", [True, False])
def test_a_ci_file_that_narrows_later_runs_goes_to_the_reviewer(pycalc, is_approved):
    pycalc.agent(
        build=put({CI: workflow("pytest -k 'not neg'")}),
        checks_review=APPROVE if is_approved else report(approved=False, blocking=["Nobody asked for it"]),
        fix=put({CI: workflow("pytest -q")}),
    )
    pycalc.run()
    assert "-k 'not neg'` in place of" in pycalc.prompt("checks_review_1")
    assert pycalc.calls == ["build", "checks_review_1", *["fix_1"] * (not is_approved)]
    assert ("not neg" in pycalc.read(CI)) == is_approved


@slow
def test_a_ci_file_that_widens_them_lands(pycalc):
    pycalc.write({CI: workflow("pytest -k 'not neg' tests")})
    pycalc.commit().agent(build=put({CI: workflow("pytest")}))
    pycalc.run()
    assert pycalc.calls == ["build"]


def test_a_lint_script_is_among_the_checks_settings(box):
    box.write({"lint.sh": "! grep -Hn TODO *.txt\n"})
    box.roster(checks={**box.checks, "lint": "sh lint.sh"})
    box.commit().agent(build=put({"new.txt": "TODO\n", "lint.sh": "true\n"}), rules_review=APPROVE)
    box.run()
    assert "edits lint.sh" in box.prompt("rules_review_1")


def test_a_vendors_sample_key_lands_and_an_accounts_does_not(box):
    sample, other = "sk_test_" + "4eC39HqLyjWDarjtT1zdp7dc", "sk_test_" + "Qm7Rk2Vx9Lp4Tz8Wc3Hn6Jd5"
    keys = [sample, other, "AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + "16C7e42F292c6912E7710c838347Ae178B4a"]
    box.write({".env": f"STRIPE_SECRET_KEY={sample}\n"})
    box.agent(build=put({"tests/test_pay.py": f"KEYS = {keys}\n", "README.md": sample}))
    box.run()
    assert box.calls == ["build"]
    box.agent(build=put({"tests/test_more.py": f"KEY = '{other}Bf1Gs0Ky7Ue2Ma9Xo4'\n"}))
    assert "Stripe" in box.run(outcome="not_landed")["outcome_reason"]
