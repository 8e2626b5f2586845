"""Whole runs through ACP agents: the real ones against a scripted model, and a stand-in as `acp`."""

import json

import pytest

from tests.support.acp_agents import MODELS, AcpServer, configure, heard, stand_in
from tests.support.model_server import Fail, Say, Shell
from tests.support.real_engines import loopback_only

DONE = Say('Done. {"status": "success"}')
ASKS = Say('{"status": "blocked", "question": "Which name?"}')


@pytest.mark.slow
@pytest.mark.parametrize("engine", MODELS)
def test_a_real_agent_resumes_commits_and_relays_on_a_401(box, engine):
    steps = [Shell("echo half > half.txt"), ASKS, Shell("echo rest > rest.txt"), DONE]
    with loopback_only(), AcpServer(steps) as server:
        box.env |= configure(engine, box.home, server.url)
        builder = {"coding_agent": engine, "model": MODELS[engine], "fallbacks": [box.script]}
        box.roster({"builder": builder}, checks=box.checks)
        box.run(outcome="blocked")
        row = box.attempt("resume", box.id, "--answer", "Call it rest")

        assert box.landed() == {"half.txt", "rest.txt"} and not row["relayed"]
        first, second = (event["payload"]["session_id"] for event in box.events("agent_start"))
        assert first == "(new)" != second and "echo half" in json.dumps(server.requests[2])
        assert {request["model"] for request in server.requests} == {"mock-2"}
        calls = [event["name"] for event in box.events("tool_call") if event["payload"].get("agent")]
        assert [call.partition(": ")[2] for call in calls] == ["echo half > half.txt", "echo rest > rest.txt"]
        if engine == "opencode":  # it tells a cost, and the tokens of only its last request
            assert (row["total_tokens"], row["uncounted"]) == (0, 2)
            price = ((server.usage.input + server.usage.cache_write) * 3 + server.usage.output * 15) / 1e6
            assert row["total_cost"] == pytest.approx(price)
        else:
            assert (row["total_tokens"], row["unpriced"]) == (server.usage.tokens, 2)

        server.steps.append(Fail(401, "Invalid API key"))
        box.agent(build="echo new > new.txt")
        box.run()
        assert [event["payload"]["kind"] for event in box.events("engine_relay")] == ["login"]
        assert box.landed() == {"new.txt"}


def test_any_acp_command_builds_and_no_secret_is_stored_in_pieces(box):
    box.write({".env": "DATABASE_PASSWORD=hunter2-Xq7\n"})
    work = """text = "new" if os.path.exists("new.txt") else "BUG"
open("new.txt", "w").write(text)
for piece in ("It is hunt", "er2-Xq7. ", '{"status": "success"}'): say(piece)"""
    builder = {"coding_agent": "acp", "command": stand_in(box.out, work, can_load=False)}
    box.roster({"builder": builder}, checks=box.checks)
    box.run()

    assert box.landed() == {"new.txt"} and "usage unknown" in box.imp("cost").stdout
    # It cannot load a session, so the repair gets the whole prompt again.
    assert ["Add sub" in json.dumps(prompt) for prompt in heard(box.out, "session/prompt")] == [True, True]
    raw = box.read(f"imp/data/sessions/{box.id}/builder/raw_output.jsonl")
    assert "It is [masked]" in raw and "er2-Xq7" not in raw
