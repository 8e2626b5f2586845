"""The replay benchmark, on a toy repository."""

import json
import subprocess
import sys

import pytest

from tests.support.tools import REPO

INSTALL = 'if [ -n "$IMP_PORT" ]; then echo workspace; else echo checkout; fi >> "$OUT/installs"'


@pytest.fixture
def toy(empty):
    """Its suite is a Makefile's. The third commit breaks it, and the fourth mends it."""
    empty.write(
        {"Makefile": "test:\n\tgrep -q good state\n", "state": "good\n", "lib": "old\n", ".gitignore": "a\n"}
    )
    empty.commit()
    empty.sh("rm lib; mkdir lib; echo new > lib/run.sh; chmod +x lib/run.sh; echo b >> .gitignore")
    empty.commit("Make lib a folder").commit("Change nothing")
    empty.write({"state": "bad\n"})
    empty.commit("Break it")
    empty.write({"state": "good again\n", "requirements.txt": "# none yet\n"})
    empty.commit("Mend it")
    empty.sh("git branch upstream; git reset --hard HEAD~4")
    return empty


def replay(box, *options):
    argv = [sys.executable, "-m", "tests.benchmarks.replay", box.root, "--install", INSTALL, *options]
    return subprocess.run(argv, cwd=REPO, env=box.env, capture_output=True, text=True)


def test_each_commit_gets_a_row_and_a_miss_does_not_stop_the_next(toy):
    done = replay(toy, "--commits", "4", "--json")
    assert done.returncode == 1, done.stderr
    report = json.loads(done.stdout)
    first, broken, mended = report["commits"]
    assert (first["same_tree"], first["calls"]["build"], first["miss"]) == (True, 1, "") and first["suites"]
    assert not broken["landed"] and len(broken["calls"]) > 1 and "make test" in broken["miss"]
    assert mended["same_tree"] and report["totals"]["same_tree"] == 2
    assert not toy.git("diff", "upstream") and not toy.git("status", "--porcelain")
    assert (toy.out / "installs").read_text().split() == ["workspace", "checkout"]


def test_it_prints_a_table_and_refuses_a_checkout_that_was_not_reset(toy):
    assert "Ask for 1 to 4" in replay(toy, "--commits", "5").stderr
    done = replay(toy, "--commits", "1", "--verbose", "--services", "[{command: touch $OUT/served}]")
    assert done.returncode == 0 and done.stdout.splitlines()[-1].split()[:3] == ["total", "1/1", "1/1"]
    assert "landed as" in done.stderr and (toy.out / "served").exists()
    again = replay(toy)
    assert again.returncode == 2 and "Reset the checkout" in again.stderr
