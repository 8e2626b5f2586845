"""The real Playwright and Chromium."""

import os
import socket

import pytest

from runtime.base.processes.executor import Executor
from runtime.verify.runners.run import run_check
from runtime.workflows.qa.bench import Bench
from runtime.workflows.qa.kit import Kit, Unavailable, find_kit
from runtime.workflows.qa.suite import read_app
from tests.runtime.workflows.qa import shop
from tests.support.real_engines import loopback_only
from tests.support.tools import PATH, need

PAGE = """<!doctype html><h1>Prices</h1>
<div style="overflow-x: auto"><table style="width: 2000px"><tr><td>scrolls by itself</table></div>
<button onclick="pay()">Pay</button><p id="code"></p>"""
ODD = """
const only = (width) => test.skip(({ viewport }) => viewport.width !== width);
test.describe('wide', () => {
  only(1440);
  test('crashes', async ({ page }) => {
    await page.goto('/');
    await Promise.all([page.waitForEvent('pageerror'), page.getByRole('button').click()]);
    await page.locator('#code').evaluate((p) => { p.textContent = 'W'.repeat(200); });
  });
  test.fail('known', () => expect(process.env.IMP_QA_DATA).toBe(''));
});
"""


@pytest.fixture(autouse=True)
def offline():
    with loopback_only():
        yield


@pytest.fixture
def env(home):
    return {"HOME": str(home), "PATH": PATH}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


async def run(root, env, *args, port=None, **options):
    async def check(command, more):
        return await run_check("e2e", command, Executor(root, env | more), timeout=200)

    write(root, {"index.html": PAGE, **shop.suite(*args, **options)})
    kit = Kit(need("playwright").resolve().parent, str(need("chromium")), "", "off")
    return await Bench(kit, root, shop.FOLDER, port, 200).run(
        read_app(root, shop.FOLDER), check, root / "kept"
    )


@pytest.mark.slow
async def test_what_needs_no_model_is_found_without_one(tmp_path, env):
    results = await run(tmp_path, env, ODD)
    crashes, known = results.failed
    assert results.tally == "2 failed, 3 passed, 4 skipped"
    assert crashes.errors[0].startswith("Uncaught error in the page: pay is not defined\nHorizontal overflow")
    assert crashes.errors[0].endswith("in a window of 1440px, because of p#code")
    assert (
        not crashes.is_disputable and known.is_disputable and f"{shop.FOLDER}/cart.qa.mjs" in known.errors[0]
    )


@pytest.mark.slow
async def test_an_app_that_does_not_start_is_no_verdict_and_a_stranger_on_the_port_is_not_tested(
    tmp_path, env
):
    results = await run(tmp_path, env, start="echo no database >&2; exit 3")
    assert not results.passed and "no database" in results.faults[0]
    with socket.create_server(("127.0.0.1", 0)) as server:
        results = await run(tmp_path, env, port=str(server.getsockname()[1]))
    assert not results.passed and "already used" in results.faults[0]


@pytest.mark.slow
async def test_what_is_missing_is_named_with_its_fix(tmp_path, env):
    tools = tmp_path / "bin"
    tools.mkdir()

    async def find(*programs, **more):
        for program in programs:
            (tools / program).symlink_to(need(program))
        return await find_kit(
            Executor(tmp_path, env | {"PATH": str(tools), **more}), "on", tmp_path / "scratch"
        )

    for programs, more, words in (
        ((), {}, "Node.js is not installed"),
        (("node",), {}, "npm install --global @playwright/test"),
        (("playwright",), {}, "no browser was found"),
        (("false",), {"IMP_BROWSER": "false"}, "the browser does not start"),
    ):
        with pytest.raises(Unavailable, match=words):
            await find(*programs, **more)
    (tools / "ffmpeg").symlink_to(need("false"))
    kit = await find("chromium", PATH=os.pathsep.join([str(tools), PATH]))
    assert kit.video == "off" and "No video was recorded" in kit.caveat


@pytest.mark.slow
async def test_unit_test_runners_leave_the_browser_tests_alone(tmp_path, env):
    write(tmp_path, {**shop.suite(), "package.json": "{}"})
    for command in (
        "node --test",
        f"{need('vitest')} run --passWithNoTests",
        f"{need('jest')} --passWithNoTests",
    ):
        result = await run_check("unit", command, Executor(tmp_path, env), timeout=100)
        assert result.passed and "cart" not in result.stdout + result.stderr
