"""Playing the demo: one run after another, each in a process of its own like any other."""

import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.goal.control import start_detached
from runtime.goal.journal import Options
from runtime.setup.demo import goal_story, story
from runtime.setup.demo.stage import AGENTS, Script, Stage, stage
from runtime.workflows.launch.detach import detach
from runtime.workflows.launch.start import check_engines, prepare_run
from runtime.workflows.launch.tasks import prepare_map

_DIES = ["sh", "-c", "echo 'This engine is scripted to crash.' >&2; exit 1"]


class Show:
    def __init__(self, place: Stage, llm: str | None, seconds: float) -> None:
        """With `llm`, a real engine does the first act only, since it spends the user's plan."""
        self.project = place.project
        self._stage, self._seconds = place, seconds
        self._llm = [llm] if llm else []
        self._acts = [story.REPAIR] if llm else [story.REPAIR, story.CHEAT, story.RELAY]
        self._over = threading.Event()
        self.banner = (
            f"Demo on a throwaway project. {llm} is the agent, on your plan."
            if llm
            else "Demo: the agent is a script, not a model. Git, tests and trace are real."
        )
        agents = {name: {"name": name, **place.actor} for name in AGENTS}
        agents["planner"] |= {"model": "crashing-script", "command": _DIES, "fallbacks": [place.actor]}
        place.set_up(story.FILES, {"agents": list(agents.values())})
        check_engines(self.project, apply_llm(load_roster(self.project), self._llm), ["builder"])

    def play(self) -> None:
        for act in self._acts:
            if self._direct(act.script):
                self._see_through(detach(prepare_run(self.project, act.workflow, act.request, llm=self._llm)))
        if not self._llm and self._direct(goal_story.SCRIPT):
            self._see_through(detach(prepare_map(self.project, goal_story.PRD, approved=True)))
            if not self._over.is_set():
                self._see_through(start_detached(self.project, Options(workflow="build_test")))

    def _direct(self, script: Script) -> bool:
        """False once the show is over."""

        def played(scene: Mapping[str, Any]) -> dict[str, Any]:
            report = {"changed_files": [*scene.get("files", ())], **scene.get("report", {})}
            return {**scene, "seconds": self._seconds, "report": report}

        self._stage.direct({name: played(scene) for name, scene in script.items()})
        return not self._over.wait(self._seconds / 2)

    def _see_through(self, runner: "subprocess.Popen[bytes]") -> None:
        try:
            while runner.poll() is None and not self._over.wait(0.05):
                pass
        finally:
            runner.terminate()
            runner.wait()

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Play in the background for as long as the block lasts."""
        thread = threading.Thread(target=self.play)
        thread.start()
        try:
            yield
        finally:
            self._over.set()
            thread.join()


@contextmanager
def show(llm: str | None, seconds: float) -> Iterator[Show]:
    """`seconds` is how long each scripted phase pretends to think."""
    with stage("tally") as place:
        yield Show(place, llm, seconds)
