"""Writing SARIF 2.1.0."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


class Rule(NamedTuple):
    id: str
    about: str
    fix: str
    level: str


class Result(NamedTuple):
    rule: str
    level: str
    message: str
    path: str  # from the repository's top, which is where code-scanning services look for it
    line: int
    last: int = 0


def document(
    tool: str, rules: Sequence[Rule], results: Sequence[Result], unread: Sequence[tuple[str, str]] = ()
) -> dict[str, Any]:
    """`unread` are the paths that the tool failed on, each with the reason."""
    from importlib.metadata import version  # slow to load

    ids = [rule.id for rule in rules]
    described = [
        {
            "id": rule.id,
            "shortDescription": {"text": rule.about},
            "fullDescription": {"text": f"{rule.about}."},
            "help": {"text": rule.fix},
            "defaultConfiguration": {"level": rule.level},
        }
        for rule in rules
    ]
    found = [
        {
            "ruleId": rule,
            "ruleIndex": ids.index(rule),
            "level": level,
            "message": {"text": message},
            "locations": _at(path, region={"startLine": line} | ({"endLine": last} if last > line else {})),
        }
        for rule, level, message, path, line, last in results
    ]
    notes = [{"level": "error", "message": {"text": why}, "locations": _at(path)} for path, why in unread]
    run = {
        "tool": {"driver": {"name": tool, "version": version("imp-tui"), "rules": described}},
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "results": found,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _at(path: str, **more: object) -> list[dict[str, Any]]:
    return [{"physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(path))}, **more}}]
