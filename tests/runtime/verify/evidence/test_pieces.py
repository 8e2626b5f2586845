"""What a change is taken apart into, and how each piece is spoiled."""

import random
import re
import textwrap

import pytest

from runtime.base import source
from runtime.verify.evidence import mutants, pieces

# A function in each language. `§` is where a statement can be added, and `¶` a declaration.
FRAMES = {
    "py": "¶\ndef f(a, b):\n    §\n    return a + b\n",
    "js": "¶\nfunction f(a, b) {\n    §\n    return a + b;\n}\n",
    "ts": "¶\nfunction f(a: number, b: number) {\n    §\n    return a + b;\n}\n",
    "go": "package p\n¶\nfunc f(a, b int) int {\n    §\n    return a + b\n}\n",
    "rs": "¶\nfn f(a: i32, b: i32) -> i32 {\n    §\n    a + b\n}\n",
}
INERT = {
    "py": [
        *("# why", '"""Adds."""', "assert a", "logger.info('a')", "self._log.debug(a)", "warnings.warn('a')"),
        *("if a:\n    LOGGER.warning(a)", "print(a, file=sys.stderr)", "¶import os", "¶__version__ = '2'"),
        *("¶__all__ = ['f']", "¶T = TypeVar('T')", "¶if TYPE_CHECKING:\n    X = int"),
    ],
    "js": [
        *("/* why */", "console.log(a);", "this.appLogger.warn(a);", "debug('a');", "¶'use strict';"),
        *("¶const fs = require('fs');", "¶module.exports = { f };", "¶import a from 'a';"),
    ],
    "ts": [
        *("¶interface A { a: 1 }", "¶export type A = 1;", "¶export { f };", "¶declare const a: 1;"),
        "¶export const VERSION = '2.0.1';",
    ],
    "go": [
        *(
            'log.Printf("a")',
            "if err != nil {\n    return 0, err\n}",
            '¶import "os"',
            "¶type A struct{ a int }",
        ),
        '¶const Version = "v2.0"',
    ],
    "rs": ['debug!("a");', 'eprintln!("a");', "¶use std::fs;", "¶struct A(i32);", "¶#[inline]", "¶mod a;"],
}
# What is added, and the kind of each piece's first mutant.
PIECES = {
    "py": {
        "catalog.add(a)": ["take_back"],
        "log.append(a)": ["take_back"],
        "if a:\n    return 1": ["condition"],
        "for c in a:\n    b.add(c)": ["body"],
        "if a:\n    b += 1\nelse:\n    b -= 1": ["condition", "body"],
        "try:\n    a.go()\nexcept E:\n    return 0": ["body", "value"],
        "¶def g(a):\n    a.go()\n    return a.b": ["value", "body"],
        "¶def g(a):\n    return 1 if a else 2": ["value", "condition", "condition"],
    },
    "js": {
        "dialog.error(a);": ["take_back"],
        "if (a) throw new Error('a');": ["condition"],
        "switch (a) {\ncase 1:\n    b++;\n    break;\ndefault:\n    return 2;\n}": ["body", "value"],
        "¶const g = (a) => a * 2;": ["value"],
    },
    "ts": {
        "if (a > b) {\n    return a;\n}": ["condition"],
        "¶class A {\n  g(): void { f(1, 2); }\n}": ["body"],
    },
    "go": {
        'log.Fatal("a")': ["take_back"],
        "if a > b {\n    return a\n}": ["condition"],
        "for range a {\n    b++\n}": ["body"],
        "¶func g(a int) (int, error) {\n    return a, nil\n}": ["value"],
    },
    "rs": {
        "if a > b {\n    return a;\n}": ["condition"],
        "¶fn g(a: i32) -> i32 {\n    match a {\n        0 => 1,\n        _ => a,\n    }\n}": [
            "value",
            "value",
        ],
    },
}


def written(suffix, *added):
    text = FRAMES[suffix]
    for each in added:
        mark, indent = ("¶", "") if each.startswith("¶") else ("    §", "    ")
        text = text.replace(mark, f"{textwrap.indent(each.removeprefix('¶'), indent)}\n{mark}")
    return re.sub(r" *[§¶]\n", "", text).encode()


def split(suffix, old, new):
    return pieces.of_file(f"a.{suffix}", old, new)


def spoiled(found, new):
    return [mutants.applied(new, [mutant]) for piece in found for mutant in piece.mutants]


