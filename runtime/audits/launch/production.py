"""The sections Production and Operations: of a service that is deployed, or a package that is released."""

import re

from runtime.audits.checks import check
from runtime.audits.facts import PRODUCTION_ENV, Facts
from runtime.audits.findings import Evidence, Finding, failed, passed, unknown
from runtime.audits.launch.safety import webhook_handlers
from runtime.audits.launch.versioning import history
from runtime.audits.launch.work import APIS, runbook_gap
from runtime.audits.stack import HOST_FILES, UNUSED, table
from runtime.base import text
from runtime.base.markdown import label
from runtime.base.patterns import lazy
from runtime.config.detect.manifests import package_json, text_of, valid_toml
from runtime.plan import words
from runtime.plan.values import DOCS, STACK

LOG = f"{DOCS}/launch.md"

_BUILD_FILES = ("vercel.json", "netlify.toml")
_URL_NAME = lazy(r"(?:\w*PUBLIC_|VITE_)?(?:APP|SITE|BASE|NEXTAUTH|BETTER_AUTH)_URL")
_LENT_DOMAIN = lazy(
    r"localhost|[\d.]+|.*\.(?:vercel\.app|netlify\.app|fly\.dev|onrender\.com|herokuapp\.com|railway\.app"
    r"|pages\.dev|workers\.dev|github\.io|convex\.site|run\.app|web\.app|azurewebsites\.net)"
)


def recorded(facts: Facts, name: str) -> str:
    """What the launch log says under this label."""
    return words.filled(label("\n".join(facts.documents(LOG).values()), name) or "")


def host(facts: Facts) -> str:
    """What shows that the service is deployed, if anything does."""
    files = (name for name in HOST_FILES if (facts.root / name).is_file())
    is_logged = recorded(facts, "Beta URL") or recorded(facts, "Production URL")
    return next(files, LOG if is_logged else "")


def release(facts: Facts) -> str:
    """The last version that was tagged on this branch."""
    return facts.git.maybe("describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*") or ""


def manifest(facts: Facts) -> tuple[str, dict[str, object]] | None:
    """The file that describes a package, and its fields. A service is no package."""
    if facts.has("server"):
        return None
    python, rust = valid_toml(facts.root / "pyproject.toml"), valid_toml(facts.root / "Cargo.toml")
    node = package_json(facts.root)
    found = {
        "pyproject.toml": table(python, "project") or table(python, "tool", "poetry"),
        "package.json": {} if node.get("private") else node,
        "Cargo.toml": table(rust, "package"),
    }
    return next(((name, fields) for name, fields in found.items() if fields.get("name")), None)


@check()
def package_metadata(facts: Facts) -> Finding | None:
    if not (package := manifest(facts)):
        return None
    name, fields = package
    present = {key for key, value in fields.items() if value} | set(
        re.findall(r"\w+", str(fields.get("dynamic")))
    )
    beside = " ".join(path.name.lower() for path in facts.root.iterdir())
    present |= {"readme"} if "readme" in beside else set()
    present |= {"license"} if re.search(r"licen[sc]e|copying", beside) else set()
    if missing := [key for key in ("version", "description", "license", "readme") if key not in present]:
        return failed(
            f"The package has no {text.listing(missing)}.", "Add what is missing.", "", [Evidence("", name)]
        )
    return passed("The package has a version, a description, a licence and a README.")


@check("info")
def release_tag(facts: Facts) -> Finding | None:
    if not manifest(facts):
        return None
    git = history(facts)
    if not (tag := release(facts)):
        return failed("No version is tagged.", "Tag the commit that you release.", "git tag vVERSION")
    later = int(git("rev-list", "--count", f"refs/tags/{tag}..HEAD"))
    return passed(f"The last release is {tag}, and {text.count(later, 'commit')} followed it.")


@check()
def vercel_linked(facts: Facts) -> Finding | None:
    if not facts.has("vercel"):
        return None
    if host(facts).startswith(".vercel/"):
        return passed("This checkout is linked to a Vercel project.")
    return failed("This checkout is not linked to Vercel.", "Link it.", "vercel link")


@check()
def deploy_target(facts: Facts) -> Finding | None:
    if not facts.has("server") or facts.has("vercel"):
        return None
    if sign := host(facts):
        return passed(f"{sign} says where it is deployed.")
    fix = f"Deploy it, and write its address after `Beta URL:` in {LOG}."
    return failed("Nothing says where it is deployed.", fix, "/launch beta")


@check()
def convex_deploy_build(facts: Facts) -> Finding | None:
    if not facts.has("convex", "server"):
        return None
    scripts = table(package_json(facts.root), "scripts")
    builds = [str(command) for name, command in scripts.items() if "build" in name]
    if any(
        "convex deploy" in each for each in (*builds, *(text_of(facts.root / name) for name in _BUILD_FILES))
    ):
        return passed("The build deploys Convex too.")
    fix = "Have the host build with `npx convex deploy --cmd 'npm run build'`, as set in vercel.json."
    return failed("No build command in the project runs `convex deploy`.", fix, "/launch beta")


