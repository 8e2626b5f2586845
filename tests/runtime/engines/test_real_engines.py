"""The real pi, claude and codex, against the scripted model server."""

import asyncio
import json
import subprocess
from contextlib import aclosing
from dataclasses import replace

import pytest

from runtime.agents.answers import parse
from runtime.agents.reports import ReviewOutput, schema
from runtime.base.processes.executor import Executor
from runtime.engines.catalog import ENGINES
from runtime.engines.events import (
    Answer,
    Context,
    EngineChoice,
    McpServer,
    Notice,
    Request,
    SessionStarted,
    Spawned,
    Spend,
    Steered,
    Text,
    Timeouts,
    ToolEnd,
    ToolOutput,
    ToolStart,
    Usage,
)
from runtime.engines.login import Status, models, probe
from tests.runtime.engines.harness import Stream, collect, send
from tests.support.model_server import Call, Fail, ModelServer, Say, Shell
from tests.support.real_engines import CODE_MODE, ECHO, MODELS, configure, loopback_only, mcp_call, shell

every_engine = pytest.mark.parametrize("engine", MODELS)


@pytest.fixture
def server():
    with loopback_only(), ModelServer() as server:
        yield server


@pytest.fixture
def ask(tmp_path, home, server, monkeypatch):
    """Makes a request for a real engine, in a subfolder of a repository."""
    cwd = tmp_path / "repo" / "app"
    cwd.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", cwd.parent], check=True)
    monkeypatch.chdir(cwd)

    def ask(engine, retries=False, env=(), prompt="TASK", system="ROLE-TEXT", **target):
        env = configure(engine, home, server.url, retries) | dict(env)
        target = EngineChoice(engine, **{"model": MODELS[engine]} | target)
        return Request(target, system, prompt, Executor(cwd, env), tmp_path / "private")

    return ask


def tokens(usage):
    return replace(usage, cost=0, estimated_cost=0)


@every_engine
async def test_a_shell_call_an_answer_and_a_resume(ask, server, engine):
    command = (
        f'echo "$PATH $PYTHONPATH" > seen.txt && curl -s --noproxy "*" -o /dev/null {server.url} && echo hi'
    )
    server.steps += [Shell(command), Say("Made it."), Say("Still here.")]
    request = ask(
        engine, env={"PYTHONPATH": "/somewhere/src"}, system='ROLE-TEXT "é" \\ \x7f\n', level="high"
    )
    first = await collect(request)
    assert first.end == Answer("Made it.")
    [start], [end], [session] = first.of(ToolStart), first.of(ToolEnd), first.of(SessionStarted)
    assert "seen.txt" in start.target
    assert (end.id, end.ok, end.result.strip()) == (start.id, True, "hi")
    assert f"{request.env['PATH']} /somewhere/src" in (request.cwd / "seen.txt").read_text()
    assert json.dumps(request.system.strip())[1:-1] in json.dumps(server.requests[0])
    assert 'effort": "high"' in json.dumps(server.requests[0])
    assert tokens(first.usage) == server.usage
    assert (first.usage.cost > 0) == (engine != "codex")
    assert first.of(Context)[-1].tokens in (1174, 1196)  # the second request, without or with its output

    second = await collect(replace(request, prompt="And now?", session=session.id, spent=first.usage))
    assert second.end == Answer("Still here.")
    assert "Made it." in json.dumps(server.requests[-1])
    assert "ROLE-TEXT" in json.dumps(server.requests[-1])
    assert tokens(first.usage + second.usage) == server.usage
    assert second.usage.cost <= first.usage.cost


