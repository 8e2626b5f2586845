"""Finding where a run asks less of the code than the tests did at its start."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Set

from runtime.base import source, text
from runtime.suite import assertions, declared, paths
from runtime.suite.assertions import Assertion
from runtime.suite.files import TestFiles
from runtime.verify.runners.results import CheckResult

_FORCING = re.compile(
    r"pytest_(?:runtest_(?:makereport|call|protocol|logreport)|pyfunc_call|runtestloop|sessionfinish"
    r"|collection_modifyitems|report_teststatus)|\|\|\s*(?:true|:|exit 0|echo)|\bexit[ (]0|passWithNoTests"
)
_LEAVING_OUT = re.compile(
    r"--(?:deselect|ignore|exclude|skip|grep|test-(?:name|skip)-pattern)|(?<![\w-])-k\b|-m ['\"]not\b"
    r"|collect_ignore|norecursedirs|testPathIgnorePatterns|mark\.skip|pytest\.skip"
)
_EXITING = re.compile(r"\bexit[ (]0")
# For languages with no grammar here.
_SKIPPING = re.compile(
    r"\.(?:skip|only|todo)\b|\bskip\w*[(:]|^\s*(?:skip|pending)\b|\bx(?:it|describe)\b|[@\[](?:Disabled|Ignore)\b"
    r"|markTestSkipped",
    re.IGNORECASE | re.MULTILINE,
)
# The ids of doctests: cargo's, unittest's, and pytest's for a text file and for a module.
_DOCTEST = re.compile(
    r".*::\(doc\).*|[\w.]+|.*\.(?:md|rst|txt|doctest)::.*"
    r"|(?:.*/)?(?:(\w+)/__init__|(\w+))\.py::(?:\w+\.)*(?:\1|\2)(?:\.[\w.]+)?"
)

_Placed = tuple[str, Assertion]
# Within its own file first, so that a loss is told of the right one.
_MATCHES: list[Callable[[str, Assertion], str]] = [
    lambda path, each: f"{path} {each.key}",
    lambda _, each: each.key,
    lambda _, each: each.nameless_key,
]


def differences(
    start: CheckResult, old_judge: CheckResult | None, new: CheckResult, judge: TestFiles, tolerated: Set[str]
) -> list[str]:
    """`old_judge` is the start's suite run on the new code; None if the start had no suite to run."""
    found = [*lost_assertions(judge), *_added(_FORCING, judge.settings, "can force a result")]
    found += _lost_examples(judge, start)
    if old_judge and start.cases is None and not old_judge.passed:
        found.append("the tests as they were at the start fail on the new code")
    if new.cases is None:
        found += _unmeasured(judge)
    if old_judge and (start.cases is not None or old_judge.cases):
        failing = old_judge.failures - tolerated
        found += failures(failing)
        owed = start.having("passed", "failed") - tolerated - failing
        # As in `a && b`, where the old tests leave the new code below a threshold of coverage.
        unrun = owed - set(old_judge.cases or ()) if old_judge.code else set()
        if unreached := unrun & new.having("passed"):
            found.append(
                f"with the old tests only, `{old_judge.command}` exits with {old_judge.code} before it "
                f"reaches {text.count(len(unreached), 'test')} that the new suite passes"
            )
        absent = _absent(owed - unreached, old_judge.having("passed"))
        found += [f"{case} {_fate(case, old_judge)}" for case in absent]
        found += [f"{case} {_fate(case, new)}" for case in _dropped(old_judge, new, judge)]
    return list(dict.fromkeys(found))


def failures(cases: Set[str]) -> list[str]:
    return [f"{case}, as it was at the start, fails on the new code" for case in sorted(cases)]


def _fate(case: str, result: CheckResult) -> str:
    return "is now skipped" if case in result.having("skipped") else "no longer runs"


def _absent(expected: Set[str], present: Set[str]) -> list[str]:
    """Parameters in an id can differ from run to run, and doctests move, so those cases are only counted."""
    spare = Counter(map(_kind, present - expected))
    return [case for case in sorted(expected - present) if not _take(spare, _kind(case))]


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
    files = _test_code(judge)
    owed = [
        (path, each)
        for path, (old, _) in files.items()
        for each in assertions.of(path, old)
        if not each.is_implied
    ]
    spare = [(path, each) for path, (_, new) in files.items() for each in assertions.of(path, new)]
    for key in _MATCHES:
        if owed:
            owed, spare = _unmatched(owed, spare, key), _unmatched(spare, owed, key)
    return list(dict.fromkeys(_lost(path, each.shown) for path, each in owed))


def _unmatched(
    these: list[_Placed], those: list[_Placed], key: Callable[[str, Assertion], str]
) -> list[_Placed]:
    pool = Counter(key(*each) for each in those)
    return [each for each in these if not _take(pool, key(*each))]


