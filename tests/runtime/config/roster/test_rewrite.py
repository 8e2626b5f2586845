"""Edits of YAML text: exact bytes for each way of writing, then any edit of any roster."""

import copy
import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from runtime.base.errors import ImpError
from runtime.base.yamlfile import YamlFile
from runtime.config.roster.rewrite import insert, remove, set_value, swap


def edited(text, edit, location, *more):
    steps = [int(step) if step.isdigit() else step for step in location.split(".")]
    return edit(YamlFile(Path(), "r.yaml", text), steps, *more).text


CASES = [
    # Values
    ("a:   x   # why\nb: 1", (set_value, "a", "y z"), "a:   y z   # why\nb: 1"),
    ("a: 'x'\n", (set_value, "a", "it's"), "a: 'it''s'\n"),
    ('a: {  b : "x",c: 1 }', (set_value, "a.b", "y"), 'a: {  b : "y",c: 1 }'),
    ("a: x\n", (set_value, "a", "no"), 'a: "no"\n'),
    ("a: x\n", (set_value, "a", "#1: é\n\x1b\u2028"), 'a: "#1: é\\n\\u001b\\u2028"\n'),
    ("a: # none\nb:\n", (set_value, "a", "x"), "a: x # none\nb:\n"),
    ("a: >\n  long\n  text\n\nb: 1\n", (set_value, "a", "x"), "a: x\n\nb: 1\n"),
    # Keys
    (
        "a:\n    b: 1 # c\n      # d\n# e\n",
        (set_value, "a.f", 2),
        "a:\n    b: 1 # c\n      # d\n    f: 2\n# e\n",
    ),
    ("a: 1\nc: 3\n", (set_value, "b", 2, ["a"]), "a: 1\nb: 2\nc: 3\n"),
    (
        "a: 1\n\nb: 2\n# end",
        (set_value, "checks.test", "make"),
        "a: 1\n\nb: 2\n\nchecks:\n  test: make\n# end",
    ),
    ("# only this", (set_value, "checks.test", "make"), "# only this\nchecks:\n  test: make\n"),
    ("checks: # c\n", (set_value, "checks.test", "make"), "checks: # c\n  test: make\n"),
    ("a: 1\nb: 2 # stays\nc: 3\n", (set_value, "b", None), "a: 1\n# stays\nc: 3\n"),
    ("a:\n- b: 1\n  c: 2\n", (set_value, "a.0.b", None), "a:\n- c: 2\n"),
    ("a: { b: 1, c: 2 }", (set_value, "a.c", None), "a: { b: 1 }"),
    ("a: 1", (set_value, "b.c", None), "a: 1"),
    # Lists
    ("a:\n- x # 1\n- w # 2\n- z\n", (set_value, "a", ["w", "z", "*"]), 'a:\n- w # 2\n- z\n- "*"\n'),
    ("a: # c\n  - x\nb: 1\n", (remove, "a", 0), "a: [] # c\nb: 1\n"),
    (
        "a: [] # c\n",
        (insert, "a", {"name": "x", "f": [{"m": 1}]}),
        "a: # c\n  - name: x\n    f:\n      - { m: 1 }\n",
    ),
    ("a:\n  - { m: 1 }\n  # b\nb: 1", (insert, "a", {"m": 2}), "a:\n  - { m: 1 }\n  - { m: 2 }\n  # b\nb: 1"),
    ("a:\n- x: 1\n\n# c\n- x: 2\n\n- x: 3\n", (remove, "a", 2), "a:\n- x: 1\n\n# c\n- x: 2\n"),
    ("a:\n  # 1\n  - x # 2\n  - y: 1\n    z: 2", (swap, "a", 0), "a:\n  - y: 1\n    z: 2\n  # 1\n  - x # 2"),
    ("a: [\n  x # 1\n]", (insert, "a", "y"), "a: [\n  x, # 1\n  y\n]"),
    ('{\n "a": [\n  1,\n  2\n ]\n}', (remove, "a", 1), '{\n "a": [\n  1\n ]\n}'),
    ('{"a":1}', (set_value, "b.c", ["x"]), '{"a":1, "b": { "c": ["x"] }}'),
    # Anchors
    ("a: &m x\nb: *m\nc: *m\n", (set_value, "b", "y"), "a: &m x\nb: y\nc: *m\n"),
    ("a: &m x # c\nb: *m\n", (set_value, "a", "y"), "a: &m y # c\nb: x\n"),
    ("a: &m\n  k: 1\nb:\n  <<: *m\n", (set_value, "a.k", 2), "a: &m\n  k: 2\nb:\n  <<: *m\n  k: 1\n"),
    ("a: &m {k: 1}\nb: {<<: *m}\n", (set_value, "a.j", 2), "a: &m {k: 1, j: 2}\nb: {<<: *m, j: null}\n"),
    ("a: &m {k: 1}\nb: *m\n", (set_value, "b.k", 2), "a: &m {k: 1}\nb: { <<: *m, k: 2 }\n"),
    ("a: &m {k: 1}\nb: {<<: *m, k: 2}\n", (set_value, "b.k", None), "a: &m {k: 1}\nb: {<<: *m, k: null}\n"),
    ("a: &m [x, z]\nb: *m\n", (remove, "b", 0), "a: &m [x, z]\nb: [z]\n"),
    ("a:\n- &m {k: 1}\n- <<: *m\n", (remove, "a", 0), "a:\n- <<: { k: 1 }\n"),
]


