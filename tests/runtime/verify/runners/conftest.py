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
