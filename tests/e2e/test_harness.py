"""The stamped commands, extensions and hooks in the real pi and claude, with the model scripted."""

import json
import subprocess
from dataclasses import dataclass

import pytest

from runtime.base.secrets import Masker
from runtime.chat.transcripts.telemetry import Telemetry
from runtime.config.harness import stamp
from runtime.config.harness.packaged import packaged
from runtime.config.harness.sources import commands, sources
from runtime.project import Project
from tests.support import model_server
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.real_engines import MODELS, configure, loopback_only
from tests.support.tools import need

NAMES = {name for command in commands() for name in command.names}
SKILLS = {name.split("/")[0] for name in sources("skills")}
PI = ["pi", "--approve", "--model", MODELS["pi"]]
CLAUDE = ["claude", "-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits"]


@dataclass(frozen=True)
class Write(Shell):
    """The engine's own tool for writing a file, whose path is `command`."""


def as_write(answer, tool, call):
    """The server scripts only shell calls, so this rewrites one."""

    def rewritten(step, *rest):
        for event in answer(step, *rest):
            text = json.dumps(event)
            if isinstance(step, Write):
                text = text.replace(f'"name": "{tool}"', f'"name": "{call[0]}"')
                text = text.replace(r"\"command\":", rf"\"content\": \"x\", \"{call[1]}\":")
            yield json.loads(text)

    return rewritten


@pytest.fixture
def server(box, monkeypatch):
    """The model of a stamped project."""
    box.write(stamp.files(stamp.FOLDERS) | stamp.scaffold())
    box.write({name: "".join(blocks.values()) for name, blocks in stamp.blocks(stamp.FOLDERS).items()})
    box.write({name: json.dumps(settings) for name, settings in stamp.settings(stamp.FOLDERS).items()})
    box.commit("Stamp")
    for name, *how in (
        ("chat_completion", "bash", ("write", "path")),
        ("anthropic_message", "Bash", ("Write", "file_path")),
    ):
        monkeypatch.setattr(model_server, name, as_write(getattr(model_server, name), *how))
    with loopback_only(), ModelServer() as server:
        box.env |= configure("pi", box.home, server.url) | configure("claude_code", box.home, server.url)
        yield server


def session(box, argv, typed="", warns="", **env):
    argv = [need(argv[0]), *argv[1:]]
    done = subprocess.run(argv, input=typed, cwd=box.root, env=box.env | env, capture_output=True, text=True)
    assert done.returncode == 0 and (warns in done.stderr if warns else not done.stderr), done
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def history(box):
    return Telemetry(Project(box.root), Masker(box.root, {}), {}).commands()[0]


def test_pi_lists_the_commands_and_skills(box, server):
    events = session(box, [*PI, "--mode", "rpc"], '{"type": "get_commands"}\n')
    listed = next(event for event in events if event["type"] == "response")["data"]["commands"]
    assert {each["name"] for each in listed if each["source"] == "prompt"} == NAMES
    assert {each["name"] for each in listed if each["source"] == "skill"} == {f"skill:{n}" for n in SKILLS}


def unstamp(box):
    box.sh("rm -r .pi .claude .agents .cursor")
    box.commit("Do without the harness")


@pytest.mark.parametrize("project", ["stamped", "untrusted", "bare"])
def test_imp_pi_has_each_command_and_skill_once_and_the_projects_own_win(box, server, project):
    if project == "bare":
        unstamp(box)
    box.write({".pi/prompts/note.md": "My own note"})
    trust = "--no-approve" if project == "untrusted" else "--approve"
    argv = ["imp", "pi", trust, "--model", MODELS["pi"], "--mode", "rpc"]
    events = session(box, argv, '{"type": "get_commands"}\n')
    listed = next(event for event in events if event["type"] == "response")["data"]["commands"]
    paths = [(each["name"], each["sourceInfo"]["path"]) for each in listed if each["source"] != "extension"]
    assert sorted(name for name, _ in paths) == sorted({*NAMES, *(f"skill:{name}" for name in SKILLS)})
    own = {name for name, path in paths if path.startswith(str(box.root))}
    assert own == {"stamped": {*dict(paths)}, "untrusted": set(), "bare": {"note"}}[project]


def test_imp_pi_brings_the_guard_and_the_telemetry_too(box, server):
    unstamp(box)
    server.steps += [Write("imp/fia.config.yaml"), Shell("imp note -- kites"), Say("Noted.")]
    session(box, ["imp", "pi", "--model", MODELS["pi"], "--mode", "json", "/note kites"])
    assert "imp protects" in json.dumps(server.requests[-1]) and "kites" in box.read("ai-docs/inbox.md")
    assert [command.line for command in history(box)] == ["/note kites"]


def test_claude_takes_the_packages_harness_as_a_plugin(box, server):
    unstamp(box)
    harness = packaged("claude_code")
    (harness.skills / "tdd/SKILL.md").write_text("Damaged")
    assert (
        packaged("claude_code") == harness and "Damaged" not in (harness.skills / "tdd/SKILL.md").read_text()
    )
    server.steps += [Say("Hello.")]
    events = session(box, [*CLAUDE, "--plugin-dir", str(harness.root)], "Hello")
    init = next(event for event in events if event.get("subtype") == "init")
    assert {*init["slash_commands"]} >= {f"imp:{name}" for name in NAMES | SKILLS}


