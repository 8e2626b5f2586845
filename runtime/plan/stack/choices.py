"""Choices as people type them, and the rules between layers."""

import re
from typing import NamedTuple

from runtime.base.errors import UsageError
from runtime.plan.stack.catalog import (
    FREE,
    LATER,
    LAYERS,
    NONE,
    REST,
    RULES,
    UNSEEN,
    Stack,
    label_of,
    layer_named,
    option_named,
)

LONGEST_TEXT = 120


class Settled(NamedTuple):
    stack: dict[str, str]
    overridden: dict[str, str]  # by layer, a sentence about the choice that a rule replaced


def parse(pairs: str) -> dict[str, str]:
    """`backend=hono,db=neon`. A comma ends a value only before another pair, so free text may hold one."""
    chosen: dict[str, str] = {}
    for pair in re.split(r",(?=[^,=]*=)", pairs.strip(", ")):
        name, _, value = (part.strip() for part in pair.partition("="))
        if not (layer := layer_named(name)):
            raise UsageError(f"--stack: there is no layer `{name}`. The layers are {', '.join(LAYERS)}.")
        choice = _choice(layer, value)
        if chosen.setdefault(layer, choice) != choice:
            raise UsageError(f"--stack gives {layer} two values. Give one.")
    return chosen


def spell(chosen: Stack) -> str:
    """What `parse` reads back."""
    return ",".join(f"{layer}={chosen[layer]}" for layer in LAYERS if layer in chosen)


def free_text(layer: str, text: str) -> str:
    """The choice for what someone typed. It goes into a table's cell and into `--stack`."""
    text = " ".join(text.split()).strip(", ")
    if (
        not re.search(r"[^\W_]", text)
        or len(text) > LONGEST_TEXT
        or not text.isprintable()
        or set(text) & set("|=<>")
    ):
        raise UsageError(f"Name the {layer} in up to {LONGEST_TEXT} characters, without any of | = < >.")
    return option_named(layer, text) or FREE + text


def settle(base: Stack, chosen: Stack) -> Settled:
    """`base` is what the project has. That is a fact, so a rule applies only where something was chosen."""
    stack, overridden = {**base, **chosen}, {}
    touched = {layer for layer in chosen if chosen[layer] != base.get(layer)}
    for rule in RULES:
        other, value = rule.because or rule.unless or ("", "")
        now = stack.get(rule.layer, LATER)
        holds = (stack.get(other) == value) == bool(rule.because)
        if value == LATER and other not in touched:
            continue  # a layer that has been open all along holds up no other
        if holds and rule.choice in ("", now) and now != rule.becomes and touched & {other, rule.layer}:
            if now not in (LATER, UNSEEN):
                overridden[rule.layer] = (
                    f'{LAYERS[rule.layer].label}: "{label_of(now)}" became "{label_of(rule.becomes)}", '
                    f"since {rule.why}."
                )
            stack[rule.layer] = rule.becomes
            touched.add(rule.layer)
    return Settled(stack, overridden)


def open_layers(stack: Stack) -> list[str]:
    return [layer for layer in LAYERS if layer != REST and stack.get(layer, LATER) == LATER]


def _choice(layer: str, value: str) -> str:
    if value.lower().startswith(FREE):
        return free_text(layer, value[len(FREE) :])
    if layer == REST:
        return free_text(layer, value)
    if option := option_named(layer, value):
        return option
    known = ", ".join([*LAYERS[layer].options, NONE, LATER])
    raise UsageError(
        f"--stack: {layer} has no option `{value}`. It has {known}. For another, write {layer}={FREE}NAME."
    )
