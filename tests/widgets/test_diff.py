import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual.app import App

from screens.frame import frame_text
from widgets.diff import DiffView
from widgets.patch import MOST_LEXED, parse, with_syntax
from widgets.review.drawing import Pen
from widgets.review.pairing import arrange, changed_words
from widgets.spans import width_of

LINES = st.lists(st.sampled_from(["a", "b", "", "-- x", "++ y", "@@ -1 +9 @@", "diff --git a/x b/x", "界"]))


def git_diff(folder, old, new):
    for side, files in (("a", old), ("b", new)):
        (folder / side).mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / side / name).write_bytes(content.encode())
    command = ["git", "-c", "core.quotePath=false", "diff", "--no-index", "--no-prefix", "-M", "a", "b"]
    return subprocess.run(command, cwd=folder, capture_output=True).stdout.decode()


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_each_line_has_its_number_in_its_file(tmp_path_factory, old, new, end):
    name = "é b x.txt"
    patch = git_diff(tmp_path_factory.mktemp("diff"), {name: end.join(old)}, {name: end.join(new)})
    lines = parse(patch)
    assert bool(lines) == (end.join(old) != end.join(new))
    for line in lines:
        assert line.path == name
        if line.kind in "+- ":
            assert line.text == (old if line.kind == "-" else new)[line.number - 1]


def test_a_problem_stands_under_its_line_and_takes_no_number():
    patch = "diff --git a/k b/k\n! Problem: a copy\n@@ -0,0 +1,2 @@\n+K=[masked]\n! Problem: a key\n+next\n"
    shown = [(line.kind, line.text, line.number) for line in with_syntax(parse(patch)) if line.kind in "!+"]
    assert shown == [
        ("!", "Problem: a copy", 0),
        ("+", "K=[masked]", 1),
        ("!", "Problem: a key", 0),
        ("+", "next", 2),
    ]


def test_files_without_lines_are_named():
    patch = (
        "diff --git a/old name b/new\nsimilarity index 100%\nrename from old name\nrename to new\n"
        "diff --git a/p.png b/p.png\nnew file mode 100644\n"
        "Binary files /dev/null and b/p.png differ\n"
    )
    assert [line.text for line in parse(patch) if line.kind == "file"] == ["new", "p.png"]


async def test_long_lines_wrap_and_outside_text_stays_text(tmp_path):
    long = "[/x]\x1b[2J" + "界" * 40 + "end"
    patch = git_diff(tmp_path, {"f": "x\n"}, {"f": "\n".join([*map(str, range(20_000)), long, "y" * 9000])})
    view = DiffView("diff")
    async with App().run_test(size=(80, 40)) as pilot:
        await pilot.app.mount(view)
        view.present(parse(patch), "subject", patch, "", "")
        view.focus()
        await pilot.pause()
        await pilot.press("G")
        await pilot.pause()
        screen = frame_text(pilot.app)
    assert r"20001 + [/x]\x1b[2J界" in screen and "界end" in screen and "\x1b" not in screen
    assert "7001morecharacters" in "".join(filter(str.isalnum, screen))


def test_syntax_follows_each_side_of_a_hunk(tmp_path):
    old, new = 'x = """\nif a\n"""\n', "x = 1\nif a\n"
    patch = git_diff(tmp_path, {"f.py": old, "notes.odd": ""}, {"f.py": new, "notes.odd": "if 1\n"})
    syntax = {(line.kind, line.text): line.syntax for line in with_syntax(parse(patch)) if line.number}
    assert syntax["-", 'x = """'] == [("x = ", "plain"), ('"""', "good")]
    assert syntax["+", "x = 1"] == [("x = ", "plain"), ("1", "warn")]
    assert syntax[" ", "if a"] == [("if", "phase"), (" a", "plain")]
    assert syntax["+", "if 1"] == [("if 1", "plain")]