def test_claude_lists_the_commands_and_runs_a_note_without_asking(box, server):
    server.steps += [Shell("imp note -- 'dark mode'"), Say("Noted.")]
    events = session(box, CLAUDE, "/note dark mode")
    init = next(event for event in events if event.get("subtype") == "init")
    assert {*init["slash_commands"]} >= NAMES and {*init["skills"]} >= SKILLS
    assert {*init["agents"]} >= {name.removesuffix(".md") for name in sources("agents")}
    sent = json.dumps(server.requests[0])
    assert "The note: dark mode" in sent and sent.count("## Project knowledge") == 1
    assert "unblocked task" not in sent  # the other commands cost no context
    assert "— dark mode\n" in box.read("ai-docs/inbox.md")


def test_a_note_in_pi_reaches_the_inbox_and_the_telemetry(box, server):
    box.write({".env": "API_TOKEN=correct-horse-42\n"})
    server.steps += [Shell(r"imp note -- 'it'\''s $5'"), Say("Noted."), Say("Yes.")]
    server.steps += [Shell("exit 3 # correct-horse-42"), Say("Fine.")]
    typed = ["/note it's $5", "Saved?", "/status correct-horse-42"]
    session(box, [*PI, "--mode", "json", *typed])
    assert "The note: it's $5" in json.dumps(server.requests[0])
    assert [note["text"] for note in box.json("status")["inbox"]["notes"]] == ["it's $5"]
    status, note = history(box)
    assert (note.line, note.state, status.line) == ("/note it's $5", "done", "/status [masked]")
    assert [(step.title, step.target) for step in note.steps[:1]] == [("bash", "imp note")]
    assert [step.text for step in note.steps[1:]] == ["Wrote ai-docs/inbox.md"]
    assert [step.failed for step in status.steps] == [True]
    assert note.usage.tokens + status.usage.tokens == server.usage.tokens and note.usage.cost > 0
    assert "horse" not in box.read("imp/data/telemetry/commands.ndjson")
    assert box.read("imp/data/telemetry/live.json") == "null"
    assert box.git("status", "--porcelain") == " M ai-docs/inbox.md"


def test_pi_cannot_write_protected_files(box, server):
    server.steps += [Write("imp/fia.config.yaml"), Shell("rm -r imp"), Write("mine.txt"), Say("Done.")]
    session(box, [*PI, "--mode", "json"], "Tidy up")
    assert box.git("status", "--porcelain") == "?? mine.txt"
    assert json.dumps(server.requests[-1]).count("imp protects") == 2
    assert not history(box)


def test_without_imp_a_session_works_and_is_warned_and_off_the_path_imp_still_guards(box, server, tmp_path):
    for name in ("node", "sh", "bash"):
        (tmp_path / name).symlink_to(need(name))
    bare = {"PATH": str(tmp_path)}
    server.steps += [Write("ai-docs/inbox.md"), Say("Noted.")]
    session(box, [*PI, "--mode", "json"], "/note unmasked", warns="its guard is off", **bare)
    assert box.read("ai-docs/inbox.md") == "x"
    assert [command.line for command in history(box)] == ["/note"]
    server.steps += [Say("Hello.")]
    assert "its guard is off" in json.dumps(session(box, CLAUDE, "Hello", **bare))

    box.imp("init", "--yes", "--harness", "none")
    for argv in ([*PI, "--mode", "json"], [*CLAUDE, "--allowedTools=Bash"]):
        server.steps += [Shell("xdotool version"), Say("Done.")]
        assert "its guard is off" not in json.dumps(session(box, argv, "Look", **bare))
        assert "IMP_DESKTOP" in json.dumps(server.requests[-1]["messages"])


def test_other_sessions_only_read_while_a_run_works_in_place(box, server):
    box.agent(build="pause; echo new > new.txt")
    with box.start("run", "build_test", "Add", "--in-place", "--fda-id", "held") as run:
        try:
            box.paused()
            for argv in ([*PI, "--mode", "json"], [*CLAUDE, "--allowedTools=Bash"]):
                server.steps += [Write(str(box.root / "stray")), Shell("touch stray"), Shell("tail -1 a.txt")]
                server.steps += [Say("Done.")]
                session(box, argv, "/quick stray")
                seen = json.dumps(server.requests[-1]["messages"])
                assert seen.count("The imp run held is working") >= 2 and "line 20" in seen
                assert not (box.root / "stray").exists()
                server.steps += [Shell(f"touch own-{argv[0]}"), Say("Done.")]
                session(box, argv, "/quick own", FIA_FDA_RUN="held")
                assert "The imp run held" not in json.dumps(server.requests[-1])
        finally:
            box.go()
        assert run.wait() == 0, run.stderr.read()
    assert box.landed() == {"new.txt", "own-pi", "own-claude"}
    assert [command.line for command in history(box)] == ["/quick stray"]
