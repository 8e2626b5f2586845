"""What the agents reported, the latest first. A report's fields are the agent's, so any may be odd."""

import json
from typing import Any

from runtime.trace.rows import ReportRow
from widgets.run_lines import INDENT, verdict_line
from widgets.spans import Line, Span, paragraphs
from widgets.values import Detail


def reports(detail: Detail) -> list[Line]:
    lines = []
    for report in reversed(detail.reports):
        fields = dict(report["payload"])
        status = str(fields.pop("status", "")) if report["valid"] else "unusable report"
        passed = status == "success" and fields.get("approved") is not False
        if status == "success" and isinstance(fields.get("approved"), bool):
            status = "approved" if fields.pop("approved") else "not approved"
        lines.append(_heading(report, passed, status, detail))
        lines += paragraphs(str(fields.pop("summary", None) or "(no summary)"), lead=INDENT)
        for key, value in fields.items():
            if value not in ("", [], None):
                lines.append(Line(str(key).replace("_", " "), "quiet", INDENT))
                lines += [
                    line for item in _items(value) for line in paragraphs(_say(item), lead=[*INDENT] * 2)
                ]
        lines.append(Line())
    return lines[:-1]


def review(detail: Detail) -> list[Line]:
    lines = []
    for report in reversed(detail.reports):
        get = report["payload"].get
        if report["valid"] and "approved" in report["payload"]:
            approved = get("approved") is True and get("status") == "success"
            lines.append(_heading(report, approved, "approved" if approved else "not approved", detail))
            lines += paragraphs(str(get("summary") or "(no summary)"), lead=INDENT)
            for fault in _items(get("blocking")):
                lines += paragraphs(f"blocking: {fault}", "bad", [("  ✗ ", "bad")])
            for finding in sorted(_items(get("findings")), key=_is_met):
                lines += paragraphs(_say(finding), lead=[_mark(finding)])
            lines.append(Line())
    return lines[:-1]


def _heading(report: ReportRow, passed: bool, status: str, detail: Detail) -> Line:
    again = f", attempt {report['attempt']}" if (report["attempt"] or 1) > 1 else ""
    return verdict_line(passed, f"{report['agent']}: {status}{again}", detail, report["phase_id"])


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _is_met(finding: Any) -> bool:
    return not isinstance(finding, dict) or finding.get("met") is not False


def _mark(finding: Any) -> Span:
    if not _is_met(finding):
        return "  ✗ ", "bad"
    return ("  ! ", "warn") if isinstance(finding, dict) and finding.get("problem") else ("  ✓ ", "good")


def _say(item: Any) -> str:
    if isinstance(item, dict):
        said = ": ".join(str(value) for key, value in item.items() if key != "met" and value)
        return said if _is_met(item) else f"{said} (not met)"
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
