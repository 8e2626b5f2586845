import asyncio

import pytest

from runtime.base.errors import ImpError
from runtime.cluster import control, key, worker
from runtime.cluster.obstacles import obstacle
from runtime.config.machine import cluster_key
from runtime.git.repo import Repo
from runtime.project import Project
from tests.support.project import Sandbox


def test_a_key_as_people_copy_it_is_tidied_and_a_wrong_one_is_named():
    key.make()
    clean = cluster_key().read_text()
    indented = "".join(f"  {line} \n\n" for line in clean.splitlines())
    for copy in (clean.replace("\n", "\r\n").encode("utf-8-sig"), clean.encode("utf-16"), indented.encode()):
        cluster_key().write_bytes(copy)
        key.check()
        assert cluster_key().read_bytes() == clean.encode()
    cluster_key().unlink()
    key.make()
    mark = "-----BEGIN CERTIFICATE"
    mixed = cluster_key().read_text().partition(mark)[0] + mark + clean.partition(mark)[2]
    for wrong in ("", clean[:-200], mixed):
        cluster_key().write_text(wrong)
        with pytest.raises(ImpError, match="is not a cluster's key"):
            key.check()


@pytest.mark.slow
def test_a_worker_with_another_version_is_told_at_once(monkeypatch):
    monkeypatch.setattr(worker, "VERSION", "0.0.1")
    address = control.start("127.0.0.1:0").address
    try:
        with pytest.raises(ImpError, match=r"and this worker 0\.0\.1"):
            asyncio.run(worker._stay(address, "ada", 1, pytest.fail))
    finally:
        control.stop()


def test_what_a_worker_would_build_wrongly_is_an_obstacle(tmp_path, home):
    box = Sandbox(tmp_path, home)
    box.write({"api/.gitattributes": "# *.bin filter=lfs\r\n*.vault filter=git-crypt diff=git-crypt\r\n"})
    box.sh("git init -q lib; git -C lib commit -qm Part --allow-empty; git config filter.lfs.clean cat")
    repo = Repo(Project(box.commit().root))
    assert "the submodule lib" in obstacle(repo, ["lib/one.c"], repo.head())
    assert obstacle(repo, ["lib"], repo.head()) == obstacle(repo, ["lib/"], repo.head()) == ""
    box.sh("rm -rf lib/.git")  # as if it was never checked out
    assert obstacle(repo, [], repo.head()) == ""
    box.git("config", "filter.git-crypt.clean", "cat")
    assert "filter `git-crypt`" in obstacle(repo, [], repo.head())
