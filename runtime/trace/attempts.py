"""Which runs are attempts at the same task."""

from collections import Counter
from typing import NamedTuple

from runtime.trace.queries import Query


class Attempts(NamedTuple):
    earlier: dict[str, str]  # failed runs whose task was tried again, each with the run that stands for it
    counts: dict[str, int]  # by that run


def attempts() -> Query[Attempts]:
    rows = yield (
        """SELECT fda_id, status, (SELECT json_extract(payload_json, '$.task') FROM events e
            WHERE e.fda_id = s.fda_id AND type = 'run_start' AND json_valid(payload_json)) AS task
        FROM sessions s WHERE task IS NOT NULL ORDER BY started_at DESC, rowid DESC""",
        (),
    )
    latest, earlier = dict[object, str](), {}
    for row in rows:
        if row["status"] == "fail" and row["task"] in latest:
            earlier[row["fda_id"]] = latest[row["task"]]
        else:
            latest[row["task"]] = row["fda_id"]
    return Attempts(earlier, {run: count + 1 for run, count in Counter(earlier.values()).items()})
