import pytest
from aiohttp.test_utils import TestClient, TestServer

from imp_tui.server.app import make_app
from imp_tui.server.auth import Auth, listen
from runtime.chat.conversations import Conversations
from runtime.chat.tools import own


@pytest.fixture
async def client_of():
    """Serves a project in this process. The client sends the token, `the-token`."""
    clients = []

    async def start(project):
        listening = listen("127.0.0.1", 0)
        door = Auth("the-token", *listening.getsockname())
        app = make_app(Conversations(project), door, own.load(project))
        server = TestServer(app, socket_factory=lambda *_: listening)
        clients.append(client := TestClient(server, headers={"Authorization": "Bearer the-token"}))
        await client.start_server()
        return client

    yield start
    for client in clients:
        await client.close()
