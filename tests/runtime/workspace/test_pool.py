import asyncio

from runtime.base.locks import Lock
from runtime.base.waiting import wait_for
from runtime.workspace.pool import pool_lock, slots, take_slot


async def test_the_pool_grows_and_no_two_workspaces_of_any_project_share_ports(tmp_path):
    taken = [await take_slot(tmp_path / name) for name in "ab" for _ in range(60)]
    assert [slot.number for slot in slots(tmp_path / "a")] == list(range(1, 61))
    assert len({slot.ports for slot in taken}) == 120
    taken.append(await take_slot(tmp_path / "a"))  # with no ports left, it still does not wait
    for slot in taken:
        slot.release()
    (again := await take_slot(tmp_path / "a", used=7)).release()
    assert (again.number, again.ports) == (7, taken[6].ports)


async def test_a_run_whose_agent_is_at_work_gets_a_second_workspace_once_gc_has_ended(tmp_path):
    own = await take_slot(tmp_path)
    own.contents.unsaved_by = "run"
    own.save()
    collecting = Lock(pool_lock(tmp_path))
    assert collecting.take()
    taking = asyncio.create_task(take_slot(tmp_path, own.number, "run"))
    assert not (await asyncio.wait([taking], timeout=0.1))[0]
    collecting.release()
    (second := await wait_for(taking, 30)).release()
    own.release()
    assert second.number == 2
