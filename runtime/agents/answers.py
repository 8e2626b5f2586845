"""Finding the report in an agent's answer."""

import json
import re
from typing import Any, NamedTuple

from pydantic import ValidationError

from runtime.agents.reports import R

_SEARCHED_CHARACTERS = 500_000
_MOST_CANDIDATES = 2_000
_VERDICTS = ("approved", "passed")
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+")|,(?=\s*[}\]])', re.DOTALL)
_STATUS = re.compile(r"""\{[^{]{0,20000}?["']status["']\s*:""")  # as a key of this very object
_REFUSAL = re.compile(
    rf"""\b(?:{"|".join(_VERDICTS)})["']?\s*[:=]\s*false|(?:\bnot|n[’']t|\bcannot) (?:be )?approv"""
    r"|\bI (?:refuse|reject)|\brequest(?:ing)? changes|\bchanges requested|verdict\W+(?:refus|reject)",
    re.IGNORECASE,
)


class BadReport(Exception):
    pass


class _Found(NamedTuple):
    start: int
    end: int
    value: dict[str, Any]


def parse(answer: str, kind: type[R]) -> R:
    """The last JSON object in the answer that has a `status`."""
    answer = answer[-_SEARCHED_CHARACTERS:]
    reports, fault = _objects(answer)
    if fault or not reports:
        raise BadReport(fault or "the answer holds no JSON object with a `status`")
    start, end, report = reports[-1]
    if any(report.get(name) is True for name in _VERDICTS if name in kind.model_fields):
        # An approval may be a mere quotation, and a wrong one would land the work.
        if _REFUSAL.search(f"{answer[:start]}\n{answer[end:]}") or any(
            each.value["status"] != report["status"] for each in reports
        ):
            raise BadReport("it holds a refusal and an approval; give one verdict, and quote no other")
        if re.search(r"\w", answer[end:]):
            raise BadReport("words follow the approval; end with the report, and quote no other")
    try:
        return kind.model_validate(report)
    except ValidationError as error:
        faults = (f"`{'.'.join(map(str, item['loc']))}`: {item['msg']}" for item in error.errors()[:5])
        raise BadReport("; ".join(faults)) from None


def _objects(answer: str) -> tuple[list[_Found], str]:
    """The reports, and the syntax error of a broken one that follows them all."""
    decoder = json.JSONDecoder(strict=False)  # models put raw newlines in strings
    starts = [match.start() for match in re.finditer(r"""\{\s*["']""", answer)][-_MOST_CANDIDATES:]
    found, fault, end = [], "", 0
    for start in sorted({*starts, answer.find("{")} - {-1}):
        if start < end:
            continue
        try:
            value, length = _decode(decoder, answer[start:])
        except json.JSONDecodeError as error:
            if _STATUS.match(answer, start):
                near = " ".join(error.doc[max(error.pos - 30, 0) : error.pos + 30].split())
                fault = f"its JSON is broken in line {error.lineno}: {error.msg}, near `{near}`"
                end = start + error.pos
        except (ValueError, RecursionError):
            continue
        else:
            end = start + length
            if "status" in value:
                found.append(_Found(start, end, value))
                fault = ""
    return found, fault


def _decode(decoder: json.JSONDecoder, source: str) -> tuple[dict[str, Any], int]:
    try:
        return decoder.raw_decode(source)
    except json.JSONDecodeError as error:
        if not source[: error.pos + 1].rstrip("}] \t\r\n").endswith(","):
            raise
    return decoder.raw_decode(_TRAILING_COMMA.sub(lambda match: match[1] or " ", source))
