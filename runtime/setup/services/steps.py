"""Each service's step, and carrying them out. A step that fails leaves a to-do, and the rest go on."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.locks import Lock
from runtime.git.checkout_lock import checkout_holder
from runtime.plan.stack.catalog import Stack
from runtime.project import Project
from runtime.setup.services import clerk, convex, databases, packages, payments, publishing, r2
from runtime.setup.services.keys import keys_of
from runtime.setup.services.ledger import Outcome, own_folder
from runtime.setup.services.site import Site, Unanswered


class Service(NamedTuple):
    title: str
    does: str  # what the user consents to. NAME is the project's.
    step: Callable[[Site], Awaitable[None]]
    by_hand: str = ""  # for when the vendor's API fails
    sends_code: bool = False


async def _only_keys(service: str, where: str, site: Site) -> None:
    site.need((keys := keys_of(service))[0].name, f"Copy it from {where}.")
    await convex.share(site, *(key.name for key in keys if "*" not in key.name))


SERVICES = {
    "deps": Service(
        "Dependency updates", "Runs `npm update --save`, within package.json's ranges.", packages.update
    ),
    "shadcn": Service(
        "shadcn/ui",
        "Runs `shadcn init` if there is no components.json, and adds the blocks you name. Your code stays.",
        packages.set_up_shadcn,
    ),
    "convex": Service(
        "Convex",
        "Makes the cloud project NAME unless there is one, and publishes the functions for development.",
        convex.set_up,
    ),
    "clerk": Service(
        "Clerk",
        "Takes your keys, or those of the application NAME, which it makes if need be. With Convex, "
        "it adds the JWT template and publishes the functions.",
        clerk.set_up,
        'add the JWT template `convex` with {"aud": "convex"} at https://dashboard.clerk.com',
    ),
    "clerk-webhook": Service(
        "Clerk's webhook",
        "Tells you what to add in Clerk's dashboard, and gives the signing secret to Convex.",
        clerk.set_up_webhook,
    ),
    "neon": Service(
        "Neon",
        "Makes a database that needs no account, unless there is a DATABASE_URL. Claim it within 72 hours.",
        databases.set_up_neon,
        "make a database at https://neon.new, and give its DATABASE_URL",
    ),
    "supabase": Service(
        "Supabase",
        "Makes the project NAME, unless there is a DATABASE_URL. A paid organization is billed for it.",
        databases.set_up_supabase,
        "run `npx supabase projects create NAME`, and give its DATABASE_URL",
    ),
    "r2": Service(
        "Cloudflare R2",
        "Makes the bucket NAME-files, open to uploads from localhost:3000, unless you give all four keys.",
        r2.set_up,
    ),
    "stripe": Service(
        "Stripe",
        "Adds a test-mode webhook, unless there is a STRIPE_WEBHOOK_SECRET.",
        payments.set_up_stripe,
        "add the webhook at https://dashboard.stripe.com/test/webhooks, and give its STRIPE_WEBHOOK_SECRET",
    ),
    "asaas": Service(
        "Asaas",
        "Adds a webhook in the sandbox, with a new token and your git address for reports.",
        payments.set_up_asaas,
        "add the webhook under Integrations at https://sandbox.asaas.com, and give its ASAAS_WEBHOOK_TOKEN",
    ),
    "resend": Service(
        "Resend", "Keeps the key.", partial(_only_keys, "resend", "https://resend.com/api-keys")
    ),
    "sentry": Service(
        "Sentry", "Keeps the DSN.", partial(_only_keys, "sentry", "Client Keys at https://sentry.io")
    ),
    "posthog": Service(
        "PostHog", "Keeps the key.", partial(_only_keys, "posthog", "your project's settings")
    ),
    "github": Service(
        "GitHub",
        "Makes the private repository NAME and pushes this branch, unless there is an `origin`. "
        "If there is no commit, it makes the first.",
        publishing.set_up_github,
        sends_code=True,
    ),
    "vercel": Service(
        "Vercel preview",
        "Links the project NAME, copies the app's keys to Preview and deploys the last commit, or makes the "
        "first. Vercel treats a new project's first deployment as production, which gets none of the keys.",
        publishing.set_up_vercel,
        sends_code=True,
    ),
}

Tell = Callable[[str, Outcome | None], None]  # None: it has started


async def set_up(
    project: Project,
    stack: Stack,
    uses: Sequence[str],
    chosen: Sequence[str],
    keys: Mapping[str, str],
    tell: Tell = lambda *_: None,
) -> dict[str, Outcome]:
    """`uses` are the services that the project calls for, and `chosen` those that the user consented to."""
    outcomes = {}
    with _alone(project):
        site = Site(project, stack, [*uses, *chosen], keys)
        for name in (name for name in SERVICES if name in chosen):
            tell(name, None)
            outcomes[name] = site.ledger.outcomes[name] = await _carry_out(site, name)
            site.ledger.save(project)
            tell(name, outcomes[name])
    return outcomes


async def _carry_out(site: Site, name: str) -> Outcome:
    service, site.notes, todo = SERVICES[name], [], ""
    try:
        given = (key.name for key in keys_of(name) if key.is_kept and key.name in site.given)
        site.keep({key: site.given[key] for key in given})
        await service.step(site)
    except (ImpError, OSError) as error:
        todo = str(error)
        if isinstance(error, Unanswered):
            todo = f"{todo.rstrip('.')}. By hand, {service.by_hand.replace('NAME', site.slug)}."
    except (ValueError, LookupError, TypeError, AttributeError) as error:  # its text may hold the answer
        todo = f"{service.title} answered in a form that imp does not know ({type(error).__name__})."
    todo = todo and f"{text.printable(todo).rstrip('.')}. Then run `imp services {name}`."
    site.log(service=name, todo=todo)
    return Outcome(status="todo" if todo else "done", todo=todo, notes=list(map(text.printable, site.notes)))


@contextmanager
def _alone(project: Project) -> Iterator[None]:
    if holder := checkout_holder(project):  # it would take our files for its agent's
        raise ImpError(f"The run {holder} is working in the checkout. Try again once it has ended.")
    project.data.mkdir(parents=True, exist_ok=True)
    write_private(own_folder(project) / ".gitignore", "*\n")
    if not (lock := Lock(own_folder(project) / "lock")).take():
        raise ImpError("Another imp is setting up services here. Wait for it to end.")
    try:
        yield
    finally:
        lock.release()
