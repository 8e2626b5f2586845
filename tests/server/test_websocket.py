import aiohttp
import pytest

from imp_tui.server.wire import CHATS, STREAMS
from runtime.project import Project
from tests.support import acp_agents
from tests.support.chat import settings, until
from tests.support.project import Sandbox

SLOW_TURN = """
say("Looking ")
while (heard := hear()).get("method") != "session/cancel": pass
reply = {"result": {"stopReason": "cancelled"}}
"""


@pytest.fixture
async def http(tmp_path, home, client_of):
    settings(engine="acp", command=acp_agents.stand_in(tmp_path, SLOW_TURN))
    return await client_of(Project(Sandbox(tmp_path, home).root))


async def test_it_takes_the_token_and_refuses_another_sites_page(http):
    url, browser = http.make_url("/ws"), ["imp", "bearer.the-token"]
    async with aiohttp.ClientSession() as stranger:
        for status, options in (
            (401, {}),
            (401, {"protocols": ["imp", "bearer.another"]}),
            (401, {"params": {"token": "the-token"}}),
            (403, {"protocols": browser, "origin": "http://other.test"}),
            (403, {"protocols": browser, "origin": "null"}),
            (403, {"protocols": browser, "headers": {"Host": "other.test"}, "origin": "http://other.test"}),
        ):
            with pytest.raises(aiohttp.WSServerHandshakeError) as refusal:
                await stranger.ws_connect(url, **options)
            assert refusal.value.status == status
        async with stranger.ws_connect(url, protocols=browser, origin=str(url.origin())) as ws:
            assert ws.protocol == "imp"
    assert (await http.get("/ws")).status == 400


async def test_commands_overlap_a_bad_one_is_refused_and_leaving_aborts(http):
    async with http.ws_connect("/ws") as ws:
        await ws.send_json({"type": "chat", "message": "Look", "ref": 1})
        assert await ws.receive_json() == {"type": "text", "ref": 1, "delta": "Looking "}
        for command, status in (
            ([], 400),
            ({"type": "dance"}, 400),
            ({"type": "chat", "mesage": "Hi"}, 400),
            ({"type": "chat", "message": "Me too"}, 409),
            ({"type": "answer", "id": "none", "approve": True}, 404),
            ({"type": "follow", "run": "none"}, 404),
        ):
            await ws.send_json(command)
            assert {"type": "refused", "status": status}.items() < (await ws.receive_json()).items()
        await ws.send_json({"type": "abort", "ref": "stop"})
        ends = {frame["ref"]: frame for frame in (await ws.receive_json(), await ws.receive_json())}
        assert ends[1]["type"] == "done" and ends[1]["aborted"] and ends["stop"]["aborted"]

        await ws.send_json({"type": "chat", "message": "Again"})
        assert (await ws.receive_json())["type"] == "text" and (await (await http.get("/info")).json())[
            "busy"
        ]
        await ws.send_json({"type": "steer", "message": "Left"})
        assert await ws.receive_json() == {"type": "ok", "ref": None, "queued": True}
    await until(lambda: not http.app[CHATS].open["default"].is_busy and not http.app[STREAMS])
    (provider,) = await (await http.get("/providers")).json()
    assert provider == {"id": "acp", "authorized": None, "models": ["small", "large"]}
    async with http.ws_connect("/ws") as ws:
        await ws.send_str("x" * 1_000_001)
        assert (await ws.receive()).type in (aiohttp.WSMsgType.CLOSE, aiohttp.WSMsgType.CLOSED)
