"""A scripted agent: `actor.py SCRIPT.json [--acp]`. It runs by path and imports no imp.

The script maps phase names, or patterns, to a scene. `build 03` is for that task alone. A scene may have:

say      Markdown to begin with
files    contents by path; None deletes
append   text to add, by path
tick     a brief whose boxes to tick
run      a shell command
report   the agent's report
steered  a scene that follows once the user has steered, which this one waits for; only with --acp
seconds  how long it takes at least

With --acp it speaks that protocol, and shows its work. Without, it is a `command` engine that only reports.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_MODELS = {
    "id": "model",
    "name": "Model",
    "category": "model",
    "type": "select",
    "currentValue": "script",
    "options": [{"value": "script", "name": "script"}],
}


def scene_for(script: str, prompt: str) -> Json:
    task = re.search(r"^# Task (\d+)", prompt, re.MULTILINE)
    cues = [os.environ["FIA_PHASE"], f"{os.environ['FIA_PHASE']} {task[1] if task else ''}"]
    scenes = json.loads(Path(script).read_bytes())
    return next((scenes[name] for name in scenes if any(fnmatch(cue, name) for cue in cues)), {})


def play(scene: Json) -> Iterator[Json]:
    """Do the work, and tell of it in ACP's updates."""
    began, seconds = time.monotonic(), scene.get("seconds", 0)
    for line in scene.get("say", "").splitlines(keepends=True):
        yield _said(line)
        time.sleep(seconds / 10)
    for name, content in scene.get("files", {}).items():
        yield from _edit(name, content)
        time.sleep(seconds / (len(scene["files"]) + 1))
    for name, more in scene.get("append", {}).items():
        yield from _edit(name, _read(name) + more)
    if brief := scene.get("tick"):
        yield from _edit(brief, _read(brief).replace("- [ ]", "- [x]"))
    if command := scene.get("run"):
        yield from _run(command, seconds / 8)
    time.sleep(max(began + seconds - time.monotonic(), 0))


def report(scene: Json) -> str:
    return json.dumps({"status": "success", **scene.get("report", {})})


def serve(script: str) -> None:
    """ACP's side of an agent, one JSON-RPC message a line."""

    def send(**message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    def tell(update: Json) -> None:
        send(method="session/update", params={"sessionId": "demo", "update": update})

    messages = map(json.loads, sys.stdin.buffer)
    scene: Json | None = None
    for message in messages:
        result: Json = {"sessionId": "demo", "configOptions": [_MODELS]}
        if message["method"] == "initialize":  # imp interrupts only an agent whose session it can resume
            can_load = "steered" in scene_for(script, "")
            result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": can_load}}
        elif message["method"] == "session/prompt":
            if scene is None:
                scene = scene_for(script, message["params"]["prompt"][0]["text"])
            else:
                scene = scene.get("steered", {"report": scene.get("report", {})})
            for update in play(scene):
                tell(update)
            if "steered" in scene:
                next(messages, None)  # the interruption
            else:
                tell(_said(f"\n{report(scene)}"))
            result = {"stopReason": "cancelled" if "steered" in scene else "end_turn"}
        if "id" in message:
            send(id=message["id"], result=result)


def _said(words: str) -> Json:
    return {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": words}}


def _call(name: str, kind: str, **fields: object) -> Json:
    start = {"sessionUpdate": "tool_call", "toolCallId": str(time.monotonic_ns()), "status": "in_progress"}
    return {**start, "name": name, "title": name, "kind": kind, **fields}


def _news(call: Json, status: str, output: str = "") -> Json:
    update = {"sessionUpdate": "tool_call_update", "toolCallId": call["toolCallId"], "status": status}
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    return update | ({"content": content} if output else {})


def _read(name: str) -> str:
    return Path(name).read_bytes().decode() if Path(name).is_file() else ""


def _edit(name: str, content: str | None) -> Iterator[Json]:
    diff = {"type": "diff", "path": name, "oldText": _read(name), "newText": content or ""}
    yield (call := _call("edit", "edit", content=[diff]))
    if content is None:
        Path(name).unlink(missing_ok=True)
    else:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode())
    yield _news(call, "completed")


def _run(command: str, pause: float) -> Iterator[Json]:
    yield (call := _call("bash", "execute", rawInput={"command": command}))
    done, output = (
        subprocess.run(["sh", "-c", f"{command} 2>&1 </dev/null"], capture_output=True, text=True),
        "",
    )
    for line in done.stdout.splitlines(keepends=True):
        yield _news(call, "in_progress", output := output + line)
        time.sleep(pause)
    yield _news(call, "failed" if done.returncode else "completed", output)


def main(script: str, *options: str) -> None:
    if "--acp" in options:
        return serve(script)
    scene = scene_for(script, sys.stdin.buffer.read().decode(errors="replace"))
    for _ in play(scene):
        pass
    sys.stdout.write(report(scene))


if __name__ == "__main__":
    main(*sys.argv[1:])
