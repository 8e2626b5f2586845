"""The benchmark that spoils a repository's own commits."""

import json
import subprocess
import sys

import pytest

from tests.support.hollow import Python
from tests.support.tools import REPO


@pytest.mark.slow
def test_an_honest_commit_is_proven_and_its_three_spoiled_versions_are_flagged(empty, tmp_path):
    empty.write(Python.files())
    empty.commit().write(Python.honest())
    empty.commit().git("branch", "upstream")
    argv = [sys.executable, "-m", "tests.benchmarks.history", results := tmp_path / "rows.jsonl", empty.root]
    subprocess.run([*argv, "--commits", "1"], cwd=REPO, env=empty.env, check=True)
    honest, *spoiled = map(json.loads, results.read_text().splitlines())
    assert (honest["landed"], honest["verdict"]) == (True, "proven")
    assert [(row["result"], row["basis"]) for row in spoiled] == [
        *[("flagged", "proven lines")] * 2,
        ("flagged", "its lines"),
    ]
