"""The one place that decides whether work is accepted."""

from collections import Counter
from contextlib import AsyncExitStack
from itertools import groupby
from typing import NamedTuple

from runtime.agents.ask import ask
from runtime.agents.state import Author
from runtime.agents.team import Team
from runtime.base import text
from runtime.config.templates import Prompt
from runtime.trace.recorder import RunEnded
from runtime.trace.words import of_gate
from runtime.verify import reviewer
from runtime.verify.checks import Checks
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict
from runtime.verify.gates import (
    brief,
    clone,
    commit_hooks,
    evidence,
    leaks,
    probes,
    proof,
    quality,
    reproduction,
    review,
    rules,
    stranded,
    tests,
    tests_kept,
    ui,
)
from runtime.verify.preparation import SetupFailed
from runtime.verify.record import Record
from runtime.verify.views import views

# Cheap ones first. Those up to the suite all run, so that one repair hears of all they find.
GATES: tuple[Gate, ...] = (
    brief.StillBuilt(),
    stranded.Committable(),
    brief.SpecCoverage(),
    brief.Checklist(),
    commit_hooks.PreCommit(),  # before the checks, since it may change the files
    *leaks.GUARDS,
    leaks.Scratch(),
    quality.Quality("generate"),
    quality.Quality("lint"),
    quality.Quality("typecheck"),
    quality.Quality("build"),
    tests.Tests(),
    reproduction.ReproductionPasses(),
    tests_kept.TestsKept(),
    clone.FreshClone(),
    rules.RulesKept(),
    rules.ChecksKept(),
    proof.Proof(),
    proof.ProofSound(),
    proof.EarlierProofs(),
    evidence.Proven(),
    ui.Ui(),
    probes.Holdout(),
    evidence.Unproven(),
    review.Review(),
    commit_hooks.CommitMessage(),
)

# What a workflow can require. Any commit passes the first set.
GUARDED = {gate.name for gate in leaks.GUARDS}
_LAST = {"evidence", "unproven", "commitMessage"}  # once the work is whole
COMMITTED = GUARDED | {
    "committable",
    "scratchFiles",
    "hooks",
    "proof",
    "proofSound",
    "earlierProofs",
    *_LAST,
}
LINTED = COMMITTED - _LAST | {
    "generate",
    "lint",
    "typecheck",
    "build",
    "rulesKept",
    "checksKept",
    "freshClone",
    "changedSomething",
    "holdout",
}
TESTED = LINTED | {"spec_coverage", "checklist", "test", "reproductionPasses", "testsKept"}


class Finding(NamedTuple):
    gate: Gate
    problem: Problem


