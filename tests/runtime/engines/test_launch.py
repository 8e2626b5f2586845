"""How each engine is found and started."""

import json
import re
from pathlib import Path

import pytest

from runtime.engines.catalog import ENGINES, clamp, install_hint, locate
from runtime.engines.events import Answer, EngineChoice, SessionStarted
from runtime.engines.login import Status, probe
from tests.runtime.engines.harness import Fake, good

NATIVE = ["pi", "claude_code", "codex", "cursor", "grok"]

KEYS = {
    "claude_code": "ANTHROPIC_API_KEY",
    "codex": "CODEX_API_KEY",
    "cursor": "CURSOR_API_KEY",
    "grok": "XAI_API_KEY",
}


@pytest.mark.parametrize("engine", [*NATIVE, "command"])
async def test_huge_texts_arrive_whole_and_never_on_argv(tmp_path, engine):
    system, prompt = "ROLE é " * 40_000, "-x TASK " * 200_000
    fake = Fake(tmp_path, engine, good(engine))
    assert (await fake.send(system=system, prompt=prompt)).end == Answer("Done.")
    args = " ".join(fake.call["args"])
    files = [path for path in (tmp_path / "private").glob("*") if str(path) in args]
    given = fake.call["stdin"].replace("\\u00e9", "é") + "".join(path.read_text() for path in files)
    assert (given.count(system), given.count(prompt)) == (1, 1)
    assert "TASK" not in args
    assert all(path.stat().st_mode & 0o077 == 0 for path in files)


async def test_a_command_gets_its_arguments_then_system_text_and_prompt(tmp_path):
    fake = Fake(tmp_path, "command", ["one", "", "two"], "print('aside', file=sys.stderr)")
    assert (await fake.send()).end == Answer("one\n\ntwo")
    assert (fake.call["args"], fake.call["stdin"]) == (["--yes"], "ROLE\n\nTASK")


@pytest.mark.parametrize("engine", NATIVE)
async def test_model_and_level_are_passed_only_when_set(tmp_path, engine):
    fake = Fake(tmp_path, engine, good(engine))
    await fake.send()
    plain = fake.call
    await fake.send(model="m-1", level="high")
    told = [" ".join([*call["args"], call["stdin"]]) for call in (plain, fake.call)]
    assert [("m-1" in words, bool(re.search(r'[ "]high', words))) for words in told] == [
        (False, False),
        (True, engine != "cursor"),
    ]


async def test_pi_gets_its_tools_extensions_and_a_fresh_session_file_each_time(tmp_path):
    fake = Fake(tmp_path, "pi", good("pi"))
    [first] = (await fake.send()).of(SessionStarted)
    [second] = (await fake.send(tools=["read", "ls"], extensions=["guard.ts"])).of(SessionStarted)
    assert first != second
    assert Path(second.id).parent == tmp_path / "private"
    assert [fake.argument(flag) for flag in ("--session", "--tools", "-e")] == [
        second.id,
        "read,ls",
        "guard.ts",
    ]


async def test_a_pi_session_from_another_folder_is_not_resumed(tmp_path):
    file = tmp_path / "old.jsonl"
    file.write_text(json.dumps({"type": "session", "cwd": str(tmp_path / "other")}) + "\n")
    [failure] = await Fake(tmp_path, "pi", good("pi")).send(session=str(file))
    assert failure.kind == "crash"
    assert "began in" in failure.message


async def test_codex_keeps_its_sandbox_unless_the_user_has_turned_it_off(tmp_path):
    fake = Fake(tmp_path, "codex", good("codex"))
    await fake.send()
    assert '"sandbox": "workspace-write"' in fake.call["stdin"]
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/config.toml").write_text('sandbox_mode = "danger-full-access"')
    await fake.send()
    assert '"sandbox": "danger-full-access"' in fake.call["stdin"]


@pytest.mark.parametrize("engine", [*NATIVE, "command"])
async def test_keys_pass_only_with_api_billing(tmp_path, engine):
    fake = Fake(tmp_path, engine, good(engine))
    env = dict.fromkeys([*KEYS.values(), "CLAUDE_CODE_OAUTH_TOKEN"], "dummy")
    await fake.send(env=env)
    assert env.keys() & fake.call["env"].keys() == (
        {"CLAUDE_CODE_OAUTH_TOKEN"} if engine in KEYS else env.keys()
    )
    await fake.send(env=env, billing="api")
    assert env.keys() <= fake.call["env"].keys()


@pytest.mark.parametrize("engine", KEYS)
async def test_a_withheld_key_is_named_when_the_engine_is_logged_out(tmp_path, engine):
    fake = Fake(tmp_path, engine, then="sys.exit('Not logged in')")
    message = (await fake.send(env={KEYS[engine]: "sk-dummy"})).end.message
    assert "`billing: api`" in message
    assert KEYS[engine] in message
    assert "sk-dummy" not in message
    assert "billing" not in (await fake.send()).end.message


@pytest.mark.parametrize("engine", [*NATIVE, "command"])
async def test_a_missing_program(tmp_path, engine):
    fake = Fake(tmp_path, engine)
    request = fake.request(env={"PATH": str(tmp_path)})
    [failure] = await fake.send(env=request.env)
    assert failure.kind == "missing"
    assert fake.path.name in failure.message
    assert await probe(request.target, request.env) == Status(False, None, install_hint(engine))


async def test_an_engine_whose_interpreter_is_missing(tmp_path):
    fake = Fake(tmp_path, "pi")
    fake.path.write_text("#!/usr/bin/env no-such-node\n")
    failure = (await fake.send()).end
    assert failure.kind == "missing"
    assert "no-such-node" in failure.message


async def test_what_cannot_be_started_is_a_crash(tmp_path):
    fake = Fake(tmp_path, "pi", good("pi"))
    assert (await fake.send(cwd=tmp_path / "gone")).end.kind == "crash"
    assert (await fake.send(model="a\0b")).end.kind == "crash"


@pytest.mark.parametrize("engine", NATIVE)
def test_an_override_beats_path_even_when_it_is_wrong(tmp_path, engine):
    usual, other = Fake(tmp_path / "a", engine), Fake(tmp_path / "b", engine)
    variable = ENGINES[engine].override
    assert locate(EngineChoice(engine), usual.env) == str(usual.path)
    assert locate(EngineChoice(engine), usual.env | {variable: str(other.path)}) == str(other.path)
    assert locate(EngineChoice(engine), usual.env | {variable: str(tmp_path / "nothing")}) is None


def test_programs_off_path(tmp_path):
    grok, agent = Fake(tmp_path / ".grok", "grok"), Fake(tmp_path, "command")
    env = {"HOME": str(tmp_path), "PATH": str(tmp_path)}
    assert locate(EngineChoice("grok"), env) == str(grok.path)
    assert locate(EngineChoice("command", command=("./bin/agent",)), env, tmp_path) == str(agent.path)
    assert locate(EngineChoice("command"), env) is None


@pytest.mark.parametrize(
    ("engine", "level", "sent"),
    [
        ("pi", "off", "off"),
        ("pi", "ultracode", "max"),
        ("claude_code", "minimal", "low"),
        ("claude_code", "ultra", "max"),
        ("claude_code", "ultracode", "ultracode"),
        ("codex", "ultracode", "ultra"),
        ("grok", "max", "xhigh"),
        ("cursor", "high", ""),
        ("pi", "", ""),
        ("codex", "bogus", ""),
    ],
)
def test_clamp(engine, level, sent):
    assert clamp(engine, level) == sent
