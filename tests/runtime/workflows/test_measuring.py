"""Reading a measure's number, telling a gain from noise, and drawing the ledger."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.trace.rounds import Ledger, Round
from runtime.workflows.improve.reading import Unreadable, is_gain, is_same_unit, reading

NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("output", "value", "unit"),
    [
        ("run 1 of 3\n12\n\n", 12, ""),
        ("10%\r50%\r\x1b[32mp95: 1.5ms\x1b[0m\r\n", 1.5, "ms"),
        ("\ufeff  1,234,567 bytes", 1234567, "bytes"),
        ("loss=-3e-05", -3e-05, ""),
        ("delta −2", -2, ""),
        ("Covered in utf-8 and v1.2: 87.5%.", 87.5, "%"),
        ("512 dist/app.js", 512, ""),
        ("9 req/s", 9, "req/s"),
    ],
)
def test_the_number_is_the_one_on_the_last_line(output, value, unit):
    assert reading(output) == (value, unit)


@pytest.mark.parametrize(
    "output", ["", "3\ndone", "nan", "1e999", "3 passed in 0.2s", "0,5", "1.2.3", "1_000"]
)
def test_no_number_is_guessed(output):
    with pytest.raises(Unreadable):
        reading(output)


@given(NUMBERS)
def test_any_float_that_python_prints_is_read_back(value):
    assert reading(f"score: {value}\n").value == value


def test_a_plural_is_the_same_unit():
    assert is_same_unit("warnings", "warning")
    assert not any(is_same_unit(*pair) for pair in [("m", "ms"), ("s", "ms"), ("K", "M"), ("", "s")])


def compare(old, new, samples=7):
    olds, news = [], []
    while True:
        olds.append(old())
        news.append(new())
        if (verdict := is_gain(olds, news, samples)) is not None:
            return verdict, len(news)


def test_noise_is_seldom_taken_for_a_gain_and_a_gain_seldom_for_noise():
    gauss = random.Random(1).gauss

    def kept(gain):
        return sum(compare(lambda: gauss(100, 5), lambda: gauss(100 - gain, 5))[0] for _ in range(1000))

    assert kept(0) < 30 and kept(15) > 980 and kept(-5) < 3
    one_stall = iter([50, 900, 51, 52, 50, 49, 51])
    assert compare(lambda: gauss(100, 5), one_stall.__next__) == (True, 7)


def test_a_command_without_noise_is_run_less_often():
    assert [compare(lambda: 5, lambda new=new: new) for new in (4, 5, 6)] == [
        (True, 3),
        (False, 3),
        (False, 3),
    ]
    assert [compare(lambda: 5, lambda new=new: new, 1) for new in (4, 5)] == [(True, 1), (False, 1)]


@given(NUMBERS, st.lists(st.none() | NUMBERS, max_size=101), st.integers(30, 120))
def test_the_plot_fits_and_shows_the_latest_round(first, values, width):
    rounds = [Round(0, "no_gain", first), *(Round(n, "no_gain", v) for n, v in enumerate(values, 1))]
    rounds.append(Round(len(rounds), "kept", first))
    *rows, _, _ = Ledger("x", "lower", "", rounds).plot(width)
    assert max(map(len, rows)) <= width and "".join(rows).count("●") >= 1
