"""JUnit files, unknown runners and summaries."""

import os

import pytest

from runtime.base.processes.executor import Executor
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import run_check, summary

XML = """<testsuites><testsuite name="a.CalcTest">
<testcase classname="a.CalcTest" name="good"/>
<testcase classname="a.CalcTest" name="bad"><failure/></testcase>
<testcase classname="a.CalcTest" name="skip"><skipped/></testcase>
</testsuite></testsuites>"""
CASES = {"a.CalcTest::good": "passed", "a.CalcTest::bad": "failed", "a.CalcTest::skip": "skipped"}


@pytest.mark.parametrize(
    ("path", "arguments", "junit"),
    [
        ("junit.xml", "", None),
        ("core/target/surefire-reports/TEST-a.xml", "", None),
        ("build/test-results/test/TEST-a.xml", "", None),
        (".out/r.xml", "--report=.out/r.xml", None),
        (".out/deep/r.xml", "", ".out/**/*.xml"),
    ],
)
async def test_a_junit_file_counts_only_when_this_run_wrote_it(project, path, arguments, junit):
    project.write({"source.txt": XML, path: XML, "write.sh": f"cp source.txt {path}"})
    os.utime(project.root / path, (0, 0))
    assert (await project.test(f"true {arguments}", junit=junit)).cases is None
    result = await project.test(f"sh write.sh {arguments}", junit=junit)
    assert (result.runner, result.cases, result.passed) == ("junit", CASES, False)


async def test_junit_joins_the_results_of_a_known_runner(project):
    project.write({"source.txt": XML, "test_a.py": "def test_a(): pass"})
    result = await project.test("pytest --junitxml=own.xml && cp source.txt junit.xml")
    assert result.cases == {**CASES, "test_a.py::test_a": "passed"}


async def test_a_cut_junit_file_is_broken_and_other_xml_is_ignored(project):
    project.write({"source.txt": XML[: XML.index("<failure")]})
    result = await project.test("cp source.txt junit.xml; echo '<coverage/>' > coverage.xml")
    assert result.cases == {"a.CalcTest::good": "passed", "junit.xml::junit::(did not finish)": "broken"}


async def test_an_unknown_runner_has_only_its_exit_code(project):
    result = await project.test("echo '3 passed'; pytest --version; python3 -c 'import unittest, pytest'")
    assert (result.runner, result.cases, result.passed) == (None, None, True)
    assert summary(result) == "passed"


async def test_other_checks_get_the_environment_as_it_is(tmp_path):
    result = await run_check(
        "lint", 'echo "$PATH$NODE_OPTIONS"; exit 3', Executor(tmp_path, {"PATH": "/bin"}), timeout=60
    )
    assert (result.stdout, summary(result)) == ("/bin\n", "failed with exit code 3")


@pytest.mark.parametrize(
    ("code", "fields", "text"),
    [
        (1, {"cases": {**CASES, "b": "broken"}}, "1 passed, 1 failed, 1 broken, 1 skipped"),
        (0, {"cases": {}}, "no tests ran"),
        (2, {"cases": {"a": "passed"}}, "1 passed, but the exit code was 2"),
        (124, {"timed_out": True}, "timed out after 10m00s"),
    ],
)
def test_summary(code, fields, text):
    assert summary(CheckResult("test", "x", code, 600.2, "", "", **fields)) == text
