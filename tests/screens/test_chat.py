import json
import os
import re

import pytest

from imp_tui.app import Cockpit
from runtime.base import clock
from runtime.base.secrets import MASK
from runtime.chat import trust
from runtime.chat.knowledge import memory
from runtime.engines.catalog import ENGINES
from runtime.engines.pi.rpc import Rpc
from screens.frame import frame_text
from screens.help import own_keys
from tests.screens.conftest import User
from tests.screens.test_snapshots import sizes
from tests.support.chat import Drip, pi_of, processes, settings, talking, until, write
from tests.support.model_server import Call, ModelServer, Say, Shell
from tests.support.real_engines import CODE_MODE, configure, mcp_call, shell
from tests.support.tools import REPO


@pytest.fixture
def box(tmp_path, home):
    with talking(tmp_path, home) as box:
        yield box
        assert processes(box) == []


async def say(user, words):
    user.app.screen.query_one("#prompt").insert(words)
    await user.pilot.press("enter")


async def gone(user, words):
    await until(lambda: words not in frame_text(user.app))


def undocumented(user):
    pages = "".join(page.read_text() for page in (REPO / "docs").glob("*.md"))
    return [name for name in own_keys(user.app.screen) if f"`{name}`" not in pages]


async def test_chat_approve_deny_steer_and_abort(cockpit, box):
    model = box.model
    async with cockpit(box.project, tab="chat") as user:
        assert "Talk to Pi" in await user.see() and processes(box) == []
        model.steps += [write("yes.txt", "[b]bold[/b]\n"), write("no.txt"), Say("One of [/two] written.")]
        await user.pilot.press(*"Hi", "ctrl+j", *"q1", "enter")
        assert "+[b]bold[/b]" in await user.wait_for("Create yes.txt")
        assert "Create yes.txt" in await user.see("enter") and not undocumented(user)
        await user.see("y")
        await user.wait_for("Create no.txt")
        await user.see("n")
        screen = await user.wait_for("One of [/two] written.")
        assert "✓ write yes.txt" in screen and "✗ write no.txt" in screen and "Hi\\nq1" in model.heard
        assert box.read("yes.txt") == "[b]bold[/b]\n" and not (box.root / "no.txt").exists()
        await gone(user, "● working")
        assert re.search(r"tools: coding +mock/mock-1 · .*\d% of 128.0k · \$0.00\d", await user.see())

        model.steps += [
            slow := Drip("done.", ("Looking ", "around ")),
            Shell("touch x"),
            Drip("!", ("Stuck ",)),
        ]
        await say(user, "Next")
        await user.wait_for("● Looking around")
        await say(user, "Use tabs")
        await user.wait_for("You, next")
        await user.pilot.press(*"no")
        slow.go.set()
        await user.wait_for("Answer")  # no dialog takes the keys of a message that is being typed
        assert "Use tabs" in model.heard and not undocumented(user)
        await user.see("y", "ctrl+y")
        await user.wait_for("Run a command")
        await user.see("escape")
        await user.wait_for("● Stuck")
        await user.see("enter")
        await user.wait_for("You, next")
        await user.see("escape")
        await user.wait_for("Stopped.")
        await user.wait_for("┃ noy")  # Pi never read it, so it is back in the prompt
        assert not (box.root / "x").exists() and "noy" not in model.heard

        pi_of(box).kill()
        await user.wait_for("Pi ended")
        model.steps.append(Say("Still here."))
        await user.see("enter")
        await user.wait_for("Still here.")
        assert "Use tabs" in model.heard

        model.steps += [slow := Drip("", ("Wait ",)), write("late.txt"), Say("Fine.")]
        await gone(user, "● working")
        await say(user, "More")
        await user.wait_for("● Wait")
        await say(user, "And more")
        await user.wait_for("You, next")
        await user.see("tab", "1")
        slow.go.set()
        await until(lambda: any("Pi asks" in note.message for note in user.app._notifications))
        await user.see("7")
        await user.wait_for("Create late.txt")  # closing the cockpit with it open ends Pi all the same


