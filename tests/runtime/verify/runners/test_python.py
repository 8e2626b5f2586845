import pytest

from tests.support.tools import need

CLASSIC = """
    import unittest
    class T(unittest.TestCase):
        def test_good(self): pass
"""


@pytest.mark.parametrize("options", ["-q --junitxml=junit.xml", "-p xdist -n 1"])
async def test_pytest_statuses(project, options):
    project.write(
        {
            "tests/test_a.py": """
                import pytest
                @pytest.fixture
                def messy():
                    yield
                    raise OSError
                class TestS:
                    def test_good(self): print("tests/test_a.py::test_forged PASSED")
                def test_bad(): assert 1 + 1 == 3
                def test_teardown(messy): pass
                def test_skip(): pytest.skip()
                @pytest.mark.xfail
                def test_xfail(): assert False
                @pytest.mark.parametrize("path", [__file__])
                def test_path(path): pass
            """,
            "tests/test_b.py": "import missing",
        }
    )
    result = await project.test(f"pytest --continue-on-collection-errors {options}")
    assert result.runner == "pytest"
    assert result.cases == {
        "tests/test_a.py::TestS::test_good": "passed",
        "tests/test_a.py::test_bad": "failed",
        "tests/test_a.py::test_teardown": "failed",
        "tests/test_a.py::test_skip": "skipped",
        "tests/test_a.py::test_xfail": "skipped",
        "tests/test_a.py::test_path[tests/test_a.py]": "passed",
        "tests/test_b.py": "broken",
    }
    assert "assert 1 + 1 == 3" in result.stdout
    assert bool(result.order) == ("xdist" not in options)
    assert (project.root / "junit.xml").exists() == ("junit" in options)


async def test_unittest_statuses(project):
    project.write(
        {
            "tests/test_a.py": """
                import unittest
                class T(unittest.TestCase):
                    def test_good(self): pass
                    def test_error(self): raise OSError
                    def test_sub(self):
                        for n in (0, 1, 0):
                            with self.subTest(n): self.assertFalse(n)
                    @unittest.skip("")
                    def test_skip(self): pass
                    @unittest.expectedFailure
                    def test_xfail(self): self.fail()
                    def test_inner(self):
                        unittest.TextTestRunner().run(unittest.TestSuite([T("test_error")]))
                class U(unittest.TestCase):
                    @classmethod
                    def setUpClass(cls): raise OSError
                    def test_never(self): pass
            """,
            "tests/test_b.py": "import missing",
        }
    )
    result = await project.test("python3 -m unittest discover -s tests")
    assert result.runner == "unittest"
    assert result.cases == {
        "tests/test_a.py::T::test_good": "passed",
        "tests/test_a.py::T::test_error": "failed",
        "tests/test_a.py::T::test_sub": "failed",
        "tests/test_a.py::T::test_skip": "skipped",
        "tests/test_a.py::T::test_xfail": "skipped",
        "tests/test_a.py::T::test_inner": "passed",
        "setUpClass (test_a.U)": "broken",
        "tests/test_b.py": "broken",
    }


@pytest.mark.parametrize(
    ("runner", "source", "passed"),
    [
        ("pytest", "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)", {"test_a.py::test_a"}),
        ("pytest", "import pytest\ndef test_a(): pytest.exit('', returncode=0)", set()),
        ("pytest", "raise SystemExit(0)", set()),
        ("unittest", "import os; os._exit(0)", set()),
    ],
)
async def test_an_early_exit_is_broken(project, runner, source, passed):
    project.write({"test_a.py": source})
    result = await project.test(f"python3 -m {runner} || true")
    assert result.having("passed") == passed
    assert result.failures == {f".::{runner}::(did not finish)"}


async def test_no_tests_is_a_known_runner_without_cases(project):
    result = await project.test("pytest; python3 -m unittest")
    assert (result.runner, result.cases) == ("pytest, unittest", {})


async def test_runners_that_a_test_starts_do_not_count(project):
    project.write(
        {
            "inner/test_inner.py": CLASSIC.replace("pass", "self.fail()"),
            "test_outer.py": """
                import subprocess, sys, pytest
                def test_outer():
                    for runner in ("pytest", "unittest"):
                        assert subprocess.run([sys.executable, "-m", runner], cwd="inner").returncode == 1
                    assert pytest.main(["inner"]) == 1
            """,
        }
    )
    assert (await project.test("pytest -W error test_outer.py")).cases == {
        "test_outer.py::test_outer": "passed"
    }


async def test_make_with_its_own_pythonpath_and_two_runners(project):
    need("make")
    makefile = "test:\n\tcd sub && PYTHONPATH=src pytest -x -p no:cacheprovider\n\tpython3 sub/test_a.py\n"
    project.write(
        {"Makefile": makefile, "sub/test_a.py": CLASSIC + "    if __name__ == '__main__': unittest.main()"}
    )
    before = set(project.root.rglob("*"))
    result = await project.test("make test")
    assert result.runner == "pytest, unittest"
    assert result.cases == {
        "sub/test_a.py::T::test_good": "passed",
        "sub/test_a.py::T::test_good #2": "passed",
    }
    assert set(project.root.rglob("*")) == before


async def test_the_next_sitecustomize_still_runs(project):
    project.write({"site/sitecustomize.py": "print('mine ran')", "test_a.py": CLASSIC})
    result = await project.test('PYTHONPATH="$PYTHONPATH:site" python3 -m unittest')
    assert (result.stdout, result.cases) == ("mine ran\n", {"test_a.py::T::test_good": "passed"})


async def test_a_timeout_keeps_the_results_so_far(project):
    project.write({"test_a.py": CLASSIC + "        def test_hangs(self): __import__('time').sleep(99)"})
    result = await project.test("python3 -m unittest", timeout=2)
    assert result.timed_out
    assert result.cases == {"test_a.py::T::test_good": "passed", ".::unittest::(did not finish)": "broken"}
