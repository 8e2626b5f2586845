"""The checks of a Python project: pytest or unittest, and ruff and mypy where it configures them."""

import re
import shutil
from pathlib import Path

from runtime.config.detect.manifests import text_of, upwards


def python_checks(root: Path) -> dict[str, str]:
    settings = "\n".join(text_of(root / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))

    def configured(tool: str, *files: str) -> bool:
        section = re.search(rf"^\[(tool[.:])?{tool}[].]", settings, re.M)
        return bool(section) or any((root / name).is_file() for name in files)

    found = {}
    tests = _test_files(root)
    if configured("pytest", "pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"):
        found["test"] = _pytest(root)
    elif "django" in text_of(root / "manage.py"):
        found["test"] = f"{_launcher(root, 'python3')}python3 manage.py test"
    elif tests:
        requirements = settings + "".join(map(text_of, root.glob("requirements*.txt")))
        unittest = None if "pytest" in requirements else _unittest(root, tests)
        found["test"] = unittest or _pytest(root)
    if configured("ruff", "ruff.toml", ".ruff.toml"):
        found["lint"] = f"{_launcher(root, 'ruff')}ruff check ."
    if configured("mypy", "mypy.ini", ".mypy.ini"):
        settings = "\n".join([text_of(root / "mypy.ini"), text_of(root / ".mypy.ini"), settings])
        # A path on the command line would replace the files that the settings name.
        section = re.search(r"^\[(?:tool\.)?mypy\](.*?)(?=^\[|\Z)", settings, re.M | re.S)
        names_files = section and re.search(r"^(files|packages|modules)\s*=", section[1], re.M)
        found["typecheck"] = f"{_launcher(root, 'mypy')}mypy{'' if names_files else ' .'}"
    return found


def _test_files(root: Path) -> list[Path]:
    places = ("", "tests/**/", "test/**/", "*/", "*/tests/", "src/*/", "src/*/tests/")
    files = {
        path for place in places for name in ("test_*.py", "*_test.py") for path in root.glob(place + name)
    }
    files.update(root.glob("tests.py"))
    return sorted(
        path
        for path in files
        if not any(part.startswith(".") or part == "node_modules" for part in path.relative_to(root).parts)
    )


def _unittest(root: Path, tests: list[Path]) -> str | None:
    """The unittest command, if the tests are all written for it and its discovery reaches them all."""
    for path in tests:
        source = text_of(path)
        pytest_style = re.search(r"^(import pytest|from pytest|(async )?def test)", source, re.M)
        if pytest_style or "TestCase" not in source or not path.name.startswith("test"):
            return None

    def reaches(start: Path, path: Path) -> bool:
        between = path.parents[: len(path.parts) - len(start.parts) - 1]
        return path.is_relative_to(start) and all((folder / "__init__.py").is_file() for folder in between)

    for start, option in ((root, ""), (root / "tests", " -s tests"), (root / "test", " -s test")):
        if all(reaches(start, path) for path in tests):
            return f"{_launcher(root, 'python3')}python3 -m unittest discover{option}"
    return None


def _pytest(root: Path) -> str:
    # `python3 -m` puts the project's folder on the import path, which a project that is not installed needs.
    launcher = _launcher(root, "pytest")
    if launcher or (root / ".venv/bin/pytest").is_file():
        return f"{launcher}python3 -m pytest"
    program = shutil.which("pytest")
    python = shutil.which("python3", path=root / ".venv/bin") or shutil.which("python3")
    if not program or (python and Path(python).parent == Path(program).parent):
        return "python3 -m pytest"
    return 'PYTHONPATH="$PYTHONPATH:." pytest'  # installed apart from this python3, as by pipx


def _launcher(root: Path, program: str) -> str:
    """`uv run ` or `poetry run `, where the project uses one and its .venv lacks the program."""
    if (root / ".venv/bin" / program).is_file():
        return ""
    pyproject = text_of(root / "pyproject.toml")
    for tool in ("uv", "poetry"):
        locked = any((folder / f"{tool}.lock").is_file() for folder in upwards(root))
        if (locked or f"[tool.{tool}" in pyproject) and shutil.which(tool):
            return f"{tool} run "
    return ""
