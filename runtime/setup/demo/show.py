"""Playing the demo: one run after another, each in a process of its own like any other."""

import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from runtime.base.errors import ImpError
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.goal.control import start_detached
from runtime.goal.journal import Options
from runtime.project import Project
from runtime.setup.demo import goal_story, story
from runtime.setup.demo.stage import AGENTS, Script, Stage, stage
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.workflows.launch.detach import detach
from runtime.workflows.launch.start import check_engines, prepare_run
from runtime.workflows.launch.tasks import prepare_map

Steer = Callable[[Project, str, str], object]  # the user's own action, given a run's id and the words

_DIES = ["sh", "-c", "echo 'This engine is scripted to crash.' >&2; exit 1"]


class Show:
    def __init__(self, place: Stage, llm: str | None, seconds: float, steer: Steer) -> None:
        """With `llm`, a real engine does the first act only, since it spends the user's plan."""
        self.project = place.project
        self._stage, self._seconds, self._steer = place, seconds, steer
        self._llm = [llm] if llm else []
        self._acts = story.ACTS[:1] if llm else story.ACTS
        self._over = threading.Event()
        self.banner = (
            f"Demo on a throwaway project. {llm} is the agent, on your plan."
            if llm
            else "Demo: the agent is a script, not a model. Git, tests and trace are real."
        )
        agents = {name: {"name": name, **place.talking_actor} for name in AGENTS}
        agents["planner"] |= place.actor | {"model": "crashing-script", "command": _DIES}
        agents["planner"]["fallbacks"] = [place.talking_actor]
        place.set_up(story.FILES, {"agents": list(agents.values())})
        check_engines(self.project, apply_llm(load_roster(self.project), self._llm), ["builder"])

    def play(self) -> None:
        for act in self._acts:
            if self._direct(act.script):
                attempt = prepare_run(self.project, act.workflow, act.request, llm=self._llm, land=act.lands)
                self._see_through(detach(attempt), attempt.spec.id, "" if self._llm else act.steer)
        if not self._llm and self._direct(goal_story.SCRIPT):
            self._see_through(detach(prepare_map(self.project, goal_story.PRD, approved=True)))
            if not self._over.is_set():
                self._see_through(start_detached(self.project, Options(workflow="build_test")))

    def _direct(self, script: Script) -> bool:
        """False once the show is over."""

        def played(scene: Mapping[str, Any], *changed: str) -> dict[str, Any]:
            files = [*dict.fromkeys([*changed, *scene.get("files", ())])]
            report = {"changed_files": files, **scene.get("report", {})}
            sequel = {"steered": played(scene["steered"], *files)} if "steered" in scene else {}
            return {**scene, **sequel, "seconds": self._seconds, "report": report}

        self._stage.direct({name: played(scene) for name, scene in script.items()})
        return not self._over.wait(self._seconds / 2)

    def _see_through(self, runner: "subprocess.Popen[bytes]", run_id: str = "", steer: str = "") -> None:
        """The `steer` is sent once the agent has run a command."""
        try:
            while runner.poll() is None and not self._over.wait(0.05):
                calls = read(self.project.db, queries.events_of_type([run_id], "tool_call")) if steer else ()
                if any(call["payload"].get("tool") == "bash" for call in calls):
                    with suppress(ImpError):  # the user has ended the run meanwhile
                        self._steer(self.project, run_id, steer)
                    steer = ""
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
def show(llm: str | None, seconds: float, steer: Steer) -> Iterator[Show]:
    """`seconds` is how long each scripted phase pretends to think."""
    with stage("tally") as place:
        yield Show(place, llm, seconds, steer)
