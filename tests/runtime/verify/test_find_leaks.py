"""The core of the secrets gate, on two trees and a message."""

import json

import pytest

from runtime.git.repo import Repo
from runtime.project import Project
from runtime.verify.secrets import UserSecrets, find_leaks
from tests.support.keys import key, noise
from tests.support.project import Sandbox

VALUE, TOKEN = noise(20), "ghp_" + noise(36)
PEM = f"-----BEGIN PRIVATE KEY-----\n{noise(64)}\n{noise(63)}=\n-----END PRIVATE KEY-----\n"
ENV = (
    f"APP_NAME=Tidewater\nSIGNING={VALUE}\nDB_PASSWORD=sunshine\nAPI_KEY=your-key-here\n"
    f"DATABASE_URL=postgres://postgres:postgres@localhost/app\nNEXT_PUBLIC_KEY={noise(21)}\n"
    f"VITE_OPENAI_KEY={key('sk-')}\n"
)


@pytest.fixture
def leaks(tmp_path, home):
    box = Sandbox(tmp_path, home)
    box.write({".gitignore": ".env\nprivate/\n", "old.txt": f"{key('xai-')}\n{noise(22)}\n"})
    box.commit()
    box.write(
        {
            ".env": f"{ENV}OLD_TOKEN={noise(22)}\n",
            "private/deep/service-account.json": json.dumps({"private_key": PEM}),
            "private/store.p12": b"0\x82\0\x01binary",
            "private/pin.env": "ADMIN_PASSWORD=4711\n",
            "private/plain.env": "PORT=3000\nAPI_KEY=your-key-here\n",
        }
    )
    repo = Repo(Project(box.root))
    trees, secrets = repo.trees, UserSecrets.of(repo, {"CI_TOKEN": noise(23), "EDITOR": "vim-nox11"})

    def find(content, path="new.txt", message=""):
        old, raw = trees.of(repo.head()), content if isinstance(content, bytes) else content.encode()
        return find_leaks(trees, old, trees.edit(old, {path: trees.write(raw)}), message, secrets)

    return find


def test_the_users_values_count_wherever_they_stand(leaks):
    cases = {
        f"one\r\ntwo = '{VALUE}'\r\n": 2,
        f"x{VALUE}".encode("utf-16"): 1,
        b"\0\xff" + VALUE.encode(): 1,
        "db_password: sunshine": 1,
        "mysql://me:sunshine@db": 1,
        noise(23): 1,
        key("sk-"): 1,
        f"key = '''{PEM}'''": 2,
        b"0\x82\0\x01binary": 0,
        "ADMIN_PASSWORD=4711\n": 0,
    }
    for content, line in cases.items():
        assert (line, True) in [(leak.line, leak.is_own) for leak in leaks(content)], content
    assert leaks(VALUE, "tests/test_a.py") == [("tests/test_a.py", 1, "your SIGNING from .env", True)]
    assert leaks("", message=f"Use\n\n{VALUE}") == [("", 3, "your SIGNING from .env", True)]


def test_a_key_shape_is_not_the_users_own(leaks):
    assert leaks(f"\n{TOKEN}") == [("new.txt", 2, "what looks like a GitHub token", False)]
    assert [leak.is_own for leak in leaks("", message=TOKEN)] == [False]


def test_settings_placeholders_and_what_is_committed_do_not_count(leaks):
    for content in [
        "Tidewater, in the sunshine, with vim-nox11",
        "API_KEY=your-key-here\nTOKEN=ghp_" + "x" * 36,
        "postgres://postgres:postgres@localhost/app",
        noise(21),
        f"{key('xai-')} {noise(22)}",
        "PORT=3000\nAPI_KEY=your-key-here\n",
    ]:
        assert leaks(content) == leaks(content, "old.txt") == [], content
