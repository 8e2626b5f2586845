"""A forge's REST and GraphQL APIs, through its own program, which has the user's login.

`gh api` and `glab api` take the same flags. Their field flags read `@file` and fill in placeholders, so
they are never used: a body goes through standard input, and all that is in an address is percent-encoded.
"""

import json
import re
import subprocess
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.forges.forge import Address, RateLimited, pause
from runtime.git.command import outside_git

_SECONDS = 120
_PLAIN = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}
# Newer releases of gh hold back a coloured log without this flag, and older ones refuse the flag.
_COLOURS = "--allow-escape-sequences"


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]  # their names in lower case
    text: str

    @property
    def is_success(self) -> bool:
        return self.status < 300


class Client:
    def __init__(self, program: str, env: Mapping[str, str], address: Address, root: str) -> None:
        """`env` points the program at the site. `root` is the repository's path in the REST API."""
        self._program, self._env, self._address, self._root = program, env, address, root
        self._login = f"`{program} auth login --hostname {urlsplit(address.site).netloc}`"

    def call(self, method: str, path: str, body: object = None, absent: Container[int] = ()) -> Any:
        """None for the refusals in `absent`."""
        answer = self._send(method, self._root + path, body, absent)
        return self._json(answer) if answer.is_success else None

    def log(self, path: str) -> str:
        """Empty once it has expired."""
        answer = self._send("GET", self._root + path, None, (403, 404, 410))
        return answer.text if answer.is_success else ""

    def pages(self, path: str, absent: Container[int] = (), **query: str) -> Iterator[Any]:
        asked = [("per_page", "100"), *((name, value) for name, value in query.items() if value)]
        while asked:
            answer = self._send("GET", f"{self._root}{path}?{urlencode(asked)}", None, absent)
            yield from (self._json(answer) if answer.is_success else None) or ()
            # Only its query, since the login must go to no other address.
            following = re.search(r'<([^>]*)>; *rel="next"', answer.headers.get("link", ""))
            asked = parse_qsl(urlsplit(following[1]).query) if following else []

    def query(self, document: str, **variables: object) -> Any:
        """The one field at its top, which must be there. Below that, what does not exist is None."""
        answer = self._send("POST", "graphql", {"query": document, "variables": variables})
        found = self._json(answer) or {}
        for error in found.get("errors") or ():
            if error.get("type", "").startswith("RATE_LIMIT"):
                raise self._limit(answer)
            if error.get("type") != "NOT_FOUND":
                said = text.headline(error["message"], 300).rstrip(".")
                raise ImpError(f"{self._address.site} refused: {said}. {self._advice}")
        if not (top := next(iter((found.get("data") or {}).values()), None)):
            raise ImpError(f"{self._address.site} did not find what was asked for. {self._advice}")
        return top

    @property
    def _advice(self) -> str:
        return f"Check that your login may write to {self._address.path}, or run {self._login}."

    def _json(self, answer: Answer) -> Any:
        try:
            return json.loads(answer.text or "null")
        except ValueError:
            raise ImpError(
                f"{self._address.site} did not answer with JSON. Try again, or check `forge.url`."
            ) from None

    def _send(self, method: str, path: str, body: object, absent: Container[int] = ()) -> Answer:
        args = ["--method", method, path]
        args += [] if body is None else ["--header", "Content-Type: application/json", "--input", "-"]
        printed, complaint = self._run(args, body)
        if _COLOURS in complaint and method == "GET":
            printed, complaint = self._run([*args, _COLOURS], body)
        head, _, content = printed.partition("\r\n\r\n")
        if not (status := re.search(r"(?m)^HTTP/\S+ (\d{3})", head)):  # glab's warnings come before it
            said = text.shorten(" ".join(text.printable(complaint).split()), 400).rstrip(".")
            raise ImpError(
                f"{self._program} got no answer from {self._address.site}: {said}. "
                f"Try again, run {self._login}, or set `forge.url` if that is not the site's address."
            )
        headers = {name.lower(): value for name, value in re.findall(r"(?m)^([\w-]+): ([^\r\n]*)", head)}
        answer = Answer(int(status[1]), headers, content)
        if answer.is_success:
            return answer
        said = content
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            said = _words(json.loads(content))
        is_limit = "retry-after" in headers or "rate limit" in said.lower()
        if answer.status == 429 or is_limit:
            raise self._limit(answer)
        if answer.status in absent:
            return answer
        fix = self._advice if answer.status in (401, 403, 404) else "Look at it there, and try again."
        said = text.headline(said, 300).rstrip(".") or "it gave no reason"
        raise ImpError(f"{self._address.site} refused with {answer.status}: {said}. {fix}")

    def _limit(self, answer: Answer) -> RateLimited:
        return RateLimited(f"{self._address.site} takes no more requests for now.", pause(answer.headers))

    def _run(self, args: list[str], body: object) -> tuple[str, str]:
        try:
            done = subprocess.run(
                [self._program, "api", "--include", *args],
                input=b"" if body is None else json.dumps(body).encode(),
                capture_output=True,
                cwd="/",  # within a repository, its remotes would choose the host
                env={**outside_git(), **_PLAIN, **self._env},
                timeout=_SECONDS,
                check=False,
            )
        except FileNotFoundError:
            raise ImpError(
                f"imp speaks to {self._address.site} through `{self._program}`, which is not on PATH. "
                f"Install it, and run {self._login}."
            ) from None
        except subprocess.TimeoutExpired:
            raise ImpError(f"{self._address.site} did not answer in {_SECONDS} seconds. Try again.") from None
        return done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")


def _words(refusal: Any) -> str:
    """GitHub says "Validation Failed" and puts the cause in `errors`. GitLab's message may be a list."""
    if isinstance(refusal, dict):
        known = [refusal[name] for name in ("message", "errors", "error") if refusal.get(name)]
        return _words(known or list(refusal.values()))
    return ": ".join(map(_words, refusal)) if isinstance(refusal, list) else str(refusal)
