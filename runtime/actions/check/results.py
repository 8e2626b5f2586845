"""A gate's problem as findings, each at its line where it names one."""

import re
from collections.abc import Iterable, Iterator, Sequence

from runtime.actions.check.values import Finding, GateResult
from runtime.actions.review.findings import AT_LINE, meant_file, places_in
from runtime.base import text
from runtime.git.repo import Repo
from runtime.verify.gate import Candidate, Problem
from runtime.verify.gates import findings, tests, tests_kept

_IN_FILE_ABOVE = re.compile(r"(\d+):\d+ (.*)")  # as ESLint lists them, below the file's name


def failed(candidate: Candidate, name: str, problem: Problem) -> GateResult:
    work, summary, output = candidate.work, problem.reason, problem.output
    repo, paths, changed = work.repo, list(work.trees.entries(work.tree)), work.changed_files()
    result = candidate.checks.seen(candidate.views.main.after, name)
    if problem.details:
        found, output = list(_located(problem.details, repo, paths, changed)), ""  # it has the old ones too
        summary = text.count(len(found), "new finding")
        summary = tests_kept.NOT_KEPT if name == "testsKept" else summary
    elif result and name == "test":
        if cannot := tests.cannot_run(result):
            summary = f"the tests cannot run. {cannot.reason.splitlines()[-1]}"
        found = list(_located(sorted(result.failures), repo, paths, changed))
        found += [
            Finding(message=said, path=repo.in_project(place.path), line=place.line)
            for place, said in places_in(output, "a test fails here", repo, paths).items()
        ]
    else:
        lines = findings.named(result, changed) if result else ()
        found = [each for each in _located(lines, repo, paths, changed) if each.path]
        found = [each for each in found if each.line] or found  # the rest are headings and totals
    # A run would only wait for the user's consent, which the change's author has given.
    is_ok = problem.owner == "user" and name != "secrets"
    return GateResult(name=name, ok=is_ok, warns=is_ok, summary=summary, findings=found, output=output)


def _located(
    lines: Iterable[str], repo: Repo, paths: Sequence[str], changed: Sequence[str]
) -> Iterator[Finding]:
    above, lines = "", list(lines)
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if above and (listed := _IN_FILE_ABOVE.fullmatch(line)):
            yield Finding(message=listed[2], path=above, line=int(listed[1]))
        elif placed := next(_places(line[:2000], repo, paths, changed), None):
            at, path = placed
            rest = f"{line[: at.start()].removesuffix('--> ').removesuffix(' in ')} {line[at.end() :]}"
            yield Finding(message=" ".join(rest.strip(" ,-").split()) or line, path=path, line=int(at[2]))
        else:
            words = (word.strip("`'\",:") for word in (line, *re.split(r"\s|::", line[:500])) if "." in word)
            path = next(filter(None, (meant_file(word, repo, paths) for word in words)), "")
            above = path and repo.in_project(path)
            if not (above and _IN_FILE_ABOVE.fullmatch(following)):
                yield Finding(message=line, path=above)


def _places(
    line: str, repo: Repo, paths: Sequence[str], changed: Sequence[str]
) -> Iterator[tuple[re.Match[str], str]]:
    """A changed file is known by its whole name first, which may hold spaces."""
    for path in sorted((path for path in changed if path in line), key=len, reverse=True):
        if at := re.search(rf"(?<!\S)({re.escape(path)}):(\d{{1,9}})(?::\d+)?:?", line):
            yield at, path
    for at in AT_LINE.finditer(line):
        if path := meant_file(at[1], repo, paths):
            yield at, repo.in_project(path)
