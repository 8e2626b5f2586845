"""Which registry is meant, and the token that belongs to it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import httpx
from platformdirs import user_config_path
from pydantic import BaseModel, Field, ValidationError

from runtime.base.errors import ImpError, UsageError
from runtime.base.files import write_private

API_VARIABLE, TOKEN_VARIABLE = "IMPACTUS_API", "IMPACTUS_TOKEN"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Token(NamedTuple):
    value: str
    is_saved: bool  # else it is from the environment


class Logins(BaseModel):
    format: Literal[1] = 1
    tokens: dict[str, str] = Field(default={}, repr=False)  # by the address of the registry that issued it

    @classmethod
    def read(cls) -> "Logins":
        try:
            return cls.model_validate_json(logins_file().read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise ImpError(f"{logins_file()} is damaged. Delete it and run `imp login`.") from None


def logins_file() -> Path:
    return user_config_path("imp") / "auth.json"


def save_token(api: str, token: str | None) -> None:
    tokens = {**Logins.read().tokens, api: token}
    kept = Logins(tokens={name: value for name, value in tokens.items() if value})
    write_private(logins_file(), kept.model_dump_json(indent=2))


def address(api: str) -> str:
    """One spelling for each registry."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(api.strip())
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query or url.fragment):
            if url.scheme == "http" and url.host not in LOOPBACK:
                raise UsageError(f"Your token would go to {url.host} unencrypted. Use https://.")
            return str(url).rstrip("/")
    raise UsageError("Give the registry's address with no token in it, as in --api https://example.com.")


def registry_meant(api: str | None) -> str:
    """The one that is named, else the only one with a saved token."""
    if named := api or os.environ.get(API_VARIABLE):
        return address(named)
    saved = list(Logins.read().tokens)
    if os.environ.get(TOKEN_VARIABLE):  # nothing says who issued it
        raise UsageError(f"{TOKEN_VARIABLE} is set. Name its registry with --api URL or {API_VARIABLE}.")
    if len(saved) > 1:
        raise UsageError(f"You are signed in to {', '.join(saved)}. Name one with --api URL.")
    if not saved:
        raise ImpError("You are not signed in, and no registry is built in. Run `imp login --api URL`.")
    return saved[0]


def token_for(api: str) -> Token | None:
    """The environment's token wins, unless the environment says that it is another registry's."""
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    if given and address(os.environ.get(API_VARIABLE) or api) == api:
        if not is_token(given):
            raise ImpError(f"{TOKEN_VARIABLE} has a character that no token has. Copy it again, or unset it.")
        return Token(given, is_saved=False)
    saved = Logins.read().tokens.get(api)
    return Token(saved, is_saved=True) if saved else None


def is_token(value: str) -> bool:
    return bool(value) and all("!" <= letter <= "~" for letter in value)
