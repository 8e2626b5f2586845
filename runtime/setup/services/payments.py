"""The webhooks of Stripe and Asaas, in test mode. Each is looked up by its address before it is made."""

import re
import secrets

from runtime.base.errors import ImpError
from runtime.config.detect.manifests import text_of
from runtime.git.command import Git
from runtime.setup.services import convex
from runtime.setup.services.keys import keys_of
from runtime.setup.services.site import Site, bearer

_STRIPE_EVENTS = [
    "checkout.session.completed",
    "customer.subscription.updated",
    "customer.subscription.deleted",
]
_ASAAS_EVENTS = [
    "PAYMENT_CONFIRMED",
    "PAYMENT_RECEIVED",
    "PAYMENT_OVERDUE",
    "PAYMENT_REFUNDED",
    "PAYMENT_DELETED",
]


async def set_up_stripe(site: Site) -> None:
    key = site.need("STRIPE_SECRET_KEY", "Copy it from https://dashboard.stripe.com/test/apikeys.")
    if not site.get("STRIPE_WEBHOOK_SECRET"):
        url, headers = _address(site, "stripe"), bearer(key)
        if await _stripe_has(site, url, headers):
            raise ImpError(
                f"Stripe has a webhook for {url}. Give its STRIPE_WEBHOOK_SECRET, "
                "from https://dashboard.stripe.com/test/webhooks."
            )
        form: dict[str, object] = {"url": url, "enabled_events[]": _STRIPE_EVENTS}
        # Events then have the shape that the project's own library expects.
        library = text_of(site.root / "node_modules/stripe/cjs/apiVersion.js")
        if version := re.search(r"ApiVersion = '([\w.-]+)'", library):
            form["api_version"] = version[1]
        made = await site.call("Stripe", "POST /webhook_endpoints", headers, data=form)
        site.keep({"STRIPE_WEBHOOK_SECRET": made["secret"]})
    if "convex" in site.uses:
        site.keep({"SITE_URL": site.get("SITE_URL") or "http://localhost:3000"})
    await convex.share(site, *_kept("stripe"), "SITE_URL")


async def set_up_asaas(site: Site) -> None:
    key = site.need("ASAAS_API_KEY", "Copy it from Integrations at https://sandbox.asaas.com.")
    site.keep({"ASAAS_ENV": site.get("ASAAS_ENV") or "sandbox"})
    url, headers = _address(site, "asaas"), {"access_token": key}
    hooks = await site.call("Asaas", "GET /webhooks", headers, params={"limit": 100})  # an account has ten
    if url in (hook["url"] for hook in hooks["data"]):
        site.need("ASAAS_WEBHOOK_TOKEN", f"Asaas has a webhook for {url}. Give the token that it sends.")
    else:
        email = Git(site.root).maybe("config", "user.email")
        email = (
            site.get("ASAAS_WEBHOOK_EMAIL")
            or email
            or site.need("ASAAS_WEBHOOK_EMAIL", "Asaas reports to it.")
        )
        site.keep({"ASAAS_WEBHOOK_TOKEN": site.get("ASAAS_WEBHOOK_TOKEN") or secrets.token_urlsafe(32)})
        hook = {"name": site.slug, "url": url, "email": email, "authToken": site.get("ASAAS_WEBHOOK_TOKEN")}
        how = {"enabled": True, "interrupted": False, "sendType": "SEQUENTIALLY", "events": _ASAAS_EVENTS}
        await site.call("Asaas", "POST /webhooks", headers, json={**hook, **how})
    await convex.share(site, *_kept("asaas"))


async def _stripe_has(site: Site, url: str, headers: dict[str, str]) -> bool:
    after: dict[str, str] = {}
    while True:
        page = await site.call("Stripe", "GET /webhook_endpoints", headers, params={"limit": 100, **after})
        if (found := url in (hook["url"] for hook in page["data"])) or not page["has_more"]:
            return found
        after = {"starting_after": page["data"][-1]["id"]}


def _address(site: Site, service: str) -> str:
    name = f"{service.upper()}_WEBHOOK_URL"
    url = site.get(name) or convex.endpoint(site, f"{service}-webhook")
    return url or site.need(name, "It is the public address at which your app takes the events.")


def _kept(service: str) -> list[str]:
    return [key.name for key in keys_of(service) if key.is_kept]
