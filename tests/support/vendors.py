"""The vendors, on this machine: their APIs on 127.0.0.1 and stand-ins for their CLIs."""

import base64
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from runtime.setup.services import site
from tests.support.json_server import web_server


def key(start, filler="Q7w", length=36):
    """Built here, so that no file holds something that looks like a key."""
    return start + (filler * length)[:length]


CLERK_HOST = "calm-otter-1.clerk.accounts.dev"
CLERK_KEYS = {
    "NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY": "pk_test_" + base64.b64encode(f"{CLERK_HOST}$".encode()).decode(),
    "CLERK_SECRET_KEY": key("sk_test_", "C1k"),
}
SECRETS = {
    "CLERK_WEBHOOK_SIGNING_SECRET": key("whsec_", "C2k"),
    "SUPABASE_ACCESS_TOKEN": key("sbp_"),
    "R2_ACCESS_KEY_ID": key("", "1b", 32),
    "R2_SECRET_ACCESS_KEY": key("", "2c", 64),
    "STRIPE_SECRET_KEY": key("sk_test_", "S3t"),
    "ASAAS_API_KEY": key("$aact_hmlg_"),
    "RESEND_API_KEY": key("re_"),
}
NEON_URL = (
    f"postgresql://owner:{key('npg_')}@ep-1.neon.example/neondb?sslmode=require&channel_binding=require"
)


class Vendors:
    def __init__(self, folder):
        self.file, self.bin = folder / "vendors.json", folder / "vendor-bin"
        self.held = {"Clerk": [], "Stripe": [], "Asaas": [], "Supabase": [], "Neon": []}
        self.refusing, self.losing = {}, set()  # by request line; a lost answer comes after the work is done
        pulled = "".join(f"{name}={value}\n" for name, value in CLERK_KEYS.items())
        empty = {"calls": [], "made": [], "failing": [], "apps": [], "convex": {}, "preview": {}}
        self.file.write_text(json.dumps({**empty, "pulled": pulled}))
        self.bin.mkdir()
        script = Path(__file__).with_name("vendor_cli.py")
        for name in ("npx", "npm", "gh"):
            (self.bin / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{script}" {name} "$@"\n')
            (self.bin / name).chmod(0o755)

    @property
    def cli(self):
        return SimpleNamespace(**json.loads(self.file.read_text()))

    def set(self, **changes):
        self.file.write_text(json.dumps(vars(self.cli) | changes))

    def answer(self, request):
        vendor = request.line.split("/")[1]
        tokens = {"Clerk": CLERK_KEYS["CLERK_SECRET_KEY"], "Stripe": SECRETS["STRIPE_SECRET_KEY"]}
        token = {**tokens, "Supabase": SECRETS["SUPABASE_ACCESS_TOKEN"]}.get(vendor)
        sent = request.headers["Authorization"], request.headers["access_token"]
        if sent != (token and f"Bearer {token}", SECRETS["ASAAS_API_KEY"] if vendor == "Asaas" else None):
            return 401, {"error": {"message": f"Invalid key: {sent}"}}
        if request.line in self.refusing:
            return self.refusing[request.line]
        content = self._content(request, self.held[vendor])
        return (504, b"timeout") if request.line in self.losing else (200, content)

    def _content(self, request, held):
        if request.line.startswith("POST"):
            held.append(request.body)
        match request.line:
            case "GET /Clerk/v1/domains":
                return {"data": [{"frontend_api_url": f"https://{CLERK_HOST}"}], "total_count": 1}
            case "GET /Clerk/v1/jwt_templates":
                return held
            case "POST /Clerk/v1/jwt_templates" | "POST /Asaas/v3/webhooks":
                return {"id": "1", **request.body}
            case "GET /Stripe/v1/webhook_endpoints":  # one to a page
                at = int(request.query.get("starting_after", [0])[0])
                page = [{"id": str(at + 1), "url": hook["url"][0]} for hook in held[at : at + 1]]
                return {"object": "list", "data": page, "has_more": at + 1 < len(held)}
            case "POST /Stripe/v1/webhook_endpoints":
                return {"id": "we_1", "secret": key("whsec_", "S4t")}
            case "GET /Asaas/v3/webhooks":
                return {"object": "list", "hasMore": False, "data": [{"url": hook["url"]} for hook in held]}
            case "POST /Neon/api/v1/database":
                return {"connection_string": NEON_URL, "claim_url": f"https://neon.example/claim/{key('')}"}
            case "GET /Supabase/v1/organizations":
                return [{"id": "acme", "slug": "acme", "name": "Acme"}]
            case "GET /Supabase/v1/projects":
                return [{"id": "ref1", "name": each["name"]} for each in held]
            case "POST /Supabase/v1/projects":
                return {"id": "ref1", "name": request.body["name"]}
            case "GET /Supabase/v1/projects/ref1/api-keys":
                secret = {"name": "default", "type": "secret", "api_key": "not-for-browsers"}
                return [secret, {"name": "default", "type": "publishable", "api_key": "for-browsers"}]
        raise AssertionError(request.line)


@contextmanager
def vendors_in(folder, monkeypatch):
    """Every vendor's address leads to 127.0.0.1, and the only `npx`, `npm` and `gh` are the stand-ins."""
    vendors = Vendors(folder)
    (Path.home() / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    monkeypatch.setenv("VENDORS", str(vendors.file))
    monkeypatch.setenv("PATH", str(vendors.bin), prepend=":")
    monkeypatch.delenv("SUPABASE_ACCESS_TOKEN", raising=False)
    with web_server(vendors.answer) as url:
        for name, real in site.APIS.items():
            monkeypatch.setitem(site.APIS, name, f"{url}/{name}{urlsplit(real).path}")
        yield vendors


def make_app(root, *addons, packages=("next",)):
    """A project that imp has set up, as if from a template."""
    files = {
        "package.json": json.dumps({"dependencies": dict.fromkeys(packages, "1")}),
        "app/page.tsx": "mine",
        "app/globals.css": "mine",
        "imp/fia.config.yaml": "agents: []\n",
        "imp/iai.config.json": json.dumps({"addons": addons}),
    }
    if "clerk" in addons:
        files["convex/auth.config.ts"] = "process.env.CLERK_JWT_ISSUER_DOMAIN"
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    subprocess.run(["git", "init", "-q", root], check=True)
    return root