@every_engine
async def test_a_killed_attempt_is_counted_and_not_again_on_resume(ask, server, engine):
    server.steps += [Shell("true"), Shell("sleep 600"), Say("Done.")]
    request, seen = ask(engine), Stream()
    async with aclosing(send(request)) as events:
        async for event in events:
            seen.append(event)
            if len(seen.of(ToolStart)) == 2 and tokens(seen.usage) == server.usage:
                break
    assert len(server.requests) == 2
    assert len(seen.of(Spend)) >= 2

    resumed = await collect(replace(request, session=seen.of(SessionStarted)[0].id, spent=seen.usage))
    assert resumed.end == Answer("Done.")
    assert tokens(seen.usage + resumed.usage) == server.usage


@every_engine
@pytest.mark.parametrize(("status", "kind"), [(401, "login"), (429, "throttle")])
async def test_a_persistent_refusal_ends_after_a_few_retries(ask, server, engine, status, kind):
    server.steps += [Fail(status)]
    stream = await collect(ask(engine, retries=True))
    assert stream.end.kind == kind
    assert str(status) in stream.end.message
    assert 1 <= len(server.requests) <= 4
    assert stream.usage == Usage()


async def test_one_429_is_ridden_out(ask, server):
    server.steps += [Fail(429, times=1), Say("Done.")]
    stream = await collect(ask("claude_code", retries=True))
    assert stream.end == Answer("Done.")
    assert [notice.retry for notice in stream.of(Notice)] == [True]


async def test_codex_does_not_wait_for_the_network_for_ever(ask, home):
    request = ask("codex")
    with ModelServer() as closed:
        configure("codex", home, closed.url, retries=False)
    failure = (await collect(replace(request, timeouts=Timeouts(retrying=0.5)))).end
    assert failure.kind == "stall"
    assert "waiting for network" in failure.message


@pytest.mark.parametrize("engine", ["pi", "codex"])
async def test_a_spent_plan_names_its_reset(ask, server, engine):
    server.steps += [Fail(429, details={"type": "usage_limit_reached", "resets_at": 4102444800})]
    failure = (await collect(ask(engine))).end
    assert (failure.kind, failure.resets_at) == ("limit", 4102444800)


@every_engine
async def test_an_unknown_model_is_named(ask, server, engine):
    server.steps += [Fail(404, "The model `zzz` does not exist")]
    failure = (await collect(ask(engine, model="zzz"))).end
    assert failure.kind == "crash"
    assert failure.message.startswith("Unknown model")


@every_engine
@pytest.mark.parametrize("session", ["11111111-1111-4111-8111-111111111111", "no-such-session"])
async def test_an_unknown_session_is_a_crash(ask, server, engine, session):
    server.steps += [Say("A fresh start.")]
    stream = await collect(replace(ask(engine), session=session))
    assert stream.end.kind == "crash"
    assert session in stream.end.message


@every_engine
async def test_a_200_kb_prompt_that_looks_like_a_command_stays_text(ask, server, home, engine):
    server.steps += [Say("Done.")]
    prompt = "/clear see @note.txt --help " + "word " * 40_000 + "END"
    request = ask(engine, prompt=prompt, system="rule " * 30_000 + "LAST-RULE")
    (request.cwd / "note.txt").write_text("NOTE-BODY")
    for name in ("CLAUDE.md", "AGENTS.md"):
        (request.cwd / name).write_text("HOUSE-RULES")
    (home / ".pi/agent/prompts").mkdir(parents=True)
    (home / ".pi/agent/prompts/clear.md").write_text("TEMPLATE-BODY")
    assert (await collect(request)).end == Answer("Done.")
    sent = json.dumps(server.requests[0])
    present = [text in sent for text in (prompt, request.system, "HOUSE-RULES", "NOTE-BODY", "TEMPLATE-BODY")]
    assert present == [True, True, True, False, False]


async def test_codex_sandbox_lets_it_write_its_folder_and_caches_only(ask, server, home):
    server.steps += [Shell("touch here ~/.npm/cached ~/stray"), Say("Done.")]
    request = ask("codex")
    (home / ".npm").mkdir()
    with open(home / ".codex/config.toml", "a") as file:  # or all of the test's folders would be writable
        file.write("[sandbox_workspace_write]\nexclude_slash_tmp = true\n")
    await collect(request)
    made = [path.exists() for path in (request.cwd / "here", home / ".npm/cached", home / "stray")]
    assert made == [True, True, False]


