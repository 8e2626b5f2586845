import json

import pytest

from runtime.base.errors import ImpError
from runtime.engines.pi.providers import add_provider
from tests.support.json_server import json_server
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.real_engines import loopback_only, offline
from tests.support.tools import need

KEY = "!dummy$key"
MINE = {"providers": {"mine": {"baseUrl": "http://127.0.0.1:9/v1", "apiKey": "é"}}, "extra": 1}
LOGIN = {"anthropic": {"type": "oauth", "access": "dummy"}}


@pytest.fixture
def pi(home, monkeypatch):
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    folder = home / ".pi/agent"
    folder.mkdir(parents=True)
    (folder / "models.json").write_text(json.dumps(MINE), encoding="utf-8-sig")
    (folder / "auth.json").write_text(json.dumps(LOGIN))
    return folder


@pytest.fixture
def url():
    def models(_, headers):
        return {"data": [{"id": "a"}, {"id": "b"}]} if headers["Authorization"] == f"Bearer {KEY}" else 401

    with json_server({"/v1/models": models}) as address:
        yield address


def stored(pi):
    return [json.loads((pi / name).read_bytes()) for name in ("models.json", "auth.json")]


def test_a_provider_is_merged_privately_and_a_repeat_changes_nothing(pi, url):
    assert add_provider("local", url, key=KEY).models == ["local/a", "local/b"]
    models, logins = first = stored(pi)
    assert models["extra"] == 1 and models["providers"]["mine"] == MINE["providers"]["mine"]
    assert logins["anthropic"] == LOGIN["anthropic"] and "dummy" not in json.dumps(models)
    assert {file.stat().st_mode & 0o777 for file in pi.iterdir()} == {0o600}
    assert not add_provider("local", f"{url}/v1/").problem and stored(pi) == first


def test_refusals_save_nothing(pi, url):
    before = stored(pi)
    for name, address, key, cause in [
        ("local", url, "wrong", "answered 401"),
        ("anthropic", url, KEY, "already has a login"),
        ("mine", url, "", "key for another server"),
        ("local", "localhost:1", "", "address"),
        ("Local one", url, "", "name"),
    ]:
        with pytest.raises(ImpError, match=cause):
            add_provider(name, address, key=key)
    assert stored(pi) == before
    (pi / "models.json").write_text("{ // mine\n}")
    with pytest.raises(ImpError, match="leaves it alone"):
        add_provider("local", url, key=KEY)


def test_the_real_pi_builds_on_an_added_provider(box):
    need("pi")
    steps = [Say("Hello"), Shell("echo new > new.txt"), Say('{"status": "success"}')]
    with loopback_only(), ModelServer(steps) as server:
        box.env |= offline(box.home, server.url)
        add = f"printf '%s\\n' '{KEY}' | imp provider add local {server.url} --model small --key-stdin"
        box.sh(f"{add}; imp llm set builder local/small")
        box.run()
    assert box.landed() == {"new.txt"} and server.headers[-1]["authorization"] == f"Bearer {KEY}"
