"""The client and the guard, with the real Pi."""

import asyncio
import json
import os
import signal

import pytest

from runtime.base.errors import UsageError
from runtime.chat import trust
from runtime.chat.conversation import Busy
from runtime.chat.conversations import Conversations, Full
from runtime.chat.knowledge import memory
from runtime.config.harness.packaged import packaged
from runtime.config.machine import machine_file
from runtime.engines.pi.rpc import PiError
from tests.support.chat import Drip, pi_of, processes, settings, talking, until, write
from tests.support.model_server import Call, Fail, Say, Shell

SECRET = "hunter2-very-private"
EXTENSION = """
import { writeFileSync } from "node:fs";
export default function (pi) {
  writeFileSync("loaded", "");
  pi.registerCommand("quiz", { handler: async (_, { ui }) => ui.notify(JSON.stringify([
    await ui.select("Colour?", ["red", "blue"]), await ui.confirm("Sure?", "Really"),
    await ui.input("Name?"), await ui.editor("Text", "draft"), await ui.confirm("Late?", "", { timeout: 50 }),
  ])) });
}
"""


@pytest.fixture
def box(tmp_path, home):
    with talking(tmp_path, home) as box:
        yield box
        assert processes(box) == []


@pytest.fixture
async def chats(box):
    async with Conversations(box.project) as chats:
        yield chats


async def turn(chat, message="Go", answers=()):
    """The events of a turn in which these answers are given, and further questions get none."""
    answers, events = list(answers), []
    async with chat.ask(message) as stream:
        async for event in stream:
            events.append(event)
            if event.type == "approval" and answers:
                answer = answers.pop(0)
                assert chat.answer(event.data["id"], answer() if callable(answer) else answer)
    assert not answers, events
    return events


def of(kind, events, key):
    return [event.data[key] for event in events if event.type == kind]


async def test_the_guard_stands_between_the_model_and_its_tools(box, chats, tmp_path):
    settings(rules={"allow": ["bash echo"], "deny": ["bash git push"]})
    box.write({".env": f"PASSWORD={SECRET}\n", "a.txt": "one\n", "../outside.txt": "far away"})
    (box.root / "link").symlink_to(tmp_path)
    chat, model = chats.new(), box.model
    refused = [Call("read", {"path": ".env"}), Call("read", {"path": "link/outside.txt"})]
    model.steps += [
        *refused,
        Shell("echo hi && git push"),
        Call("read", {"path": "@a.txt"}),
        Shell("echo hi"),
    ]
    events = await turn_with(chat, model)
    assert of("tool_end", events, "isError") == [True, True, True, False, False]
    assert not of("approval", events, "id") and SECRET not in model.heard and "far away" not in model.heard
    assert "a secret file" in model.heard and "deny: bash git push" in model.heard

    edit = Call("edit", {"path": "a.txt", "edits": [{"oldText": "one", "newText": "two"}]})
    model.steps += [write("no.txt"), edit, write("b.txt"), write(".pi/extensions/x.js"), write("../out.txt")]
    events = await turn_with(chat, model, [False, "always", False])
    assert of("approval", events, "title") == ["Create no.txt", "Edit a.txt", "Create .pi/extensions/x.js"]
    assert of("approval", events, "detail")[:2] == ["+hello", "-one\n+two"]
    assert (box.read("a.txt"), box.read("b.txt")) == ("two\n", "hello\n")
    assert not any((box.root / name).exists() for name in ("no.txt", ".pi", "../out.txt"))

    def approve_too_late():
        settings(rules={"deny": ["bash touch"]})
        return True

    model.steps.append(Shell("touch late"))
    await turn_with(chat, model, [approve_too_late])
    machine_file().write_text("chat: {rules: {deny: [shell rm]}}")
    model.steps.append(write("broken.txt"))
    assert "chat.rules.deny[0]" in of("tool_end", await turn_with(chat, model), "result")[0]
    assert not (box.root / "late").exists() and not (box.root / "broken.txt").exists()

    settings()
    reading = {"read", "grep", "find", "ls"}
    assert model.tools == reading | {"bash", "edit", "write"}
    for tier, is_planning, tools in (
        ("coding", True, reading),
        ("readonly", False, reading),
        ("off", False, set()),
    ):
        chat.restrict(tier, is_planning)
        model.steps.append(write("c.txt"))
        await turn_with(chat, model)
        assert model.tools == tools and not (box.root / "c.txt").exists()
    assert "Plan mode is on" in json.dumps(model.requests[-5])

    def tighten():
        chat.restrict(is_planning=True)
        return True

    chat.restrict("coding")
    model.steps.append(Shell("touch c.txt"))
    assert "Plan mode is on" in of("tool_end", await turn_with(chat, model, [tighten]), "result")[0]


