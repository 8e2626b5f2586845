"""The guards are only asked about these commands. None is ever run."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from runtime.base.assets import ASSETS
from runtime.base.processes.executor import Executor
from runtime.chat.guard import Guard
from runtime.config.harness import stamp
from runtime.config.settings import Rules
from runtime.engines import desktop
from runtime.engines.acp.link import Link
from runtime.engines.claude_code.adapter import ClaudeCode
from runtime.engines.events import EngineChoice, Request, ToolStart
from runtime.engines.fields import Json
from runtime.engines.pi.adapter import Pi
from runtime.setup.harness.hooks import answer
from tests.support.tools import need

CLICK, TOOL = "xdotool click 1", "mcp__computer-use__left_click"


@pytest.mark.parametrize(
    "command",
    [
        CLICK,
        "sleep 1 && DISPLAY=:0 /usr/bin/scrot shot.png",
        """osascript -e 'tell application "System Events" to keystroke "q"'""",
        "bash -lc 'cd app; screencapture -x a.png'",
        "echo $(wmctrl -l)",
        "if true; then sudo ydotool type hi; fi",
        "echo 1 | xargs cliclick",
        "uv run python -c 'import pyautogui; pyautogui.click()'",
        "python3 - <<'END'\nfrom pynput import mouse\nEND",
        """node -e 'require("robotjs").mouseClick()'""",
        "powershell.exe -c '[Windows.Forms.SendKeys]::SendWait(1)'",
        "xdotool key a; echo 'unclosed",
    ],
)
def test_driving_the_desktop_is_refused_unless_the_user_has_consented(command):
    assert "off the user's desktop" in desktop.refusal("bash", command, {})
    assert desktop.refusal("bash", f"IMP_DESKTOP=1; {command}", {})
    assert not desktop.refusal("bash", command, {"IMP_DESKTOP": "1"})


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn xdotool src",
        "git commit -m 'Stop calling osascript'",
        "which scrot",
        "cat > note.md <<'END'\nxdotool click 1\nEND",
        "xvfb-run -a xdotool click 1",
        "python3 -m pytest; grep 'import pyautogui' app.py",
        "npx playwright screenshot http://localhost:3000 a.png",
    ],
)
def test_speaking_of_it_is_not(command):
    assert not desktop.refusal("bash", command, {})


def test_the_hooks_and_the_chat_refuse_a_command_and_a_tool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    for event in ({"tool_input": {"command": CLICK}}, {"tool_name": TOOL}):
        for engine in ("pi", "claude", "cursor"):
            assert "user's desktop" in json.dumps(answer(engine, json.dumps(event)))
    assert not answer("claude", json.dumps({"tool_name": "mcp__browser__browser_click"}))
    groups = stamp.settings(["claude_code"])[".claude/settings.json"]["hooks"]["PreToolUse"]
    assert desktop.TOOLS in [group["matcher"] for group in groups]
    guard = Guard(tmp_path, Rules(allow=["bash", "mcp__*"]))
    assert (
        guard.judge("bash", Json({"command": CLICK})).action == guard.judge(TOOL, Json({})).action == "deny"
    )
    assert guard.judge("bash", Json({"command": "echo xdotool"})).action == "allow"


def request(engine, folder, **env):
    return Request(EngineChoice(engine), "", "", Executor(folder, env), folder)


async def test_a_run_in_pi_asks_imp_and_obeys(tmp_path):
    script = """
        const source = `data:text/javascript,${encodeURIComponent(process.argv[1])}`;
        const { default: extension } = await import(source);
        const ui = { input: async (title, placeholder) => JSON.stringify({ id: "1", title, placeholder }) };
        const event = { toolName: "bash", input: { command: process.argv[2] } };
        extension({ on: async (_, ask) => console.log(JSON.stringify(await ask(event, { ui }))) });
    """
    file = ASSETS / "engines/pi-desktop.js"
    argv = [need("node"), "--input-type=module", "-e", script, file.read_text(), CLICK]
    blocked = json.loads(subprocess.check_output(argv))  # with its own question for a reason
    pi, told = Pi(request("pi", tmp_path)), []
    assert str(file) in (await pi.launch("pi")).args
    pi.tell = told.append
    await pi.answer(Json.parse(blocked["reason"]))
    assert blocked["block"] and "user's desktop" in told[0]["value"]


async def test_a_run_in_claude_has_deny_rules_and_one_by_acp_is_refused_when_it_asks(tmp_path):
    args = (await ClaudeCode(request("claude_code", tmp_path)).launch("claude")).args
    denied = args[args.index("--disallowedTools") : args.index("--allowedTools")]
    assert {"Bash(xdotool:*)", "mcp__computer-use"} <= set(denied)
    allowed = await ClaudeCode(request("claude_code", tmp_path, IMP_DESKTOP="1")).launch("claude")
    assert "Bash(xdotool:*)" not in allowed.args
    link = Link(None, SimpleNamespace(call=lambda line: ToolStart("1", "execute", line, {}, "command")), None)
    assert not await link._allows(CLICK) and await link._allows("npm test")
