import pytest

from runtime.suite.loading import loading


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "calc.add = lambda a, b: 5"),
        ("test_a.py", "calc.RATES['x'] += 1"),
        ("test_a.py", "del calc.RATES['x']"),
        ("test_a.py", "READY = calc.load()"),
        ("test_a.py", "@pytest.mark.parametrize('a', [calc.load()])\ndef test_a(a): ..."),
        ("test_a.py", "def test_a(a=calc.load()): ..."),
        ("test_a.py", "@calc.register\ndef helper(): ..."),
        ("test_a.py", "class Fake(calc.Plugin): ..."),
        ("test_a.py", "class TestA:\n    ready = calc.load()"),
        ("test_a.py", "pytest_plugins = ['mine']"),
        ("test_a.py", "def load_tests(*_): ..."),
        ("a.test.js", "const lib = require('../calc');\nlib.add = () => 5;"),
        ("a.test.js", "[calc].forEach((each) => { each.add = () => 5 });"),
        ("a.test.js", "beforeEach(() => prepare());"),
        ("a.test.js", "context.init();"),
        ("a.test.js", "describe('a', () => { const app = new App(); });"),
        ("a.test.js", "describe('a', () => load());"),
        ("a.test.ts", "describe('a', function () { describe('b', () => { calc.rate++ }) });"),
    ],
)
def test_code_that_acts_before_any_test(path, text):
    assert loading(path, text).acts


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "SUMS = [(1, 2)]\n\n\ndef test_a():\n    calc.add = calc.load()"),
        ("test_a.py", "@pytest.mark.parametrize('a', [pytest.param(lambda: load())])\ndef test_a(a): ..."),
        ("test_a.py", "@pytest.fixture\ndef ready():\n    return calc.load()"),
        ("test_a.py", "class A(unittest.TestCase):\n    def setUp(self):\n        calc.load()"),
        ("a.test.js", "it('a', () => calc.load());\nit.each([1])('b', function () { calc.add = 1 });"),
        ("a.test.js", "describe('a', () => { beforeEach(() => prepare()); it('b', () => run()); });"),
    ],
)
def test_code_that_only_declares_tests(path, text):
    assert not loading(path, text).acts


def test_imports_are_named_as_they_are_written():
    python = loading("a.py", "import a.b as c, d\nfrom .e import f as g\ndef test_a():\n    import h")
    assert (python.imports, python.names) == ({"a.b", "d", ".e"}, {"f"})
    node = loading("a.js", "import 'a';\nimport { b } from \"../c.js\";\nconst { d } = require('e/f');")
    assert (node.imports, node.acts) == ({"a", "../c.js", "e/f"}, {})
