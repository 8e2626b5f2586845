"""Each runner tells a failed assertion from any other failure."""

import pytest

from tests.support.tools import need


async def causes(project, files, command):
    project.write(files)
    result = await project.test(command)
    return {case.rpartition("::")[2].removeprefix("test_"): cause for case, cause in result.causes.items()}


CLASSIC = """
    import unittest
    class T(unittest.TestCase):
        def test_equal(self): self.assertEqual(1, 2)
        def test_lazy(self): import missing
        def test_good(self): print("AssertionError")
    class U(unittest.TestCase):
        def setUp(self): assert False
        def test_never(self): pass
"""
CLASSIC_CAUSES = {"equal": "assertion", "lazy": "ModuleNotFoundError", "never": "set-up"}


async def test_unittest(project):
    assert await causes(project, {"test_a.py": CLASSIC}, "python3 -m unittest") == CLASSIC_CAUSES


@pytest.mark.parametrize("options", ["--tb=short", "-p xdist -n 1"])
async def test_pytest(project, options):
    source = """
        import pytest
        @pytest.fixture
        def bad(): assert False
        def test_plain(): assert 1 == 2
        def test_worded(): assert 1 == 2, "ImportError: no"
        def test_silent():
            with pytest.raises(OSError): pass
        def test_crash(): assert 1 / 0 == 1
        def test_fixture(bad): pass
    """
    assert await causes(project, {"test_a.py": CLASSIC, "test_b.py": source}, f"pytest {options}") == {
        **CLASSIC_CAUSES,
        **dict.fromkeys(["plain", "worded", "silent"], "assertion"),
        "crash": "ZeroDivisionError",
        "fixture": "set-up",
    }


@pytest.mark.parametrize("command", ["node --test", "jest --maxWorkers=2", "vitest run --globals"])
async def test_node(project, command):
    need(command.split()[0])
    head = "const assert = require('node:assert');\n"
    if command.startswith("node"):
        head += (
            "const { describe, it, beforeEach } = require('node:test');\n"
            "const expect = (a) => ({ toBe: (b) => assert.equal(a, b) });\n"
        )
    files = {
        "package.json": "{}",
        "a.test.js": head + "it('equal', () => assert.equal(1, 2)); it('toBe', () => expect(1).toBe(2));",
        "b.test.js": head + "it('crash', () => expect(null.x).toBe(2));"
        "describe('s', () => { beforeEach(() => assert.ok(false)); it('never', () => {}); });",
    }
    assert await causes(project, files, command) == {
        "equal": "assertion",
        "toBe": "assertion",
        "crash": "TypeError",
        "never": "set-up",
    }


async def test_go(project):
    need("go")
    source = """
        package p
        import "testing"
        func TestEqual(t *testing.T) { t.Errorf("panic: no") }
        func TestCrash(t *testing.T) { var m map[int]int; m[1] = 1 }
    """
    files = {"go.mod": "module example.com/m\ngo 1.21\n", "a_test.go": source}
    assert await causes(project, files, "go test") == {"TestEqual": "assertion", "TestCrash": "panic"}


async def test_cargo(project):
    need("cargo")
    source = """
        #[test] fn equal() { assert_eq!(1, 2); }
        #[test] fn worded() { assert!(1 == 2, "no"); }
        #[test] #[should_panic] fn silent() {}
        #[test] fn crash() { assert_eq!("x".parse::<u8>().unwrap(), 1); }
        #[test] fn returns() -> Result<(), u8> { Err(1) }
    """
    files = {"Cargo.toml": '[package]\nname = "one"\nversion = "0.1.0"\n', "src/lib.rs": source}
    assert await causes(project, files, "cargo test --lib") == {
        **dict.fromkeys(["equal", "worded", "silent"], "assertion"),
        "crash": "panic",
        "returns": "error",
    }


async def test_junit(project):
    source = """<testsuite>
        <testcase name="equal"><failure type="org.opentest4j.AssertionFailedError"/></testcase>
        <testcase name="crash"><failure type="java.io.UnexpectedException"/></testcase>
        <testcase name="never"><error message="assert"/></testcase>
        <testcase name="untold"><failure message="Failed"/></testcase>
    </testsuite>"""
    assert await causes(project, {"source": source}, "cp source junit.xml") == {
        "equal": "assertion",
        "crash": "java.io.UnexpectedException",
        "never": "error",
    }
