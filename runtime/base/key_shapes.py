"""The shapes of well-known keys, for all that masks, refuses or reports one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runtime.base.patterns import lazy


class KeyShape(NamedTuple):
    name: str
    start: str  # of every such key
    pattern: re.Pattern[str]  # wide, since a needless mask costs little
    live: re.Pattern[str] | None  # narrow, from the same start, for an alarm. None: it never raises one.
    may_be_public: bool = False  # the vendor also issues keys of this shape for browsers and apps


def _shape(name: str, pattern: str, live: str | None = "", may_be_public: bool = False) -> KeyShape:
    alone = None if live is None else lazy(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])){live}")
    return KeyShape(name, re.split(r"[^\w-]", pattern)[0], lazy(pattern), alone, may_be_public)


_RANDOM = r"(?=[\w-]{0,60}?\d)(?=[\w-]{0,60}?[A-Z])"  # words and names lack a digit or a capital

# Each pattern starts with fixed text, which keeps the search quick on a huge line.
_SHAPES = (
    _shape(
        "An OpenAI or Anthropic key",
        r"sk-(?:(?<![\w-]sk-)|(?<=\\[nt]sk-))[\w-]{20,}",  # raw JSON has `\n` right before a key
        rf"sk-{_RANDOM}[\w-]{{32}}",
    ),
    _shape("A Stripe or Clerk secret key", r"sk_(?:live|test)_\w{16,}", r".{8}[A-Za-z0-9]{16}"),
    _shape("A Stripe restricted key", r"rk_(?:live|test)_\w{16,}", r".{8}[A-Za-z0-9]{16}"),
    _shape("A webhook signing secret", r"whsec_[\w+/]{16,}", r"whsec_[A-Za-z0-9+/]{20}"),
    _shape(
        "A Resend key", r"re_(?<!\wre_)(?=\w{0,40}?\d)(?=\w{0,40}?[A-Z])[A-Za-z0-9]{8,}_?[A-Za-z0-9]{16,}\b"
    ),
    _shape("A Sentry token", r"sntry[su]_[A-Za-z0-9+/=_]{20,}"),
    _shape("A GitHub token", r"gh[pousr]_\w{30,}", r"(?<!_)gh._[A-Za-z0-9]{36}"),
    _shape("A fine-grained GitHub token", r"github_pat_\w{22,}", r"github_pat_\w{40}"),
    _shape("A GitLab token", r"glpat-[\w-]{20,}(?:\.\w+)*", r"glpat-(?=[\w-]{0,60}?[A-Z])"),
    _shape("An npm token", r"npm_[A-Za-z0-9]{36}", _RANDOM),
    _shape("A Hugging Face token", r"hf_[A-Za-z0-9]{30,}", r"(?<!_)hf_(?=\w{0,34}?[A-Z])[A-Za-z0-9]{34}"),
    _shape("An xAI key", r"xai-[A-Za-z0-9]{20,}", r"(?<![_-])"),
    _shape("A Slack token", r"xox[abeprs]-[\w-]{10,}", r"xox[abpr]-\d{6,}-[\w-]{16}"),
    _shape("An AWS access key", r"A[KS]IA[0-9A-Z]{16}", r"(?<![+/])AKIA.{16}(?![A-Za-z0-9+/])"),
    _shape("A Google API key", r"AIza[\w-]{35}", r"(?<![+/]).{39}(?![\w+/-])", may_be_public=True),
    _shape("A JSON web token", r"eyJ[\w-]{8,500}\.eyJ[\w-]{8,}\.[\w-]*", None),  # most are public or expired
    _shape("A Slack webhook", r"hooks\.slack\.com/services/[\w/]+", r".{25}T\w+/B\w+/\w{24}"),
    _shape("A Discord webhook", r"discord(?:app)?\.com/api/webhooks/[\w/-]+", r"[a-z./]+\d{17,}/[\w-]{60}"),
    _shape(
        "A private key",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\+[nr])*+",
        r"-----[A-Z ]+-----(?:\s|\\[nr]){1,40}[A-Za-z0-9+/]{60}",
    ),
)

_PLACEHOLDER = lazy(r"(?i)example|placeholder|your|dummy|fake|changeme|redacted|x{6}|0{8}")
# How the samples in the documentation of Stripe, GitHub and Svix begin.
_PUBLISHED = lazy(r"sk_test_(?:4eC39HqLyj|BQokikJOvB|Hrs6SAopgF)|gh._16C7e42F292c|whsec_MfKQ9r8GKY")
# Stripe has more samples than those, all of this length. The keys of its accounts are now longer.
_MADE_UP = lazy(r"(?i)abcdef|123456|(.)\1{5}|PRIVATE KEY|^sk_test_\w{24}$")
_SAID_TO_BE = lazy(r"(?i)fake|dummy|mock|bogus|invalid")  # on the key's line
# Near a key, these show that it is one of those that are made to be shipped.
_FOR_CLIENTS = lazy(r"(?i)firebase|authDomain|current_key|GCM_SENDER_ID|(?<![a-z])maps|geo\.API_KEY")
_NEAR = 300


def shapes_in(text: str) -> list[KeyShape]:
    """Those that it may hold. Most texts need no pattern compiled or run."""
    return [shape for shape in _SHAPES if shape.start in text]


def is_placeholder(key: str) -> bool:
    """By its start: the long body of a real private key may well spell a word somewhere."""
    return bool(_PLACEHOLDER.search(key, 0, 100) or _PUBLISHED.match(key))


def find_keys(text: str, is_test: bool = False) -> Iterator[tuple[int, str, KeyShape]]:
    """Each live key, after its place. Tests are full of made-up keys, so there it must look random."""
    for shape in shapes_in(text):
        for key in shape.pattern.finditer(text) if shape.live else ():
            at = key.start()
            is_live = shape.live and shape.live.match(text, at) and not is_placeholder(key[0])
            is_meant = shape.may_be_public and _FOR_CLIENTS.search(text, max(at - _NEAR, 0), at + _NEAR)
            line = text[max(text.rfind("\n", 0, at), at - _NEAR, 0) : key.end() + _NEAR].strip("\n")
            is_made_up = is_test and (_MADE_UP.search(key[0]) or _SAID_TO_BE.search(line.partition("\n")[0]))
            if is_live and not is_meant and not is_made_up:
                yield at, key[0], shape
