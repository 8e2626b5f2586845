import json
import sys

import pytest

from runtime.base.errors import ImpError
from runtime.config.detect.commands import detect
from tests.support.tools import FIXTURES

PLAIN = "from calc import two\ndef test_two(): assert two == 2\n"
CLASSIC = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_two(self): assert calc.two == 2\n"
PLACEHOLDER = 'echo "Error: no test specified" && exit 1'


def package(scripts=None, **fields):
    return json.dumps({"scripts": scripts or {}, **fields}, indent=2)


def test_an_empty_folder_has_no_checks(project):
    assert detect(project.root) == {}


def test_the_impactus_project():
    assert detect(FIXTURES / "impactus-project") == {
        "test": "npm test",
        "lint": "npm run lint",
        "typecheck": "npm run typecheck",
        "build": "npm run build",
    }


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pnpm-lock.yaml": ""}, "pnpm test"),
        ({"yarn.lock": ""}, "yarn test"),
        ({"bun.lockb": ""}, "bun run test"),
        ({"yarn.lock": "", "package.json": package(packageManager="pnpm@9.0.0")}, "pnpm test"),
    ],
)
def test_the_package_manager_comes_from_the_top_of_a_monorepo(project, files, command):
    project.write({**files, "apps/web/package.json": package({"test": "x"})})
    assert detect(project.root / "apps/web") == {"test": command}


def test_a_lockfile_outside_the_repository_is_ignored(project):
    project.write({"yarn.lock": "", "app/.git/HEAD": "", "app/package.json": package({"test": "x"})})
    assert detect(project.root / "app") == {"test": "npm test"}


def test_the_placeholder_is_no_test_command(project):
    project.write({"package.json": package({"test": PLACEHOLDER, "type-check": "tsc", "lint": 3})})
    assert detect(project.root) == {"typecheck": "npm run type-check"}


def test_workspaces_supply_what_the_root_lacks(project):
    project.write(
        {
            "package.json": package({"lint": "x"}, workspaces=["packages/*", "!packages/old"]),
            "packages/a/package.json": package({"test": "x", "build": "x", "lint": "x"}),
            "packages/b/package.json": package({"test": PLACEHOLDER}),
            "packages/old/package.json": package({"typecheck": "x"}),
        }
    )
    assert detect(project.root) == {
        "test": "(cd packages/a && npm test)",
        "lint": "npm run lint",
        "build": "npm run build --workspaces --if-present",
    }


def test_a_bom_and_crlf_change_nothing(project):
    text = package({"test": "x"}).replace("\n", "\r\n")
    (project.root / "package.json").write_bytes(text.encode("utf-8-sig"))
    assert detect(project.root) == {"test": "npm test"}


@pytest.mark.parametrize(("text", "line"), [('{\n"a": 1,\n"b": }', 3), ("[]", 1), ("", 1)])
def test_a_bad_package_json_is_named_with_its_line(project, text, line):
    project.write({"package.json": text})
    with pytest.raises(ImpError, match=rf"package\.json:{line}: not"):
        detect(project.root)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"tests/test_a.py": PLAIN}, "python3 -m pytest"),
        ({"tests/test_a.py": CLASSIC}, "python3 -m unittest discover -s tests"),
        ({"tests/test_a.py": CLASSIC, "tests/__init__.py": ""}, "python3 -m unittest discover"),
        ({"test_a.py": CLASSIC}, "python3 -m unittest discover"),
        ({"tests/deep/test_a.py": CLASSIC}, "python3 -m pytest"),
        ({"tests/test_a.py": CLASSIC, "pytest.ini": ""}, "python3 -m pytest"),
    ],
)
async def test_a_python_command_finds_the_tests(project, programs, files, command):
    programs("bin/python3")
    project.write({**files, "calc.py": "two = 2"})
    assert detect(project.root) == {"test": command}
    assert list((await project.test(command)).cases.values()) == ["passed"]


async def test_a_machine_with_only_a_pytest_program(project, programs, tmp_path):
    programs("bin/pytest")
    (tmp_path / "bin/pytest").write_text(f'#!/bin/sh\nexec "{sys.executable}" -P -m pytest "$@"\n')
    project.write({"tests/test_a.py": PLAIN, "calc.py": "two = 2"})
    result = await project.test(detect(project.root)["test"], PATH=str(tmp_path / "bin"))
    assert result.cases == {"tests/test_a.py::test_two": "passed"}


@pytest.mark.parametrize("tool", ["uv", "poetry"])
def test_a_launcher_runs_what_the_venv_lacks(project, programs, tool):
    programs(f"bin/{tool}")
    settings = "[tool.pytest.ini_options]\n[tool.ruff.lint]\n[tool.mypy]\nfiles = ['src']\n"
    project.write({"pyproject.toml": settings, f"{tool}.lock": "", ".venv/bin/ruff": ""})
    assert detect(project.root) == {
        "test": f"{tool} run python3 -m pytest",
        "lint": "ruff check .",
        "typecheck": f"{tool} run mypy",
    }


@pytest.mark.parametrize(
    ("files", "check", "command"),
    [
        ({"mypy.ini": "[mypy]\nstrict = True\n"}, "typecheck", "mypy ."),
        ({"manage.py": "import django"}, "test", "python3 manage.py test --noinput"),
        ({"Cargo.toml": "[package]"}, "test", "cargo test"),
        ({"Cargo.toml": "[workspace]\n[workspace.lints.clippy]"}, "lint", "cargo clippy --workspace"),
        ({"go.mod": "module m"}, "lint", "go vet ./..."),
        (
            {"go.work": "go 1.22\nuse (\n\t./a\n\t./b // c\n)\nuse .\n"},
            "test",
            "go test ./a/... ./b/... ./...",
        ),
        ({"go.mod": "", "package.json": package({"test": "x"})}, "test", "npm test && go test ./..."),
    ],
)
def test_other_stacks(project, programs, files, check, command):
    programs("bin/mypy")
    project.write(files)
    assert detect(project.root)[check] == command


def test_make_fills_the_gaps(project):
    makefile = "build := x\n.PHONY: build\nlint test: a\n\tbuild: no\ntype-check::\n"
    project.write({"Makefile": makefile, "package.json": package({"lint": "x"})})
    assert detect(project.root) == {
        "test": "make test",
        "lint": "npm run lint",
        "typecheck": "make type-check",
    }