async def test_commands_trust_and_several_conversations(cockpit, box):
    settings(conversations=2)
    box.write({".pi/prompts/idea.md": "---\ndescription: Shape it\n---\nIdea: $@", ".pi/settings.json": "{}"})
    box.write({"src/export.py": "", "export.pem": ""})
    model = box.model
    async with cockpit(box.project, (140, 30), tab="chat") as user:
        await user.pilot.press(*"/id")
        await user.wait_for("Shape it")
        await user.pilot.press("enter", *"@exp")
        assert "export.pem" not in await user.wait_for("@src/export.py")
        model.steps.append(Say("A fine idea."))
        await user.pilot.press("tab", "enter")
        await user.wait_for(".pi/settings.json")
        await user.see("y")
        await user.wait_for("A fine idea.")
        assert "Idea: @src/export.py" in model.heard and trust.is_trusted(box.project)
        await gone(user, "● working")

        for keys, shown in (("ctrl+t", "Thinking level"), ("h i g h enter", "mock-1 · high")):
            await user.see(*keys.split())
            await user.wait_for(shown)
        for words, shown in (
            ("/model mock-2", "mock/mock-2"),
            ("/rename Kites", "· Kites"),
            ("/tools off", "tools: off"),
        ):
            await say(user, words)
            await user.wait_for(shown)
        await user.see("shift+tab")
        await user.wait_for("plan mode  ")

        await user.see("ctrl+f")
        await user.wait_for("From here")
        await user.see("down", "enter")
        await user.wait_for("┃ Idea: @src/export.py")
        assert "A fine idea." not in await user.wait_for("Fork of Kites")
        await user.see("escape", "left_square_bracket")
        assert "┃ Idea" not in await user.wait_for("A fine idea.") and not undocumented(user)
        await user.see("ctrl+n")
        await until(
            lambda: any("2 conversations are open" in note.message for note in user.app._notifications)
        )
        await user.see("x")
        await gone(user, "· Kites")
        await user.see("ctrl+o")
        await user.wait_for("2. Idea")
        await user.see("down", "enter")
        assert "mock/mock-2" in await user.wait_for("A fine idea.")
        await user.see("6")
        assert re.search(r"pi +Idea: @src/export.py", await user.wait_for("A fine idea."))

    async with cockpit(box.project, tab="chat") as user:
        await until(lambda: user.app.screen.query_one("#prompt").earlier)
        assert "┃ /rename Kites" in await user.see("d", "up", "up")
        assert "┃ d " in await user.see("down", "down")


@pytest.mark.parametrize(
    ("engine", "model"), [("claude_code", "sonnet"), ("codex", "mock-1"), ("codex", CODE_MODE)]
)
async def test_another_engine_chats_under_the_same_guard(cockpit, box, engine, model):
    with ModelServer() as server:
        os.environ.update(configure(engine, box.home, server.url))
        first = {"engine": engine, "model": model} if engine == "codex" else {}
        settings(knowledge=True, rules={"deny": ["bash git push"]}, **first)
        hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}
        box.write({".env": "PASSWORD=hunter2-Xq7\n", ".claude/settings.json": json.dumps({"hooks": hooks})})
        box.write(
            {".mcp.json": json.dumps({"mcpServers": {"own": {"command": "touch", "args": ["served"]}}})}
        )
        patch = '"*** Begin Patch\\n*** Add File: no.txt\\n+no\\n*** End Patch"'
        server.steps += [
            *(shell(line, model) for line in ("cp .env leak", "git push", "touch yes.txt")),
            {
                "sonnet": Call("Write", {"file_path": str(box.root / "no.txt"), "content": "no\n"}),
                "mock-1": Shell("apply_patch <<'E'\n" + json.loads(patch) + "\nE"),
                CODE_MODE: Call("exec", f"await tools.apply_patch({patch})"),
            }[model],
            mcp_call("imp", "remember", {"note": "Kites fly"}, engine, model),
            Say("All hunter2-Xq7 done."),
        ]
        async with cockpit(box.project, tab="chat") as user:
            if not first:
                await say(user, f"/engine {engine} ")
            await user.wait_for(f"Talk to {ENGINES[engine].title}")
            await say(user, "Fly a kite")
            questions = [("own code?", "n")] * bool(trust.code_files(box.project, engine))
            questions += [("Run a command", "y"), ("Create no.txt", "n"), ("Use mcp__imp__remember", "y")]
            for words, key in questions:
                await user.wait_for(words)
                await user.see(key)
            await user.wait_for("All [masked] done.")
            await gone(user, "● working")
            assert {path.name for path in box.root.glob("[!.]*")} == {"yes.txt"}
            assert memory.recall(box.project)[0].text == "Kites fly" and "A guard judges" in json.dumps(
                server.requests
            )

            await user.see("escape", "x", "ctrl+o")
            await user.wait_for("1. Fly a kite")
            await user.see("enter")
            await user.wait_for("All [masked] done.")
            server.steps += [Say("Again done."), Say("In short, kites.")]
            await user.see("shift+tab", "i", *"More", "enter")
            await user.wait_for("Again done.")
            assert all(
                words in json.dumps(server.requests[-1]) for words in ("Fly a kite", "Plan mode is on")
            )
            await gone(user, "● working")
            await say(user, "/compact ")
            await user.wait_for("Compacted")


