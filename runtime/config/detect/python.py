"""The checks of a Python project: its test runner, and the linter and type checker that it has set up."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from runtime.config.detect import hints
from runtime.config.detect.hints import Hints
from runtime.config.detect.manifests import is_aside, text_of, upwards

MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py", "requirements.txt", "pytest.ini")

_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml")
_PYTEST = r"py\.?test"
_DJANGO = r"(?:[\w/-]*manage\.py|django|django-admin) test|[\w/]*run_?tests\.py"
# Options whose value may be a path without being one to check.
_VALUED = r"-[cmkpo]|--(?:cov.*|ignore.*|deselect|rootdir|.*config.*|.*exclude|project|junit.*)"
_TOOLS = {  # by check, in order of choice: the call, its settings files, and the options worth keeping
    "lint": [
        ("ruff check", ("ruff.toml", ".ruff.toml"), "", "--config"),
        ("flake8", (".flake8",), "", "--(?:config|select|(?:extend-)?ignore|exclude|max-line-length)"),
    ],
    "typecheck": [
        (
            "mypy",
            ("mypy.ini", ".mypy.ini"),
            "--strict|--ignore-missing-imports",
            "-p|--package|--config-file",
        ),
        ("pyright", ("pyrightconfig.json",), "", "-p|--project"),
        ("ty check", ("ty.toml",), "", ""),
    ],
}


def is_package(folder: Path) -> bool:
    """A folder of tests may list what those need, and is the project's all the same."""
    found = {name for name in MARKERS if (folder / name).is_file()}
    return bool(found - {"requirements.txt"} if re.fullmatch("tests?|testing", folder.name) else found)


