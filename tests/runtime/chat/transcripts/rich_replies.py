"""Two more steps for a `ModelServer`: calls of any tool, and thinking before the answer.

with rich_replies(), ModelServer([Calls([("read", {"path": "a"})]), Ponder("Done.", "Hm.")]) as server:
"""

import json
from dataclasses import dataclass
from unittest.mock import patch

from tests.support import model_server
from tests.support.model_server import Say, Shell, anthropic_message, chat_completion, openai_response


@dataclass(frozen=True)
class Calls:
    calls: list  # of (name, arguments), all in one reply


@dataclass(frozen=True)
class Ponder(Say):
    thought: str


def _plain(step):
    return Shell("") if isinstance(step, Calls) else step


def _for_pi(step, usage, key):
    first, last = chat_completion(_plain(step), usage, key)
    delta = first["choices"][0]["delta"]
    if isinstance(step, Ponder):
        yield {**first, "choices": [{"index": 0, "delta": {"reasoning_content": step.thought}}]}
    if isinstance(step, Calls):
        delta["tool_calls"] = [
            {"index": n, "id": f"call_{key}_{n}", "function": {"name": name, "arguments": json.dumps(args)}}
            for n, (name, args) in enumerate(step.calls)
        ]
    yield from (first, last)


def _for_claude(step, usage, key, model):
    first, opening, piece, _, *ending = anthropic_message(_plain(step), usage, key, model)
    blocks = [(opening["content_block"], piece["delta"])]
    if isinstance(step, Ponder):
        block = {"type": "thinking", "thinking": "", "signature": "signed"}
        blocks.insert(0, (block, {"type": "thinking_delta", "thinking": step.thought}))
    if isinstance(step, Calls):
        blocks = [
            (
                {"type": "tool_use", "id": f"toolu_{key}_{n}", "name": name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(args)},
            )
            for n, (name, args) in enumerate(step.calls)
        ]
    yield first
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield from ending


def _for_codex(step, usage, key):
    first, done, last = openai_response(_plain(step), usage, key)
    items = [done["item"]]
    if isinstance(step, Ponder):
        summary = [{"type": "summary_text", "text": step.thought}]
        items.insert(0, {"type": "reasoning", "id": f"rs_{key}", "summary": summary})
    if isinstance(step, Calls):
        items = []
        for n, (name, args) in enumerate(step.calls):
            namespace, _, name = name.rpartition(".")
            call = {"call_id": f"call_{key}_{n}", "name": name, "arguments": json.dumps(args)}
            items.append({"type": "function_call", "namespace": namespace or None, **call})
    yield first
    yield from ({**done, "output_index": index, "item": item} for index, item in enumerate(items))
    yield last


def rich_replies():
    return patch.multiple(
        model_server, chat_completion=_for_pi, anthropic_message=_for_claude, openai_response=_for_codex
    )
