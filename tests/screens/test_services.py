from contextlib import nullcontext

import pytest

from imp_tui.services import ServicesApp
from runtime.project import Project
from runtime.setup.services import envfile
from runtime.setup.services.offer import Offer
from screens.frame import frame_text
from tests.screens.test_snapshots import sizes
from tests.support.vendors import key, make_app, vendors_in


async def test_tick_give_a_key_log_in_and_do_the_todo(tmp_path, monkeypatch):
    root, secret = make_app(tmp_path / "shop", "stripe", "resend"), key("re_", length=9)
    app = ServicesApp(Offer.of(Project(root)))
    monkeypatch.setattr(app, "suspend", nullcontext)  # there is no terminal to hand over

    async def press(*keys):
        await pilot.press(*keys)
        await app.workers.wait_for_complete()
        await pilot.pause()
        return frame_text(app)

    with vendors_in(tmp_path, monkeypatch) as vendors:
        vendors.set(failing=["npm"])
        async with app.run_test(size=(80, 24)) as pilot:
            assert "[ ] Dependency updates" in await press("enter") and vendors.cli.calls == []
            assert "is a live key" in await press("space", "down", "e", *"sk_live_Q", "enter")
            frame = await press("escape", "down", "e", *secret)
            assert "•" * len(secret) in frame and "Q7w" not in frame
            assert "Enter sets up Dependency updates, Resend." in await press("enter")
            assert not (root / ".env.local").exists()

            frame = await press("enter")
            assert (
                "1 to-do left" in frame and "✓ done" in frame and "Run `npm update --save` yourself" in frame
            )
            assert envfile.read(root) == {"RESEND_API_KEY": secret}
            vendors.set(failing=["gh"], calls=[])
            assert "to-do" not in await press("space", "enter")
            assert "The login failed" in await press("down", "down", "down", "C")
            assert vendors.cli.calls == [["npm", "update", "--save"], ["gh", "auth", "login"]]


@sizes
@pytest.mark.parametrize("scene", ["list", "keys"])
def test_screen(snap_compare, tmp_path, monkeypatch, scene, size):
    async def play(pilot):
        for keys in ([], ["space", "down"], ["e"] * (scene == "keys")):
            await pilot.press(*keys)
            await pilot.app.workers.wait_for_complete()
            await pilot.pause()

    app = ServicesApp(Offer.of(Project(make_app(tmp_path / "shop", "stripe", "resend"))))
    with vendors_in(tmp_path, monkeypatch):
        assert snap_compare(app, terminal_size=size, run_before=play)
