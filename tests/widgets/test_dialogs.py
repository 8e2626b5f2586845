from textual.app import App
from textual.events import Paste

from runtime.base.errors import ImpError
from screens.frame import frame_text
from widgets.dialogs import Ask, Choose, Confirm
from widgets.picker import Picker
from widgets.spans import Line

HOSTILE = "[/x][@click=app.quit]a/[id]\x1b[2J"


async def test_each_dialog_gives_its_answer():
    answers = []
    async with App().run_test(size=(80, 24)) as pilot:

        async def see(dialog, *keys):
            if dialog:
                await pilot.app.push_screen(dialog, answers.append)
                await pilot.pause()
                await pilot.pause()
            await pilot.press(*keys)
            await pilot.app.workers.wait_for_complete()
            await pilot.pause()
            await pilot.pause()
            screen = frame_text(pilot.app)
            assert "\x1b" not in screen
            return screen

        screen = await see(Confirm(HOSTILE, [Line(f"line {n}") for n in range(500)]), "G")
        assert "line 499" in screen and "y Yes" in screen and "[/x][@click=app.quit]a/[id]" in screen
        await see(None, "y")
        assert "Sure?" in await see(Confirm("Drop", "Sure?"))
        await see(None, "escape")

        def refuse_short(answer):
            if len(answer) < 3:
                raise ImpError(f"Too short {HOSTILE}")

        screen = await see(Ask("Name", HOSTILE, "a", act=refuse_short), "b", "enter")
        assert "✗ Too short [/x]" in screen and " ab " in screen
        await see(None, "c", "enter")
        assert "^s OK" in await see(Ask("Note", "Say", "a", multiline=True), "enter", "b")
        await see(None, "ctrl+s")
        await see(Ask("Note", "Say"), "escape")

        options = {"opus": "slow", "sonnet": "quick", HOSTILE: HOSTILE}
        assert "a/[id]" in await see(Choose("Model", options, current="sonnet"))
        await see(None, "up", "enter")
        assert "opus" not in await see(Choose("Model", options), "q", "u", "i", "c")
        await see(None, "enter")
        assert "No match" in await see(Choose("Model", ["a"]), "z", "enter")
        await see(None, "escape")
        await see(Choose("Model", ["a"], allow_other=True), "z", "enter")
    assert answers == [True, False, "abc", "a\nb", None, "opus", "sonnet", None, "z"]


async def test_several_pasted_lines_all_reach_a_field_of_one_line():
    answers = []
    async with App().run_test() as pilot:
        await pilot.app.push_screen(Ask("Note", "Say"), answers.append)
        await pilot.pause()
        pilot.app.post_message(Paste("one\r\n\r\ntwo\x1b[2J\n"))
        await pilot.pause()
        await pilot.press("enter")
        await pilot.pause()
    assert answers == ["one two"]


async def test_a_name_that_starts_with_what_is_typed_comes_first():
    answers = []
    async with App().run_test() as pilot:
        await pilot.app.push_screen(Choose("Engine", ["claude_code", "codex"]), answers.append)
        await pilot.press(*"cod", "enter")
        await pilot.pause()
    assert answers == ["codex"]


async def test_every_option_of_a_long_list_can_be_reached():
    answers, names = [], [f"model{number:04}" for number in range(1500)]
    async with App().run_test() as pilot:
        for current, keys in ("model1400", ["down"]), (None, ["pagedown"] * 8), (None, [*"1499"]):
            await pilot.app.push_screen(Choose("Model", names, current=current), answers.append)
            await pilot.pause()
            page = pilot.app.screen.query_one(Picker).size.height
            await pilot.press(*keys, "enter")
            await pilot.pause()
    assert answers == ["model1401", names[8 * page], "model1499"]
