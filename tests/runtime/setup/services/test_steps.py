import asyncio
import json
import re
import subprocess
from functools import cache

import pytest
from click.testing import CliRunner

from imp_tui.cli.services import services
from runtime.base.errors import ImpError
from runtime.base.locks import Lock
from runtime.git.command import Git
from runtime.plan.records.env import needed_keys
from runtime.plan.stack.catalog import RECOMMENDED
from runtime.plan.stack.document import new_document
from runtime.project import Project
from runtime.setup.services import envfile, programs
from runtime.setup.services.catalog import NAMES, called_for
from runtime.setup.services.keys import known_keys
from runtime.setup.services.ledger import own_folder
from runtime.setup.services.offer import Offer
from runtime.setup.services.steps import SERVICES
from tests.support.real_engines import loopback_only
from tests.support.tools import PATH, need
from tests.support.vendors import CLERK_HOST, CLERK_KEYS, NEON_URL, SECRETS, key, make_app

SITE = "https://calm-otter-1.convex.site"
ALL = [name for name in NAMES if name != "supabase"]
OTHERS = {
    "SHADCN_BLOCKS": "sidebar-07",
    "SENTRY_DSN": "https://abc@sentry.example/1",
    "POSTHOG_KEY": key("phc_"),
}


@pytest.fixture
def root(tmp_path):
    return make_app(tmp_path / "My Shop")


def set_up(root, *names, **keys):
    """The to-dos, by service."""
    offer = Offer.of(Project(root), names)
    offer.keys = known_keys(keys)
    return {name: outcome.todo for name, outcome in asyncio.run(offer.set_up()).items() if outcome.todo}


def test_only_a_template_or_the_stack_calls_for_a_service(tmp_path):
    assert list(SERVICES) == list(NAMES)
    assert called_for(tmp_path / "new", {"backend": "other:Django", "auth": "later"}, []) == []
    assert called_for(tmp_path, RECOMMENDED, []) == ["convex", "clerk", "clerk-webhook", "r2", "vercel"]
    assert called_for(tmp_path, {"auth": "clerk"}, ["knip", "stripe"]) == [
        "deps",
        "clerk",
        "stripe",
        "github",
    ]


def test_everything_is_set_up_once_and_no_secret_gets_out(tmp_path, vendors, monkeypatch):
    root = make_app(tmp_path / "My Shop", "convex", "clerk")
    (root / "ai-docs").mkdir()
    (root / "ai-docs/stack.md").write_text(new_document(RECOMMENDED))
    (root / ".env.example").write_text("CLERK_SECRET_KEY=sk_test_replace_me\nOWN_SETTING=\n")
    (root / ".env.local").write_text(
        f"CLERK_SECRET_KEY=sk_test_replace_me\nOWN_SETTING=1\nMY_TOKEN={key('m')}"
    )
    monkeypatch.setenv("CLAUDECODE", "1")
    vendors.set(preview={"OWN_SETTING": "theirs"})
    assert set_up(root, *ALL, **SECRETS, **OTHERS) == {}

    kept, cli = envfile.read(root), vendors.cli
    assert (
        all(each.found_in for each in needed_keys(root)) and (root / ".env.local").stat().st_mode & 0o77 == 0
    )
    assert kept["DATABASE_URL"] == NEON_URL and "SUPABASE_ACCESS_TOKEN" not in kept
    assert cli.published and cli.convex["CLERK_JWT_ISSUER_DOMAIN"] == f"https://{CLERK_HOST}"
    assert all(cli.convex[name] == value for name, value in SECRETS.items() if "SUPABASE" not in name)
    assert vendors.held["Clerk"] == [{"name": "convex", "claims": {"aud": "convex"}, "lifetime": 3600}]
    [stripe], [asaas] = vendors.held["Stripe"], vendors.held["Asaas"]
    assert stripe["url"] == [f"{SITE}/stripe-webhook"] and len(stripe["enabled_events[]"]) == 3
    assert (asaas["url"], asaas["authToken"]) == (f"{SITE}/asaas-webhook", cli.convex["ASAAS_WEBHOOK_TOKEN"])
    assert cli.cors["rules"][0]["allowed"]["origins"] == ["http://localhost:3000"]
    assert [(root / path).read_text() for path in ("app/page.tsx", "app/globals.css")] == ["mine", "shadcn's"]
    assert (
        cli.preview["CLERK_SECRET_KEY"] == kept["CLERK_SECRET_KEY"] and cli.preview["OWN_SETTING"] == "theirs"
    )
    assert not {"MY_TOKEN", "CONVEX_DEPLOYMENT", "NEON_CLAIM_URL"} & set(cli.preview)
    assert sorted(cli.uploaded) == sorted([*Git(root).fields("ls-files", "-z"), ".vercel/project.json"])
    assert Git(root)("status", "--porcelain") == ""

    pushed = Git(tmp_path / "vendors.json.git")("log", "--all", "--patch")
    own = [file.read_text() for file in (root / "imp").rglob("*") if file.is_file()]
    seen = "\n".join([json.dumps(cli.calls), pushed, *own])
    made_here = [kept[name] for name in ("STRIPE_WEBHOOK_SECRET", "ASAAS_WEBHOOK_TOKEN", "NEON_CLAIM_URL")]
    assert "app/page.tsx" in pushed
    assert not [each for each in (*SECRETS.values(), *made_here, kept["CLERK_SECRET_KEY"]) if each in seen]

    before = (root / ".env.local").read_bytes()
    assert set_up(root, *ALL) == {}
    assert vendors.cli.made == cli.made and len(cli.made) == len(set(cli.made)) == 6
    assert [len(held) for held in vendors.held.values()] == [1, 1, 1, 0, 1]
    assert (root / ".env.local").read_bytes() == before


