"""The real runners take the command lines that narrow them to one file."""

import pytest

from tests.runtime.verify.runners.test_more_runners import install

pytestmark = pytest.mark.slow

JEST = "test('one', () => {});"
AVA = "import test from 'ava'; test('one', (t) => t.pass());"


@pytest.mark.parametrize(
    ("runner", "words", "suffix", "source"),
    [
        ("jest", "--coverage --rootDir . --roots test -- test/unit", "js", JEST),
        ("ava", "--serial 'test/**/*.mjs' -- --for-the-tests", "mjs", AVA),
    ],
    ids=["jest", "ava"],
)
async def test_only_the_chosen_file_runs(project, runner, words, suffix, source):
    install(project, runner)
    chosen = f"test/unit/a [id].test.{suffix}"
    project.write({chosen: source, f"test/unit/b.test.{suffix}": source})
    whole = await project.test(f"{runner} {words}")
    assert whole.passed and len(whole.cases) == 2
    [launch] = whole.launches
    alone = await project.test(launch.only({chosen}).command(bails=True), **launch.env)
    assert alone.passed and alone.cases == {f"{chosen}::one": "passed"}, alone.stderr
