"""Repositories with filters, modes, sparse checkouts, submodules and the settings of a new git."""

import json
import os
import stat
import subprocess
import sys

import pytest

from tests.e2e.test_landing import hook, waits
from tests.support.project import Sandbox, put
from tests.support.tools import need, newest_git

STATUS = 'touch *; git status --porcelain > "$OUT/status"'


def mode(box, name):
    return stat.S_IMODE((box.root / name).stat().st_mode)


@pytest.mark.confined
def test_modes_survive_a_change_a_rename_and_a_rewind(box):
    box.sh("echo x > run.sh; git add .; git commit -qm script; chmod 600 a.txt b.txt; chmod 640 run.sh")
    box.agent(build="echo more >> a.txt; mv b.txt c.txt; chmod +x run.sh; echo new > new.txt")
    box.run()
    assert [mode(box, name) for name in ("a.txt", "c.txt", "run.sh")] == [0o600, 0o600, 0o750]
    assert mode(box, "new.txt") == mode(box, ".gitignore") and box.git("status", "--porcelain") == ""
    box.imp("rewind", "--run", box.id, "--yes")
    assert [mode(box, name) for name in ("a.txt", "b.txt", "run.sh")] == [0o600, 0o600, 0o640]


@pytest.mark.confined
def test_git_crypt(box):
    need("git-crypt")
    box.write(
        {".gitattributes": "*.enc filter=git-crypt diff=git-crypt\n", "a.enc": "one\n", "b.enc": "two\n"}
    )
    box.sh("git-crypt init")
    box.commit()
    deeds = "echo x >> a.enc; git restore .; rm b.enc; git restore ."
    box.agent(build=f"{STATUS}; {deeds}; echo more >> b.enc")
    box.run()
    assert (box.out / "status").read_text() == ""
    assert box.landed() == {"b.enc"} and (box.read("a.enc"), box.read("b.enc")) == ("one\n", "two\nmore\n")
    assert "GITCRYPT" in box.git("cat-file", "blob", "HEAD:b.enc") and box.git("status", "--porcelain") == ""


def test_a_filter_that_reads_its_key_by_a_relative_path(box):
    box.write({".gitattributes": "*.enc filter=turn\n", "a.enc": "one\n", ".git/key": "n-za-m"})
    for name in ("clean", "smudge"):
        box.git(
            "config", f"filter.turn.{name}", 'key=$(cat "$(git rev-parse --git-dir)/key") && tr a-z "$key"'
        )
    box.git("config", "filter.turn.required", "true")
    box.commit().agent(build=f"{STATUS}; rm a.enc; git restore .; echo two >> a.enc")
    box.run()
    assert (box.out / "status").read_text() == "" and box.read("a.enc") == "one\ntwo\n"
    assert box.git("show", "HEAD:a.enc") == "bar\ngjb"


@pytest.mark.confined
@pytest.mark.parametrize("probes", [False, True])
def test_lfs(box, probes):
    need("git-lfs")
    box.write({"imp/data/holdout/09-later.sh": "true\n"} if probes else {})
    box.sh("git lfs install --local; git lfs track '*.bin'; echo one > a.bin; echo two > b.bin")
    box.roster(checks={"test": "rm a.bin; git restore a.bin; grep -x one a.bin"})
    box.commit()
    deeds = "rm a.bin; git restore .; echo more >> b.bin; git lfs track '*.dat'; echo new > c.dat"
    box.agent(build=f"{STATUS}; {deeds}")
    box.run()
    assert (box.out / "status").read_text() == "" and box.landed() == {"b.bin", "c.dat", ".gitattributes"}
    assert [box.read(name) for name in ("a.bin", "b.bin", "c.dat")] == ["one\n", "two\nmore\n", "new\n"]
    assert all("oid sha256" in box.git("show", f"HEAD:{name}") for name in ("b.bin", "c.dat"))
    assert box.git("status", "--porcelain") == "" and "OK" in box.git("lfs", "fsck")


def notebook(*cells):
    found = [
        {"cell_type": "code", "execution_count": 1, "id": name, "outputs": outputs, "source": [source]}
        for name, source, outputs in cells
    ]
    return json.dumps({"cells": found}, indent=1) + "\n"


@pytest.fixture
def notes(box):
    strip = "import json, sys\nbook = json.load(sys.stdin)\n"
    strip += "for cell in book['cells']:\n    cell['outputs'] = []\nprint(json.dumps(book, indent=1))\n"
    box.write({"strip.py": strip, ".gitattributes": "*.ipynb filter=strip\n"})
    box.write({"n.ipynb": notebook(("a", "load()", ["an hour's work"]), ("b", "plot()", ["a chart"]))})
    box.git("config", "filter.strip.clean", f"{sys.executable} strip.py")
    return box.commit()


