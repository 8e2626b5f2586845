"""The commit holds nothing that should stay on this machine."""

import os
import re
from abc import abstractmethod
from typing import NamedTuple

from runtime.agents.reports import BuildOutput
from runtime.base import text
from runtime.base.globs import is_within
from runtime.base.secrets import is_env_file
from runtime.config.templates import Prompt
from runtime.git.ignores import no_longer_ignored
from runtime.plan.values import DOCS
from runtime.suite.files import is_test_code
from runtime.verify.gate import Candidate, Gate, Owner, Pass, Problem, Verdict
from runtime.verify.gates.commit_hooks import message
from runtime.verify.secrets import UserSecrets, find_leaks
from runtime.verify.views import UNREAD_BY_TESTS
from runtime.workspace import uncommitted
from runtime.workspace.excerpts import Excerpt, excerpts
from runtime.workspace.proposal import Proposal, draft

LARGEST_NEW_FILE = 10_000_000
_MOST_NAMED = 20
_REMOVAL = re.compile(r"(?i)\b(?:delet|remov|renam|mov|drop|rm\b|mv\b|get rid)")
_HANDS_OFF = re.compile(r"(?i)(?:\b(?:do not|don.t|never|without|except|leave)\b)(?:[^.;,\n]|\.(?=\S))*")
_OWN_WORK = re.compile(
    r"(?i)\b(?:uncommitted|untracked|unstaged|wip|work in progress"
    r"|my (?:\w+ )?(?:changes|edits|draft|notes))\b"
)
_OWN_TESTS = re.compile(r"(?i)\b(?:my|new|failing) (?:\w+ )?tests?\b")
_IDENTIFIER = re.compile(r"\b(?:[^\W_]+_\w+|\w*[a-z][A-Z]\w+)\b|(?<=`)\w{3,}(?=[`(])|\w{3,}(?=\()")
_SCRATCH = re.compile(
    r"(?i)(?:\.(?:orig|rej|bak|old|tmp|log|out|pid|dump|dmp|tar|t?gz|zip|7z)|~)$|^(?:tmp|temp|scratch)/"
    r"|^(?:tmp|temp|scratch|debug|repro|dump|out|output)(?:[-_\d][^/]*|\.\w+)?$"
)


class Concern(NamedTuple):
    path: str  # the file that a waiting branch must do without, if any
    clause: str
    is_meant: bool = False  # the builder has reported it, so there is nothing to ask it
    is_waivable: bool = True


class Guard(Gate):
    """The builder hears of each concern once. What is left then waits for the user's consent."""

    on_commit, needs_green, outcome = True, False, "blocked_by_gate"

    @abstractmethod
    def concerns(self, candidate: Candidate) -> list[Concern]: ...

    def key(self, candidate: Candidate) -> str:
        return f"{candidate.head} {candidate.work.tree}"

    def unsettled(self, candidate: Candidate) -> list[Concern]:
        given = candidate.record.consent.get(candidate.work.tree, set())
        return [each for each in self.concerns(candidate) if not (each.is_waivable and each.clause in given)]

    async def judge(self, candidate: Candidate) -> Verdict:
        if not (found := self.unsettled(candidate)):
            return Pass()
        told, has_author = candidate.record.told, bool(candidate.team.state.author)
        own = [each for each in found if not (each.is_waivable and (each.is_meant or each.clause in told))]
        is_waivable = all(each.is_waivable for each in found)
        details = [each.clause for each in found]
        if is_waivable and not (own and has_author):
            return Problem(reason(found), owner="user", details=details)
        job = Prompt("repairs/leaks", gate=self.name, concerns=[each.clause for each in own])
        owner: Owner = "builder" if has_author else "environment"
        return Problem(reason(found), job, owner, may_wait=is_waivable, details=details)

    def repairing(self, candidate: Candidate) -> None:
        candidate.record.told.update(each.clause for each in self.concerns(candidate))