def test_a_failure_is_a_todo_and_the_rest_go_on(root, vendors):
    vendors.set(failing=["npm", "wrangler whoami", "gh auth"])
    wrong = {
        "STRIPE_SECRET_KEY": key("rk_test_", "x1", 12),
        "STRIPE_WEBHOOK_URL": "https://shop.example/hook",
    }
    todo = set_up(root, "deps", "neon", "r2", "stripe", "resend", "github", **wrong)
    assert todo["deps"] == (
        "Run `npm update --save` yourself. It failed here: refused [/b]. Then run `imp services deps`."
    )
    assert "wrangler@4.173.1 login`" in todo["r2"] and "`gh auth login`" in todo["github"]
    assert re.search(r"401.*\[masked\].*dashboard.stripe.com/test/webhooks", todo["stripe"])
    assert "RESEND_API_KEY is missing" in todo["resend"] and "neon" not in todo
    assert not [call for call in vendors.cli.calls if call[-1] == "login"]
    assert Offer.of(Project(root)).ledger.of("deps").todo == todo["deps"]
    assert "r2" in Offer.of(Project(root)).names  # though nothing calls for it
    vendors.set(failing=[])
    assert set_up(root, "deps") == {} and Offer.of(Project(root)).ledger.of("deps").status == "done"


def test_a_lost_answer_never_leads_to_a_second_resource(root, vendors):
    urls = {f"{name}_WEBHOOK_URL": "https://shop.example/hook" for name in ("STRIPE", "ASAAS")}
    vendors.held["Stripe"].append({"url": ["https://other.example"]})
    vendors.losing = {
        "POST /Neon/api/v1/database",
        "POST /Supabase/v1/projects",
        "POST /Stripe/v1/webhook_endpoints",
        "POST /Asaas/v3/webhooks",
    }
    names = ("neon", "supabase", "stripe", "asaas")
    assert list(set_up(root, *names, **SECRETS, **urls)) == list(names)
    vendors.losing = set()
    todo = set_up(root, *names, **SECRETS)
    assert list(todo) == ["neon", "stripe"] and "Give its STRIPE_WEBHOOK_SECRET" in todo["stripe"]
    assert [len(held) for held in vendors.held.values()] == [0, 2, 1, 1, 1]
    kept = envfile.read(root)
    assert f":{vendors.held['Supabase'][0]['db_pass']}@db.ref1.supabase.co" in kept["DATABASE_URL"]
    assert kept["NEXT_PUBLIC_SUPABASE_PUBLISHABLE_KEY"] == "for-browsers"
    assert kept["ASAAS_WEBHOOK_TOKEN"] == vendors.held["Asaas"][0]["authToken"]


def test_a_refused_request_is_tried_again_and_a_strange_answer_is_a_todo(root, vendors):
    vendors.refusing["POST /Neon/api/v1/database"] = (429, {})
    assert "answered 429" in set_up(root, "neon")["neon"]
    vendors.refusing["POST /Neon/api/v1/database"] = (200, b"<html>")
    assert "a form that imp does not know" in set_up(root, "neon")["neon"]


def test_convex_is_created_at_most_once_and_production_is_left_alone(root, vendors):
    vendors.set(failing=["convex login"])
    assert "convex login`" in set_up(root, "convex")["convex"]
    vendors.set(failing=[])
    assert f"add {SITE}/clerk-users-webhook for" in set_up(root, "convex", "clerk-webhook")["clerk-webhook"]
    vendors.set(failing=["convex env"])
    assert "refused [/b] [masked]" in set_up(root, "convex", "resend", **SECRETS)["resend"]
    (root / ".env.local").write_text("")  # as if it had been killed before it wrote
    assert "may have made the project" in set_up(root, "convex")["convex"]
    (root / ".env.local").write_text("CONVEX_DEPLOYMENT=prod:calm-otter-2\n")
    calls = vendors.cli.calls
    assert all("production's" in todo for todo in set_up(root, "convex", "resend", **SECRETS).values())
    assert vendors.cli.calls == calls and vendors.cli.made == ["convex project"]


