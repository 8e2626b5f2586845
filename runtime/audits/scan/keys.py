"""Telling a secret's name from that of a public setting."""

from runtime.base.patterns import lazy

_PUBLIC = lazy(r"(?:NEXT_PUBLIC|NUXT_PUBLIC|EXPO_PUBLIC|REACT_APP|VITE|PUBLIC)(_\w+)")
_SECRET = lazy(r"_(?:SECRET|PRIVATE|PASSWORD|SERVICE_ROLE)(?:_|$)")
_CREDENTIAL = lazy(r"_(?:TOKEN|KEY)$")
_PUBLIC_BY_DESIGN = lazy(
    r"_(?:PUBLISHABLE|API|ANON|PUBLIC|SITE|CLIENT|SEARCH|STORAGE|CACHE|COOKIE|APP)_KEY$|^_KEY$|PUBLISHABLE"
    r"|_(?:POSTHOG|MAPBOX|MAPS|MIXPANEL|RECAPTCHA|TURNSTILE|PUSHER|STOREFRONT|VAPID|SEGMENT|AMPLITUDE)_"
)
_SETTING = lazy(r"_(?:UR[LI]|PATH|ROUTES?|ENABLED|LENGTH|MODE|BETA|NAME|ID)$")


def is_public(name: str) -> bool:
    """Whether a bundler gives this variable to the browser."""
    return _PUBLIC.fullmatch(name) is not None


def names_a_public_secret(name: str) -> bool:
    if not (public := _PUBLIC.fullmatch(name)) or _SETTING.search(name):
        return False
    rest = public[1]
    return bool(_SECRET.search(rest) or (_CREDENTIAL.search(rest) and not _PUBLIC_BY_DESIGN.search(rest)))
