"""The lines that real runners say they have reached."""

import asyncio
import os
import sys

import pytest

from runtime.base.processes.executor import Executor
from runtime.verify.evidence.coverage import Coverage
from runtime.verify.runners.launch import Launch
from runtime.verify.runners.run import run_check
from tests.support.tools import PATH, REPO, need

PYTHON = {
    "größe.py": "\ufeff# 🙂🙂🙂\r\ndef f(a):\r\n    if a:\r\n        return 1\r\n    return 2\r\n",
    "test_a.py": "import unittest, größe\nclass A(unittest.TestCase):\n    def test(self): größe.f(0)\n",
}
NODE = {
    "größe.js": f"// {'🙂' * 30}\r\nexports.f = (a) => {{\r\nif (a)\r\nreturn 1;\r\nreturn 2;\r\n}};\r\n",
    "a.test.js": "require('node:test')('a', () => { require('./größe.js').f(0); });\n",
}
GO = {
    "a.go": "package a\nfunc f(a bool) int {\n\tif a {\n\t\treturn 1 }\n\treturn 2\n}\n",
    "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) { f(false) }\n',
    "go.mod": "module example.com/a\n\ngo 1.21\n",
}


@pytest.mark.parametrize(
    ("runner", "argv", "files"),
    [
        ("unittest", (sys.executable, "-m", "unittest"), PYTHON),
        ("node:test", ("node", "a.test.js"), NODE),
        pytest.param("go test", ("go", "test", "-vet=off"), GO, marks=pytest.mark.slow),
    ],
)
def test_a_branch_that_is_not_taken_is_not_reached(tmp_path, runner, argv, files):
    need(argv[0])
    top, folder, code = tmp_path.resolve() / "top", tmp_path / "lines", next(iter(files))
    top.mkdir()
    folder.mkdir()
    for name, content in files.items():
        (top / name).write_bytes(content.encode())
    coverage = Coverage(folder, top, {code: files[code].encode()})
    launch = coverage.watching(Launch(runner, argv, str(top), str(top), {}), 0)
    env = {**os.environ, "PATH": PATH, "GOCACHE": str((REPO / ".tools/go-cache").resolve()), **launch.env}
    assert asyncio.run(run_check("test", launch.command(), Executor(top, env), timeout=120)).passed
    assert coverage.reached()[code] & {3, 4, 5} == {3, 5}
