"""Why an engine failed. Only its error events and stderr come here, never the agent's prose."""

import re
import time

from runtime.base.patterns import lazy
from runtime.base.text import printable, shorten
from runtime.engines.events import EngineFailure
from runtime.engines.resets import reset_time


def _any_of(*patterns: str) -> re.Pattern[str]:
    return lazy("|".join(patterns), re.I | re.M)


# A bare number could be a port or a line in a stack trace.
_STATUS = lazy(r"(?:^|\b(?:status(?: code)?|error|http):? \(?)([45]\d\d)\b", re.I | re.M)
_LIMIT = _any_of(
    r"(?:hit|reached) your (?![\w -]{0,40}rate limit)[\w .-]{0,40}limit",
    r"out of (?:extra )?(?:usage|credits|budget)",
    r"usage credits (?:ran out|(?:are )?required)|(?:requires|needs) usage credits",
    r"used your included",
    r"usage limit is set to",
    r"usage ?limit ?error",
    r"(?:monthly|daily|today's) .{0,40}allowance",
    r"exhausted your (?:daily quota|capacity)",
    r"spend cap",
    r"usage[ _]limit[ _](?:has been )?(?:reached|exceeded)",
    r"insufficient[ _](?:quota|credits|balance)",
    r"exceeded your current quota",
    r"^quota exceeded\.",
    r"credit balance (?:is )?too low",
)
_OVERFLOW = _any_of(
    r"prompt[ _](?:is[ _])?too[ _]long",
    r"ran out of room",
    r"context[ _]length[ _]exceeded",
    r"maximum (?:context|prompt) length",
    r"(?:exceeds|(?:longer|greater) than) the (?:model's |available )?context (?:window|size|length)",
    r"context[ _]window[ _]exceed",
    r"context limit reached",
    r"input is too long",
    r"request_too_large|request too large(?! for [\w.-]*\d)",  # with a model's name, it is a rate limit
    r"(?:input|prompt) token count.{0,40}exceeds",
    r"exceeded model token limit",
    r"(?:maximum allowed|range of) input length",
    r"reduce the length of the messages",
)
_LOGIN = _any_of(
    r"not (?:logged|signed) in",
    r"not authenticated",
    r"no api key",
    r"(?:invalid|incorrect) (?:x-)?api[ -]key",
    r"authentication[ _](?:failed|error|required)",
    r"failed to authenticate",
    r"\bunauthorized\b",
    r"(?:log|sign) ?in again",
    r"run /login",
    r"(?:token|login) (?:has |has been |is |was )?(?:expired|revoked)",
    r"oauth (?:token )?refresh failed",
    r"sign-in required",
    r"missing environment variable",
)
_THROTTLE = _any_of(
    r"rate[ _-]?limit",
    r"too many requests",
    r"temporarily limiting",
    r"overloaded",
    r"throttling",
    r"at capacity",
    r"high (?:demand|load)",
    r"server_busy|servers? (?:is|are) (?:currently )?busy",
    r"service (?:is )?(?:temporarily )?unavailable",
    r"resource[ _]?exhausted",
)
_UNKNOWN_MODEL = _any_of(
    r"model_not_found",
    r"unknown model",
    r"cannot use this model",
    r"issue with the selected model",
    r"\bmodel\b(?! metadata).{0,80}(?:not found|does not exist|not supported)",
)


def classify(error: str, status: int = 0) -> EngineFailure:
    """`status` is the HTTP status, where the engine reports it apart from the text."""
    message = printable(shorten(error, 4000)).strip() or "The engine reported an error and gave no reason."
    text = message.replace("’", "'")
    if not status and (found := _STATUS.search(text)):
        status = int(found[1])
    if status == 402 or _LIMIT.search(text):
        return EngineFailure("limit", message, reset_time(text, time.time()))
    if _OVERFLOW.search(text):
        return EngineFailure("overflow", message)
    if status in (401, 403):
        return EngineFailure("login", message)
    if status in (429, 503, 529):
        return EngineFailure("throttle", message)
    if _LOGIN.search(text):
        return EngineFailure("login", message)
    if _THROTTLE.search(text):
        return EngineFailure("throttle", message)
    if _UNKNOWN_MODEL.search(text):
        return EngineFailure("crash", f"Unknown model; `imp llm set` picks another. {message}")
    return EngineFailure("crash", message)
