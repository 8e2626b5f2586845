import os
import time
from contextlib import asynccontextmanager

import pytest
from pytest_textual_snapshot import SVGImageExtension

from imp_tui.app import Cockpit
from runtime.base import clock
from runtime.project import Project
from screens.frame import frame_text, settle
from tests.screens.stage import Stage
from tests.support.project import TESTS_OWN, Sandbox
from tests.support.tools import REPO

SVGImageExtension.dirname = classmethod(
    lambda cls, *, test_location: str(REPO / "snapshots" / test_location.basename)
)


@pytest.fixture(autouse=True)
def same_everywhere():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        patch.delenv("NO_COLOR", raising=False)
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """A project that is set up and has no runs yet."""
    project = Project(tmp_path / "expenses")
    project.roster.parent.mkdir(parents=True)
    project.roster.write_text("agents: []\n")
    stage = Stage(project)
    monkeypatch.setattr(clock, "time", stage)
    yield stage
    stage.close()


@pytest.fixture
def repo(tmp_path, home, monkeypatch):
    """A real git project with a shell script for an agent. Its suite is red while a text file says BUG."""
    box = Sandbox(tmp_path, home)
    box.write({"a.txt": "one\ntwo\nthree\n"})
    box.roster(checks={"test": "! grep -s BUG *.txt"}, stop={"attempt_cap": 1})
    box.agent(build="echo new > new.txt")
    box.project = Project(box.root)
    for name in os.environ.keys() - TESTS_OWN:
        monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    yield box.commit()
    box.go()


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def see(self, *keys):
        """The screen, once these keys are pressed and the trace is read."""
        for key in keys:
            await self.pilot.press(key)
        await settle(self.pilot, self.app.store)
        return frame_text(self.app)

    async def wait_for(self, words):
        """Leaves the reading to the cockpit's own polling."""
        deadline = time.monotonic() + 30
        while words not in (screen := frame_text(self.app)):
            assert time.monotonic() < deadline, f"{words!r} never showed:\n{screen}"
            await self.pilot.pause(0.05)
        for _ in range(2):  # the words may show before the layout that comes with them
            await self.pilot.pause(0)
        return later if words in (later := frame_text(self.app)) else screen

    async def click(self, words, times=1):
        lines = (await self.see()).split("\n")
        y = next(y for y, line in enumerate(lines) if words in line)
        await self.pilot.click(offset=(lines[y].index(words), y), times=times)
        return await self.see()


@pytest.fixture
def cockpit():
    @asynccontextmanager
    async def open_cockpit(project, size=(80, 24), **options):
        async with Cockpit(project, **options).run_test(size=size) as pilot:
            user = User(pilot)
            await user.see()
            yield user

    return open_cockpit
