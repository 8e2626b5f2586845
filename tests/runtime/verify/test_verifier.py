"""The order of the gates, the record of verdicts and the repair loop, with gates that only read a file."""

import pytest

from runtime.plan.brief import Brief
from runtime.project import Project
from runtime.run.attempt import Attempt, perform
from runtime.run.run import Traits
from runtime.run.spec import RunSpec
from runtime.run.state import RunState
from runtime.setup.doctor.defects import TRIALS
from runtime.verify.gate import Gate, Pass, Problem
from runtime.verify.verifier import COMMITTED, GATES, TESTED
from runtime.workflows import roles
from tests.support.project import Sandbox


class Says(Gate):
    """Refuses for as long as `new.txt` holds its name."""

    def __init__(self, name, judged, owner="builder", **traits):
        self.name, self.judged, self.owner = name, judged, owner
        vars(self).update(traits)

    async def judge(self, candidate):
        self.judged.append(self.name)
        is_there = self.name in (candidate.work.workspace.root / "new.txt").read_text()
        return Problem(f"it says {self.name}", f"Drop {self.name}.", self.owner) if is_there else Pass()


@pytest.fixture
def box(tmp_path, home, monkeypatch):
    box = Sandbox(tmp_path, home)
    box.roster(stop={"attempt_cap": 2})
    monkeypatch.setenv("OUT", str(box.out))
    return box.commit()


def verify(box, *gates, times=1):
    async def steps(run):
        await roles.build(run)
        run.verifier.gates = {gate.name: gate for gate in gates}
        run.verifier.require(set(run.verifier.gates))
        for _ in range(times):
            await run.verifier.repair_until_passing()

    spec = RunSpec(id="one", workflow="mine", brief=Brief(text="Add it"))
    return perform(Attempt(root=Project(box.root).root, state=RunState(spec=spec)), steps, Traits())


def test_one_repair_hears_of_every_cheap_gate_and_the_costly_ones_wait(box):
    judged = []
    cheap = [Says(name, judged, needs_green=False) for name in ("lint", "types")]
    box.agent(build="echo lint types > new.txt", fix="echo fine > new.txt")
    assert verify(box, *cheap, Says("costly", judged), times=2).outcome == "goal_met"
    assert judged == ["lint", "types", "lint", "types", "costly"]  # and no tree is judged twice
    assert "Drop lint.\n\nDrop types." in box.prompt("fix_1")


@pytest.mark.parametrize(
    ("traits", "fix", "outcome", "repairs"),
    [
        ({}, "echo more >> new.txt", "attempt_cap", 2),
        ({}, "", "no_progress", 1),
        ({"outcome": "blocked_by_gate"}, "", "blocked_by_gate", 1),
        ({"repair": None}, "", "verification_failed", 0),
        ({"owner": "environment"}, "", "failed", 0),
        ({"owner": "user"}, "", "not_landed", 0),
    ],
)
def test_how_a_problem_ends(box, traits, fix, outcome, repairs):
    box.agent(build="echo bad > new.txt", fix=fix)
    result = verify(box, Says("bad", [], **traits))
    assert (result.outcome, len(box.calls) - 1, box.commits) == (outcome, repairs, 1)
    assert "says bad" in result.reason


def test_every_gate_can_be_required_and_has_a_defect_in_doctor():
    names = {gate.name for gate in GATES}
    assert names == TESTED | COMMITTED | {"ui", "review"}
    assert names <= {trial.caught_by for trial in TRIALS}
