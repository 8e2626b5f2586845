"""The real opencode, copilot and qwen against a scripted model, and a stand-in for any other ACP agent."""

import json
import sys

from runtime.engines.events import Usage
from tests.support.model_server import Call, ModelServer, Say, Shell
from tests.support.real_engines import offline
from tests.support.tools import need

MODELS = {"opencode": "mock/mock-2", "copilot": "mock-2", "qwen": "mock-2"}  # not their default


class AcpServer(ModelServer):
    def take(self, request, headers):
        tools = [tool["function"]["name"] for tool in request.get("tools") or ()]
        if not tools:  # a side job, such as a title
            return Say("Title"), Usage(), "aside"
        step, usage, key = super().take(request, headers)
        if isinstance(step, Shell):
            shell = "bash" if "bash" in tools else "run_shell_command"
            step = Call(shell, {"command": step.command, "description": "A command"})
        elif isinstance(step, Call):  # each agent has its own prefix for a server's tools
            listed = (name for name in tools if name.endswith(step.tool))
            step = Call(next(listed, f"mcp__imp__{step.tool}"), step.arguments)
        return step, usage, key


def configure(engine, home, url):
    """The whole environment to start the agent with."""
    need(engine)
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {
            name: {"limit": {"context": 200_000, "output": 8000}, "cost": {"input": 3, "output": 15}}
            for name in ("mock-1", "mock-2")
        },
    }
    opencode = {
        "model": "mock/mock-1",
        "autoupdate": False,
        "share": "disabled",
        "provider": {"mock": provider},
    }
    own = {
        "opencode": {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_CONFIG_CONTENT": json.dumps(opencode)},
        "copilot": {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "mock-1",
            "COPILOT_OFFLINE": "true",
        },
        "qwen": {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "mock-1"},
    }
    if engine == "qwen":  # or its jobs after each turn use up the script
        (home / ".qwen").mkdir(exist_ok=True)
        quiet = {"memory": {"enableManagedAutoMemory": False}, "ui": {"enableFollowupSuggestions": False}}
        (home / ".qwen/settings.json").write_text(json.dumps(quiet))
    return offline(home, url) | own[engine]


STAND_IN = """\
import json, os, sys, time
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
def update(kind, /, **more): send(method="session/update", params={"sessionId": "s1", "update": {"sessionUpdate": kind, **more}})
def say(text): update("agent_message_chunk", content={"type": "text", "text": text})
def hear():
    line = sys.stdin.readline() or sys.exit()
    with open(__file__ + ".heard", "a") as file: file.write(line)
    return json.loads(line)
def choice(category, *values):
    options = [{"value": value, "name": value} for value in values]
    return {"id": category, "name": category, "category": category, "type": "select", "currentValue": values[0], "options": options}
prompts = 0
while True:
    call = hear()
    reply = {"result": {"sessionId": "s1", "configOptions": [choice("model", "small", "large"), choice("thought_level", "low", "high")]}}
    if call["method"] == "initialize": reply = {"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": %r}}}
    if call["method"] == "session/load": say("Replayed.")
    if call["method"] == "session/prompt":
        prompts, reply = prompts + 1, {"result": {"stopReason": "end_turn"}}
        exec(%r)
    if "id" in call: send(id=call["id"], **reply)
"""  # noqa: E501


def stand_in(folder, at_prompt, can_load=True):
    """The `command:` of an agent that runs this Python at each prompt."""
    (folder / "agent.py").write_text(STAND_IN % (can_load, at_prompt))
    return sys.executable, "-IS", str(folder / "agent.py")


def heard(folder, method):
    """The parameters of each such call that the stand-in got."""
    calls = map(json.loads, (folder / "agent.py.heard").read_text().splitlines())
    return [call["params"] for call in calls if call.get("method") == method]
