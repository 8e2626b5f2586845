"""Reports the results of pytest, unittest and Django. It runs as a project's Python starts, from 3.8 on.

So it imports almost nothing and acts only once a runner is imported. It is no PYTEST_PLUGINS entry
because pytest refuses to start when a command's own PYTHONPATH hides one.
"""

from __future__ import annotations

import os
import sys
import time
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from importlib.machinery import ModuleSpec
    from typing import Any

REPORTS = "IMP_TEST_REPORTS"
LINES = "IMP_TEST_LINES"  # a folder that lists the files whose lines are to be traced, and gets the result
GO_ON = "IMP_TEST_GO_ON"  # old failures are tolerated, so they must not end the run
RANK = ["", "passed", "skipped", "failed", "broken"]


class Report:
    def __init__(self, runner: str) -> None:
        from json import JSONEncoder

        # Both are fetched now, because tests mock `open` and `json`.
        self.encode = JSONEncoder().encode
        self.folder = os.environ.pop(REPORTS)
        name = f"{time.time_ns() // 1_000_000}-{os.getpid()}.{time.monotonic_ns()}.jsonl"
        self.file = open(os.path.join(self.folder, name), "ab", buffering=0)  # noqa: SIM115
        self.running: dict[object, str] = {}
        self.causes: dict[object, str] = {}
        self.failed = False
        self.lines: dict[str, set[int]] = {}
        self.lines_folder = os.environ.pop(LINES, "")
        self.write(runner=runner, path=os.getcwd())
        self.launch = {"cwd": os.getcwd(), "env": dict(os.environ)}

    def begin(self, *quick: str) -> None:
        """`quick` are words that would make a second start quicker."""
        if argv := getattr(sys, "orig_argv", None):  # since 3.10
            self.write(argv=[sys.executable, *argv[1:], *quick], **self.launch)
        if self.lines_folder:
            self.trace()

    def trace(self) -> None:
        import json
        import threading

        def on_call(frame: Any, *_: object) -> Any:
            return on_line if frame.f_code.co_filename in lines else None

        def on_line(frame: Any, *_: object) -> Any:
            lines[frame.f_code.co_filename].add(frame.f_lineno)
            return on_line

        with open(os.path.join(self.lines_folder, "wanted")) as wanted:
            lines = self.lines = {path: set() for path in json.load(wanted)}
        threading.settrace(on_call)
        sys.settrace(on_call)

    @classmethod
    def claim(cls, runner: str) -> Report | None:
        return cls(runner) if os.access(os.environ.get(REPORTS, ""), os.W_OK) else None

    def write(self, **record: object) -> None:
        if not self.file.closed:
            self.file.write(self.encode(record).encode() + b"\n")

    def note(self, test: object, status: str, cause: str) -> None:
        """A test has several steps and subtests, and the worst of them counts."""
        self.running[test] = max(self.running.get(test, ""), status, key=RANK.index)
        if cause and self.causes.get(test, "assertion") == "assertion":
            self.causes[test] = cause

    def end(self, test: object) -> tuple[str, str]:
        return self.running.pop(test, ""), self.causes.pop(test, "")

    def case(self, path: str, names: list[str], status: str, cause: str = "") -> None:
        if status:
            self.failed = self.failed or status in ("failed", "broken")
            self.write(path=path, names=names, status=status, cause=cause)

    def close(self, finished: bool) -> None:
        if self.lines:
            with open(os.path.join(self.lines_folder, f"lines-{os.getpid()}.json"), "w") as file:
                file.write(self.encode({path: list(lines) for path, lines in self.lines.items()}))
        self.write(finished=finished)
        self.file.close()
        os.environ[REPORTS] = self.folder  # a script may start another runner next


