"""An agent as one row of the roster, and as the fields of its editor."""

import shlex

from runtime.config.roster.agent import Agent, level_for
from runtime.config.roster.models import MOST_FALLBACKS, AgentEntry
from runtime.engines.billing import billing_warning
from runtime.engines.catalog import ENGINES, clamp, nearest
from runtime.engines.events import EngineChoice
from widgets.agents.engines import State, Statuses, account_of, state_of
from widgets.spans import Line, Row, Span, column, paragraphs

ADD = "add a fallback"


def model_of(target: EngineChoice) -> str:
    return shlex.join(target.command) or target.model or "(default)"


def agent_row(agent: Agent, state: State, widths: tuple[int, int], width: int) -> list[Row]:
    own, *fallbacks = agent.chain
    mark: Span = (f"{state.mark} ", state.tone)
    if not state.fix and any(map(billing_warning, agent.chain)):
        mark = ("! ", "warn")
    row = [mark, *column(agent.name, widths[0], "strong"), *column(own.engine, 11)]
    row += [*column(model_of(own), widths[1]), *column(clamp(own.engine, own.level), 7)]
    room = width - sum(widths) - 28
    for names in (map(str, fallbacks), (target.engine for target in fallbacks), [f"{len(fallbacks)} more"]):
        if len(then := " ".join(f"→ {name}" for name in names)) <= room:
            return [[*row, (then if fallbacks else "", "quiet")]]
    return [row]


def fields(agent: Agent, entry: AgentEntry, statuses: Statuses, ladder: tuple[str, ...]) -> dict[str, Row]:
    own, prompts = agent.chain[0], entry.prompt_engineering
    level = nearest(ladder, own.level)
    rungs: list[Span] = [(f"[{r}]", "phase") if r == level else (f" {r} ", "quiet") for r in ladder]
    rows: dict[str, Row] = {
        "engine": [(own.engine, "plain"), *_remarks(own, statuses)],
        "command" if own.command else "model": [(model_of(own), "plain")],
        "level": rungs if level else [("(default)" if ladder else "(none on this engine)", "plain"), *rungs],
        "billing": [(own.billing, "plain")],
    }
    for position, target in enumerate(agent.chain[1:], 1):
        words = f"{target.engine} {model_of(target)} {clamp(target.engine, target.level)}".strip()
        words += ", API billing" * (target.billing == "api")
        rows[f"fallback {position}"] = [(words, "plain"), *_remarks(target, statuses)]
    writes = "anywhere" if agent.writes is None else ", ".join(agent.writes) or "nothing"
    rows |= {ADD: ()} if len(agent.chain) <= MOST_FALLBACKS else {}
    rows |= {
        "writes": [(writes, "plain")],
        "system prompt": [(prompts.system or "(built in)", "plain")],
        "user prompt": [(prompts.user or "(built in)", "plain")],
        "purpose": [(entry.purpose, "plain")],
    }
    if agent.overrides:
        levels = (f"{phase} {level_for(own.engine, depth)}" for phase, depth in agent.overrides.items())
        rows["by phase"] = [(", ".join(levels), "plain")]
    return rows


def field_row(name: str, value: Row) -> Row:
    return [*column("", 13), (f"+ {name}", "quiet")] if name == ADD else [*column(name, 13, "strong"), *value]


def agent_lines(agent: Agent, entry: AgentEntry, statuses: Statuses) -> list[Line]:
    lines = [
        Line(lead=field_row(name, value)) if len(value) > 1 else Line(*value[0], column(name, 13, "strong"))
        for name, value in fields(agent, entry, statuses, ENGINES[agent.chain[0].engine].levels).items()
        if name != ADD
    ]
    for title, prompt in (("System prompt", agent.system), ("User prompt", agent.template)):
        lines += [Line(), Line(title, "phase"), *paragraphs(prompt)]
    return lines


def diff_lines(diff: list[str]) -> list[Line]:
    return [
        Line(line[1:], "good" if line[0] == "+" else "bad", [(line[0], "good" if line[0] == "+" else "bad")])
        if line[0] in "+-"
        else Line(line, "quiet" if line[0] == "@" else "plain", wraps=False)
        for line in diff
    ]


def _remarks(target: EngineChoice, statuses: Statuses) -> list[Span]:
    state = state_of(account_of(target), statuses)
    remarks: list[Span] = [(f"  {state.mark} {state.words}", state.tone)]
    return [("  ! billed per token", "warn"), *remarks] if billing_warning(target) else remarks
