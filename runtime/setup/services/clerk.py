"""Clerk: an application's development keys, the JWT template for Convex, and the webhook."""

import base64
import json
import tempfile
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.setup.services import convex, envfile
from runtime.setup.services.keys import known_keys
from runtime.setup.services.ledger import own_folder
from runtime.setup.services.programs import CLERK, LOGINS
from runtime.setup.services.site import Site, bearer

_PUBLISHABLE, _SECRET = "*CLERK_PUBLISHABLE_KEY", "CLERK_SECRET_KEY"
_TEMPLATE = {"name": "convex", "claims": {"aud": "convex"}, "lifetime": 3600}


async def set_up(site: Site) -> None:
    if not (site.get(_PUBLISHABLE) or site.get(_SECRET)):
        await _pull_keys(site)
    where = "Copy it from API keys at https://dashboard.clerk.com."
    publishable, headers = site.need(_PUBLISHABLE, where), bearer(site.need(_SECRET, where))
    host = base64.urlsafe_b64decode(publishable.removeprefix("pk_test_") + "==").decode(errors="replace")
    issuer = f"https://{host.removesuffix('$')}"
    domains = await site.call("Clerk", "GET /domains", headers)
    if issuer not in (domain["frontend_api_url"] for domain in domains["data"]):
        raise ImpError("The two keys are of different Clerk applications. Copy both from the same one.")
    if "convex" in site.uses:
        await _add_template(site, headers)
        site.keep({convex.ISSUER: issuer})
        await convex.share(site, convex.ISSUER)
        await convex.publish(site)


async def set_up_webhook(site: Site) -> None:
    """Clerk's API cannot add an endpoint, so that part is the user's."""
    url = convex.endpoint(site, "clerk-users-webhook") or "your app's webhook address"
    secret = site.need(
        "CLERK_WEBHOOK_SIGNING_SECRET",
        f"Under Webhooks at https://dashboard.clerk.com, add {url} for user.created, user.updated "
        "and user.deleted, and copy its signing secret.",
    )
    site.keep({"CLERK_WEBHOOK_SECRET": secret})  # the name that older templates read
    await convex.share(site, "CLERK_WEBHOOK_SIGNING_SECRET", "CLERK_WEBHOOK_SECRET")


async def _pull_keys(site: Site) -> None:
    await site.logged_in((*CLERK, "whoami", "--json"), LOGINS["clerk"])
    apps = json.loads(await site.run(*CLERK, "apps", "list", "--json"))
    named = [app for app in apps if app.get("name") == site.slug]
    if len(named) > 1:
        raise ImpError(
            f"Clerk has {len(named)} applications named {site.slug}. Give the keys of the right one."
        )
    if named:
        site.notes.append(f"It uses the Clerk application {site.slug} that was there.")
    app = named[0] if named else json.loads(await site.run(*CLERK, "apps", "create", site.slug, "--json"))
    with tempfile.TemporaryDirectory(dir=own_folder(site.project)) as folder:  # checked before they are kept
        which = ("--app", app["application_id"], "--instance", "dev")
        await site.run(*CLERK, "env", "pull", *which, "--file", envfile.NAME, cwd=Path(folder))
        site.keep(known_keys(envfile.read(Path(folder))))


async def _add_template(site: Site, headers: dict[str, str]) -> None:
    templates = await site.call("Clerk", "GET /jwt_templates", headers)
    found = next((each for each in templates if each["name"] == _TEMPLATE["name"]), None)
    if not found:
        await site.call("Clerk", "POST /jwt_templates", headers, json=_TEMPLATE)
    elif found["claims"].get("aud") != "convex":
        raise ImpError(
            'Your JWT template `convex` lacks the claim "aud": "convex", and was left as it is. '
            "Add the claim at https://dashboard.clerk.com."
        )
