"""How a goal stands: for the live display, the cockpit and the final report."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from runtime.base import text
from runtime.goal.journal import PROOFS, Journal, Record
from runtime.landing.pulls.records import by_task, load
from runtime.plan.plan import Plan
from runtime.plan.values import numbers
from runtime.trace import queries
from runtime.trace.queries import Query
from runtime.trace.rows import RunRow
from runtime.trace.spent import Spent, total

_MOST_PROOFS = 5  # that a report offers to try


class Lane(NamedTuple):
    key: str
    title: str
    run: str
    phase: str
    started_at: str
    waits_until: str | None

    @property
    def is_landing(self) -> bool:
        return self.phase == "commit"


class Item(NamedTuple):
    key: str
    title: str
    reason: str
    runs: list[str]


@dataclass
class Report:
    ok: bool  # all that was asked for is done, or in review
    done: list[Item]
    failed: list[Item]
    blocked: list[Item]
    tokens: int
    cost: float
    how_to_try: list[str]
    estimated_cost: float = 0
    uncounted: int = 0
    unpriced: int = 0
    evidence: dict[str, str] = field(default_factory=dict)  # the verdict on each that is done, by its key
    in_review: list[Item] = field(default_factory=list)  # each with the address of its pull request
    # Of the `blocked`, by key, those that the goal has not given up on: under way, cut off or not started.
    pending: dict[str, str] = field(default_factory=dict)

    @property
    def spent(self) -> Spent:
        return Spent.of(vars(self))

    @property
    def counts(self) -> str:
        verdicts = [*self.evidence.values()]
        tally = [f"{verdicts.count(each)} {each}" for each in ("proven", "unproven") if each in verdicts]
        shown = f" ({', '.join(tally)})" * bool(tally)
        shown += f", {len(self.in_review)} in review" * bool(self.in_review)
        shown += "".join(f", {count} {how}" for how, count in Counter(self.pending.values()).items())
        blocked = len(self.blocked) - len(self.pending)
        return f"{len(self.done)} done{shown}, {len(self.failed)} failed, {blocked} blocked"


def lanes(journal: Journal) -> Query[list[Lane]]:
    running = {each.run: each for each in journal.records.values() if each.run and each.standing == "running"}
    found = []
    for row in (yield from queries.runs_by_id(list(running))):
        record, phases = running[row["fda_id"]], (yield from queries.phases(row))
        phase, since = (phases[-1]["name"], phases[-1]["started_at"]) if phases else ("", row["started_at"])
        found.append(Lane(record.key, record.title, row["fda_id"], phase, since, row["waits_until"]))
    return sorted(found)


def tasks_done(journal: Journal) -> int:
    return sum(each.task is not None and each.standing == "done" for each in journal.records.values())


def report(journal: Journal, plan: Plan) -> Query[Report]:
    records, limit = journal.records, journal.header.options.limit
    rows = yield from queries.runs_by_id([run for each in records.values() for run in each.runs])
    if not (is_live := journal.header.is_live):
        records = _with_parked(records, rows)
    built = by_task(journal.project)
    waiting = {number: each for number, each in built.items() if each.state == "open"}
    standings = [(each, _standing(each, plan)) for each in records.values() if each.task not in waiting]
    open_ones = [each for each, standing in standings if standing not in ("done", "failed", "deferred")]
    blocked = [_item(each, _why_open(each, plan, is_live)) for each in open_ones]
    if not 0 < limit <= sum(each.task is not None and not each.is_extra for each in records.values()):
        blocked += [
            Item(f"{number:02}", task.title, _why_unstarted(plan, number), [])
            for number, task in plan.tasks.items()
            if f"{number:02}" not in records
            and task.status not in ("done", "deferred")
            and number not in built
        ]
    done = [each for each, standing in standings if standing == "done" and each.key != PROOFS]
    failed = [_item(each, each.reason) for each, standing in standings if standing == "failed"]
    last = {each.runs[-1]: each.key for each in done if each.runs}
    measured = yield from queries.events_of_type(list(last), "evidence")
    found = {last[event["fda_id"]]: event["payload"] for event in measured}
    gaps = {key: each["lines"][-1] for key, each in found.items() if each["verdict"] == "unproven"}
    approved = yield from queries.notes(list(last), "testsKept", 0)
    for key, note in {last[each["fda_id"]]: each["payload"]["note"] for each in approved}.items():
        gaps[key] = f"{note} {gaps.get(key, '')}".strip()
    titles = {each.task: each.title for each in records.values()} | {
        n: each.title for n, each in plan.tasks.items()
    }
    own = load(journal.project, journal.header.branch) if journal.header.branch else None
    closings = (
        [_item(each, own.shown.url) for each in done if each.task is None] if own and own.is_open else []
    )
    return Report(
        ok=not (failed or blocked),
        done=sorted(_item(each, gaps.get(each.key, "")) for each in done if each.task or not closings),
        evidence={key: each["verdict"] for key, each in found.items()},
        in_review=[
            Item(f"{n:02}", titles.get(n, each.title), each.url, [each.run])
            for n, each in sorted(waiting.items())
        ]
        + sorted(closings),
        failed=sorted(failed),
        blocked=sorted(blocked),
        pending={} if journal.header.is_finished else _pending(blocked, records, plan, is_live),
        **total(map(Spent.of, rows))._asdict(),
        how_to_try=(yield from _how_to_try(done, plan)),
    )


def _with_parked(records: dict[str, Record], rows: list[RunRow]) -> dict[str, Record]:
    """A run that the goal left unfinished may have come to wait since, by `imp land` or `imp resume`."""
    reasons = {row["fda_id"]: row["outcome_reason"] for row in rows if row["outcome"] == "not_landed"}
    return {
        key: replace(each, standing="held", reason=reason)
        if (reason := reasons.get(each.run or ""))
        else each
        for key, each in records.items()
    }


def _standing(record: Record, plan: Plan) -> str:
    """The user may have finished or deferred a task since the goal gave up on it."""
    task = plan.tasks.get(record.task or 0)
    if task and task.status == "deferred" and record.standing not in ("done", "running"):
        return "deferred"
    return (
        "done"
        if task and task.status == "done" and record.standing in ("failed", "held")
        else record.standing
    )


def _pending(unfinished: list[Item], records: dict[str, Record], plan: Plan, is_live: bool) -> dict[str, str]:
    stuck = {f"{n:02}" for n, task in plan.tasks.items() if task.fault or task.status == "blocked"}

    def how(key: str) -> str | None:
        record = records.get(key)
        if record and record.standing == "held":
            return None
        if record and record.run:
            return "under way" if is_live and record.standing == "running" else "cut off"
        return None if key in stuck else "not started"

    return {each.key: said for each in unfinished if (said := how(each.key))}


def _item(record: Record, reason: str) -> Item:
    return Item(record.key, record.title, reason, record.runs)


def _why_open(record: Record, plan: Plan, is_live: bool) -> str:
    if record.standing == "held":
        return f"{record.reason} (run {record.run})"
    if record.standing == "running" and is_live:
        return "It is under way."
    if record.run:
        return f"Its run {record.run} was cut off, and will be resumed."
    return "Its repair tasks are not done." if record.task is None else _why_unstarted(plan, record.task)


def _why_unstarted(plan: Plan, number: int) -> str:
    task = plan.tasks.get(number)
    if task and (task.fault or task.status != "pending"):
        return task.fault or f"It is marked {task.status}."
    waits = plan.waits_for(task) if task else []
    return f"It waits for {numbers(waits)}." if waits else "The goal has not got to it."


def _how_to_try(done: list[Record], plan: Plan) -> Query[list[str]]:
    """In the validator's words, else the documenter's, else by the proofs."""
    found = []
    for record in (each for each in done if each.task is None):
        said: list[str] = []
        for run in record.runs:
            for row in (yield from queries.reports(run)):
                field = "how_to_try" if row["output_type"] == "VerifyOutput" else "summary"
                if row["valid"] and (words := row["payload"].get(field)):
                    said = [words, *said] if field == "how_to_try" else [*said, words]
        found += [f"{record.key}: {words}" for words in said[:1]]
    proofs = (plan.tasks[each.task].proof for each in done if each.task and each.task in plan.tasks)
    commands = list(dict.fromkeys(filter(None, proofs)))
    rest = len(commands[:-_MOST_PROOFS])
    return found or commands[-_MOST_PROOFS:] + [f"# and {text.count(rest, 'more proof')}"] * bool(rest)
