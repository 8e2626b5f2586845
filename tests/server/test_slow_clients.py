import asyncio
import socket

from aiohttp import ClientSession
from aiohttp.test_utils import TestServer as Server

from imp_tui.server import wire
from imp_tui.server.app import make_app
from imp_tui.server.auth import Auth, listen
from runtime.chat.conversations import Conversations
from runtime.project import Project
from tests.screens.stage import Stage
from tests.support.chat import until


async def test_a_client_that_reads_nothing_holds_up_no_one_and_is_cut_off(tmp_path, monkeypatch):
    stage = Stage(Project(tmp_path))
    run = stage.run("run1", "Add")
    for _ in range(150):
        run.emit("log", "note", note="x" * 5000)
    listening = listen("127.0.0.1", 0)
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 32_768)
    port = listening.getsockname()[1]
    app = make_app(Conversations(stage.project), Auth("token", "127.0.0.1", port))
    headers = {"Authorization": "Bearer token", "Host": f"127.0.0.1:{port}"}
    request = "\r\n".join(
        ["GET /runs/run1/events HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    ).encode()

    async def stall(client):
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        await asyncio.to_thread(client.connect, ("127.0.0.1", port))
        client.sendall(request)
        await until(lambda: app[wire.STREAMS])

    async with (
        Server(app, socket_factory=lambda *_: listening) as server,
        ClientSession(headers=headers) as http,
    ):
        with socket.socket() as stalled:
            await stall(stalled)
            async with http.get(server.make_url("/runs/run1/events?format=jsonl")) as response:
                run.end()
                assert len((await response.text()).splitlines()) == 153
            await until(lambda: len(app[wire.STREAMS]) == 1)
            monkeypatch.setattr(wire, "MOST_STREAMS", 1)
            assert (await http.get(server.make_url("/runs/run1/events"))).status == 429
        await until(lambda: not app[wire.STREAMS])  # it has vanished

        monkeypatch.setattr(wire, "STALL_SECONDS", 0.5)
        with socket.socket() as stalled:
            await stall(stalled)
            await until(lambda: not app[wire.STREAMS])
    stage.close()
