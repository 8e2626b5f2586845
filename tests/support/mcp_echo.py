"""An MCP server on standard input whose one tool, `echo`, returns its `words` reversed. It starts at once."""

import json
import sys

TOOL = {
    "name": "echo",
    "description": "Reverses words.",
    "inputSchema": {"type": "object", "properties": {"words": {"type": "string"}}},
}


def result(method, params):
    match method:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "echo", "version": "1"}}
            return {"result": {"protocolVersion": params["protocolVersion"], **about}}
        case "tools/list":
            return {"result": {"tools": [TOOL]}}
        case "tools/call":
            return {"result": {"content": [{"type": "text", "text": params["arguments"]["words"][::-1]}]}}
    return {"error": {"code": -32601, "message": "There is no such method."}}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            answer = result(message["method"], message.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
