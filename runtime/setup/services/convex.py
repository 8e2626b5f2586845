"""Convex: a development deployment, and the variables that its functions read."""

from runtime.base.errors import ImpError
from runtime.config.detect.manifests import text_of
from runtime.setup.services import envfile
from runtime.setup.services.programs import CONVEX, LOGINS
from runtime.setup.services.site import Site

ISSUER = "CLERK_JWT_ISSUER_DOMAIN"

_PUSH = (*CONVEX, "dev", "--once", "--tail-logs", "disable")


async def set_up(site: Site) -> None:
    if not _deployment(site):
        await _create(site)
    if (url := site.get("*CONVEX_URL")).endswith(".convex.cloud") and not site.get("*CONVEX_SITE_URL"):
        site.keep({"*CONVEX_SITE_URL": url.removesuffix(".cloud") + ".site"})
    needs_issuer = any(ISSUER in text_of(file) for file in site.root.glob("convex/auth.config.*"))
    if needs_issuer and not site.get(ISSUER):
        site.notes.append("Its functions need Clerk, so `imp services clerk` is what publishes them.")
    else:
        await publish(site)


async def publish(site: Site) -> None:
    await _ready(site)
    await site.run(*_PUSH)


async def share(site: Site, *names: str) -> None:
    """Functions do not see `.env.local`, so they get their own copy of those variables that are set."""
    if "convex" in site.uses and (values := {name: value for name in names if (value := site.get(name))}):
        await _ready(site)
        for name, value in values.items():
            await site.run(*CONVEX, "env", "set", name, stdin=value)


def endpoint(site: Site, path: str) -> str:
    """Empty in a project without Convex."""
    if "convex" not in site.uses:
        return ""
    if not (_deployment(site) and (url := site.get("*CONVEX_SITE_URL")).startswith("https://")):
        raise ImpError("The webhook needs a Convex deployment in the cloud. Run `imp services convex` first.")
    return f"{url.rstrip('/')}/{path}"


async def _create(site: Site) -> None:
    by_hand = "Run `npx convex dev --once --configure`, which asks for the team and the project."
    if site.marked("convex"):
        raise ImpError(f"An earlier try may have made the project already. {by_hand}")
    await site.logged_in((*CONVEX, "login", "status"), LOGINS["convex"])
    envfile.keep_out_of_git(site.root)
    site.mark("convex")
    said = await site.attempt(
        *_PUSH, "--configure", "new", "--project", site.slug, "--dev-deployment", "cloud"
    )
    if not _deployment(site):  # not the exit code: the first push fails while Clerk's issuer is missing
        raise ImpError(f"{by_hand} It failed here: {said.gist}")


async def _ready(site: Site) -> None:
    if not (deployment := _deployment(site)):
        raise ImpError("Convex has no deployment yet. Run `imp services convex` first.")
    if deployment.startswith("dev:") and not site.get("CONVEX_DEPLOY_KEY"):
        await site.logged_in((*CONVEX, "login", "status"), LOGINS["convex"])


def _deployment(site: Site) -> str:
    for name in ("CONVEX_DEPLOY_KEY", "CONVEX_DEPLOYMENT"):
        if site.get(name).startswith("prod:"):
            raise ImpError(f"{name} is production's, and this is a development set-up. Comment it out.")
    return site.get("CONVEX_DEPLOYMENT")
