import os

import pytest
from yarl import URL

from runtime.project import Project
from tests.support.chat import settings
from tests.support.project import Sandbox


@pytest.fixture
def box(tmp_path, home):
    return Sandbox(tmp_path, home)


async def test_files_are_read_written_moved_and_deleted_and_nothing_is_lost(box, client_of):
    box.write({"run.sh": "0123456789", "run.sh.gz": "stale", "empty": ""})
    (box.root / "run.sh").chmod(0o755)
    http, odd = await client_of(Project(box.root)), b"\xef\xbb\xbf\xff\r\n<script>" * 40_000
    assert (await http.put("/files/~new/café [1].html", data=odd)).status == 201
    got = await http.get("/files/~new/café [1].html")
    assert await got.read() == odd and got.content_type == "application/octet-stream"
    assert await (await http.get("/files/empty")).read() == b""
    for part, status, text in (
        ("2-4", 206, "234"),
        ("-3", 206, "789"),
        ("8-99", 206, "89"),
        ("x", 200, "012"),
    ):
        got = await http.get("/files/run.sh", headers={"Range": f"bytes={part}"})
        assert (got.status, (await got.text())[:3]) == (status, text)
    assert (await http.get("/files/run.sh", headers={"Range": "bytes=10-"})).status == 416

    seen = {"If-Match": got.headers["ETag"]}
    for content, headers, status in (("blind", {}, 409), ("mine", seen, 200), ("late", seen, 409)):
        assert (await http.put("/files/run.sh", data=content, headers=headers)).status == status
    assert (await http.put("/files/run.sh", data=b"x" * 1_000_001, headers={"If-Match": "*"})).status == 413
    for wish, status in (
        ({"copy": "run.sh", "to": "bin/a.sh"}, 201),
        ({"move": "bin/a.sh", "to": "lib/b.sh"}, 201),
        ({"move": "empty", "to": "run.sh"}, 409),
        ({"copy": "empty", "to": "run.sh/below"}, 409),
        ({"move": "lib", "to": "other"}, 400),
        ({"move": "nothing", "to": "other"}, 404),
        ({"move": "a\0", "to": "other"}, 400),
        ({"move": "empty", "to": "other/"}, 400),
        ({"to": "other"}, 400),
    ):
        assert (await http.post("/files", json=wish)).status == status, wish
    assert box.read("run.sh") == box.read("lib/b.sh") == "mine" and os.access(box.root / "lib/b.sh", os.X_OK)
    for path, status in (("lib", 409), ("bin", 204), ("empty", 204), ("empty", 404)):
        assert (await http.delete(f"/files/{path}")).status == status
    listed = (await (await http.get("/files")).json())["entries"]
    assert [(each["name"], each.get("size")) for each in listed] == [
        ("lib", None),
        ("run.sh", 4),
        ("run.sh.gz", 5),
        ("~new", None),
    ]


async def test_the_guard_holds_for_every_way_to_a_file(box, client_of):
    settings(rules={"deny": ["read private/"], "ask": ["read customers/"]})
    kept = [".env", "keys/site.PEM", "private/a.txt", "customers/a.txt", "../out/far.txt", "lib/.git/config"]
    box.write(dict.fromkeys([*kept, "open.txt", "imp/tools/a.py"], "kept"))
    links = {
        "to-env": ".env",
        "to-git": ".git",
        "to-out": "../out",
        "to-none": "../out/new",
        "ok": "open.txt",
    }
    for name, target in links.items():
        (box.root / name).symlink_to(target)
    os.mkfifo(box.root / "pipe")
    http, anyway = await client_of(Project(box.root)), {"If-Match": "*"}
    for path in (*kept, ".git/config", ".GIT/x", "to-env", "to-git/config", "to-out/far.txt", "to-none"):
        url = URL("/files/" + path.replace("/", "%2F"), encoded=True)
        answers = [await http.get(url), await http.put(url, headers=anyway), await http.delete(url)]
        for how in ("move", "copy"):
            answers.append(await http.post("/files", json={how: path, "to": "taken.txt"}))
            answers.append(await http.post("/files", json={how: "open.txt", "to": path}))
        assert [answer.status for answer in answers] == [403] * 7, path
    for path in ("imp/tools/a.py", "imp/fia.config.yaml", ".pi/extensions/a.js"):
        assert (await http.put(f"/files/{path}", headers=anyway)).status == 403
    assert (await http.delete("/files/ok")).status == 403 and (await http.get("/files/pipe")).status == 404
    assert (
        {box.read(path) for path in (*kept, "ok")} == {await (await http.get("/files/ok")).text()} == {"kept"}
    )
    listed = (await (await http.get("/files/")).json())["entries"]
    assert [each["name"] for each in listed] == ["imp", "keys", "lib", "ok", "open.txt"]
    assert (await (await http.get("/files/keys")).json())["entries"] == []
