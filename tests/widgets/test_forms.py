from textual.app import App

from screens.frame import frame_text
from tests.widgets.test_dialogs import HOSTILE
from widgets.dialogs import Choose
from widgets.plan.form import Entry, Form


async def see(pilot, *keys):
    await pilot.press(*keys)
    await pilot.app.workers.wait_for_complete()
    await pilot.pause()
    await pilot.pause()
    return frame_text(pilot.app)


async def test_a_choice_is_stepped_or_listed_and_only_a_change_is_handed_on():
    saved, options = [], {"a": "first", "b": HOSTILE, "c": "third"}
    entries = [Entry("one", "One", "b", options=options), Entry("two", "Two", "own", options=options)]
    async with App().run_test(size=(80, 24)) as pilot:
        await pilot.app.push_screen(form := Form("Form", entries, lambda typed: saved.append(typed) or ""))
        screen = await see(pilot)
        assert "[/x][@click=app.quit]a/[id]" in screen and "own" in screen and "\x1b" not in screen
        assert "third" in await see(pilot, "space") and "first" in await see(pilot, "right")
        form.offer("one", {**options, "a": "renamed"})
        assert "renamed" in await see(pilot)
        screen = await see(pilot, "o")
        assert "a/[id]" in screen and "third" in screen and "▌ One" in screen
        assert "third" not in await see(pilot, "down", "escape")
        assert "third" in await see(pilot, "o", "end", "enter") and not saved
        await see(pilot, "down", "left", "right", "enter")
    assert saved == [{"one": "c"}]


async def test_a_list_longer_than_the_screen_keeps_its_cursor_in_sight_and_takes_clicks():
    answers, names = [], [f"model-{number:03}" for number in range(300)]
    async with App().run_test(size=(80, 24)) as pilot:
        await pilot.app.push_screen(Choose("Model", names, current="model-200"), answers.append)
        assert "▌model-200" in await see(pilot)
        assert "▌model-215" in await see(pilot, "pagedown")
        assert "▌model-290" in await see(pilot, "2", "9", "0", "backspace", "pageup", "down", "up", "0")
        await see(pilot, "ctrl+u")
        await pilot.click("Picker", offset=(3, 2))
        assert "▌model-002" in await see(pilot) and not answers
        await pilot.click("Picker", offset=(3, 3), times=2)
        await see(pilot)
    assert answers == ["model-003"]
