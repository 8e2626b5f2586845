"""What imp needs from a forge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from runtime.base.errors import ImpError


class RateLimited(ImpError):
    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds  # until the forge takes requests again


class Address(NamedTuple):
    """Where a repository is."""

    site: str  # as in https://github.com
    path: str  # as in owner/name


def signature(run_id: str) -> str:
    """Ends what imp posts, unseen. imp posts under the user's name, so nothing else tells it apart."""
    return f"<!-- imp {run_id} -->"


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
    # `errored` is the CI's own failure, as when it was cancelled or could not start.
    state: Literal["pending", "passed", "skipped", "failed", "errored"]
    url: str = ""
    log_id: str = ""  # whatever `log` needs
    summary: str = ""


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
    review: Literal["approved", "changes_requested", "none"] = "none"


@dataclass(frozen=True)
class Issue:
    number: int
    url: str
    title: str
    body: str
    is_open: bool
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

    def issues(self, *, label: str = "", milestone: str = "", most: int = 1000) -> list[Issue]:
        """The open ones, newest first, with their blockers and without their comments."""
