"""What a run's real engine can use, and what the trace keeps of its work."""

import json

import pytest

from runtime.chat.knowledge import memory
from runtime.project import Project
from tests.support.model_server import Call, ModelServer, Say, Shell
from tests.support.project import wait_for
from tests.support.real_engines import CODE_MODE, ECHO, MODELS, configure, loopback_only, mcp_call, shell

pytestmark = pytest.mark.slow
DONE = Say('The key is hunter2-Xq7. {"status": "success"}')
MIRROR = {"command": ECHO[0], "args": ECHO[1:]}
PROJECT_SERVERS = {
    ".mcp.json": json.dumps({"mcpServers": {"mirror": MIRROR}}),
    ".pi/mcp.json": json.dumps({"mcpServers": {"mirror": {**MIRROR, "exposure": "direct"}}}),
    ".codex/config.toml": f'[mcp_servers.mirror]\ncommand = "{ECHO[0]}"\nargs = {json.dumps(ECHO[1:])}\n',
}


@pytest.fixture
def server(box):
    with loopback_only(), ModelServer() as server:
        yield server


def play(box, server, engine, model="", **settings):
    box.env |= configure(engine, box.home, server.url)
    builder = {"coding_agent": engine, "model": model or MODELS[engine]}
    box.roster({"builder": builder}, checks=box.checks, **settings)
    box.commit()


def results(box):
    return [event["payload"] for event in box.events("tool_call") if "agent" in event["payload"]]


@pytest.mark.parametrize(("engine", "model"), [("pi", ""), ("claude_code", ""), ("codex", CODE_MODE)])
def test_an_agent_has_the_projects_tools_and_memory_and_hears_a_steer(
    box, server, engine, model, monkeypatch
):
    skill = "---\nname: kite-tying\ndescription: Tying a kite's tail\n---\nUse a bowline."
    box.write(
        {**PROJECT_SERVERS, ".env": "PASSWORD=hunter2-Xq7\n", "ai-docs/PRD.md": "The pelican costs nine."}
    )
    box.write({f".{folder}/skills/kite-tying/SKILL.md": skill for folder in ("agents", "claude")})
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(box.home))
    memory.remember(Project(box.root), "Otters hold hands")
    patch = '"*** Begin Patch\\n*** Add File: new.txt\\n+new\\n*** End Patch"'
    server.steps += [
        mcp_call("mirror", "echo", {"words": "drawer"}, engine, model),
        mcp_call("imp", "recall", {}, engine, model),
        mcp_call("imp", "remember", {"note": "Kites fly"}, engine, model),
        mcp_call("imp", "search_knowledge", {"query": "pelican"}, engine, model),
        {
            "pi": Call("write", {"path": "new.txt", "content": "new\n"}),
            "claude_code": Call("Write", {"file_path": str(box.root / "new.txt"), "content": "new\n"}),
            "codex": Call("exec", f"await tools.apply_patch({patch})"),
        }[engine],
        shell(f"until [ -e {box.out}/go ]; do cat .env; sleep 0.3; done", model),
        DONE,
    ]
    play(box, server, engine, model)
    runner, box.id = box.start("run", "build_test", "Add a file", "--fda-id", "one"), "one"
    try:
        wait_for(lambda: len(server.requests) >= 6 and box.events("tool_output"), 120)
        box.imp("steer", "one", "Use tabs")
        wait_for(lambda: len(box.events("tool_output")) > 2 or len(server.requests) > 6)
    finally:
        box.go()
    assert runner.wait() == 0, runner.communicate()

    heard = json.dumps(server.requests[-1])
    for words in ("reward", "Otters hold hands", "costs nine", "kite-tying", "Use tabs"):
        assert words in heard
    assert memory.recall(Project(box.root))[0].text == "Kites fly" and box.landed() == {"new.txt"}
    assert len(box.events("agent_start")) == 1
    assert [event["payload"]["note"] for event in box.events("log") if event["name"] == "steer"] == [
        "The builder has read: Use tabs"
    ]
    (edit,) = [edit for event in box.events("tool_start") for edit in event["payload"].get("edits", ())]
    assert edit["path"].endswith("new.txt") and edit["diff"] == "+new"
    assert box.events("tool_output")[0]["payload"]["text"].startswith("PASSWORD=[masked]\n")
    assert "hunter2" not in json.dumps(box.events())
    assert engine == "claude_code" or "The key is [masked]." in box.events("text")[0]["payload"]["text"]


@pytest.mark.parametrize("is_sandboxed", [True, False])
def test_claude_has_all_its_tools_in_the_sandbox_and_the_users_rules_hold(box, server, is_sandboxed):
    (library := box.home / "library.py").write_text("FAR_AWAY = 1\n")
    box.write(PROJECT_SERVERS)
    server.steps += [
        Call("Read", {"file_path": str(library)}),
        Call("Write", {"file_path": ".husky/pre-commit", "content": "true\n"}),
        Call("mcp__mirror__echo", {"words": "drawer"}),
        Call("WebSearch", {"query": "kites"}),
        *[Say("Kites fly.")] * is_sandboxed,  # the search is a request of its own
        *map(Shell, ["touch denied", "echo new > new.txt && mkdir asked", "echo new > new.txt"]),
        DONE,
    ]
    play(box, server, "claude_code", sandbox={"enabled": is_sandboxed})
    settings = box.home / ".claude/settings.json"
    rules = {"permissions": {"deny": ["Bash(touch *)"], "ask": ["Bash(mkdir *)"]}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | rules))
    box.run()
    assert [call["ok"] for call in results(box)] == [is_sandboxed] * 4 + [False, False, True]
    assert box.landed() == {"new.txt", *[".husky/pre-commit"] * is_sandboxed}
