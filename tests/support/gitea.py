"""A real Gitea on loopback."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.forge import Hosted, Request
from tests.support.project import wait_for
from tests.support.tools import REPO, need

PEOPLE = ("owner", "dev", "stranger")
SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


@contextmanager
def gitea():
    """Gives a function that makes a repository. Its pages hold two items, so that every list is paged."""
    program = need(str(REPO / ".tools/gitea/bin/gitea"))
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        Path(folder, "app.ini").write_text(SETTINGS.format(port=port, folder=folder))
        account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        env = {"HOME": folder, "USER": account.pw_name, "GITEA_WORK_DIR": folder, "PATH": os.defpath}
        how = {"cwd": folder, "env": env}
        if os.geteuid() == 0:  # which Gitea refuses
            how |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            program = shutil.copy(program, folder)  # the tools may lie where only root can look
            for path in (folder, f"{folder}/app.ini"):
                os.chown(path, account.pw_uid, account.pw_gid)
        argv = [program, "-c", f"{folder}/app.ini"]

        def run(*args):
            return subprocess.run([*argv, *args], check=True, capture_output=True, text=True, **how).stdout

        def add(name):
            who = ("--username", name, "--email", f"{name}@example.com", "--random-password")
            said = run("admin", "user", "create", *who, "--must-change-password=false", "--access-token")
            return next(line for line in said.split("\n") if "Access token" in line).split()[-1]

        def is_up():
            assert server.poll() is None, "Gitea has ended"
            with suppress(httpx.TransportError):
                return client.get("/version").is_success

        run("migrate")
        tokens = {name: add(name) for name in PEOPLE}
        server = subprocess.Popen([*argv, "web"], stdout=subprocess.DEVNULL, **how)
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1", timeout=60) as client:
                wait_for(is_up)
                yield lambda: OnGitea(client, port, tokens)
        finally:
            server.kill()
            server.wait()


class OnGitea(Hosted):
    """The user may write to it, and is not its administrator."""

    def __init__(self, client, port, tokens):
        name = os.urandom(4).hex()
        self._client, self._tokens, self.path = client, tokens, f"owner/{name}"
        self.call("POST", "/user/repos", {"name": name, "default_branch": "main"}, within="")
        self.call("PATCH", "", {"has_pull_requests": True, "default_merge_style": "squash"})
        self.call("PUT", "/collaborators/dev", {"permission": "write"})
        self.site = f"http://127.0.0.1:{port}"
        self.remote = f"{self.site}/{self.path}.git"
        self.url = self.remote.replace("//", f"//owner:{tokens['owner']}@")
        self.settings, self.token = {}, tokens["dev"]
        self.env = {"GITEA_TOKEN": self.token}

    def host(self, box):
        """Gitea takes the first push in from a queue. Until then the repository has no `/pulls`."""
        super().host(box)
        wait_for(lambda: not self.call("GET", "")["empty"])

    def call(self, method, path, body=None, who="owner", within=None, **query):
        url = (f"/repos/{self.path}" if within is None else within) + path
        headers = {"Authorization": f"token {self._tokens[who]}"}
        answer = self._client.request(method, url, json=body, params=query, headers=headers)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def _all(self, path, **query):
        found = []
        while page := self.call("GET", path, page=(len(found) + 1) // 2 + 1, limit=2, **query):
            found += page
        return found

    def requests(self):
        return sorted(
            Request(
                *(each["number"], each["html_url"], "merged" if each["merged"] else each["state"]),
                *(each["title"], each["body"], each["head"]["label"], each["base"]["ref"]),
            )
            for each in self._all("/pulls", state="all")
        )

    def add_issue(self, title, body):
        return self.call("POST", "/issues", {"title": title, "body": body})["number"]

    def is_closed(self, issue):
        return self.call("GET", f"/issues/{issue}")["state"] == "closed"

    def report(self, commit, state, log="", name="ci"):
        state = {"passed": "success", "failed": "failure", "errored": "error"}.get(state, state)
        self.call("POST", f"/statuses/{commit}", {"state": state, "context": name, "description": log})

    def review(self, number, path, line, body, may_write=True):
        review = {"event": "COMMENT", "comments": [{"path": path, "new_position": line, "body": body}]}
        self.call("POST", f"/pulls/{number}/reviews", review, "owner" if may_write else "stranger")

    def replies(self, number):
        found = self.call("GET", f"/issues/{number}/comments")
        for review in self._all(f"/pulls/{number}/reviews"):
            found += self.call("GET", f"/pulls/{number}/reviews/{review['id']}/comments")
        return [each["body"] for each in found if each["user"]["login"] == "dev"]
