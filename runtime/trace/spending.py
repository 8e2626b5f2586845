"""Reading what was spent: by model, by prompt and by phase."""

import json
from collections.abc import Sequence
from typing import cast

from runtime.trace.queries import Query, Row, _decode, indexed_by
from runtime.trace.rows import CostRow, LedgerRow
from runtime.trace.schema import IS_SPEND, field
from runtime.trace.spent import Spent

# No prompt is free, so a 0 is a figure that the engine did not give.
SUMS = """sum(tokens) AS tokens, round(total(cost), 6) AS cost,
    round(total(estimated_cost), 6) AS estimated_cost,
    sum(tokens = 0) AS uncounted, sum(cost = 0) AS unpriced, max(started_at) AS last_used"""
OF_RUNS = "fda_id IN (SELECT value FROM json_each(?1))"

# Spend that impactus recorded before it stamped models belongs to the agent's session.
_OF_SESSION = "(SELECT {} FROM agent_sessions a WHERE a.fda_id = e.fda_id AND a.agent = e.name)"


def prompts(where: str = "1", more: str = "", by_index: bool = True, apart: bool = True) -> Query[str]:
    """A subquery with a row for each prompt. Its index holds all but the `more` columns, so no JSON is read.

    The LIMIT keeps it `apart` from a sum around it, in which SQLite before 3.41 would pass over the index.
    """
    index = (yield from indexed_by("idx_events_prompts")) if by_index else "NOT INDEXED"
    return f"""(SELECT e.rowid AS position, fda_id, type, name AS agent, started_at, {more and f"{more},"}
        coalesce({field("coding_agent")}, {_OF_SESSION.format("coding_agent")}, 'unattributed') AS engine,
        coalesce({field("model")}, {_OF_SESSION.format("model")}, 'unattributed') AS model,
        coalesce(tokens, 0) AS tokens, coalesce({field("cost")}, 0) AS cost,
        coalesce({field("estimated_cost")}, 0) AS estimated_cost
        FROM events e {index} WHERE {IS_SPEND} AND {where}{" LIMIT -1" * apart})"""


def ledger() -> Query[list[LedgerRow]]:
    spend = yield from prompts()
    rows = yield (
        f"""SELECT engine, model, count(DISTINCT fda_id) AS runs, {SUMS}
        FROM {spend} GROUP BY engine, model ORDER BY tokens DESC""",
        (),
    )
    return cast(list[LedgerRow], rows)


def costs(run_ids: Sequence[str]) -> Query[list[CostRow]]:
    """Spend by phase, newest first."""
    spend = yield from prompts(OF_RUNS, "phase_id, payload_json")
    rows = yield (
        f"""SELECT spend.*, p.name AS phase FROM {spend} spend LEFT JOIN phases p USING (phase_id)
        ORDER BY spend.started_at DESC, position DESC""",
        (json.dumps(list(run_ids)),),
    )
    return [_as_cost(row, _decode(row["payload_json"], {})) for row in rows]


def phase_spend(run_id: str) -> Query[dict[str, Spent]]:
    """Tokens and cost by phase id, the phase under way included."""
    rows = yield (
        """SELECT phase_id, type = 'usage' AS live, coalesce(sum(tokens), 0) AS tokens,
        total(json_extract(payload_json, '$.cost')) AS cost,
        total(json_extract(payload_json, '$.estimated_cost')) AS estimated_cost,
        sum(type != 'usage' AND NOT coalesce(tokens, 0)) AS uncounted FROM events
        WHERE fda_id = ? AND type IN ('usage', 'agent_end', 'agent_spend') AND json_valid(payload_json)
        GROUP BY phase_id, live ORDER BY live""",
        (run_id,),
    )
    # Both kinds of event count the same tokens. `usage` comes last and wins; impactus wrote none.
    uncounted = {row["phase_id"]: row["uncounted"] for row in rows if not row["live"]}
    return {row["phase_id"]: Spent.of(row | {"uncounted": uncounted.get(row["phase_id"])}) for row in rows}


def _as_cost(row: Row, usage: Row) -> CostRow:
    read = row["tokens"] - usage["output"] if "output" in usage else 0
    return CostRow(
        fda_id=row["fda_id"],
        phase=row["phase"] or "",
        agent=row["agent"],
        engine=row["engine"],
        model=row["model"],
        total=row["tokens"],
        fresh=usage.get("input"),
        cache_read=usage.get("cache_read"),
        cache_write=usage.get("cache_write"),
        output=usage.get("output"),
        cost=row["cost"],
        estimated_cost=round(row["estimated_cost"], 6),
        uncounted=int(not row["tokens"]),
        unpriced=int(not row["cost"]),
        cache_pct=round(100 * usage.get("cache_read", 0) / read, 1) if read else None,
    )
