"""How a pull request stands, and the words for it."""

from typing import Literal

from pydantic import BaseModel

from runtime.base import text
from runtime.trace.queries import Query


class CheckState(BaseModel):
    name: str
    state: Literal["pending", "passed", "skipped", "failed", "errored"]
    url: str = ""


class ThreadState(BaseModel):
    path: str
    line: int
    author: str
    text: str
    is_due: bool  # the builder has yet to answer it


class PullState(BaseModel):
    run: str  # that opened it
    branch: str
    base: str
    title: str
    number: int = 0  # until it is opened
    url: str = ""
    state: Literal["open", "merged", "closed"] = "open"
    head: str = ""  # the last commit that imp has seen on it
    checks: list[CheckState] = []
    threads: list[ThreadState] = []  # the unresolved ones
    review: Literal["approved", "changes_requested", "none"] = "none"
    has_conflict: bool = False
    stacked_on: str = ""  # the branch of the request that must be merged first
    repair: str = ""  # the run that is at work on it, or has failed to repair it
    rounds: int = 0
    needs_user: str = ""  # a sentence that says why

    @property
    def ci(self) -> Literal["none", "pending", "failed", "passed"]:
        states = {check.state for check in self.checks}
        if states & {"failed", "errored"}:
            return "failed"
        return "pending" if "pending" in states else "passed" if "passed" in states else "none"

    @property
    def standing(self) -> str:
        if self.state != "open":
            return self.state
        if self.needs_user:
            return "needs you"
        if self.repair:
            return "being repaired"
        if self.has_conflict:
            return "in conflict"
        if self.ci == "passed" and self.review != "none":
            return self.review.replace("_", " ")
        return "no checks yet" if self.ci == "none" else f"checks {self.ci}"

    @property
    def tone(self) -> Literal["plain", "quiet", "good", "warn", "bad"]:
        if self.state != "open":
            return "good" if self.state == "merged" else "quiet"
        if self.needs_user or self.repair:
            return "warn" if self.needs_user else "plain"
        return (
            "bad" if self.has_conflict or self.ci == "failed" else "good" if self.ci == "passed" else "plain"
        )

    @property
    def summary(self) -> str:
        threads = f", {text.count(len(self.threads), 'open thread')}" * bool(self.threads)
        return f"{self.url}: {self.standing}{threads}. {self.needs_user}".strip()


def pull_requests() -> Query[list[PullState]]:
    """As each was last seen: the open ones first, and then the newest."""
    rows = yield (
        """SELECT payload_json, max(e.rowid) FROM sessions s CROSS JOIN events e
        ON e.fda_id = s.fda_id AND e.type = 'pull_request' GROUP BY e.name""",
        (),
    )
    found = (PullState.model_validate_json(row["payload_json"]) for row in rows)
    return sorted(found, key=lambda each: (each.state != "open", -each.number))
