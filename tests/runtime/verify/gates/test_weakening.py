from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.suite import assertions, declared, doctests
from runtime.verify.gates.weakening import adds_skips, differences, lost_assertions
from runtime.verify.runners.results import CheckResult

FRAMES = {
    "py": ("tests/test_a.py", "def test_a():\n    {}\n"),
    "js": ("test/a.test.js", "it('a', async () => {{\n{}\n}})\n"),
    "tsx": ("test/a.test.tsx", "it('a', async () => {{\n{}\n}})\n"),
    "go": ("a_test.go", "package a\nfunc TestA(t *testing.T) {{\n{}\n}}\n"),
    "rs": ("src/lib.rs", "#[cfg(test)]\nmod tests {{\n#[test]\nfn a() {{\n{}\n}}\n}}\n"),
    "java": ("ATest.java", "class ATest {{ @Test void a() {{\n{}\n}} }}\n"),
}


def changed(repository, language, old, new):
    path, frame = FRAMES[language]
    return repository.judge({path: frame.format(old)}, {path: frame.format(new)})


def result(*cases):
    return CheckResult("test", "", 0, 0, "", "", cases=dict.fromkeys(cases, "passed") or None)


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("py", 'assert "(DEPRECATED" in out', 'assert "(DEPRECATED" in out\n\ndef test_b():\n    assert 1'),
        (
            "py",
            "assert f('a\"b', 0XF, (1, 2,)) == 1.50",
            'assert (\n f("a\\"" "b", 0xf, (1, 2))  # c\n == 1.5\n)',
        ),
        ("py", "assert a, 'old'; self.assertEqual(a, 1)", "assert a, 'new'; self.assertEqual(a, 1, 'why')"),
        ("py", "rv = f(); assert rv.a == 1", "result = f(); assert result.a == 1"),
        ("py", "with raises(E): f()", "with raises(E) as error:\n        f()\n    assert error"),
        ("py", "x = 'assert a'  # assert b", "pass"),
        (
            "js",
            "expect(f(x => 1, {'a': `b`})).toEqual(.5)",
            'expect(\nf((x) => 1, { a: "b", })\n).toStrictEqual(0.5);',
        ),
        ("js", "assert(a); assert.equal(a, 1)", "assert.ok(a, 'why'); assert.strictEqual(a, 1)"),
        ("js", "get(app).expect(200, done)", "await get(app).expect('a', 'b').expect(200)"),
        ("js", "await findByText('a')", "expect(await screen.findByText('a')).toBeVisible()"),
        ("tsx", "expect(f(<b>a b</b>, c)).toBe(1)", "expect(f(<b>\n  a\n  b\n</b>, c! as string)).toBe(1)"),
        (
            "go",
            'if got := f(); got != 1 { t.Errorf("a") }',
            'if got := f(); got != 1 {\nt.Fatalf("b %d", got)\n}',
        ),
        ("rs", 'assert_eq!(f(")"), 1);', 'assert_eq!(\nf(")"),\n1,\n"why",\n);'),
        ("java", 'assertEquals("(", f(1, 2));', 'assertEquals(\n"(",\nf(1, 2));\nassertTrue(b);'),
    ],
)
def test_what_is_no_loss(repository, language, old, new):
    assert lost_assertions(changed(repository, language, old, new)) == []


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("py", "assert a == 1", "assert a == 10"),
        ("py", "assert f(a)", "assert f(a) or True"),
        ("py", "assert (a or b) and c", "assert a or b and c"),
        ("py", "assert a == 'b c'", "assert a == 'bc'"),
        ("py", "assert a == (1,)", "assert a == (1)"),
        ("py", "assert a", "'''assert a'''"),
        ("py", "assert ok(); f(); assert ok()", "assert ok(); f()"),
        ("py", "a = f(); b = g(); assert a == b", "a = f(); b = g(); assert b == b"),
        ("py", "assert total() == 1", "assert fake() == 1"),
        ("py", "with pytest.raises(E, match='a'): f()", "with pytest.raises(E): f()"),
        ("py", "mock.assert_called_once_with(1)", "mock.assert_called()"),
        ("js", "expect(a).toBe(1)", "expect(a).not.toBe(1)"),
        ("js", "expect(a).toStrictEqual(1)", "expect(a).toEqual(1)"),
        ("js", "assert.throws(() => f(), /a/)", "assert.throws(() => f())"),
        ("js", "get(app).expect('a', 'b').expect(200, done)", "get(app).expect(200, done)"),
        ("js", "a.should.be.true", "a.should.be.ok"),
        ("js", "t.is(a, 1)", "/* t.is(a, 1) */"),
        ("tsx", "await screen.findByText('1')", "await screen.findByText('2')"),
        ("go", 'if f() != 1 { t.Error("a") }', 'if f() != 2 { t.Error("a") }'),
        ("go", 'if f() != 1 { t.Error("a") }', 'if f() != 1 { t.Log("a") }'),
        ("go", "require.Equal(t, 1, f())", "require.Equal(t, 2, f())"),
        ("rs", "assert_eq!(f(), 1);", "assert_eq!(f(), 2);"),
        ("rs", "proptest! { prop_assert!(a); }", "proptest! { }"),
        ("java", "assertEquals(1, f());", "// assertEquals(1, f());"),
    ],
)
def test_what_is_a_loss(repository, language, old, new):
    (lost,) = lost_assertions(changed(repository, language, old, new))
    assert lost.startswith(f"{FRAMES[language][0]} has lost or changed `")


