"""`catalog.json` as values. A stack maps layers to choices: an option's id, a word below, or free text.

A sign is a dependency (`npm:next`, `py:django`, `cargo:axum`, `go:MODULE`) or a file (`file:vercel.json`).
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from runtime.plan import words

LATER, NONE, UNSEEN = "later", "none", "unseen"  # unseen: an existing project shows no sign of this layer
FREE = "other:"  # the start of free text
REST = "other"  # the row for all that is no layer. It takes any text, and lists every match.
WORDS = {LATER: "decide later", NONE: "not used", UNSEEN: "none found"}

Stack = Mapping[str, str]


class Layer(NamedTuple):
    label: str
    about: str
    aliases: list[str] = []
    options: list[str] = []
    recommended: str = ""
    others: dict[str, list[str]] = {}  # the signs of what is only recognised. The first match wins.


class Skills(NamedTuple):
    source: str
    names: list[str] = []  # empty: all that the source has


class Cli(NamedTuple):
    program: str
    install: list[str] = []  # empty: the project's own dependency brings it


class Technology(NamedTuple):
    label: str
    about: str
    docs: str
    aliases: list[str] = []
    signs: list[str] = []
    env: list[str] = []
    skills: Skills | None = None
    cli: Cli | None = None
    mcp: dict[str, str | list[str]] = {}


class Rule(NamedTuple):
    """In their order: `layer` becomes `becomes` when `because` holds, or when `unless` does not."""

    layer: str
    why: str
    choice: str = ""  # the only one that the rule is about
    because: tuple[str, str] | None = None
    unless: tuple[str, str] | None = None
    becomes: str = LATER


def _technology(skills: Any = None, cli: Any = None, **rest: Any) -> Technology:
    return Technology(skills=skills and Skills(**skills), cli=cli and Cli(**cli), **rest)


def _rule(because: Any = None, unless: Any = None, **rest: Any) -> Rule:
    return Rule(because=because and tuple(because), unless=unless and tuple(unless), **rest)


_CATALOG = json.loads(Path(__file__).with_suffix(".json").read_bytes())
LAYERS = {name: Layer(**entry) for name, entry in _CATALOG["layers"].items()}
TECHNOLOGIES = {name: _technology(**entry) for name, entry in _CATALOG["technologies"].items()}
RULES = [_rule(**entry) for entry in _CATALOG["rules"]]
RECOMMENDED = {name: layer.recommended for name, layer in LAYERS.items() if layer.recommended}


def layer_named(name: str) -> str | None:
    key = words.key(name)
    return next((each for each, layer in LAYERS.items() if key in (each, *layer.aliases)), None)


def option_named(layer: str, name: str) -> str | None:
    """By its id, its label or an alias, in any case."""
    spellings = {LATER: ["depois", WORDS[LATER]], NONE: ["nenhum", WORDS[NONE]]}
    spellings |= {
        each: [TECHNOLOGIES[each].label, *TECHNOLOGIES[each].aliases] for each in LAYERS[layer].options
    }
    key = words.key(name)
    return next((each for each, others in spellings.items() if key in map(words.key, (each, *others))), None)


def label_of(choice: str) -> str:
    return TECHNOLOGIES[choice].label if choice in TECHNOLOGIES else WORDS.get(choice, choice[len(FREE) :])


def technologies_of(stack: Stack) -> dict[str, Technology]:
    """Each once, in the order of the layers."""
    return {stack[layer]: TECHNOLOGIES[stack[layer]] for layer in LAYERS if stack.get(layer) in TECHNOLOGIES}
