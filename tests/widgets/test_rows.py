from hypothesis import given
from hypothesis import strategies as st

from runtime.base import text
from widgets.runs import gauge
from widgets.spans import Line, cut, fold, plain, spread, width_of
from widgets.stages import chips, stage_chips
from widgets.values import Progress


@given(st.lists(st.text(), max_size=4), st.integers(0, 40))
def test_a_cut_row_fits_and_is_safe(parts, width):
    row = cut([(part, "plain") for part in parts], width)
    assert width_of(row) <= width
    assert text.printable(plain(row)) == plain(row) and "\n" not in plain(row)


@given(st.text("ab 漢", max_size=200), st.integers(12, 40))
def test_folding_loses_no_letter(words, width):
    rows = fold(Line(words, lead=[("> ", "quiet")]), width)
    assert all(width_of(row) <= width for row in rows)
    assert "".join(row[-1][0] for row in rows).replace(" ", "") == words.replace(" ", "")


def test_the_left_part_gives_way():
    assert plain(spread([("a long request", "plain")], [("$1", "plain")], 10)) == "a long… $1"


@given(st.integers(1, 60), st.integers(20, 100))
def test_chips_fit_and_always_name_the_last_phase(count, width):
    shown = plain(chips([{"name": f"test_{n}", "state": "fail"} for n in range(count)], width)).rstrip()
    assert len(shown) <= width and shown.endswith(f"✗ test_{count - 1}")


def test_a_try_that_was_undone_leaves_no_failed_stage_on_a_run_that_landed():
    states = {"build_1": "success", "build_2": "fail", "commit": "success"}
    phases = [{"name": name, "state": state, "kind": "agent"} for name, state in states.items()]
    phases[-1]["kind"] = "code"

    def shown(**run):
        return plain(stage_chips(Progress(run, phases, [], "", (), ("build", "land")), 40))

    assert shown(status="success", outcome="goal_met") == "✓ build  ✓ land"
    assert shown(status="running", outcome=None) == "✗ build  ✓ land"


def test_a_gauge_needs_a_known_window():
    assert plain(gauge({"context_tokens": 60_000, "context_window": 200_000})) == "context ━━━─────── 30%"
    assert plain(gauge({"context_tokens": 50_000, "context_window": 0})) == "context 50.0k"
