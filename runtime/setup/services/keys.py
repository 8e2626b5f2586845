"""The keys that services take, and their formats. No message here ever holds a value."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from runtime.base import text
from runtime.base.errors import UsageError
from runtime.plan.records.env import is_real
from runtime.setup.services.envfile import parse

_LARGEST = 100_000
_LIVE = re.compile(r"[spr]k_live_|\$?aact_prod_")
_PUBLIC = re.compile(r"^(?:NEXT_PUBLIC|NUXT_PUBLIC|EXPO_PUBLIC|PUBLIC|VITE)_")
_HTTPS = r"https://[\w.-]+(?::\d+)?(?:/[\w./~%-]*)?"
_EMAIL = r"[\w.+-]+@[\w.-]+"


class Key(NamedTuple):
    name: str  # a `*` stands for the framework's prefix, such as NEXT_PUBLIC_
    services: str
    pattern: str
    form: str  # the pattern in words
    is_secret: bool = False
    is_kept: bool = True  # in .env.local. Else only the step reads it.

    def named(self, prefix: str) -> str:
        return self.name.replace("*", prefix)

    def checked(self, value: str) -> str:
        name, value = self.named(""), value.strip()
        if is_live(value):
            raise UsageError(f"{name} is a live key, and this is a development set-up. Give a test key.")
        if len(value) > 2000 or not re.fullmatch(self.pattern, value, re.ASCII):
            raise UsageError(f"{name} should be {self.form}. Copy it again.")
        return value


KEYS = {
    key.name: key
    for key in (
        Key(
            "SHADCN_BLOCKS", "shadcn", r"\w[\w-]*(?:[, ]+\w[\w-]*)*", "names, as in sidebar-07", is_kept=False
        ),
        Key("*CLERK_PUBLISHABLE_KEY", "clerk", r"pk_test_[\w+/=-]{8,}", "pk_test_…"),
        Key("CLERK_SECRET_KEY", "clerk", r"sk_test_\w{8,}", "sk_test_…", True),
        Key("CLERK_WEBHOOK_SIGNING_SECRET", "clerk-webhook", r"whsec_[\w+/=]{8,}", "whsec_…", True),
        Key("DATABASE_URL", "neon supabase", r"postgres(?:ql)?://[^\s'\"\\]+", "postgresql://…", True),
        Key("SUPABASE_ACCESS_TOKEN", "supabase", r"sbp_\w{8,}", "sbp_…", True, False),
        Key("SUPABASE_ORG", "supabase", r"[\w-]+", "the organization's slug", is_kept=False),
        Key("SUPABASE_REGION", "supabase", r"[a-z]+-[a-z]+-\d", "like us-east-1", is_kept=False),
        Key("R2_ACCOUNT_ID", "r2", r"[0-9a-f]{32}", "32 hex digits"),
        Key("R2_BUCKET", "r2", r"[a-z0-9][a-z0-9-]{1,61}[a-z0-9]", "a-z, 0-9 and -"),
        Key("R2_ACCESS_KEY_ID", "r2", r"[0-9a-f]{32}", "32 hex digits", True),
        Key("R2_SECRET_ACCESS_KEY", "r2", r"[0-9a-f]{64}", "64 hex digits", True),
        Key("STRIPE_SECRET_KEY", "stripe", r"[sr]k_test_\w{8,}", "sk_test_… or rk_test_…", True),
        Key("STRIPE_PRICE_ID", "stripe", r"price_\w+", "price_…"),
        Key("STRIPE_WEBHOOK_URL", "stripe", _HTTPS, "https://…"),
        Key("STRIPE_WEBHOOK_SECRET", "stripe", r"whsec_[\w+/=]{8,}", "whsec_…", True),
        Key("ASAAS_API_KEY", "asaas", r"\$?aact_[\w+/=:-]{8,}", "$aact_…", True),
        Key("ASAAS_ENV", "asaas", "sandbox", "sandbox"),
        Key("ASAAS_VALUE", "asaas", r"\d+(?:\.\d\d?)?", "an amount, as in 49.90"),
        Key("ASAAS_DESCRIPTION", "asaas", r"[^\0-\x1f'\\]+", "one line without ' or \\"),
        Key("ASAAS_WEBHOOK_URL", "asaas", _HTTPS, "https://…"),
        Key("ASAAS_WEBHOOK_EMAIL", "asaas", _EMAIL, "an email address", is_kept=False),
        Key("ASAAS_WEBHOOK_TOKEN", "asaas", r"[\w-]{32,255}", "32 to 255 letters or digits", True),
        Key("RESEND_API_KEY", "resend", r"re_\w{8,}", "re_…", True),
        Key("EMAIL_FROM", "resend", rf"{_EMAIL}|[^\0-\x1f'\\<>]+<{_EMAIL}>", "an email address"),
        Key("RESEND_TEST_MODE", "resend", "true|false", "true or false"),
        Key("*SENTRY_DSN", "sentry", r"https://\w+@[\w.:-]+(?:/[\w-]+)*/\d+", "https://…@…/NUMBER"),
        Key("*POSTHOG_KEY", "posthog", r"phc_\w{8,}", "phc_…"),
        Key("*POSTHOG_HOST", "posthog", _HTTPS, "https://…"),
    )
}


def is_live(value: str) -> bool:
    return _LIVE.match(value) is not None


def keys_of(service: str) -> list[Key]:
    return [key for key in KEYS.values() if service in key.services.split()]


def key_named(name: str) -> Key | None:
    """A public key is known under any framework's prefix. A secret is not, since browsers would get it."""
    return KEYS.get(name.upper()) or KEYS.get("*" + _PUBLIC.sub("", name.upper()))


