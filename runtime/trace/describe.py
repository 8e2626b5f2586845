"""An event in one line, for `imp run`, `imp tail` and the cockpit alike."""

from typing import Any, Literal, NamedTuple

from runtime.base import clock, text
from runtime.trace import words
from runtime.trace.rows import PAUSES, EventRow
from runtime.trace.spent import Spent

Tone = Literal["phase", "plain", "quiet", "good", "warn", "bad"]

# State is never told by colour alone.
MARKS: dict[Tone, str] = {"phase": "▸", "plain": "·", "quiet": "·", "good": "✓", "warn": "!", "bad": "✗"}


class Description(NamedTuple):
    tone: Tone
    text: str


def ending_tone(outcome: str | None) -> Tone:
    """Of a run that was not accepted."""
    return "plain" if outcome == "discarded" else "warn" if outcome in PAUSES else "bad"


def describe(event: EventRow) -> Description | None:
    """None for bookkeeping that would only be noise. The text is safe to print."""
    found = _describe(event["type"], event["name"], event["payload"], event["tokens"] or 0)
    return found and Description(found[0], " ".join(text.printable(found[1][:2000]).split()))


def _describe(kind: str, name: str, payload: dict[str, Any], tokens: int) -> tuple[Tone, str] | None:
    get = payload.get
    if get("quiet"):
        return None
    match kind:
        case (
            "usage"
            | "agent_exit"
            | "tool_start"
            | "prompt"
            | "wait_end"
            | "text"
            | "thinking"
            | "tool_output"
        ):
            return None
        case "run_start":
            return "plain", f"{'resumed' if get('resumed') else 'started'} {name.removeprefix('fda_')}"
        case "run_end":
            reason = str(get("reason") or "")
            tone = "good" if get("accepted") else ending_tone(name)
            return tone, ": ".join(filter(None, [words.of_outcome(name, reason), reason]))
        case "phase_start":
            return "phase", f"{name} ({get('owner')}): {get('description')}"
        case "phase_end":
            return None if get("status") == "success" else ("bad", f"{name} failed: {get('error')}")
        case "error":
            return "bad", f"{name}: {get('error') or get('reason')}"
        case "agent_start":
            return "quiet", f"{name} on {_engine(payload)}"
        case "agent_end" | "agent_spend" if not tokens:
            return None
        case "agent_end" | "agent_spend":
            return "quiet", f"{name} spent {Spent.of(payload)._replace(tokens=tokens).words()}"
        case "report":
            if not get("valid"):
                return "warn", f"{name}'s report is unusable: {get('problem')}"
            return "plain", f"{name}: {get('report', {}).get('summary') or get('report', {}).get('status')}"
        case "tool_call" if name.startswith("quality:"):
            return _check(payload)
        case "tool_call":
            return ("quiet", name) if get("ok") else ("warn", f"{name} (failed)")
        case "gate_pass":
            return "good", f"checked {words.of_gate(name)}"
        case "gate_fail":
            return "bad", f"checked {words.of_gate(name)}: {'; '.join(map(str, get('violations', [])))}"
        case "evidence" if not get("places"):
            return None
        case "evidence":
            return "warn" if get("verdict") == "unproven" else "good", " ".join(get("lines", ()))
        case "race":
            ranks = [f"{each['rank']}. {each['fda_id']}" for each in get("standings", ()) if each["rank"]]
            return ("plain", f"ranked: {', '.join(ranks)}") if ranks else None
        case "round":
            return "good" if get("round", {}).get("standing") == "kept" else "plain", str(get("note"))
        case "engine_error":
            return "warn", f"{name}: {_engine(payload)} died ({get('kind')}): {get('message')}"
        case "engine_relay" | "engine_fallback":
            switch = f"{_engine(get('from', {}))} → {_engine(get('to', {}))}"
            return "warn", f"{name}: {switch} ({get('kind') or get('reason')})"
        case "engine_continuation":
            return "quiet", f"{name} goes on from the earlier transcript"
        case "wait_start":
            return "warn", f"waiting until {clock.local(payload['until'], '%a %H:%M:%S')}: {get('reason')}"
        case "landed" if not get("sha"):
            return None
        case "landed":
            return "good", f"landed {str(get('sha'))[:8]} {text.headline(get('message', ''))}"
        case "parked":
            return "warn", f"the work waits on the branch {get('branch')}"
        case "pull_request":
            from runtime.trace.pulls import PullState  # pydantic is slow to load

            shown = PullState.model_validate(payload)
            return shown.tone, shown.summary
        case "reply":
            return "plain", f"you: {get('text')}"
        case "log" if "input" in payload:
            return "plain", text.headline(str(get("input")))
        case _ if "note" in payload:
            return "warn" if get("warning") else "plain", str(get("note"))
    return "quiet", f"{name}: {', '.join(f'{key} {value}' for key, value in payload.items())}"


def _check(payload: dict[str, Any]) -> tuple[Tone, str]:
    get = payload.get
    command = f"{get('command')} {get('about') or ''}".strip()
    if get("should_fail") and not get("passed"):
        return "quiet", f"{get('command')}: fails before the work, as it should"
    said = f"{command}: " + (get("summary") or f"exit {get('returncode')}")
    if get("passed"):
        return "quiet" if get("aside") else "good", said
    if failed := get("failed"):
        said += f" ({text.listing(list(map(str, failed)), 3)})"
    if log := get("output_artifact"):
        said += f". Log: {log}"
    return "warn" if get("aside") else "bad", said


def _engine(payload: dict[str, Any]) -> str:
    return f"{payload.get('coding_agent')} {payload.get('model') or ''}".strip()
