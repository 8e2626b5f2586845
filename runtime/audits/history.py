"""What the trace tells `imp health`. That takes reading many runs, so it is kept until they change."""

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from runtime.audits.rates import rates
from runtime.base.files import write_private
from runtime.trace import queries
from runtime.trace.reader import read

MOST_RUNS = 1000  # the latest that have ended
LATELY = 50  # the latest of those
SETTLED = 2.0  # seconds. Until then, a file may change again and keep its times.

_CODE = [Path(__file__).parent, Path(queries.__file__).parent]


class Ending(NamedTuple):
    run: str
    outcome: str | None
    is_accepted: bool
    checks: dict[str, bool]  # how each last ended on the run's own work


class History(NamedTuple):
    """It holds no words of the user's or an agent's, since it outlives the project."""

    lately: list[Ending]
    waiting: list[str]  # the runs that ask, or have not landed
    rates: dict[str, Any]


def read_history(db: Path) -> History:
    file = user_cache_path("imp") / "history" / f"{zlib.crc32(os.fsencode(db)):08x}"
    key = _key(db)  # before reading, so that a change meanwhile leaves it behind
    with suppress(OSError, ValueError):
        kept_for, kept = json.loads(file.read_bytes())
        if kept_for == key:
            return History([Ending(*each) for each in kept[0]], *kept[1:])
    is_still = key is not None and not read(db, queries.live_runs())  # one may die, and write nothing
    history = _work_out(db)
    if is_still:
        with suppress(OSError):
            write_private(file, json.dumps([key, history]))
    return history


def _key(db: Path) -> str | None:
    """It differs after any write to the trace, or to the code that reads it. None: that cannot be told."""
    # Writes go to the log first, and leave it only by changing the trace. So the log is looked at first.
    log = Path(f"{os.path.realpath(db)}-wal")
    try:
        if log.exists() and log.stat().st_size:
            return None
        code = (entry for folder in _CODE for entry in os.scandir(folder) if entry.is_file())
        files = [db.stat(), *(entry.stat() for entry in code)]
    except OSError:
        return None
    if time.time() - max(each.st_ctime for each in files) < SETTLED:
        return None
    return repr([db, *((each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in files)])


def _work_out(db: Path) -> History:
    from runtime.trace import insights

    played = read(db, insights.played(MOST_RUNS))
    lately = {each.run["fda_id"]: each for each in played[:LATELY]}
    checks = read(db, insights.checks(list(lately)))
    runs = (each.run for each in played)
    return History(
        [Ending(id, each.run["outcome"], each.is_accepted, checks[id]) for id, each in lately.items()],
        [run["fda_id"] for run in runs if run["waiting_branch"] or run["outcome"] == "blocked"],
        rates(played),
    )
