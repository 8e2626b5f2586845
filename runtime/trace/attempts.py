"""Which runs are attempts at the same task."""

from collections import Counter
from typing import NamedTuple

from runtime.trace.queries import Query
from runtime.trace.schema import TASK


class Attempts(NamedTuple):
    earlier: dict[str, str]  # failed runs whose task was tried again, each with the run that stands for it
    counts: dict[str, int]  # by that run


def attempts() -> Query[Attempts]:
    is_indexed = yield "SELECT 1 FROM sqlite_master WHERE name = 'idx_events_task'", ()
    tables = "events e CROSS JOIN sessions s" if is_indexed else "sessions s CROSS JOIN events e"
    rows = yield (
        f"""SELECT s.fda_id, s.status, {TASK} AS task FROM {tables}
        WHERE e.fda_id = s.fda_id AND type = 'run_start' AND {TASK} IS NOT NULL
        GROUP BY s.rowid ORDER BY s.started_at DESC, s.rowid DESC""",
        (),
    )
    latest, earlier = dict[object, str](), {}
    for row in rows:
        if row["status"] == "fail" and row["task"] in latest:
            earlier[row["fda_id"]] = latest[row["task"]]
        else:
            latest[row["task"]] = row["fda_id"]
    return Attempts(earlier, {run: count + 1 for run, count in Counter(earlier.values()).items()})
