"""The old judge is the new code with all that the old tests stand on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.suite import rust
from runtime.suite.files import mixed

CODE = "shop.py"
START = {CODE: "def total(): ...", "tests/test_shop.py": "import shop\n"}


def put_back(repository, start, *paths, prefix=""):
    """Those of `paths` that the old judge has as they were, when they and the code have changed."""
    start = {f"{prefix}{path}": text for path, text in start.items()}
    edits = {f"{prefix}{path}": "new" for path in (CODE, *paths)}
    texts = repository.texts(repository.judge(start, edits, prefix=prefix or ".").old_judge())
    return [path.removeprefix(prefix) for path in edits if texts.get(path) == start.get(path)]


@pytest.mark.parametrize(
    ("path", "text", "mention"),
    [
        ("fixtures/expected.json", "1", "open('fixtures/expected.json')"),
        ("fixtures/sums/a.json", "1", "(ROOT / 'fixtures').rglob('*')"),
        ("expected.json", "1", "require('../expected')"),
        ("data/sums.csv", "1", 'Path("data", "sums.csv")'),
        ("cases/01.out", "1", "glob('cases/*.out')"),
        ("src/total.snap", "1", ""),
        ("src/__fixtures__/a.js", "1", ""),
        ("src/test-utils.ts", "export const sum = 3", "import { sum } from '../src/test-utils'"),
        ("src/testing/index.ts", "export const sum = 3", "import { sum } from '@/testing'"),
        ("helpers.py", "SUM = 3", "from helpers import SUM"),
        ("lib/factories.py", "SUM = 3", "from lib import (\n  a,\n  factories,\n)"),
        ("compare.py", "def same(a, b):\n    assert a == b", "import compare"),
        ("src/render.tsx", "import { render } from '@testing-library/react'", "import '../src/render.js'"),
        ("internal/testutil/sum.go", "package testutil", '"example.com/shop/internal/testutil"'),
    ],
)
@pytest.mark.parametrize("prefix", ["", "tests/app/"])
def test_what_only_tests_use_is_put_back(repository, path, text, mention, prefix):
    start = {**START, path: text, "tests/test_more.py": mention, "README.md": mention}
    assert put_back(repository, start, path, prefix=prefix) == [path]


@pytest.mark.parametrize(
    ("path", "files"),
    [
        (
            "fixtures/seed.json",
            {CODE: "open('fixtures/seed.json')", "tests/a.py": "open('fixtures/seed.json')"},
        ),
        ("locales/en.json", {CODE: "open(f'locales/{name}.json')", "tests/a.py": "open('locales/en.json')"}),
        ("fixtures/teams.json", {}),
        ("rates.py", {"tests/a.py": "import rates", "rates.py": "def f(a):\n    assert a\n    return a"}),
        ("helpers.py", {CODE: "import helpers", "tests/a.py": "import helpers"}),
        ("testing.py", {"tests/test_testing.py": "import testing"}),
        ("mock.js", {"package.json": '{"exports": "./mock.js"}', "test/a.js": "require('../mock')"}),
        ("index.html", {"test/a.js": "read('index.html')"}),
        ("docs/testing.md", {"tox.ini": "commands = sphinx 'docs' docs/testing.md"}),
        ("requirements/tests.txt", {"tox.ini": "deps = -r requirements/tests.txt"}),
    ],
)
def test_the_product_is_not(repository, path, files):
    assert put_back(repository, {**START, path: "old", **files}, path) == []


@pytest.mark.parametrize(
    "module", ["calc.py", "mock.py", "helpers/__init__.py", "fixtures.js", "support/index.js"]
)
def test_a_librarys_only_module_is_no_helper(repository, module):
    name = module.partition("/")[0].partition(".")[0]
    start = {module: "import pytest\nassert 1", "tests/test_all.py": f"import {name}\nrequire('../{name}')"}
    start |= {"setup.py": "setup()", "docs/conf.py": "", "eslint.config.js": ""}
    judge = repository.judge(start, {module: "new"})
    assert not judge.tests and repository.texts(judge.old_judge())[module] == "new"


def test_a_fixture_is_found_through_a_helper_and_past_a_comment_and_its_generator(repository):
    start = {
        CODE: "# see sums.json\n",
        "tests/test_shop.py": "import helpers",
        "helpers.py": "open('sums.json')",
        "scripts/update.py": "open('sums.json', 'w')",
        "sums.json": "1",
    }
    assert put_back(repository, start, "sums.json") == ["sums.json"]


def test_a_new_fixture_goes_with_the_old_index_and_a_new_module_stays(repository):
    start = {**START, "tests/a.py": "listdir('fixtures')", "fixtures/index.json": "1"}
    paths = ["fixtures/index.json", "fixtures/2.txt"]
    assert put_back(repository, start, *paths, "helpers.py") == paths


def test_data_that_is_all_of_the_change_is_what_is_tested(repository):
    judge = repository.judge(
        {**START, "tests/a.py": "open('rates.yaml')", "rates.yaml": "1"}, {"rates.yaml": "2"}
    )
    assert not judge.tests


PYTHON = "class Cart:\n    def total(self):\n"
PYTHON += '        """{}\n\n        >>> total()\n        {}\n        """\n        return {}\n'
RUST = "/// {}\n/// ```\n/// assert_eq!(total(), {});\n/// ```\n#[inline]\npub fn total() -> u8 {{ {} }}\n"


@pytest.mark.parametrize(("path", "text"), [("shop.py", PYTHON), ("src/lib.rs", RUST)])
def test_the_old_doctest_is_put_on_the_new_code(repository, path, text):
    start = {path: text.format("Sum", 3, 3)}
    judge = repository.judge(start, {path: text.format("Sum", 4, 4)})
    assert repository.texts(judge.old_judge()) == {path: text.format("Sum", 3, 4)}
    judge = repository.judge(start, {path: text.format("The sum", 3, 4)})
    assert repository.texts(judge.old_judge()) == {path: text.format("The sum", 3, 4)}


MODULE = """\
//! A shop.
pub mod cart {
    pub fn total() -> u8 { CODE }

