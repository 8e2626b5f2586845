"""A task's proof passes and means something, and those of the finished tasks still pass."""

import hashlib
import json
from collections.abc import Mapping, Set
from functools import partial
from pathlib import Path

from runtime.base import text
from runtime.base.files import write_private
from runtime.config.templates import Prompt
from runtime.git.repo import Repo
from runtime.plan.values import DOCS, TASKS, numbers
from runtime.suite.files import scripts_of
from runtime.verify.blame import judge_commit
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict
from runtime.verify.gates.commit_hooks import RETIRES
from runtime.verify.gates.suite import is_compound
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import output, summary
from runtime.verify.views import View
from runtime.workspace.plan_trees import plan_in


def fault(result: CheckResult) -> str | None:
    """A runner that found no test to run has proved nothing, whatever its exit code."""
    if result.passed and (result.cases is None or result.having("passed")):
        return None
    how = (
        "ran no test" if result.passed else f"failed ({summary(result)})" if result.cases else summary(result)
    )
    return f"its proof `{result.command}` {how}"


class Proof(Gate):
    name = phase = "proof"
    description, on_commit = "Run the proofs", True

    def applies(self, candidate: Candidate) -> bool:
        return bool(candidate.job.proof) and candidate.job.task is not None

    async def judge(self, candidate: Candidate) -> Verdict:
        job, work = candidate.job, candidate.work
        if job.file and work.repo.tree_path(job.file) in work.changes():
            old, new = (plan_in(work.repo, tree, [job.file]).tasks for tree in (work.start.tree, work.tree))
            if [task.proof for task in old.values()] != [task.proof for task in new.values()]:
                changed = f"the task is not done: the `Proof:` line of {job.file} was changed"
                return Problem(changed, Prompt("repairs/proof_line", file=job.file))

        async def passes(view: View) -> Pass | Problem:
            suite = _passed_tests(view) if candidate.is_landing else set()
            if not (failed := await failing(view, {0: job.proof}, suite)):
                return Pass(f"the task's proof, `{job.proof}`, passes")
            reason, said = f"the task is not done: {fault(failed[0])}", output(failed[0], 24_000)
            told = "" if failed[0].passed else said or reason
            return Problem(reason, Prompt("repairs/proof", fault=fault(failed[0]), output=said), output=told)

        return await judge_commit(candidate, passes)


class ProofSound(Gate):
    name, phase = "proofSound", "proof"

    def applies(self, candidate: Candidate) -> bool:
        return Proof().applies(candidate) and candidate.team.state.edits > 0

    async def judge(self, candidate: Candidate) -> Verdict:
        view, repo, proof = candidate.views.main, candidate.work.repo, candidate.job.proof
        new = await view.checks.known(view.after, "proof", proof, about="with the change")
        scripts = scripts_of(repo.trees, str(repo.prefix), view.before, view.after, proof)
        # A test that the proof runs through a runner is held by `testsKept`.
        scripts = [
            path for path in scripts if not any(repo.in_project(path) in case for case in new.cases or ())
        ]
        doubts = [f"the run changed the proof's own script, {repo.in_project(path)}" for path in scripts]
        suite = view.checks.seen(view.before, "test")
        is_tried = (
            suite and suite.cases and new.having("passed") & _passed_tests(view) - suite.having("passed")
        )
        if not (is_tried or candidate.job.background.follows):  # a repair finds the task done
            old = await view.checks.known(view.before, "proof", proof, should_fail=True)
            if not fault(old) and new.having("passed") <= old.having("passed"):
                doubts.append("the proof passed before the work too, and runs no new test")
        if not doubts:
            return Pass("the proof failed before the work, or runs a new test")
        reason = f"the proof shows too little: {text.listing(doubts)}"

        def refused(objections: list[str]) -> Problem:
            job = Prompt("repairs/weak_proof", proof=proof, doubts=doubts, objections=objections)
            return Problem(f"{reason}. Not approved: {text.headline(objections[0], 200).rstrip('.')}", job)

        return Question(
            candidate.log.next_name("proof_review"),
            "Judge what the proof shows",
            f"{candidate.team.state.edits} {doubts}",
            Prompt("reviews/proof", proof=proof, doubts=doubts),
            refused,
            unreviewed=Problem(
                f"{reason}. The roster has no `reviewer`, so the decision is yours", owner="user"
            ),
            approved=f"The reviewer accepted the proof, although {text.listing(doubts)}.",
            doubt=reason,
        )