async def test_codex_level_is_clamped_to_the_models_own_ladder(ask, server):
    server.steps += [Say("Done.")]
    await collect(ask("codex", model="gpt-5.5", level="max"))
    assert server.requests[0]["reasoning"]["effort"] == "xhigh"


def needing_a_key(engine, home, url):
    """Replace the settings with ones that hold no login. Returns the environment that would give one."""
    if engine == "claude_code":
        (home / ".claude/settings.json").write_text(json.dumps({"env": {"ANTHROPIC_BASE_URL": url}}))
        return {"ANTHROPIC_API_KEY": "sk-dummy"}
    with open(home / ".codex/config.toml", "a") as file:
        file.write('env_key = "OPENAI_API_KEY"\n')
    return {"OPENAI_API_KEY": "sk-dummy"}


@pytest.mark.parametrize("engine", ["claude_code", "codex"])
async def test_a_key_reaches_the_server_only_with_api_billing(ask, server, home, engine):
    server.steps += [Say("Paid.")]
    request = ask(engine)
    request = replace(request, executor=request.executor.with_env(needing_a_key(engine, home, server.url)))
    failure = (await collect(request)).end
    assert failure.kind == "login"
    assert "`billing: api`" in failure.message
    assert server.requests == []

    paying = replace(request, target=replace(request.target, billing="api"))
    assert (await collect(paying)).end == Answer("Paid.")
    assert "sk-dummy" in json.dumps(server.headers[0])


@pytest.mark.parametrize(
    ("engine", "settings", "set_up"),
    [
        ("pi", ".pi/agent/models.json", True),
        ("claude_code", ".claude/settings.json", True),
        ("codex", ".codex/config.toml", None),
    ],
)
async def test_probe(ask, server, home, engine, settings, set_up):
    request = ask(engine, env={"CODEX_API_KEY": "dummy"})
    assert await probe(request.target, request.env) == Status(True, set_up, "")
    (home / settings).unlink()
    status = await probe(EngineChoice(engine), request.env)
    assert (status.installed, status.logged_in) == (True, False)
    assert "login" in status.fix
    assert ("`billing: api`" in status.fix) == (engine == "codex")
    assert (await probe(EngineChoice("codex", billing="api"), request.env)).logged_in
    assert server.requests == []


async def test_pi_models_are_those_with_credentials(ask):
    env = ask("pi").env
    assert [model.name for model in await models("pi", env)] == ["mock/mock-1"]
    assert (await probe(EngineChoice("pi", "anthropic/claude-x"), env)).logged_in is False


