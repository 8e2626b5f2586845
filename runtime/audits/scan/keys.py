"""Telling a live key from a placeholder, and a secret's name from that of a public setting."""

import re
from collections.abc import Iterator

from runtime.base.key_shapes import KEY_SHAPES, is_placeholder

_MADE_UP = re.compile(r"(?i)abcdef|123456|(.)\1{5}|PRIVATE KEY")
# Near a key, these show that it is one of those that are made to be shipped.
_FOR_CLIENTS = re.compile(r"(?i)firebase|authDomain|current_key|GCM_SENDER_ID|(?<![a-z])maps|geo\.API_KEY")
_NEAR = 300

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
    for shape in KEY_SHAPES:
        for key in shape.pattern.finditer(text) if shape.live else ():
            at = key.start()
            is_live = shape.live and shape.live.match(text, at) and not is_placeholder(key[0])
            is_meant = shape.may_be_public and _FOR_CLIENTS.search(text, max(at - _NEAR, 0), at + _NEAR)
            if is_live and not is_meant and not (is_test and _MADE_UP.search(key[0])):
                yield at, shape.name


def is_public(name: str) -> bool:
    """Whether a bundler gives this variable to the browser."""
    return _PUBLIC.fullmatch(name) is not None


def names_a_public_secret(name: str) -> bool:
    if not (public := _PUBLIC.fullmatch(name)) or _SETTING.search(name):
        return False
    rest = public[1]
    return bool(_SECRET.search(rest) or (_CREDENTIAL.search(rest) and not _PUBLIC_BY_DESIGN.search(rest)))
