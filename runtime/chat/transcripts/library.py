"""Listing sessions and runs by their first message. Only the start of a file is read, and only once."""

import os
import stat
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtime.base.secrets import Masker
from runtime.chat.transcripts import shown
from runtime.chat.transcripts.lines import Lines
from runtime.chat.transcripts.places import session_files
from runtime.chat.transcripts.run_transcript import LOG
from runtime.engines.catalog import HISTORIES
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Pause, Program, Session
from runtime.engines.session_files.rows import PARSERS
from runtime.project import Project

_HEAD_BYTES = 4 << 20  # in which the first message is looked for
_HEAD_EVENTS = 20  # and a run's request
_TITLE_WIDTH = 200


@dataclass
class _Head:
    size: int
    id: str = ""
    cwd: str = ""
    owner: str = ""
    title: str = ""
    is_foreign: bool = False
    is_settled: bool = False  # a command such as `/model`, which no model answers, yields to the next message


class Library:
    """Each listing is newest first. If `pause` stops it, it says so, and the next call gets further."""

    def __init__(self, project: Project, mask: Masker, env: Mapping[str, str] = os.environ) -> None:
        self._project, self._mask, self._env = project, mask, env
        self._heads: dict[tuple[Path, bool], _Head] = {}
        self._folders: set[str] = set()
        self._requests: dict[str, str] = {}

    def sessions(self, everywhere: bool = False, pause: Pause = lambda: False) -> tuple[list[Session], bool]:
        files = dict(session_files(self._project.root, self._env, everywhere))
        found, helpers, is_whole = [], defaultdict(list), True
        for path in sorted(files, key=lambda path: path.name, reverse=True):
            head = self._heads.get((path, everywhere))
            if head and head.is_foreign:
                continue
            with suppress(OSError):  # deleted just now, or a link that leads nowhere
                status = path.stat()
                if not stat.S_ISREG(status.st_mode):
                    continue
                if head is None or (not head.is_settled and head.size != status.st_size):
                    if not is_whole:
                        continue
                    head = self._heads[path, everywhere] = self._head(path, files[path], everywhere)
                    is_whole = not pause()
                if head.owner not in ("", path.stem):
                    helpers[head.owner].append(path)
                elif not head.is_foreign and (head.cwd or everywhere or HISTORIES[files[path]].is_by_project):
                    about = head.id or path.stem, head.title, head.cwd, status.st_mtime, status.st_size
                    found.append(Session(path, files[path], *about))
        found = [session._replace(helpers=tuple(sorted(helpers[session.id]))) for session in found]
        return sorted(found, key=lambda session: -session.modified), is_whole

    def runs(self, pause: Pause = lambda: False) -> tuple[list[Session], bool]:
        found, is_whole = [], True
        for run in sorted(self._runs(), key=lambda run: -run.modified):
            if is_whole and not self._requests.get(run.id):
                self._requests[run.id], is_whole = self._request(run.path), not pause()
            found.append(run._replace(title=self._requests.get(run.id, "…")))
        return found, is_whole

    def _runs(self) -> list[Session]:
        top, found = self._project.sessions, []
        for name in os.listdir(top) if top.is_dir() else []:
            with suppress(OSError):  # no run's folder
                found.append(
                    Session(top / name, "run", name, "", "", os.stat(f"{top}/{name}/{LOG}").st_mtime, 0)
                )
        return found

    def _request(self, folder: Path) -> str:
        lines = Lines(folder / LOG)
        with suppress(OSError):
            lines.look()
            for _, (_, line) in zip(range(_HEAD_EVENTS), lines, strict=False):
                payload = Json.parse(line or "")["payload"]
                if request := payload["request"].text or payload["input"].text:
                    return shown.headline(request, self._mask, _TITLE_WIDTH)
        return ""

    def _head(self, path: Path, program: Program, everywhere: bool) -> _Head:
        lines = Lines(path)
        lines.look()
        head = _Head(lines.size)
        with suppress(PermissionError):  # it is listed all the same, and opening it names the cause
            for offset, line in lines:
                for record in PARSERS[program](line or "") or []:
                    head.id, head.cwd = head.id or record.session, head.cwd or record.cwd
                    head.owner = head.owner or record.owner
                    self._learn_secrets(head.cwd)
                    for entry in record.entries:
                        if entry.kind == "user" and not head.is_settled:
                            head.title = shown.headline(entry.text, self._mask, _TITLE_WIDTH)
                            head.is_settled = head.title[:1] not in ("", "/")
                        elif head.title and entry.kind != "notice":
                            head.is_settled = True
                head.is_foreign = bool(head.cwd) and not everywhere and not self._is_ours(head.cwd)
                if head.is_settled or head.is_foreign or offset > _HEAD_BYTES:
                    break
        return head

    def _learn_secrets(self, cwd: str) -> None:
        """A subfolder may have a `.env` of its own. The mask is also that of the sessions once opened."""
        if cwd and cwd not in self._folders and self._is_ours(cwd):
            self._folders.add(cwd)
            with suppress(OSError):
                self._mask.add_files(Path(cwd).glob(".env*"))

    def _is_ours(self, cwd: str) -> bool:
        if "\0" in cwd:
            return False
        folder, root = (unicodedata.normalize("NFC", os.path.realpath(p)) for p in (cwd, self._project.root))
        return Path(folder).is_relative_to(root)
