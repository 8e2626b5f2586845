import json
import subprocess

import pytest
from mcp import Client

from imp_tui.mcp_server import make_server
from runtime.chat.knowledge import registration
from runtime.project import Project
from tests.support import tasks
from tests.support.model_server import Call, ModelServer, Say
from tests.support.real_engines import MODELS, configure, loopback_only


async def test_each_tool_answers_and_a_refusal_is_a_sentence(box):
    box.write({"ai-docs/long.md": "# Long\n" + "words\n" * 9000, **tasks.files({1: {}, 2: {"after": [1]}})})
    async with Client(make_server(Project(box.root))) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        assert "ai-docs/long.md" in await call("search_knowledge", query="long")
        assert "offset 40000" in await call("read_knowledge", path="ai-docs/long.md")
        assert "More follows" not in await call("read_knowledge", path="ai-docs/long.md", offset=40000)
        assert json.loads(await call("plan_status"))["frontier"] == [1]
        number = json.loads(await call("remember", note="Tabs, not spaces"))["id"]
        assert "Tabs" in await call("recall", query="tab") and await call("forget", id=number) == "Forgotten."
        assert json.loads(await call("query_trace", sql="SELECT count(*) FROM sessions"))["rows"] == [[0]]
        assert "must be one SELECT" in await call("query_trace", sql="DROP TABLE sessions")


@pytest.mark.parametrize(
    ("engine", "argv"),
    [
        ("pi", ["pi", "--approve", "--print", "--model", MODELS["pi"]]),
        ("claude_code", ["claude", "--print", "--allowedTools=mcp__imp"]),
    ],
)
def test_a_real_engine_calls_a_tool_as_the_project_registers_it(box, engine, argv):
    box.write({"ai-docs/PRD.md": "The pelican plan costs nine."})
    box.write({path: json.dumps(content) for path, content in registration.settings().items()})
    steps = [Call("mcp__imp__search_knowledge", {"query": "pelican"}), Say("Nine.")]
    with loopback_only(), ModelServer(steps) as server:
        env = configure(engine, box.home, server.url)
        done = subprocess.run(argv, cwd=box.root, env=env, input="Price?", capture_output=True, text=True)
    assert "costs nine" in json.dumps(server.requests[-1]), done.stdout + done.stderr
