"""Running git's plumbing."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from runtime.base.errors import ImpError

# Set when imp is started from a git hook. They would point every command at the user's repository.
_LOCATION = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)
_ALWAYS = (
    *(
        "core.hooksPath=/dev/null",
        "hook.reference-transaction.enabled=false",
        "hook.post-index-change.enabled=false",
    ),
    *("submodule.recurse=false", "gc.auto=0", "core.safecrlf=false"),
)


class GitError(ImpError):
    pass


def outside_git() -> dict[str, str]:
    """Our environment without what ties it to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATION}


def nul_joined(items: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


class Git:
    def __init__(
        self,
        cwd: Path,
        env: Mapping[str, str] = {},
        config: Sequence[str] = _ALWAYS,
        inherited: Sequence[int] = (),  # file descriptors
    ) -> None:
        self.cwd, self.env, self.config, self.inherited = cwd, env, config, inherited

    def using(self, *config: str, **env: str | Path) -> "Git":
        added = {name: str(value) for name, value in env.items()}
        return Git(self.cwd, {**self.env, **added}, (*self.config, *config), self.inherited)

    def run(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        settings = [word for setting in self.config for word in ("-c", setting)]
        try:
            return subprocess.run(
                ["git", "--literal-pathspecs", "--no-optional-locks", *settings, *args],
                cwd=self.cwd,
                env={**outside_git(), **self.env},
                input=stdin,
                capture_output=True,
                pass_fds=self.inherited,
                start_new_session=True,  # Ctrl+C must not end git halfway through a write
            )
        except FileNotFoundError as error:
            raise GitError(f"{error.filename} was not found. imp needs git 2.38 or newer.") from error

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.run(*args, stdin=stdin)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The answer, or None where git says no by its exit code."""
        done = self.run(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return self(*args).split("\0")[:-1]