class EarlierProofs(Gate):
    name, phase, description, on_commit = "earlierProofs", "proof", Proof.description, True

    def applies(self, candidate: Candidate) -> bool:
        is_code = any(not path.startswith(f"{DOCS}/") for path in candidate.work.changed_files())
        return bool(candidate.job.proofs) or (candidate.job.serves_plan and is_code)

    async def judge(self, candidate: Candidate) -> Verdict:
        view, record = candidate.views.commit or candidate.views.main, candidate.record
        proofs = _finished_proofs(candidate)
        failed = await failing(view, proofs, _passed_tests(view))
        record.proofs_hold = not failed
        older = [task for task in failed if task not in candidate.job.proofs]
        for task in [task for task in older if fault(await view.then("proof", proofs[task]))]:
            candidate.log.remark("proof", f"The proof of task {task:02} failed before this run too.")
            del failed[task]
        if not failed:
            return Pass("no finished task's proof is broken")
        broken = [f"task {task:02} is broken: {fault(result)}" for task, result in failed.items()]
        outputs = [output(each, 12_000 // len(failed)) for each in failed.values()]
        job = partial(Prompt, "repairs/earlier_proofs", broken=broken, outputs=outputs)
        problem = Problem(text.listing(broken, 3), job(objections=[]))
        subject = ascii(sorted(failed))
        decision = record.decisions.get(self.name)
        if candidate.is_landing or not (
            self.name in record.answers or (decision and decision.subject == subject)
        ):
            return problem
        return Question(
            candidate.log.next_name("retire_review"),
            "Judge whether the proofs are replaced",
            subject,
            Prompt("reviews/retire", broken=broken),
            lambda objections: problem._replace(job=job(objections=objections)),
            unreviewed=problem,
            approved=f"The reviewer retired the proof of {numbers(sorted(failed))}.",
            on_approval=lambda: record.retired.update(failed),
        )


async def failing(
    view: View, proofs: Mapping[int, str], passed: Set[str] = frozenset()
) -> dict[int, CheckResult]:
    """Most proofs only run a part of the suite. If those tests have `passed`, they are not run twice."""
    repo, results = view.checks.work.repo, {}
    files = {command: _tests_file(repo, command) for command in proofs.values()}
    due = [
        c for c, file in files.items() if not (file.exists() and set(json.loads(file.read_bytes())) <= passed)
    ]
    if due:
        async with view.checks.checked_out(view.after):
            results = {command: await view.now("proof", command) for command in due}
    for command, result in results.items():
        if result.cases and not fault(result) and not is_compound(command):
            write_private(files[command], json.dumps(sorted(result.having("passed"))))
    return {task: results[each] for task, each in proofs.items() if each in results and fault(results[each])}


def retired(repo: Repo, head: str | None) -> set[int]:
    """The tasks whose proofs a later commit has replaced."""
    trailers = f"--format=%(trailers:key={RETIRES},valueonly)"
    said = repo.git("log", f"--grep=^{RETIRES}: ", trailers, head) if head else ""
    return {int(word) for word in said.split() if word.isdecimal()}


def _finished_proofs(candidate: Candidate) -> dict[int, str]:
    repo, job = candidate.work.repo, candidate.job
    tasks = plan_in(repo, candidate.views.main.before, [TASKS]).tasks.values()
    proofs = {each.number: each.proof for each in tasks if each.status == "done" and each.proof} | job.proofs
    gone = {*candidate.record.retired, *(retired(repo, candidate.head) if proofs else ())}
    return {task: proof for task, proof in proofs.items() if task not in gone and proof != job.proof}


def _passed_tests(view: View) -> set[str]:
    return suite.having("passed") if (suite := view.checks.seen(view.after, "test")) else set()


def _tests_file(repo: Repo, command: str) -> Path:
    return repo.home / "results" / f"{hashlib.sha256(ascii(command).encode()).hexdigest()}.json"
