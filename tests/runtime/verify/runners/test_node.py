import json

import pytest

from runtime.config.detect.commands import detect
from tests.support.tools import PATH, REPO, need

IMPORT = "const { test, describe, it, before } = require('node:test');\n"
SUITE = """
describe('outer', () => {
  describe('inner', () => { it('good', () => {}); });
  it('bad', () => { throw new Error('the reason'); });
  it('twice', () => {});
  it('twice', () => {});
  it.skip('skip', () => {});
  it.todo('todo');
});
"""
SUITE_CASES = {
    "a.test.js::outer::inner::good": "passed",
    "a.test.js::outer::bad": "failed",
    "a.test.js::outer::twice": "passed",
    "a.test.js::outer::twice #2": "passed",
    "a.test.js::outer::skip": "skipped",
    "a.test.js::outer::todo": "skipped",
    "b.test.js": "broken",
}
GOOD = IMPORT + "test('good', () => {});"


@pytest.fixture(autouse=True)
def node():
    return need("node")


@pytest.fixture(params=["newest", "system"])
def either_node(request):
    """A PATH that leads to each Node in turn. Without one of the system's, both are the same."""
    return PATH if request.param == "newest" else f"/usr/bin:{PATH}"


@pytest.mark.parametrize("options", ["", "--test-reporter=junit --test-reporter-destination=junit.xml"])
async def test_node_test_statuses(project, either_node, options):
    project.write({"a.test.js": IMPORT + SUITE, "b.test.js": "not js(", "empty.test.js": IMPORT})
    result = await project.test(f"node --test {options}", PATH=either_node)
    assert (result.runner, result.cases) == ("node:test", SUITE_CASES)
    assert "the reason" in ((project.root / "junit.xml").read_text() if options else result.stdout)


@pytest.mark.parametrize("version", ["conda", "node"])
async def test_node_test_without_isolation(project, version):
    node = need(str(REPO / ".tools" / version / "bin/node"))
    project.write({"0.test.js": "not js(", "a.test.js": IMPORT + SUITE, "b.test.js": "not js("})
    result = await project.test(f"'{node}' --test --experimental-test-isolation=none")
    assert result.cases == {**SUITE_CASES, "0.test.js": "broken"}


async def test_an_early_exit_is_broken(project, either_node):
    project.write(
        {
            "a.test.js": GOOD + "test('leaves', () => process.exit(0));",
            "b.test.mjs": "import 'node:test'; process.exit(0);",
            "script.test.js": "process.exit(0);",
        }
    )
    result = await project.test("node --test && node b.test.mjs", PATH=either_node)
    assert result.code == 0
    assert result.cases == {
        "a.test.js::good": "passed",
        "a.test.js::node:test::(did not finish)": "broken",
        "b.test.mjs::node:test::(did not finish)": "broken",
        "b.test.mjs::node:test::(did not finish) #2": "broken",
    }


@pytest.mark.parametrize(
    "command",
    [
        "node a.test.js",
        "node --test --test-force-exit",
        "node run.js",
        "node --test --experimental-test-coverage",
    ],
)
async def test_other_ways_to_start_node_test(project, either_node, command):
    project.write(
        {"a.test.js": GOOD, "run.js": "require('node:test').run({ files: ['a.test.js'] }).resume();"}
    )
    result = await project.test(command, PATH=either_node)
    assert result.passed
    assert result.cases == {"a.test.js::good": "passed"}
    assert ".cjs" not in result.stdout


