"""What the browser tests came to, from Playwright's JSON report."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from runtime.base import text

SCREENS = ((360, 740), (768, 1024), (1440, 900))
WIDTHS = [width for width, _ in SCREENS]

_OWN_FILE = "pages.qa.mjs"
_OWN_MARK = "Error: [imp] "  # as watch.mjs words what it finds
_EVIDENCE = ("imp-page", "video")  # of Playwright's attachments

Clean = Callable[[str], str]


@dataclass
class Case:
    """One test at one width."""

    name: str
    width: int
    status: Literal["passed", "failed", "skipped"]
    errors: list[str]
    files: list[Path]  # screenshots and videos
    is_own: bool = False  # imp's look at a page, which no agent wrote
    is_disputable: bool = False  # it failed by something other than imp's own checks


@dataclass
class Results:
    cases: list[Case] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # why these results are no verdict

    @property
    def failed(self) -> list[Case]:
        return [case for case in self.cases if case.status == "failed"]

    @property
    def passed(self) -> bool:
        return not (self.faults or self.failed)

    @property
    def tally(self) -> str:
        counts = Counter(case.status for case in self.cases)
        return ", ".join(f"{number} {status}" for status, number in sorted(counts.items())) or "no test ran"

    @property
    def complaints(self) -> list[str]:
        """A line for each fault, and one for each error with where it came."""
        by_error: dict[str, list[Case]] = {}
        for case in self.failed:
            for error in case.errors:
                by_error.setdefault(_line(error.partition("\n\n")[0]), []).append(case)
        found = [f"{error} ({_where(cases)})" for error, cases in by_error.items()]
        return [*map(_line, self.faults), *found]


def widths_of(cases: list[Case]) -> str:
    return f"{', '.join(map(str, sorted({case.width for case in cases})))} px"


def read_results(report: dict[str, Any], clean: Clean) -> Results:
    cases = [case for suite in report["suites"] for case in _cases(suite, [suite["title"]], clean)]
    faults = [clean(error.get("message") or str(error.get("value"))) for error in report["errors"]]
    return Results(cases, [*dict.fromkeys(faults)] or _idleness(cases))


def _line(said: str) -> str:
    return text.headline(" ".join(said.split()), 300)


def _where(cases: list[Case]) -> str:
    return f"{text.listing([*dict.fromkeys(case.name for case in cases)], 2)}, at {widths_of(cases)}"


def _idleness(cases: list[Case]) -> list[str]:
    """A test may skip a width, but not all of them, and no width may go untried."""
    written = [case for case in cases if not case.is_own]
    ran = {case.name for case in written if case.status != "skipped"}
    tried = {case.width for case in written if case.status == "failed" or case.files}
    faults = [f"{name} is skipped at every width" for name in sorted({case.name for case in written} - ran)]
    if idle := [str(width) for width in WIDTHS if width not in tried]:
        faults.append(f"no test opened a page at {', '.join(idle)} px")
    # A test that fails in a serial group has the rest skipped, which is no fault of theirs.
    return [] if any(case.status == "failed" for case in written) else faults


def _cases(suite: dict[str, Any], titles: list[str], clean: Clean) -> Iterator[Case]:
    is_own = titles[0] == _OWN_FILE
    for spec in suite["specs"]:
        name = " ".join(clean(" › ".join([*titles[is_own:], spec["title"]])).removeprefix("tests/").split())
        for test in spec["tests"]:
            yield _case(name, test, is_own, clean)
    for inner in suite.get("suites", ()):
        yield from _cases(inner, [*titles, inner["title"]], clean)


def _case(name: str, test: dict[str, Any], is_own: bool, clean: Clean) -> Case:
    case = Case(name, int(test["projectName"]), "skipped", [], [], is_own)
    if not test["results"] or (result := test["results"][-1])["status"] == "skipped":
        return case
    case.files = [Path(each["path"]) for each in result["attachments"] if each["name"] in _EVIDENCE]
    # Playwright counts the failure of a test marked with `test.fail()` as a pass. Here it stays a failure.
    if result["status"] == test["expectedStatus"] == "passed":
        return replace(case, status="passed")
    said = [*filter(None, (clean(error.get("message", "")) for error in result["errors"]))]
    said = said or [f"It was expected to end as {test['expectedStatus']}, and ended as {result['status']}."]
    is_disputable = not all(each.startswith(_OWN_MARK) for each in said)
    errors = [_shown(each, is_own) for each in said]
    return replace(case, status="failed", errors=errors, is_disputable=is_disputable)


def _shown(error: str, is_own: bool) -> str:
    """imp's own checks need no excerpt of their source."""
    if is_own or error.startswith(_OWN_MARK):
        error = error.partition("\n\n")[0].partition("\n    at ")[0]
    return text.shorten(error.removeprefix(_OWN_MARK).removeprefix("Error: "), 3000)
