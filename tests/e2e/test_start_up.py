"""What a quick command must not load. The benchmarks have the times."""

import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("health", {"pydantic", "ruamel.yaml", "dotenv", "asyncio", "hashlib", "platformdirs"}),
        ("stop", {"runtime.run.state", "runtime.trace.events", "asyncio"}),
    ],
)
def test_a_quick_command_loads_nothing_slow(box, command, unwanted):
    argv = [sys.executable, "-X", "importtime", "-m", "imp_tui", command]
    for _ in range(2):  # the roster is validated once
        done = subprocess.run(argv, cwd=box.root, env=box.env, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "runtime.trace.reader" in loaded and not loaded & unwanted


def test_an_audit_ends_early_with_its_whole_report_and_its_exit_code(box):
    box.write({"app.py": "eval(input())\n"})
    argv = [sys.executable, "-m", "imp_tui", "scan", "--strict", "--json"]
    done = subprocess.run(argv, cwd=box.root, env=box.env, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["summary"]["high"]) == (1, 1)