class Secrets(Guard):
    name = "secrets"

    def key(self, candidate: Candidate) -> str:
        return f"{super().key(candidate)} {_message(candidate)}"

    def concerns(self, candidate: Candidate) -> list[Concern]:
        work, proposal = candidate.work, _draft(candidate)
        trees, head, secrets = work.trees, work.trees.of(candidate.head), UserSecrets.of(work.repo)
        leaks = find_leaks(trees, head, proposal.tree, _message(candidate), secrets)
        if proposal.conflicts:  # the draft lacks the run's change to these
            rest = trees.edit(work.start.tree, trees.entries(work.tree, *proposal.conflicts))
            leaks = [*leaks, *find_leaks(trees, work.start.tree, rest, "", secrets, head)]
        found: dict[tuple[str, str], Concern] = {}
        for path, line, what, is_own in leaks:
            place = f"{work.repo.in_project(path)}:{line}".removesuffix(":0") if path else "its message"
            clause = f"the commit would hold {what} in {place}"
            found.setdefault((path, what), Concern(path, clause, is_waivable=not is_own))
        return list(found.values())

    def repaired(self, candidate: Candidate, report: BuildOutput) -> None:
        if any(not each.path for each in self.concerns(candidate)):
            candidate.work.name_commit(report.commit_message)


class StillIgnored(Guard):
    name = "stillIgnored"

    def concerns(self, candidate: Candidate) -> list[Concern]:
        work = candidate.work
        paths = no_longer_ignored(work.repo, work.start.tree, work.tree)
        if re.search(r"(?i)ignor|\btrack|\bcommit|check in", candidate.brief.own_words):
            folders = {path[: end.start()] for path in paths for end in re.finditer("/|$", path)}
            asked = {path for path in folders if _is_named(candidate, path, ending="/?")}
            paths = [path for path in paths if not is_within(path, asked)]
        nearest = [work.repo.in_project(path) for path in sorted(paths, key=lambda path: path.count("/"))]
        return [Concern("", f"git would no longer ignore {text.listing(nearest)}")] if paths else []


class UsersFiles(Guard):
    name = "usersFiles"

    def applies(self, candidate: Candidate) -> bool:
        return candidate.head is not None

    def concerns(self, candidate: Candidate) -> list[Concern]:
        work, found = candidate.work, []
        changes, shown = work.changes(), work.repo.in_project
        for path, source in (whole := taken(candidate)).items():
            is_plans = shown(source).startswith(f"{DOCS}/") or shown(source) == candidate.brief.path
            verb = "copies" if path != source else "changes" if changes[path].new else "deletes"
            is_asked = _is_named(candidate, source) and (
                verb != "deletes" or _REMOVAL.search(candidate.brief.own_words)
            )
            if not (is_plans or is_asked):
                is_tracked = work.trees.entry(work.trees.of(candidate.head), source)
                own = "with your uncommitted edits" if is_tracked else "which you never committed"
                clause = f"the run {verb} {shown(source)}, {own}" + f", to {shown(path)}" * (path != source)
                clause += ", so the commit would hold all of it" * (verb == "changes")
                found.append(Concern(path, clause, _is_meant(candidate, path)))
        for each in _excerpts(candidate):
            if each.path not in whole and not _is_asked_for(candidate, each):
                lines = f"{len(each.lines)} lines of {shown(each.source)} that you never committed"
                clause = f"the run copies {lines} to {shown(each.path)}"
                found.append(Concern(each.path, clause, _is_meant(candidate, each.path)))
        return found


class EnvFiles(Guard):
    name = "envFiles"

    def concerns(self, candidate: Candidate) -> list[Concern]:
        work = candidate.work
        added = (path for path, (old, new) in work.changes().items() if new and not old and is_env_file(path))
        return [
            Concern(
                path, f"the change adds {own}, where secrets may later be put", _is_meant(candidate, path)
            )
            for path in added
            if not (is_test_code(own := work.repo.in_project(path)) or _is_named(candidate, path))
        ]


class FileSize(Guard):
    name = "fileSize"

    def concerns(self, candidate: Candidate) -> list[Concern]:
        trees, head = candidate.work.trees, candidate.work.trees.of(candidate.head)
        changes = trees.changes(head, _draft(candidate).tree)
        added = {path: new for path, (old, new) in changes.items() if new and not old}
        large = {path: size for path, size in trees.sizes(added).items() if size > LARGEST_NEW_FILE}
        committed = {entry.oid for entry in trees.entries(head).values()} if large else set()
        return [
            Concern(
                path,
                f"the change adds {candidate.work.repo.in_project(path)}, a file of {size / 1e6:.1f} MB",
                _is_meant(candidate, path),
            )
            for path, size in large.items()
            if added[path].oid not in committed
        ]


