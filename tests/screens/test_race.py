import re

import pytest

from screens.start import StartRun
from tests.support.race import by_entrant


@pytest.mark.slow
async def test_a_race_is_started_compared_reviewed_and_one_is_landed(cockpit, repo):
    repo.agent(
        build=by_entrant("printf 'long\\ner\\n' > new.txt", "echo short > new.txt", "echo BUG > new.txt")
    )
    async with cockpit(repo.project) as user:
        await user.app.push_screen(StartRun(user.app.store, "Add a file"))
        await user.wait_for("Plan, build, test and repair")
        await user.see("tab", "tab", *"m1 vs m2 vs m3", "ctrl+l", "enter")
        await user.wait_for("Needs you (1)")
        assert "m2 ranks first" in await user.see()
        await user.see("V")
        screen = await user.wait_for("+ short")
        assert re.search(r"1 +m2 +passed.* 1 line.*\n.*\n.*2 +m1 +passed.* 2 lines.*\n.*\n.*- +m3 ", screen)
        await user.see("j", "enter")
        await user.wait_for("Comment")
        assert "long" in await user.see()
        await user.see("escape", "L", "y")
        await user.wait_for(" done")
        screen = await user.see()
        assert re.search(r"m2 +set aside", screen) and re.search(r"m1 +landed", screen)
        assert "Needs you (" not in await user.see("escape")
    assert (repo.read("new.txt"), repo.git("branch", "--list", "imp/*")) == ("long\ner\n", "")
