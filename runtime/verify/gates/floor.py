"""`floor.json`: the size of the suite as of the last green run."""

import json
from collections.abc import Mapping


def stamped(current: str, counts: Mapping[str, int], now: str) -> str | None:
    """The file's new text, or None if it already has these counts."""
    try:
        floor = dict(json.loads(current))
    except (ValueError, TypeError):
        floor = {"_what_this_is": "The size of the test suite at the last run that imp landed."}
    if all(floor.get(key) == value for key, value in counts.items()):
        return None
    return json.dumps({**floor, **counts, "_stamped_at": now}, indent=2, ensure_ascii=False) + "\n"
