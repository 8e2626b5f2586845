"""What the stand-ins for GitHub and GitLab share: a bare repository, its state, and a server.

Their pages hold two items, so that every list is paged. Their GraphQL is really executed, on a small part of
the service's schema.
"""

import json
import os
import re
import socketserver
import subprocess
import tempfile
import threading
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import graphql

from tests.support.forge import Hosted, Request

PAGE = 2
WRITERS = ("owner", "user")
_PAGE_INFO = "type PageInfo { hasNextPage: Boolean! endCursor: String }"
_built = cache(graphql.build_schema)


class Refused(Exception):
    """Its arguments are a status, a body and perhaps headers."""


def paged(*names):
    """The schema's types for lists of these."""
    return " ".join(f"type {name}Connection {{ nodes: [{name}] pageInfo: PageInfo! }}" for name in names)


def connection(items, first=None, last=None, after=None, **_):
    start = int(after or 0)
    end = start + min(first or PAGE, PAGE)
    page = {"hasNextPage": not last and end < len(items), "endCursor": str(end)}
    return {"nodes": items[-last:] if last else items[start:end], "pageInfo": page}


def listed(items):
    """A resolver."""
    return lambda _, **arguments: connection(items, **arguments)


@contextmanager
def standing_in(kind):
    """Gives a function that makes a repository, with a server of its own."""
    with ExitStack() as stack:
        yield lambda **options: kind(stack, **options)


