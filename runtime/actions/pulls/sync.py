"""One look at the open pull requests, and the repairs that it calls for."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from runtime.actions.pulls import rounds
from runtime.actions.pulls.triage import Faults, triage, unanswered
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.locks import Lock
from runtime.forges.forge import Forge, PullRequest, RateLimited
from runtime.landing.pulls import records
from runtime.landing.pulls.remote import Remote
from runtime.project import Project
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.pulls import CheckState, PullState, ThreadState
from runtime.trace.reader import read
from runtime.workflows.launch.pulls import remote_of

TICK_SECONDS = 0.2


def find(project: Project, name: str) -> records.Record:
    """By its number, its address, or the id of one of its runs."""
    known = records.every(project)
    for record in known:
        if name.removeprefix("#") == str(record.shown.number) or name == record.shown.url:
            return record
    if not (name.startswith(("#", "http")) or (name.isdecimal() and len(name) < 6)):
        name = read(project.db, queries.run(name))["fda_id"]
    if found := next((each for each in known if name in (*each.runs, each.shown.repair)), None):
        return found
    raise ImpError(f"`{name}` names no pull request of imp's. `imp pr` lists them.")


def sync(
    project: Project, name: str = "", on_repair: Callable[[str], None] = lambda _: None
) -> list[PullState]:
    """Look, wait for the repairs that this starts, and post their replies. They outlive this process."""
    branches = look(project, name)
    if busy := repairing(project, branches):
        for run_id in sorted(busy):
            on_repair(run_id)
        while repairing(project, branches):
            time.sleep(TICK_SECONDS)
        look(project, name, starts=False)
    return [each.shown for each in records.every(project) if each.shown.branch in branches]


def repairing(project: Project, branches: list[str]) -> set[str]:
    """The runs that are at work on them."""
    rows = (rounds.row_of(project, each) for branch in branches if (each := records.load(project, branch)))
    return {row["fda_id"] for row in rows if row and row["status"] == "running"}


def look(project: Project, name: str = "", starts: bool = True) -> list[str]:
    """Returns the branches that it looked at. With `starts`, repairs begin in processes of their own."""
    if not (name or any(each.is_open for each in records.every(project))):
        return []
    remote = remote_of(project)
    with taking_turns(remote):
        known = records.every(project)
        chosen = [find(project, name)] if name else [each for each in known if each.is_open]
        branches, below = [each.shown.branch for each in chosen], {each.shown.stacked_on for each in chosen}
        # Before the look, which must show the push of a repair that counts as over.
        busy = repairing(project, branches)
        seen = remote.look([each for each in known if each.shown.branch in {*branches, *below}])
        still_open = {name: each for name, each in seen.items() if name in branches and each.state == "open"}
        bases = {base for each in still_open.values() for base in (each.base, remote.base_of(each.base))}
        tips = remote.tips(*still_open, *bases) if still_open else {}
        for branch, request in still_open.items():
            try:
                with remote.forge() as forge:
                    _advance(_Look(remote, forge, tips, busy, starts), branch, request)
            except RateLimited:
                raise
            except ImpError as error:  # the others still get their turn
                _show(project, branch, request, needs_user=str(error))
        return branches


@contextmanager
def taking_turns(remote: Remote) -> Iterator[None]:
    lock = Lock(remote.repo.home / "pulls" / "sync.lock")
    while not lock.take():
        time.sleep(TICK_SECONDS)
    try:
        yield
    finally:
        lock.release()


class _Look(NamedTuple):
    remote: Remote
    forge: Forge
    tips: dict[str, str]  # of the requests' branches and bases
    busy: set[str]  # the repairs that were at work before it
    starts: bool


def _advance(look: _Look, branch: str, request: PullRequest) -> None:
    (remote, forge, tips, busy, starts), project = look, look.remote.repo.project
    record = _loaded(project, branch)
    row = rounds.row_of(project, record)
    if row and (row["fda_id"] in busy or row["status"] == "running"):
        return _show(project, branch, request, repair=row["fda_id"])
    if row and row["status"] == "success":
        rounds.finish(project, forge, record, request)
    elif record.round and (not row or row["outcome"] == "discarded"):
        with records.editing(project, branch) as fresh:
            fresh.handled |= record.round.items if row else set()
            fresh.round = None
    request = _on_its_base(remote, forge, record := _loaded(project, branch), request)
    if branch not in tips or request.base not in tips:
        raise ImpError(f"{remote.name} lacks its branch or its base. Restore that, or close the request.")
    if tips[branch] != request.head:  # the forge has yet to take in a push
        request = replace(request, head=tips[branch], checks=())
    faults = triage(remote, forge, record, request, tips[request.base])
    with records.editing(project, branch) as fresh:
        fresh.excused |= faults.excused
        fresh.shown.has_conflict = faults.has_conflict and not faults.since
        if faults.is_restacked:
            fresh.shown.stacked_on = request.base if records.load(project, request.base) else ""
    if row and record.round and _is_stuck(project, record.round, request, faults):
        if starts and rounds.resume(remote, record):
            return _show(project, branch, request, repair=row["fda_id"])
        return _show(project, branch, request, repair=row["fda_id"], needs_user=rounds.why_stuck(row))
    needs, is_due = faults.for_user, bool(faults.items - record.handled)
    if faults.joins and not is_due:
        needs.append(f"Merge {request.base} into it by hand.")
    is_free = faults.joins and not (faults.checks or faults.threads or faults.has_conflict)
    if is_due and record.shown.rounds >= remote.settings.rounds and not (is_free or faults.since):
        most = text.count(remote.settings.rounds, "round")
        needs.append(f"It has had {most} of repairs. Go on with `imp reply`, or raise `forge.rounds`.")
    elif is_due and starts:
        _show(project, branch, request)
        return rounds.start(remote, record, request, faults)
    _show(project, branch, request, needs_user=" ".join(needs))


def _is_stuck(project: Project, failed: records.Round, request: PullRequest, faults: Faults) -> bool:
    """A repair that was not accepted stands until somebody pushes, or there is news for the builder."""
    state = RunState.load(project.sessions / failed.run)
    if state and state.landing.commit:  # it was cut short around its push, and owes its replies
        return True
    return failed.head == request.head and bool(faults.items) and faults.items <= failed.items


def _on_its_base(remote: Remote, forge: Forge, record: records.Record, request: PullRequest) -> PullRequest:
    """Once the request below it is merged, it goes where that one went."""
    if not record.shown.stacked_on or (base := remote.base_of(request.base)) == request.base:
        return request
    forge.edit(request.number, base=base)
    return replace(request, base=base)


def _loaded(project: Project, branch: str) -> records.Record:
    record = records.load(project, branch)
    assert record
    return record


def _show(
    project: Project, branch: str, request: PullRequest, repair: str = "", needs_user: str = ""
) -> None:
    with records.editing(project, branch) as record:
        shown = record.shown
        shown.head, shown.base, shown.review = request.head, request.base, request.review
        shown.repair, shown.needs_user = repair, text.printable(needs_user)
        shown.checks = [
            CheckState(name=text.headline(each.name), state=each.state, url=text.headline(each.url, 500))
            for each in request.checks
        ]
        shown.threads = [
            ThreadState(
                path=text.headline(each.path, 300),
                line=each.line,
                author=text.headline(each.comments[0].author),
                text=text.shorten(text.printable(each.comments[0].body), 1000),
                is_due=bool(unanswered(record, each)),
            )
            for each in request.threads
            if each.comments
        ]
