"""Finding where a run asks less of the code than the tests did at its start."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Set

from runtime.base import text
from runtime.verify.runners.results import CheckResult
from runtime.verify.test_files import TestFiles, is_test_file

_ASSERTION = re.compile(
    r"(?<![\w/'\"])(?:assert\w*!?|expect|raises|t\.(?:Error|Fatal)\w*)(?=[ (.])(?! from| as )"
)
_COMMENT = re.compile(r"^\s*(?:#(?!\[)|//).*|\s(?:#|//) .*|^\s*/\*(?:[^*]|\*(?!/))*+\*/", re.MULTILINE)
_FORCING = re.compile(
    r"pytest_(?:runtest_(?:makereport|call|protocol|logreport)|pyfunc_call|runtestloop|sessionfinish"
    r"|collection_modifyitems|report_teststatus)|\|\|\s*(?:true|:|exit 0|echo)|\bexit[ (]0|passWithNoTests"
)
_SKIPPING = re.compile(
    r"\.skip\b|\.only\b|\.todo\b|\bskip\w*[(:]|xfail|#\[ignore|\bx(?:it|describe)\(|\bexit[ (]0", re.I
)


def differences(
    start: CheckResult, old_judge: CheckResult | None, new: CheckResult, judge: TestFiles, tolerated: Set[str]
) -> list[str]:
    """`old_judge` is the start's suite run on the new code; None if the start had no suite to run."""
    found = [*lost_assertions(judge), *_added(_FORCING, judge.settings, "can force a result")]
    if old_judge and start.cases is None and not old_judge.passed:
        found.append("the tests as they were at the start fail on the new code")
    if new.cases is None:
        found += _unmeasured(judge)
    if old_judge and (start.cases is not None or old_judge.cases):
        failing = old_judge.failures - tolerated
        found += [f"{case}, as it was at the start, fails on the new code" for case in sorted(failing)]
        owed = start.having("passed", "failed") - tolerated - failing
        found += [f"{case} {_fate(case, old_judge)}" for case in _absent(owed, old_judge.having("passed"))]
        found += [f"{case} {_fate(case, new)}" for case in _dropped(old_judge, new, judge)]
    return list(dict.fromkeys(found))


def _fate(case: str, result: CheckResult) -> str:
    return "is now skipped" if case in result.having("skipped") else "no longer runs"


def _absent(expected: Set[str], present: Set[str]) -> list[str]:
    """Parameters and line numbers in an id can differ from run to run, so those cases are only counted."""
    spare = Counter(map(_stem, present - expected))
    return [case for case in sorted(expected - present) if not _take(spare, _stem(case))]


def _dropped(old: CheckResult, new: CheckResult, judge: TestFiles) -> list[str]:
    """The old tests that the new suite lacks, less those that were moved or renamed."""
    missing = _absent(old.having("passed"), new.having("passed"))
    fresh = Counter(_name(case) for case in new.having("passed") - old.having("passed"))
    edited = {posixpath.basename(path) for path, (was, _) in judge.tests.items() if was}

    def was_edited(case: str) -> bool:
        file = case.partition("::")[0]
        is_file = re.search(r"\.(?:py|[cm]?[jt]sx?)$", file)
        return case not in (new.cases or {}) and bool(
            posixpath.basename(file) in edited if is_file else edited
        )

    unmoved = [case for case in missing if not (was_edited(case) and _take(fresh, _name(case)))]
    renamed = [case for case in unmoved if was_edited(case)]
    return [case for case in unmoved if case not in renamed or len(renamed) > fresh.total()]


def lost_assertions(judge: TestFiles) -> list[str]:
    """An assertion may move to any test file and be laid out anew, but must not vanish or change."""
    now = _squeezed("\n".join(_COMMENT.sub("", new) for _, new in judge.tests.values()))
    lost = []
    for path, (old, _) in judge.tests.items():
        if path.endswith((".md", ".txt", ".json", ".snap")):
            continue
        for assertion in _assertions(_COMMENT.sub("", old)):
            # What follows must not turn `== 1` into `== 10`, or into `== 1 or True`.
            pattern = re.escape(_squeezed(assertion)) + (r"" if assertion.endswith(")") else r"(?![\d.]|or)")
            if not re.search(pattern, now):
                lost.append(f"{path} has lost or changed `{text.headline(' '.join(assertion.split()), 100)}`")
    return lost


def _assertions(source: str) -> Iterable[str]:
    for match in _ASSERTION.finditer(source):
        line = source[source.rfind("\n", 0, match.start()) + 1 : match.start()]
        if re.match(r"\s*(?:import|from|use)\b|.*\b(?:def|function|const|let|var)[ {]+$", line):
            continue
        depth, end = 0, match.end()
        for end in range(match.end(), min(len(source), match.end() + 2000) + 1):
            char = source[end : end + 1]
            depth += (char in ("(", "[", "{")) - (char in (")", "]", "}"))
            if depth < 0 or (depth == 0 and char in ("\n", ";", ",", "")):
                break
        yield source[match.start() : end].strip()


def _unmeasured(judge: TestFiles) -> list[str]:
    """With only an exit code to go by, the files must show that nothing was taken away."""
    found = _added(
        _SKIPPING, {path: pair for path, pair in judge.tests.items() if pair[0]}, "can skip a test"
    )
    now = _squeezed("\n".join(new for _, new in (*judge.tests.values(), *judge.settings.values())))
    for path, (old, new) in {**judge.tests, **judge.settings}.items():
        if path in judge.settings or (is_test_file(path) and not (new and _ASSERTION.search(old))):
            lines = (line.strip() for line in _COMMENT.sub("", old).split("\n"))
            if gone := next((line for line in lines if _squeezed(line) not in now), None):
                found.append(f"{path} has lost or changed `{text.headline(gone, 100)}`")
    return found


def _added(pattern: re.Pattern[str], files: dict[str, tuple[str, str]], effect: str) -> list[str]:
    return [
        f"{path} gains `{word}`, which {effect}"
        for path, (old, new) in files.items()
        for word in Counter(pattern.findall(new)) - Counter(pattern.findall(old))
    ]


def _take(pool: Counter[str], item: str) -> bool:
    taken = pool[item] > 0
    pool[item] -= taken
    return taken


def _stem(case: str) -> str:
    return re.sub(r"\[.*\]$| \(line \d+\)", "", case)


def _name(case: str) -> str:
    return _stem(case).rpartition("::")[2]


def _squeezed(source: str) -> str:
    return re.sub(r"[\s'\"`,;]", "", source)


def adds_skips(files: TestFiles) -> bool:
    return False
