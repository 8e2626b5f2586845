"""What the tests of pull requests need from a forge, whichever it is."""

import subprocess
from abc import ABC, abstractmethod
from typing import NamedTuple


class Request(NamedTuple):
    number: int
    url: str
    state: str  # open, merged or closed
    title: str
    body: str
    branch: str
    base: str


class Hosted(ABC):
    """A new repository on a forge, and the people and the CI around it. Its merges squash."""

    url: str  # with which a colleague clones and pushes
    remote: str  # the user's `origin`
    settings: dict  # the roster's `forge`
    env: dict  # what imp needs to reach it
    token: str  # the secret in that

    @abstractmethod
    def requests(self) -> list[Request]:
        """All, oldest first."""

    @abstractmethod
    def add_issue(self, title, body) -> int: ...

    @abstractmethod
    def is_closed(self, issue) -> bool: ...

    @abstractmethod
    def report(self, commit, state, log="", name="ci"):
        """As the CI: pending, passed, failed, or errored where that is its own fault."""

    @abstractmethod
    def review(self, number, path, line, body, may_write=True):
        """Start a thread, as a colleague or as a stranger."""

    @abstractmethod
    def replies(self, number) -> list[str]:
        """What the user's account has posted on its threads."""

    def host(self, box):
        """Make it the project's `origin`, with what is committed there. Call it once."""
        self.box, self.clone = box, box.out / "colleague"
        box.env |= self.env
        box.git("remote", "add", "origin", self.remote)
        box.git("push", "-q", self.url, "main")
        box.git("clone", "-q", self.url, str(self.clone))

    def git(self, *args):
        """In the colleague's clone, brought up to date."""
        self.box.git("fetch", "-qp", cwd=self.clone)
        return self.box.git(*args, cwd=self.clone)

    def tip(self, branch):
        return self.git("rev-parse", f"origin/{branch}")

    def read(self, branch, path):
        return self.git("show", f"origin/{branch}:{path}") + "\n"

    def push(self, branch, script):
        """A colleague's commit."""
        self.git("checkout", "-q", "--detach", f"origin/{branch}")
        whole = f"{script}\ngit add -A; git commit -qm Theirs; git push -q origin HEAD:refs/heads/{branch}"
        subprocess.run(["sh", "-ec", whole], cwd=self.clone, env=self.box.env, check=True)
        return self.box.git("rev-parse", "HEAD", cwd=self.clone)
