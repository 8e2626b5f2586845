"""A project's own tools and routes, and what the settings turn on, as the manual shows them."""

import json
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from mcp import Client

from imp_tui.mcp_server import make_server
from runtime.base.files import write_private
from runtime.chat import trust
from runtime.chat.guard import Guard
from runtime.chat.tools import own
from runtime.chat.tools.names import BUILT_IN
from runtime.config.machine import machine_file
from runtime.config.own_server import MEMORY
from runtime.config.settings import Rules
from runtime.engines.fields import Json
from runtime.project import Project
from tests.support.manual import example

HEAD = "from imp_tui.tools import *\n"
MORE = '''\ufefffrom __future__ import annotations\r
from dataclasses import dataclass
from datetime import date
from imp_tui.tools import *

@dataclass
class Order:
    day: date
    note: str

@tool
@route("post", "/orders")
async def order(day: date, json: str = "hunter2hunter2") -> list[Order]:
    """Orders."""
    return [Order(day, json)]

@route("GET", "/crash")
@tool
def crash():
    """Fails."""
    raise SystemExit("hunter2hunter2")

@route("GET", "/mean")
def mean(of: list[int] | None = None):
    return {"mean": sum(of) / len(of) if of else float("nan")}
'''


@pytest.fixture
def project(home):
    (home / "code/shop/imp/tools").mkdir(parents=True)
    (home / "code/shop/.env").write_text("PASSWORD=hunter2hunter2\n")
    return Project(home / "code/shop")


def put(project, is_trusted=True, **files):
    for name, source in files.items():
        (project.root / f"imp/tools/{name}.py").write_text(source)
    if is_trusted:
        trust.set_trust(project, True, trust.TOOLS)


async def call(project, tool, **arguments):
    async with Client(make_server(project)) as client:
        return (await client.call_tool(tool, arguments)).content[0].text


async def names(project):
    return {tool.name for tool in await make_server(project).list_tools()}


async def test_nothing_runs_until_it_is_trusted_as_it_is(project, client_of, capsys):
    trust.set_trust(project, True)  # before the tools came
    put(project, False, shop=example("tools.md", "PRICES = ") + "print('ran')")
    http = await client_of(project)
    assert "price" not in await names(project) and (await http.get("/price/kite")).status == 404
    info = await (await http.get("/info")).json()
    assert info["untrusted"] == ["imp/tools/shop.py"] and "imp mcp --trust" in info["problems"][0]
    assert capsys.readouterr() == ("", "") and trust.engine_trusts(project, "claude_code") is None

    assert trust.set_trust(project, True, "codex") == {"codex", trust.TOOLS}  # the answer in Chat
    assert "price" in await names(project) and capsys.readouterr() == ("", "ran\n")
    assert trust.untrusted(project) == []
    for change in ({"other": ""}, {"shop": "print('ran')"}):
        put(project, False, **change)
        assert "price" not in await names(project) and len(trust.untrusted(project, "codex")) == 2
        assert capsys.readouterr() == ("", "")
        put(project)
    trust.set_trust(project, False)
    assert own.load(project).problems and capsys.readouterr() == ("", "")


async def test_a_function_is_a_tool_and_a_route(project, client_of, monkeypatch):
    put(project, shop=example("tools.md", "PRICES = "), shout=example("tools.md", "def shout"), more=MORE)
    http, crash = await client_of(project), "imp/tools/more.py:21: SystemExit: [masked]"
    orders = [{"day": "2020-01-02", "note": "[masked]"}]
    assert await call(project, "price", item="kite", count=2) == '{"euros": 24}'
    assert json.loads(await call(project, "order", day="2020-01-02")) == orders
    assert "We sell only" in await call(project, "price", item="boat") and crash in await call(
        project, "crash"
    )

    assert await (await http.get("/price/kite?count=2")).json() == {"euros": 24}
    assert await (await http.post("/orders", json={"day": "2020-01-02"})).json() == orders
    assert await (await http.post("/shout", data="hi")).text() == "HI"
    for query, mean in (("?of=1&of=2", "1.5"), ("?of=3", "3.0"), ("", "null")):
        assert await (await http.get(f"/mean{query}")).text() == f'{{"mean": {mean}}}'
    for answer, status, cause in (
        (await http.get("/price/boat"), 400, "We sell only kite, line."),
        (await http.get("/price/kite?count=many"), 400, "`count`"),
        (await http.get("/mean?of=x"), 400, "It takes of."),
        (await http.post("/orders", json={"day": "2020-01-02", "dya": 1}), 400, "its keys are day, json"),
        (await http.post("/orders", data="[]"), 400, "object"),
        (await http.get("/crash"), 500, crash),
        (await http.get("/price/kite", headers={"Authorization": ""}), 401, "Bearer"),
        (await http.get("/price/kite", headers={"Origin": "http://other.test"}), 403, "another site"),
    ):
        assert answer.status == status and cause in (await answer.json())["error"]
    monkeypatch.setenv(MEMORY, str(project.root))  # as in a run
    assert await names(project) == set(BUILT_IN) - {"fetch_url", "query_database"}


