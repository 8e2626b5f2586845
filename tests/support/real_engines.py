"""Pointing the real pi, claude and codex at a `ModelServer`, and at nothing else.

with loopback_only(), ModelServer(steps) as server:
    env = configure("claude_code", home, server.url)
"""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.model_server import Call, Shell
from tests.support.tools import PATH, need

MODELS = {"pi": "mock/mock-1", "claude_code": "sonnet", "codex": "mock-1"}
PROGRAMS = {"pi": "pi", "claude_code": "claude", "codex": "codex"}

CODE_MODE = "gpt-6.2-sol"  # with this real name, codex offers one tool, which runs a script
ECHO = (sys.executable, "-IS", str(Path(__file__).with_name("mcp_echo.py")))

CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def script(tool, arguments):
    return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


def shell(command, model):
    return script("exec_command", {"cmd": command}) if model == CODE_MODE else Shell(command)


def mcp_call(server, tool, arguments, engine, model=""):
    if model == CODE_MODE:
        return script(f"mcp__{server}__{tool}", arguments)
    return Call(f"mcp__{server}{'.' if engine == 'codex' else '__'}{tool}", arguments)


@contextmanager
def loopback_only():
    """Move this thread, and the threads and programs it starts, to a network that has only 127.0.0.1.

    Start the server inside the block. Yields False where the machine allows no such network (it takes
    root on Linux); the settings from `configure` then keep the engines offline on their own.
    """
    if sys.platform != "linux":
        yield False
        return
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        # Entering the network we are already in proves that there is a way back.
        if libc.setns(outside.fileno(), CLONE_NEWNET) or libc.unshare(CLONE_NEWNET):
            yield False
            return
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            yield True
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())


def configure(engine, home, url, retries=False):
    """Write the engine's settings into `home` and return the whole environment to start it with.

    The environments of several engines that share a home can be merged.
    """
    need(PROGRAMS[engine])
    for name, text in SETTINGS[engine](url, retries).items():
        path = Path(home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return offline(home, url)


def offline(home, url):
    """An environment with no login. Whatever is bound for another host goes to `url`, which refuses it."""
    temporary = Path(home, "tmp")  # codex sets up no helper programs in a home under TMPDIR
    temporary.mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "PATH": PATH,
        "TMPDIR": str(temporary),
        "PI_OFFLINE": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1,localhost",
    }


def pi_settings(url, retries):
    prices = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": [{"id": "mock-1", "reasoning": True, "cost": prices}],
    }
    return {
        ".pi/agent/models.json": json.dumps({"providers": {"mock": provider}}),
        ".pi/agent/settings.json": json.dumps({"retry": {"enabled": retries, "baseDelayMs": 100}}),
    }


def claude_settings(url, retries):
    # In the settings file, the token is the user's own set-up and survives subscription billing.
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "dummy"}
    if not retries:
        env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    return {".claude/settings.json": json.dumps({"env": env})}


def codex_settings(url, retries):
    lines = [
        'model_provider = "mock"',
        "analytics.enabled = false",
        "features.plugins = false",  # or it fetches their catalogue
        "[model_providers.mock]",
        'name = "mock"',
        f'base_url = "{url}/v1"',
        'wire_api = "responses"',
        *([] if retries else ["request_max_retries = 0", "stream_max_retries = 0"]),
    ]
    return {".codex/config.toml": "\n".join(lines) + "\n"}


SETTINGS = {"pi": pi_settings, "claude_code": claude_settings, "codex": codex_settings}
