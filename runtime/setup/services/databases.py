"""Neon and Supabase. A `DATABASE_URL` that is there is always kept."""

import secrets
from urllib.parse import quote

from runtime.base.errors import ImpError
from runtime.setup.services import envfile
from runtime.setup.services.site import Refused, Site, bearer

_KEPT = "There is a DATABASE_URL, so no database was made."


async def set_up_neon(site: Site) -> None:
    if site.get("DATABASE_URL"):
        site.notes.append(_KEPT)
    else:
        await _create_neon(site)
    if site.get("NEON_CLAIM_URL"):  # whoever has the address can take the database, so it is not shown
        site.notes.append(f"Open NEON_CLAIM_URL from {envfile.NAME}: unclaimed, it expires after 72 hours.")


async def _create_neon(site: Site) -> None:
    """A database without an account cannot be looked up, so it is asked for only once."""
    if site.marked("neon"):
        raise ImpError(
            "A database was asked for before. Give its DATABASE_URL, or one from https://neon.new."
        )
    envfile.keep_out_of_git(site.root)
    site.mark("neon")
    try:
        made = await site.call("Neon", "POST /database", {}, json={"ref": "imp"})
    except Refused:
        site.mark("neon", "")
        raise
    site.keep({"DATABASE_URL": made["connection_string"], "NEON_CLAIM_URL": made["claim_url"]})


async def set_up_supabase(site: Site) -> None:
    """Over the API, since Supabase's CLI takes the database's password as an argument."""
    if site.get("DATABASE_URL"):
        return site.notes.append(_KEPT)
    where = "Make one at https://supabase.com/dashboard/account/tokens, or give DATABASE_URL."
    headers = bearer(site.need("SUPABASE_ACCESS_TOKEN", where))
    named = [
        each for each in await site.call("Supabase", "GET /projects", headers) if each["name"] == site.slug
    ]
    if len(named) > 1 or (named and not (site.marked("supabase") and site.get("SUPABASE_DB_PASSWORD"))):
        raise ImpError(
            f"Supabase has a project {site.slug}. Give its DATABASE_URL, from Connect in the dashboard."
        )
    ref = (named[0] if named else await _create_supabase(site, headers))["id"]
    keys = await site.call("Supabase", f"GET /projects/{ref}/api-keys", headers)
    public = [key["api_key"] for key in keys if key.get("type") == "publishable" or key["name"] == "anon"]
    if not public:
        raise ImpError("The Supabase project is still starting, which takes a minute or two.")
    password = quote(site.get("SUPABASE_DB_PASSWORD"), safe="")
    site.keep(
        {
            "*SUPABASE_URL": f"https://{ref}.supabase.co",
            "*SUPABASE_PUBLISHABLE_KEY": public[0],
            "DATABASE_URL": f"postgresql://postgres:{password}@db.{ref}.supabase.co:5432/postgres",
        }
    )
    site.notes.append(
        "This DATABASE_URL needs IPv6. Without it, take the pooler's from Connect in the dashboard."
    )


async def _create_supabase(site: Site, headers: dict[str, str]) -> dict[str, str]:
    if not (organization := site.get("SUPABASE_ORG")):
        slugs = [each["slug"] for each in await site.call("Supabase", "GET /organizations", headers)]
        if len(slugs) != 1:
            raise ImpError(f"SUPABASE_ORG is missing. Your organizations: {', '.join(slugs) or 'none'}.")
        organization = slugs[0]
    # Kept first, so that a project whose answer got lost can still be opened.
    site.keep({"SUPABASE_DB_PASSWORD": site.get("SUPABASE_DB_PASSWORD") or secrets.token_hex(20)})
    site.mark("supabase")
    project = {
        "name": site.slug,
        "organization_slug": organization,
        "db_pass": site.get("SUPABASE_DB_PASSWORD"),
        "region_selection": {"type": "specific", "code": site.get("SUPABASE_REGION") or "us-east-1"},
    }
    made: dict[str, str] = await site.call("Supabase", "POST /projects", headers, json=project)
    return made
