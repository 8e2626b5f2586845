"""What stands between a pull request and its merge, and whose job each thing is."""

from dataclasses import dataclass, field

from runtime.actions.pulls import logs
from runtime.base import text
from runtime.forges.forge import Check, Forge, PullRequest, Thread
from runtime.landing.pulls import records
from runtime.landing.pulls.remote import Remote
from runtime.landing.pulls.request import FailedCheck, ReviewThread

_MOST_CHECKS = 6  # that one repair is shown


@dataclass
class Faults:
    base: str  # its newest commit
    has_conflict: bool = False
    joins: bool = False  # the base is to be merged in
    since: str | None = None  # the head of the request below it, which has been squashed into the base
    is_restacked: bool = False  # nothing is left to do about that one
    checks: list[FailedCheck] = field(default_factory=list)
    threads: list[ReviewThread] = field(default_factory=list)
    items: set[str] = field(default_factory=set)  # which name all of the above
    excused: set[str] = field(default_factory=set)
    for_user: list[str] = field(default_factory=list)  # sentences


def unanswered(record: records.Record, thread: Thread) -> set[str]:
    said = (each for each in thread.comments if each.may_write and not each.is_imps)
    return {f"comment {each.id}" for each in said} - record.handled


def triage(remote: Remote, forge: Forge, record: records.Record, request: PullRequest, base: str) -> Faults:
    faults = Faults(base)
    faults.joins = faults.has_conflict = remote.conflicts(request.head, base)
    _stack(remote, record, request, faults)
    _checks(remote, forge, record, request, faults)
    if faults.joins:
        faults.items.add(f"join {request.head}")
    for thread in request.threads:
        if due := unanswered(record, thread):
            faults.items |= due
            heard = (each for each in thread.comments if each.may_write)
            comments = [f"{'you' if c.is_imps else c.author}: {text.shorten(c.body, 8000)}" for c in heard]
            place = f"{thread.path}:{thread.line}" if thread.path else "On the whole change"
            faults.threads.append(ReviewThread(id=thread.id, place=place, comments=comments[-20:]))
    return faults


def _stack(remote: Remote, record: records.Record, request: PullRequest, faults: Faults) -> None:
    if not (below := record.shown.stacked_on and records.load(remote.repo.project, record.shown.stacked_on)):
        return
    if below.shown.state == "closed":
        faults.for_user.append(f"It is stacked on {below.shown.url}, which was closed. Reopen or close both.")
    elif merged := below.merge_commit:
        since = below.shown.head if remote.repo.trees.has(below.shown.head) else None
        pairs = (request.head, merged), (request.head, faults.base), (faults.base, below.shown.head)
        faults.is_restacked = any(remote.holds(*pair) for pair in pairs)
        if not faults.is_restacked:
            faults.joins, faults.since = True, since


def _checks(
    remote: Remote, forge: Forge, record: records.Record, request: PullRequest, faults: Faults
) -> None:
    def on(commit: str) -> dict[str, str]:
        return {each.name: each.state for each in forge.checks_of(commit)}

    def key(check: Check) -> str:
        return f"check {request.head} {check.name}"

    own = [each.name for each in request.checks if each.state == "errored"]
    shared, tried = list[str](), list[str]()
    failed = [each for each in request.checks if each.state == "failed"]
    fork = remote.repo.git.maybe("merge-base", request.head, faults.base) or faults.base
    now = on(faults.base) if failed else {}
    then = on(fork) if failed and fork != faults.base else now
    for check in failed:
        states, attempt = (
            (then.get(check.name), now.get(check.name)),
            f"{key(check)} {check.url} {check.log_id}",
        )
        if states == ("failed", "passed"):  # the base has mended it since
            faults.joins = True
        elif "failed" in states and states[0] != "passed":
            shared.append(check.name)
        elif states[0] == "pending":  # which will tell whose it is
            continue
        elif key(check) in record.handled:
            tried.append(check.name)
        elif attempt in record.excused:
            own.append(check.name)
        elif len(faults.checks) < _MOST_CHECKS:
            if logs.is_own_fault(log := forge.log(check)):
                faults.excused.add(attempt)
                own.append(check.name)
            else:
                faults.checks.append(FailedCheck(name=check.name, log=logs.useful_part(log)))
                faults.items.add(key(check))
    sentences = (
        (own, "The CI itself failed in {}. Run it again there."),
        (shared, "{} fails on the base too. Mend it there."),
        (
            tried,
            "The builder found nothing to change for {}. Run it again, or tell it more with `imp reply`.",
        ),
    )
    faults.for_user += [sentence.format(text.listing(names)) for names, sentence in sentences if names]
