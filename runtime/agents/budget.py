"""Token and cost ceilings. They span all attempts of a run, and cut an engine off in mid-answer."""

from runtime.agents.team import Team
from runtime.base import text
from runtime.engines.events import Usage
from runtime.trace.recorder import RunEnded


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
        ("token_budget", total.tokens, stop.token_budget, f"{total.tokens:,} tokens"),
        ("phase_token_budget", in_phase.tokens, stop.phase_token_budget, f"{in_phase.tokens:,} tokens"),
        ("cost_budget", total.cost, stop.cost_budget, text.dollars(total.cost)),
    ]
    return [ceiling for ceiling in ceilings if ceiling[2]]
