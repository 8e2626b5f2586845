"""A scripted model on 127.0.0.1 that the real pi, claude and codex can talk to.

    with ModelServer([Shell("echo hi > a.txt"), Say("Done.")]) as server:
        env = configure("pi", home, server.url)

Each model request takes the next step. Past the last one the server answers 400, which no engine retries.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from runtime.engines.events import Usage


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Call:
    """A call of any tool. For codex, `arguments` may be a free text, and `tool` may be NAMESPACE.NAME."""

    tool: str
    arguments: dict | str


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "scripted failure"
    times: int | None = None  # None: for ever
    details: dict = field(default_factory=dict)  # more keys for the error object


ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
}


def chat_completion(step, usage, key):
    """OpenAI chat completions, for pi."""
    step = Call("bash", {"command": step.command}) if isinstance(step, Shell) else step
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{key}", "type": "function", "function": function}]}
    else:
        delta = {"content": step.text}
    head = {"id": f"chatcmpl-{key}", "object": "chat.completion.chunk"}
    finish = "tool_calls" if isinstance(step, Call) else "stop"
    counts = {
        "prompt_tokens": usage.tokens - usage.output,
        "completion_tokens": usage.output,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
    }
    yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": counts}


def anthropic_message(step, usage, key, model):
    """Anthropic messages, for claude. As in the real service, the output count is final only at the end."""
    step = Call("Bash", {"command": step.command}) if isinstance(step, Shell) else step
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    counts = {
        "input_tokens": usage.input,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "output_tokens": 1,
    }
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": model, "content": []}
    stop = {"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn"}
    yield {"type": "message_start", "message": {**message, "usage": counts}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": usage.output}}
    yield {"type": "message_stop"}


def openai_response(step, usage, key):
    """OpenAI responses, for codex."""
    if isinstance(step, Shell):
        step = Call("exec_command", {"cmd": step.command, "yield_time_ms": 30_000})
    if isinstance(step, Call):
        namespace, _, name = step.tool.rpartition(".")
        item = {"call_id": f"call_{key}", "name": name, **({"namespace": namespace} if namespace else {})}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    else:
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content}
    counts = {
        "input_tokens": usage.tokens - usage.output,
        "input_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
        "output_tokens": usage.output,
        "total_tokens": usage.tokens,
    }
    yield {"type": "response.created", "response": {"id": f"resp_{key}"}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{key}", "usage": counts}}


def as_asked(step, request):
    """As a model would, give a report through claude's tool for that, with every field of its schema."""
    tools = {tool.get("name"): tool for tool in request.get("tools", ())}
    if not ("StructuredOutput" in tools and isinstance(step, Say) and "{" in step.text):
        return step
    fields = tools["StructuredOutput"]["input_schema"]["properties"]
    blank = {name: {"array": [], "boolean": False}.get(each["type"], "") for name, each in fields.items()}
    report = json.JSONDecoder().raw_decode(step.text, step.text.index("{"))[0]
    return Call("StructuredOutput", {name: report.get(name, value) for name, value in blank.items()})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = urlsplit(self.path).path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path not in ("/v1/chat/completions", "/v1/messages", "/v1/responses"):
            self.send_error(404)
            return
        request = json.loads(body)
        step, usage, key = self.server.owner.take(request, self.headers)
        if isinstance(step, Fail):
            error = {"type": ERROR_TYPES.get(step.status, "invalid_request_error"), "message": step.message}
            answer = {"type": "error", "error": error | step.details}
            self.reply(step.status, "application/json", json.dumps(answer))
        elif path == "/v1/chat/completions":
            chunks = [*map(json.dumps, chat_completion(step, usage, key)), "[DONE]"]
            self.reply(200, "text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in chunks))
        else:
            events = (
                anthropic_message(step, usage, key, request["model"])
                if path == "/v1/messages"
                else openai_response(step, usage, key)
            )
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            self.reply(200, "text/event-stream", text)

    def reply(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """Keep requests out of the test's output."""


class ModelServer:
    def __init__(self, steps=(), otherwise=None):
        """`otherwise` turns a request into a step, once `steps` are used up."""
        self.otherwise = otherwise
        self.steps = list(steps)  # those still to come; a test may add more
        self.requests = []  # the JSON body of each model request
        self.headers = []  # and its headers, with names in lower case
        self.usage = Usage()  # the tokens reported so far; prices are the engine's business
        self._failures = 0
        self._lock = threading.Lock()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def take(self, request, headers):
        """The step that answers this request, its usage and a unique id."""
        with self._lock:
            self.requests.append(request)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            number = len(self.requests)
            if self.otherwise and not self.steps:
                self.steps.append(self.otherwise(request))
            step = self.steps[0] if self.steps else Fail(400, "the script has no step left")
            if isinstance(step, Fail):
                self._failures += 1
                if self._failures == step.times:
                    self.steps.pop(0)
                    self._failures = 0
                return step, Usage(), ""
            self.steps.pop(0)
            # No two requests are alike, so one counted twice cannot make up for one missed.
            usage = Usage(100 + number, 20 + number, 1000 + 10 * number, 50 + number)
            self.usage += usage
            return as_asked(step, request), usage, f"{self._http.server_port}x{number}"
