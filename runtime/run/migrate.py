"""Reading the `run.json` of format 1, which held everything side by side."""

from typing import Any

from runtime.verify.verifier import TESTED

Json = dict[str, Any]


def from_version_1(old: Json) -> Json:
    marks, validated = old["marks"], old["finished"].get("validate")
    parked = old["parked"]
    milestone = marks.get("qa finding") or (
        validated and ("passed" if validated["report"].get("passed") else "repairable")
    )
    return {
        **_progress(old),
        **_pick(old, "asking attempts recoveries roster_digest"),
        "spec": {
            **_pick(old, "id workflow job in_place skip agent llm"),
            "brief": {"text": old["request"], "path": old["brief"], "from_file": old["from_file"]},
            "target": "checkout" if old["land"] else "branch",
        },
        "landing": {
            **_pick(old, "commit adopted"),
            "parked": parked and {**parked, "is_asked_for": not old["land"], "gates": _gates(parked)},
            "conflicts": old["clashes"],
        },
        "findings": {
            "milestone": "met" if milestone == "passed" else milestone,
            "unavailable": marks.get("qa unavailable", ""),
        },
    }


def _progress(old: Json) -> Json:
    def marked(kind: str) -> Json:
        return {name: value for name, value in marks.items() if name.startswith(f"{kind} ")}

    marks, finished, red = old["marks"], old["finished"], old["reproduction"]
    review = next((name for name in reversed(finished) if name.startswith("review")), None)
    is_approved = (
        review and finished[review]["report"]["approved"] and finished[review]["builds"] == old["builds"]
    )
    approval: Json = {"subject": str(old["builds"]), "phase": review, "objections": []}
    return {
        "work": _pick(old, "start tree message slot ignored_digest probes rebuild"),
        "team": {
            **_pick(old, "usage writing touched answers owed steered"),
            "sessions": {name: _session(each) for name, each in old["seats"].items()},
            "roles": {name.removeprefix("role "): role for name, role in marked("role").items()},
            "failed_engines": old["dead"],
            "finished": {name: each["report"] for name, each in finished.items()},
            "locked": red["files"] if red else [],
            "author": {} if old["builds"] else None,
            "edits": old["builds"],
        },
        # No verdict on a tree is kept, since fewer gates gave it.
        "verdicts": {
            "required": _gates(old),
            "reproduction": red,
            "decisions": {"review": approval} if is_approved else {},
        },
        "steps": {
            "loops": {
                name: {"begun": begun, "last": ends[0], "ran_out_after": ends[1]}
                for name, begun in marked("loop").items()
                if not name.endswith(" ends")
                for ends in [marks.get(f"{name} ends", (0, None))]
            },
            "retries": marked("retry"),
            "waits": marked("wait"),
            "events": marked("event"),
            "approvals": marked("approval"),
            "done": list(marked("code")),
            "tests_first": marks.get("tests first", {}),
            "audits": {name.split()[-1]: phase for name, phase in marked("reviewer of").items()},
            "disputed": marks.get("qa tests that failed", ""),
        },
        "branches": {name: _progress(each) for name, each in old["branches"].items()},
        "fork": old["fork"],
    }


def _gates(work: Json) -> set[str]:
    return TESTED if work["tested"] else set()


def _session(old: Json) -> Json:
    why = old["handover"]
    return {**old, "unrecorded": old["unbooked"], "handover": why and {**why, "source": why["from"]}}


def _pick(old: Json, names: str) -> Json:
    return {name: old[name] for name in names.split()}