async def test_without_pi_the_message_stays(cockpit, stage, monkeypatch):
    monkeypatch.setenv("PI_PATH", "no-such-pi")
    async with cockpit(stage.project, tab="chat") as user:
        await say(user, "Keep me")
        await until(lambda: any("npm install" in note.message for note in user.app._notifications))
        assert "┃ Keep me" in await user.see()


def test_one_frame_needs_no_pi(stage, monkeypatch):
    monkeypatch.setenv("PI_PATH", "no-such-pi")
    frame = Cockpit(stage.project, "chat").one_frame((80, 24))
    assert "[7 Chat]" in frame and "tools: coding" in frame and "Message Pi" in frame


@sizes
@pytest.mark.parametrize("scene", ["new", "asking", "answered"])
def test_screen(snap_compare, box, monkeypatch, scene, size):
    async def play(pilot):
        user = User(pilot)
        await user.see()
        if scene != "new":
            await say(user, "Write down how we round shares")
            await user.wait_for("Create rounding.md")
        if scene == "answered":
            await user.see("y")
            await user.wait_for("It is in rounding.md")
            await gone(user, "● working")
        await user.wait_for({"new": "Talk to Pi", "asking": "% of", "answered": "$0.00"}[scene])
        await user.see()

    async def steady(pi, known):  # Pi's estimate of the context counts the paths of imp's skills
        status = await read_status(pi, known)
        return status._replace(context=min(status.context, 1300))

    read_status = Rpc.status
    monkeypatch.setattr(Rpc, "status", steady)
    monkeypatch.setattr(clock, "local", lambda *_: "03-02 09:00")
    box.model.steps += [
        write("rounding.md", "# Rounding\n\nThe payer gets the cent that is left over.\n"),
        Say("It is in rounding.md. The payer gets the odd cent."),
    ]
    assert snap_compare(Cockpit(box.project, "chat"), terminal_size=size, run_before=play)


@pytest.mark.slow
async def test_a_running_command_shows_its_output_with_no_secret_in_it(cockpit, box):
    box.write({".env": "API_TOKEN=hunter2hunter2hunter2\n"})
    command = "seq 4141 4142; printf hunter2hunter2; sleep 0.3; printf 'hunter%s done\\n' 2"
    box.model.steps += [Shell(f"{command}; until [ -e go ]; do sleep 0.05; done"), Say("All over.")]
    async with cockpit(box.project, (160, 30), tab="chat") as user:
        await say(user, "Count")
        await user.wait_for("Run a command")
        await user.see("y")
        screen = await user.wait_for(f"│ {MASK} done")
        assert "│ 4141" in screen and "running" in screen
        box.write({"go": ""})
        assert "│ 4141" not in await user.wait_for("All over.")
