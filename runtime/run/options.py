"""What a brief's labels and the roster's `sdlc` keys make of a run."""

import re

from runtime.base.markdown import label, prose_lines
from runtime.config.roster.models import RosterFile
from runtime.run.state import RunState
from runtime.verify.gates import checklist

_PLAN_HEADING = re.compile(r"#{2,}\W*(?:plan|steps|approach|implementation|files|seams)\b", re.IGNORECASE)
_SOURCE_FILE = re.compile(r"`[^`\s]+/[^`\s]+\.(?!md`)[a-z]{1,6}`", re.IGNORECASE)


def says(brief: str, name: str, *words: str) -> bool:
    """Whether the label holds one of these words."""
    return not set(words).isdisjoint(re.findall(r"\w+", (label(brief, name) or "").lower()))


def is_prototype(brief: str) -> bool:
    return (label(brief, "Mode") or "").lower() == "prototype"


def is_self_contained(brief: str) -> bool:
    """It has boxes that say when the work is done, and says how or where to do it."""
    lines = (line for line in prose_lines(brief) if label(line, "Proof") is None)
    return bool(checklist.boxes(brief)) and any(
        _PLAN_HEADING.match(line) or _SOURCE_FILE.search(line) for line in lines
    )


def left_out(state: RunState, settings: RosterFile) -> dict[str, str]:
    """The stages that this run does without, each with the reason."""
    if state.workflow != "sdlc":
        return {}
    found, options, job = {}, settings.sdlc, state.job
    if options.plan == "never":
        found["plan"] = "`sdlc.plan` is never"
    elif options.plan == "auto" and state.from_file and not job.history and is_self_contained(state.request):
        found["plan"] = "the brief is self-contained"
    if options.document == "never":
        found["document"] = "`sdlc.document` is never"
    elif options.document == "per_milestone" and job.in_goal and job.milestone:
        found["document"] = "the goal documents each milestone once"
    return found
