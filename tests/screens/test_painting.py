"""The cockpit paints little, and soon. What the terminal ends up with must still be the whole picture."""

import asyncio

import pytest
from textual._compositor import ChopsUpdate, Compositor, LayoutUpdate

from screens import store
from tests.screens.stage import busy_morning, talking
from widgets.textual_private import has_messages


def cells(strips):
    return [
        (letter, part.style.color, part.style.bgcolor)
        for strip in strips
        for part in strip
        for letter in part.text
    ]


async def painted(user):
    """Returns when no frame is owed, however long a busy machine takes."""
    async with asyncio.timeout(30):
        while user.app.screen._dirty_widgets or any(
            has_messages(each) or each._repaint_required or each._layout_required
            for each in user.app.screen.walk_children(with_self=True)
        ):
            await asyncio.sleep(0.01)


@pytest.mark.slow
async def test_the_frames_that_are_sent_add_up_to_what_textual_would_paint_afresh(cockpit, stage):
    stage.many_runs(40)
    busy_morning(stage)
    run, terminal = talking(stage), {}

    def display(screen, update):
        if isinstance(update, LayoutUpdate):
            terminal.update(enumerate(map(cells, update.strips)))
        elif isinstance(update, ChopsUpdate):
            for y, first, last in update.spans:
                for x, strip in update.chops[y].items():
                    if strip and x < last and x + strip.cell_length > first:
                        piece = cells([strip])[: last - x]
                        terminal[y][x : x + len(piece)] = piece

    async with cockpit(stage.project, (100, 24)) as user:
        user.app._display = display
        display(None, user.app.screen._compositor.render_full_update())  # what was sent until now
        for key in (*"3Ggjkl", "pageup", *"ma", "escape", *"]T13?", "escape"):
            run.emit("text", "builder", text=f"after {key}", is_new=True)
            await user.see(key)
            await painted(user)
            sent, screen = dict(terminal), user.app.screen
            for widget in screen.walk_children():
                widget.notify_style_update()
                widget.refresh()
            plain = Compositor()
            plain.reflow(screen, screen.size)
            afresh = plain.render_update(full=True, screen_stack=user.app._background_screens)
            assert sent == dict(enumerate(map(cells, afresh.strips))), key


async def test_a_live_runs_words_do_not_wait_for_a_poll(cockpit, stage, monkeypatch):
    monkeypatch.setattr(store, "POLL_SECONDS", 600)
    run = talking(stage)
    async with cockpit(stage.project, (100, 30)) as user:
        for words in "first words", "later words":
            await asyncio.sleep(0.1)
            run.emit("text", "builder", text=words, is_new=True)
            await user.wait_for(words)
