"""`catalog.toml` as values. A stack maps layers to choices: an option's id, a word below, or free text."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files

from pydantic import BaseModel, ConfigDict

from runtime.plan import words

LATER, NONE, UNSEEN = "later", "none", "unseen"  # unseen: an existing project shows no sign of this layer
FREE = "other:"  # the start of free text
REST = "other"  # the row for all that is no layer
WORDS = {LATER: "decide later", NONE: "not used", UNSEEN: "none found"}

Stack = Mapping[str, str]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Layer(Entry):
    label: str
    about: str
    aliases: list[str] = []
    options: list[str] = []
    recommended: str = ""
    others: dict[str, list[str]] = {}


class Skills(Entry):
    source: str
    names: list[str] = []  # empty: all that the source has


class Cli(Entry):
    program: str
    install: list[str] = []  # empty: the project's own dependency brings it


class Technology(Entry):
    label: str
    about: str
    docs: str
    aliases: list[str] = []
    signs: list[str] = []
    env: list[str] = []
    skills: Skills | None = None
    cli: Cli | None = None
    mcp: dict[str, str | list[str]] = {}


class Rule(Entry):
    layer: str
    choice: str = ""
    because: tuple[str, str] | None = None
    unless: tuple[str, str] | None = None
    becomes: str = LATER
    why: str


class Catalog(Entry):
    layers: dict[str, Layer]
    technologies: dict[str, Technology]
    rules: list[Rule]


_CATALOG = Catalog.model_validate(tomllib.loads((files(__package__) / "catalog.toml").read_text("utf-8")))
LAYERS, TECHNOLOGIES, RULES = _CATALOG.layers, _CATALOG.technologies, _CATALOG.rules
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
