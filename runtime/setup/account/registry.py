"""Requests to a registry. A token goes only to the address that it is saved under."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from runtime.base.errors import ImpError, UsageError
from runtime.setup.account.logins import (
    LOOPBACK,
    TOKEN_VARIABLE,
    Logins,
    Token,
    address,
    save_token,
    token_for,
)

LARGEST_TEMPLATE = 100_000_000


class Identity(NamedTuple):
    api: str
    name: str
    is_saved: bool


@contextmanager
def reaching(api: str, token: Token | None = None) -> Iterator[httpx.Client]:
    headers = {"Authorization": f"Bearer {token.value}"} if token else {}
    is_far = httpx.URL(api).host not in LOOPBACK  # a proxy would read what goes to a local one
    try:
        with httpx.Client(
            base_url=f"{api}/api/cli/", headers=headers, timeout=30, trust_env=is_far
        ) as client:
            yield client
    except httpx.HTTPError as error:
        raise _outage(api, f"could not be reached ({type(error).__name__})", token) from None


def fields(answer: httpx.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := answer.json(), dict):
            return found
    return {}


def whoami(api: str) -> Identity:
    if not (token := token_for(api)):
        raise ImpError(f"You are not signed in to {api}. Run `imp login --api {api}`.")
    with reaching(api, token) as client:
        answer = client.get("verify")
    _refuse_unless_ok(api, answer, token)
    if not (said := fields(answer)):  # such as a captive portal's page
        raise _outage(api, "did not answer as a registry does", token)
    user = said["user"] if isinstance(said.get("user"), dict) else said
    return Identity(api, str(user.get("name") or user.get("email") or ""), token.is_saved)


def logout(api: str) -> bool:
    """Forget the saved token. False if the registry did not confirm that it is revoked."""
    if not (saved := Logins.read().tokens.get(api)):
        raise ImpError(f"No sign-in to {api} is saved here. If you use {TOKEN_VARIABLE}, unset it.")
    is_revoked = False
    with suppress(ImpError), reaching(api, Token(saved, is_saved=True)) as client:
        answer = client.post("logout")
        is_revoked = answer.is_success or answer.status_code == 401
    save_token(api, None)
    return is_revoked


def download_template(api: str, template: str, ref: str, into: Path) -> Path:
    """The template's tarball, as a new file in the folder `into`. An empty `ref` is the registry's choice."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", template, re.ASCII):
        raise UsageError(f"`{template}` is no template id: those are letters, digits, `.`, `_` and `-`.")
    token = token_for(api := address(api))
    into.mkdir(parents=True, exist_ok=True)
    with (
        reaching(api, token) as client,
        # httpx drops the token when a redirect leads to another host.
        client.stream(
            "GET", f"template/{template}", params={"ref": ref} if ref else None, follow_redirects=True
        ) as answer,
        tempfile.TemporaryDirectory(dir=into) as folder,
    ):
        if answer.status_code == 404:
            raise ImpError(f"{api} has no template `{template}`{f' at `{ref}`' * bool(ref)}. Check the name.")
        if answer.history and not answer.is_success:  # not the registry's word on the token
            raise _outage(api, f"sent the download to a server that answered {answer.status_code}", token)
        _refuse_unless_ok(api, answer, token)
        with (draft := Path(folder, "draft")).open("wb") as file:
            for chunk in answer.iter_bytes():
                if file.tell() + len(chunk) > LARGEST_TEMPLATE:
                    raise ImpError(
                        f"`{template}` is over {LARGEST_TEMPLATE // 10**6} MB, which is the limit."
                    )
                file.write(chunk)
        return draft.replace(into / f"{template}.tar.gz")


def _refuse_unless_ok(api: str, answer: httpx.Response, token: Token | None) -> None:
    login = f"`imp login --api {api}`"
    if answer.status_code in (401, 403) and not token:
        raise ImpError(f"{api} wants you to sign in. Run {login}.")
    if answer.status_code == 401 and token and token.is_saved:
        save_token(api, None)
        raise ImpError(f"Your sign-in to {api} has expired or was revoked. Run {login}.")
    if answer.status_code == 401:
        raise ImpError(f"{api} refused {TOKEN_VARIABLE}. Set a valid one, or unset it and run {login}.")
    if answer.status_code == 403:
        raise ImpError(f"Your subscription at {api} is inactive. Renew it, or use another account: {login}.")
    if not answer.is_success:
        raise _outage(api, f"answered {answer.status_code}", token)


def _outage(api: str, what: str, token: Token | None) -> ImpError:
    kept = " Your sign-in is still saved." * bool(token and token.is_saved)
    return ImpError(f"{api} {what}. Check the address, or try again later.{kept}")
