"""The goal's books: which records there are, which is next, and what follows when a run ends."""

from collections.abc import Callable

from runtime.base.globs import is_within
from runtime.config.roster.load import Roster
from runtime.git.repo import Repo
from runtime.goal import recovery, steps
from runtime.goal.closing import Closing
from runtime.goal.journal import PROOFS, Journal, Record, Step
from runtime.goal.requests import Requests
from runtime.goal.schedule import Schedule
from runtime.landing.pulls.records import by_task
from runtime.plan.plan import Plan
from runtime.plan.read import PlanReader
from runtime.plan.values import DOCS, INDEX
from runtime.run.attempt import is_being_built
from runtime.run.spec import RunResult
from runtime.workflows.qa.repairs import with_proof

_PLANNING = ("rework", "validate", "qa")  # these number new tasks, so they take turns


class Board:
    def __init__(
        self, repo: Repo, roster: Roster, reader: PlanReader, journal: Journal, tell: Callable[[Record], None]
    ) -> None:
        self._repo, self._agents, self._reader = repo, set(roster.agents), reader
        self._requests = reader if isinstance(reader, Requests) else None
        if self._requests and self._requests.per_task:  # a task's pieces would have no branch to meet on
            self._agents.discard("planner")
        self._journal, self._tell = journal, tell
        self._records, self._limit = journal.records, journal.header.options.limit
        self.closing = Closing(repo, roster.agents)
        self._closed: set[str] = set()  # milestones, with those that needed no step
        self._elsewhere: set[int] = set()
        self._planner: Record | None = None  # the one of `_PLANNING` that is under way
        self._started = sum(each.task is not None and not each.is_extra for each in self._records.values())
        self.queue = {key: each for key, each in self._records.items() if each.standing == "queued"}
        self.reread()

    @property
    def plan(self) -> Plan:
        return self._schedule.plan

    def next(self) -> Record | None:
        for record in self.queue.values():
            is_free = (
                self._schedule.is_free(record.task) if record.task else self._schedule.is_complete(record.key)
            )
            if (is_free or record.run or record.key == PROOFS) and not (
                self._planner and record.step in _PLANNING
            ):
                return record
        while (number := self._schedule.pop()) is not None:
            key = f"{number:02}"
            if self._requests and not self._requests.base_for(self.plan, number):
                continue
            if number in by_task(self._repo.project):  # built, though the checkout's plan cannot know it
                continue
            if key not in self._records and not 0 < self._limit <= self._started:
                self._started += 1
                self._records[key] = Record(key, self.plan.tasks[number].title)
                return self._records[key]
        return None

    def let_go(self, record: Record) -> bool:
        """Forget a task that the user has set aside, or is building, since the plan was read."""
        known = self.plan.tasks.get(record.task or 0)
        if not known or steps.is_landing(self._repo, record):
            return False
        task = PlanReader(self._repo.project.root, known.file or INDEX).read().tasks.get(known.number)
        if is_being_built(self._repo, known.number):
            self._elsewhere.add(known.number)
        elif not (task and task.status in ("deferred", "blocked")):
            return False
        self.queue.pop(record.key, None)
        del self._records[record.key]
        self._started -= not record.is_extra
        self._journal.rewrite()
        return True

    def awaits_others(self) -> bool:
        """Whether a run that is not the goal's is still building one of its tasks."""
        self._elsewhere = {number for number in self._elsewhere if is_being_built(self._repo, number)}
        return bool(self._elsewhere)

    def note(self, record: Record) -> None:
        """Call it after each change to a record."""
        if record.standing == "queued":
            self.queue[record.key] = record
        else:
            self.queue.pop(record.key, None)
        if record.standing == "running" and record.step in _PLANNING:
            self._planner = record
        elif record is self._planner:
            self._planner = None
        self._journal.note(record)
        self._tell(record)

    def settle(self, record: Record, result: RunResult) -> None:
        was_planning, task = record.step in _PLANNING, self.plan.tasks.get(record.task or 0)
        added = steps.tasks_added(result) if was_planning else set()
        may_be_done = bool(task and with_proof(task).proof) and self._repo.head() != result.base
        may_be_done &= not self._requests
        recovery.advance(record, result, self._agents, self._closing_steps(record.key), may_be_done)
        if result.is_proven and result.outcome == "goal_met":
            self._journal.header.proven = result.commit
        if record.run is None:  # before the record itself, so that a goal killed here does it again
            self._adopt(added, record)
        self.note(record)
        if was_planning:
            self.reread()
        elif record.standing == "done" and record.task is not None:
            for name in self._schedule.finish(record.task):
                self._close(name)

    def reread(self) -> None:
        """Take in the user's edits to the plan."""
        plan = self._reader.read()
        if self._planner and steps.is_landing(self._repo, self._planner):
            return  # its new tasks would pass for the user's
        unsettled = {each.task for each in self._records.values() if each.run and each.standing != "held"}
        self._schedule = Schedule(
            plan, unsettled, is_wide=self._journal.header.options.jobs != 1 and not self._limit
        )
        for record in self._records.values():
            task = plan.tasks.get(record.task or 0)
            if task and task.status == "done" and record.standing != "done" and task.number not in unsettled:
                record.standing, record.run, record.reason = "done", None, ""  # by the user
                self.note(record)
        for name, milestone in plan.milestones.items():
            if name not in self._closed and self._schedule.is_complete(name):
                is_ours = any(f"{number:02}" in self._records for number in milestone.tasks)
                if is_ours or (not self._limit and self.closing.is_owed(milestone)):
                    self._close(name)
        self._count()

    def requeue_failures(self) -> None:
        """A sibling may have done a failed task's work since it was last tried."""
        head = self._repo.head()
        for record in self._records.values():
            task = self.plan.tasks.get(record.task or 0)
            if (
                record.standing == "failed"
                and task
                and task.proof
                and record.attempts
                and record.head != head
            ):
                record.step, record.standing, record.head = "prove", "queued", head
                self.queue[record.key] = record

    def recheck_proofs(self) -> None:
        """Each task's run has kept them green, but other commits may have come between or after."""
        proven, last = self._journal.header.proven, self._records.get(PROOFS)
        if self._requests:
            head = self._requests.head_to_prove()
        else:
            head = self._repo.head() if steps.finished_proofs(self.plan, self._journal) else None
        if not head or (last and (last.head == head or last.run)):
            return
        trees, plan = self._repo.trees, {self._repo.tree_path(DOCS)}
        if (
            proven
            and not last
            and all(is_within(path, plan) for path in trees.changes(trees.of(proven), trees.of(head)))
        ):
            return
        runs = last.runs if last else []
        self._records[PROOFS] = Record(
            PROOFS, "The proofs of the finished tasks", "recheck", runs=runs, head=head
        )
        self.note(self._records[PROOFS])

    def _adopt(self, numbers: set[int], parent: Record) -> None:
        """Pieces and repairs are past any --limit, and pieces are not split again."""
        tasks = self._reader.read().tasks if numbers else {}
        for number in sorted(numbers & tasks.keys()):
            record = Record(f"{number:02}", tasks[number].title, is_extra=True)
            record.is_reworked = parent.task is not None
            if parent.standing == "failed":
                record.standing, record.reason = "failed", parent.reason
            if self._records.setdefault(record.key, record) is record:
                self.note(record)

    def _closing_steps(self, name: str) -> list[Step]:
        return self.closing.steps(self.plan.milestones[name]) if name in self.plan.milestones else []

    def _close(self, name: str) -> None:
        if self._requests and not self._requests.is_together(self.plan.milestones[name].tasks):
            return
        self._closed.add(name)
        if name not in self._records and (due := self._closing_steps(name)):
            self._records[name] = Record(name, self.plan.milestones[name].name, due[0])
            self.note(self._records[name])

    def _count(self) -> None:
        header = self._journal.header
        asked = {n for n, task in self.plan.tasks.items() if task.status not in ("done", "deferred")}
        taken = {each.task for each in self._records.values() if each.task is not None}
        room = max(self._limit - self._started, 0) if self._limit else len(asked)
        if (total := len(taken) + min(len(asked - taken), room)) != header.total:
            header.total = total
            self._journal.note(header)
