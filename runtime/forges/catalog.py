"""Which forge a project's remote is on."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast
from urllib.parse import urlsplit

from runtime.base.errors import ImpError
from runtime.forges.forge import Address, Forge
from runtime.project import ROSTER

if TYPE_CHECKING:  # slow to load
    from runtime.config.roster import models


class Kind(NamedTuple):
    module: str  # in this folder, with a `connect(address: Address) -> Forge`
    hosts: str  # a pattern for the names that give it away
    tokens: tuple[str, ...]  # the variables that may hold its token
    token_serves_git: bool = False  # over HTTP; otherwise git has the user's own login


_GITEA = ("GITEA_TOKEN", "FORGEJO_TOKEN")
KINDS = {
    "github": Kind(
        "github",
        r"\bgithub\b|\.ghe\.com$",
        ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    ),
    "gitlab": Kind("gitlab", r"\bgitlab\b", ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN")),
    "gitea": Kind("gitea", r"\bgitea\b", _GITEA, token_serves_git=True),
    "forgejo": Kind("gitea", r"\bforgejo\b|^codeberg\.org$", _GITEA, token_serves_git=True),
}
TOKENS = frozenset(name for kind in KINDS.values() for name in kind.tokens)


def token(kind: Kind) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in kind.tokens)), "")


def locate(remote_url: str, settings: "models.Forge") -> tuple[Kind, Address]:
    short = re.fullmatch(r"((?:[^/@]+@)?[^/:]+):(?!//)/?(.*)", remote_url)  # as in git@host:owner/name
    url = urlsplit(f"ssh://{short[1]}/{short[2]}" if short else remote_url)
    host, path = url.hostname or "", url.path.strip("/").removesuffix(".git")
    if not (host and "/" in path):
        raise ImpError(f"The remote `{settings.remote}` is not on a forge. Set `forge.remote` in {ROSTER}.")
    is_web = url.scheme in ("http", "https")
    site = settings.url.rstrip("/") or (
        f"{url.scheme}://{url.netloc.rpartition('@')[2]}" if is_web else f"https://{host}"
    )
    if is_web:  # a site may lie below a folder
        path = path.removeprefix(f"{urlsplit(site).path.strip('/')}/")
    known = next((name for name, kind in KINDS.items() if re.search(kind.hosts, host)), "")
    if not (name := settings.kind or known or _by_asking(site)):
        raise ImpError(
            f"imp cannot tell which forge {host} is. Set `forge.kind` in {ROSTER}: {', '.join(KINDS)}."
            + " Gitea and Forgejo need only a token in GITEA_TOKEN." * (not token(KINDS["gitea"]))
        )
    return KINDS[name], Address(site, path)


def _by_asking(site: str) -> str:
    """A Gitea has any name, but tells its version. It is not sent the token."""
    if not token(KINDS["gitea"]):
        return ""
    import httpx

    with suppress(httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError):
        try:
            return "gitea" * ("version" in httpx.get(f"{site}/api/v1/version", timeout=10).json())
        except httpx.TransportError as error:
            raise ImpError(f"{site} cannot be reached: {error}. Try again, or check `forge.url`.") from error
    return ""


def connect(kind: Kind, address: Address) -> Forge:
    module = import_module(f"{__package__}.{kind.module}")  # only now, since httpx is slow to load
    return cast(Callable[[Address], Forge], module.connect)(address)
