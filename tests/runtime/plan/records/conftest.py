import json

import pytest
from click.testing import CliRunner

from imp_tui.cli import imp as root_command
from runtime.project import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture
def imp(project):
    """A command in this process. It gives the output, parsed if it is JSON, and raises imp's errors."""

    def run(*words, code=0):
        done = CliRunner().invoke(root_command, words, standalone_mode=False, catch_exceptions=False)
        assert (done.return_value or 0) == code, done.output
        return json.loads(done.stdout) if "--json" in words else done.output

    return run
