"""Signing in by the device flow (RFC 8628): the user approves a code in a browser while imp asks."""

import platform
import time
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel, Field, ValidationError

from runtime.base.errors import ImpError
from runtime.setup.account.logins import Logins, is_token, save_token
from runtime.setup.account.registry import fields, reaching


class Code(BaseModel):
    device_code: str = Field(repr=False)
    user_code: str
    verification_uri: str = Field(pattern=r"^https?://\S+$")  # a browser is told to open it
    interval: float = Field(default=5, ge=0, le=600)
    expires_in: float = Field(default=600, ge=0, le=3600)


def begin(api: str) -> Code:
    Logins.read()  # a damaged file is told before the user goes to the browser
    with reaching(api) as client:
        answer = client.post("device/start", json={"label": f"{platform.node()} ({platform.system()})"})
    with suppress(ValidationError):
        if answer.is_success:
            return Code.model_validate(fields(answer))
    raise ImpError(f"{api} gave no sign-in code (status {answer.status_code}). Check the address.")


def wait(api: str, code: Code, sleep: Callable[[float], None] = time.sleep) -> None:
    """Ask until the user has decided, and save the token."""
    interval, waited = max(code.interval, 1), 0.0
    while (waited := waited + interval) <= code.expires_in:
        sleep(interval)
        try:
            with reaching(api) as client:
                said = fields(client.post("device/poll", json={"device_code": code.device_code}))
        except ImpError:  # the RFC asks for fewer requests, and the code is still good
            interval = min(interval * 2, max(interval, 60))
            continue
        match said.get("status"), said.get("access_token"):
            case "approved", str(token) if is_token(token):
                return save_token(api, token)
            case "approved", _:
                raise ImpError(
                    f"{api} approved the sign-in, but gave no usable token. Run `imp login` again."
                )
            case "denied", _:
                raise ImpError("The sign-in was denied in the browser. Run `imp login` to try again.")
            case "expired", _:
                break
            case "slow_down", _:
                interval += 5
    raise ImpError("The code expired before it was approved. Run `imp login` again.")
