"""Hints name the user's own keys, and a key with Ctrl has one meaning among the text boxes."""

import ast
import re
from collections import defaultdict

import pytest
from textual.app import App

from imp_tui import keymap
from screens.composer import Composer
from tests.screens.test_keys import set_keys
from tests.support.tools import REPO
from widgets.dialogs import line_field, text_field
from widgets.hints import key_for, use_keymap
from widgets.search import Search

_SIGN = r"[b-zB-Z0-9#*/<>=$|+\[\]]"
SPELLED = re.compile(
    rf"""\b[Pp]ress\ [^{{]
    | \b(?i:ctrl|shift|alt)[+-]\w | (?<!\S)\^[a-z]\b | \bF\d+\b | [↑↓]
    | \b(Esc|esc|Enter|Space|Tab|PgUp|PgDn)\b
    | (^|[.;:,·]\ |\b(?:[Tt]hen|and|or)\ )({_SIGN}|[aAI](?=\ [a-z]+s\ (?!are)))\ (?:[a-z]+s|to|for)\b
    | `{_SIGN}`\ [a-z]+s\b
    | \b(with|use|hit|type)\ {_SIGN}[.,]""",
    re.VERBOSE,
)
# These name what is typed into a text, or count.
NO_KEYS = ("/ lists the commands", "3 tasks at a time", "is no key. Write it as in")


def sources():
    files = [*REPO.glob("screens/**/*.py"), *REPO.glob("widgets/**/*.py"), *REPO.glob("imp_tui/*.py")]
    return {str(file.relative_to(REPO)): ast.parse(file.read_text()) for file in files}


def calls(tree, *names):
    return [n for n in ast.walk(tree) if isinstance(n, ast.Call) and getattr(n.func, "id", "") in names]


def spelled_keys(tree):
    """Its strings that name a key, but for docstrings, styles and the bindings themselves."""
    silent = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for call in calls(tree, "Binding", "key_for"):
        silent |= {*call.args, *(each.value for each in call.keywords if each.arg == "key_display")}
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            silent |= set(node.values)
            found.append(
                "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in silent:
            found.append(node.value)
    sentences = [words for words in found if "{\n" not in words and words not in ("Enter", "Tab")]
    return [words for words in sentences if SPELLED.search(words) and not any(n in words for n in NO_KEYS)]


def test_no_sentence_spells_a_key_out_and_each_hint_names_a_real_one():
    trees, keys = sources(), {(binding.id, binding.key) for binding in keymap.declared()}
    assert {name: found for name, tree in trees.items() if (found := spelled_keys(tree))} == {}
    asked = [call for tree in trees.values() for call in calls(tree, "key_for")]
    assert len(asked) > 40 and {tuple(arg.value for arg in call.args) for call in asked} - keys == set()
    # One that is worked out as its module loads would miss the user's keys.
    functions = [
        n
        for tree in trees.values()
        for n in ast.walk(tree)
        if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    assert set(asked) == {call for function in functions for call in calls(function, "key_for")}


@pytest.mark.parametrize(
    "hint",
    [
        '"Press n to start."',
        'f"{name} waits. Press > to go on."',
        '"Esc goes back."',
        '"Save with Ctrl+S."',
        '"Try ^l"',
        '"No goal. R starts one."',
        'f"{n} more · G follows"',
        '"Stop it with s."',
        '"It runs. `s` stops it."',
    ],
)
def test_a_hint_that_spells_a_key_out_is_found(hint):
    assert spelled_keys(ast.parse(f"say({hint})"))


def test_keys_read_as_in_a_sentence():
    use_keymap({"a.b": "ctrl+n,down", "a.c": "?", "a.d": "f9"})
    named = [key_for(f"a.{name}", "escape") for name in "bcde"]
    use_keymap({})
    assert named == ["Ctrl+N", "?", "F9", "Esc"]


async def test_hints_follow_the_users_keys(cockpit, stage):
    set_keys("{run.new: ctrl+b, plan.add: f9, form.model: f11, dialog.cancel: f10, form.last_option: Y}")
    async with cockpit(stage.project) as user:
        assert "Press Ctrl+B  Start a run" in await user.see()
        await user.see("ctrl+b")
        assert "f10 Cancel" in await user.wait_for("Model  f11")
        assert "Press F9 to add one" in await user.see("f10", "2")
        assert "←→" not in await user.see("f9", "x", "tab")
        assert "Press F10 again" in await user.see("f10")


DONE = {"send", "start", "resume", "save", "keep", "line", "text", "take", "add", "yes"}
NO_TEXT_BOX = ("panel.", "permit.", "preview.", "suite.", "app.quit")
# Released as Chat's keys, they stay as second keys that no hint shows.
SECOND_KEYS = {"chat.model": "f2", "chat.thinking": "f3", "chat.rename": "f5", "chat.answer": "f8"}


def test_a_ctrl_key_means_one_thing_in_every_text_box():
    meanings, first = defaultdict(set), {}
    for binding in keymap.declared():
        first.setdefault(binding.id, binding.key)
        verb = binding.id.partition(".")[2]
        if "ctrl+" in binding.key and not binding.id.startswith((*NO_TEXT_BOX, *SECOND_KEYS)):
            meanings[binding.key].add("done" if verb in DONE else binding.id)
    assert meanings["ctrl+s"] == {"done"} and all(len(each) == 1 for each in meanings.values()), meanings
    assert {name: first[name] for name in SECOND_KEYS} == SECOND_KEYS
    editing = {key for box in (line_field(), text_field()) for key, each in box._bindings if not each.id}
    assert "ctrl+w" in editing and not editing & meanings.keys()


@pytest.mark.slow
async def test_the_editing_keys_do_the_same_in_every_text_box(stage):
    keys = [*"a b c", "ctrl+backspace", "ctrl+w", "d", "ctrl+a", "e", "ctrl+k", "f", "ctrl+e", "ctrl+j", "g"]
    async with App().run_test() as pilot:
        search, typed = Search("", pilot.app.screen), []
        for box in (line_field(), search, text_field(), Composer(stage.project)):
            await pilot.app.mount(box)
            box.display = True
            pilot.app.screen.set_focus(box)
            await pilot.press(*keys)
            typed.append(box.text if hasattr(box, "text") else box.value)
    assert typed == ["efg", "efg", "ef\ng", "ef\ng"]
