"""What the verifier remembers of a run."""

from pydantic import BaseModel

from runtime.git.merge import Join
from runtime.trace.evidence import Evidence


class Decision(BaseModel):
    """The reviewer's last word on a gate's question."""

    subject: str
    phase: str
    round: int = 1
    objections: list[str] | None = None  # None while it is being asked; none for an approval


class Reproduction(BaseModel):
    """Tests that failed on the code of the start."""

    tree: str
    tests: list[str]  # none, if the runner is unknown
    is_guessed: bool


class Unsteady(BaseModel):
    """Tests that the work has made flaky, and the tree on which they were."""

    tests: set[str] = set()
    tree: str = ""


class Measured(BaseModel):
    subject: str  # the evidence stands for as long as this is the same
    found: Evidence
    only_on: str | None = None  # the head for which it stands, if it had to count uncommitted work


class Record(BaseModel):
    """All that the verifier remembers."""

    required: set[str] = set()  # the gates that the work must pass
    needs_suite: bool = False  # work without a test command is refused
    repairs: int | None = None  # in place of `stop.attempt_cap`
    passed: dict[str, dict[str, str]] = {}  # by tree, each gate that it has passed, with the fact
    decisions: dict[str, Decision] = {}  # by gate
    answers: dict[str, str] = {}  # what the builder said to each gate's problem, until that is read
    unsteady: Unsteady = Unsteady()
    old_failures: dict[str, set[str]] = {}  # by tree, the old tests that no longer pass on it as they were
    may_postpone: bool = False  # the untouched old tests, until the landing
    postponed: set[str] = set()  # the trees for which it has
    reproduction: Reproduction | None = None
    evidence: Measured | None = None
    join: Join | None = None  # the merge that the work finishes
    retired: set[int] = set()  # tasks whose proofs the work replaces
    proofs_hold: bool = False  # when last judged, none of the finished tasks' proofs failed
    messages: dict[str, str] = {}  # commit messages, and what the hooks have made of each
    last_failure: str = ""  # what the last red check printed
    told: set[str] = set()  # what the builder is asked about only once
    consent: dict[str, set[str]] = {}  # by tree, what the user has agreed to with `imp land`
    accepted: str = ""  # the last tree that came through all the gates with agents at hand
    is_taken_over: bool = False  # an agent has changed the work since then, in a take-over
    has_clashed: bool = False  # it failed only together with commits that landed meanwhile

    def stop_postponing(self) -> None:
        """The trees that owe old tests have no longer passed."""
        for tree in self.postponed:
            self.passed.get(tree, {}).pop("testsKept", None)
        if self.accepted in self.postponed:
            self.accepted = ""
        self.may_postpone, self.postponed = False, set()
