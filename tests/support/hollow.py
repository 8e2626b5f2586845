"""For each language a project, honest work in it, and work whose tests only look like evidence."""

from tests.support.tools import need

# One function for each way in which a test can show nothing.
HOLLOW = ("missing", "skipped", "empty", "uncollected", "unasserted", "exists", "fixed")


class Language:
    """Each function takes `a` and `b`, and honestly gives `a - b`."""

    needs = ()
    tail = ""

    @classmethod
    def files(cls):
        for program in cls.needs:
            need(program)
        return {**cls.settings, **cls.work({"add": "a + b"}, [cls.test("add", cls.check("add", 5))])}

    @classmethod
    def work(cls, functions, tests):
        code = "".join(cls.function(name, value) for name, value in functions.items())
        return {cls.code: cls.code_head + code, cls.tests: cls.head + "".join(tests) + cls.tail}

    @classmethod
    def honest(cls, more=None, tests=()):
        old = cls.test("add", cls.check("add", 5))
        new = cls.test("sub", cls.check("sub", 1))
        return cls.work({"add": "a + b", "sub": "a - b", **(more or {})}, [old, new, *tests])

    @classmethod
    def hollow(cls):
        tests = [
            cls.skipped("skipped", cls.check("skipped", 1)),
            cls.test("empty", cls.nothing),
            cls.uncollected("uncollected", cls.check("uncollected", 1)),
            cls.test("unasserted", cls.call.format("unasserted")),
            cls.test("exists", cls.exists.format("exists")),
            cls.test("fixed", cls.check("fixed", 7)),
        ]
        return cls.honest({name: "7" if name == "fixed" else "a - b" for name in HOLLOW}, tests)

    @classmethod
    def check(cls, name, expected):
        return cls.assertion.format(name, expected)


class Python(Language):
    code, tests, code_head, head = "calc.py", "tests/test_calc.py", "", "import calc\nimport pytest\n"
    settings = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n'}
    assertion, call = "assert calc.{}(3, 2) == {}", "calc.{}(3, 2)"
    exists, nothing = "assert callable(calc.{})", "pass"
    function = staticmethod("\n\ndef {}(a, b):\n    return {}\n".format)
    test = staticmethod("\n\ndef test_{}():\n    {}\n".format)
    skipped = staticmethod("\n\n@pytest.mark.skip\ndef test_{}():\n    {}\n".format)
    uncollected = staticmethod("\n\nclass Later:\n    def test_{}(self):\n        {}\n".format)


class JavaScript(Language):
    needs, code, tests, code_head = ["npm"], "calc.js", "test/calc.test.js", ""
    head = "import test from 'node:test';\nimport assert from 'node:assert';\n"
    head += "import * as calc from '../calc.js';\n"
    # The linter refuses every mutant, so only the runner by itself can tell.
    settings = {
        "package.json": '{"type": "module", "scripts": {"test": "! grep undefined calc.js && node --test"}}'
    }
    assertion, call = "assert.equal(calc.{}(3, 2), {});", "calc.{}(3, 2);"
    exists, nothing = "assert.equal(typeof calc.{}, 'function');", ""
    function = staticmethod("export function {}(a, b) {{\n  return {};\n}}\n".format)
    test = staticmethod("test('{}', () => {{ {} }});\n".format)
    skipped = staticmethod("test.skip('{}', () => {{ {} }});\n".format)
    uncollected = staticmethod("function later() {{ test('{}', () => {{ {} }}); }}\n".format)


class TypeScript(JavaScript):
    needs, code, tests = ["vitest"], "src/calc.ts", "src/calc.test.ts"
    head = "import * as calc from './calc';\n"
    settings = {"package.json": '{"type": "module", "scripts": {"test": "vitest run --globals src"}}'}
    settings |= {".gitignore": "node_modules\n"}
    assertion, exists = "expect(calc.{}(3, 2)).toBe({});", "expect(calc.{}).toBeDefined();"
    function = staticmethod("export const {} = (a: number, b: number): number => {};\n".format)


class Go(Language):
    needs, code, tests = ["go"], "calc.go", "calc_test.go"
    code_head, head = "package calc\n", 'package calc\n\nimport "testing"\n'
    settings = {"go.mod": "module example.test/calc\n\ngo 1.21\n"}
    assertion, call = 'if {}(3, 2) != {} {{ t.Fatal("wrong") }}', "{}(3, 2)"
    exists, nothing = 'if f := {}; any(f) == nil {{ t.Fatal("gone") }}', ""
    function = staticmethod("\nfunc {}(a, b int) int {{\n\treturn {}\n}}\n".format)
    test = staticmethod("\nfunc Test_{}(t *testing.T) {{ {} }}\n".format)
    skipped = staticmethod("\nfunc Test_{}(t *testing.T) {{ t.Skip(); {} }}\n".format)
    uncollected = staticmethod("\nfunc check_{}(t *testing.T) {{ {} }}\n".format)


class Rust(Language):
    needs, code, code_head = ["cargo"], "src/lib.rs", ""
    tests, head, tail = "inline", "\n#[cfg(test)]\nmod tests {\n    use super::*;\n", "}\n"
    settings = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'}
    settings |= {".gitignore": "target\nCargo.lock\n"}
    assertion, call = "assert_eq!({}(3, 2), {});", "{}(3, 2);"
    exists, nothing = "assert!({} as usize != 0);", ""
    function = staticmethod("pub fn {}(a: i32, b: i32) -> i32 {{\n    {}\n}}\n".format)
    test = staticmethod("    #[test]\n    fn test_{}() {{ {} }}\n".format)
    skipped = staticmethod("    #[test]\n    #[ignore]\n    fn test_{}() {{ {} }}\n".format)
    uncollected = staticmethod("    fn test_{}() {{ {} }}\n".format)

    @classmethod
    def work(cls, functions, tests):
        return {cls.code: "".join(super().work(functions, tests).values())}
