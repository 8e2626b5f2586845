"""Cloudflare R2: a bucket that the app on this machine may upload to, and its keys."""

import json

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.setup.services import convex
from runtime.setup.services.keys import keys_of
from runtime.setup.services.ledger import own_folder
from runtime.setup.services.programs import LOGINS, WRANGLER
from runtime.setup.services.site import Site, failure

_ALLOWED = {"origins": ["http://localhost:3000"], "methods": ["GET", "PUT"], "headers": ["Content-Type"]}


async def set_up(site: Site) -> None:
    names = [key.name for key in keys_of("r2")]
    if site.marked("r2") == "made" or not all(map(site.get, names)):
        await _bucket(site)
    where = "Under R2 at https://dash.cloudflare.com, make an API token with Object Read & Write for"
    for name in names:
        site.need(name, f"{where} {site.get('R2_BUCKET')}.")
    await convex.share(site, *names)


async def _bucket(site: Site) -> None:
    user = json.loads(await site.logged_in((*WRANGLER, "whoami", "--json"), LOGINS["r2"]))
    if not (account := site.get("R2_ACCOUNT_ID")):
        if len(accounts := user["accounts"]) != 1:
            listed = ", ".join(f"{each['id']} ({each['name']})" for each in accounts)
            raise ImpError(f"R2_ACCOUNT_ID is missing. Your accounts: {listed or 'none'}.")
        account = accounts[0]["id"]
    bucket = site.get("R2_BUCKET") or f"{site.slug}-files"
    argv = (*WRANGLER, "r2", "bucket", "create", bucket)
    said = await site.attempt(*argv, CLOUDFLARE_ACCOUNT_ID=account)
    if not said.code:
        site.mark("r2", "made")
    elif "already exists" not in said.words:
        raise failure(argv, said)
    site.keep({"R2_ACCOUNT_ID": account, "R2_BUCKET": bucket})
    if site.marked("r2") == "made":
        file = own_folder(site.project) / "cors.json"
        write_private(file, json.dumps({"rules": [{"allowed": _ALLOWED, "maxAgeSeconds": 3600}]}))
        rules = ("--file", str(file), "--force")
        await site.run(
            *WRANGLER, "r2", "bucket", "cors", "set", bucket, *rules, CLOUDFLARE_ACCOUNT_ID=account
        )
        site.mark("r2", "ready")
    elif not site.marked("r2"):  # setting them would replace the owner's
        site.notes.append(f"The bucket {bucket} was there, so its CORS rules were left as they are.")
