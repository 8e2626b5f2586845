import threading

import pytest

from screens.start import StartRun
from tests.support.github import github


@pytest.mark.slow
async def test_the_request_completes_issues_while_typing_goes_on(cockpit, repo, monkeypatch):
    with github() as make:
        hosted, may_answer = make(), threading.Event()
        hosted.host(repo)
        for name, value in hosted.env.items():
            monkeypatch.setenv(name, value)
        for title in ("Export [/b] to CSV", "Dark theme", "Import"):
            hosted.add_issue(title, "")
        answer = hosted.answer
        hosted.answer = lambda *request: may_answer.wait(30) and answer(*request)
        async with cockpit(repo.project) as user:
            await user.app.push_screen(form := StartRun(user.app.store))
            await user.see(*"Fix")
            assert not hosted.asked
            assert "Fix #cs" in await user.see(*" #cs")
            may_answer.set()
            assert "Dark theme" not in await user.wait_for("Export [/b] to CSV")
            assert "Dark theme" in await user.see("enter", "#")
            await user.see("2", "tab")
            assert form.words.text == "Fix #1 #2 " and len(hosted.asked) == 2  # one list of two pages
