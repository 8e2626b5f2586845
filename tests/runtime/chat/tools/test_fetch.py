"""Addresses are only classified here. Every connection goes to a server that the test has started."""

import asyncio
import gzip
import socket
import ssl
import subprocess
from contextlib import AsyncExitStack
from ipaddress import IPv4Address, ip_address, ip_network

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.chat.tools.addresses import is_allowed
from runtime.chat.tools.fetch import fetch
from runtime.chat.tools.page_text import page_text
from runtime.config.tools import Fetch
from tests.support.tools import need

PRIVATE = """
0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
100.64.0.1 100.100.100.200 192.0.0.192 168.63.129.16 198.18.0.1 192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255
:: ::1 ::7f00:1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1 ff0e::1 2001:db8::1 2001::1
2002:7f00:1:: 64:ff9b:1::1 ::ffff:0:7f00:1
"""
NEAR = Fetch(allow_private=["127.0.0.1"])


def test_only_the_public_internet_and_named_networks_are_allowed():
    assert [each for each in PRIVATE.split() if is_allowed(ip_address(each))] == []
    for public in ("8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"):
        assert is_allowed(ip_address(public))
    office = [ip_network("10.1.0.0/16")]
    assert is_allowed(ip_address("10.1.2.3"), office) and not is_allowed(ip_address("10.2.2.3"), office)


@given(st.ip_addresses(v=4) | st.sampled_from(PRIVATE.split()[:18]).map(IPv4Address))
def test_an_address_is_judged_alike_when_ipv6_wraps_it(address):
    for wrapped in (f"::ffff:{address}", f"64:ff9b::{address}"):
        assert is_allowed(ip_address(wrapped)) == is_allowed(address)


def test_a_page_reads_as_text():
    html = """<title>Kites</title><style>p {}</style><script>if (a < b) x()</script><![odd]>
        <h2>How  to\nfly</h2><ul><li>Wind &amp; <a href="../line">line</a></li><li>Run</li></ul>
        <pre>if up:\n    hold()</pre>R&D"""
    assert page_text(html, "https://kites.test/a/b") == (
        "Kites\n\n## How to fly\n\n- Wind & line (https://kites.test/line)\n- Run\n\nif up:\n    hold()\nR&D"
    )
    assert page_text("<table><tr><td>1</td></tr></table>2<nav>3</nav>4", "").split() == [*"|1234"]


@given(
    st.lists(st.sampled_from([*"<>/!-[]&#;=\"' ax", "<a href=", "<pre>", "</svg>", "http://["])).map("".join)
)
def test_a_broken_page_keeps_the_words_before_the_break(rest):
    assert page_text(f"<p>Kept</p>{rest}", "http://kites.test/").startswith("Kept")


@pytest.fixture
async def site():
    """Starts a server, whose `hits` are the Host and path of each request."""

    async def start(host="127.0.0.1", port=0, **options):
        async def answer(request):
            server.hits.append((request.host, request.path))
            match request.path:
                case "/to":
                    return web.Response(status=302, headers={"Location": request.query.get("url", "/to")})
                case "/packed":
                    headers = {"Content-Encoding": "gzip", "Content-Type": "text/plain"}
                    return web.Response(body=gzip.compress(b"a" * 5_000_000, 1), headers=headers)
                case "/image":
                    return web.Response(body=b"x", content_type="image/png")
                case "/endless" | "/stuck":
                    await (response := web.StreamResponse(headers={"Content-Type": "text/plain"})).prepare(
                        request
                    )
                    while True:
                        await response.write(b"b" * (500 if request.path == "/endless" else 1))
                        await asyncio.sleep(0.01)
            return web.Response(text="<h1>Café</h1>", content_type="text/html", charset="latin-1")

        server = RawTestServer(answer, host=host, port=port)
        server.hits = []
        await server.start_server(**options)
        stack.push_async_callback(server.close)
        return server

    async with AsyncExitStack() as stack:
        yield start


@pytest.fixture
def names(monkeypatch):
    """By made-up name, the answers of the look-ups to come. No name is really looked up."""
    answers, real = {}, socket.getaddrinfo

    def look_up(host, port, *args, **options):
        found = answers[host].pop(0) if host in answers else [host]
        flags = {"type": socket.SOCK_STREAM, "flags": socket.AI_NUMERICHOST}
        return [row for each in found for row in real(each, port, **flags)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return answers


async def test_a_private_address_is_refused_however_it_is_reached(site, names, monkeypatch):
    near = await site()
    far = await site("127.0.0.2", near.port)
    names["inside.test"] = [["127.0.0.1"]]
    for host in ("127.0.0.1", "inside.test", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"):
        with pytest.raises(ImpError, match="not on the public internet"):
            await fetch(f"http://{host}:{near.port}/", Fetch())
    assert near.hits == []

    names["far.test"] = [["127.0.0.2"]]
    for target in (f"http://127.0.0.2:{far.port}/", f"//far.test:{far.port}/"):
        with pytest.raises(ImpError, match="not on the public internet"):
            await fetch(str(near.make_url("/to").with_query(url=target)), NEAR)
    with pytest.raises(ImpError, match="Give an http"):
        await fetch(str(near.make_url("/to").with_query(url="file:///notes.txt")), NEAR)

    # One answer is private, and a second look-up would give only that. A proxy would make one.
    names["fickle.test"] = [["127.0.0.2", "127.0.0.1"], ["127.0.0.2"]]
    monkeypatch.setenv("http_proxy", str(far.make_url("")))
    monkeypatch.setenv("no_proxy", "")
    assert (await fetch(f"http://fickle.test:{near.port}/", NEAR)).text == "# Café"
    assert near.hits[-1] == (f"fickle.test:{near.port}", "/") and far.hits == []


async def test_a_fetch_is_bounded(site, names):
    near = await site()
    url, small = f"http://127.0.0.1:{near.port}", NEAR.model_copy(update={"bytes": 1000})
    assert await fetch(f"{url}/to?url=/page", small) == (f"{url}/page", 200, "# Café", False)
    assert (await fetch(f"{url}/packed", small))[2:] == ("a" * 1000, True)
    assert (await fetch(f"{url}/endless", small))[2:] == ("b" * 1000, True)
    for path, cause in (("/to", "more than 5 times"), ("/image", "image/png")):
        with pytest.raises(ImpError, match=cause):
            await fetch(url + path, small)
    with pytest.raises(ImpError, match=r"over 0\.2 s"):
        await fetch(f"{url}/stuck", NEAR.model_copy(update={"seconds": 0.2}))
    for bad in (
        "",
        "kites",
        f"ftp://127.0.0.1:{near.port}",
        f"http://me:pw@127.0.0.1:{near.port}",
        "http://[",
    ):
        with pytest.raises(ImpError, match=r"Give an http|could not be read|no host"):
            await fetch(bad, NEAR)


async def test_a_certificate_is_checked_against_the_name(site, names, tmp_path, monkeypatch):
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    subject = ["-subj", "/CN=kites.test", "-addext", "subjectAltName=DNS:kites.test"]
    subprocess.run(
        [need("openssl"), *making.split(), *subject], cwd=tmp_path, check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    near = await site(ssl=context)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    names |= {"kites.test": [["127.0.0.1"]], "other.test": [["127.0.0.1"]]}
    assert (await fetch(f"https://kites.test:{near.port}/", NEAR)).text == "# Café"
    with pytest.raises(ImpError, match="CERTIFICATE_VERIFY_FAILED"):
        await fetch(f"https://other.test:{near.port}/", NEAR)
