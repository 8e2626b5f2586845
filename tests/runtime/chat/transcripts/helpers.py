"""Writing Pi sessions by hand, and reading any session back the way the Sessions tab does."""

import json
import os
from contextlib import closing

from runtime.base import clock
from runtime.base.secrets import Masker
from runtime.chat.transcripts.library import Library
from runtime.chat.transcripts.reading import Query, Reading

START = clock.epoch("2026-03-02T08:00:00.000Z")
KEY = "sk-" + "a1B2" * 8
USAGE = {"input": 900, "output": 150, "cacheRead": 4000, "cacheWrite": 0, "totalTokens": 5050}


class PiFile:
    """A session in `home`, for the folder `cwd`. Each row is 5 seconds after the last."""

    def __init__(self, home, cwd, name="0199aa01", start=START):
        slug = str(cwd).lstrip("/").replace("/", "-")
        self.path = home / ".pi/agent/sessions" / f"--{slug}--" / f"2026-03-02_{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.now, self.leaf, self._rows = start, None, 0
        self.append({"type": "session", "version": 3, "id": name, "cwd": str(cwd)})

    def append(self, row):
        self.now += 5
        with self.path.open("a") as file:
            file.write(json.dumps({**row, "timestamp": clock.stamp(self.now)}) + "\n")
        os.utime(self.path, (self.now, self.now))
        return self

    def add(self, kind, **fields):
        self._rows += 1
        parent, self.leaf = self.leaf, f"{self._rows:08x}"
        return self.append({"type": kind, "id": self.leaf, "parentId": parent, **fields})

    def user(self, words):
        return self.add("message", message={"role": "user", "content": words})

    def reply(self, *blocks):
        return self.add("message", message=assistant(*blocks))

    def result(self, call, words, failed=False, **more):
        return self.add("message", message=result(call, words, failed, **more))

    def tool(self, name, arguments, words, failed=False):
        call = f"call_{self._rows}"
        return self.reply(tool_call(call, name, **arguments)).result(call, words, failed)


def assistant(*blocks, **more):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    usage = {**USAGE, "cost": {"total": 0.006}}
    return {"role": "assistant", "content": content, "model": "gpt-5.6", "usage": usage, **more}


def result(call, words, failed=False, **more):
    content = [{"type": "text", "text": words}]
    return {"role": "toolResult", "toolCallId": call, "content": content, "isError": failed, **more}


def tool_call(call, name, **arguments):
    return {"type": "toolCall", "id": call, "name": name, "arguments": arguments}


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def library(project, home, **env):
    return Library(project, Masker(project.root, {}), {"HOME": str(home), **env})


def unhurried():
    return lambda: False


def look(session, **query):
    with closing(Reading(session, Masker(session.path, {}))) as reading:
        return reading.step(session, Query(**query), unhurried)


def told(viewport):
    """The page in short: `kind: text`, and for a tool `name target → result`."""
    return [
        f"{entry.title} {entry.target} {'✗' if entry.failed else '→'} {entry.result and entry.result.strip()}"
        if entry.kind == "tool"
        else f"{entry.kind}: {entry.text}"
        for _, entry in sorted(viewport.page.entries.items())
    ]
