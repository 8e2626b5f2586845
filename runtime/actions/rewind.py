"""Taking a run's change back, whole or to one of its checkpoints."""

from collections.abc import Sequence
from typing import NamedTuple

from runtime.actions.history import Diff, commits_of, diff_of, parent_tree
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.git.checkout_lock import checkout_holder
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.git.transaction import change_checkout
from runtime.landing import apply as landing
from runtime.project import Project
from runtime.run.state import RunState
from runtime.trace import mailbox, queries
from runtime.trace.race import refuse_race
from runtime.trace.reader import read
from runtime.trace.rows import RunRow

START = "start"

Change = tuple[str, str]  # the trees before and after


class Checkpoint(NamedTuple):
    name: str
    about: str
    # What led to it. The tree itself would not do: your own work may have joined the run's since.
    changes: Sequence[Change] = ()
    commit: str = ""  # impactus's checkpoints are commits


class Rewound(NamedTuple):
    diff: Diff
    is_landed: bool  # then it is the checkout that changes, and else the run's own files
    advice: str = ""


def checkpoints(repo: Repo, row: RunRow) -> list[Checkpoint]:
    """Oldest first: the start, and each moment at which the run's files had changed."""
    commits = commits_of(repo, row)
    if phases := _after_phases(repo, row):
        return [Checkpoint(START, "before the run"), *phases]
    if not commits:
        return []
    before = repo.git.maybe("rev-parse", "--quiet", "--verify", f"{commits[0]}^") or ""
    made = [
        Checkpoint(sha[:8], repo.git("log", "-1", "--format=%s", sha), commit=repo.git("rev-parse", sha))
        for sha in commits
    ]
    return [Checkpoint(START, "before the run", commit=before), *made]


def rewind(project: Project, run_id: str, to: str = "", *, apply: bool) -> Rewound:
    """A landed run is taken back in the working tree, and the index and the history stay as they are.

    Work that has not landed goes back in the run's own files, from which a resume goes on.
    """
    repo, row = Repo(project), read(project.db, queries.run(run_id))
    run_id, commits = row["fda_id"], commits_of(repo, row)
    if not (commits or to):
        hint = f" To take its own files back to a checkpoint, see `imp rewind --run {run_id} --list`."
        raise ImpError(
            f"The run {run_id} has no commit in this repository, so there is nothing to rewind."
            + hint * bool(checkpoints(repo, row))
        )
    point = _named(repo, row, to) if to else Checkpoint(START, "")
    if commits:
        return Rewound(_in_checkout(repo, row, commits, point, apply), is_landed=True)
    if row["status"] == "running":
        raise ImpError(f"The run {run_id} is at work. Stop it first, with `imp stop {run_id}`.")
    from runtime.actions import visit  # it loads all that a run needs

    start, now = visit.first_and_last(repo, run_id)
    target = _replayed(repo, start, point)
    advice = visit.replace_files(repo, run_id, now, target) if apply and target != now else ""
    return Rewound(diff_of(repo, row, now, target), False, advice)


def _after_phases(repo: Repo, row: RunRow) -> list[Checkpoint]:
    """Changes by hand are checkpoints too, so that a rewind loses none of them."""
    project, found = repo.project, list[Checkpoint]()
    edits = mailbox.read_edits(project.sessions / row["fda_id"])
    ways: dict[str, list[Change]] = {}  # to each tree
    last = ""

    def reach(name: str, about: str, before: str, after: str) -> None:
        way = ways.setdefault(before, ways.get(last, []))
        if after not in ways:
            ways[after] = [*way, (before, after)]
            found.append(Checkpoint(name, about, ways[after]))

    for phase in read(project.db, queries.phases(row)):
        if before := phase["tree_before"]:
            cut_off = (edit.before for edit in edits if edit.before not in ways)  # as a kill left the files
            after = phase["tree_after"] or next(cut_off, before)
            reach(phase["name"], phase["description"], before, after)
            last = after
            for number, edit in enumerate(edits, 1):
                if edit.before in ways:
                    reach(f"edit_{number}", "Your changes by hand", edit.before, edit.after)
    return found if found and all(map(repo.trees.has, ways)) else []  # `imp gc` may have freed some


def _named(repo: Repo, row: RunRow, name: str) -> Checkpoint:
    """By its number in the list, its commit, or its name. Of two with one name, the later."""
    refuse_race(row)
    points = checkpoints(repo, row)
    for number, point in reversed(list(enumerate(points))):
        if name.lower() in (str(number), point.name.lower()) or (name[6:] and point.commit.startswith(name)):
            return point
    known = text.listing([point.name for point in points], 12) or "none"
    raise UsageError(f"The run {row['fda_id']} has no checkpoint `{name}`. It has {known}.")


def _replayed(repo: Repo, tree: str, point: Checkpoint) -> str:
    for before, after in point.changes:
        tree, conflicts = carry(repo.trees, before, after, tree)
        if conflicts:
            raise ImpError(
                f"Your own work on the same lines of {repo.listing(conflicts)} has joined the run's since "
                f"{point.name}, so nothing was rewound."
            )
    return tree


def _in_checkout(repo: Repo, row: RunRow, commits: list[str], point: Checkpoint, apply: bool) -> Diff:
    project, trees = repo.project, repo.trees
    if holder := checkout_holder(project):
        raise ImpError(f"The run {holder} is working in the checkout. Wait for it to end.")
    state = RunState.load(project.sessions / row["fda_id"])
    adopted = state.landing.adopted if state else {}
    if lost := [path for path, entry in adopted.items() if not trees.has(entry.oid)]:
        raise ImpError(
            f"Your earlier version of {text.listing(lost)} is no longer kept, so nothing was rewound."
        )
    kept = next((at for at, sha in enumerate(commits, 1) if point.commit.startswith(sha)), 0)
    # A file that the user had not committed goes back to how they had it, not away.
    steps = [
        (trees.of(sha), _replayed(repo, trees.edit(parent_tree(repo, sha), adopted), point))
        for sha in reversed(commits[kept:])
    ]
    floor = repo.path_of(project.data / "floor.json")  # older commits hold it, and nothing reads it
    with repo.checkout() as checkout:
        repo.capture(checkout)
        files = target = landing.read_files(
            repo, checkout, {path for step in steps for path in trees.changes(*step)}
        )
        for after, before in steps:
            target, conflicts = carry(trees, after, before, target)
            if names := text.listing([repo.in_project(path) for path in conflicts if path != floor]):
                raise ImpError(f"Later work on the same lines of {names} conflicts, so nothing was rewound.")
        landing.check_room(repo, files, target)
        if apply:
            change_checkout(repo, checkout, target)
    return diff_of(repo, row, files, target)
