"""What a quick command must not load. The benchmarks have the times."""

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
    box.agent(build="echo more > more.txt")
    box.run()
    argv = [sys.executable, "-X", "importtime", "-m", "imp_tui", command]
    for _ in range(2):  # the roster is validated once
        done = subprocess.run(argv, cwd=box.root, env=box.env, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "runtime.trace.reader" in loaded and not loaded & unwanted
