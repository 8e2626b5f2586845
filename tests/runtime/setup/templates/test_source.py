import io
import subprocess
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from runtime.base.errors import ImpError, UsageError
from runtime.setup.templates import archive
from runtime.setup.templates.archive import File
from runtime.setup.templates.source import Source
from tests.support.machine import write


def tarball(path, members):
    """A str is a link's target."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                tar.addfile(member)
            else:
                member.size, member.mode = len(content), 0o4755 if name.endswith(".sh") else 0o644
                tar.addfile(member, io.BytesIO(content))
    return Source.of(str(path))


def test_a_tarball_loses_its_top_folder_and_its_links_become_copies(tmp_path):
    members = {"a.sh": b"x", "b": "c", "c": "d", "d/e": b"\0", ".git/config": b"", "d/._e": b""}
    source = tarball(tmp_path / "kit.tar.gz", {f"./kit-1/{name}": each for name, each in members.items()})
    files = source.fetch()
    assert files == {"a.sh": File(b"x", True), **dict.fromkeys(["b/e", "c/e", "d/e"], File(b"\0"))}
    (tmp_path / "again").write_bytes(archive.pack(files))
    assert archive.unpack(tmp_path / "again") == files and source.name == "kit"


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"../x": b""}, "outside its folder"),
        ({"{tmp}/x": b""}, "outside its folder"),
        ({"a": b"", "out": ".."}, "leads out of it"),
        ({"out": "..", "out/x": b""}, "leads out of it"),
        ({"a": "b", "b": "a"}, "leads out of it, or nowhere"),
        ({"a": b"", "a/b": b""}, "both a file and a folder"),
        ({"a\x1b[2J": b""}, "unusable name"),
        ({"a": bytes(1001)}, "is over"),
        ({"a": bytes(600), "b": "a"}, "is over"),
        (dict.fromkeys("abcdef", b""), "is over"),
        ({}, "no files"),
    ],
)
def test_an_archive_that_escapes_or_is_too_large_is_refused(tmp_path, monkeypatch, members, words):
    monkeypatch.setattr(archive, "LARGEST", 1000)
    monkeypatch.setattr(archive, "MOST", 5)
    members = {name.replace("{tmp}", str(tmp_path)): each for name, each in members.items()}
    with pytest.raises(ImpError, match=words):
        tarball(tmp_path / "in/kit.tgz", members).fetch()
    assert not (tmp_path / "x").exists()


def test_a_tarball_that_is_cut_short_is_refused(tmp_path):
    source = tarball(file := tmp_path / "kit.tgz", {str(n): str(7**n).encode() for n in range(300)})
    file.write_bytes(file.read_bytes()[:-3000])
    with pytest.raises(ImpError, match="cut short"):
        source.fetch()


def test_a_folder_gives_its_working_files_and_a_repository_its_ref(tmp_path):
    kit = tmp_path / "kit"
    write(kit, {"a": "one\r\n", ".gitignore": "dist\n", "dist/x": "", "node_modules/x": ""})
    git = "git -c user.name=T -c user.email=t@example.com"
    subprocess.run(f"git init -q; git add a; {git} commit -qm A; git tag v1", shell=True, cwd=kit, check=True)
    write(kit, {"a": "two", ".env.local": "KEY=mine", ".env.example": "KEY="})
    assert list(Source.of(str(kit)).fetch()) == [".env.example", ".gitignore", "a"]
    subprocess.run(f"{git} commit -qam B", shell=True, cwd=kit, check=True)
    assert Source.of(kit.as_uri()).fetch() == {"a": File(b"two")}
    assert Source.of(kit.as_uri(), "v1").fetch() == {"a": File(b"one\r\n")}
    with pytest.raises(ImpError, match=r"git could not fetch.*v2"):
        Source.of(kit.as_uri(), "v2").fetch()


def test_a_tarball_comes_from_an_address_or_by_its_id_from_a_registry(tmp_path):
    tarball(tmp_path / "www/kit.tgz", {"a": b"1"})
    tarball(tmp_path / "www/api/cli/template/shop", {"a": b"2"})
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "www")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            assert Source.of(f"{url}/kit.tgz").fetch() == {"a": File(b"1")}
            assert Source.of("shop", "main", url).fetch() == {"a": File(b"2")}
            with pytest.raises(ImpError, match="answered 404"):
                Source.of(f"{url}/other.tgz").fetch()
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (["live1"], "along with --api"),
        (["https://hunter2@example.com/kit.git"], "holds a login"),
        (["starter", "main"], "has refs"),
        (["git@example.com:kit.git", "--all"], "no usable name"),
    ],
)
def test_a_source_that_will_not_do_is_refused_before_anything_is_fetched(given, words):
    with pytest.raises(UsageError, match=words) as error:
        Source.of(*given)
    assert "hunter2" not in str(error.value)
