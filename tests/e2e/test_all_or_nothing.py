"""Whatever fails, and wherever imp is killed, the checkout is wholly as before or wholly landed."""

import os
import random
import shlex
import shutil
import signal
import stat
import subprocess
from functools import partial

import pytest

from tests.e2e.conftest import LINES
from tests.support.faults import inject
from tests.support.project import report
from tests.support.tools import need
from tests.support.warm import run_imp

CHANGE = """
sed -i 's/^line 18$/theirs/' a.txt; mkdir -p new/deep; echo new > new/deep/new.txt
rm -r old; rm b.txt; mkdir b.txt; echo in > b.txt/in; ln -sfn a.txt link
"""
SHARDS = 4


def state(box):
    """All of the user's, with folders. Commits are told by their trees, since their time differs."""
    found = box.everything()
    del found["for-each-ref"]
    paths = (path for path in box.top.rglob("*") if path.is_dir() and not path.is_symlink())
    folders = {str(path.relative_to(box.top)): stat.S_IMODE(path.stat().st_mode) for path in paths}
    found["folders"] = {name: mode for name, mode in folders.items() if not name.startswith((".git", "imp/"))}
    return {**found, "log": box.git("log", "--format=%T"), "locked": (box.top / ".git/index.lock").exists()}


class Waiting:
    """A change that waits to land beside uncommitted work, and can be brought back to that moment."""

    def __init__(self, box):
        self.box, self._saved = box, box.out / "saved"
        box.sh("mkdir -m 750 old; echo old > old/old.txt; ln -s b.txt link")
        box.commit()
        box.sh("sed -i 's/^line 2$/staged/' a.txt; git add a.txt; sed -i 's/^line 6$/mine/' a.txt")
        box.sh("chmod 600 a.txt; echo mine > notes.md")
        box.agent(build=CHANGE)
        box.run("--no-land", outcome="not_landed")
        shutil.copytree(box.top, self._saved, symlinks=True)
        self.before = state(box)
        assert self.land().returncode == 0
        self.after, self.writes = state(box), (box.out / "writes").read_text().splitlines()

    def land(self, *fault):
        box = self.box
        shutil.rmtree(box.top)
        shutil.copytree(self._saved, box.top, symlinks=True)
        return run_imp(
            ["land", box.id], box.root, box.env, (), partial(inject, str(box.top), box.out / "writes", *fault)
        )

    def kill_before(self, ending):
        """At the last rename that names this path."""
        found = [
            n
            for n, write in enumerate(self.writes)
            if write.startswith("os.rename") and write.endswith(ending)
        ]
        assert self.land("kill", found[-1]).returncode == -signal.SIGKILL

    def finish(self):
        if self.box.json("runs")[0]["status"] != "success":
            self.box.attempt("land", self.box.id)


def edit(box, states, name):
    """The user writes a line, and `states` become what they should then be."""
    with (box.root / name).open("r+") as file:  # in place, as many editors do
        text = file.read()
        file.seek(0)
        file.write(f"later\n{text}")
    return [
        {**each, name: (b"later\n" + each[name][0], each[name][1])} if name in each else None
        for each in states
    ]


@pytest.mark.slow
@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("fault", ["fail", "kill"])
def test_a_fault_at_every_write(box, fault, shard):
    waiting, pick = Waiting(box), random.Random(shard)
    assert len(waiting.writes) > 40
    for at in range(shard, len(waiting.writes), SHARDS):
        states, where = [waiting.before, waiting.after], waiting.writes[at]
        done = waiting.land(fault, at)
        assert "Traceback" not in done.stderr and "imp itself failed" not in done.stderr, where
        if fault == "kill":
            assert done.returncode == -signal.SIGKILL, where
            for name, file in box.everything().items():
                if os.path.lexists(box.top / name):
                    assert file in [each.get(name) for each in states], where
            if name := pick.choice([None, "a.txt", "a.txt", "new/deep/new.txt", "notes.md"]):
                states = edit(box, states, name) if (box.root / name).exists() else states
            box.imp(*pick.choice([["diff", box.id], ["gc"]]))
        assert state(box) in states, where
        waiting.finish()
        assert state(box) == states[1], where


def test_a_kill_among_the_files_is_taken_back_around_what_the_user_did_next(box):
    waiting = Waiting(box)
    waiting.kill_before("new/deep/new.txt")
    assert "theirs" in box.read("a.txt")
    box.sh("echo later >> a.txt; git add notes.md")
    box.imp("diff", box.id)
    assert box.read("a.txt") == waiting.before["a.txt"][0].decode() + "later\n"
    assert box.git("status", "--porcelain") == "MM a.txt\nA  notes.md"
    waiting.finish()
    assert box.read("a.txt") == waiting.after["a.txt"][0].decode() + "later\n"
    assert box.git("status", "--porcelain") == "MM a.txt\nA  notes.md"


