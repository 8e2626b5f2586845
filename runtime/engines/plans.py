"""How much of each engine's plan is used, as it last said. All projects share it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from runtime.base import clock
from runtime.base.files import write_private
from runtime.engines.fields import Json
from runtime.engines.plan_window import PlanWindow

if TYPE_CHECKING:  # slow to load
    from runtime.engines.events import EngineChoice, EngineName

Plans = Mapping["EngineName", Sequence[PlanWindow]]

NEARLY_FULL = 0.9
_UNDATED_SECONDS = 3600  # how long a reading holds that names no reset


def record(engine: "EngineName", window: PlanWindow) -> None:
    """A file for each window, so that runs side by side need no lock."""
    name = hashlib.sha256(json.dumps([engine, window.name]).encode()).hexdigest()[:16]
    reading = {"engine": engine, **vars(window), "until": window.resets_at or _now() + _UNDATED_SECONDS}
    with suppress(OSError):  # a meter is no reason to end a run
        write_private(_folder() / f"{name}.json", json.dumps(reading))


def current() -> Plans:
    """The windows that have not reset since, the soonest to reset first."""
    readings = []
    for file in _folder().glob("*.json"):
        with suppress(OSError):
            readings.append(Json.parse(file.read_bytes()))
    found: dict[EngineName, list[PlanWindow]] = {}
    for each in sorted(readings, key=lambda each: (each["engine"].text, each["until"].number)):
        if each["until"].number > _now():
            used = None if each["used"].value is None else min(each["used"].number, 1)
            window = PlanWindow(each["name"].text, used, each["resets_at"].number or None)
            found.setdefault(each["engine"].text, []).append(window)
    return found


def has_room(target: "EngineChoice", plans: Plans) -> bool:
    """Unless its engine has said otherwise. A window such as "7d opus" holds for that model alone."""
    return target.billing == "api" or not any(
        (window.used or 0) >= NEARLY_FULL and window.name.partition(" ")[2] in target.model.lower()
        for window in plans.get(target.engine, ())
    )


def _now() -> float:
    return clock.epoch(clock.stamp())


def _folder() -> Path:
    return user_state_path("imp") / "plans"