def known_keys(values: Mapping[str, str]) -> dict[str, str]:
    """Checked, and by their names in the catalog. Empty values and stand-ins are left out."""
    found = ((key_named(name), value) for name, value in values.items() if is_real(value))
    return {key.name: key.checked(value) for key, value in found if key}


def read_keys(file: Path) -> tuple[dict[str, str], list[str]]:
    """The keys in a file of `NAME=value` lines, and a note if it has others."""
    try:
        with file.open("rb") as stream:
            content = stream.read(_LARGEST + 1)
        if len(content) > _LARGEST:
            raise UsageError("It is over 100 KB, so it is no file of keys.")
        is_wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")  # as PowerShell saves it
        values = _entries(content.decode("utf-16" if is_wide else "utf-8-sig"))
        if not (keys := known_keys(values)):
            raise UsageError("It has no NAME=value line with a key that a service takes.")
    except OSError as error:  # not by name: a key may have been given in place of the file
        raise UsageError(f"--keys takes a file, and this one cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise UsageError(f"{file} is not UTF-8. Save it as such.") from None
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None
    # A key that was pasted without a name would be taken for one, so only plain names are repeated.
    others = [name for name in values if not key_named(name)]
    shown = [name if re.fullmatch(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+", name) else "(a line)" for name in others]
    return keys, [f"No service takes {text.listing(shown)}, so that was left out."] * bool(others)


def _entries(content: str) -> dict[str, str]:
    """Line by line, so that a title or a stray quote hides no key."""
    found: dict[str, str] = {}
    for number, line in enumerate(content.splitlines(), 1):
        entry = parse(line)
        if not entry and any(key_named(word) for word in re.findall(r"^\s*(?:export )?(\w+)\s*[=:]", line)):
            raise UsageError(f"Line {number} is not NAME=value. Check its quotes.")
        for name, value in ((name, value) for name, value in entry.items() if is_real(value)):
            if found.setdefault(name.upper() if key_named(name) else name, value) != value and key_named(
                name
            ):
                raise UsageError(f"It has {name} twice, with different values. Remove one.")
    return found