@pytest.mark.parametrize("name", ["n.ipynb", "renamed.ipynb"])
@pytest.mark.confined
def test_a_notebook_keeps_the_outputs_that_a_filter_strips(notes, name):
    edited = notebook(("a", "load(2)", []), ("new", "check()", []), ("b", "plot()", []))
    notes.agent(build=put({"n.ipynb": None}) + "\n" + put({name: edited}))
    notes.run()
    cells = ("a", "load(2)", ["an hour's work"]), ("new", "check()", []), ("b", "plot()", ["a chart"])
    assert notes.read(name) == notebook(*cells) and notes.git("show", f"HEAD:{name}") + "\n" == edited
    assert notes.git("status", "--porcelain") == ""


@pytest.mark.parametrize("left", [None, notebook(("a", "load()", []))], ids=["the file", "a cell"])
def test_a_change_that_would_delete_outputs_waits(notes, left):
    before = notes.read("n.ipynb")
    notes.agent(build=put({"n.ipynb": left}))
    waits(notes, because="notebook's outputs")
    assert notes.read("n.ipynb") == before
    notes.sh("rm n.ipynb; git restore n.ipynb")
    notes.attempt("land", notes.id)


@pytest.mark.parametrize("kind", ["--cone", "--sparse-index", "--no-cone"])
def test_a_sparse_checkout_stays_sparse(box, kind):
    box.write(dict.fromkeys(["in/x.txt", "out/x.txt", "out/y.txt", "out/z.txt"], "x\n"))
    box.roster(checks={"test": "test -f out/z.txt"})
    box.commit().git("sparse-checkout", "set", kind, "imp", "in", *["/*.*"] * (kind == "--no-cone"))
    deeds = "echo more | tee -a in/x.txt in/new.txt out/x.txt out/new.txt; rm out/y.txt"
    box.agent(build=f"{STATUS}; git restore .; {deeds}")
    box.run()
    assert box.landed() == {"in/x.txt", "in/new.txt", "out/x.txt", "out/new.txt", "out/y.txt"}
    assert box.git("status", "--porcelain") == (box.out / "status").read_text() == ""
    assert not (box.root / "out").exists() and box.read("in/new.txt") == "more\n"
    box.git("sparse-checkout", "disable")
    assert box.read("out/x.txt") == "x\nmore\n" and box.git("status", "--porcelain") == ""


@pytest.fixture
def with_lib(box):
    box.sh("git init -q ../lib; cd ../lib; echo lib > lib.txt; echo '*.o' > .gitignore; git add .")
    box.sh("git -C ../lib commit -qm lib; git submodule add -q ../lib lib; echo mine > lib/draft.txt")
    box.roster(checks={"test": "grep -x lib lib/lib.txt"})
    return box.commit()


def kept(box, name):
    return next(box.home.glob(f".local/state/imp/*/runs/{box.id}/kept")) / name


@pytest.mark.confined
def test_an_edit_in_a_submodule_is_kept_and_not_accepted(with_lib):
    box = with_lib
    box.agent(build="echo new > new.txt; echo patched > lib/lib.txt; rm lib/draft.txt")
    waits(box, because="lib/draft.txt, lib/lib.txt")
    assert "lib/lib.txt" in box.prompt("fix_1") and kept(box, "lib/lib.txt").read_text() == "patched\n"
    box.attempt("land", box.id)
    assert box.landed() == {"new.txt"}
    assert (box.read("lib/lib.txt"), box.read("lib/draft.txt")) == ("lib\n", "mine\n")


def test_a_build_in_a_submodule_and_the_users_own_edit_there_are_not_the_runs_work(with_lib):
    with_lib.agent(build="echo new > new.txt; touch lib/lib.o lib/lib.txt; user 'echo more >> lib/draft.txt'")
    with_lib.run()
    assert with_lib.calls == ["build"]


REPORT = dict.fromkeys(["coverage/lcov.info", "coverage/prettify.js", "coverage/lcov-report/sorter.js"], "x")


def test_source_in_a_folder_named_coverage_lands_and_a_report_does_not(box):
    box.write({"package.json": "{}"})
    box.commit().agent(build=put({**REPORT, "coverage/plan.js": "plan"}))
    box.run()
    assert box.landed() == {"coverage/plan.js"} and box.calls == ["build"]


@pytest.mark.parametrize(
    "fix", ["true", "echo plan > plan.js", "echo x > more.txt; echo again > coverage/plan.js"]
)
def test_source_that_git_ignores_goes_back_to_the_builder_once(box, fix):
    box.sh("printf 'coverage\\ndist\\ntmp\\n_version.py\\n' >> .gitignore")
    output = {**REPORT, "dist/a.js": "x", "tmp/try.py": "x", "_version.py": "# generated by a tool"}
    box.commit().agent(
        build=put({**output, "new.txt": "new", "coverage/plan.js": "plan"}), fix=f"mkdir -p coverage; {fix}"
    )
    if fix == "echo plan > plan.js":
        box.run()
        assert box.landed() == {"new.txt", "plan.js"}
    else:
        waits(box, because="the change to coverage/plan.js, in")
        assert kept(box, "coverage/plan.js").is_file()
    assert box.calls == ["build", "fix_1"]


