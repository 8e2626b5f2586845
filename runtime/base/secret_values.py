"""Telling a secret from an ordinary setting, by its name and by how its value looks."""

import os
import re

from runtime.base.key_shapes import find_keys, is_placeholder
from runtime.base.patterns import lazy

SHORTEST = 6

# These three read a name as `_words` gives it.
_SECRET_NAME = lazy(
    r"secret|passw(?:or)?d|passphrase|credential|apikey|token$|\b(?:token|pass|dsn|salt|pat)\b|.\b(?:auth|pwd)$"
    r"|(?<!cache )(?<!sort )(?<!storage )(?<!partition )(?<!primary )(?<!config )(?<!cookie )\bkey\b"
)
_SETTING_NAME = lazy(
    r"(?:name|title|directory|folder|path|host|domain|region|bucket|model|version|email|algorithm|header"
    r"|algo|method|scheme|field|column|prefix|length|timeout|expiry|expires in|enabled|dir|file"
    r"|\b(?:root|home|port|kind|user|type|mode|env|ttl))$"
)
_PUBLIC_NAME = lazy(r"\b(?:public|publishable|anon|site key)\b|^(?:vite|react app) |\bid$")

_URL = lazy(r"[a-z][\w+]*://(?:([^\s/@]*)@)?[^\s/?]*(\S*)")
_REFERENCE = lazy(r"\$\{.*\}|\$\(.*\)|\$[A-Z_]+|<.*>|\{\{.*\}\}")
_PIECES = lazy(r"[^-\s_./:@,;?=&#~+*|()\[\]{}<>'\"]+")
_WORD = lazy(r"\d*+(?:[A-Z]?[a-z]{2,20}+(?![a-z])|[A-Z]{2,20}(?![a-z]))*+[A-Z]?[a-z]?\d{0,4}[!%]?")
_PASSWORD = lazy(r"(?=.*[A-Za-z])(?=.*\d)(?=.*[!$%&\\])[^\s/{}]{8,64}")  # as a policy asks for one
# What a service on a developer's machine starts out with.
_DEFAULT = lazy(
    r"(?i)(?:(?:postgres|mysql|redis|mongo|minio|admin|root|guest|user|password|pass|secret|token|key|jwt|my|db"
    r"|development|dev|local|testing|test|change|me|default|true|false|none|null)[-_ ]?)+"
)


def to_mask(name: str, value: str) -> list[str]:
    """The texts that would give this setting away. Wide, since a needless mask costs little."""
    parts = _secret_parts(name, value)  # output comes a line at a time, and a password without its URL
    return [value, *parts] if parts else []


def to_refuse(name: str, value: str) -> list[str]:
    """Narrow, since nobody can wave one of these through."""
    is_public = _PUBLIC_NAME.search(_words(name)) and "secret" not in name.lower()
    if is_public and not any(not key.may_be_public for _, _, key in find_keys(value)):
        return []
    return [part for part in _secret_parts(name, value) if not is_placeholder(part)]


def has_secret_name(name: str) -> bool:
    words = _words(name)
    return bool(_SECRET_NAME.search(words)) and not _SETTING_NAME.search(words)


def is_short_secret(name: str, value: str) -> bool:
    """One that is too short to search for."""
    is_made_up = _DEFAULT.fullmatch(value[:60]) or re.fullmatch(r"(?i)x+|\W+|todo|tbd", value)
    return 2 < len(value) < SHORTEST and has_secret_name(name) and not is_made_up


def is_common(value: str) -> bool:
    """A word or a number, which any text may hold by chance."""
    return len(value) < 8 or (len(value) < 16 and (value.isdigit() or value.isalpha()) and not _random(value))


def key_lines(value: str) -> list[str]:
    """The lines of a private key that are its own: every OpenSSH key starts with the same one."""
    lines = re.findall(r"[A-Za-z0-9+/]{40,}", value.replace("\\n", "\n"))
    return [line for line in lines if not line.startswith("b3BlbnNzaC1r")]


def _secret_parts(name: str, value: str) -> list[str]:
    value = value.strip()
    if "PRIVATE KEY-----" in value:
        parts = key_lines(value) or [value]
    elif keys := [key for _, key, _ in find_keys(value)]:
        parts = keys
    elif url := _URL.search(value):
        password = (url[1] or "").partition(":")[2]
        parts = [password, *(each for each in _random(f"{url[1] or ''} {url[2]}") if len(each) >= 16)]
    elif _is_secret(name, value):
        parts = [line.strip() for line in value.splitlines()]
    else:
        parts = []
    return [
        part
        for part in parts
        if len(part) >= SHORTEST and not (_DEFAULT.fullmatch(part[:60]) or _REFERENCE.fullmatch(part))
    ]


def _is_secret(name: str, value: str) -> bool:
    is_path = re.fullmatch(r"[~.]*/[\w./-]+|[\w./-]+\.(?:json|pem|key|p8|p12|txt)", value) and not _random(
        value
    )
    if is_path or (value.startswith("/") and os.path.exists(value)):
        return False
    looks_secret = bool(_random(value) or _PASSWORD.fullmatch(value))
    return has_secret_name(name) or (looks_secret and not _SETTING_NAME.search(_words(name)))


def _random(value: str) -> list[str]:
    """The pieces that are neither words nor numbers, in any script."""
    pieces = (piece for piece in _PIECES.findall(value) if len(piece) >= 8)
    return [each for each in pieces if not (_WORD.fullmatch(each) or (each.isalpha() and not each.isascii()))]


def _words(name: str) -> str:
    """`authToken` and `AUTH_TOKEN` both as `auth token`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
