import re
from collections import defaultdict

import pytest
from textual.keys import key_to_character

from imp_tui import keymap
from runtime.config.machine import machine_file
from screens.help import grouped_keys
from tests.screens.stage import busy_morning

# An id ends in its verb. These are other words for the same.
SAME = {
    "add": "add_fallback",
    "again": "probe redo resume run continue",
    "close": "quit drop",
    "comment": "send_back",
    "delete": "discard remove forget",
    "edit": "keys message",
    "land": "commit",
    "last_view": "last last_audit",
    "next_view": "next next_audit",
    "new": "start promote",
    "open": "open_run session options prompt_file",
    "set_up": "provider log_in",
    "suite": "try",
    "transcripts": "review",
    "undo": "rewind",
    "write": "note",
}
MEANINGS = {word: verb for verb, words in SAME.items() for word in words.split()}
# The same key takes back what it did, or does it once more.
REPEATS = {"help.close", "suite.again", "wizard.review"}
# While a question is open, or among matches.
BORROWS = re.compile(r".*\.(yes|no|next_match|last_match)|review\.(next|previous)")
MOVES = set("hjkl")  # they stand for the arrows


def test_a_letter_or_a_sign_means_one_thing_everywhere():
    meanings, bindings = defaultdict(set), keymap.declared()
    for binding in bindings:
        key, verb = key_to_character(binding.key), binding.id.partition(".")[2]
        if key and key.strip() and key.isprintable() and key not in MOVES:
            if BORROWS.fullmatch(binding.id):
                assert key in "ynN"
            elif binding.id not in REPEATS:
                meanings[key].add(MEANINGS.get(verb, verb))
    assert len(meanings) > 50 and meanings["f"] == {"filter"}
    assert {key: verbs for key, verbs in meanings.items() if len(verbs) > 1} == {}
    keys = {(binding.id, binding.key) for binding in bindings}
    arrows = dict(zip("hjkl", ("left", "down", "up", "right"), strict=True))
    assert [name for name, key in keys if key in MOVES and (name, arrows[key]) not in keys] == []


async def test_the_help_is_grouped_and_says_what_does_not_apply(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project, (80, 60), tab="runs") as user:
        groups = {title: dict(keys) for title, keys in grouped_keys(user.app).items()}
        assert "f" in groups["Here"] and "s" in groups["Runs"] and "Z" in groups["Everywhere"]
        assert "L" not in groups["Runs"] and "still running" in groups["Not now"]["L"]
        screen = await user.see("question_mark")
        assert screen.index("Here") < screen.index("Stop:") < screen.index("Not now") < screen.index("Land.")


def set_keys(keys):
    machine_file().parent.mkdir(parents=True)
    machine_file().write_text(f"keys: {keys}\n")


async def warnings(user):
    for worker in [worker for worker in user.app.workers if worker.name == "_check_keys"]:
        await worker.wait()
    await user.see()
    return "".join(each.message for each in user.app._notifications)


async def test_keys_are_remapped_in_the_settings(cockpit, stage):
    set_keys("{run.stop: ['%', F9], app.runs: 9}")
    busy_morning(stage)
    async with cockpit(stage.project) as user:
        assert await warnings(user) == ""
        screen = await user.see("s", "3")
        assert "% Stop" in screen and "[1 Home]" in screen and "After this phase" not in screen
        assert re.search(r"% f9 +Stop", await user.see("question_mark"))
        await user.see("escape", "9", "f9", "enter")
        await user.wait_for("[3 Runs]")
        for worker in list(user.app.workers):
            if worker.node is not user.app:
                await worker.wait()
    assert (stage.project.sessions / "f63b1d28/stop").exists()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("{run.stpo: Q}", "Did you mean `run.stop`?"),
        ("{run.stop: strg+x}", "is no key"),
        ("{run.stop: L}", "is also `run.land`"),
        ("{run.stop: }", "The usual keys apply."),
    ],
)
async def test_a_mistake_in_the_keys_is_named(cockpit, stage, keys, words):
    set_keys(keys)
    async with cockpit(stage.project) as user:
        assert words in await warnings(user)
