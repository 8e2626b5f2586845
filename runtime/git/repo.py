"""The user's repository, and imp's own store of checkpoints beside it."""

import errno
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import private_dir, write_private
from runtime.base.globs import is_within
from runtime.base.secrets import is_env_file
from runtime.git import litter
from runtime.git.command import Git
from runtime.git.home import follow_move, home_of
from runtime.git.index import PrivateIndex
from runtime.git.journal import Journal
from runtime.git.trees import Trees
from runtime.project import Project

LARGEST_UNTRACKED_FILE = 100_000_000
HANDOFFS = "imp/data/sessions"  # in a workspace, where agents leave notes

_UNDER_WAY = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisect",
}


class Repo:
    def __init__(self, project: Project) -> None:
        self.project = project
        plain = Git(project.root)
        _check_version(plain)
        places = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        done = plain.run("rev-parse", "--path-format=absolute", *places)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            if "safe.directory" in said:
                raise ImpError(said)
            raise ImpError(f"{project.root} is not in a git repository. Run `git init` there first.")
        top, git_dir, common_dir, self.object_format = os.fsdecode(done.stdout).splitlines()
        self.top, self.git_dir, self.common_dir = Path(top).resolve(), Path(git_dir), Path(common_dir)
        self.prefix = project.root.relative_to(self.top)
        self.git = Git(self.top)

        follow_move(project)
        self.home = home_of(project)
        self.objects = self.home / "objects"
        write_private(self.objects / "info/alternates", os.fsencode(self.common_dir / "objects") + b"\n")
        private_dir(self.objects / "pack")
        self.trees = Trees(
            self.git.using(GIT_DIR=self.git_dir, GIT_WORK_TREE=self.top, GIT_OBJECT_DIRECTORY=self.objects)
        )
        self.journal = Journal(self.git, self.git_dir, self.trees)
        self.journal.settle()

        own = [
            project.sessions,
            project.root / HANDOFFS,
            self.home,
            *(Path(f"{project.db}{end}") for end in ("", "-wal", "-shm")),
        ]
        own += [
            project.data / name for name in (".fda.lock", ".gitignore", "fia-stop", "backups", "telemetry")
        ]
        self.own_paths = [self.path_of(path) for path in own if path.is_relative_to(self.top)]
        self.probes = self.path_of(project.data / "holdout")
        self.excluded = [
            *litter.ignore_rules(project.root, as_rule(f"{self.prefix}/".removeprefix("./"))),
            *map(as_rule, self.own_paths),
        ]

    @cached_property
    def ignores_case(self) -> bool:
        return self.git.maybe("config", "--type=bool", "core.ignoreCase") == "true"

    def path_of(self, path: Path) -> str:
        """A path of the checkout as trees name it."""
        return os.path.relpath(path, self.top)

    def in_project(self, path: str) -> str:
        """A tree's path as the roster, the agents and the user name it."""
        return posixpath.relpath(f"/{path}", f"/{self.prefix}")

    def tree_path(self, path: str) -> str:
        """The reverse of `in_project`."""
        return self.path_of(self.project.root / path)

    def listing(self, paths: Iterable[str], most: int = 5) -> str:
        """A tree's paths, for a sentence."""
        return text.listing([self.in_project(path) for path in sorted(paths)], most)

    def head(self) -> str | None:
        return self.git.maybe("rev-parse", "--quiet", "--verify", "HEAD")

    def branch(self) -> str | None:
        ref = self.git.maybe("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def contains(self, commit: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", commit, "HEAD") is not None

    def ignores(self, path: str) -> bool:
        """Whether no commit would hold this path."""
        return path.startswith("../") or bool(self.git.maybe("--no-literal-pathspecs", "check-ignore", path))

    def under_way(self) -> str | None:
        def exists(name: str) -> bool:
            if name in ("CHERRY_PICK_HEAD", "REVERT_HEAD") and (self.git_dir / "reftable").exists():
                return self.git.maybe("rev-parse", "--quiet", "--verify", name) is not None
            return (self.git_dir / name).exists()

        return next((what for name, what in _UNDER_WAY.items() if exists(name)), None)

    def check_identity(self) -> None:
        if None in (self.git.maybe("var", "GIT_AUTHOR_IDENT"), self.git.maybe("var", "GIT_COMMITTER_IDENT")):
            raise ImpError(
                "git does not know who you are, so nothing could be committed. "
                "Set `git config --global user.name` and `user.email`."
            )

    def index(self, top: Path, index: Path) -> PrivateIndex:
        return PrivateIndex(self.trees, top, index, self.excluded)

    @contextmanager
    def checkout(self) -> Iterator[PrivateIndex]:
        """An index of the user's working tree. It starts from a copy of their index."""
        self.journal.settle()
        with tempfile.TemporaryDirectory(dir=self.home) as folder:
            with suppress(FileNotFoundError):
                shutil.copy2(self.git_dir / "index", folder)  # its mtime tells git which entries to distrust
            yield self.index(self.top, Path(folder, "index"))

    def capture(self, checkout: PrivateIndex, never: Set[str] = frozenset()) -> str:
        """The working tree with its uncommitted and untracked files."""

        def wanted(path: str) -> bool:
            if path.endswith("/") or is_env_file(path) or is_within(path, never):
                return False
            with suppress(OSError):
                file = self.top / path
                is_readable = file.is_symlink() or os.access(file, os.R_OK)
                return is_readable and file.lstat().st_size <= LARGEST_UNTRACKED_FILE
            return False

        tree = checkout.capture(wanted)
        # Some projects have committed the trace, which changes under every run.
        return checkout.forget(self.trees.entries(tree, *self.own_paths))

    def receive(self, commit: str, parent: str | None) -> None:
        """Copy a commit's new objects from imp's store into the user's repository."""
        wanted = f"{commit}\n" + (f"^{parent}\n" if parent else "")
        pack = self.trees.git.raw("pack-objects", "--revs", "--stdout", "--quiet", stdin=wanted.encode())
        if shutil.disk_usage(self.common_dir).free < len(pack):  # git would leave the disk full
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.git("unpack-objects", "-q", stdin=pack)


def as_rule(path: str) -> str:
    """A gitignore pattern for exactly this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")


def _check_version(git: Git) -> None:
    version = git("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (2, 38):
        raise ImpError(f"imp needs git 2.38 or newer, and this is {version}. Upgrade git.")