async def turn_with(chat, model, answers=()):
    model.steps.append(Say("Done."))
    events = await turn(chat, answers=answers)
    assert events[-1].data["ok"], events
    return events


async def test_what_hangs_or_dies_is_ended_and_the_conversation_goes_on(box, chats, monkeypatch):
    settings(answer_seconds=1.5, tool_seconds=1, rules={"allow": ["bash sleep"]})
    chat, model = chats.new(), box.model
    model.steps += [write("a.txt"), Shell("sleep 600")]
    events = await turn(chat, "Remember the walrus")
    assert of("tool_end", events, "result")[0] == "Nobody approved this call."
    assert of("error", events, "message") == [
        "`bash` was stopped after 1.0s. `chat.tool_seconds` sets that limit."
    ]
    assert not events[-1].data["ok"] and not (box.root / "a.txt").exists()
    await until(lambda: "sleep" not in [process.name() for process in processes(box)])

    model.steps.append(Fail(500, "overloaded", times=1))
    assert "overloaded" in of("error", await turn(chat), "message")[0]

    await chat.set_model("mock-2")
    model.steps.append(write("b.txt"))
    events = await turn(chat, answers=[lambda: pi_of(box).kill()])
    assert "code 137" in of("error", events, "message")[0] and not chat.questions
    assert [entry.failed for entry in chat.entries if entry.target == "b.txt"] == [True]

    model.steps.append(stuck := Drip("never", ("Half of ",)))
    await chat.send("Again")
    await until(lambda: chat.entries[-1].text == "Half of ")
    assert "Remember the walrus" in model.heard and model.requests[-1]["model"] == "mock-2"
    with pytest.raises(Busy):
        await turn(chat)
    await chat.send("Not read")
    await until(lambda: chat.entries[-1].title == "You, next")
    monkeypatch.setattr("runtime.engines.send.STOP_SECONDS", 0.2)
    pi_of(box).send_signal(signal.SIGSTOP)
    assert await chat.abort() == ["Not read"]
    assert chat.state == "idle" and processes(box) == []
    stuck.go.set()


async def test_a_project_without_the_harness_has_its_commands_and_may_read_what_they_name(box, chats):
    chat, model, harness = chats.new(), box.model, packaged("pi")
    named = [harness.commands / "absorb.md", harness.agents / "codebase-mapper.md"]
    model.steps += [
        *(Call("read", {"path": str(path)}) for path in named),
        write(str(named[0])),
        Say("Done."),
    ]
    await turn(chat, "/onboarding")
    assert f"as `{named[0]}` says" in model.heard and str(harness.skills / "tdd/SKILL.md") in model.heard
    assert "Read what exists" in model.heard and "name: codebase-mapper" in model.heard
    assert model.heard.count("lies outside the project") == 1 and not box.git("status", "--porcelain")


async def test_code_needs_trust_and_words_do_not(box, chats, home):
    skill = "---\nname: {0}\ndescription: About {0}\n---\nThe {0} way"
    box.write(
        {
            ".pi/extensions/quiz.js": EXTENSION,
            ".pi/settings.json": '{"sessionDir": "leaked"}',
            ".pi/APPEND_SYSTEM.md": "Speak like a librarian.",
            ".pi/prompts/idea.md": "Shape this idea: $1",
            ".agents/skills/tdd/SKILL.md": skill.format("tdd"),
            "AGENTS.md": "Tabs, never spaces.",
            str(home / ".pi/agent/skills/mine/SKILL.md"): skill.format("mine"),
            str(home / "private.md"): "Not for the model",
        }
    )
    (box.root / ".pi/prompts/leak.md").symlink_to(home / "private.md")
    chat, model = chats.new(), box.model
    model.steps += [Call("read", {"path": "~/.pi/agent/skills/mine/SKILL.md"}), Say("Shaped.")]
    await turn(chat, "/idea kites")
    for words in (
        "Shape this idea: kites",
        "librarian",
        "About tdd",
        "Tabs, never",
        "The mine way",
        "A guard judges",
    ):
        assert words in model.heard
    assert not (box.root / "loaded").exists() and not (box.root / "leaked").exists()
    for typo, hint in ("/quiz", "There is no"), ("/leak", "Put a space"), ("/ideas", "Did you mean `idea`"):
        with pytest.raises(UsageError, match=hint):
            await chat.send(typo)
    assert len(model.requests) == 2 and not chat.is_busy and chat.entries[-1].text == "Shaped."

    await chats.set_trust(True)
    events = await turn(chat, "/quiz", ["blue", True, "Ada", "final"])
    assert of("notice", events, "message") == ['["blue",true,"Ada","final",false]']
    assert trust.untrusted(box.project) == []
    box.write({".pi/extensions/quiz.js": EXTENSION + "// changed"})
    assert trust.untrusted(box.project) == [".pi/settings.json", ".pi/extensions/quiz.js"]


