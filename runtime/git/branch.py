"""The branch that a checkout is on, cheap enough to ask for every second."""

import os
from contextlib import suppress

from runtime.git.command import Git, GitError
from runtime.project import Project


class BranchWatch:
    def __init__(self, project: Project) -> None:
        self._project, self._git = project, Git(project.root)
        self._folder: str | None = None
        self._stamp, self._name = 0, ""

    def name(self) -> str:
        """The commit's short id on no branch, and empty outside git."""
        with suppress(GitError, OSError):
            if self._folder is None and self._project.in_git:
                self._folder = self._git.maybe("rev-parse", "--absolute-git-dir") or ""
            # Git changes a file by renaming another over it, which stamps the folder.
            if self._folder and (stamp := os.stat(self._folder).st_mtime_ns) != self._stamp:
                self._stamp = stamp
                self._name = self._git("branch", "--show-current") or self._git("rev-parse", "--short", "@")
        return self._name
