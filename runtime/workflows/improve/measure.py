"""Running the measure on two trees, and keeping it out of the builder's reach."""

import posixpath
import re
from statistics import median
from typing import NamedTuple

from runtime.base import text
from runtime.base.globs import Globs, is_within
from runtime.run.run import Run
from runtime.run.spec import Objective
from runtime.suite.launch import Launch
from runtime.trace.recorder import RunEnded
from runtime.trace.rounds import figure
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.runners.run import output, summary
from runtime.workflows.improve.reading import Reading, Unreadable, is_gain, is_same_unit, reading

# A script in such a folder has its helpers and its data beside it.
_OWN_FOLDER = re.compile(r"(?:.*/)?(?:bench(?:es|marks?)?|evals?|perf)(?=/)", re.IGNORECASE)
_FIRST_READINGS = 3


class Comparison(NamedTuple):
    old: list[float]
    new: list[float]
    is_gain: bool


class Measure:
    def __init__(self, run: Run, objective: Objective) -> None:
        self._run, self.objective, self.command = run, objective, objective.command
        self._state, repo = run.progress.steps.rounds, run.work.repo
        files = self._launch(run.work.start.tree).files
        own = {path for file in files if not (path := repo.in_project(file)).startswith(("../", "/"))}
        started = {path for path in own if repo.trees.entry(run.work.start.tree, repo.tree_path(path))}
        self._folders = {found[0] for path in started if (found := _OWN_FOLDER.match(path))}
        self._files, self._named = files, Globs(objective.lock)
        self._free = Globs(objective.unlock)
        shown = {*objective.lock, *(f"{folder}/" for folder in self._folders)}
        shown |= {path for path in started if not is_within(path, self._folders)}
        self.locked = sorted(path for path in shown if posixpath.normpath(path) not in self._free)

    def altered(self, before: str, after: str) -> list[str]:
        """The parts of the measure that differ. Of a package.json or a Makefile, only what it runs counts."""
        repo = self._run.work.repo
        if not (changes := repo.trees.changes(before, after)):
            return []
        recipes = self._launch(before).scripts.items() ^ self._launch(after).scripts.items()
        started = self._files | {path for (path, _), _ in recipes}
        return [
            own
            for path in changes
            if (own := repo.in_project(path)) not in self._free
            and (path in started or own in self._named or is_within(own, self._folders))
        ]

    async def first(self, tree: str) -> list[float]:
        """The readings before any try. They also fix the unit."""
        self._state.unit = None
        return [await self._trusted(tree) for _ in range(min(self.objective.samples, _FIRST_READINGS))]

    async def compare(self, before: str, after: str) -> Comparison:
        """The two take turns, so that a machine which grows busy or idle favours neither."""
        sign, old, new = 1 if self.objective.better == "lower" else -1, list[float](), list[float]()
        while True:
            new.append(await self._read(after, "with the change"))
            old.append(await self._trusted(before))
            signed = ([sign * value for value in side] for side in (old, new))
            if (verdict := is_gain(next(signed), next(signed), self.objective.samples)) is not None:
                return Comparison(old, new, verdict)

    async def _trusted(self, tree: str) -> float:
        """On files that no try is to blame for."""
        try:
            return await self._read(tree, "without a change")
        except Unreadable as fault:
            fix = self._run.checks.refusal() or "it must exit with 0 and print one number on its last line"
            said = f"Without any change, `{self.command}` {str(fault).rstrip('.')}. {text.sentence(fix)}"
            raise RunEnded("failed", said) from None

    async def _read(self, tree: str, about: str) -> float:
        self._run.check_limits()
        result = await self._run.checks.on(tree, "measure", self.command, about)
        if not result.passed:
            how = (
                summary(result) if result.name == "measure" else f"did not start, since {result.name} failed"
            )
            raise Unreadable(": ".join(filter(None, [how, " ".join(output(result, 400).split())])))
        return self._in_unit(reading(result.stdout))

    def _in_unit(self, found: Reading) -> float:
        if (unit := self._state.unit) is None:
            self._state.unit = found.unit
        elif not is_same_unit(unit, found.unit):
            now, then = (f"“{each}”" if each else "no unit" for each in (found.unit, unit))
            raise Unreadable(f"printed its number with {now}, and at first with {then}")
        return found.value

    def _launch(self, tree: str) -> Launch:
        repo = self._run.work.repo
        return Launch(repo.trees, tree, str(repo.prefix), self.command, only_deciding=False)

    def record_gain(self, found: Comparison) -> None:
        """What the work has gained over the start, for the commit's message and the run's end."""
        state, work = self._state, self._run.work
        old, new = (figure(median(side), state.unit or "") for side in (found.old, found.new))
        state.gain, state.measured = (
            f"`{self.command}` went from {old} to {new}.",
            (work.start.tree, work.tree),
        )
        subject = state.message or text.headline(self._run.spec.brief.text, 72)
        work.name_commit(f"{subject}\n\n{state.gain}")


class StillBetter(Gate):
    """Each round is compared with the one before. This compares all that would land with the start."""

    name = phase = "measure"
    description, repair, outcome = "Measure the whole change", None, "verification_failed"

    def __init__(self, run: Run, measure: Measure) -> None:
        self._state, self._measure = run.progress.steps.rounds, measure

    def applies(self, candidate: Candidate) -> bool:
        work = candidate.work
        return not candidate.is_landing and self._state.measured != (work.start.tree, work.tree)

    async def judge(self, candidate: Candidate) -> Verdict:
        measure, trees = self._measure, (candidate.work.start.tree, candidate.work.tree)
        if altered := measure.altered(*trees):
            return Problem(f"the work changes the measure itself, in {text.listing(altered)}")
        try:
            found = await measure.compare(*trees)
        except Unreadable as fault:
            return Problem(f"with the whole change, `{measure.command}` {fault}")
        if not found.is_gain:
            old, new = (figure(median(side)) for side in (found.old, found.new))
            return Problem(f"the whole change measures {new}, which is no clear gain on the start's {old}")
        measure.record_gain(found)
        return Pass(self._state.gain)
