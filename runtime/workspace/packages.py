"""Where the installed packages for a tree come from: the checkout, or an install that imp remembers."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from runtime.base.files import private_dir, remove, write_private
from runtime.config.detect.install import Dependencies, declared_in, declares, is_manifest, npm_lock_id
from runtime.config.detect.installers import Installer, installer
from runtime.git.repo import Repo
from runtime.workspace.mirror import Source

_NPM_LOCK = "package-lock.json"
_KEPT_INSTALLS = 3
_IN_USE_SECONDS = 3600
_SAME_INSTALL_SECONDS = 5  # a manager writes its lockfile a moment after its own marks


class _Install(BaseModel):
    paths: list[str]
    written_for: Path


class _InCheckout(BaseModel):
    stamp: float  # of the user's last install
    key: str  # what was declared then; empty if unknown


@lru_cache(32)
def declared(repo: Repo, tree: str) -> dict[str, Dependencies]:
    entries = repo.trees.pick(tree, declares)
    wanted = {path: entry for path, entry in entries.items() if is_manifest(path) or path.endswith(_NPM_LOCK)}
    files = {path: entry.oid for path, entry in entries.items()}
    for path, content in (repo.trees.contents(wanted) if wanted else {}).items():
        is_lock = path.endswith(_NPM_LOCK)
        files[path] = npm_lock_id(content) if is_lock else content.decode("utf-8-sig", errors="replace")
    return {each.name: each for each in declared_in(files)}


def declared_keys(repo: Repo, tree: str) -> dict[str, str]:
    return {name: each.key for name, each in declared(repo, tree).items()}


class Packages:
    def __init__(self, repo: Repo, tree: str, paths: set[str]) -> None:
        """`tree` holds the checkout's files, and `paths` are where it has packages."""
        self._repo, self._tree, self.in_checkout = repo, tree, paths
        self.declared = partial(declared, repo)
        self._users_key = cache(self._read_checkout)

    def sources(self, tree: str) -> dict[str, Source]:
        """For what has never been installed, the nearest that has."""
        found = dict.fromkeys(self.in_checkout, Source(self._repo.top, self._repo.top))
        for wanted in self.declared(tree).values():
            for each in (wanted, self.declared(self._tree).get(wanted.name, wanted)):
                if self._users_key(each.name) == each.key:
                    break
                if install := self._remembered(each):
                    for path in self.owned(wanted, tree, list(found)):
                        del found[path]
                    source = Source(self._folder(each) / "files", install.written_for)
                    found |= dict.fromkeys(install.paths, source)
                    break
        return found

    def in_use(self, tree: str, commands: Iterable[str]) -> list[Dependencies]:
        """Those of the project's folder, and those that the user has installed or a check names."""
        root, named = self._repo.tree_path("x")[:-1], " ".join(commands)
        return [
            each
            for each in self.declared(tree).values()
            if not each.folder
            or root.startswith(f"{each.folder}/")
            or f" {self._repo.in_project(each.folder)}" in named
            or (each.folder.startswith(root) and self.is_users(each))
        ]

    def is_users(self, wanted: Dependencies) -> bool:
        """Whether the checkout has a folder of packages for it, however old."""
        return bool(self.owned(wanted, self._tree, self.in_checkout))

    def is_stale(self, wanted: Dependencies) -> bool:
        return self.is_users(wanted) and not self.is_trusted(wanted)

    def is_trusted(self, wanted: Dependencies) -> bool:
        """Whether the user's own packages are taken to be these."""
        return self._users_key(wanted.name) == wanted.key

    def is_installed(self, wanted: Dependencies) -> bool:
        return self.is_trusted(wanted) or self.is_remembered(wanted)

    def is_remembered(self, wanted: Dependencies) -> bool:
        return self._remembered(wanted) is not None

    def installer(self, wanted: Dependencies, top: Path) -> Installer | None:
        return installer(wanted, self.declared(self._tree).get(wanted.name), top / wanted.folder)

    def owned(self, wanted: Dependencies, tree: str, paths: Iterable[str]) -> list[str]:
        deeper = [each for each in self.declared(tree).values() if len(each.folder) > len(wanted.folder)]
        return [path for path in paths if wanted.may_own(path) and not any(d.may_own(path) for d in deeper)]

    def remember(self, wanted: Dependencies, top: Path, paths: list[str], seen_top: Path) -> None:
        """Moves `paths` out of the workspace at `top`."""
        folder = self._folder(wanted)
        draft = Path(tempfile.mkdtemp(dir=private_dir(folder.parent)))
        for path in paths:
            private_dir((draft / "files" / path).parent)
            shutil.move(top / path, draft / "files" / path)
        write_private(draft / "install.json", _Install(paths=paths, written_for=seen_top).model_dump_json())
        with suppress(OSError):  # another run was quicker
            draft.rename(folder)
        remove(draft)
        others = sorted(folder.parent.glob("*/"), key=os.path.getmtime, reverse=True)
        for old in others[_KEPT_INSTALLS:]:
            if old.stat().st_mtime < time.time() - _IN_USE_SECONDS:
                remove(old)

    def trust_checkout(self, wanted: Dependencies, is_current: bool) -> None:
        """Until the user installs again."""
        self._write(wanted, _InCheckout(stamp=self._stamp(wanted), key=wanted.key if is_current else ""))
        self._users_key.cache_clear()

    def _read_checkout(self, name: str) -> str:
        """What was declared when the user last installed, as far as the files' times tell."""
        if not (wanted := self.declared(self._tree).get(name)):
            return ""
        stamp, folder = self._stamp(wanted), self._repo.top / wanted.folder
        with suppress(FileNotFoundError, ValidationError):
            seen = _InCheckout.model_validate_json(self._record(wanted).read_bytes())
            if seen.stamp == stamp:
                return seen.key
        if stamp:
            files = [folder / name for name in ([wanted.lock] if wanted.lock else wanted.files)]
            changed = max((file.stat().st_mtime for file in files if file.exists()), default=0)
            is_current = changed <= stamp + _SAME_INSTALL_SECONDS
        else:  # they lie outside the project, if anywhere
            is_current = not ((how := self.installer(wanted, self._repo.top)) and how.makes_folder)
        key = wanted.key if is_current or wanted.is_empty else ""
        self._write(wanted, _InCheckout(stamp=stamp, key=key))
        return key

    def _stamp(self, wanted: Dependencies) -> float:
        times = []
        for folder in (self._repo.top / path for path in self.owned(wanted, self._tree, self.in_checkout)):
            marks = [*filter(Path.is_file, folder.glob(".[!g]*")), *folder.glob("lib/*/site-packages/*-info")]
            times += [mark.stat().st_mtime for mark in marks or [folder] if mark.exists()]
        return max(times, default=0)

    def _remembered(self, wanted: Dependencies) -> _Install | None:
        with suppress(FileNotFoundError, ValidationError):
            os.utime(folder := self._folder(wanted))
            return _Install.model_validate_json((folder / "install.json").read_bytes())
        return None

    def _write(self, wanted: Dependencies, seen: _InCheckout) -> None:
        write_private(self._record(wanted), seen.model_dump_json())

    def _record(self, wanted: Dependencies) -> Path:
        return self._folder(wanted).with_name("checkout.json")

    def _folder(self, wanted: Dependencies) -> Path:
        return self._repo.home / "installs" / quote(wanted.name, safe="") / wanted.key
