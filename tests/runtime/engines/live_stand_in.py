"""The start of a stand-in engine: if its input stays open, it answers the handshake up to the prompt."""

import json
import os
import sys
import time  # noqa: F401


def say(*events):
    for event in events:
        print(event if isinstance(event, str) else json.dumps(event), flush=True)


def heard():
    if not {"rpc", "--input-format", "app-server"}.intersection(sys.argv):
        return sys.stdin.read()
    lines = ""
    for line in sys.stdin:
        lines, message = lines + line, json.loads(line)
        if "method" in message and "id" in message:
            say({"id": message["id"], "result": {"thread": {"id": "t"}, "turn": {"id": "u"}}})
        if message.get("method") == "turn/start":
            say({"method": "turn/started", "params": {"threadId": "t", "turn": {"id": "u"}}})
        if message.get("type") in ("prompt", "user") or message.get("method") == "turn/start":
            break
    return lines


call = {"args": sys.argv[1:], "stdin": heard(), "env": dict(os.environ), "pid": os.getpid()}
with open(__file__ + ".call", "w") as file:
    json.dump(call, file)