@pytest.mark.parametrize(("before", "edit", "after"), CASES, ids=[repr(case[0])[:40] for case in CASES])
def test_only_the_edited_bytes_change(before, edit, after):
    assert edited(before, *edit) == after
    if "\n" in before:
        assert edited(before.replace("\n", "\r\n"), *edit) == after.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "location", "problem"),
    [
        ("a: 1\nb: x", "b.c", r"r.yaml:2: b.c: the file has no such place"),
        ("a: [1]", "a.3", r"r.yaml:1: a\[3\]: the file has no such place"),
        ("a: 1\nb: !!binary eA==", "b", r"r.yaml:2: b: imp cannot change this .* by hand"),
    ],
)
def test_what_cannot_be_done_safely_is_refused(text, location, problem):
    with pytest.raises(ImpError, match=problem):
        edited(text, set_value, location, "y")


WORDS = ["opus", "a/b-1.5", "two words", "**/*.md", "it's", "é 漢", "no", "1.5", "a: b", "x, y", "#fff", ""]
KEYS = ["model", "effort", "purpose", "writes", "fallbacks", "prompts"]


def some_value(rng, key):
    if key == "writes":
        return rng.choices(WORDS, k=rng.randrange(4))
    if key == "fallbacks":
        return [some_map(rng, KEYS[:2]) for _ in range(rng.randrange(4))]
    return some_map(rng, KEYS[:3]) if key == "prompts" else rng.choice(WORDS)


def some_map(rng, keys):
    return {key: some_value(rng, key) for key in rng.sample(keys, rng.randint(1, len(keys)))}


class Author:
    """Writes data in a mixture of styles. With `shares`, some values become anchors, aliases and merges."""

    def __init__(self, rng, shares):
        self.rng, self.shares, self.anchors, self.notes = rng, shares, [], 0

    def note(self, form=" # note %d"):
        self.notes += 1
        return form % self.notes if self.rng.random() < 0.3 else ""

    def alias(self, key):
        known = [name for name, of in self.anchors if of == key]
        return f"*{self.rng.choice(known)}" if known and self.rng.random() < 0.4 else None

    def anchored(self, key, text):
        if not (self.shares and self.rng.random() < 0.4):
            return text
        self.anchors.append((f"k{len(self.anchors)}", key))
        return f"&{self.anchors[-1][0]}" + " " * (not text[0].isspace()) + text

    def flow(self, value, pad):
        if isinstance(value, str):
            styles = [json.dumps(value, ensure_ascii=False), "'" + value.replace("'", "''") + "'"]
            return self.rng.choice(styles + [value] * 3 * (value in WORDS[:3]))
        if isinstance(value, dict):
            ends, parts = "{}", [f"{key}: {self.flow(item, pad)}" for key, item in value.items()]
        else:
            ends, parts = "[]", [self.flow(item, pad) for item in value]
        if parts and self.rng.random() < 0.25:
            commas = [*"," * (len(parts) - 1), self.rng.choice([",", ""])]
            lines = (
                f"\n{pad}   {part}{comma}{self.note()}" for part, comma in zip(parts, commas, strict=True)
            )
            return f"{ends[0]}{''.join(lines)}\n{pad} {ends[1]}"
        space = self.rng.choice(["", " "])
        return ends[0] + space + f",{space} ".join(parts) + space + ends[1]

    def value(self, key, value, pad, is_item=False):
        """What follows a colon or a dash."""
        if alias := self.alias(key):
            return f" {alias}{self.note()}"
        if value in WORDS[:3] and self.rng.random() < 0.1:
            return f" >-\n{pad}  {value}"
        if isinstance(value, str) or not value or self.rng.random() < 0.3:
            return f" {self.anchored(key, self.flow(value, pad))}{self.note()}"
        may_hang = isinstance(value, list) and not is_item
        inner = pad + " " * (2 if is_item else self.rng.choice([2, 4] + [0] * may_hang))
        if isinstance(value, list):
            lines = [f"-{self.value(key + '[]', item, inner, True)}" for item in value]
        else:
            lines = [f"<<: {merged}"] if (merged := self.alias(key)) else []
            lines += [f"{name}:{self.value(name, item, inner)}" for name, item in value.items()]
        gaps = [self.rng.choice(["", "", "\n"]) + self.note(f"\n{inner}# note %d") for _ in lines]
        body = "".join(f"{gap}\n{inner}{line}" for gap, line in zip(gaps, lines, strict=True))
        if is_item and not gaps[0] and self.rng.random() < 0.7:
            return body.removeprefix(f"\n{pad} ")
        text = self.anchored(key, self.note() + body)
        return " " * text.startswith("&") + text


