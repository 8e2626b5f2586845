import pytest

from runtime.git.repo import Repo
from runtime.project import Project
from runtime.verify.reruns.additions import only_adds_unused
from runtime.verify.reruns.definitions import gained_names
from tests.support.project import Sandbox

PYTHON = "import os\nfrom typing import List\n\n__all__ = ['add']\n\n\ndef add(a):\n    return abs(a) + 1\n"
COMMON = "const fs = require('node:fs')\nfunction add() { return 1 }\nmodule.exports = { add }\n"
GO = "package a\n\ntype T int\n\nfunc Add() int { return 1 }\n"
RUST = "pub struct P;\npub fn add() -> i32 { 1 }\n"
OLD = {".py": PYTHON, ".js": COMMON, ".ts": COMMON, ".go": GO, ".rs": RUST, ".rb": "def add; end\n"}


@pytest.mark.parametrize(
    ("suffix", "more", "names"),
    [
        (".py", "# why\ndef sub(a: list[int]):\n    return os.f(a[0])", {"sub"}),
        (".py", "import sys\nRATE = 2\nclass Box:\n    def area(self): return f()", {"RATE", "Box"}),
        (".py", '"""Words."""', set()),
        (".js", "'use strict'", None),
        (".py", "@route\ndef sub(): ...", None),
        (".py", "class Box(Shape): ...", None),
        (".py", "def __getattr__(name): ...", None),
        (".py", "def sub(a=load()): ...", None),
        (".py", "UNIT = os.environ['UNIT']", None),
        (".py", "os.sep = '|'", None),
        (".py", "for each in []: pass", None),
        (".py", "import fmt", None),
        (".py", "from operator import abs", None),
        (".py", "from math import *", None),
        (".py", "__all__ = []", None),
        (".py", "def sub(:", None),
        (".js", "const sub = (a) => fs.f(a)\nexports.mul = function () {}", {"sub", "mul"}),
        (".js", "const path = require('node:path')", set()),
        (".js", "const fmt = require('./fmt')", None),
        (".js", "const a = 1, b = 2", None),
        (".js", "res.send = () => 1", None),
        (".js", "module.exports = {}", None),
        (".js", "module.exports = () => 1", None),
        (".js", "class Box extends Shape {}", None),
        (".ts", "export function sub(a: number) {}\nexport type Id = string", {"sub", "Id"}),
        (".ts", "export * from './fmt'", None),
        (".ts", "export default function run() {}", None),
        (".go", "// Sub is new.\nfunc Sub() int { return Add() }\nconst Limit = 1", {"Sub", "Limit"}),
        (".go", "func (t T) String() string { return `` }", None),
        (".go", "func init() {}", None),
        (".go", "var Loaded = Add()", None),
        (".go", "//go:debug panicnil=1", None),
        (".rs", "pub fn sub() -> i32 { add() }\n#[test]\nfn works() {}", {"sub"}),
        (".rs", "impl Drop for P { fn drop(&mut self) {} }", None),
        (".rs", "#[ctor]\nfn early() {}", None),
        (".rb", "def sub; end", None),
    ],
)
def test_only_a_definition_that_waits_to_be_called_is_a_mere_addition(suffix, more, names):
    assert gained_names(f"calc{suffix}", OLD[suffix].encode(), f"{OLD[suffix]}{more}\n".encode()) == names


@pytest.mark.parametrize(
    ("suffix", "old", "new", "is_harmless"),
    [
        (".py", "List", "Dict, List", True),
        (".py", "'add']", "'add', 'sub']", True),
        (".py", "'add']", "'add', 'abs']", False),
        (".py", "import os", "import os, fmt", False),
        (".py", "import os", "import os as system", False),
        (".py", "import os\n", "", False),
        (".py", "+ 1", "+ 2", False),
        (".js", "{ add }", "{ add, sub }", True),
        (".js", "{ add }", "{ add: sub }", False),
        (".js", "{ add }", "{ sub }", False),
        (".js", "{ add }", "{ add, ...rest }", False),
    ],
)
def test_of_what_was_there_only_a_list_of_names_may_grow(suffix, old, new, is_harmless):
    gained = gained_names(f"calc{suffix}", OLD[suffix].encode(), OLD[suffix].replace(old, new).encode())
    assert gained == (set() if is_harmless else None)


START = {"app/calc.py": PYTHON, "README.md": "Some day: sub, part", "rates.csv": "1"}
SUB = {"app/calc.py": PYTHON + "def sub(): ...\n"}
PART = {"app/part.py": "from . import calc\n\n\ndef add(): ...\n"}
TREES = [
    ({}, {}, True),
    ({}, SUB | PART | {"README.md": "Now"}, True),
    ({"tests/test_docs.py": "glob('*.md')"}, {"README.md": "Now"}, False),
    ({}, {"rates.csv": "2"}, False),
    ({}, {"app/calc.py": None}, False),
    ({}, {"app/admin.py": "site.register(Box)"}, False),
    ({}, {"app/calc.py": PYTHON + "def abs(a): ...\n"}, False),
    ({"tool/main.py": "try: import part\nexcept ImportError: ..."}, PART, False),
    ({"pyproject.toml": "run = 'app.calc:sub'"}, SUB, False),
    ({"tests/test_all.py": "getattr(calc, name)"}, SUB, False),
    ({"tests/test_all.py": "import app\ndir(app)"}, SUB, False),
    ({"tests/all.test.js": "calc[name](1)"}, SUB, False),
    ({"tool/main.py": "getattr(other, name)"}, SUB, True),
    ({"app/__init__.py": "pkgutil.iter_modules(__path__)"}, PART, False),
    ({"app/__init__.py": "pkgutil.iter_modules(__path__)"}, SUB, True),
    ({"tool/main.js": "require('../app/' + name)"}, PART, False),
    ({"tool/main.js": "readdirSync('logs')"}, PART, True),
]


def test_an_addition_is_unused_only_if_no_old_code_names_it_or_can_come_upon_it(tmp_path, home):
    trees = Repo(Project(Sandbox(tmp_path, home).root)).trees

    def tree(files):
        return trees.edit(
            trees.empty, {path: trees.write(text.encode()) for path, text in files.items() if text}
        )

    for others, change, expected in TREES:
        start = START | others
        assert only_adds_unused(trees, tree(start), tree(start | change)) == expected, (others, change)
