import asyncio

import pytest

from runtime.cluster import control
from runtime.cluster.status import Member, Status, read_status
from screens.cluster import _lines
from tests.support.project import wait_for


@pytest.mark.slow
async def test_the_palette_starts_and_stops_the_scheduler(cockpit, stage):
    async with cockpit(stage.project) as user:
        await user.see("ctrl+p", *"clus")
        await user.wait_for("Cluster: start it")
        await user.see("enter")
        await user.wait_for("At which address")
        await user.see(":", "enter")
        await user.wait_for("is no address")
        try:
            await user.see("0", "enter")
            screen = await user.wait_for("To add a worker")
            assert f"imp cluster join {read_status().address}" in screen
            assert "Stop the scheduler?" in await user.see("S")
            await user.see("n")
            assert read_status()
            await user.see("S", "y")
            await asyncio.to_thread(wait_for, lambda: not read_status())
        finally:
            if read_status():
                control.stop()


def test_other_machines_are_told_how_to_get_the_key():
    said = str(_lines(Status("10.0.0.5:8786", 30, 1, 1, [Member("ada", "", 2, ["2c40e77a"])])))
    assert all(each in said for each in ("mkdir -p", "key.pem", "join 10.0.0.5:8786", "ada: 1 of 2 slots"))