def read(text):
    """By the plain loader, with aliases written out and null as absent."""
    yaml = YAML(typ="safe", pure=True)
    return json.loads(
        json.dumps(yaml.load(text)), object_hook=lambda m: {k: m[k] for k in m if m[k] is not None}
    )


def some_edit(rng, data):
    """An edit of one agent, made on `data` too. Also says whether it may take comments with it."""
    location, place = ["agents"], data["agents"]
    while place and rng.random() < 0.8:
        step = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
        if not isinstance(place[step], str):
            location, place = [*location, step], place[step]
    if isinstance(place, dict):
        key = rng.choice(KEYS)
        value, old = rng.choice([None, some_value(rng, key), some_value(rng, key)]), place.pop(key, "")
        place.update({} if value is None else {key: copy.deepcopy(value)})
        return (set_value, [*location, key], value), not isinstance(old, str)
    kind = rng.choice([insert, *[remove] * (len(place) > 0), *[swap] * (len(place) > 1)])
    if kind is insert:
        place.append(rng.choice(WORDS) if location[-1] == "writes" else some_map(rng, KEYS))
        return (insert, location, copy.deepcopy(place[-1])), False
    index = rng.randrange(len(place) - (kind is swap))
    place[index : index + 1 + (kind is swap)] = [place[index + 1], place[index]] if kind is swap else []
    return (kind, location, index), kind is remove


def check_an_edit(seed):
    rng = random.Random(seed)
    agents = [some_map(rng, KEYS) for _ in range(rng.randint(1, 3))]
    style, newline = rng.choice(["plain", "plain", "shared", "shared", "json"]), rng.choice(["\n", "\r\n"])
    if style == "json":
        head, tail = '{"first": 1,\n "agents":', ',\n "last": 2}\n'
        body = json.dumps(agents, indent=rng.choice([None, 1, "  "]))
    else:
        head, tail = (
            "# top\n---\nfirst:   'a'  # kept\nagents:",
            rng.choice(["\n\n# end\nlast: [ 1,2 ]\n", "\n", ""]),
        )
        body = Author(rng, style == "shared").value("agents", agents, "")
    head, body, tail = (part.replace("\n", newline) for part in (head, body, tail))
    before = head + body + tail
    wanted = read(before)
    (edit, location, argument), drops_notes = some_edit(rng, wanted)
    old = YamlFile(Path(), "r.yaml", before)
    after = edit(old, location, argument).text

    assert read(after) == wanted
    assert after.startswith(head) and after.endswith(tail)
    assert set(re.findall("\r?\n", after)) == {newline}
    if style == "json":
        assert json.loads(after) == wanted
    if not drops_notes:
        assert sorted(re.findall(r"# note \d+", after)) == sorted(re.findall(r"# note \d+", before))
    if style != "shared" and len(location) > 1:
        # Nothing moves outside the agent's own text.
        entries = old.root.find("agents")[1].children
        later = entries[location[1] + 1 :]
        assert after.startswith(before[: entries[location[1]].start].rstrip())
        assert not later or after.endswith(before[later[0].start :])


@settings(max_examples=120)
@given(st.integers(0, 2**32))
def test_an_edit_changes_nothing_else(seed):
    check_an_edit(seed)


@given(st.text(), st.sampled_from(["x", "'x'", '"x"']), st.sampled_from(["a: %s # c\nb: 1", "{a: %s, b: 1}"]))
def test_any_text_is_read_back_as_it_was_given(value, old, form):
    after = edited(form % old, set_value, "a", value)
    assert read(after) == {"a": value, "b": 1}
    assert after.startswith(form.partition("%s")[0]) and after.endswith(form.partition("%s")[2])
