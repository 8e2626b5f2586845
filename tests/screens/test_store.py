import pytest

from runtime.trace import queries
from runtime.trace.attempts import attempts
from runtime.trace.feed import Feed
from screens.sources.listing import Window
from screens.store import Store
from tests.screens.stage import busy_morning


@pytest.fixture
async def feed(stage):
    feed = Feed(stage.project.db)
    yield feed
    await feed.close()


async def test_the_feed_follows_a_file_from_before_it_exists(feed, stage):
    assert await feed.read(queries.runs()) == []
    stage.project.data.mkdir()
    stage.project.db.touch()
    await feed.poll()
    assert await feed.poll() == "same"
    run = stage.run("run1", "Add")
    assert await feed.poll() != "same"
    assert await feed.read(queries.run_ids()) == ["run1"]
    run.call("read: a.py")
    assert [await feed.poll(), await feed.poll()] == ["written", "same"]


async def test_a_checkpoint_is_no_replacement(feed, stage):
    run = stage.run("run1", "Add")
    await feed.poll()
    run.call("read: a.py")
    stage.edit("PRAGMA wal_checkpoint(TRUNCATE)")
    assert await feed.poll() == "written"


async def test_a_poll_reads_only_what_is_new(stage, monkeypatch):
    stage.many_runs(500)
    live = busy_morning(stage)
    read, asked = Feed.read, []

    async def spy(feed, query):
        result = await read(feed, query)
        asked.append((query.__name__, result))
        return result

    store = Store(stage.project)
    store.want_runs(Window.around("", range(40)), live.id)
    await store.refresh_now()
    monkeypatch.setattr(Feed, "read", spy)
    try:
        await store.refresh_now()
        assert {name for name, _ in asked} <= {"data_version", "live_runs"}
        live.start_call("bash: ls")
        await store.refresh_now()
    finally:
        await store.close()
    assert {name for name, _ in asked} == {"data_version", "runs_heard_from", "live_runs", "events"}
    assert {event["name"] for name, rows in asked if name == "events" for event in rows} == {"bash: ls"}
    assert store.detail.progress.doing == "bash: ls"


async def test_coming_back_to_a_run_reads_only_what_it_missed(stage, monkeypatch):
    run = stage.run("run1", "Add").agent("build").call("read: early.py")
    store, read, events = Store(stage.project), Feed.read, []

    async def spy(feed, query):
        result = await read(feed, query)
        events.extend(result if query.__name__ == "events" else [])
        return result

    for run_id in ("run1", None):
        store.want_runs(None, run_id)
        await store.refresh_now()
    run.call("read: late.py").end()
    await store.refresh_now()
    monkeypatch.setattr(Feed, "read", spy)
    store.want_runs(None, "run1")
    await store.refresh_now()
    await store.close()
    shown = " ".join(line.text for line in store.detail.events)
    assert "early.py" in shown and "late.py" in shown and store.detail.progress.run["status"] == "success"
    assert [event["name"] for event in events if event["type"] == "tool_call"] == ["read: late.py"]


async def test_a_trace_from_before_an_index_reads_the_same_and_gains_it_with_the_next_run(feed, stage):
    stage.run("first", "Add", task=1).end("attempt_cap")
    stage.run("other", "Ask").end()
    stage.run("again", "Add", task=1).end()
    stage.edit("DROP INDEX idx_events_task")
    assert await feed.read(attempts()) == ({"first": "again"}, {"again": 2})
    stage.run("later", "More").end()
    assert await feed.read(attempts()) == ({"first": "again"}, {"again": 2})
    stage.edit("DROP INDEX idx_events_task")  # it fails if there is none
