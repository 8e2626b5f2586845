"""A project in which the real Pi talks to a scripted model, whose answers can come slowly."""

import asyncio
import json
import os
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

from runtime.config.machine import machine_file
from runtime.project import Project
from tests.support.model_server import Call, Handler, ModelServer, Say
from tests.support.project import TESTS_OWN, Sandbox
from tests.support.real_engines import configure, loopback_only


@dataclass(frozen=True)
class Drip(Say):
    """`thought` and `pieces` come first, and `text` once `go` is set."""

    pieces: tuple = ()
    thought: str = ""
    pause: float = 0
    go: threading.Event = field(default_factory=threading.Event)


def write(path, content="hello\n"):
    return Call("write", {"path": path, "content": content})


class DrippingHandler(Handler):
    def reply(self, status, content_type, text):
        step = self.server.owner.taken.step
        if not isinstance(step, Drip):
            return super().reply(status, content_type, text)
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        deltas = [{"reasoning_content": step.thought}] * bool(step.thought)
        with suppress(ConnectionError):  # Pi has aborted
            for delta in deltas + [{"content": piece} for piece in step.pieces]:
                self.wfile.write(
                    f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta}]})}\n\n".encode()
                )
                time.sleep(step.pause)
            step.go.wait(120)
            self.wfile.write(text.encode())


class DrippingServer(ModelServer):
    taken = threading.local()

    def __enter__(self):
        super().__enter__()
        self._http.RequestHandlerClass = DrippingHandler
        return self

    def take(self, request, headers):
        found = super().take(request, headers)
        self.taken.step = found[0]
        return found

    @property
    def heard(self):
        """All the messages of the latest request."""
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    @property
    def tools(self):
        return {tool["function"]["name"] for tool in self.requests[-1].get("tools", ())}


def settings(**chat):
    """`imp mcp` takes a second to start, so only a test that asks for it gets it."""
    machine_file().parent.mkdir(parents=True, exist_ok=True)
    machine_file().write_text(json.dumps({"chat": {"knowledge": False, **chat}}))


@contextmanager
def talking(folder, home):
    """A `Sandbox` with `.model` and `.project`. This process has its environment meanwhile."""
    box, before = Sandbox(folder, home), dict(os.environ)
    with loopback_only(), DrippingServer() as box.model:
        box.env |= configure("pi", home, box.model.url)
        models = home / ".pi/agent/models.json"
        listed = json.loads(models.read_text())
        listed["providers"]["mock"]["models"].append({"id": "mock-2"})
        models.write_text(json.dumps(listed))
        box.project = Project(box.root)
        os.environ.clear()
        os.environ.update(box.env, **{k: before[k] for k in TESTS_OWN & before.keys()})
        try:
            settings()
            yield box
        finally:
            os.environ.clear()
            os.environ.update(before)


def processes(box):
    """The engine, its shepherd and what it started: all that works in the project and knows of the guard."""
    found = psutil.process_iter(["cwd", "environ"])
    return [p for p in found if p.info["cwd"] == str(box.root) and "IMP_CHAT" in (p.info["environ"] or ())]


def pi_of(box):
    (shepherd,) = [process for process in processes(box) if "IMP_SHEPHERD" not in process.info["environ"]]
    return shepherd.children()[0]


async def until(condition):
    async with asyncio.timeout(60):
        while not (found := condition()):
            await asyncio.sleep(0.02)
    return found
