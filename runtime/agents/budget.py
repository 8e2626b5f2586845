"""Token and cost ceilings. They span all attempts of a run, and cut an engine off in mid-answer."""

from runtime.agents.team import Team
from runtime.engines.events import Usage
from runtime.trace.recorder import RunEnded
from runtime.trace.spent import Spent

# What the large vendors charge for a token read from the cache, beside one that is sent afresh.
_CACHE_READ_WEIGHT = 0.1


def weight(usage: Usage) -> int:
    """The tokens that count against a budget."""
    return usage.tokens - usage.cache_read + round(usage.cache_read * _CACHE_READ_WEIGHT)


def check(team: Team, in_phase: Usage) -> None:
    for key, used, ceiling, shown in _ceilings(team, team.total_usage, in_phase):
        if used >= ceiling:
            raise RunEnded(
                "budget_exhausted", f"{shown} spent, which reaches `stop.{key}`. Raise it to go on."
            )


def warn(team: Team, added: Usage) -> None:
    before = _ceilings(team, team.total_usage - added, Usage())
    for (key, used, ceiling, _), earlier in zip(
        _ceilings(team, team.total_usage, Usage()), before, strict=True
    ):
        share = next((share for share in (0.8, 0.5) if earlier[1] < share * ceiling <= used < ceiling), None)
        if share:
            team.log.note("budget_warning", f"{share:.0%} of `stop.{key}` is spent.", warning=True)


def _ceilings(team: Team, total: Usage, in_phase: Usage) -> list[tuple[str, float, float, str]]:
    stop = team.settings.stop
    ceilings: list[tuple[str, float, float, str]] = [
        ("token_budget", weight(total), stop.token_budget, _tokens(total)),
        ("phase_token_budget", weight(in_phase), stop.phase_token_budget, _tokens(in_phase)),
        ("cost_budget", total.cost, stop.cost_budget, Spent.of(vars(total)).cost_text),
    ]
    return [ceiling for ceiling in ceilings if ceiling[2]]


def _tokens(usage: Usage) -> str:
    return f"{weight(usage):,} tokens" + " (with cache reads at a tenth)" * bool(usage.cache_read)
