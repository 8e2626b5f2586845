"""The services that imp can set up, in the order it does, and which of them a project calls for."""

from collections.abc import Collection, Mapping
from pathlib import Path

NAMES = (
    *("deps", "shadcn", "convex", "clerk", "clerk-webhook", "neon", "supabase", "r2"),
    *("stripe", "asaas", "resend", "sentry", "posthog", "github", "vercel"),
)
TEMPLATE_RECORD = "imp/iai.config.json"

_ALSO = {"storage": "r2", "clerk-billing": "clerk"}  # a template's words for them


def called_for(root: Path, stack: Mapping[str, str], addons: Collection[str]) -> list[str]:
    """`addons` are those chosen, with what the template `requires`. `root` need not exist yet."""
    named = {_ALSO.get(name, name) for name in (*stack.values(), *addons)}
    if addons or any((root / name).exists() for name in (TEMPLATE_RECORD, "template.addons.json")):
        named |= {"deps", "github"}
    if {"clerk", "convex"} <= named:
        named.add("clerk-webhook")
    return [name for name in NAMES if name in named]
