import subprocess
import sys

import pytest
from click.testing import CliRunner

from imp_tui.cli.tui import tui
from runtime.base.errors import ImpError, UsageError
from tests.support.tools import copy_sample


def python(code, *args, cwd):
    command = [sys.executable, "-P", "-c", f"from imp_tui.cli.tui import tui; {code}", *args]
    return subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    ).stdout


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_once_prints_a_settled_frame_and_writes_nothing(tmp_path):
    root = copy_sample(tmp_path)
    before = contents(root)
    frame = python("tui()", "--once", "--tab", "3", "--size", "150x40", cwd=root / "src")
    assert len(frame.splitlines()) == 40 and max(map(len, frame.splitlines())) == 150
    assert "write src/recurring.js" in frame and "? Help" in frame and "\x1b" not in frame
    assert contents(root) == before


def test_once_works_in_a_folder_that_is_not_set_up(tmp_path):
    assert "No runs yet" in python("tui()", "--once", cwd=tmp_path)
    assert contents(tmp_path) == {}


def test_the_command_loads_no_textual_until_it_runs(tmp_path):
    assert python("import sys; print('textual' in sys.modules)", cwd=tmp_path) == "False\n"


def test_once_fails_on_a_damaged_trace(stage, monkeypatch):
    stage.project.data.mkdir()
    stage.project.db.write_bytes(b"not a database" * 100)
    monkeypatch.chdir(stage.project.root)
    result = CliRunner().invoke(tui, ["--once"])
    assert "cannot be read" in result.output and "is damaged" in str(result.exception)


@pytest.mark.parametrize(
    ("args", "kind", "words"),
    [
        ([], ImpError, "imp tui --once"),
        (["--tab", "9"], UsageError, "home (1), work (2), runs (3)"),
        (["--once", "--size", "wide"], UsageError, "not a size"),
        (["--once", "--size", "0x0"], UsageError, "not a size"),
        (["--size", "80x24"], UsageError, "Add --once"),
    ],
)
def test_refusals_name_the_fix(args, kind, words):
    error = CliRunner().invoke(tui, args).exception
    assert type(error) is kind and words in str(error)
