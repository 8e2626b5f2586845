"""What the reviewer and the failing checks say, each at its line."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from runtime.actions.review.values import Note, Place
from runtime.base import text
from runtime.git import hunks
from runtime.git.repo import Repo
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import PhaseRow
from runtime.verify.checks import AT_START

MOST_OF_A_CHECK = 50
# As compilers, linters and tracebacks name a line: `a.py:3:1`, `a.ts(3,1)`, `"a.py", line 3`.
AT_LINE = re.compile(r"(?<![\w./@+-])([\w./@+\[\]-]+)(?::|\(|\", line )(\d{1,9})(?:[:,]\d+)?\)?:?")
_CAUSE = re.compile(r"E {2,}(\S.*)|\s*(\w*(?:Error|Exception)\b.*|error\b.*)")


def findings(
    repo: Repo, phases: Sequence[PhaseRow], tree: str, paths: Sequence[str], is_accepted: bool
) -> Iterator[Note]:
    """The last review's, and those of each check that failed when it last ran. Lines are those of `tree`."""
    if not phases:
        return
    db, run_id = repo.project.db, phases[0]["fda_id"]
    trees = {row["phase_id"]: row["tree_after"] or row["tree_before"] for row in phases}
    reports = read(db, queries.reports(run_id))
    for report in [each for each in reports if each["valid"] and "approved" in each["payload"]][-1:]:
        for note in _reviewed(report["agent"], report["payload"], repo, paths):
            yield _followed(repo, note, trees.get(report["phase_id"]), tree)
    if is_accepted:  # perhaps on an earlier verdict, so that the failed check never ran again
        return
    baselines = {row["phase_id"] for row in phases if row["name"] == "baseline"}
    latest = {
        event["name"]: event
        for event in read(db, queries.notable_events(run_id, (), 2**62))
        if not (event["payload"].get("aside") or event["payload"].get("should_fail"))
        and event["payload"].get("about") != AT_START
        and event["phase_id"] not in baselines
    }
    for name, event in latest.items():
        if not event["payload"].get("passed"):
            for note in _failed(name.removeprefix("quality:"), event["payload"], repo, paths):
                yield _followed(repo, note, trees.get(event["phase_id"]), tree)


def _reviewed(agent: str, report: dict[str, Any], repo: Repo, paths: Sequence[str]) -> Iterator[Note]:
    is_approved = report["approved"] is True
    verdict = ". ".join(filter(None, ["Approved" if is_approved else "Not approved", report.get("summary")]))
    yield Note("praise" if is_approved else "fault", agent, verdict)
    yield from (Note("fault", agent, str(fault)) for fault in report.get("blocking") or ())
    for finding in report.get("findings") or ():
        get = (finding if isinstance(finding, dict) else {"problem": finding}).get
        if get("problem") or get("met") is False:
            said = ": ".join(str(get(key)) for key in ("problem", "requirement", "evidence") if get(key))
            name, _, line = str(get("file") or "").partition(":")
            numbers = [*map(int, re.findall(r"\d{1,9}", str(get("line") or line))), 0, 0]
            if path := meant_file(name, repo, paths):
                place = Place(path, numbers[0], numbers[1])
            else:
                place, said = Place(), f"{Place(name, numbers[0])}: {said}" if name else said
            yield Note("fault" if get("met") is False else "concern", agent, said, place)


def _failed(name: str, check: dict[str, Any], repo: Repo, paths: Sequence[str]) -> Iterator[Note]:
    result = check.get("summary") or f"exit {check.get('returncode')}"
    failed = text.listing(list(map(str, check.get("failed") or ())), 3)
    yield Note("fault", name, f"{check.get('command')}: {result}" + f" ({failed})" * bool(failed))
    for place, said in places_in(str(check.get("output_tail") or ""), result, repo, paths).items():
        yield Note("fault", name, said, place)


def places_in(output: str, result: str, repo: Repo, paths: Sequence[str]) -> dict[Place, str]:
    """What a check's output says of the lines of these files. `result` stands in where it says nothing."""
    found: dict[Place, str] = {}
    cause = ""
    for line in text.printable(output).split("\n"):
        if not cause and (error := _CAUSE.match(line)):
            cause = error[1] or error[2]
        if (at := AT_LINE.search(line[:500])) and (path := meant_file(at[1], repo, paths)):
            said = line[at.end() :].strip(" ,-")
            # A traceback's line says only where; the cause stands above it.
            is_bare = " " not in said or said.startswith("in ")
            found.setdefault(Place(path, int(at[2])), (cause or result) if is_bare else said)
        cause = "" if at else cause
    return {place: text.headline(said, 300) for place, said in list(found.items())[:MOST_OF_A_CHECK]}


def meant_file(name: str, repo: Repo, paths: Sequence[str]) -> str:
    """The one of `paths` that a tool means, which may have run in any folder and copy of the project."""
    if not name:
        return ""
    if (own := repo.tree_path(name)) in paths:
        return own
    if name.startswith("/"):
        return max((path for path in paths if name.endswith(f"/{path}")), key=len, default="")
    fitting = [path for path in paths if f"/{path}".endswith(f"/{name.removeprefix('./')}")]
    return fitting[0] if len(fitting) == 1 and not (repo.top / own).exists() else ""


def _followed(repo: Repo, note: Note, then: str | None, now: str) -> Note:
    """With its line where later edits have moved it."""
    place = note.place
    if not (place.line and then) or then == now or not repo.trees.has(then):
        return note
    change = repo.trees.changes(then, now).get(place.path)
    line = place.line
    for start, end, lines in sorted((change and hunks.edits(repo.trees, *change)) or ()):
        if end < place.line:
            line += len(lines) - (end - start)
        elif start < place.line:
            line = max(line - (place.line - start - 1), 1)
            return note._replace(place=Place(place.path, line), author=f"{note.author}, before an edit here")
    return note._replace(place=place._replace(line=line, last=place.last and place.last + line - place.line))
