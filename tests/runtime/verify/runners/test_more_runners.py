"""mocha, ava, tape, node-tap, bats, bun, Django, RSpec, Maven and Gradle, each for real."""

import json
import subprocess
from pathlib import Path

import pytest

from runtime.config.detect.commands import detect
from tests.support.tools import REPO, need

pytestmark = pytest.mark.slow

MOCHA = """
describe('outer', () => {
  it('good', () => {});
  it('bad', () => require('node:assert').equal(1, 2));
  it('throws', () => null.x);
  it.skip('skip', () => {});
});
"""


def expected(prefix):
    statuses = {"good": "passed", "bad": "failed", "throws": "failed", "skip": "skipped"}
    return {prefix + name: status for name, status in statuses.items()}


def causes(prefix, error="TypeError"):
    return {f"{prefix}bad": "assertion", f"{prefix}throws": error}


def install(project, name):
    """As a dependency of the project, which its tests can import."""
    need(name)
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules" / name).symlink_to(REPO / ".tools/npm/lib/node_modules" / name)
    project.write({"package.json": "{}"})


@pytest.mark.parametrize("options", ["", "--config many.yml", "--reporter tap --check-leaks"])
async def test_mocha(project, options):
    need("mocha")
    hook = "describe('hooked', () => { before(() => null.x); it('never', () => {}); });"
    project.write({"test/a.js": MOCHA, "test/b.js": hook, "many.yml": "parallel: true\njobs: 2"})
    result = await project.test(f"mocha {options}")
    assert result.runner == "mocha"
    assert result.order == ([] if "many" in options else ["test/a.js", "test/b.js"])
    assert result.cases == {**expected("test/a.js::outer::"), "test/b.js::hooked": "broken"}
    assert result.causes == causes("test/a.js::outer::")


@pytest.mark.parametrize(
    ("source", "cases"),
    [
        ("it('good', () => {});", {"test/a.js::good": "passed"}),
        ("not js(", {"test/a.js": "broken"}),
        ("it('leaves', () => process.reallyExit(0));", {".::mocha::(did not finish)": "broken"}),
    ],
)
async def test_how_mocha_ends(project, source, cases):
    need("mocha")
    project.write({"test/a.js": source})
    assert (await project.test("mocha")).cases == cases


async def test_ava(project):
    install(project, "ava")
    suite = """
        import test from 'ava';
        test('good', (t) => t.pass());
        test('bad', (t) => t.is(1, 2));
        test('throws', () => null.x);
        test.skip('skip', () => {});
    """
    project.write({"a.test.mjs": suite, "b.test.mjs": "not js("})
    result = await project.test("ava")
    assert (result.runner, result.cases) == ("ava", {**expected("a.test.mjs::"), "b.test.mjs": "broken"})
    assert result.causes == causes("a.test.mjs::")


async def test_tape_behind_a_formatter(project):
    install(project, "tape")
    suite = """
        const test = require('tape');
        test('good', (t) => { t.test('inner', (t) => t.end()); t.end(); });
        test('bad', (t) => { t.equal(1, 2); t.end(); });
        test('throws', async () => null.x);
        test('skip', { skip: true }, () => {});
    """
    project.write({"a.js": suite, "b.js": "require('tape')('leaves', () => process.reallyExit(0));"})
    result = await project.test("tape a.js | tail -1; node b.js")
    assert result.cases == {
        **expected("a.js::"),
        "a.js::good::inner": "passed",
        ".::tape::(did not finish)": "broken",
    }
    assert result.causes == causes("a.js::")


async def test_node_tap(project):
    install(project, "tap")
    suite = """
        const t = require('tap');
        t.test('good', async (t) => t.ok(true));
        t.test('bad', async (t) => t.equal(1, 2));
        t.test('throws', async () => null.x);
        t.skip('skip', async () => {});
    """
    project.write({"test/a.js": suite, "test/b.js": "not js("})
    result = await project.test("tap --disable-coverage --reporter=terse")
    assert (result.runner, result.cases) == ("tap", {**expected("test/a.js::"), "test/b.js": "broken"})
    assert result.causes == causes("test/a.js::")
    assert (await project.test("node test/a.js")).cases == expected("test/a.js::")


async def test_printed_tap(project):
    need("bats"), need("prove")
    project.write(
        {
            "a.bats": '@test "good" { true; }\n@test "bad" { false; }\n@test "skip" { skip; }\n',
            "t/a.t": "use Test::More tests => 2; ok(1, 'good'); ok(0, 'bad');",
            "t/b.t": "use Test::More; ok(1, 'other'); done_testing;",
        }
    )
    assert (await project.test("bats a.bats")).cases == {"good": "passed", "bad": "failed", "skip": "skipped"}
    assert (await project.test("prove -v")).cases == {
        "t/a.t::good": "passed",
        "t/a.t::bad": "failed",
        "t/b.t::other": "passed",
    }
    assert (await project.test("prove --timer")).cases == {"t/a.t": "failed", "t/b.t": "passed"}
    cut = await project.test("echo 1..2; echo ok 1 first")
    assert cut.cases == {"first": "passed", ".::tap::(did not finish)": "broken"}


@pytest.mark.parametrize("command", ["bun test", "bun run test"])
async def test_bun(project, command):
    need("bun")
    suite = MOCHA.replace("require('node:assert').equal(1, 2)", "expect(1).toBe(2)")
    project.write({"a.test.js": suite, "package.json": json.dumps({"scripts": {"test": "bun test"}})})
    result = await project.test(command)
    assert (result.runner, result.cases) == ("bun", expected("a.test.js::outer::"))
    assert result.causes == causes("a.test.js::outer::")
    project.write({"a.test.js": "test('good', () => {});", "b.test.js": "not js("})
    result = await project.test(command)
    assert result.cases == {"a.test.js::good": "passed", "b.test.js": "broken"}
    project.write({"b.test.js": "test('leaves', () => process.exit(0));"})
    assert not (await project.test(command)).passed


