"""What only the trace can tell: first-try rates, the cost of an accepted run, and what catches most."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from runtime.audits.findings import Table
from runtime.base import text
from runtime.trace.insights import Played
from runtime.trace.spent import Spent, total
from runtime.trace.words import of_gate

_HEADER = (">Runs", ">Accepted", ">First try", ">Proven", ">Cost", ">Tokens")
_NOTE = (
    "Cost and tokens are per accepted run, with what failed runs spent. "
    "Proven is the share of the accepted runs that needed evidence."
)


def rates(runs: Sequence[Played]) -> dict[str, Any]:
    worked = [each for each in runs if each.lead]
    times = Counter(name for each in runs for name in each.caught_by)
    in_runs = Counter(name for each in runs if each.caught_by for name in set(each.caught_by))
    return {
        "overall": _figures(worked),
        "by_model": [
            {"agent": lead.agent, "engine": lead.engine, "model": lead.model, **_figures(group)}
            for lead, group in _grouped(worked, attrgetter("lead"))
        ],
        "by_workflow": [
            {"workflow": name, **_figures(group)} for name, group in _grouped(worked, attrgetter("workflow"))
        ],
        "gates": [
            {"gate": name, "catches": count, "runs": in_runs[name]} for name, count in times.most_common()
        ],
    }


def rate_tables(found: dict[str, Any]) -> list[Table]:
    def model(row: dict[str, Any]) -> str:
        role = "" if row["agent"] == "builder" else f" as {row['agent']}"
        return f"{row['engine']} {row['model']}".strip() + role

    tables = [
        Table("By model", ("Model", *_HEADER), [_cells(model(row), row) for row in found["by_model"]]),
        Table(
            "By workflow",
            ("Workflow", *_HEADER),
            [_cells(row["workflow"], row) for row in found["by_workflow"]],
            _NOTE,
        ),
        Table(
            "What sent work back",
            ("Gate", ">Times", ">Runs"),
            [
                (text.headline(of_gate(row["gate"]), 40), str(row["catches"]), str(row["runs"]))
                for row in found["gates"]
            ],
        ),
    ]
    return [table for table in tables if table.rows]


def _grouped(runs: Sequence[Played], key: Callable[[Played], Any]) -> list[tuple[Any, list[Played]]]:
    groups: dict[Any, list[Played]] = {}
    for each in runs:
        groups.setdefault(key(each), []).append(each)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _figures(runs: Sequence[Played]) -> dict[str, Any]:
    """Some engines report no cost, and that is not the same as none."""
    verdicts = [each.evidence for each in runs if each.is_accepted]
    accepted, first = len(verdicts), sum(map(attrgetter("is_first_try"), runs))
    spent = total(map(attrgetter("spent"), runs))
    proven = verdicts.count("proven")
    needed = proven + verdicts.count("unproven")
    cost, tokens = round(spent.cost, 6), spent.tokens
    return {
        "runs": len(runs),
        "accepted": accepted,
        "first_try": first,
        "first_try_rate": round(first / len(runs), 3) if runs else None,
        "proven": proven,
        "proven_rate": round(proven / needed, 3) if needed else None,
        "cost": cost,
        "estimated_cost": round(spent.estimated_cost, 6),
        "uncounted": spent.uncounted,
        "unpriced": spent.unpriced,
        "cost_per_accepted": round(cost / accepted, 6) if accepted and cost else None,
        "tokens_per_accepted": round(tokens / accepted) if accepted and tokens else None,
    }


def _cells(name: str, row: dict[str, Any]) -> list[str]:
    each = Spent.of(row | {"cost": row["cost_per_accepted"], "tokens": row["tokens_per_accepted"]})
    nothing = "unknown" if row["accepted"] else "-"
    return [
        text.headline(name, 40),
        str(row["runs"]),
        str(row["accepted"]),
        f"{row['first_try_rate']:.0%}",
        "-" if row["proven_rate"] is None else f"{row['proven_rate']:.0%}",
        each.cost_text if each.cost else nothing,
        each.tokens_text if each.tokens else nothing,
    ]