@pytest.mark.slow
def test_what_the_user_may_do_between_a_kill_and_the_next_command(box):
    waiting = Waiting(box)
    branch = next(n for n, write in enumerate(waiting.writes) if "update-ref" in write)
    waiting.land("kill", branch)
    box.sh("git add notes.md")
    box.imp("gc")
    assert box.git("status", "--porcelain") == "MM a.txt\nA  notes.md" and box.commits == 2

    waiting.kill_before("/link")
    box.sh("echo mine > b.txt/mine")  # so the file b.txt cannot come back
    box.imp("gc")
    assert box.git("status", "--porcelain") == "MM a.txt\n?? b.txt/mine\n?? notes.md" and box.commits == 3

    waiting.land("kill", branch + 1)
    box.sh("git commit -q --amend --only -m Reworded")
    box.imp("gc")
    assert state(box) == waiting.after

    waiting.kill_before("/link")
    box.sh("git commit -qam Half")
    waiting.finish()
    assert state(box)["a.txt"] == waiting.after["a.txt"] and box.git("status", "--porcelain") == "?? notes.md"


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["fail", "kill"])
def test_a_fault_while_a_landing_is_taken_back(box, fault):
    waiting = Waiting(box)
    branch = next(n for n, write in enumerate(waiting.writes) if "update-ref" in write)

    def settle(*how):
        waiting.land("kill", branch)
        prepare = partial(inject, str(box.top), box.out / "writes", *how, within=("git/journal.py",))
        assert "Traceback" not in run_imp(["diff", box.id], box.root, box.env, (), prepare).stderr

    settle()
    writes = (box.out / "writes").read_text().splitlines()
    renames = [at for at, write in enumerate(writes) if write.startswith(("os.rename", "os.link"))]
    assert len(renames) > 8
    for at in renames:
        settle(fault, at)
        box.imp("diff", box.id)
        assert state(box) == waiting.before, writes[at]
    waiting.finish()
    assert state(box) == waiting.after


@pytest.mark.confined("not-root")
def test_a_folder_that_is_not_the_users(box):
    box.write({"vault/z.txt": "z\n"})
    box.commit().sh("sed -i 's/^line 2$/mine/' a.txt")
    box.agent(build="echo theirs >> a.txt; rm b.txt; echo new > new.txt; echo more >> vault/z.txt")
    lock, unlock = (
        ("chown 1 vault", "chown 0 vault") if os.getuid() == 0 else ("chmod 555 vault", "chmod 755 vault")
    )
    box.sh(lock)
    before = state(box)
    said = box.run(outcome="not_landed")["outcome_reason"]
    assert "Permission denied (vault/z.txt)" in said and state(box) == before
    box.sh(unlock)
    box.attempt("land", box.id)
    assert box.landed() == {"a.txt", "b.txt", "new.txt", "vault/z.txt"} and "mine" in box.read("a.txt")


@pytest.mark.confined("not-root")
def test_an_unreadable_untracked_file_is_left_out_and_named(box):
    box.sh("echo mine > root.txt; chmod 0 root.txt")
    box.run()
    assert "root.txt" in box.notes() and box.landed() == {"new.txt"}


def on_own_disks(box, script):
    """A shell that may mount, and whose mounts nobody else sees."""
    argv = [need("unshare"), "--user", "--map-root-user", "--mount", "sh", "-ec", script]
    done = subprocess.run(argv, cwd=box.out, env=box.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("content", ["yes", "cat /dev/urandom"], ids=["in the files", "in git's objects"])
def test_a_disk_that_fills(box, content):
    box.sh("sed -i 's/^line 2$/mine/' a.txt")
    names = ["a.txt", "b.txt", "c.bin", "d.bin", "e.bin"]
    large = f"for name in c d e; do {content} | head -c 6000000 > $name.bin; done"
    box.agent(build=f"echo theirs >> a.txt; echo more >> b.txt; {large}" + report(changed_files=names))
    before, top = state(box), shlex.quote(str(box.top))
    on_own_disks(
        box,
        f"""cp -a {top} start; mount -t tmpfs -o size=15m none {top}; cp -a start/. {top}; cd {top}
        if imp run build_test 'Add sub' --fda-id one 2> "$OUT/said"; then exit 1; fi; cp -a . "$OUT/full"
        mount -t tmpfs -o remount,size=99m none {top}; imp land one; cp -a . "$OUT/landed"
        """,
    )
    box.top = box.root = box.out / "full"
    said = (box.out / "said").read_text()
    assert "No space left" in said and "imp land one" in said and state(box) == before, said
    box.top = box.root = box.out / "landed"
    assert box.landed() == set(names) and box.git("status", "--porcelain") == " M a.txt"
    assert box.read("a.txt") == LINES.replace("line 2\n", "mine\n") + "theirs\n"


@pytest.mark.slow
def test_a_folder_on_another_disk(box):
    box.write({"data/x.txt": "x\n", "data/y.txt": "y\n"})
    box.commit().agent(build="echo more >> data/x.txt; rm data/y.txt; echo z > data/z.txt")
    data = shlex.quote(str(box.top / "data"))
    on_own_disks(box, f"mount --bind {data} {data}; cd {data}/..; imp run build_test 'Add sub'")
    assert len(box.landed()) == 3 and box.git("status", "--porcelain") == ""
