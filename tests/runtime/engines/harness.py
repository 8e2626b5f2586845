"""Stand-in engines, and a way to collect what `send` says."""

import json
import os
import sys
from contextlib import aclosing
from pathlib import Path

from runtime.base.processes.executor import Executor
from runtime.engines.catalog import ENGINES
from runtime.engines.events import Answer, EngineChoice, EngineFailure, Request, Spend, Usage
from tests.support.machine import PROGRAMS
from tests.support.tools import FIXTURES

PREAMBLE = Path(__file__).with_name("live_stand_in.py").read_text()


class Stream(list):
    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]

    @property
    def end(self):
        assert self.of(Answer | EngineFailure) == self[-1:]
        return self[-1]

    @property
    def usage(self):
        return sum((spend.usage for spend in self.of(Spend)), Usage())


async def send(request):
    session = ENGINES[request.target.engine].open(request)
    async with session, aclosing(session.prompt(request.prompt, request.schema)) as events:
        async for event in events:
            yield event


async def collect(request):
    async with aclosing(send(request)) as events:
        return Stream([event async for event in events])


def recording(name):
    lines = (FIXTURES / "engine-streams" / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


class Fake:
    """An executable, under the engine's own name, that prints `events` and then runs the code in `then`."""

    def __init__(self, folder, engine, events=(), then=""):
        self.folder, self.engine = folder, engine
        self.path = folder / "bin" / (PROGRAMS[engine][0] if engine in PROGRAMS else "agent")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(f"#!{sys.executable} -IS\n{PREAMBLE}say(*{list(events)!r})\n{then}\n")
        self.path.chmod(0o755)
        self.env = {"PATH": f"{self.path.parent}{os.pathsep}{os.defpath}", "HOME": str(folder)}

    def request(self, model="", level="", billing="subscription", env=(), **more):
        target = EngineChoice(
            self.engine, model, level, billing, ("agent", "--yes") * (self.engine == "command")
        )
        fields = {"system": "ROLE", "prompt": "TASK", "folder": self.folder / "private"}
        return Request(
            target, executor=Executor(more.pop("cwd", self.folder), self.env | dict(env)), **fields | more
        )

    async def send(self, **options):
        return await collect(self.request(**options))

    @property
    def call(self):
        """The arguments, stdin, environment and pid of the last start."""
        return json.loads(self.path.with_suffix(".call").read_text())

    def argument(self, flag):
        args = self.call["args"]
        return args[args.index(flag) + 1]


def claude_result(text="Done.", **more):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text, **more}


def pi_message(text="", reason="stop", **more):
    content = [{"type": "text", "text": text}] if text else []
    return {
        "type": "message_end",
        "message": {"role": "assistant", "content": content, "stopReason": reason, **more},
    }


def codex_says(method, **params):
    return {"method": method, "params": {"threadId": "t", "turnId": "u", **params}}


def codex_message(text):
    return codex_says("item/completed", item={"id": "m", "type": "agentMessage", "text": text})


def codex_end(status="completed", error=""):
    return codex_says("turn/completed", turn={"status": status, "error": {"message": error}})


def codex_retry(message):
    return codex_says(
        "error", willRetry=True, error={"message": "Reconnecting...", "additionalDetails": message}
    )


def good(engine, text="Done."):
    """The shortest stream that ends in this answer."""
    return {
        "pi": [pi_message(text), {"type": "agent_settled"}],
        "claude_code": [claude_result(text)],
        "codex": [codex_message(text), codex_end()],
        "cursor": [claude_result(text)],
        "grok": [{"type": "text", "data": text}, {"type": "end", "stopReason": "EndTurn"}],
        "command": [text],
    }[engine]