@pytest.mark.parametrize(("engine", "model"), [*MODELS.items(), ("codex", CODE_MODE)])
async def test_one_process_streams_is_steered_calls_mcp_and_is_cancelled(ask, server, engine, model):
    waiting = "echo begun; until [ -e go ]; do echo waiting; sleep 0.2; done; exit 3"
    server.steps += [shell(waiting, model), mcp_call("mirror", "echo", {"words": "drawer"}, engine, model)]
    # In code mode, a steer has codex leave a script or drop an answer, so it comes in a step of its own.
    server.steps += [shell("while true; do echo held; sleep 0.2; done", model)] * (model == CODE_MODE)
    server.steps += [Say("As you say."), shell("sleep 60", model), Say("Back.")]
    request, seen = replace(ask(engine, model=model), mcp=[McpServer("mirror", ECHO)]), Stream()
    is_steered = False
    async with ENGINES[engine].open(request) as session:
        async for event in session.prompt("TASK @someone"):
            seen.append(event)
            if isinstance(event, ToolOutput) and len(seen.of(ToolOutput)) == 1:
                if model != CODE_MODE:
                    session.steer("USE-TABS")
                asyncio.get_running_loop().call_later(0.5, (request.cwd / "go").touch)
            if isinstance(event, ToolOutput) and len(seen.of(ToolStart)) == 3 and not is_steered:
                session.steer("USE-TABS")
                is_steered = True
        assert seen.end == Answer("As you say.") and seen.of(Steered) == [Steered("USE-TABS")]
        assert "USE-TABS" in json.dumps(server.requests[-1]) and "reward" in json.dumps(server.requests[2])
        assert "".join(piece.delta for piece in seen.of(Text)) == "As you say."
        assert (seen.of(ToolStart)[0].kind, seen.of(ToolStart)[0].target) == ("command", waiting)
        assert seen.of(ToolStart)[1].tool == "mcp__mirror__echo"
        assert [end.ok for end in seen.of(ToolEnd)[:2]] == [False, True]
        assert tokens(seen.usage) == server.usage

        async for event in session.prompt("MORE"):
            seen.append(event)
            if isinstance(event, ToolStart):
                if model != CODE_MODE:
                    session.steer("NEVER-READ")
                asyncio.get_running_loop().call_later(0.5, session.cancel)
        assert not isinstance(event, Answer)
        seen += [event async for event in session.prompt("AGAIN")]
    assert seen[-1] == Answer("Back.") and "NEVER-READ" not in json.dumps(server.requests[-1])
    assert len(seen.of(Spawned)) == 1 and tokens(seen.usage) == server.usage


@pytest.mark.parametrize(("engine", "model"), [("claude_code", "sonnet"), ("codex", CODE_MODE)])
async def test_a_subagent_is_counted_and_is_a_sign_of_life(ask, server, engine, model):
    if engine == "codex":
        spawn = Call(
            "collaboration.spawn_agent", {"task_name": "sub", "message": "Look", "fork_turns": "none"}
        )
        own = [spawn, Call("collaboration.wait_agent", {}), Say("Done.")]
    else:
        own = [
            Call("Agent", {"description": "sub", "prompt": "Look", "run_in_background": False}),
            Say("Done."),
        ]
    helpers = [*[shell("sleep 2", model)] * 4, Say("Looked.")]
    server.otherwise = lambda request: (own if "MAIN-TASK" in json.dumps(request) else helpers).pop(0)
    request = replace(ask(engine, model=model, prompt="MAIN-TASK"), timeouts=Timeouts(silent=8))
    stream = await collect(request)
    assert stream.end == Answer("Done.") and not helpers and tokens(stream.usage) == server.usage
    assert (
        len(stream.of(Spend)) >= 7 and [start.target for start in stream.of(ToolStart)].count("sleep 2") == 4
    )


async def test_a_key_does_not_replace_the_login_that_codex_has_stored(ask, server, home):
    server.steps += [Say("Paid.")]
    request = ask("codex", env={"OPENAI_API_KEY": "sk-paid"}, billing="api")
    with open(home / ".codex/config.toml", "a") as file:
        file.write("requires_openai_auth = true\n")
    (login := home / ".codex/auth.json").write_text(stored := '{"OPENAI_API_KEY": "sk-stored"}')
    assert (await collect(request)).end == Answer("Paid.")
    assert server.headers[0]["authorization"] == "Bearer sk-paid" and login.read_text() == stored


@pytest.mark.parametrize("engine", ["claude_code", "codex"])
async def test_an_engine_is_held_to_the_reports_schema(ask, server, engine):
    finding = {"severity": "nit", "file": "a.py", "line": "1", "problem": "long"}
    report = {"status": "success", "summary": "", "artifacts": [], "notes_for_next_agent": ""}
    report |= {"approved": True, "findings": [finding]}
    server.steps.append(Say(json.dumps(report)))
    stream = await collect(replace(ask(engine), schema=schema(ReviewOutput)))
    assert "notes_for_next_agent" in json.dumps(server.requests[0])
    assert parse(stream.end.text, ReviewOutput).accepts
