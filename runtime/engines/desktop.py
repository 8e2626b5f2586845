"""Which tool calls would drive the user's own desktop: its keyboard, pointer, windows or screen."""

import os
import re
from collections.abc import Iterator, Mapping

from runtime.base import shell

CONSENT = "IMP_DESKTOP"  # in the environment of the session, which no command of an agent can change
PROGRAMS = (
    *("xdotool", "ydotool", "dotool", "wtype", "xte", "wmctrl", "cliclick", "peekaboo"),
    *("screencapture", "scrot", "maim", "grim", "gnome-screenshot", "spectacle", "flameshot", "xwd"),
    "osascript",
)
SERVERS = ("computer-use", "computer_use")  # by MCP
TOOLS = rf"mcp__(?:{'|'.join(SERVERS)})__.*"

_INTERPRETER = re.compile(r"(?i)(?:python[\d.]*|node|bun|deno|powershell|pwsh)(?:\.exe)?")
_LIBRARY = re.compile(
    r"""(?:import|from|require\()\s*["']?(?:pyautogui|pynput|robotjs|@nut-tree)\b|SendKeys|CopyFromScreen"""
)
_RUNNERS = {"npx": 0, "uvx": 0, "xargs": 0, "setsid": 0, "uv": 1, "poetry": 1, "pnpm": 1}  # words to skip
_DEEPEST = 4


def refusal(tool: str, command: str, env: Mapping[str, str]) -> str:
    """Empty if there is no objection. Only the text is read, so a script file can still get past."""
    found = tool if re.fullmatch(TOOLS, tool) else next(_drivers(command), "")
    if not found or is_allowed(env):
        return ""
    return (
        f"imp keeps agents off the user's desktop, and `{found}` would act on their real screen, keyboard or "
        "windows. Do not look for another way. Try a web page in a headless browser, and a desktop program "
        f"under `xvfb-run`. If the user wants this, they can start the session with {CONSENT}=1."
    )


def is_allowed(env: Mapping[str, str]) -> bool:
    return env.get(CONSENT) == "1"


def _drivers(script: str, depth: int = 0) -> Iterator[str]:
    if not (any(name in script for name in PROGRAMS) or _LIBRARY.search(script)):
        return  # most commands, which then need no parser
    parsed = shell.parse(script)
    guessed = [] if parsed.is_exact else shell.loose_commands(script, through_quotes=False)
    for command in (*shell.every_command(parsed.pipelines), *guessed):
        program = _program(command.argv)
        if program in PROGRAMS:
            yield program
        elif (inner := command.inline_script) and depth < _DEEPEST:
            yield from _drivers(inner.text, depth + 1)
        elif _INTERPRETER.fullmatch(program):
            is_fed = any(each.operator.startswith("<<") for each in command.redirects)
            code = script[command.start : None if is_fed else command.end]
            yield from (found[0] for found in _LIBRARY.finditer(code))


def _program(argv: list[str]) -> str:
    """The one that a runner such as `npx` or `uv run` starts."""
    names = [os.path.basename(word) for word in argv if not word.startswith("-")]
    while names and names[0] in _RUNNERS and (not _RUNNERS[names[0]] or names[1:2] in (["run"], ["exec"])):
        del names[: 1 + _RUNNERS[names[0]]]
    return "".join(names[:1])