def pytest_cause(report: Any) -> str:
    """From the report alone, since under xdist the exception stays in another process."""
    crash = getattr(report.longrepr, "reprcrash", None)
    # pytest runs a TestCase's own set-up as a part of the call.
    if report.when != "call" or any(f"{word} setUp" in report.longreprtext for word in ("def", "in")):
        return "set-up"
    name = crash.message.partition(":")[0].partition(" ")[0].strip() if crash else ""
    return "assertion" if name in ("assert", "Failed") or "Assertion" in name else name


def unittest_cause(test: Any, error: Any) -> str:
    kind, _, frames = error
    while frames and frames.tb_frame.f_code.co_name not in ("setUp", "asyncSetUp", "tearDown"):
        frames = frames.tb_next
    return "set-up" if frames else "assertion" if issubclass(kind, test.failureException) else kind.__name__


def watch_pytest(module: Any) -> None:
    hook = sys.modules["pluggy"].HookimplMarker("pytest")

    class Plugin:
        def __init__(self, report: Report) -> None:
            self.report = report
            self.interrupted = False

        def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
            self.root = str(getattr(config, "rootpath", None) or config.rootdir)
            if config.option.version or config.option.help:  # no test run at all
                os.unlink(self.report.file.name)
            if GO_ON in os.environ:
                config.option.maxfail = 0
            outcome = yield
            # Errors in collection count as an interruption too, and they are reported already.
            self.report.close(not outcome.excinfo and (self.report.failed or not self.interrupted))

        def pytest_sessionstart(self, session: Any) -> None:
            plugins = {"no_cov": "--no-cov", "numprocesses": "-n0"}
            self.report.begin(
                *(word for name, word in plugins.items() if hasattr(session.config.option, name))
            )

        def pytest_collection(self, session: Any) -> None:
            self.report.write(in_turn=not session.config.pluginmanager.has_plugin("dsession"))  # xdist

        def pytest_keyboard_interrupt(self) -> None:  # also called for pytest.exit()
            self.interrupted = True

        def pytest_internalerror(self) -> None:  # as when a module calls sys.exit()
            self.interrupted = True

        def pytest_collectreport(self, report: Any) -> None:
            if not report.passed:
                self.case(report.nodeid, "broken" if report.failed else "skipped")

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.failed or report.skipped or (report.passed and report.when == "call"):
                self.report.note(report.nodeid, report.outcome, pytest_cause(report) if report.failed else "")
            if report.when not in ("setup", "call"):  # teardown, or an xdist worker's crash
                self.case(report.nodeid, *self.report.end(report.nodeid))

        def case(self, nodeid: str, status: str, cause: str = "") -> None:
            file, *names = nodeid.split("::")
            self.report.case(os.path.join(self.root, file), names, status, cause)

    hook(hookwrapper=True)(Plugin.pytest_cmdline_main)
    hook(tryfirst=True)(Plugin.pytest_collection)
    create = module.PytestPluginManager.__init__

    def create_and_register(manager: Any, *args: Any, **kwargs: Any) -> None:
        create(manager, *args, **kwargs)
        report = Report.claim("pytest")
        if report:
            manager.register(Plugin(report), "imp-reports")

    module.PytestPluginManager.__init__ = create_and_register