def test_an_assertion_may_move_to_another_file_and_dialect(repository):
    test = "it('a', () => expect(f(x => x)).toBe('a'))"
    typed = test.replace("x =>", "(x: string) =>")
    judge = repository.judge({"a.test.js": test}, {"a.test.js": None, "b.test.ts": typed})
    assert lost_assertions(judge) == [] and not adds_skips(judge)


TERMS = st.recursive(
    st.sampled_from([["a"], ["1"], ["'(x'"], ["'# ]'"]]),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map(lambda pair: ["f(", *pair[0], ",", *pair[1], ")"]),
        st.tuples(inner, inner).map(lambda pair: ["(", *pair[0], "+", *pair[1], ")"]),
    ),
    max_leaves=6,
)


@given(TERMS, TERMS, st.sampled_from([" ", "\n", "\r\n\t"]))
def test_only_what_is_asserted_tells_assertions_apart(one, other, space):
    for path, frame in (("a.py", "assert ({})"), ("a.ts", "expect({}).toBe(1)")):
        texts = ("".join(one), f"({space.join(other)})".replace("'", '"'))
        first, second = ([each.key for each in assertions.of(path, frame.format(text))] for text in texts)
        assert len(first) == 1 and (first == second) == (one == other)


PIECES = [
    *"(){}'\"`\n .,!é",
    "assert ",
    "expect",
    "it",
    "test",
    "def ",
    "fn ",
    "#[test]",
    ">>> ",
    "/// ```\n",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join), st.sampled_from(list(FRAMES.values())))
def test_broken_source_is_read_as_far_as_it_goes(text, frame):
    path, content = frame[0], frame[1].format(text)
    keys = {each.key for each in assertions.of(path, content) if each.nameless_key}
    assert all(test.assertions <= keys for test in declared.of(path, content))
    assert doctests.with_old_examples(path, content.encode(), content.encode()) == content.encode()


PY = "class TestA:\n    def test_a(self):\n        assert f()\n"
JS = "describe('g', () => {\n  it('a', function () { expect(f()).toBe(1) })\n})\n"
GO, RS, JAVA = (FRAMES[language][1].format("") for language in ("go", "rs", "java"))
STARTS = {
    "test_a.py": PY,
    "a.test.js": JS,
    "a_test.go": GO,
    "lib.rs": RS,
    "ATest.java": JAVA,
    "pytest.ini": "",
}


@pytest.mark.parametrize(
    ("path", "text", "skips"),
    [
        ("test_a.py", f"@pytest.mark.skip\n{PY}", True),
        ("test_a.py", f"later = pytest.mark.skipif(X, reason='')\n@later\n{PY}", True),
        ("test_a.py", f"pytestmark = [pytest.mark.xfail]\n{PY}", True),
        ("test_a.py", PY.replace("assert", "self.skipTest(''); assert"), True),
        ("test_a.py", PY.replace("test_a", "_test_a"), True),
        ("test_a.py", None, True),
        ("test_a.py", PY.replace("test_a", "test_b") + "        assert g()\n", False),
        ("test_a.py", f"later = pytest.mark.skip\n{PY}@later\ndef test_new(): pytest.skip()\n", False),
        ("test_a.py", PY.replace("f()", "rows.skip(1)"), False),
        ("a.test.js", JS.replace("it(", "it.skip("), True),
        ("a.test.js", JS.replace("describe", "xdescribe"), True),
        ("a.test.js", JS.replace("'a',", "'a', { skip: true },"), True),
        ("a.test.js", JS.replace("expect", "this.skip(); expect"), True),
        ("a.test.js", f"/* {JS} */", True),
        ("b.test.js", "it.only('b', () => {})", True),
        ("a.test.js", f"{JS}it.skip('b', () => {{}}); it.todo('c')", False),
        ("a_test.go", GO.replace("{\n", "{ t.Skip()"), True),
        ("a_test.go", f"//go:build never\n{GO}", True),
        ("lib.rs", RS.replace("fn", "#[ignore]\nfn"), True),
        ("lib.rs", RS.replace("#[test]", "#[test] #[ignore] fn b() {}\n#[test]"), False),
        ("ATest.java", JAVA.replace("@Test", "@Disabled @Test"), True),
        ("ATest.java", None, True),
        ("pytest.ini", "addopts = --deselect test_a.py", True),
        ("pytest.ini", "addopts = -q", False),
        ("shop.py", "skip()", False),
    ],
)
def test_skips_by_the_text_alone(repository, path, text, skips):
    assert adds_skips(repository.judge(STARTS, {path: text})) == skips


