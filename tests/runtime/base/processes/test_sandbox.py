import os

import pytest

from runtime.base.processes import sandbox_trial
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Rule, Sandbox
from runtime.base.processes.sandbox_trial import best_kind
from runtime.base.text import moved_paths
from tests.support.confined import without_bubblewrap
from tests.support.tools import need


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


async def test_a_kind_that_cannot_start_or_stops_nothing_is_passed_over(tmp_path):
    need("bwrap")
    assert await best_kind() == ("bubblewrap", {})
    kind, passed_over = await best_kind({"PATH": f"{without_bubblewrap(tmp_path)}:{os.environ['PATH']}"})
    assert kind == "Landlock" and "uid map" in passed_over["bubblewrap"]
    idle = program(tmp_path, "bwrap", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"')
    assert await best_kind(idle) == ("Landlock", {"bubblewrap": "it let a forbidden write through"})


async def test_seatbelt_is_passed_over_if_an_engine_starts_only_outside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox_trial, "KINDS", ("Seatbelt",))
    assert await best_kind() == (None, {"Seatbelt": "`sandbox-exec` is not installed"})
    stand_in = 'while [ "$1" != -- ]; do shift; done; shift\n[ $1 = /bin/sh ] || INSIDE=1 exec "$@"'
    env = program(tmp_path, "sandbox-exec", f"{stand_in}\ntouch allowed/file")
    for name, script in {"fine": "true", "broken": "false", "picky": '[ -z "$INSIDE" ]'}.items():
        program(tmp_path, name, script)
    assert await best_kind(env, ["fine", "broken"]) == ("Seatbelt", {})
    assert await best_kind(env, ["picky"]) == (None, {"Seatbelt": "picky does not start in it"})


def test_seatbelt_gets_paths_as_parameters_and_the_deepest_rule_last(tmp_path):
    odd = tmp_path / 'a") (allow default'
    *words, profile, _ = Sandbox("Seatbelt", (Rule(odd, "read"), Rule(tmp_path, "write"))).command(tmp_path)
    assert words == ["sandbox-exec", "-D", f"P0={tmp_path}", "-D", f"P1={odd}", "-p"]
    assert profile.endswith('(subpath (param "P0")))\n(deny file-write* (subpath (param "P1")))')
    *_, profile, _ = Sandbox("Seatbelt", (Rule(odd, "secret"),)).command(tmp_path)
    assert profile.endswith('(deny file-read-data (subpath (param "P0")))')


@pytest.mark.parametrize("kind", ["bubblewrap", "Landlock"])
async def test_a_secret_cannot_be_read_and_all_around_it_can(tmp_path, kind):
    need("bwrap")
    for name in ("config/keys/key", "config/settings", "notes", "work/a/old"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{name}\n")
    (tmp_path / "link").symlink_to("config")
    rules = (Rule(tmp_path / "work", "write"), Rule(tmp_path / "config/keys", "secret"))
    script = "echo new > work/new; mv work/a/old work; cat */keys/key link/settings notes work/[no]*"
    done = await Executor(tmp_path, os.environ, Sandbox(kind, rules)).capture(["sh", "-c", script], 20)
    assert done.stdout.split() == ["config/settings", "notes", "new", "work/a/old"]


@pytest.mark.parametrize("kind", ["bubblewrap", "Landlock"])
async def test_a_program_has_time_to_end_and_its_daemon_ends_too(tmp_path, kind):
    need("bwrap")
    executor = Executor(tmp_path, os.environ, Sandbox(kind, (Rule(tmp_path, "write"),)))
    script = "trap 'sleep 0.1; touch ended; exit' TERM; echo ready; while :; do sleep 0.02; done"
    async with executor.spawn(["sh", "-c", script]) as child:
        await child.line()
    assert (tmp_path / "ended").exists()
    done = await executor.capture(["sh", "-c", "setsid flock held sleep 60 & sleep 0.1; exit 3"], 20)
    assert done.code == 3 and (await executor.capture(["flock", "-n", "held", "true"], 20)).code == 0


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("OSError: [Errno 30] Read-only file system: '{}/my files/a'", ["my files/a"]),
        ("/bin/sh: 1: cannot create {}/a: Read-only file system", ["a"]),
        ("Error: EROFS: read-only file system, open '{}/a'", ["a"]),
        ("open {}/a: read-only file system", ["a"]),
        ("npm warn read-only file system, open '{}/a'", []),
        ("Read-only file system: '{}/open/a'", []),
        ("FAILED test_a - OSError: Read-only file system: '{}/cu...", []),
        ("No such file or directory: '{}/a'", []),
    ],
)
def test_a_refused_path_is_found_in_what_programs_print(tmp_path, line, named):
    sandbox = Sandbox("bubblewrap", (Rule(tmp_path / "open", "write"),))
    assert sandbox.refused(f"before\n{line.format(tmp_path)}\n") == [f"{tmp_path}/{name}" for name in named]


def test_only_a_whole_path_is_moved(tmp_path):
    old, new = tmp_path / "shop", tmp_path / "shop/copy"
    said = f"{old}/a.py, sqlite:///{old}/db and {old}. Not {old}-2, {old}.bak, /x{old} or {new}/b."
    assert moved_paths(said, new, old) == (
        f"{new}/a.py, sqlite:///{new}/db and {new}. Not {old}-2, {old}.bak, /x{old} or {new}/b."
    )
