"""Keys that arrive in one burst, as they do over a slow line, do what they would do one by one."""

import asyncio

import pytest
from textual.events import Key, Paste
from textual.keys import _character_to_key

from screens import typeahead
from screens.runs import Runs
from tests.support.project import wait_for


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(typeahead, "PATIENCE", 60)


def burst(user, typed):
    for character in typed:
        user.app.post_message(Key("enter" if character == "\r" else _character_to_key(character), character))


async def test_letters_go_to_the_field_that_the_key_before_them_opens(cockpit, repo):
    async with cockpit(repo.project) as user:
        burst(user, "nDebug q")
        user.app.post_message(Paste("uickly"))
        await user.wait_for("Debug quickly")


async def test_a_key_acts_on_the_run_that_the_keys_before_it_lead_to(cockpit, stage):
    stage.many_runs(3)
    stage.edit("UPDATE sessions SET status = 'fail', outcome = 'stopped_by_request'")
    stage.edit("UPDATE sessions SET outcome = 'failed' WHERE fda_id = 'r00000'")
    async with cockpit(stage.project) as user:
        for typed, run_id in (("jD", "r00002"), ("3jjD", "r00000"), ("1/number r00001\rD", "r00001")):
            burst(user, typed)
            assert f"Discard {run_id}" in await user.wait_for("Drop this run's work")
            await user.see("escape")


async def test_a_screen_that_never_comes_to_rest_can_be_left(cockpit, stage, monkeypatch):
    async with cockpit(stage.project, tab="runs") as user:
        monkeypatch.setattr(Runs, "is_behind", True)
        monkeypatch.setattr(typeahead, "PATIENCE", 0)
        burst(user, "1")
        await asyncio.to_thread(wait_for, lambda: user.app.current_mode.startswith("home "))


@pytest.mark.slow
async def test_keys_wait_for_a_run_that_was_just_started_and_for_a_dialog_of_its_review(cockpit, repo):
    repo.roster(checks={"test": "true"}, landing={"mode": "review"})
    repo.commit().agent(build="echo one > one.txt")
    repo.run(outcome="not_landed")
    repo.agent(build="echo two > two.txt")
    async with cockpit(repo.project) as user:
        burst(user, "nAdd two\r")
        await user.wait_for("Needs you (2)")
        burst(user, "d")
        await user.wait_for("two.txt")
        burst(user, "Ly")
        await asyncio.to_thread(wait_for, (repo.root / "two.txt").exists)