async def test_a_mistake_is_named_with_its_line_and_spoils_nothing_else(project, client_of):
    mistakes = {
        "a": ("@tool\ndef half(): 'Loads.'\nimport no_such_module", "a.py:4: ModuleNotFoundError"),
        "b": ("def (", "b.py: SyntaxError: invalid syntax (b.py, line 2)"),
        "c": ("@tool\ndef quiet(): pass", "c.py:2: Give `quiet` a docstring"),
        "d": ("@tool\ndef query_database(): 'Would need no approval.'", "d.py:2: There is already a tool"),
        "e": ("@route\ndef bare(): pass", "e.py:2: Write `@route("),
        "f": ("@route('POST', '/health')\ndef open_to_all(): pass", "f.py: imp may answer /health itself"),
        "g": ("class Odd: pass\n@tool\ndef odd(x: Odd): 'Odd.'", "g.py: "),
    }
    put(project, shop=example("tools.md", "PRICES = "), **{k: HEAD + v for k, (v, _) in mistakes.items()})
    http = await client_of(project)
    for _ in range(2):
        info = await (await http.get("/info")).json()
        for problem, (_, cause) in zip(info["problems"], mistakes.values(), strict=True):
            assert problem.startswith(f"imp/tools/{cause}")
    assert set(info["tools"]) - set(BUILT_IN) == {"price"} and info["routes"] == ["GET /price/{item}"]


def test_the_guard_asks_about_what_reaches_further(project):
    def actions(**mode):
        guard, tools = Guard(project.root, Rules(), **mode), ("query_database", "fetch_url", "price")
        return [guard.judge(f"mcp__imp__{tool}", Json({})).action for tool in tools]

    assert actions() == ["allow", "ask", "ask"] and actions(tier="off") == ["allow", "deny", "deny"]
    assert actions(tier="readonly") == actions(is_planning=True) == ["allow", "ask", "deny"]
    writer = Guard(project.root, Rules(allow=["write"]))
    assert writer.judge("write", Json({"path": "imp/tools/a.py"})).action == "ask"


async def test_the_settings_name_databases_and_private_addresses(project, client_of):
    async def page(request):
        return web.Response(text="<p>Hello hunter2hunter2</p>", content_type="text/html")

    (project.root / "data").mkdir()
    with closing(sqlite3.connect(project.root / "data/shop.db")) as db:
        db.executescript("CREATE TABLE orders (id); INSERT INTO orders VALUES (7)")
    async with RawTestServer(page) as site:
        url = str(site.make_url("/"))
        assert "not on the public internet" in await call(project, "fetch_url", url=url)
        databases = example("tools.md", "databases:").replace("localhost/reports", f"/x?host={project.root}")
        write_private(machine_file(), databases + example("tools.md", "fetch:"))
        assert await call(project, "fetch_url", url=url) == f"200 {url}\n\nHello [masked]"
        assert "has a secret" in await call(project, "fetch_url", url=f"{url}?k=hunter2%68unter2")
    asked, http = {"sql": "SELECT id FROM orders", "database": "shop"}, await client_of(project)
    table = {"columns": ["id"], "rows": [[7]], "truncated": False}
    assert json.loads(await call(project, "query_database", **asked)) == table
    assert await (await http.post("/db/query", json=asked)).json() == table
    assert (await http.post("/db/query", json=asked | {"sql": "DROP TABLE orders"})).status == 400
    states = [(each["name"], each["kind"], each["ok"]) for each in await (await http.get("/db")).json()]
    assert states == [("shop", "SQLite", True), ("reports", "PostgreSQL", False)]
    for written in ("fetch: {enabled: false}", "fetch: {allow_private: [my-laptop]}"):
        write_private(machine_file(), written)
        assert await names(project) == set(BUILT_IN) - {"fetch_url", "query_database"}