def as_saved_on_windows(suffix, content):
    comment = "# Größe 🙂\n" if suffix == "py" else "// Größe 🙂\n"
    return (f"\ufeff{comment}".encode() + content).replace(b"\n", b"\r\n")


@pytest.mark.parametrize("suffix", FRAMES)
def test_what_no_test_need_show_gives_no_piece(suffix):
    assert [each for each in INERT[suffix] if split(suffix, written(suffix), written(suffix, each))] == []


@pytest.mark.parametrize("suffix", FRAMES)
def test_each_new_statement_and_body_is_a_piece(suffix):
    found = {each: split(suffix, written(suffix), written(suffix, each)) for each in PIECES[suffix]}
    kinds = {each: sorted(piece.mutants[0].kind for piece in found[each]) for each in found}
    assert kinds == {each: sorted(expected) for each, expected in PIECES[suffix].items()}


@pytest.mark.parametrize("suffix", FRAMES)
def test_a_changed_line_is_taken_back_and_a_removed_one_is_put_back(suffix):
    plain, longer = written(suffix), written(suffix, "go(a)" + ";" * (suffix not in ("py", "go")))
    for old, new in ((plain, plain.replace(b"a + b", b"a - b")), (longer, plain)):
        (piece,) = split(suffix, old, new)
        assert mutants.applied(new, piece.mutants[:1]).split() == old.split()


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        (
            "py",
            "def f(a):\n    return g(a, 'b')\n",
            'def f(a: int) -> str:\n    return g(\n        a, "b",\n    )\n',
        ),
        ("js", "var a = b => { go(b) }\n", "const a = (b) => {\n  go(b);\n};\n"),
        ("ts", "const a = go(b);\n", "const a: A = go<B>(b! as B);\n"),
        ("rs", "fn f() { let mut a = 1; }\n", "pub const fn f() {\n    let a = 1;\n}\n"),
        ("js", "if (a) go(a);\n", "if (a) { go(a); }\n"),
        ("rs", "fn f() { match a {\n_ => go(),\n} }\n", "fn f() { match a {\n_ => {\ngo()\n}\n} }\n"),
        ("rb", "def f\n  1\nend\n", "# Why\ndef f\n\n      1\nend\n"),
    ],
)
def test_layout_and_types_give_no_piece(suffix, old, new):
    assert split(suffix, old.encode(), new.encode()) == []


@pytest.mark.parametrize(
    ("suffix", "line", "is_minor"),
    [
        ("py", 'raise ValueError(f"old {a}")', True),
        ("js", "throw new Error('old');", True),
        ("go", 'return errors.New("old")', True),
        ("py", 'raise old("a")', False),
        ("py", 'go("old")', False),
    ],
)
def test_an_error_s_new_wording_is_minor(suffix, line, is_minor):
    (piece,) = split(suffix, written(suffix, line), written(suffix, line.replace("old", "new")))
    assert piece.is_minor == is_minor


def test_code_that_only_moved_gives_no_piece():
    code = written("py")
    assert pieces.of_file("b.py", b"", code, pieces.removed_from(code, b"")) == []
    assert pieces.of_file("b.py", b"", code)


@pytest.mark.parametrize("suffix", FRAMES)
def test_mutants_parse_and_differ_however_the_file_is_saved_and_formatting_alone_gives_none(suffix):
    chance, parts = random.Random(20), [*INERT[suffix], *PIECES[suffix]]
    parts = [each for each in parts if each != "¶#[inline]"]  # it must stand before a function
    for _ in range(12):
        old, new = (written(suffix, *chance.sample(parts, chance.randint(0, 4))) for _ in range(2))
        saved = as_saved_on_windows(suffix, new)
        found, same = split(suffix, old, new), split(suffix, as_saved_on_windows(suffix, old), saved)
        assert [[line + 1 for line in piece.lines] for piece in found] == [list(each.lines) for each in same]
        for content, each in ((new, found), (saved, same)):
            for mutant in spoiled(each, content):
                assert mutant != content and not source.parse(f"a.{suffix}", mutant).has_error, (
                    mutant.decode()
                )
        spaced = re.sub(rb"\n", lambda _: chance.choice([b"\n", b"\n\n", b"  \n"]), new).replace(
            b"    ", b"\t"
        )
        assert split(suffix, new, spaced) == split(suffix, new, saved) == []
