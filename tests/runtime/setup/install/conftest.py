import json

import pytest
from click.testing import CliRunner

from imp_tui.cli import imp as command
from tests.support.machine import Harness, Machine


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path).enter(monkeypatch)


@pytest.fixture(autouse=True)
def harness(monkeypatch):
    return Harness(monkeypatch)


@pytest.fixture
def root(tmp_path, monkeypatch):
    folder = tmp_path / "shop"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")  # enough to be taken for a repository
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def imp(root):
    """The command in this process, with the test's harness. Returns its JSON, and its exit code as `code`."""

    def run(*args):
        done = CliRunner().invoke(command, [*args, "--json"], standalone_mode=False, catch_exceptions=False)
        return {**json.loads(done.stdout), "code": done.return_value}

    return run
