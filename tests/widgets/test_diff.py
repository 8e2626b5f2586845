import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st
from textual.app import App

from screens.frame import frame_text
from widgets.diff import DiffView
from widgets.patch import MOST_LEXED, parse, with_comments, with_syntax
from widgets.spans import plain, width_of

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
    lines = with_comments(parse(patch), ["p.png: Too big", "Elsewhere"])
    assert [line.text for line in lines if line.kind in ("file", "comment")] == [
        "Elsewhere",
        "new",
        "p.png",
        "Too big",
    ]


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
    assert "7001 more characters" in screen


def test_syntax_follows_each_side_of_a_hunk(tmp_path):
    old, new = 'x = """\nif a\n"""\n', "x = 1\nif a\n"
    patch = git_diff(tmp_path, {"f.py": old, "notes.odd": ""}, {"f.py": new, "notes.odd": "if 1\n"})
    syntax = {(line.kind, line.text): line.syntax for line in with_syntax(parse(patch)) if line.number}
    assert syntax["-", 'x = """'] == [("x = ", "plain"), ('"""', "good")]
    assert syntax["+", "x = 1"] == [("x = ", "plain"), ("1", "warn")]
    assert syntax[" ", "if a"] == [("if", "phase"), (" a", "plain")]
    assert syntax["+", "if 1"] == [("if 1", "plain")]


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
        rows = [view.row(y) for y in range(len(view.keys)) if view.ground(y) == "added"]
    assert "".join(plain(row[3:]) for row in rows) == code.replace("\n", "")
    assert all(width_of(row) <= view.columns for row in rows)


async def test_a_new_comment_leaves_the_view_where_it_was(tmp_path):
    lines = parse(git_diff(tmp_path, {"f": ""}, {"f": "".join(f"line {n}\n" for n in range(100))}))
    view = DiffView("diff")
    async with App().run_test(size=(80, 20)) as pilot:
        await pilot.app.mount(view)
        view.present(lines, "subject", "", "", "")
        view.focus()
        await pilot.press("pagedown", "pagedown", *"k" * 10)
        before = frame_text(pilot.app).split("\n")
        view.present(with_comments(lines, [f"{view.line.place}Why?"]), "subject", "", "", "")
        await pilot.pause()
        after = frame_text(pilot.app).split("\n")
    comment = next(y for y, row in enumerate(after) if "» Why?" in row)
    assert "▌" in after[comment - 1] and comment < 12
    assert [row[:40] for row in after[:comment]] == [row[:40] for row in before[:comment]]


def test_no_change_is_invisible(tmp_path):
    old, new = {"ends": "a\n", "hides": ""}, {"ends": "a\r\n", "hides": "x\x1b]0;run()\x07 \u202ey\n"}
    shown = [line.text for line in parse(git_diff(tmp_path, old, new)) if line.number]
    assert shown == ["a", r"a\r", r"x\x1b]0;run()\x07 \u202ey"]
