"""What imp needs from a forge."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple, Protocol, get_args

from runtime.base.errors import ImpError

# From bad to good. `errored` is the CI's own failure, as when it was cancelled or could not start.
CheckState = Literal["failed", "errored", "pending", "passed", "skipped"]
Verdict = Literal["approved", "changes_requested", "none"]


class RateLimited(ImpError):
    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds  # until the forge takes requests again


def pause(headers: Mapping[str, str]) -> float:
    """For how many seconds a refusal asks to be left alone."""
    said = headers.get("retry-after", "")
    with suppress(ValueError):
        if not said and headers.get("x-ratelimit-remaining") == "0":
            return float(headers.get("x-ratelimit-reset", "")) - time.time()
        return float(said) if said.isdecimal() else parsedate_to_datetime(said).timestamp() - time.time()
    return 60


class Address(NamedTuple):
    """Where a repository is."""

    site: str  # as in https://github.com
    path: str  # as in owner/name


def signature(run_id: str) -> str:
    """Ends what imp posts, unseen. imp posts under the user's name, so nothing else tells it apart."""
    return f"<!-- imp {run_id} -->"


def answers(thread_id: str) -> str:
    """A review's text takes no replies, so one in the conversation says what it belongs to."""
    return f"<!-- {thread_id} -->"


class Comment(NamedTuple):
    id: str  # no other comment of the request has it
    author: str
    body: str
    may_write: bool  # its author has write access to the repository

    @property
    def is_imps(self) -> bool:
        return bool(re.search(rf"^{signature('[^ ]+')}\s*\Z", self.body, re.MULTILINE))


class Thread(NamedTuple):
    """An unresolved review thread, or the text of a review that asks for changes."""

    id: str
    path: str  # empty for a review's text
    line: int
    comments: Sequence[Comment]


class Check(NamedTuple):
    name: str
    state: CheckState
    url: str = ""
    log_id: str = ""  # whatever `log` needs
    summary: str = ""


def worst_of_each(checks: Iterable[Check]) -> list[Check]:
    """One for each name. A job may run both for the push and for the request."""
    ordered = sorted(checks, key=lambda each: -get_args(CheckState).index(each.state))
    return sorted({each.name: each for each in ordered}.values())


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    branch: str
    base: str
    head: str  # the commit
    body: str = ""
    merge_commit: str | None = None
    checks: Sequence[Check] = ()  # of `head`
    threads: Sequence[Thread] = ()
    review: Verdict = "none"


@dataclass(frozen=True)
class Issue:
    number: int
    url: str
    title: str
    body: str
    is_open: bool
    author: str = ""
    labels: Sequence[str] = ()
    comments: Sequence[Comment] = ()
    blockers: Sequence[int] = ()


class Forge(Protocol):
    """One repository. A call blocks, reads all pages, and raises `ImpError` with the cause and the fix."""

    def default_branch(self) -> str: ...

    def find(self, branch: str) -> PullRequest | None:
        """The newest from that branch of this repository, in any state, without checks and threads."""

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest: ...

    def edit(self, number: int, *, body: str | None = None, base: str | None = None) -> None: ...

    def look(self, numbers: Sequence[int]) -> list[PullRequest]:
        """With their checks and threads, in one request where the forge allows."""

    def checks_of(self, commit: str) -> list[Check]: ...

    def log(self, check: Check) -> str:
        """What a failed check printed, or else all that the forge says of it."""

    def reply(self, number: int, thread: Thread, body: str) -> None:
        """The next `look` has it among the thread's comments."""

    def merge(self, number: int, head: str) -> None:
        """Only if the request's head is still that commit."""

    def issue(self, number: int) -> Issue: ...

    def issues(
        self, *, label: str = "", milestone: str = "", most: int = 1000, blockers: bool = True
    ) -> list[Issue]:
        """The open ones, newest first, without their comments. `blockers` may cost a request for each."""
