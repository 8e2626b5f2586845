import json

from tests.support.json_server import json_server
from tests.support.machine import PROGRAMS


async def test_the_form_keeps_what_was_typed_and_never_shows_the_key(stage, cockpit, home, monkeypatch):
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    for program, variable in PROGRAMS.values():
        monkeypatch.setenv(variable, str(home / program))
    routes = {}
    with json_server(routes) as url:
        async with cockpit(stage.project, tab="agents") as user:
            await user.see("C", *"lan", "tab", *url, "tab", *"dummykey", "enter")
            assert "dummykey" not in await user.wait_for("answered 404")
            routes["/v1/models"] = lambda *_: {"data": [{"id": "small"}]}
            await user.see("enter")
            while not (home / ".pi/agent/models.json").exists():
                await user.see()
    assert json.loads((home / ".pi/agent/auth.json").read_bytes())["lan"]["key"] == "dummykey"