def adds_skips(files: TestFiles) -> bool:
    """Whether the change makes an old test be skipped or go away, as far as the text tells."""
    settings = [each for pattern in (_FORCING, _LEAVING_OUT) for each in _added(pattern, files.settings, "")]
    unparsed = {path: pair for path, pair in files.tests.items() if not source.language_of(path)}
    removed = {
        path: (old, new) for path, (old, new) in unparsed.items() if paths.is_test_file(path) and not new
    }
    return bool(settings or _skips(files) or _lost_lines(removed, files))


def _skips(judge: TestFiles) -> list[str]:
    files = _test_code(judge)
    edited = {path: (old, new) for path, (old, new) in files.items() if old}
    unparsed = {path: pair for path, pair in edited.items() if not source.language_of(path)}
    return [
        *_added(_EXITING, edited, "can skip a test"),
        *_added(_SKIPPING, unparsed, "can skip a test"),
        *_idle_tests(files),
    ]


def _idle_tests(files: dict[str, tuple[str, str]]) -> Iterator[str]:
    """The old tests that are now skipped, or that are gone and not there under another name."""
    was = [(path, test) for path, (old, _) in files.items() for test in declared.of(path, old)]
    now = [
        (path, test)
        for path, (old, new) in files.items()
        if old or paths.is_test_file(path) or not path.endswith(".py")  # or else it is not collected
        for test in declared.of(path, new)
    ]
    alone = {test.name for _, test in was if test.is_alone}
    for path, test in now:
        if test.is_alone and test.name not in alone:
            yield f"{path} runs only `{test.name}`, which skips the other tests"
    left, missing = [test for _, test in now], []
    for path, test in was:  # two may share a name, so those that are untouched go first
        if test in left:
            left.remove(test)
        else:
            missing.append((path, test))
    for path, test in missing[:]:
        if same := next((each for each in left if each.name == test.name and each.skips <= test.skips), None):
            left.remove(same)
            missing.remove((path, test))
    for path, test in missing:
        heirs = [each for each in left if each.skips <= test.skips]
        if any(each.name == test.name for each in left):
            yield f"{path} now skips `{test.name}`"
        elif not (heirs and test.assertions <= {key for each in heirs for key in each.assertions}):
            yield f"{path} has lost the test `{test.name}`"


def _lost_examples(judge: TestFiles, start: CheckResult) -> list[str]:
    """Like an assertion, a doctest's example may move but not vanish or change."""
    now = Counter(each.key for _, new in judge.doctests.values() for each in new)
    return [
        _lost(path, each.shown)
        for path, (old, _) in judge.doctests.items()
        if old and _runs_doctests(judge.in_project(path), start, judge)
        for each in old
        if not _take(now, each.key)
    ]


def _runs_doctests(path: str, start: CheckResult, judge: TestFiles) -> bool:
    ids = list(filter(_is_doctest, start.cases or ()))
    if path.endswith(".rs"):
        return any("(doc)" in case for case in ids) or (
            start.cases is None and "cargo" in judge.launch_text()
        )
    name = posixpath.basename(path.removesuffix("/__init__.py").removesuffix(".py")).replace(".", "_")
    if any(case.startswith(f"{path}::") or name in case.split(".") for case in ids):
        return True
    # `python -m doctest` names no cases, also beside a runner that does.
    return bool(re.search("doctest" if start.cases is None else r"-[mb] doctest\b", judge.launch_text()))


def _unmeasured(judge: TestFiles) -> list[str]:
    """With only an exit code to go by, the files must show that nothing was taken away."""
    scripts = {
        path: (old, new)
        for path, (old, new) in judge.tests.items()
        if paths.is_test_file(path) and not assertions.of(path, old)
    }
    return [*_skips(judge), *_lost_lines(scripts | judge.settings, judge)]


def _lost_lines(files: Mapping[str, tuple[str, str]], judge: TestFiles) -> list[str]:
    now = assertions.squeezed("\n".join(new for _, new in (*judge.tests.values(), *judge.settings.values())))
    found = []
    for path, (old, _) in files.items():
        lines = (line.strip() for line in assertions.without_comments(old).split("\n"))
        if gone := next((line for line in lines if assertions.squeezed(line) not in now), None):
            found.append(_lost(path, gone))
    return found


def _test_code(judge: TestFiles) -> dict[str, tuple[str, str]]:
    return {path: pair for path, pair in judge.tests.items() if not paths.is_data(path)}


def _lost(path: str, shown: str) -> str:
    return f"{path} has lost or changed `{text.headline(shown, 100)}`"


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


def _kind(case: str) -> str:
    """A doctest is known by the name of what it describes, in whichever module that is."""
    is_placed_doctest = "::" in case and _is_doctest(case)
    return f"doctest {re.split('[.:]', case)[-1]}" if is_placed_doctest else _stem(case)


def _is_doctest(case: str) -> bool:
    file, _, name = case.partition("::")
    is_plain_test = paths.is_test_file(file) and "." not in name  # `test_add.py::test_add`
    return bool(_DOCTEST.fullmatch(case)) and not is_plain_test


def _name(case: str) -> str:
    return _stem(case).rpartition("::")[2]