class PythonProject:
    def __init__(self, root: Path, folder: Path, known: Hints, inner: Sequence[Path]) -> None:
        """`inner` are the Python packages below `folder`."""
        self._root, self._folder, self._hints, self._inner = root, folder, known, inner
        self._settings = "\n".join(
            text_of(folder / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini", *_PYTEST_FILES)
        )
        venvs = (each / name for each in upwards(folder) for name in (".venv", "venv", "env"))
        self._venv = next((venv for venv in venvs if (venv / "bin").is_dir()), None)

    def checks(self) -> dict[str, str]:
        found = {"test": self._test()}
        for check, tools in _TOOLS.items():
            called_first = sorted(tools, key=lambda tool: not self._hints.calls(self._folder, tool[0]))
            found[check] = next(filter(None, (self._tool(*tool) for tool in called_first)), "")
        return {check: command for check, command in found.items() if command}

    @property
    def is_installed(self) -> bool:
        """False if the package needs others, and there is no sign of an environment that has them."""
        needs = re.search(r"(?m)^(?:dependencies|install_requires)\s*=\s*(?!\s|\[\s*\])", self._settings)
        has_needs = needs or text_of(self._folder / "requirements.txt").strip()
        is_active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
        return bool(not has_needs or self._venv or self._manager() or is_active)

    def tests_all_of(self, package: Path) -> bool:
        """Whether this project's own tests take in a package below it."""
        scripts = [self._folder / call.argv[0] for call in self._hints.calls(self._folder, _DJANGO)]
        if not self._has("pytest", *_PYTEST_FILES):
            return any(script.is_relative_to(package) for script in scripts)
        listed = re.search(r"^testpaths\s*=(\s*\[[^]]*|.*(?:\n[ \t]+.*)*)", self._settings, re.M)
        places = hints.paths(self._hints.calls(self._folder, _PYTEST), _VALUED)
        places = places or (re.findall(r"\w[\w.*/-]*", listed[1]) if listed else [])
        found = [path for place in places for path in self._folder.glob(re.sub(r"\*+", "*", place))]
        return not places or any(
            path.is_relative_to(package) or package.is_relative_to(path) for path in found
        )

    def _has(self, tool: str, *files: str) -> bool:
        section = re.search(rf"^\[(tool[.:])?{tool}[].]", self._settings, re.M)
        return bool(section) or any((self._folder / name).is_file() for name in files)

    def _test(self) -> str:
        folder, tests = self._folder, self._test_files()
        pytest, django = (self._hints.calls(folder, each) for each in (_PYTEST, _DJANGO))
        if django and not pytest:
            return self._django(django)
        if self._has("pytest", *_PYTEST_FILES, "conftest.py", "tests/conftest.py") or (pytest and tests):
            return self._pytest(pytest)
        if "django" in text_of(folder / "manage.py"):
            return f"{self._python()} manage.py test --noinput"
        for name in ("runtests.py", "tests/runtests.py"):
            if "django" in text_of(folder / name):
                return f"{self._python()} {name}"
        for name in ("tests/settings", "tests/test_settings"):
            if "INSTALLED_APPS" in text_of(folder / f"{name}.py"):
                return f"{self._python()} -m django test --noinput --settings={name.replace('/', '.')}"
        if not tests:
            return ""
        requirements = self._settings + "".join(map(text_of, folder.glob("requirements*.txt")))
        return ("pytest" not in requirements and self._unittest(tests)) or self._pytest(pytest)

    def _django(self, calls: list[hints.Call]) -> str:
        program = calls[0].argv[0]
        calls = [call for call in calls if call.argv[0] == program]
        words = [program] if program.endswith(".py") else ["-m", "django"]
        if not program.endswith("tests.py"):
            words += ["test", "--noinput"]
            calls = [hints.Call(call.job, call.folder, call.env, call.argv[1:]) for call in calls]
        settings = hints.options(calls, valued="--settings")
        words += [] if hints.is_for_ci(" ".join(settings)) else settings
        words += hints.options(calls, valued="--(?:pythonpath|exclude-tag|configuration)")
        words += hints.paths(calls, "--(?:settings|pythonpath|(?:exclude-)?tag)|-[kt]")
        return f"{hints.variables(calls)}{self._python()} {shlex.join(words)}"

    def _pytest(self, calls: list[hints.Call]) -> str:
        words = hints.options(
            calls, "--doctest-modules", "-c|--(?:ds|ignore|ignore-glob|deselect|import-mode)"
        )
        for option in ("-m", "-k"):  # only to leave tests out
            chosen = hints.options(calls, valued=option)
            words += chosen if "not " in " ".join(chosen) else []
        places = hints.paths(calls, _VALUED)
        if not places and "testpaths" not in self._settings:  # pytest would wander into other packages
            apart = [
                each for each in self._inner if not self.tests_all_of(each) or is_aside(each, self._folder)
            ]
            words += [f"--ignore={each.relative_to(self._folder)}" for each in apart if _test_files(each)]
        # `python3 -m` puts the folder on the import path, which a project that is not installed needs.
        start = f"{self._python('pytest')} -m pytest"
        if start == "python3 -m pytest" and not self._in_venv("pytest"):
            program = shutil.which("pytest")
            python = str(self._venv / "bin/python3") if self._in_venv("python3") and self._venv else None
            python = python or shutil.which("python3")
            if program and not (python and Path(python).parent == Path(program).parent):
                start = 'PYTHONPATH="$PYTHONPATH:." pytest'  # installed apart from this python3, as by pipx
        return f"{hints.variables(calls)}{start} {shlex.join([*words, *places])}".strip()

    def _unittest(self, tests: list[Path]) -> str:
        """The unittest command, if the tests are all written for it and its discovery reaches them all."""
        for path in tests:
            source = text_of(path)
            pytest_style = re.search(r"^(import pytest|from pytest|(async )?def test)", source, re.M)
            if pytest_style or "TestCase" not in source or not path.name.startswith("test"):
                return ""

        def reaches(start: Path, path: Path) -> bool:
            between = path.parents[: len(path.parts) - len(start.parts) - 1]
            return path.is_relative_to(start) and all((each / "__init__.py").is_file() for each in between)

        for name, option in ((".", ""), ("tests", " -s tests"), ("test", " -s test")):
            if all(reaches(self._folder / name, path) for path in tests):
                return f"{self._python()} -m unittest discover{option}"
        return ""

    def _test_files(self) -> list[Path]:
        return [path for path in _test_files(self._folder) if not any(map(path.is_relative_to, self._inner))]

    def _tool(self, call: str, files: tuple[str, ...], flags: str, valued: str) -> str:
        program, calls = call.split()[0], self._hints.calls(self._folder, call)
        if not ((calls or self._has(program, *files)) and self._can_run(program)):
            return ""
        words = hints.options(calls, flags, valued) + hints.paths(calls, f"{_VALUED}|--package")
        if program == "mypy" and not hints.paths(calls, _VALUED) and not {"-p", "--package"} & set(words):
            settings = "\n".join([*(text_of(self._folder / name) for name in files), self._settings])
            # A path on the command line would replace the files that the settings name.
            section = re.search(r"^\[(?:tool\.)?mypy\](.*?)(?=^\[|\Z)", settings, re.M | re.S)
            if not (section and re.search(r"^(files|packages|modules)\s*=", section[1], re.M)):
                words.append("src" if any(self._folder.glob("src/*/*.py")) and not calls else ".")
        return f"{self._launcher(program)}{call} {shlex.join(words or ['.'] * (program == 'ruff'))}".strip()

    def _can_run(self, program: str) -> bool:
        """Many projects have settings for a tool that only pre-commit or an editor installs."""
        if self._in_venv(program):
            return True
        if self._venv and (self._venv / "pyvenv.cfg").is_file():
            # Any other, from outside, would not see the project's packages.
            return program == "ruff" and bool(shutil.which(program)) and not self._manager()
        if manager := self._manager():
            locks = "".join(text_of(folder / f"{manager}.lock") for folder in upwards(self._folder))
            return not locks or f'name = "{program}"' in locks
        return bool(shutil.which(program))

    def _in_venv(self, program: str) -> bool:
        return bool(self._venv and (self._venv / "bin" / program).is_file())

    def _python(self, program: str = "python3") -> str:
        """The interpreter that has `program`."""
        return f"{self._launcher(program)}python3"

    def _launcher(self, program: str) -> str:
        """What goes before a program. Only the environment at the project's top is on PATH."""
        if self._venv and self._in_venv(program):
            is_on_path = self._venv.parent in upwards(self._root)
            return "" if is_on_path else f"{shlex.quote(os.path.relpath(self._venv, self._folder))}/bin/"
        return f"{manager} run " if (manager := self._manager()) else ""

    def _manager(self) -> str:
        for tool, lock in (("uv", "uv"), ("poetry", "poetry"), ("pdm", "pdm"), ("pipenv", "Pipfile")):
            is_locked = any((folder / f"{lock}.lock").is_file() for folder in upwards(self._folder))
            if (is_locked or (tool != "pdm" and f"[tool.{tool}" in self._settings)) and shutil.which(tool):
                return tool
        return ""


def _test_files(folder: Path) -> list[Path]:
    places = ("", "tests/**/", "test/**/", "*/", "*/tests/", "src/*/", "src/*/tests/")
    files = {
        path
        for place in places
        for path in folder.glob(f"{place}*test*.py")
        if path.name.startswith("test_") or path.name.endswith("_test.py") or path == folder / "tests.py"
    }
    return sorted(
        path
        for path in files
        if not any(part.startswith(".") or part == "node_modules" for part in path.relative_to(folder).parts)
    )