@check()
def convex_dev_deployment(facts: Facts) -> Finding | None:
    if not facts.has("convex"):
        return None
    if not (deployment := facts.env(".env", ".env.local").get("CONVEX_DEPLOYMENT")):
        return unknown(".env.local names no Convex deployment.", "Set one up.", "npx convex dev")
    if deployment.startswith("prod:"):
        summary = "Development points at the production deployment."
        return failed(
            summary,
            "Choose a deployment of its own.",
            "npx convex dev --configure",
            [Evidence("", ".env.local")],
        )
    return passed("Development has a deployment of its own.")


@check("blocker")
def convex_production(facts: Facts) -> Finding | None:
    return (
        _variable(facts, "CONVEX_DEPLOY(?:_KEY|MENT)", "CONVEX_DEPLOY_KEY", "prod:")
        if facts.has("convex")
        else None
    )


@check("blocker")
def clerk_live_keys(facts: Facts) -> Finding | None:
    if not facts.has("clerk"):
        return None
    pair = [
        _variable(facts, r"\w*CLERK_PUBLISHABLE_KEY", "CLERK_PUBLISHABLE_KEY", "pk_live_"),
        _variable(facts, "CLERK_SECRET_KEY", "CLERK_SECRET_KEY", "sk_live_"),
    ]
    faults = (each for status in ("fail", "unknown") for each in pair if each.status == status)
    return next(faults, passed("Production has Clerk's live pair of keys."))


@check("blocker")
def clerk_webhook_secret(facts: Facts) -> Finding | None:
    if not facts.has("clerk") or not any(
        "clerk" in (path + body).lower() for path, body in webhook_handlers(facts).items()
    ):
        return None
    name = "CLERK_WEBHOOK_SIGNING_SECRET"
    return _variable(facts, "CLERK_WEBHOOK_(?:SIGNING_)?SECRET", name, "whsec_")


@check("blocker")
def final_domain(facts: Facts) -> Finding | None:
    if not facts.has("server"):
        return None
    urls = (
        value for name, value in facts.env(*PRODUCTION_ENV).items() if _URL_NAME.fullmatch(name) and value
    )
    fix = f"Point a domain at it, and write the address after `Production URL:` in {LOG}."
    url = recorded(facts, "Production URL") or next(urls, "")
    if not (found := re.search(r"(?i)(https?://)?((?:[\w-]+\.)+[\w-]+|localhost)", url)):
        return unknown("No production address is on record.", fix, "/launch production")
    if _LENT_DOMAIN.fullmatch(found[2].lower()):
        return failed("The production address is not on a domain of your own.", fix, "/launch production")
    if (found[1] or "").lower() == "http://":
        return failed("The production address has no TLS.", "Serve it over https://.", "/launch production")
    return passed("Production has a domain of its own.")


@check("blocker")
def automations_runbook(facts: Facts) -> Finding | None:
    for layer in (layer for layer in facts.plan(STACK).stack if layer.decided):
        is_in_app = UNUSED.match(layer.choice) or re.search(
            r"(?i)in.app|built.in|convex|vercel", layer.choice
        )
        if words.key(layer.layer).startswith(("automations", "automacoes")) and not is_in_app:
            named = re.search(rf"{APIS}/[\w.-]+\.md", layer.docs)
            if gap := runbook_gap(
                facts, named[0] if named else f"{APIS}/{words.key(layer.choice.split()[0])}.md"
            ):
                summary = f"{layer.choice} is deployed apart, and nothing says how."
                return failed(summary, "Write its Production section.", "/stack", [gap])
            return passed(f"The runbook says how {layer.choice} is deployed.")
    return None


@check()
def error_monitoring(facts: Facts) -> Finding | None:
    if not facts.has("server"):
        return None
    if facts.has("monitoring") or recorded(facts, "Monitoring"):
        return passed("Errors are monitored.")
    fix = f"Add a service such as Sentry, or name yours after `Monitoring:` in {LOG}."
    return failed("Nothing reports errors in production.", fix, "/launch production")


@check()
def database_backup(facts: Facts) -> Finding | None:
    if not facts.has("server", "database"):
        return None
    if when := re.search(r"\d{4}-\d\d-\d\d", recorded(facts, "Restore rehearsed")):
        return passed(f"A backup was restored on {when[0]}.")
    fix = f"Restore a backup into a spare database, and write the date after `Restore rehearsed:` in {LOG}."
    return failed("No restore of a backup is on record.", fix, "/launch production")


def _variable(facts: Facts, pattern: str, name: str, start: str) -> Finding:
    """Hosts leave sensitive values out of what they hand over, so an empty one proves nothing."""
    values = [
        value for key, value in facts.env(*PRODUCTION_ENV).items() if re.fullmatch(pattern, key) and value
    ]
    if any(value.startswith(start) for value in values):
        return passed(f"Production has its own {name}.")
    if values:
        return failed(
            f"Production's {name} does not start with {start}", "Set the live one.", "/launch production"
        )
    fix = "Look it up at the host, or put it in .env.production.local and have git ignore that."
    command = "vercel pull --environment=production" * facts.has("vercel")
    return unknown(f"Production's {name} is not in this checkout.", fix, command)


PRODUCTION = (
    *(
        package_metadata,
        release_tag,
        vercel_linked,
        deploy_target,
        convex_deploy_build,
        convex_dev_deployment,
    ),
    *(convex_production, clerk_live_keys, clerk_webhook_secret, final_domain, automations_runbook),
)
OPERATIONS = (error_monitoring, database_backup)