REFS = "git for-each-ref --format='%(refname:short)'"


@pytest.mark.parametrize("probes", [False, True])
def test_checks_and_agents_see_branches_and_tags_but_no_agent_sees_probes(box, probes):
    box.roster(checks={"test": f'git diff --name-only origin/main... > "$OUT/diff"; {REFS} > "$OUT/check"'})
    box.commit().sh("git checkout -qb sealed")
    box.write({"imp/data/holdout/09-later.sh": "true\n"})
    box.commit().sh("" if probes else "git checkout -q main")
    box.sh("git tag v1; git branch side; git update-ref refs/remotes/origin/main HEAD")
    box.agent(build=f'{REFS} > "$OUT/agent"; git log --all --stat > "$OUT/log"; echo new > new.txt')
    box.run()
    seen = {name: set((box.out / name).read_text().split()) for name in ("agent", "check", "diff")}
    assert seen["check"] == {"main", "sealed", "side", "v1", "origin/main"} and "new.txt" in seen["diff"]
    assert seen["agent"] == ({"sealed"} if probes else seen["check"] - {"sealed"})
    assert "09-later" not in (box.out / "log").read_text()


def test_reftable(tmp_path, home, monkeypatch):
    monkeypatch.setattr("tests.support.project.PATH", newest_git())
    box = Sandbox(tmp_path, home)
    box.sh("git config --global init.defaultRefFormat reftable; rm -r .git; git init -q; echo a > a.txt")
    box.roster(checks={"test": "git describe --tags"})
    box.commit().sh("git tag v1; echo b > a.txt; git commit -qam b; echo c > a.txt; git commit -qam c")
    box.agent(build=f"{STATUS}; echo new > new.txt; user 'git revert HEAD~1'; true")
    waits(box, because="revert is under way")
    box.git("revert", "--abort")
    box.attempt("land", box.id)
    assert (box.root / ".git/reftable").is_dir() and (box.out / "status").read_text() == ""
    assert box.landed() == {"new.txt"} and box.git("status", "--porcelain") == ""


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_hooks_in_gits_settings(box, scope):
    box.env["PATH"] = newest_git()
    hook(box, "commit-msg", 'echo "From: file" >> "$1"')
    for event, command in {
        "pre-commit": 'test -e "$OUT/allowed"',
        "commit-msg": "echo 'From: settings' >>",
        "post-commit": 'touch "$OUT/after"',
        "reference-transaction": 'touch "$OUT/plumbing"; true',
        "post-index-change": 'touch "$OUT/plumbing"; true',
    }.items():
        box.git("config", scope, f"hook.my-{event}.event", event)
        box.git("config", scope, f"hook.my-{event}.command", command)
    waits(box, because="pre-commit")
    (box.out / "allowed").touch()
    box.attempt("land", box.id)
    assert (box.out / "after").exists() and not (box.out / "plumbing").exists()
    assert box.git("log", "-1", "--format=%b").count("From: ") == 2


ON_EXFAT = """
truncate -s 64M disk.img; mkfs.exfat disk.img; mkdir disk
device=$(losetup --find --show disk.img); trap 'cd /; umount "$OUT/disk"; losetup --detach $device' EXIT
mount.exfat-fuse $device disk; mkdir -p disk/workspaces ~/.local/state/imp
ln -s "$OUT/disk/workspaces" ~/.local/state/imp/workspaces
mkdir disk/project; cd disk/project; cp -r ../../../project/* .; git init -q
mkdir Src; echo x > Src/x.js; seq 20 > price.js; git add .; git commit -qm Start; echo mine >> price.js
imp run build_test Rename
git ls-files > "$OUT/committed"; ls -d * */*.js > "$OUT/files"; git status --porcelain > "$OUT/status"
"""


def test_a_rename_of_letter_case_on_a_disk_that_ignores_it(box):
    """exFAT has no hard links or modes either."""
    need("mount.exfat-fuse")
    if os.getuid():
        pytest.skip("Mounting a disk image takes root")
    box.agent(build="git mv price.js Price.js; mv Src other; mv other src")
    argv = ["unshare", "--mount", "sh", "-ec", ON_EXFAT]
    done = subprocess.run(argv, cwd=box.out, env=box.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for listing in ("committed", "files"):
        names = (box.out / listing).read_text().split()
        assert {name for name in names if name.endswith(".js")} == {"Price.js", "src/x.js"}
    assert (box.out / "status").read_text() == " M Price.js\n"
