"""What a service's step works with: the project's keys, the vendors' programs and their APIs."""

import asyncio
import json
import os
import re
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from runtime.base import clock, text
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import append_private
from runtime.base.processes.child import spawn
from runtime.base.secrets import Masker
from runtime.git.command import outside_git
from runtime.plan.stack.catalog import Stack
from runtime.project import Project
from runtime.setup.services import envfile
from runtime.setup.services.keys import KEYS
from runtime.setup.services.ledger import Ledger, own_folder

APIS = {
    "Asaas": "https://api-sandbox.asaas.com/v3",
    "Clerk": "https://api.clerk.com/v1",
    "Neon": "https://neon.new/api/v1",
    "Stripe": "https://api.stripe.com/v1",
    "Supabase": "https://api.supabase.com/v1",
}
COMMAND_SECONDS = 600

# Vercel's CLI starts a login by itself where it sees a coding agent. A deploy key may be production's.
_WITHHELD = re.compile(
    r"AI_AGENT|CLAUDECODE|CLAUDE_CODE.*|(?:CURSOR|CODEX|COPILOT|GEMINI|OPENCODE|AUGMENT|ANTIGRAVITY)_.*"
    r"|REPL_ID|CONVEX_DEPLOY.*|CONVEX_SELF_HOSTED.*"
)


class Unanswered(ImpError):
    """A request to a vendor failed."""


class Refused(Unanswered):
    """A request that certainly made nothing."""


class Said(NamedTuple):
    code: int
    stdout: str
    words: str  # both streams, masked

    @property
    def gist(self) -> str:
        return " ".join(text.shorten(self.words, 300).split()) or f"exit code {self.code}"


class Site:
    def __init__(self, project: Project, stack: Stack, uses: Sequence[str], given: Mapping[str, str]) -> None:
        self.project, self.root, self.uses, self.given = project, project.root, uses, given
        self.prefix = envfile.prefix(self.root, stack)
        self.slug = slug_of(self.root)
        self.ledger = Ledger.read(project)
        self.notes: list[str] = []
        self._logins: dict[tuple[str, ...], Said] = {}
        self._masker = Masker(self.root)
        self._masker.add(value for name, value in given.items() if KEYS[name].is_secret)

    def named(self, name: str) -> str:
        return name.replace("*", self.prefix)

    def get(self, name: str) -> str:
        """A key by its name in the catalog, or another variable of `.env.local`. Empty if there is none."""
        key, own = KEYS.get(name), self.named(name)
        value = self.given.get(name) or envfile.in_force(self.root).get(own, "")
        if key and not key.is_kept:
            value = value or os.environ.get(own, "")
        if key and key.is_secret:
            self._masker.add([value])
        try:
            return key.checked(value) if key and value else value
        except UsageError as error:
            raise ImpError(f"In the keys that you have set, {error}") from None

    def need(self, name: str, where: str) -> str:
        if not (value := self.get(name)):
            raise ImpError(f"{self.named(name)} is missing. {where}")
        return value

    def keep(self, values: Mapping[str, str]) -> None:
        if any(re.search(r"[\0-\x1f'\\]", value) for value in values.values()):
            raise ImpError(
                f"The vendor's {', '.join(values)} cannot be put in {envfile.NAME}. Do so by hand."
            )
        envfile.write(self.root, {self.named(name): value for name, value in values.items()})

    def mark(self, what: str, value: str = "asked") -> None:
        self.ledger.marks[what] = value
        self.ledger.save(self.project)

    def marked(self, what: str) -> str:
        return self.ledger.marks.get(what, "")

    def masked(self, words: str) -> str:
        self._masker.add_files([self.root / envfile.NAME])  # a vendor's program may just have written it
        return self._masker.text(text.printable(words))

    def log(self, **entry: str | int) -> None:
        line = json.dumps({"format": 1, "at": clock.stamp(), **entry})
        with append_private(own_folder(self.project) / "log.ndjson") as file:
            file.write(self.masked(line).encode() + b"\n")

    async def attempt(self, *argv: str, stdin: str = "", cwd: Path | None = None, **env: str) -> Said:
        """A secret goes in `stdin`. There is no terminal, so no program can ask or log in."""
        env = {name: value for name, value in outside_git().items() if not _WITHHELD.fullmatch(name)} | env
        lines: list[tuple[str, bool]] = []
        async with spawn(argv, cwd=cwd or self.root, env=env, stdin=stdin.encode()) as child:
            try:
                async with asyncio.timeout(COMMAND_SECONDS):
                    while line := await child.line():
                        lines.append((line.data.decode(errors="replace"), line.stderr))
                    code = await child.wait()
            except TimeoutError:
                code, lines = 124, [(f"no end after {text.duration(COMMAND_SECONDS)}", True)]
        self.log(command=shlex.join(argv), code=code)
        words = " ".join(self.masked("\n".join(line for line, _ in lines)).split())
        return Said(code, "\n".join(line for line, is_error in lines if not is_error), words)

    async def run(self, *argv: str, stdin: str = "", cwd: Path | None = None, **env: str) -> str:
        if (said := await self.attempt(*argv, stdin=stdin, cwd=cwd, **env)).code:
            raise failure(argv, said)
        return said.stdout

    async def logged_in(self, probe: Sequence[str], login: tuple[str, ...]) -> str:
        said = self._logins[login] = self._logins.get(login) or await self.attempt(*probe)
        if said.code or "Not logged in" in said.words:  # older Convex CLIs exit with 0
            raise ImpError(f"Log in with `{shlex.join(login)}`. The check for a login said: {said.gist}")
        return said.stdout

    async def call(self, vendor: str, request: str, headers: Mapping[str, str], **body: Any) -> Any:
        """`request` is a method and a path. No redirect is followed, so a key reaches only its vendor."""
        method, path = request.split()
        is_far = APIS[vendor].startswith("https:")
        try:
            async with httpx.AsyncClient(timeout=60, trust_env=is_far) as client:
                answer = await client.request(
                    method, APIS[vendor] + path, headers={"User-Agent": "imp", **headers}, **body
                )
        except httpx.HTTPError as error:
            kind = Refused if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else Unanswered
            raise kind(f"{vendor} could not be reached ({type(error).__name__}).") from None
        self.log(request=f"{method} {APIS[vendor]}{path}", code=answer.status_code)
        if not answer.is_success:
            said = text.headline(" ".join(self.masked(answer.text).split()), 200)
            kind = Refused if answer.is_client_error else Unanswered
            raise kind(f"{vendor} answered {answer.status_code} to {request}: {said}")
        return answer.json()


def slug_of(root: Path) -> str:
    """A name that every vendor takes."""
    plain = unicodedata.normalize("NFKD", root.name).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:40].strip("-") or "app"


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def failure(argv: Sequence[str], said: Said) -> ImpError:
    return ImpError(f"Run `{shlex.join(argv)}` yourself. It failed here: {said.gist}")
