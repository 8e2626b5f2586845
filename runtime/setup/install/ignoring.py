"""Keeping imp's folder from the project's formatters, and the files of its runs from git too.

Prettier, and the ESLint setups that follow git, read the root `.gitignore` alone. So that file names all
that imp writes in `imp/`, now or later, and `imp/.gitignore` gives git back what is to be committed.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from runtime.base.errors import ImpError
from runtime.git.command import Git, nul_joined
from runtime.project import DATA_DIR, ROSTER, Project
from runtime.setup.install import merging
from runtime.setup.install.places import MANIFEST
from runtime.setup.install.preview import Preview
from runtime.setup.services.catalog import TEMPLATE_RECORD

RULES, EXCEPTIONS = ".gitignore", "imp/.gitignore"

_RULES_HEAD = f"# imp writes these, so formatters skip them. {EXCEPTIONS} names those to commit."
_EXCEPTIONS_HEAD = "# Commit these. The project's .gitignore names them only for its formatters."
_SETTINGS = (ROSTER, MANIFEST, TEMPLATE_RECORD)
_COMMITTED = (*_SETTINGS, f"{DATA_DIR}/holdout/", f"{DATA_DIR}/prompt_engineering/")
_OF_RUNS = ("sessions/", "fia.db*", "backups/", "telemetry/", ".fda.lock", "fia-stop")


def put_ignored(preview: Preview) -> None:
    with preview.sparing(RULES):
        rules, has_exceptions = preview.read(RULES) or "", False
        with preview.sparing(EXCEPTIONS):
            _put_exceptions(preview, is_first=_RULES_HEAD not in rules)
            has_exceptions = True
        entries = _entries(preview.root) if has_exceptions else _of_runs(DATA_DIR)
        preview.write(RULES, merging.with_ignored(rules, _RULES_HEAD, entries), "hides imp/ from formatters")


def ignored_state(preview: Preview) -> Literal["current", "outdated", "missing"]:
    """Outdated rules still keep the runs' files from git. Raises `Unusable` if they cannot be read."""
    rules = preview.read(RULES) or ""

    def holds(entries: list[str]) -> bool:
        return merging.with_ignored(rules, "", entries) == rules

    if _RULES_HEAD in rules and _EXCEPTIONS_HEAD not in (preview.read(EXCEPTIONS) or ""):
        return "missing"
    if holds(_entries(preview.root)):
        return "current"
    return "outdated" if holds([f"{DATA_DIR}/*"]) or holds(_of_runs(DATA_DIR)) else "missing"


def ignored_by_git(root: Path, paths: list[str]) -> set[str]:
    """Empty outside a repository."""
    with suppress(ImpError):
        asked = ("--no-literal-pathspecs", "check-ignore", "--stdin", "-z")
        found = Git(root).run(*asked, stdin=nul_joined(paths)).stdout
        return set(found.decode(errors="surrogateescape").split("\0")[:-1])
    return set()


def _put_exceptions(preview: Preview, is_first: bool) -> None:
    """Written once, and the user's from then on. What they kept out of git before imp came stays out."""
    if _EXCEPTIONS_HEAD not in (text := preview.read(EXCEPTIONS) or ""):
        private = ignored_by_git(preview.root, list(_COMMITTED)) if is_first else set()
        lines = [f"!{path.removeprefix('imp')}\n" for path in _COMMITTED if path not in private]
        text = merging.appended(text, "".join([f"{_EXCEPTIONS_HEAD}\n", *lines]))
        preview.write(EXCEPTIONS, text, "what git keeps of imp/")


def _entries(root: Path) -> list[str]:
    entries, project = [f"{DATA_DIR}/*", "imp/reports/", *_SETTINGS], Project(root)
    # The roster may be broken, or move the data out of the project. Moved data may lie among other files.
    with suppress(ImpError, OSError, ValueError):
        if (data := project.data.resolve().relative_to(project.root).as_posix()) != DATA_DIR:
            entries += [f"/{entry.removeprefix('./')}" for entry in _of_runs(data)]
    return entries


def _of_runs(data: str) -> list[str]:
    return [f"{data}/{name}" for name in _OF_RUNS]