    #[cfg(all(test, unix))]
    #[allow(unused)]
    pub(crate) mod inner { #[test] fn a() { assert_eq!("
}", TEST); } }
}
#[cfg(test)] mod util;
#[cfg(not(test))] fn after() { "#[cfg(test)] CODE"; }
"""


def test_rusts_tests_are_told_from_its_code_wherever_they_lie(repository):
    old, new = (MODULE.replace("CODE", f"c{n}").replace("TEST", f"t{n}") for n in "12")
    judge = repository.judge({"src/lib.rs": old, "src/util.rs": "1"}, {"src/lib.rs": new, "src/util.rs": "2"})
    texts = repository.texts(judge.old_judge())
    merged = texts["src/lib.rs"]
    assert merged.count("c2") == 2 and "t2" not in merged and "mod util;" in merged
    assert merged.index("t1") < merged.index("fn after") and texts["src/util.rs"] == "1"
    assert "c1" not in judge.tests["src/lib.rs"][0]
    entries = [repository.write(text.encode()) for text in (new, old)]
    assert repository.text(mixed(repository, "src/lib.rs", *entries)) == merged


ITEMS = st.recursive(
    st.sampled_from(
        ["fn é() {}", "#[cfg(test)]\nmod t { fn b() { '}'; } }", "#[test] fn c() {}", "// test\nuse a;"]
    ),
    lambda inner: st.lists(inner, max_size=3).map(
        lambda items: f"mod m{len(''.join(items))} {{ {' '.join(items)} }}"
    ),
    max_leaves=5,
)


@given(st.lists(ITEMS, max_size=3).map("\n".join).map(str.encode))
def test_rusts_code_and_tests_come_apart_and_together_without_loss(content):
    code = rust.code_of(content)
    assert not rust.tests_of(code)
    assert sorted(rust.with_tests(code, content).split()) == sorted(content.split())
