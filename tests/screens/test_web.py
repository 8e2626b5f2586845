import asyncio
import base64
import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager
from itertools import count

import aiohttp
import psutil
import pytest
from yarl import URL

from runtime.base import text
from tests.support.project import wait_for
from tests.support.tools import need

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-port=0 --window-size=1200,700"""


@pytest.fixture
def served(repo):
    with repo.start("web", "--json") as server:
        server.url = URL(json.loads(server.stdout.readline())["url"])
        yield server
        server.terminate()


class Page:
    """One tab, over the DevTools protocol."""

    def __init__(self, socket):
        self._socket, self._ids = socket, count(1)
        self.requested, self.errors, self.drawn = [], [], ""

    async def call(self, method, **params):
        number = next(self._ids)
        await self._socket.send_json({"id": number, "method": method, "params": params})
        while (message := await self._take()).get("id") != number:
            pass
        return message["result"]

    async def wait_for(self, words):
        """Until the terminal in the page is sent these words."""
        while words not in text.printable(self.drawn):
            await self._take()
        self.drawn = ""

    async def press(self, keys):
        for key in keys:
            code = 13 if key == "\r" else ord(key.upper())
            await self.call(
                "Input.dispatchKeyEvent", type="keyDown", key=key, text=key, windowsVirtualKeyCode=code
            )

    async def _take(self):
        message = await self._socket.receive_json(timeout=90)
        method, params = message.get("method"), message.get("params")
        if method in ("Network.requestWillBeSent", "Network.webSocketCreated"):
            self.requested.append(params.get("request", params)["url"])
        elif method == "Network.webSocketFrameReceived" and params["response"]["opcode"] == 2:
            self.drawn += base64.b64decode(params["response"]["payloadData"]).decode(errors="replace")
        elif method == "Log.entryAdded" and params["entry"]["source"] in ("security", "network"):
            self.errors.append(params["entry"]["text"])
        return message


@asynccontextmanager
async def browser(chromium, profile):
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    command = [chromium, *FLAGS.split(), *as_root, f"--user-data-dir={profile}", "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            file = profile / "DevToolsActivePort"
            port = wait_for(lambda: file.exists() and file.read_text().split()[:-1])[0]
            async with aiohttp.ClientSession() as session:
                tab = await (await session.put(f"http://127.0.0.1:{port}/json/new?about:blank")).json()
                async with session.ws_connect(tab["webSocketDebuggerUrl"]) as socket:
                    yield Page(socket)
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@pytest.mark.slow
async def test_a_run_is_started_from_a_browser_that_asks_no_other_host(repo, served, tmp_path):
    repo.agent(build='echo "driver:$TEXTUAL_DRIVER" > new.txt')
    async with browser(need("chromium"), tmp_path / "profile") as page:
        for domain in ("Network", "Log"):
            await page.call(f"{domain}.enable")
        await page.call("Page.navigate", url=str(served.url))
        await page.wait_for("No runs yet")
        await page.press("n")
        await page.wait_for("Build and commit, untested")
        await page.press("add\r")
        await page.wait_for("landed")
        assert repo.git("show", "HEAD:new.txt") == "driver:"
        assert page.errors == []
        assert {URL(url).authority for url in page.requested if url != "data:,"} == {served.url.authority}

        cockpits = psutil.Process(served.pid).children()
        served.terminate()
        assert await asyncio.to_thread(served.wait, 60) == 0
        assert cockpits and not psutil.wait_procs(cockpits, 60)[1]


async def test_only_the_printed_address_gets_in(repo, served):
    url, own = served.url, str(served.url.origin())
    assert {socket.laddr.ip for socket in psutil.Process(served.pid).net_connections()} == {"127.0.0.1"}
    async with aiohttp.ClientSession() as session:

        async def status(address, **headers):
            async with session.get(address, headers=headers, allow_redirects=False) as response:
                return response.status

        assert await status(url) == await status(url, Host=f"localhost:{url.port}") == 200
        assert await status(url.with_query(delay=1)) == 302
        for path in ("/", "/ws", "/wrong/", "/é/ws", "/static/js/textual.js"):
            assert await status(url.with_path(path), Origin=own) == 403
        assert await status(url, Host=f"other.invalid:{url.port}") == 403
        for origin in (None, "null", "http://other.invalid", "http://127.0.0.1:1"):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await session.ws_connect(url / "ws", origin=origin)
    assert psutil.Process(served.pid).children() == []
    assert "is taken" in repo.imp("web", "--port", str(url.port), code=1).stderr
