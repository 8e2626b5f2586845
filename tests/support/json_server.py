"""A server on 127.0.0.1 that answers with JSON from a function."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit


@contextmanager
def web_server(answer):
    """`answer` takes a request, and returns a status, a JSON value or bytes, and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            url, raw = (
                urlsplit(self.path),
                self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(),
            )
            body = json.loads(raw) if "json" in self.headers.get("Content-Type", "") else parse_qs(raw)
            line, query = f"{self.command} {url.path}", parse_qs(url.query)
            status, content, *headers = answer(
                SimpleNamespace(line=line, query=query, body=body, headers=self.headers)
            )
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

        do_GET = do_POST

        def log_message(self, *_):
            """Keep requests out of the test's output."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def json_server(routes):
    """By path. A route takes the request's body and headers, and returns a value or a status."""

    def answer(request):
        found = routes.get(request.line.partition(" ")[2], lambda *_: 404)(request.body, request.headers)
        return found if isinstance(found, int) else 200, found

    return web_server(answer)