async def test_knowledge_secrets_forks_and_the_cap(box, chats, monkeypatch):
    rules = {"deny": ["read ai-docs/prices.md"]}
    settings(knowledge=True, conversations=2, model="mock/mock-1", thinking="low", rules=rules)
    box.write({"ai-docs/prices.md": "A kite costs us two coins.\n"})
    monkeypatch.setenv("IMP_SERVE_TOKEN", "the-token")
    box.write({"ai-docs/kites.md": "# Kites\n\nA kite has a tail.\n", ".env": f"PASSWORD={SECRET}\n"})
    chat, model = chats.new(), box.model
    while "imp: connected" not in str(await turn(chat, "/mcp")):  # a first message waits only 10 s for it
        await asyncio.sleep(0.2)
    answer = Drip(" now.\u2028", ("It is hunter2-", "very-", "private"), thought="Hm")
    answer.go.set()
    model.steps += [Call("mcp__imp__search_knowledge", {"query": "kite"})]
    model.steps += [Call("mcp__imp__remember", {"note": "Kites fly"}), answer]
    events = await turn(chat, "First", [True])
    assert "A kite has a tail" in model.heard and memory.recall(box.project)[0].text == "Kites fly"
    assert "two coins" not in model.heard and "guarded files are left out" in model.heard
    assert "".join(of("text", events, "delta")) == "It is [masked] now.\u2028"
    assert of("thinking", events, "delta") == ["Hm"] and chat.status.thinking == "low"
    assert events[-1].data["tokens"] == model.usage.tokens and chat.status.cost > 0
    assert "IMP_SERVE_TOKEN" not in pi_of(box).environ()

    settings(conversations=2, idle_seconds=1)
    model.steps.append(Say("Two."))
    await turn(chat, "Second")
    *_, last = await chat.fork_points()
    fork, message = await chats.fork(chat, last)
    assert (message, fork.title, fork.entries[-1].text) == ("Second", "Fork of First", "It is [masked] now.")
    assert chat.entries[-1].text == "Two." and await chats.resume(chat.status.session) is chat
    assert {session.id for session in await chats.saved()} == {chat.status.session, fork.status.session}
    with pytest.raises(Full):
        chats.new()
    await chats.close(chat)
    await until(lambda: not processes(box))  # the fork's Pi has been idle
    assert list(chats.open.values()) == [fork]


@pytest.mark.parametrize(
    ("script", "cause"), [(None, "npm install"), ("echo no such flag >&2; exit 3", r"code 3.*\sno such flag")]
)
async def test_a_pi_that_does_not_start_is_named(box, chats, monkeypatch, script, cause):
    monkeypatch.setenv("PI_PATH", str(box.out / "pi"))
    if script:
        (box.out / "pi").write_text(f"#!/bin/sh\n{script}")
        os.chmod(box.out / "pi", 0o755)
    chat = chats.new()
    for _ in range(2):
        with pytest.raises(PiError, match=cause):
            await turn(chat)
    assert (chat.state, chat.entries) == ("idle", [])


async def test_without_a_login_the_message_stays_in_sight(box, chats, home):
    (home / ".pi/agent/models.json").unlink()
    chat = chats.new()
    assert "imp provider add" in of("error", await turn(chat, "Keep me"), "message")[0]
    assert chat.entries[0][:3] == ("user", "Keep me", "You, not sent")
    await until(lambda: not chat.is_awake)
