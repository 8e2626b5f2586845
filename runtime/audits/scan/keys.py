"""Telling a live key from a placeholder, and a secret's name from that of a public setting."""

import re
from collections.abc import Iterator

from runtime.base.secrets import MASK, Masker

# Each starts with fixed text, which keeps the search quick.
_SHAPES = [
    (kind, re.compile(shape))
    for kind, shape in (
        (
            "A Stripe or Clerk secret key",
            r"k_(?<=[sr]k_)(?<![A-Za-z0-9][sr]k_)(?:live|test)_[A-Za-z0-9]{16,}",
        ),
        ("A webhook signing secret", r"whsec_[A-Za-z0-9+/]{20,}"),
        (
            "A Resend key",
            r"re_(?<!\wre_)(?=\w{0,40}?\d)(?=\w{0,40}?[A-Z])[A-Za-z0-9]{8,}_?[A-Za-z0-9]{16,}\b",
        ),
        ("A Sentry token", r"sntry[su]_[A-Za-z0-9+/=_]{20,}"),
        ("An xAI key", r"xai-(?<![\w-]xai-)[A-Za-z0-9]{20,}"),
        ("An AWS access key", r"AKIA(?<![A-Za-z0-9+/]AKIA)[0-9A-Z]{16}(?![A-Za-z0-9+/])"),
        ("An OpenAI or Anthropic key", r"sk-(?<![\w-]sk-)(?=[\w-]{0,60}?\d)(?=[\w-]{0,60}?[A-Z])[\w-]{32,}"),
        ("A GitHub token", r"gh[pousr]_(?<!\wgh._)[A-Za-z0-9]{36,}"),
        ("A GitHub token", r"github_pat_\w{40,}"),
        ("A Slack token", r"xox[abpr]-\d{6,}-[\w-]{16,}"),
        ("A private key", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\[nr]){1,40}[A-Za-z0-9+/]{60}"),
    )
]
_PLACEHOLDER = re.compile(r"(?i)example|placeholder|your|dummy|fake|changeme|redacted|x{6}|0{8}")
_MADE_UP = re.compile(r"(?i)abcdef|123456|(.)\1{5}|PRIVATE KEY")

_PUBLIC = re.compile(r"(?:NEXT_PUBLIC|NUXT_PUBLIC|EXPO_PUBLIC|REACT_APP|VITE|PUBLIC)(_\w+)")
_SECRET = re.compile(r"_(?:SECRET|PRIVATE|PASSWORD|SERVICE_ROLE)(?:_|$)")
_CREDENTIAL = re.compile(r"_(?:TOKEN|KEY)$")
_PUBLIC_BY_DESIGN = re.compile(
    r"_(?:PUBLISHABLE|API|ANON|PUBLIC|SITE|CLIENT|SEARCH|STORAGE|CACHE|COOKIE|APP)_KEY$|^_KEY$|PUBLISHABLE"
    r"|_(?:POSTHOG|MAPBOX|MAPS|MIXPANEL|RECAPTCHA|TURNSTILE|PUSHER|STOREFRONT|VAPID|SEGMENT|AMPLITUDE)_"
)
_SETTING = re.compile(r"_(?:UR[LI]|PATH|ROUTES?|ENABLED|LENGTH|MODE|BETA|NAME|ID)$")


def find_keys(text: str, is_test: bool = False) -> Iterator[tuple[int, str]]:
    """Where each key is, and its kind. Tests are full of made-up keys, so there it must look random."""
    for kind, shape in _SHAPES:
        for key in shape.finditer(text):
            if not _PLACEHOLDER.search(key[0]) and not (is_test and _MADE_UP.search(key[0])):
                yield key.start(), kind


def is_public(name: str) -> bool:
    """Whether a bundler gives this variable to the browser."""
    return _PUBLIC.fullmatch(name) is not None


def names_a_public_secret(name: str) -> bool:
    if not (public := _PUBLIC.fullmatch(name)) or _SETTING.search(name):
        return False
    rest = public[1]
    return bool(_SECRET.search(rest) or (_CREDENTIAL.search(rest) and not _PUBLIC_BY_DESIGN.search(rest)))


class KeyMasker(Masker):
    """Also masks every shape that the scan knows."""

    def text(self, text: str) -> str:
        text = super().text(text)
        for _, shape in _SHAPES:
            text = shape.sub(MASK, text)
        return text