class StandIn(Hosted):
    SCHEMA: str
    path = "owner/name"

    def __init__(self, stack):
        self._stack, self.folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.url, self.token = str(self.folder / "repo.git"), os.urandom(8).hex()
        self.pulls, self.issues, self.jobs = {}, {}, defaultdict(dict)
        self.asked = []  # each request's method and address
        self.refusals = []  # the next answers
        self._numbers, self.ids = count(1), count(100)
        self.bare("init", "-q", "--bare", "-b", "main")

    def serve(self, socket_file=None):
        """Returns the address."""
        kind = socketserver.UnixStreamServer if socket_file else socketserver.TCPServer
        server = self._stack.enter_context(kind(socket_file or ("127.0.0.1", 0), _Handler))
        server.forge = self
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self._stack.callback(server.shutdown)
        return server.server_address

    def host(self, box):
        """git goes straight to the folder, and nowhere else."""
        box.git("config", f"url.{self.url}.insteadOf", self.remote)
        box.env["GIT_ALLOW_PROTOCOL"] = "file"
        super().host(box)

    def bare(self, *args):
        who = ("-c", "user.name=Forge", "-c", "user.email=forge@example.com")
        env = {"PATH": os.environ["PATH"], "GIT_DIR": self.url}
        return subprocess.check_output(["git", *who, *args], env=env, text=True).strip()

    def requests(self):
        return [
            Request(
                each.number, self.address_of(each), each.state, each.title, each.body, each.branch, each.base
            )
            for each in self.pulls.values()
        ]

    def add_issue(self, title, body, label="", milestone="", blockers=(), by="owner"):
        number = next(self._numbers)
        self.issues[number] = SimpleNamespace(
            **{"number": number, "title": title, "body": body, "by": by, "is_open": True, "comments": []},
            **{"labels": [label] * bool(label), "milestone": milestone, "blockers": blockers},
        )
        return number

    def edit_issue(self, issue, title, is_open=True):
        self.issues[issue].title, self.issues[issue].is_open = title, is_open

    def comment(self, issue, body, by):
        """Only the owner and the user may write."""
        self.issues[issue].comments.append(self.note(by, body))

    def is_closed(self, issue):
        return not self.issues[issue].is_open

    def report(self, commit, state, log="", name="ci"):
        self.jobs[commit][name] = SimpleNamespace(id=next(self.ids), name=name, state=state, log=log)

    def review(self, number, path, line, body, may_write=True):
        notes = [self.note("owner" if may_write else "stranger", body)]
        thread = SimpleNamespace(id=f"{next(self.ids):x}", path=path, line=line, notes=notes, resolved=False)
        self.pulls[number].threads.append(thread)
        return thread

    def replies(self, number):
        pull = self.pulls[number]
        notes = [*pull.comments, *(note for each in pull.threads for note in each.notes)]
        return [each.body for each in notes if each.by == "user"]

    def note(self, by, body):
        return SimpleNamespace(id=next(self.ids), by=by, body=body)

    def job(self, job_id):
        return next(each for jobs in self.jobs.values() for each in jobs.values() if each.id == int(job_id))

    def thread(self, thread_id):
        return next(each for pull in self.pulls.values() for each in pull.threads if each.id == thread_id)

    def head(self, pull):
        if pull.state == "open":
            pull.head = self.bare("rev-parse", pull.branch)
        return pull.head

    def open_issues(self, label, milestone):
        found = (each for each in reversed(self.issues.values()) if each.is_open)
        return [each for each in found if label in ("", *each.labels) and milestone in ("", each.milestone)]

    def open(self, branch, base, title, body):
        """None if that branch has an open one."""
        if any(each.branch == branch and each.state == "open" for each in self.pulls.values()):
            return None
        number = next(self._numbers)
        self.pulls[number] = SimpleNamespace(
            **{"number": number, "branch": branch, "base": base, "title": title, "body": body},
            **{"state": "open", "merged": None, "threads": [], "comments": [], "reviews": []},
        )
        return self.pulls[number]

    def squash(self, pull, head):
        if head != self.head(pull):
            raise Refused(409, {"message": "The head has changed."})
        tree = self.bare("merge-tree", "--write-tree", pull.base, head)
        pull.state, pull.merged = "merged", self.bare("commit-tree", "-p", pull.base, "-m", pull.title, tree)
        self.bare("update-ref", f"refs/heads/{pull.base}", pull.merged)
        for number in re.findall(r"Closes #(\d+)", pull.body):
            self.issues[int(number)].is_open = False

    def answer(self, method, address, headers, body):
        self.asked.append(f"{method} {address}")
        url = urlsplit(address)
        query = dict(parse_qsl(url.query))
        if self.refusals:
            raise Refused(*self.refusals.pop(0))
        if self.token not in f"{headers['Authorization']} {headers['Private-Token']}":
            raise Refused(401, {"message": "Bad credentials"})
        assert not body or headers["Content-Type"].startswith("application/json")
        if url.path == self.graphql_path:
            sent, schema = json.loads(body), _built(self.SCHEMA + _PAGE_INFO)
            done = graphql.graphql_sync(schema, sent["query"], self.root(), variable_values=sent["variables"])
            return 200, done.formatted, {}
        for route, act in self.routes().items():
            verb, _, pattern = route.partition(" ")
            if verb == method and (found := re.fullmatch(re.escape(self.rest_path) + pattern, url.path)):
                parts = (int(each) if each.isdecimal() else each for each in found.groups())
                return self._page(
                    act(SimpleNamespace(**json.loads(body or "{}"), **query), *parts), url, query
                )
        raise KeyError(address)

    def _page(self, found, url, query):
        if not isinstance(found, list):
            return 200, found, {}
        page = int(query.get("page", 1))
        following = f'<{self.site}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        link = {"Link": following} if page * PAGE < len(found) else {}
        return 200, found[(page - 1) * PAGE : page * PAGE], link


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = b""
        if self.headers["Transfer-Encoding"] == "chunked":
            while size := int(self.rfile.readline(), 16):
                sent += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        sent += self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            status, body, headers = self.server.forge.answer(self.command, self.path, self.headers, sent)
        except KeyError:
            status, body, headers = 404, {"message": "Not Found"}, {}
        except Refused as refusal:
            status, body, headers = (*refusal.args, {})[:3]
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        kind = "text/plain" if isinstance(body, str) else "application/json"
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass
