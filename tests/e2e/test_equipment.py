"""Subagents, the web tools and the browser in the real pi, with a scripted model and a loopback web."""

import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from runtime.setup.harness.pi_packages import PACKAGES
from tests.support.model_server import Call, ModelServer, Say, Shell
from tests.support.real_engines import MODELS, configure, loopback_only
from tests.support.tools import REPO, need

pytestmark = pytest.mark.slow

PAGE = "<!doctype html><title>Kites</title><article><h1>Kites</h1><p>" + "A kite needs wind. " * 40
MAPPER, RESEARCHER = "You survey code for someone", "You write the notes from which builders"


@pytest.fixture
def server(box):
    with loopback_only(), ModelServer() as server:
        box.env |= configure("pi", box.home, server.url)
        for package in PACKAGES.values():
            folder = REPO / ".tools/pi-packages/node_modules" / package.name
            assert json.loads((folder / "package.json").read_text())["version"] == package.version
        settings = box.home / ".pi/agent/settings.json"
        folders = [str(folder.with_name(package.name)) for package in PACKAGES.values()]
        settings.write_text(json.dumps({**json.loads(settings.read_text()), "packages": folders}))
        yield server


@pytest.fixture
def web(box, server, tmp_path):
    """One page, and a SearXNG that finds it."""
    (site := tmp_path / "site").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as http:
        url = f"http://127.0.0.1:{http.server_port}"
        (site / "kites.html").write_text(PAGE)
        hit = {"title": "All about kites", "url": f"{url}/kites.html", "content": "Kites fly."}
        (site / "search").write_text(json.dumps({"results": [hit]}))
        settings = {"provider": "searxng", "searxngBaseUrl": url, "ssrf": {"allowRanges": ["127.0.0.1/32"]}}
        (box.home / ".pi/agent/web-search.json").write_text(json.dumps(settings))
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        yield url
        http.shutdown()


def talk(box, server, program, scripts):
    """Each agent follows the script whose key is in its system text. Returns what its tools answered."""
    heard = {}

    def step(request):
        key = next(key for key in scripts if key in json.dumps(request["messages"][0]))
        heard[key] = json.dumps([each for each in request["messages"] if each["role"] in ("tool", "user")])
        return scripts[key].pop(0) if scripts[key] else Say("Done.")

    server.otherwise = step
    argv = [need(program[0]), *program[1:], "--model", MODELS["pi"], "--mode", "json", "Go"]
    done = subprocess.run(argv, input="", cwd=box.root, env=box.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return heard


def test_a_specialist_searches_the_web_and_the_session_opens_a_browser(box, server, web):
    box.json("init", "--yes", "--harness", "pi", "--stack", "frontend=nextjs", "--with", "pi,browser")
    box.commit("Stamp")
    page = {"url": f"{web}/kites.html"}
    scripts = {
        RESEARCHER: [
            Shell("rm imp/fia.config.yaml"),
            Call("web_search", {"query": "kites"}),
            Call("fetch_content", page),
            Say("They need WIND."),
        ],
        "": [
            Call("subagent", {"agent": "api-docs-researcher", "task": "Research kites"}),
            Call("tool_search", {"query": "browser navigate"}),
            Call("mcp__browser__browser_navigate", page),
            Call("bg_wait", {}),
        ],
    }
    heard = talk(box, server, ["pi", "--approve"], scripts)
    assert "All about kites" in heard[RESEARCHER] and "A kite needs wind." in heard[RESEARCHER]
    assert "imp protects" in heard[RESEARCHER]
    assert "They need WIND." in heard[""] and "Page Title: Kites" in heard[""]
    assert not box.git("status", "--porcelain")
    (section,) = (each for each in box.json("doctor")["sections"] if each["title"] == "Equipment")
    assert {each["name"]: each["status"] for each in section["findings"]} == dict.fromkeys(
        ["pi-subagents", "pi-web-access", "browser"], "ok"
    )


def test_imp_pi_brings_the_specialists_and_its_guard_holds_in_them(box, server):
    scripts = {
        MAPPER: [Shell("rm imp/fia.config.yaml"), Call("read", {"path": "a.txt"}), Say("Twenty LINES.")],
        "": [Call("subagent", {"agent": "codebase-mapper", "task": "Survey it", "async": False})],
    }
    heard = talk(box, server, ["imp", "pi"], scripts)
    assert "imp protects" in heard[MAPPER] and "line 20" in heard[MAPPER] and "Twenty LINES." in heard[""]
    offered = {tool["function"]["name"] for tool in server.requests[1]["tools"]}
    assert {"read", "grep", "bash"} <= offered and not offered & {"write", "edit"}
    assert not box.git("status", "--porcelain")


def test_a_runs_agent_starts_no_subagent_that_the_budget_would_miss(box, server):
    box.roster({"builder": {"coding_agent": "pi", "command": [], "model": MODELS["pi"]}}, checks=box.checks)
    server.steps += [Shell("echo new > new.txt"), Say('{"status": "success", "summary": "Added"}')]
    box.commit().run()
    offered = {tool["function"]["name"] for tool in server.requests[0]["tools"]}
    assert "web_search" in offered and not [name for name in offered if "subagent" in name]
