"""The variables that the stack reads when it builds or boots. Only their names leave this module."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.plan import words
from runtime.plan.read import PlanReader
from runtime.plan.records.leaks import variables
from runtime.plan.sources import Source
from runtime.plan.values import STACK

FILES = (".env.development.local", ".env.local", ".env.development", ".env")  # the first to name one wins

# What a framework puts before a variable that the browser may read.
_PREFIXES = {
    r"next ?(?:js)?": "NEXT_PUBLIC_",
    r"nuxt": "NUXT_PUBLIC_",
    r"expo": "EXPO_PUBLIC_",
    r"svelte ?kit|astro": "PUBLIC_",
    r"vite": "VITE_",
}
_ORM = r"drizzle|prisma|typeorm|sequelize|kysely|sqlalchemy|sqlmodel"
_STAND_IN = re.compile(r"(?i)<.*>|\{\{.*\}\}|change[-_ ]?me|todo|your[-_ ].*|.*(?:\.\.\.|…|x{6}|\[your-.*)")


class _Need(NamedTuple):
    technology: str  # a pattern for the words of a choice
    names: str  # any one will do, and `*` is the framework's prefix
    fix: str


_CONVEX = "Run `npx convex dev --once`, which writes it to .env.local."
_CLERK = "Copy it to .env.local from API keys in Clerk's dashboard."
_SUPABASE = "Copy it to .env.local from Connect in Supabase's dashboard."
_NEEDS = (
    _Need("convex", "CONVEX_DEPLOYMENT CONVEX_DEPLOY_KEY CONVEX_SELF_HOSTED_URL", _CONVEX),
    _Need("convex", "*CONVEX_URL", _CONVEX),
    _Need("clerk", "*CLERK_PUBLISHABLE_KEY", _CLERK),
    _Need("clerk", "CLERK_SECRET_KEY NUXT_CLERK_SECRET_KEY", _CLERK),
    _Need("supabase", "*SUPABASE_URL", _SUPABASE),
    _Need("supabase", "*SUPABASE_ANON_KEY *SUPABASE_PUBLISHABLE_KEY *SUPABASE_KEY", _SUPABASE),
    _Need(
        "neon|postgres(?:ql)?|mysql|mariadb|planetscale",
        "DATABASE_URL POSTGRES_URL MYSQL_URL PGHOST DB_HOST",
        "Put the development database's connection string in .env.local.",
    ),
    _Need(
        "better ?auth",
        "BETTER_AUTH_SECRET AUTH_SECRET",
        """Run `printf '\\nBETTER_AUTH_SECRET=%s\\n' "$(openssl rand -hex 32)" >> .env.local`.""",
    ),
)


class Key(NamedTuple):
    name: str
    choice: str  # the one in the stack that needs it
    found_in: str  # a file or `environment`; empty if it is missing
    fix: str


def choices(root: Path) -> dict[str, str]:
    """What is decided, by layer, without remarks such as `(Postgres later)`."""
    plan = PlanReader(root, STACK).read()
    if STACK in plan.sources and (problem := plan.sources[STACK].problem):
        raise ImpError(str(problem))
    found = {}
    for layer in (layer for layer in plan.stack if layer.decided):
        choice = words.filled(
            re.split(r"(?i)[(;]| [—–-] |,? (?:not|no|instead|later|rather)\b", layer.choice)[0]
        )
        if choice and not re.match(r"(?i)(?:none|not?|nenhuma?|sem)\b", choice):
            found[layer.layer] = choice
    return found


def needed_keys(root: Path) -> list[Key]:
    stack = choices(root)
    said = {layer: re.sub(r"\W+", " ", choice.lower()) for layer, choice in stack.items()}

    def naming(pattern: str) -> str:
        return next((stack[layer] for layer in said if re.search(rf"\b(?:{pattern})\b", said[layer])), "")

    has_orm, has_supabase = naming(_ORM), naming("supabase")
    for layer in (layer for layer in said if has_supabase and re.match("data|db|banco", words.key(layer))):
        # An ORM reaches Supabase's database as any Postgres. Its own client needs no connection string.
        said[layer] = re.sub("supabase|postgres(?:ql)?", "postgres" if has_orm else "supabase", said[layer])
    prefix = public_prefix(" ".join(said.values()))
    needs = [(need, choice) for need in _NEEDS if (choice := naming(need.technology))]
    places = _places(root) if needs else {}
    return [_key(need, choice, prefix, places) for need, choice in needs]


def public_prefix(choices: str) -> str:
    """Of the framework that these words name."""
    said = re.sub(r"\W+", " ", choices.lower())
    return next(
        (prefix for pattern, prefix in _PREFIXES.items() if re.search(rf"\b(?:{pattern})\b", said)), ""
    )


def _key(need: _Need, choice: str, prefix: str, places: dict[str, str]) -> Key:
    pattern = need.names.replace(" ", "|").replace("*", prefix or r"(?:\w+_)?")
    for name, place in places.items():
        if place and re.fullmatch(pattern, name):
            return Key(name, choice, place, "")
    return Key(need.names.split()[0].replace("*", prefix), choice, "", need.fix)


def _places(root: Path) -> dict[str, str]:
    """Where each variable is set, or nothing if what counts is empty or a stand-in."""
    found: dict[str, str] = {}
    for file in (file for file in reversed(FILES) if (root / file).is_file()):
        if (source := Source.read(root, file)).fault:
            raise ImpError(str(source.problem))
        found |= {name: file * is_real(value) for name, value in variables(source).items()}
    return found | {name: "environment" for name, value in os.environ.items() if is_real(value)}


def is_real(value: str) -> bool:
    return bool(value.strip()) and not _STAND_IN.fullmatch(value.strip())