async def test_a_node_runner_in_a_script_that_bun_runs(project):
    need("bun"), need("mocha")
    project.write({"test/a.js": MOCHA, "package.json": json.dumps({"scripts": {"test": "mocha"}})})
    assert (await project.test("bun run test")).cases == expected("test/a.js::outer::")


DJANGO = {
    "settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}",
    "manage.py": """
        import os
        from django.core.management import execute_from_command_line
        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        if __name__ == "__main__":
            execute_from_command_line()
    """,
    "runtests.py": """
        import os, sys, django
        from django.test.runner import DiscoverRunner
        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        django.setup()
        sys.exit(DiscoverRunner().run_tests([]))
    """,
    "shop/__init__.py": "",
    "shop/tests.py": """
        from unittest import skip
        from django.test import TestCase
        class Cart(TestCase):
            def test_good(self): pass
            def test_bad(self): self.assertEqual(1, 2)
            def test_throws(self): len(1)
            @skip("later")
            def test_skip(self): pass
        class Other(TestCase):
            def test_good(self): pass
    """,
}


@pytest.mark.parametrize("command", ["manage.py test", "manage.py test --parallel 2", "runtests.py"])
async def test_django(project, command):
    project.write(DJANGO)
    result = await project.test(f"python3 {command}")
    assert result.runner == "django" and bool(result.order) == ("parallel" not in command)
    assert result.cases == {
        **expected("shop/tests.py::Cart::test_"),
        "shop/tests.py::Other::test_good": "passed",
    }
    assert result.causes == causes("shop/tests.py::Cart::test_")


async def test_django_without_its_database_is_broken(project):
    project.write(
        {**DJANGO, "settings.py": DJANGO["settings.py"].replace("'db'", "'db', 'TEST': {'NAME': 'no/db'}")}
    )
    assert (await project.test("python3 manage.py test")).cases == {".::django::(did not finish)": "broken"}


async def test_rspec(project):
    need("rspec")
    suite = """
        RSpec.describe "outer" do
          it("good") { expect(1).to eq 1 }
          it("bad") { expect(1).to eq 2 }
          it("throws") { 1 + nil }
          xit("skip") {}
        end
    """
    project.write({"spec/a_spec.rb": suite, ".rspec": "--format documentation\n--order random"})
    result = await project.test("rspec")
    assert (result.runner, result.cases) == ("rspec", expected("spec/a_spec.rb::outer::"))
    assert result.causes == causes("spec/a_spec.rb::outer::")
    assert "bad (FAILED" in result.stdout
    project.write({"spec/a_spec.rb": "RSpec.describe('a') { it('leaves') { exit 0 } }"})
    assert not (await project.test("rspec")).passed
    project.write({"spec/a_spec.rb": "not ruby("})
    assert (await project.test("rspec")).cases == {"spec/a_spec.rb": "broken"}


JAVA = {
    "src/test/java/shop/CartTest.java": """
        package shop;
        import org.junit.*;
        public class CartTest {
          @Test public void good() {}
          @Test public void bad() { Assert.assertEquals(1, 2); }
          @Test public void throwing() { throw new IllegalStateException(); }
          @Test @Ignore public void skip() {}
        }
    """,
    "src/test/java/shop/HookedTest.java": """
        package shop;
        import org.junit.*;
        public class HookedTest {
          @BeforeClass public static void start() { throw new IllegalStateException(); }
          @Test public void never() {}
        }
    """,
}


def assert_java_results(result):
    statuses = {"good": "passed", "bad": "failed", "throwing": "failed", "skip": "skipped"}
    cases = {f"shop.CartTest::{name}": status for name, status in statuses.items()}
    assert result.cases == {**cases, "shop.HookedTest": "broken"}, result.stdout + result.stderr
    assert result.causes == {
        "shop.CartTest::bad": "assertion",
        "shop.CartTest::throwing": "java.lang.IllegalStateException",
    }


async def test_maven(project, tmp_path):
    need("mvn")
    jars = Path("/usr/share/maven-repo")  # Debian's, so that nothing is downloaded
    plugins = "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{jar.parent.name}</version></plugin>"
        for name in ("resources", "compiler", "surefire")
        for jar in jars.glob(f"org/apache/maven/plugins/maven-{name}-plugin/[0-9]*/*.jar")
    )
    pom = f"""
        <project><modelVersion>4.0.0</modelVersion>
        <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
        <properties><maven.compiler.source>8</maven.compiler.source>
        <maven.compiler.target>8</maven.compiler.target></properties>
        <dependencies><dependency>
        <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
        </dependency></dependencies><build><plugins>{plugins}</plugins></build></project>
    """
    subprocess.run(["cp", "-rs", jars, tmp_path / "jars"], check=True)
    project.write(
        {**JAVA, "pom.xml": pom, ".mvn/maven.config": f"--offline\n-Dmaven.repo.local={tmp_path}/jars"}
    )
    assert_java_results(await project.test(detect(project.root)["test"]))


async def test_gradle(project, tmp_path):
    need("gradle")
    jars = "'/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar'"
    build = f"apply plugin: 'java'\ndependencies {{ testImplementation files({jars}) }}"
    project.write({**JAVA, "build.gradle": build})
    options = {"GRADLE_USER_HOME": str(tmp_path / "gradle")}
    assert_java_results(await project.test(detect(project.root)["test"], **options))
