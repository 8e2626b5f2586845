"""Reading a web page for an agent.

Each host's name is looked up once, and the connection goes to the very address that was checked.
So neither a redirect nor a name that changes its answer leads to a private one.
"""

import asyncio
import re
import socket
import zlib
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple

import httpx

from runtime.base.errors import ImpError
from runtime.chat.tools.addresses import is_allowed
from runtime.chat.tools.page_text import page_text
from runtime.config.tools import Fetch

MOST_REDIRECTS = 5
_CONNECT_SECONDS = 5  # then the host's next address is tried
_TEXT = re.compile(r"|text/.*|application/(?:.*\+)?(?:json|xml|yaml|x-yaml|toml|javascript|x-ndjson)")


class Page(NamedTuple):
    url: str  # after redirects
    status: int
    text: str
    truncated: bool


async def fetch(url: str, settings: Fetch) -> Page:
    try:
        async with asyncio.timeout(settings.seconds):
            target = httpx.URL(url.strip())
            for _ in range(MOST_REDIRECTS + 1):
                found = await _get(target, settings)
                if isinstance(found, Page):
                    return found
                target = found
    except TimeoutError:
        raise ImpError(f"The page took over {settings.seconds:g} s. `fetch.seconds` sets that.") from None
    except (httpx.HTTPError, httpx.InvalidURL, LookupError, ValueError, zlib.error) as error:
        raise ImpError(f"The page could not be read: {str(error) or type(error).__name__}") from None
    raise ImpError(f"The page redirects more than {MOST_REDIRECTS} times. Give the last address.")


async def _get(url: httpx.URL, settings: Fetch) -> Page | httpx.URL:
    """The page, or where it redirects to."""
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or (url.port or 0) > 65535:
        raise ImpError("Give an http:// or https:// address, with no user name or password in it.")
    name = url.raw_host.decode()
    *others, last = await _checked_addresses(name, settings)
    for address in others:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await _get_from(address, url, settings)
    return await _get_from(last, url, settings)


async def _checked_addresses(name: str, settings: Fetch) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        raise ImpError(f"There is no host named {name}. Check the address and the network.") from None
    addresses = dict.fromkeys(ip_address(row[4][0]) for row in found)
    if allowed := [str(address) for address in addresses if is_allowed(address, settings.allow_private)]:
        return allowed
    raise ImpError(
        f"{name} is not on the public internet, so it was not fetched. "
        "The user can allow its address with `fetch.allow_private` in imp's settings."
    )


async def _get_from(address: str, url: httpx.URL, settings: Fetch) -> Page | httpx.URL:
    # A bare transport has no proxy, which would look the name up again, and no cookies or `.netrc`.
    request = httpx.Request(
        "GET",
        url.copy_with(host=address),
        headers={"Host": url.netloc.decode(), "User-Agent": "imp", "Accept-Encoding": "gzip"},
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}},
    )
    async with httpx.AsyncHTTPTransport() as transport:
        response = await transport.handle_async_request(request)
        if response.has_redirect_location:
            return url.join(response.headers["Location"])
        kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if not _TEXT.fullmatch(kind):
            raise ImpError(f"That address holds {kind[:80]}, and only text can be fetched.")
        content = await _beginning(response, settings.bytes + 1)
    words = content[: settings.bytes].decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
    words = page_text(words, str(url)) if "html" in kind else words
    return Page(str(url), response.status_code, words, truncated=len(content) > settings.bytes)


async def _beginning(response: httpx.Response, size: int) -> bytearray:
    """httpx would unpack each piece whole, however large that makes it."""
    packing = response.headers.get("Content-Encoding", "identity").lower()
    if packing not in ("identity", "gzip"):
        raise ImpError(f"The page is packed with {packing[:80]}, which imp does not read.")
    content, unpacker = bytearray(), zlib.decompressobj(zlib.MAX_WBITS | 16)
    async for piece in response.aiter_raw():
        content += unpacker.decompress(piece, size - len(content)) if packing == "gzip" else piece
        if len(content) >= size or unpacker.eof:
            break
    return content