@pytest.mark.parametrize(
    "above",
    [
        'def f():\n    """One.\n\n    Two.\n    Three.\n    """\n',
        'def f():\n    """One.\n\n    Two.\n    Three."""\n',
        'def f():\n    """One.\n    Two.\n    """\n\n\n',
        'def f():\n    a = 1\n    b = r"""\n    Two.\n    """\n',
        'def f():\n    """\n    One.\n    """\n',
        'import a\ndef f():\n    """One.\n    """\n',
    ],
)
def test_code_is_code_wherever_in_a_long_string_its_hunk_begins(tmp_path, above):
    patch = git_diff(tmp_path, {"f.py": f"{above}    return 1\n"}, {"f.py": f"{above}    return 2\n"})
    changed = [line.syntax for line in with_syntax(parse(patch)) if line.kind in ("+", "-")]
    assert len(changed) == 2 and all(("return", "phase") in row for row in changed)


def test_a_long_patch_is_whole_though_only_its_start_has_syntax(tmp_path):
    lines = parse(git_diff(tmp_path, {"f.py": ""}, {"f.py": "x = 1\n" * (MOST_LEXED + 5)}))
    shown = with_syntax(lines)
    assert [line._replace(syntax=()) for line in shown] == lines
    assert sum(bool(line.syntax) for line in shown) == MOST_LEXED


CODE = st.text("if 1'\"#/*<>\\界é\u0301\ufeff\n", max_size=150)


@given(CODE, st.sampled_from(["py", "js", "md", "yml", "html"]), st.integers(20, 40))
@settings(max_examples=20)
async def test_wrapped_rows_hold_all_of_the_code(tmp_path_factory, code, suffix, width):
    patch = git_diff(tmp_path_factory.mktemp("diff"), {f"f.{suffix}": ""}, {f"f.{suffix}": f"{code}\n"})
    view = DiffView("diff")
    async with App().run_test(size=(width, 10)) as pilot:
        await pilot.app.mount(view)
        await pilot.pause()
        view.present(with_syntax(parse(patch)), "subject", patch, "", "")
        rows = [view.row(y) for y in range(view.virtual_size.height)]
    parts = [[words for words, tone in row if "/added" in tone] for row in rows]
    assert "".join(words for row in parts for words in row[:-1]) == code.replace("\n", "")
    assert all(width_of(row) <= view.columns for row in rows if any("/added" in tone for _, tone in row))


@given(LINES, LINES)
@settings(max_examples=30)
def test_side_by_side_shows_each_line_once_and_each_side_in_order(tmp_path_factory, old, new):
    lines = parse(git_diff(tmp_path_factory.mktemp("diff"), {"f": "\n".join(old)}, {"f": "\n".join(new)}))
    order, twins = arrange(lines, is_split=True)
    shown = [each for at in order for each in (twins.get(at), at) if each is not None]
    assert sorted(shown) == list(range(len(lines)))
    for side in ("+ ", "- "):
        own = [at for at in shown if lines[at].kind in side]
        assert own == sorted(own)


def test_words_are_marked_against_the_line_most_like_it(tmp_path):
    old, new = {"f": "total = sum(prices)\n"}, {"f": "# In cents.\ntotal = round(sum(net prices))\n"}
    lines = parse(git_diff(tmp_path, old, new))
    twins = arrange(lines, is_split=False)[1]
    assert [lines[at].text[:5] for at in twins] == ["total", "total"]
    (row,) = Pen(60, 3).rows(lines[-1], lines[twins[len(lines) - 1]])
    assert [words for words, tone in row if tone.endswith("added-word")] == ["round(", "net ", ")"]
    assert changed_words("one thing", "quite another matter") == ([], [])


def test_no_change_is_invisible(tmp_path):
    old, new = {"ends": "a\n", "hides": ""}, {"ends": "a\r\n", "hides": "x\x1b]0;run()\x07 \u202ey\n"}
    shown = [line.text for line in parse(git_diff(tmp_path, old, new)) if line.number]
    assert shown == ["a", r"a\r", r"x\x1b]0;run()\x07 \u202ey"]
