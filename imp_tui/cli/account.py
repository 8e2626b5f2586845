"""`imp login`, `logout` and `whoami`."""

import os
import sys

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.base.errors import UsageError
from runtime.setup.account import device, registry
from runtime.setup.account.logins import API_VARIABLE, TOKEN_VARIABLE, Logins, registry_meant

api_option = click.option(
    "--api", metavar="URL", help=f"The registry. Else {API_VARIABLE}, else the one you are signed in to."
)


@click.command()
@api_option
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@json_option
def login(api: str | None, no_browser: bool, as_json: bool) -> None:
    """Sign in to a template registry, by approving a code in your browser."""
    if os.environ.get(TOKEN_VARIABLE):
        raise UsageError(f"{TOKEN_VARIABLE} is set, and would win over a sign-in. Unset it first.")
    if not (api or os.environ.get(API_VARIABLE) or Logins.read().tokens):
        raise UsageError("No registry is built in. Name yours: `imp login --api URL`.")
    code = device.begin(api := registry_meant(api))
    say(f"Open {code.verification_uri} and approve the code {code.user_code}", "phase", err=True)
    say("Waiting… Ctrl+C gives up.", "quiet", err=True)
    if sys.stdout.isatty() and not no_browser:
        click.launch(code.verification_uri)
    device.wait(api, code)
    print_json({"api": api}) if as_json else say(f"✓ Signed in to {api}.", "good")


@click.command()
@api_option
@json_option
def logout(api: str | None, as_json: bool) -> None:
    """Revoke the saved token, and delete it from this machine."""
    is_revoked = registry.logout(api := registry_meant(api))
    if as_json:
        return print_json({"api": api, "revoked": is_revoked})
    say(f"✓ Signed out of {api}.", "good")
    if not is_revoked:
        say("! It did not confirm that the token is revoked. Revoke it in your account there.", "warn")


@click.command()
@api_option
@json_option
def whoami(api: str | None, as_json: bool) -> None:
    """Ask the registry who you are. Exits with 1 unless your sign-in and subscription hold."""
    found = registry.whoami(registry_meant(api))
    if as_json:
        source = "saved" if found.is_saved else TOKEN_VARIABLE
        return print_json({"api": found.api, "name": found.name, "token": source})
    name, source = f" as {found.name}" * bool(found.name), f", by {TOKEN_VARIABLE}" * (not found.is_saved)
    say(f"✓ Signed in to {found.api}{name}{source}. The subscription is active.", "good")
