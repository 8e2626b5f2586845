"""One settled frame as text, for `imp tui --once` and for tests."""

from typing import Any

from textual.app import App
from textual.pilot import Pilot

from screens.store import Store
from widgets.textual_private import frame_strips


async def settle(pilot: Pilot[Any], store: Store) -> None:
    """Read and draw until the screen asks for nothing more: a list comes first, and then its run."""
    while True:
        wanted = store.wanted
        await store.refresh_now(tick=True)
        await pilot.pause()
        await pilot.pause(0)  # the first pause ends in a layout, and panels fill in once they know their size
        if wanted == store.wanted:
            return


def frame_text(app: App[Any]) -> str:
    return "\n".join(strip.text.rstrip() for strip in frame_strips(app))