def test_what_is_already_at_a_vendor_is_not_taken_over(root, vendors):
    vendors.held["Supabase"].append({"name": "my-shop"})
    vendors.set(made=["my-shop-files", "vercel project"], apps=[{"name": "my-shop"}] * 2)
    todo = set_up(root, "clerk", "supabase", "r2", "vercel", **SECRETS)
    assert "2 applications" in todo["clerk"] and "has a project" in todo["supabase"]
    assert "vercel link" in todo["vercel"] and "r2" not in todo and not hasattr(vendors.cli, "cors")
    vendors.held["Clerk"].append({"name": "convex", "claims": {}})
    assert "lacks the claim" in set_up(root, "convex", "clerk", **CLERK_KEYS)["clerk"]
    other = {"CLERK_PUBLISHABLE_KEY": key("pk_test_", "YWJj")}
    assert "different Clerk applications" in set_up(root, "clerk", **other)["clerk"]
    Git(root)("remote", "add", "origin", str(root / "nowhere"))
    assert set_up(root, "github") == {} and "github repository" not in vendors.cli.made


def test_a_key_in_a_commit_or_a_live_key_stops_the_sending(root, vendors):
    git, secret = Git(root), SECRETS["RESEND_API_KEY"]
    (root / "mail.ts").write_text(f"const key = '{secret}'")
    todo = set_up(root, "resend", "github", **SECRETS)["github"]
    assert "the value of RESEND_API_KEY would be in a commit" in todo and git("ls-files") == ""
    git("add", "-A"), git("commit", "-m", "Add mail"), git("rm", "mail.ts"), git("commit", "-m", "Drop mail")
    assert ["is in a commit" in todo for todo in set_up(root, "github", "vercel").values()] == [True, True]
    (root / ".env.local").write_text(f"STRIPE_SECRET_KEY={key('sk_live_')}")
    assert ["live key" in todo for todo in set_up(root, "stripe", "vercel").values()] == [True, True]
    (root / ".env").write_text("A=1")
    git("add", ".env"), git("commit", "-m", "Add settings")
    assert ".env is in a commit" in set_up(root, "github")["github"] and vendors.cli.made == []


def test_another_package_manager_and_another_imp_are_respected(root, vendors):
    (root / "pnpm-lock.yaml").touch()
    assert "`pnpm update`" in set_up(root, "deps")["deps"] and vendors.cli.calls == []
    lock = Lock(own_folder(Project(root)) / "lock")
    assert lock.take()
    with pytest.raises(ImpError, match="Another imp"):
        set_up(root, "neon")
    lock.release()


def test_without_a_terminal_only_what_is_named_is_done(tmp_path, vendors, monkeypatch):
    root = make_app(tmp_path / "shop", "resend", "stripe")
    monkeypatch.chdir(root / "app")
    (file := tmp_path / "keys.env").write_text(
        "".join(f"{name}={value}\n" for name, value in SECRETS.items())
    )

    def imp(*args):
        return CliRunner().invoke(services, args, standalone_mode=False)

    assert [each["name"] for each in json.loads(imp("--json").stdout)] == [
        "deps",
        "stripe",
        "resend",
        "github",
    ]
    assert re.search("RESEND_API_KEY +given", imp("resend", "--keys", file, "--dry-run").stdout)
    assert "Name the services" in str(imp("--keys", file).exception)
    assert "no such service `strip`" in str(imp("strip").exception)
    assert vendors.cli.calls == [] and not (root / ".env.local").exists() and not (root / "imp/data").exists()
    done = imp("Resend", "--keys", file)
    assert (done.return_value, done.stdout) == (0, "✓ Resend\n") and "stripe" in done.stderr
    assert list(envfile.read(root)) == ["RESEND_API_KEY"]
    done = imp("stripe", "--json")
    assert done.return_value == 1 and json.loads(done.stdout)[0]["status"] == "todo"


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_each_command_line_agrees_with_the_real_help(tmp_path, vendors):
    root = make_app(tmp_path / "shop", "convex", "clerk")
    assert set_up(root, *ALL, **SECRETS, **OTHERS) == {}
    calls = {*map(tuple, vendors.cli.calls), *programs.LOGINS.values()}
    (home := tmp_path / "empty").mkdir()
    env = {"HOME": str(home), "PATH": PATH}

    @cache
    def ask(name, *words):
        done = subprocess.run(
            [need(name), *words], cwd=home, env=env, input="", capture_output=True, text=True
        )
        return done.stdout + done.stderr

    with loopback_only() as is_cut_off:
        if not is_cut_off:
            pytest.skip("the vendors' programs run only without a network, which takes root on Linux")
        for call in calls:
            package, *words = call[2:] if call[0] == "npx" else call
            name, _, version = package.partition("@")
            assert version in ask(name, "--version")
            line = re.sub("^--mode agent ", "", " ".join(words))
            command = re.match(r"(?:(?!shop|sidebar|preview)[a-z][a-z\d]* ?)+", line)[0].split()
            said = ask(name, *command, "--help")
            # The help of a command that is not there would be its parent's.
            assert re.search(rf"{name} {' '.join(command)}\b", said), call
            for flag in re.findall(r"(?<= )--[\w-]+", line):
                assert re.search(rf"{flag}(?![\w-])", said), (call, flag)