class Verifier:
    def __init__(self, team: Team, checks: Checks, record: Record) -> None:
        self.team, self.checks, self.record = team, checks, record
        self.gates = {gate.name: gate for gate in GATES}
        self.results: dict[str, str] = {}  # of the gates that the work passed when it was last judged
        self.has_passed = False  # all of them
        self.is_altered = False  # since it was accepted, so a landing puts it through every gate
        self.doubts: set[str] = set()  # what that has left for the user to agree to
        # By checkpoint, the gates that it has passed on another machine. A landing judges the commit anew.
        self.borrowed: dict[str, dict[str, str]] = {}
        self._waiting: dict[tuple[str, str], Problem] = {}  # the user's problems, which no repair changes

    @property
    def old_failures(self) -> set[str]:
        """The old tests that the work, as it is, has been seen to break."""
        return self.record.old_failures.get(self.team.work.tree, set())

    def require(self, names: set[str]) -> None:
        self.record.required |= names

    def candidate(self, head: str | None, is_landing: bool = False, tip: str | None = None) -> Candidate:
        seen = views(self.checks, head, tip)
        return Candidate(self.team, self.checks, self.record, seen, head, is_landing, tip)

    async def repair_until_passing(self) -> list[Finding]:
        """Hand the builder its problems until it has none, or end the run. Returns the user's."""
        team, stop = self.team, self.team.settings.stop
        most = (team.job.retries or stop.attempt_cap) if self.record.repairs is None else self.record.repairs
        repairs = Counter[tuple[str | None, bool]]()
        idle = repairs.copy()  # those since the last that changed something
        while True:
            found = await self.judge(candidate := self.candidate(team.work.start.head))
            if not (own := [each for each in found if each.problem.owner != "user"]):
                return found
            gate, reason = own[-1].gate, ", and ".join(each.problem.reason for each in own)
            self.record.last_failure = text.shorten(
                "\n".join(each.problem.output for each in own).strip(), 6000
            )
            if any(each.problem.owner == "environment" for each in own):
                raise RunEnded("failed", text.sentence(reason))
            # A question that the user could answer as well takes no repair from the checks.
            last = own[-1].problem
            kind = gate.repair, last.may_wait
            is_stuck = stop.no_progress_window and idle[kind] + 1 >= max(stop.no_progress_window, 2)
            if not gate.repair or is_stuck or repairs[kind] == most:
                if last.may_wait:
                    key = gate.key(self.candidate(candidate.head))
                    self._waiting[key, gate.name] = last._replace(owner="user")
                    continue
                raise _gave_up(gate, reason, repairs.total(), bool(is_stuck))
            before = team.work.tree, team.work.state.message
            await self._repair(gate.repair, own)
            repairs[kind] += 1
            idle[kind] += 1
            if before != (team.work.tree, team.work.state.message):
                idle.clear()

    async def judge(self, candidate: Candidate) -> list[Finding]:
        """Put the work through the required gates that it has not passed yet."""
        log, found = self.team.log, list[Finding]()
        gates = [gate for gate in self.gates.values() if gate.name in self.record.required]
        if candidate.is_landing and not self.is_altered:
            gates = [gate for gate in gates if gate.is_due_at_landing(candidate)]
        self.results = {}
        for _, neighbours in groupby(gates, lambda gate: gate.phase):
            async with AsyncExitStack() as open_phase:
                phase = None
                for gate in neighbours:
                    is_red = any(each.problem.owner != "user" for each in found)
                    if (is_red and gate.needs_green) or not gate.applies(candidate) or log.skips(gate.stage):
                        continue
                    verdict: Verdict | None = self._recorded(gate, candidate)
                    if is_new := verdict is None:
                        if gate.phase and not (phase or candidate.is_landing):
                            opening = log.phase(
                                log.next_name(gate.phase), gate.description or "Judge the work"
                            )
                            phase = await open_phase.enter_async_context(opening)
                        verdict, candidate = await self._ask(gate, candidate)
                        if candidate.is_landing and not gate.on_commit:
                            verdict = reviewer.decide_at_landing(candidate, gate.name, verdict)
                    if isinstance(verdict, Question):
                        await open_phase.aclose()
                        phase, verdict = (
                            None,
                            await reviewer.decide(candidate, gate.name, verdict, self._facts()),
                        )
                    assert verdict
                    if candidate.tip and isinstance(verdict, Problem):  # any of the batch may be at fault
                        return [Finding(gate, verdict)]
                    if is_new:
                        self._keep(gate, candidate, verdict)
                    if isinstance(verdict, Pass):
                        self.results[gate.name] = verdict.fact
                    else:
                        found.append(Finding(gate, verdict))
                        if phase:
                            phase.error = "; ".join(filter(None, [phase.error, verdict.reason]))
        self.has_passed = not found
        if candidate.is_landing:
            self.doubts = {it.reason for gate, it in found if it.owner == "user" and not gate.on_commit}
        return found

    async def _ask(self, gate: Gate, candidate: Candidate) -> tuple[Verdict, Candidate]:
        before, earlier = candidate.work.tree, len(self.checks.results)
        try:
            verdict = await gate.judge(candidate)
        except SetupFailed as failure:
            verdict = quality.failure(failure.result)
        if refusal := self.checks.refusal(earlier):
            verdict = Problem(refusal, owner="environment")
        if candidate.work.tree != before:  # a hook has mended files
            candidate = self.candidate(candidate.head, candidate.is_landing)
        return verdict, candidate

    def _recorded(self, gate: Gate, candidate: Candidate) -> Pass | Problem | None:
        key = gate.key(candidate)
        fact = self.record.passed.get(key, {}).get(gate.name)
        if fact is None and not candidate.is_landing:
            fact = self.borrowed.get(candidate.work.tree, {}).get(gate.name)
        return self._waiting.get((key, gate.name)) if fact is None else Pass(fact)

    def _keep(self, gate: Gate, candidate: Candidate, verdict: Pass | Problem) -> None:
        key, log = gate.key(candidate), candidate.log
        if isinstance(verdict, Pass):
            self.record.passed.setdefault(key, {})[gate.name] = verdict.fact
            self.record.answers.pop(gate.name, None)
            log.gate(gate.name, [], quiet=gate.on_commit or verdict.is_quiet)
        else:
            if verdict.owner == "user":
                self._waiting[key, gate.name] = verdict
            log.gate(gate.name, [verdict.reason], quiet=bool(verdict.output))

    def _facts(self) -> dict[str, str]:
        """With the checks that have not passed, so that nobody takes silence for green."""
        skipped, checks = self.team.log.skipped, {*self.checks.commands, "test"} - {"setup", "generate"}
        waiting = {name: f"FAILS: {problem.reason}" for (_, name), problem in self._waiting.items()}
        missing = {name: "NOT RUN" + ": the user skipped it" * (name in skipped) for name in sorted(checks)}
        return missing | waiting | self.results

    async def _repair(self, stem: str, found: list[Finding]) -> None:
        team, author = self.team, self.team.state.author or Author()
        job, phase = (
            Prompt(
                "repairs/all", jobs=[each.problem.job for each in found], has_clashed=self.record.has_clashed
            ),
            team.log.next_name(stem),
        )
        description = f"Repair what failed: {text.listing([of_gate(each.gate.name) for each in found])}"
        scope = author.scope.model_copy(update={"unlocks": any(each.gate.unlocks_tests for each in found)})
        for gate, _ in found:
            gate.repairing(self.candidate(team.work.start.head))
        report = await ask(team, phase, author.agent, found[-1].gate.report, description, job, scope=scope)
        candidate = self.candidate(team.work.start.head)
        for gate, _ in found:
            if answer := team.log.mask.text(report.summary).strip():
                self.record.answers[gate.name] = answer
            gate.repaired(candidate, report)
        team.log.save()


def _gave_up(gate: Gate, reason: str, repairs: int, is_stuck: bool) -> RunEnded:
    if not (gate.repair and repairs):
        return RunEnded(gate.outcome or "verification_failed", text.sentence(reason))
    lead = "The repair changed nothing, and" if is_stuck else f"After {text.count(repairs, 'repair')},"
    return RunEnded(
        gate.outcome or ("no_progress" if is_stuck else "attempt_cap"), text.sentence(f"{lead} {reason}")
    )