class Scratch(Gate):
    """Only a guess from a name, so the builder's word settles it."""

    name, on_commit, needs_green = "scratchFiles", True, False

    def applies(self, candidate: Candidate) -> bool:
        return not candidate.is_landing and bool(self._likely(candidate))

    async def judge(self, candidate: Candidate) -> Verdict:
        names = text.listing(self._likely(candidate), _MOST_NAMED)
        job = Prompt("repairs/scratch", files=names)
        return Problem(f"the builder may have left {names} over from trying things out", job, may_wait=True)

    def repairing(self, candidate: Candidate) -> None:
        candidate.record.told.update(self._likely(candidate))

    def _likely(self, candidate: Candidate) -> list[str]:
        added = (path for path, change in candidate.team.unreported().items() if change.new)
        return [
            own
            for path in added
            if _SCRATCH.search(own := candidate.work.repo.in_project(path))
            and not (own in candidate.record.told or is_test_code(own) or _is_named(candidate, path))
        ]


GUARDS = (Secrets(), StillIgnored(), UsersFiles(), EnvFiles(), FileSize())


def concerns(candidate: Candidate) -> list[Concern]:
    return [each for guard in GUARDS if guard.applies(candidate) for each in guard.concerns(candidate)]


def reason(found: list[Concern]) -> str:
    rest = len(found) - _MOST_NAMED
    return "; ".join([*(each.clause for each in found[:_MOST_NAMED]), *[f"and {rest} more"] * (rest > 0)])


def taken(candidate: Candidate) -> dict[str, str]:
    """Where the commit holds or deletes the user's uncommitted work, and the file that it comes from."""
    work, proposal = candidate.work, _draft(candidate)
    copies = uncommitted.copies(
        work.repo, work.start, proposal.head, proposal.tree, work.workspace.ignored_paths()
    )
    return copies | {path: path for path in proposal.adopted}


def _excerpts(candidate: Candidate) -> list[Excerpt]:
    work, trees = candidate.work, candidate.work.trees
    base, head = trees.of(work.start.head), trees.of(candidate.head)
    return excerpts(trees, base, work.start.tree, head, _draft(candidate).tree)


def _is_asked_for(candidate: Candidate, excerpt: Excerpt) -> bool:
    """Its source is there for agents to read, or the request names it, quotes it or speaks of such work."""
    source, request = (
        candidate.work.repo.in_project(excerpt.source),
        _HANDS_OFF.sub("", candidate.brief.own_words),
    )
    return bool(
        is_within(source, {*UNREAD_BY_TESTS, candidate.brief.path or DOCS})
        or _is_named(candidate, excerpt.source)
        or _OWN_WORK.search(request)
        or (is_test_code(source) and _OWN_TESTS.search(request))
        or 2 * sum(line in candidate.brief.own_words for line in excerpt.lines) >= len(excerpt.lines)
        or set(_IDENTIFIER.findall(request)) & set(re.findall(r"\w+", "\n".join(excerpt.lines)))
    )


def _draft(candidate: Candidate) -> Proposal:
    work = candidate.work
    return candidate.views.proposal or draft(work.repo, work.start, work.tree, candidate.head)


def _message(candidate: Candidate) -> str:
    return candidate.record.messages.get(written := message(candidate), written)


def _is_meant(candidate: Candidate, path: str) -> bool:
    """What no agent has touched is the work of the workflow's own code."""
    state = candidate.team.state
    return is_within(path, state.reported) or not any(path in paths for paths in state.touched.values())


def _is_named(candidate: Candidate, path: str, ending: str = "") -> bool:
    """By the request. `index.js` names `src/index.js`; `lib/index.js` and "do not touch index.js" do not."""
    repo, name = candidate.work.repo, os.path.basename(path)
    names = {path, repo.in_project(path), str(repo.top / path), *[name] * ("." in name)}
    request = _HANDS_OFF.sub("", candidate.brief.own_words)
    return any(
        re.search(rf"(?<![\w./-])(?:\./)?{re.escape(each)}{ending}(?![\w/-]|\.\w)", request)
        for each in names
        if each in request
    )
