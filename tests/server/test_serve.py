"""`imp serve` as a process, with curl and the real Pi."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import contextmanager

import aiohttp
import pytest

from runtime.base.files import write_private
from runtime.chat import trust
from runtime.config.machine import machine_file
from runtime.config.settings import machine_settings
from tests.support import acp_agents
from tests.support.chat import Drip, processes, settings, talking, write
from tests.support.json_server import json_server
from tests.support.manual import example
from tests.support.model_server import Call, ModelServer, Say, Shell
from tests.support.project import wait_for
from tests.support.real_engines import configure, mcp_call
from tests.support.tools import need


class Curl:
    def __init__(self, url, token):
        self.url, self.token = url, token

    def argv(self, path, body=None, *options):
        data = [] if body is None else ["-d", body if isinstance(body, str) else json.dumps(body)]
        auth = ["-H", f"Authorization: Bearer {self.token}"]
        return [need("curl"), "-qsN", "--noproxy", "*", "-m", "120", *auth, *data, *options, self.url + path]

    def text(self, path, body=None, *options):
        done = subprocess.run(
            self.argv(path, body, "-w", "\n%{http_code}", *options), capture_output=True, text=True
        )
        text, _, status = done.stdout.rpartition("\n")
        return int(status), text

    def __call__(self, path, body=None, *options, status=200):
        found, text = self.text(path, body, *options)
        assert found == status, text
        return json.loads(text or "null")

    @contextmanager
    def stream(self, path, body=None, *options):
        with subprocess.Popen(self.argv(path, body, *options), stdout=subprocess.PIPE, text=True) as curl:
            try:
                yield events(curl.stdout)
            finally:
                curl.kill()


def events(lines):
    kind = None
    for line in lines:
        if line.startswith("event: "):
            kind = line.split()[1]
        elif line.startswith(("data: ", "{")):
            yield {"type": kind, **json.loads(line.removeprefix("data: "))}


def first(kind, stream):
    return next(event for event in stream if event["type"] == kind)


async def over_websocket(curl, command):
    """What comes back, up to `done`."""
    token = {"Authorization": f"Bearer {curl.token}"}
    async with aiohttp.ClientSession(headers=token) as http, http.ws_connect(f"{curl.url}/ws") as ws:
        await ws.send_json(command)
        frames = [await ws.receive_json()]
        while frames[-1]["type"] != "done":
            frames.append(await ws.receive_json())
        return frames


@pytest.fixture
def box(tmp_path, home):
    with talking(tmp_path, home) as box:
        yield box


@contextmanager
def serving(box, warnings=""):
    with box.start("serve", "--port", "0", "--json") as server:
        try:
            said = json.loads(server.stdout.readline())
            yield Curl(said["url"], said["token"] or box.env["IMP_SERVE_TOKEN"])
        finally:
            server.terminate()
        assert server.stderr.read() == warnings
    wait_for(lambda: not processes(box))


def test_curl_chats_approves_denies_steers_and_aborts(box):
    box.write({".agents/skills/tdd/SKILL.md": "---\nname: tdd\ndescription: Test first\n---\nRed, green."})
    model = box.model
    with serving(box) as curl:
        assert curl.url.startswith("http://127.0.0.1:") and curl("/health/ready")["ok"] and not processes(box)
        model.steps += [write("yes.txt"), write("no.txt"), Say("One\nof two.")]
        with curl.stream("/chat", {"message": "Write"}) as stream:
            assert first("tool_start", stream)["args"]["path"] == "yes.txt"
            asked = first("approval", stream)
            assert [question["id"] for question in curl("/approvals")] == [asked["id"]]
            curl("/chat", {"message": "Me too"}, status=409)
            for unclear in ({}, {"approve": "no"}, {"value": "yes"}):
                curl(f"/approvals/{asked['id']}", unclear, status=400)
            curl(f"/approvals/{asked['id']}", {"approve": True})
            assert first("tool_end", stream)["isError"] is False
            curl(f"/approvals/{asked['id']}", {"approve": True}, status=404)
            curl(f"/approvals/{first('approval', stream)['id']}", {"approve": False})
            ended, *text, done = stream
        assert ended["isError"] and "".join(event["delta"] for event in text) == "One\nof two." and done["ok"]
        assert box.read("yes.txt") == "hello\n" and not (box.root / "no.txt").exists()

        model.steps += [slow := Drip("done", ("Looking ",), thought="Hm "), Drip("!", ("Stuck ",))]
        with curl.stream("/chat?format=jsonl", {"message": "Look"}) as stream:
            assert next(stream) == {"type": "thinking", "delta": "Hm "}
            curl("/chat/steer", {"message": "Use tabs"}, status=202)
            wait_for(lambda: curl("/conversations/default")["entries"][-1]["text"] == "Use tabs")
            slow.go.set()
            assert any(event.get("delta") == "Stuck " for event in stream) and "Use tabs" in model.heard
            assert curl("/chat/abort", "") == {"aborted": True, "unread": []}
            assert [(event["type"], event["aborted"]) for event in stream] == [("done", True)]
        curl("/chat/steer", {"message": "Too late"}, status=409)

        model.steps.append(Shell("sleep 600"))
        with curl.stream("/chat", {"message": "Wait"}) as stream:
            curl(f"/approvals/{first('approval', stream)['id']}", {"approve": True})
            wait_for(lambda: "sleep" in [process.name() for process in processes(box)])
        wait_for(lambda: curl("/conversations")[0]["state"] == "idle")  # its client has vanished
        wait_for(lambda: "sleep" not in [process.name() for process in processes(box)])

        assert [row["id"] for row in curl("/models")] == ["mock/mock-1", "mock/mock-2"]
        assert "Did you mean" in curl("/model", {"model": "mock/mock-3"}, status=400)["error"]
        assert curl("/model", {"model": "mock-2"})["model"] == "mock/mock-2"
        assert curl("/skills")[0]["name"] == "tdd" and "Red, green." in curl("/skills/tdd")["text"]
        changed = curl("/conversations/default", {"name": "Kites", "plan_mode": True}, "-X", "PATCH")
        assert (changed["title"], changed["plan_mode"]) == ("Kites", True)
        assert [session["id"] for session in curl("/sessions")] == [changed["session"]]
        with curl.stream("/chat", {"message": "The script is used up"}) as stream:
            assert [(event["type"], event.get("ok")) for event in stream] == [
                ("error", None),
                ("done", False),
            ]
        assert "imp_pi_processes 1\n" in curl.text("/metrics")[1]


@pytest.mark.parametrize("engine", ["codex", "qwen"])
def test_another_engine_chats_over_http(box, engine):
    with acp_agents.AcpServer() if engine == "qwen" else ModelServer() as model:
        box.env |= (acp_agents.configure if engine == "qwen" else configure)(engine, box.home, model.url)
        model.steps += [Shell("touch yes.txt"), Say("Made."), Shell("touch no.txt"), Say("Not made.")]
        with serving(box) as curl:
            assert "talks to" in curl("/conversations", {"engine": "cursor"}, status=400)["error"]
            opened = curl("/conversations", {"engine": engine}, status=201)
            for is_approved in (True, False):
                with curl.stream("/chat", {"message": "Make it", "conversation": opened["id"]}) as stream:
                    curl(f"/approvals/{first('approval', stream)['id']}", {"approve": is_approved})
                    ended, *_, done = (event for event in stream if event["type"] in ("tool_end", "done"))
                assert ended["isError"] != is_approved and (done["ok"] or not is_approved)
            assert ended["result"] == "The user denied this call." and opened["engine"] == engine
            assert "Made." in [entry["text"] for entry in curl(f"/conversations/{opened['id']}")["entries"]]
    assert [path.name for path in box.root.glob("*.txt")] == ["yes.txt"]


@pytest.mark.parametrize("engine", ["pi", "claude_code", "codex", "qwen"])
def test_a_real_engine_calls_the_projects_own_tool(box, engine):
    settings(knowledge=True, engine=engine)
    box.write({"imp/tools/shop.py": example("tools.md", "PRICES = ") + "print('Not for the engine')"})
    trust.set_trust(box.project, True, engine)
    order = {"item": "kite", "count": 2}
    with acp_agents.AcpServer() if engine == "qwen" else ModelServer() as model:
        box.env |= (acp_agents.configure if engine == "qwen" else configure)(engine, box.home, model.url)
        call = Call("price", order) if engine == "qwen" else mcp_call("imp", "price", order, engine)
        model.steps += [call, Say("That is 24.")]
        with serving(box, "Not for the engine\n") as curl:
            assert curl("/price/kite?count=2") == {"euros": 24}
            if engine == "pi":  # its first message waits only 10 s for the tools
                wait_for(lambda: "imp: connected" in curl.text("/chat", {"message": "/mcp"})[1])
            with curl.stream("/chat", {"message": "What do two kites cost?"}) as stream:
                asked = first("approval", stream)
                curl(f"/approvals/{asked['id']}", {"approve": True})
                assert asked["tool"] == "mcp__imp__price" and first("done", stream)["ok"]
    assert re.search(r'euros\\*": ?24', json.dumps(model.requests[-1]))


def test_the_manuals_examples(box):
    def run(page, words, program=("sh", "-ec")):
        script = example(page, words)
        for written, meant in instead.items():
            script = script.replace(written, meant)
        done = subprocess.run([*program, script], cwd=box.root, env=box.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    instead = {"imp serve &": 'printf %s "$IMP_SERVE_TOKEN"', "imp tui": "imp tui --once"}
    box.env["IMP_SERVE_TOKEN"], python = run("server.md", "openssl"), (sys.executable, "-Pc")
    box.write({"imp/tools/shop.py": example("tools.md", "PRICES = ")})
    assert "imp mcp --trust" in box.json("mcp", "--list", code=1)["problems"][0]
    assert re.search("price +What a number", run("tools.md", "imp mcp --trust"))
    box.write({".pi/prompts/refund.md": "---\ndescription: Refund it\n---\nRefund order $1"})
    with serving(box) as curl:
        instead["127.0.0.1:4700"], info = curl.url.removeprefix("http://"), curl("/info")
        assert (info["engine"], info["busy"], info["problems"]) == ("pi", False, []) and not processes(box)
        box.model.steps += [Say("Nothing."), write("no.txt"), Say("Denied."), write("no.txt"), Say("Kites.")]
        assert '"delta": "Nothing."' in run("server.md", "curl -N")
        assert run("server.md", "ws_connect", python) == "Denied."
        assert (
            run("chat.md", "import Conversations", python) == "Kites." and not (box.root / "no.txt").exists()
        )
        assert run("server.md", "-X PUT").endswith("Buy string")
        assert curl("/providers") == [
            {"id": "mock", "authorized": True, "models": ["mock/mock-1", "mock/mock-2"]}
        ]
        assert {"refund", "idea"} < {each["name"] for each in curl("/prompt-templates")}
        assert curl("/prompt-templates/refund")["text"].endswith("Refund order $1")
        curl("/prompt-templates/nope", status=404)
        assert "search_knowledge" in run("knowledge.md", "refunds.md")
        assert "14 days" in curl("/knowledge/search?q=refund")[0]["text"]
        assert "What is left to do?" in run("sessions.md", "imp handoff --list")
    assert "Talk to Pi" in run("chat.md", "imp tui") and "What is left" in run("sessions.md", "imp tui")
    box.roster(["builder"])
    with json_server({"/v1/models": lambda *_: {"data": [{"id": "qwen3"}]}}) as address:
        instead["http://localhost:11434"] = address
        assert "ollama/qwen3" in run("knowledge.md", "imp provider add")
    run("knowledge.md", "codex mcp add")
    assert "imp-tui" in (box.home / ".codex/config.toml").read_text()
    write_private(machine_file(), example("chat.md", "chat:") + example("knowledge.md", "embeddings:"))
    assert machine_settings().embeddings and "bash git push" in machine_settings().chat.rules.deny


def test_the_door_knowledge_memory_and_runs(box):
    box.env |= {"IMP_SERVE_TOKEN": "a-token-of-mine", "PI_PATH": "no-such-pi"}
    box.write({"ai-docs/kites.md": "# Kites\n\nA kite has a tail.\n", ".env": "KEY=private-value\n"})
    box.roster(["builder"], checks={"test": "true"})
    box.commit().agent(build='echo "token:$IMP_SERVE_TOKEN" > new.txt; [ ! -e "$OUT/hold" ] || pause')
    with serving(box) as curl:
        stranger = Curl(curl.url, "another")
        assert stranger("/health") == {"ok": True}
        for path in ("/health/ready", "/metrics", "/runs", "/chat", "/nowhere"):
            stranger(path, status=401)
        for header in (
            "Host: example.com",
            "Origin: http://example.com",
            "Origin: null",
            "Origin: http://127.0.0.1:1",
        ):
            curl("/health", None, "-H", header, status=403)
        curl("/runs", None, "-H", f"Origin: {curl.url}")
        (box.out / "large").write_text(json.dumps({"message": "x" * 1_000_000}))
        for options in ([], ["-H", "Transfer-Encoding: chunked"]):
            assert "1 MB" in curl("/chat", f"@{box.out / 'large'}", *options, status=413)["error"]
        for bad in ("{", "[]", {"message": 1}, {"message": " "}, {"mesage": "hi"}):
            curl("/chat", bad, status=400)
        curl("/chat", {"message": "hi", "conversation": "other"}, status=404)
        assert "npm install" in curl("/chat", {"message": "hi"}, status=503)["error"]
        assert "npm install" in curl("/health/ready", status=503)["checks"]["pi"]
        made = [curl("/conversations", {"tools": "off"}, status=201) for _ in range(7)]
        curl("/conversations", "", status=429)
        curl(f"/conversations/{made[0]['id']}", None, "-X", "DELETE", status=204)
        curl("/conversations", {"resume": "../x"}, status=400)

        assert curl("/knowledge/search?q=tail")[0]["path"] == "ai-docs/kites.md"
        assert "A kite" in curl("/knowledge/ai-docs/kites.md")["text"]
        curl("/knowledge/ai-docs/..%2f.env", status=404)
        note = curl("/memory", {"text": "Kites fly"}, status=201)
        assert curl("/memory?q=kites") == [note]
        for status in (204, 404):
            curl(f"/memory/{note['id']}", None, "-X", "DELETE", status=status)

        curl("/runs", {"prompt": "Add", "workflow": "nope"}, status=400)
        curl("/runs/nope/events", status=404)
        run_id = curl("/runs", {"prompt": "Add it", "workflow": "build"}, status=201)["fda_id"]
        with curl.stream(f"/runs/{run_id}/events") as stream:
            *told, done = stream
        assert (told[0]["event"]["type"], told[-1]["event"]["type"]) == ("run_start", "run_end")
        assert done["run"]["outcome"] == "goal_met" and box.read("new.txt") == "token:\n"
        with curl.stream(
            f"/runs/{run_id}/events", None, "-H", f"Last-Event-ID: {told[-2]['event']['rowid']}"
        ) as stream:
            assert list(stream) == [told[-1], done]
        frames = asyncio.run(over_websocket(curl, {"type": "follow", "run": run_id, "ref": 5}))
        assert frames == [event | {"ref": 5} for event in (*told, done)]
        curl(f"/runs/{run_id}/stop", "", status=409)

        (box.out / "hold").touch()
        run_id = curl("/runs", {"prompt": "Again", "workflow": "build"}, status=201)["fda_id"]
        try:
            with curl.stream(f"/runs/{run_id}/events?format=jsonl") as stream:
                box.paused()
                assert [row["status"] for row in curl("/runs")] == ["running", "success"]
                curl(f"/runs/{run_id}/stop", {"now": True}, status=202)
                assert first("done", stream)["run"]["outcome"] == "stopped_by_request"
        finally:
            box.go()
        metrics = curl.text("/metrics")[1]
        assert (
            'imp_http_requests_total{route="/chat",status="413"} 2\n' in metrics and "imp_runs 2\n" in metrics
        )
        assert all(
            re.fullmatch(r"# (HELP|TYPE) .+|\w+(\{.*\})? [\d.]+", line) for line in metrics.splitlines()
        )
        assert "already in use" in box.imp("serve", "--port", curl.url.rpartition(":")[2], code=1).stderr