@pytest.mark.parametrize(
    ("edits", "count"),
    [
        ({"b.test.js": "it.only('b', () => {})"}, 1),
        ({"a.test.js": JS.replace("it(", "it.skip(")}, 1),
        ({"a.test.js": f"{JS}it.skip('b', () => {{}})", "test/data.json": '{"skip": ".only"}'}, 0),
    ],
)
def test_with_an_unknown_runner_the_text_is_judged(repository, edits, count):
    judge = repository.judge({**STARTS, "test/data.json": "{}"}, edits)
    assert len(differences(result(), result(), result(), judge, set())) == count


DOC = 'def total():\n    """\n    >>> total( )\n    3\n    """\n'
TEXT = "```\n>>> total()\n3\n```\n"
CRATE = "//! ```\n//! # use shop::total;\n//! assert_eq!(total(), 3);\n//! ```\nuse a;\n"
DOCS = {"src/shop.py": DOC, "README.md": TEXT, "src/lib.rs": CRATE, "check.sh": "python -m doctest README.md"}


@pytest.mark.parametrize(
    ("path", "command", "cases", "runs"),
    [
        ("src/shop.py", "pytest", ["src/shop.py::shop.total"], True),
        ("src/shop.py", "python -m unittest", ["shop.total"], True),
        ("src/shop.py", "pytest", ["test_shop.py::test_shop", "README.md::README.md"], False),
        ("README.md", "pytest", ["README.md::README.md"], True),
        ("README.md", "pytest --doctest-modules", ["src/shop.py::shop.total"], False),
        ("README.md", "sh check.sh", [], True),
        ("README.md", "pytest && sh check.sh", ["test_a.py::test_a"], True),
        ("README.md", "./run", [], False),
        ("src/lib.rs", "cargo test", ["shop::(doc)"], True),
        ("src/lib.rs", "cargo test --lib", ["shop::tests::a"], False),
    ],
)
def test_a_changed_doctest_counts_where_the_suite_runs_it(repository, path, command, cases, runs):
    suite = result(*cases)
    for text in (DOCS[path].replace("3", "4"), None):
        found = differences(suite, suite, suite, repository.judge(DOCS, {path: text}, command), set())
        assert len(found) == runs and all(f"{path} has lost or changed" in each for each in found)


@pytest.mark.parametrize(
    ("edits", "is_lost"),
    [
        (
            {"src/shop.py": DOC.replace("( )", "()").replace("3\n", "3\n\n    More:\n    >>> 1\n    1\n")},
            False,
        ),
        ({"src/shop.py": None, "src/cart.py": DOC}, False),
        ({"src/lib.rs": CRATE.replace("3);", "3);\n//! assert!(more());")}, False),
        ({"src/shop.py": DOC.replace("( )", "()  # doctest: +SKIP")}, True),
        ({"src/lib.rs": CRATE.replace("```", "```no_run", 1)}, True),
    ],
)
def test_a_doctest_may_grow_and_move_but_not_be_switched_off(repository, edits, is_lost):
    start = result("src/shop.py::shop.total", "shop::(doc)")
    new = result("src/cart.py::cart.total", "shop::(doc)") if "src/cart.py" in edits else start
    assert bool(differences(start, new, new, repository.judge(DOCS, edits), set())) == is_lost


@pytest.mark.parametrize("ids", [("shop.py::shop.total", "shop.py::shop.count"), ("total", "count")])
def test_a_new_case_does_not_make_up_for_one_that_is_left_out(repository, ids):
    start, new = map(result, ids)
    found = differences(start, start, new, repository.judge(DOCS, {}), set())
    assert found == [f"{ids[0]} no longer runs"]


def test_tests_that_the_old_suite_did_not_reach_are_not_called_lost(repository):
    start, new, stopped = result("a", "b", "c", "gone"), result("a", "b", "c"), replace(result("a"), code=1)
    unreached, lost = differences(start, stopped, new, repository.judge(DOCS, {}), set())
    assert "exits with 1 before it reaches 2 tests" in unreached and lost == "gone no longer runs"