async def test_an_inner_runner_does_not_count_and_options_are_kept(project):
    outer = """
        const assert = require('node:assert');
        test('outer', () => {
          assert.equal(process.env.NODE_OPTIONS, '--no-warnings');
          const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
          const inner = require('node:child_process').spawnSync('node', ['--test', 'inner.js'], { env });
          assert.equal(inner.status, 1);
        });
    """
    project.write({"a.test.js": IMPORT + outer, "inner.js": IMPORT + SUITE})
    result = await project.test("node --test", NODE_OPTIONS="--no-warnings")
    assert result.cases == {"a.test.js::outer": "passed"}


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn"])
async def test_workspaces_whose_scripts_set_their_own_options(project, manager):
    need(manager)
    script = "node -v && NODE_OPTIONS=--no-warnings node --test --test-reporter=tap *.test.js"
    project.write({"package.json": json.dumps({"private": True, "workspaces": ["packages/*"]})})
    project.write(
        {"pnpm": {"pnpm-workspace.yaml": "packages: [packages/*]"}, "yarn": {"yarn.lock": ""}}.get(
            manager, {}
        )
    )
    for name in "ab":
        manifest = json.dumps({"name": name, "version": "1.0.0", "scripts": {"test": script}})
        project.write({f"packages/{name}/package.json": manifest, f"packages/{name}/x.test.js": GOOD})
    command = detect(project.root)["test"]
    result = await project.test(command)
    assert manager in command
    assert result.passed, result.stderr
    assert result.cases == {"packages/a/x.test.js::good": "passed", "packages/b/x.test.js::good": "passed"}


@pytest.mark.slow
async def test_turborepo_neither_hides_nor_caches_results(project):
    need("turbo")
    top = {"name": "top", "workspaces": ["a"], "packageManager": "npm@10.0.0"}
    project.write(
        {
            "package.json": json.dumps(top),
            "turbo.json": json.dumps({"tasks": {"test": {}}}),
            "a/package.json": json.dumps({"name": "a", "scripts": {"test": "node --test"}}),
            "a/x.test.js": GOOD,
        }
    )
    for _ in range(2):
        result = await project.test("turbo run test", TURBO_TELEMETRY_DISABLED="1", CI="true")
        assert result.cases == {"a/x.test.js::good": "passed"}, result.stderr


async def test_vitest_keeps_its_configured_reporters(project):
    need("vitest")
    settings = {"globals": True, "reporters": ["default", ["junit", {"outputFile": "junit.xml"}]]}
    config = f"export default {json.dumps({'test': settings})}"
    project.write({"vitest.config.mjs": config, "a.test.js": SUITE, "b.test.js": "not js("})
    result = await project.test("vitest run")
    assert (result.runner, result.cases) == ("vitest", SUITE_CASES)
    assert "the reason" in result.stderr
    assert "the reason" in (project.root / "junit.xml").read_text()


async def test_jest_keeps_its_configured_reporters(project):
    need("jest")
    project.write(
        {
            "package.json": json.dumps({"jest": {"reporters": ["default", "./mine.js"]}}),
            "mine.js": "module.exports = class { onRunComplete() { console.log('mine ran'); } };",
            "a.test.js": SUITE,
            "b.test.js": "not js(",
        }
    )
    result = await project.test("jest --runInBand")
    assert (result.runner, result.cases) == ("jest", SUITE_CASES)
    assert "the reason" in result.stderr
    assert "mine ran" in result.stdout


async def test_jest_exiting_early_is_broken(project):
    need("jest")
    project.write({"package.json": "{}", "a.test.js": "test('leaves', () => process.exit(0));"})
    result = await project.test("jest")
    assert (result.code, result.cases) == (0, {".::jest::(did not finish)": "broken"})


async def test_no_tests_is_a_known_runner_without_cases(project):
    need("jest"), need("vitest")
    project.write({"package.json": "{}"})
    result = await project.test("node --test && jest --passWithNoTests && vitest run --passWithNoTests")
    assert (result.runner, result.cases, result.passed) == ("jest, node:test, vitest", {}, True)


async def test_node_still_starts_under_its_permission_model(project):
    result = await project.test("node --permission -p process.env.NODE_OPTIONS", NODE_OPTIONS="--no-warnings")
    assert (result.code, result.stdout.strip()) == (0, "--no-warnings")
