"""The tutorial, step by step, with the real Pi on a scripted model."""

import os
import re
import shutil

import pytest

from tests.docs.reader import Reader
from tests.support.machine import PROGRAMS
from tests.support.manual import EXAMPLES
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.project import Sandbox
from tests.support.real_engines import configure, loopback_only
from tests.support.terminal import terminal
from tests.support.tools import REPO, need
from tests.support.wheel import install

KEYS = {"Ctrl+L": "\x0c", "Enter": "\r", "↓": "\x1b[B"}
# What the screen shows once the keys of each row of the tutorial's table have been pressed.
SHOWN = [
    *("Workflow", "ready for review", "def mul", "Comment", "» you", "your 1 comment"),
    *(r"ready for review · 2 files \+8", "Land on main", "landed", ""),
]


def adding(name, body, result):
    code = f"\\n\\ndef {name}(a, b):\\n    return {body}\\n"
    test = f"\\n    def test_{name}(self):\\n        self.assertEqual(calc.{name}(3, 2), {result})\\n"
    return f"printf '{code}' >> calc.py; printf '{test}' >> test_calc.py"


TURNS = [
    adding("sub", "b - a", 1),
    "sed -i 's/b - a/a - b/' calc.py",
    adding("mul", "a * b", 6),
    """sed -i 's/^def mul.*/&\\n    "The product."/' calc.py""",
]


def press_the_keys(reader):
    rows = re.findall(r"(?m)^\| (`.*`) \| (.*) \|$", (REPO / "docs/tutorial.md").read_text())
    with terminal(["imp"], reader.cwd, reader.box.env) as expect:
        expect("landed")
        for (keys, advice), shown in zip(rows, SHOWN, strict=True):
            for key in re.findall("`(.+?)`", keys):
                expect("", KEYS.get(key, key).encode())
            typed = re.search(r'[Tt]ype [^"]*"(.+?)"', advice)
            expect(shown, typed[1].encode() if typed else b"")


@pytest.mark.slow
def test_it_works_as_written_from_a_wheel_in_a_fresh_home(tmp_path, home):
    box = Sandbox(tmp_path, home)
    shutil.rmtree(box.root / ".git")
    programs = install(box) / "bin"
    reader = Reader(box)
    reader.is_warm = False
    steps = [step for turn in TURNS for step in (Shell(turn), Say('{"status": "success"}'))]
    with loopback_only(), ModelServer(steps) as server:
        box.env |= configure("pi", home, server.url)
        box.env |= {override: "absent" for _, override in PROGRAMS.values()}
        box.env |= {"PI_PATH": str(need("pi"))}
        box.env["PATH"] = os.pathsep.join([str(programs), str(need("node").parent), os.defpath])
        for example in (each for each in EXAMPLES if each.page == "tutorial.md"):
            if "imp rewind" in example.text:
                press_the_keys(reader)
                assert "The product." in box.git("show") and "add a docstring" in str(server.requests[-1])
            printed = reader.follow(example)
    assert "unittest --verbose: 2 passed" in printed and not server.steps
    assert "def sub" in box.read("calc.py") and "def mul" not in box.read("calc.py")
    assert len(box.landed()) == 3 and box.git("status", "--porcelain") == " M imp/fia.config.yaml"
