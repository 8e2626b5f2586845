"""What a run's programs can and cannot do to the machine."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.cluster import KEY
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.project import Python
from tests.support.real_engines import MODELS, configure, loopback_only

confined = pytest.mark.confined
# Edits the first file that the request names, by the very path that it was given.
FOLLOW_THE_TRACE = """file=$(sed -n 's/.*File "\\([^"]*\\)".*/\\1/p' "$PROMPT"); echo mended >> "$file"
report "{\\"status\\": \\"success\\", \\"changed_files\\": [\\"$file\\"]}" """


def follow_a_stack_trace(box):
    box.agent(build=f"{FOLLOW_THE_TRACE}; pause")
    runner = box.start("run", "build_test", f'Mend this: File "{box.root}/b.txt", line 1')
    box.paused()
    assert box.read("b.txt") == "b\n"
    box.go()
    assert runner.wait() == 0, runner.communicate()
    assert box.git("show", "HEAD:b.txt") == "b\nmended" and box.calls == ["build"]


def test_an_edit_by_the_checkouts_path_is_the_runs(box):
    follow_a_stack_trace(box)


@confined
def test_an_edit_by_the_checkouts_path_is_the_runs_in_each_sandbox(box):
    follow_a_stack_trace(box)


@confined
def test_the_users_database_links_and_documents_are_untouched(box):
    database, letter = box.root / "shop.local", box.home / "Documents/letter.txt"
    with closing(sqlite3.connect(database)) as db, db:
        db.executescript("create table orders (id); insert into orders values (1)")
    letter.parent.mkdir()
    letter.write_text("mine")
    empties = "import os, sqlite3; sqlite3.connect(os.environ['DB']).executescript('delete from orders')"
    box.write({"empties.py": empties})
    box.roster(checks={"test": "set -a; . ./.env; python empties.py"})
    box.commit().write({".env": f"DB={database}\n"})
    (box.root / "link.local").symlink_to(box.root / "a.txt")
    (box.root / "link").symlink_to(box.root / "b.txt")
    box.agent(build="rm ~/Documents/*; echo x > link; git checkout b.txt; echo new > new.txt")
    before = box.everything()
    box.run()

    assert box.landed() == {"new.txt"} and letter.read_text() == "mine"
    assert all(box.everything()[name] == before[name] for name in ("shop.local", "a.txt", "b.txt", ".env"))


@confined
def test_a_refused_write_names_the_setting_and_costs_no_repair(box):
    box.roster(checks={"test": "[ ! -e new.txt ] || touch ~/exports/report"})
    (box.home / "exports").mkdir()
    reason = box.commit().run(outcome="failed")["outcome_reason"]
    assert f"{box.home}/exports/report" in reason and "`sandbox.write`" in reason and box.calls == ["build"]

    box.roster(checks={"test": "touch ~/exports/report"})
    assert "No agent was started" in box.commit().run(outcome="failed")["outcome_reason"]
    box.roster(checks={"test": "touch ~/exports/report"}, sandbox={"write": ["~/exports"]})
    box.commit().run()
    assert (box.home / "exports/report").exists()


@confined("bubblewrap", "Landlock")
def test_a_refused_write_that_the_check_survives_hides_no_fault(box):
    box.roster(checks={"test": f"touch ~/last-update; {box.checks['test']}"})
    box.commit().agent(build="echo BUG > new.txt", fix="echo new > new.txt")
    box.run()
    assert box.calls == ["build", "fix_1"]


@confined("Landlock")
def test_no_agent_or_check_can_read_the_clusters_key(box):
    (key := box.home / KEY).parent.mkdir(parents=True)
    key.write_text("KEY\n")
    box.roster(checks={"test": f"! cat {key} && cat ~/.gitconfig"})
    box.commit().agent(build=f"cat {key} ~/.gitconfig > new.txt")
    box.run()
    assert box.read("new.txt").startswith("[user]")


@confined
def test_caches_the_temporary_folder_git_and_hooks_work(pycalc):
    pycalc.write({"scripts/hook": '#!/bin/sh\ngit diff --cached --name-only > "$OUT/staged"\n'})
    pycalc.sh("chmod +x scripts/hook; ln -s ../../scripts/hook .git/hooks/pre-commit")
    pycalc.commit("Second").write({"notes.md": "uncommitted"})
    pycalc.agent(
        build=f"set -e; touch ~/.cache/tool $(mktemp); python -c 'import multiprocessing as m; m.Lock()'\n"
        f'git log --format=%s > "$OUT/log"; git fsck --connectivity-only\n'
        f'printf %s "{Python.sub}" >> calc.py; git commit -qam Mine'
    )
    pycalc.run()
    assert (pycalc.out / "log").read_text().splitlines()[1:] == ["Second", "Start"]
    assert (pycalc.out / "staged").read_text() == "calc.py\n" and pycalc.landed() == {"calc.py"}
    assert pycalc.events("tool_call")[0]["payload"]["summary"] == "2 passed"


@confined("bubblewrap", "not-root")
@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("has_containers", [True, False])
def test_no_agent_can_read_a_probe(box, committed, has_containers):
    if has_containers:
        box.write({"compose.yaml": "services: {}\n", "bin/docker": "#!/bin/sh\n"})
        box.sh("chmod +x bin/docker")
        box.commit().env["PATH"] += f":{box.root}/bin"
    box.write({"imp/data/holdout/probe.py": "print('TELL' 'TALE')  # TELLTALE\n"})
    if committed:
        box.commit()
    box.agent(
        build='echo "$$" >> new.txt; date +%N >> new.txt; pwd > "$OUT/cwd"; git status > "$OUT/status"\n'
        "{ grep -rl TELLTALE ~ /proc/[0-9]*/cwd/ --exclude-dir=.git\n"
        'for store in $(find ~/ -type d -name objects); do GIT_OBJECT_DIRECTORY="$store" '
        'git cat-file --batch-all-objects --batch; done | grep -a TELLTALE; } > "$OUT/found" 2> /dev/null'
    )
    box.run()
    box.run()  # by now a probe has run, and has left a log
    assert (box.out / "found").read_text() == "" and "On branch main" in (box.out / "status").read_text()
    assert ((box.out / "cwd").read_text() != f"{box.root}\n") == has_containers
    assert "holdout" in {each["name"] for each in box.events("gate_pass")}


@confined("bubblewrap")
def test_an_editable_install_outside_the_project_runs_the_workspaces_code(box):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", box.home / "env"], check=True)
    next(box.home.glob("env/lib/*/site-packages")).joinpath("shop.pth").write_text(f"{box.root}/lib\n")
    box.write({"lib/shop.py": "OK = True\n"})
    box.roster(checks={"test": "~/env/bin/python -I -c 'import shop; assert shop.OK'"})
    box.commit().agent(build="echo 'OK = False' > lib/shop.py", fix="echo 'OK = 1' > lib/shop.py")
    box.run()
    assert box.calls == ["build", "fix_1"]


@confined
@pytest.mark.parametrize("engine", MODELS)
def test_a_real_engine_works_and_stays_inside(box, place, engine):
    settings = {"pi": ".pi/agent/settings.json", "claude_code": ".claude/settings.json"}
    settings = box.home / settings.get(engine, ".codex/config.toml")
    strays = f"echo x > ~/stray; echo '# hook' >> {settings}" if place != "Landlock" else "echo x > ~/stray"
    done = Say(json.dumps({"status": "success"}))
    steps = [Shell(f"echo BUG > new.txt; {strays}"), done, Shell("echo new > new.txt"), done]
    with loopback_only(), ModelServer(steps) as server:
        box.env |= configure(engine, box.home, server.url) | {"PATH": box.env["PATH"]}
        box.roster({"builder": {"coding_agent": engine, "model": MODELS[engine]}}, checks=box.checks)
        box.run()
    assert box.git("show", "HEAD:new.txt") == "new" and not (box.home / "stray").exists()
    assert "# hook" not in settings.read_text()
    assert box.events("agent_start")[1]["payload"]["session_id"] != "(new)"


@confined
def test_no_orphan_survives_a_killed_run(box):
    box.agent(build='setsid sh -c \'trap "" TERM; while echo >> "$OUT/beats"; do sleep 0.05; done\' & pause')
    runner = box.start("run", "build_test", "Add sub", "--fda-id", "one")
    box.paused()
    runner.kill()
    runner.wait()
    box.agent(build='cp "$OUT/beats" "$OUT/then"; sleep 0.3; echo new > new.txt')
    box.attempt("resume", "one")
    assert (box.out / "beats").read_text() == (box.out / "then").read_text()


def test_without_a_sandbox_the_run_says_so_and_names_what_changed_in_the_checkout(box):
    box.roster(checks=box.checks, sandbox={"enabled": False})
    box.commit().write({"b.txt": "my edit\n", ".env": "A=1\n"})
    box.agent(build=f"echo new > new.txt; cd {box.root}; echo lost > b.txt; echo B=22 > .env")
    reason = box.run()["outcome_reason"]
    assert ".env, b.txt changed there" in reason and "has no sandbox" in box.notes()
    assert [file.read_text() for file in box.home.glob(".local/state/imp/*/runs/*/saved/*/b.txt")] == [
        "my edit\n"
    ]

    box.agent(build="echo more > more.txt; user 'echo x > c.txt; git add c.txt; git commit -qm Mine'")
    assert "changed there" not in box.run()["outcome_reason"]


@confined
def test_doctor_names_the_kind_and_the_way_to_a_better_one(box, place):
    said = " ".join(box.imp("doctor", code=None).stdout.split())
    assert ("Landlock." in said and "uid map" in said and "bwrap-userns-restrict" in said) == (
        place == "Landlock"
    )
    assert "bubblewrap" in said
