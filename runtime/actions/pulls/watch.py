"""Looking at the open pull requests again and again."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from runtime.actions.pulls import sync
from runtime.actions.pulls.watcher import announce, watcher
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.locks import Lock
from runtime.base.processes import detached
from runtime.config.settings import project_settings
from runtime.forges.forge import RateLimited
from runtime.landing.pulls import records
from runtime.project import Project
from runtime.trace.pulls import PullState
from runtime.workflows.launch.pulls import remote_of

SLOWEST = 4  # times `forge.poll_seconds`, while nothing changes


def watch(project: Project, tell: Callable[[PullState | ImpError], None]) -> None:
    """Until it is stopped. `tell` hears of each change and each trouble once."""
    remote = remote_of(project)
    lock = Lock(remote.repo.home / "pulls" / "watch.lock")
    if not lock.take():
        raise ImpError("The pull requests are being watched already. `imp pr watch --stop` ends that.")
    with suppress(RateLimited), remote.forge() as forge:
        forge.default_branch()  # a wrong login is told now, while somebody reads it
    write_private(_trouble_file(project), "")
    announce(project)
    usual = pause = project_settings(project).forge.poll_seconds
    told, trouble = {each.shown.url: each.shown for each in records.every(project) if not each.is_open}, ""
    while True:
        branches, at_least = list[str](), 0.0
        try:
            branches, trouble = sync.look(project), ""
        except ImpError as error:
            if str(error) != trouble:
                tell(error)
            trouble, at_least = str(error), error.seconds if isinstance(error, RateLimited) else 0
        write_private(_trouble_file(project), trouble)
        news = [each.shown for each in records.every(project) if told.get(each.shown.url) != each.shown]
        for shown in news:
            told[shown.url] = shown
            tell(shown)
        pause = usual if news else min(pause * 1.5, usual * SLOWEST)
        busy, until = sync.repairing(project, branches), time.monotonic() + max(pause, at_least)
        # When a repair ends, its replies are due at once.
        while time.monotonic() < until and busy == (sync.repairing(project, branches) if busy else busy):
            time.sleep(min(1, pause))


def last_trouble(project: Project) -> str:
    """Why the watch could not look the last time that it tried."""
    with suppress(FileNotFoundError):
        return _trouble_file(project).read_text(encoding="utf-8") if watcher(project) else ""
    return ""


def stop(project: Project) -> None:
    """Repairs that are under way go on."""
    if not (pid := watcher(project)):
        raise ImpError("Nothing is watching the pull requests. `imp pr watch` does.")
    os.kill(pid, signal.SIGTERM)


def start_detached(project: Project) -> "subprocess.Popen[bytes]":
    """Returns once it watches, or raises the reason why it cannot."""
    project.make_data()
    log = project.pulls / "watch.log"
    return detached.start(__name__, cwd=project.root, log=log, is_ready=lambda pid: watcher(project) == pid)


def _trouble_file(project: Project) -> Path:
    return project.pulls / "trouble"


if __name__ == "__main__":
    try:
        watch(Project.find(), lambda news: print(getattr(news, "summary", news), flush=True))
    except ImpError as error:
        sys.exit(str(error))
