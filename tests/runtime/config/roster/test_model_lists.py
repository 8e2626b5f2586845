import json

from runtime.engines.descriptor import Model
from runtime.engines.login import models
from tests.runtime.engines.harness import Fake
from tests.support.model_server import ModelServer
from tests.support.real_engines import configure, loopback_only


async def test_the_real_codex_lists_its_models_with_their_own_ladders(home):
    with loopback_only(), ModelServer([]) as server:
        listed = {model.name: model for model in await models("codex", configure("codex", home, server.url))}
    assert listed["gpt-5.5"].levels == ("low", "medium", "high", "xhigh")
    assert "codex-auto-review" not in listed and server.requests == []


async def test_cursor_prints_its_list_and_grok_keeps_one(tmp_path):
    printed = [
        "Available models",
        "",
        "\x1b[1mauto\x1b[0m - Auto",
        "gpt-5.5 - GPT 5.5 (current)",
        "Tip: use --model",
    ]
    env = Fake(tmp_path, "cursor", printed).env
    assert await models("cursor", env) == [Model("auto", "Auto"), Model("gpt-5.5", "GPT 5.5 (current)")]
    assert await models("grok", env) == await models("codex", env) == []
    Fake(tmp_path, "grok")
    (tmp_path / ".grok").mkdir()
    (tmp_path / ".grok/models_cache.json").write_text(
        json.dumps({"models": {"a": {"info": {"id": "grok-4.6"}}, "b": 1}})
    )
    assert await models("grok", env) == [Model("grok-4.6")]