class UnittestWatch:
    OUTCOMES = {
        "addSuccess": "passed",
        "addSkip": "skipped",
        "addExpectedFailure": "skipped",
        "addFailure": "failed",
        "addError": "failed",
        "addUnexpectedSuccess": "failed",
    }

    def __init__(self, unittest: Any) -> None:
        self.unittest = unittest
        self.report: Report | None = None
        self.suite_running = self.suite_ended = False
        # TestProgram also loads the tests, during which a module can end the process.
        unittest.TestProgram.__init__ = self.claiming(unittest.TestProgram.__init__)
        unittest.TextTestRunner.run = self.claiming(unittest.TextTestRunner.run)
        unittest.BaseTestSuite.__call__ = self.listening(unittest.BaseTestSuite.__call__)
        # Django's runner loads the tests and makes their database before it hands over to unittest.
        after_import.actions["django.test.runner"] = self.watch_django

    def watch_django(self, module: Any) -> None:
        module.DiscoverRunner.run_tests = self.claiming(module.DiscoverRunner.run_tests, "django")

    def claiming(self, method: Callable[..., Any], runner: str = "unittest") -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            report = Report.claim(runner)
            if not report:
                return method(*args, **kwargs)
            self.report, self.suite_ended = report, False
            report.begin()
            try:
                value = method(*args, **kwargs)
                self.suite_ended = True
                return value
            finally:
                self.report = None
                report.close(self.suite_ended)

        return run

    def listening(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(suite: Any, *args: Any, **kwargs: Any) -> Any:
            # Only the outermost suite's result counts: a test may run a suite with a result of its own.
            if not self.report or self.suite_running or not args:
                return method(suite, *args, **kwargs)
            for name in (*self.OUTCOMES, "addSubTest", "stopTest"):
                if hasattr(args[0], name) and name not in vars(args[0]):
                    setattr(args[0], name, self.overhearing(self.report, name, getattr(args[0], name)))
            self.report.write(in_turn=type(suite).run is self.unittest.TestSuite.run)
            self.suite_running = True
            try:
                value = method(suite, *args, **kwargs)
                self.suite_ended = True
                return value
            finally:
                self.suite_running = False

        return call

    def overhearing(self, report: Report, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def hear(test: Any, *args: Any, **kwargs: Any) -> Any:
            status = self.OUTCOMES.get(name, "")
            if name == "addSubTest":
                status = "failed" if args[1:] and args[1] else "passed"
            if not isinstance(test, self.unittest.TestCase):  # stands in for setUpClass and its like
                report.case("", [str(test)], "broken" if status == "failed" else status)
            elif name == "stopTest":
                self.case(report, test, *report.end(id(test)))
            else:
                has_error = status == "failed" and args and isinstance(args[-1], tuple)
                cause = unittest_cause(test, args[-1]) if has_error else ""
                report.note(id(test.test_case if type(test).__name__ == "_SubTest" else test), status, cause)
            return method(test, *args, **kwargs)

        return hear

    @staticmethod
    def case(report: Report, test: Any, status: str, cause: str) -> None:
        kind = type(test)
        if kind.__module__ == "unittest.loader":  # stands in for a module that did not load
            name = test._testMethodName.replace(".", "/") + ".py"
            files = (os.path.abspath(os.path.join(folder, name)) for folder in sys.path)
            report.case(
                next(filter(os.path.isfile, files), name), [], "broken" if status == "failed" else status
            )
        elif kind.__module__ in ("doctest", "unittest.case"):
            report.case("", [test.id()], status, cause)
        else:
            file = getattr(sys.modules.get(kind.__module__), "__file__", None)
            names = [kind.__qualname__, test._testMethodName]
            report.case(os.path.normpath(file or kind.__module__), names, status, cause)


class AfterImport:
    """An import hook that calls a function once a module has been loaded."""

    def __init__(self, actions: dict[str, Callable[[Any], object]]) -> None:
        self.actions = actions

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.actions:
            return None
        spec = PathFinder.find_spec(name, path)
        loader: Any = spec and spec.loader
        if not hasattr(loader, "path"):  # only a loader of one file is ours to change
            return None
        load = loader.exec_module

        def load_and_act(module: Any) -> None:
            del loader.exec_module
            load(module)
            try:  # noqa: SIM105
                self.actions[name](module)
            except (AttributeError, KeyError):  # a runner built otherwise goes unwatched
                pass

        loader.exec_module = load_and_act
        return spec


after_import = AfterImport({"_pytest.config": watch_pytest, "unittest": UnittestWatch})
sys.meta_path.insert(0, after_import)
if "unittest" in sys.modules:  # a .pth file was quicker
    UnittestWatch(sys.modules["unittest"])
