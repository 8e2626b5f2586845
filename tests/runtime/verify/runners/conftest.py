import os
import textwrap

import pytest

from runtime.base.processes.executor import Executor
from runtime.verify.runners.run import run_check
from tests.support.tools import PATH, REPO


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(textwrap.dedent(text).lstrip("\n"))

    async def test(self, command, *, timeout=200, junit=None, **variables):
        env = {
            **{name: os.environ[name] for name in ("HOME", "RUSTUP_HOME")},
            "PATH": PATH,
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # imp's own plugins are slow to load
            "GOCACHE": str(REPO / ".tools/go-cache"),  # else each test compiles Go's standard library
            "npm_config_update_notifier": "false",
            **variables,
        }
        return await run_check("test", command, Executor(self.root, env), timeout=timeout, junit=junit)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my project")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Makes PATH hold only the programs named, each as FOLDER/NAME."""

    def install(*names):
        for path in (tmp_path / name for name in names):
            path.parent.mkdir(exist_ok=True)
            path.touch(mode=0o755)
        monkeypatch.setenv("PATH", ":".join(str((tmp_path / name).parent) for name in names))

    return install
