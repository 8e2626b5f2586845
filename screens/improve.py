"""The form that asks for what `improve` is to measure. It closes with the run's id."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from runtime.base.errors import ImpError
from screens.plan.launch import Launch, number_in
from widgets.plan.form import Entry

if TYPE_CHECKING:  # slow to load
    from runtime.run.spec import Objective

_ENTRIES = [
    Entry("command", "Measure", hint="A command that prints a number, as in: python bench.py"),
    Entry("better", "Better is", "lower", options={"lower": "lower", "higher": "higher"}),
    Entry("rounds", "Rounds", hint="5, with one try in each"),
    Entry("samples", "Samples", hint="At most 7 readings with a try, and 7 without"),
    Entry("lock", "Lock", hint="The command's script. Add paths that no try may change"),
    Entry("unlock", "Unlock", hint="Paths that it runs, and that a try may change all the same"),
]


def measure_form(start: "Callable[[Objective], str]") -> Launch:
    def submit(given: dict[str, str]) -> str:
        from runtime.run.spec import MOST_ROUNDS, MOST_SAMPLES, Objective

        if not given["command"].strip():
            raise ImpError("Give the command whose number is to get better.")
        better: Literal["lower", "higher"] = "lower" if given["better"] == "lower" else "higher"
        usual = Objective(command=given["command"].strip(), better=better)
        try:
            paths = {name: shlex.split(given[name]) for name in ("lock", "unlock")}
        except ValueError:
            raise ImpError("A quote among the paths is not closed.") from None
        rounds = number_in(given, "rounds", MOST_ROUNDS) or usual.rounds
        samples = number_in(given, "samples", MOST_SAMPLES) or usual.samples
        return start(usual.model_copy(update={"rounds": rounds, "samples": samples, **paths}))

    return Launch("Improve: which number is to get better?", _ENTRIES, submit)
