import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from runtime.base.files import write_private
from tests.support import tasks
from tests.support.cluster import KEY, are_gone, cluster
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.project import APPROVE, put, report, wait_for
from tests.support.real_engines import MODELS, configure, loopback_only, offline
from tests.support.tasks import by_task, landed_tasks
from tests.support.tools import need

# Notes where each suite ran, and on which files.
SUITE = 'echo $WORKER $(ls t*.txt 2>/dev/null) >> "$OUT/suites"; ! grep -s BUG *.txt'
BUILD = "echo $WORKER > t$N.txt"


def plan(box, planned, agents=("builder",), test=SUITE, **settings):
    box.roster(list(agents), checks={"test": test}, **settings)
    box.write(tasks.files(planned))
    box.commit().agent(build=by_task(BUILD))


def records(box):
    lines = map(json.loads, box.read("imp/data/sessions/_goal/journal.jsonl").splitlines())
    return {int(line["key"]): line for line in lines if line.get("key", "").isdigit()}


def notes(box, task):
    box.id = records(box)[task]["runs"][-1]
    return box.notes()


def finish(goal, code=0):
    said, errors = goal.communicate(timeout=280)
    assert goal.returncode == code and "Traceback" not in errors, said + errors
    return said


def listens_at(pid):
    open_ports = (each.laddr for each in psutil.Process(pid).net_connections() if each.status == "LISTEN")
    return [f"{ip}:{port}" for ip, port in open_ports]


def all_bytes(home):
    """Of a worker's files and of its git objects."""
    found = b"".join(
        path.read_bytes() for path in home.rglob("*") if path.is_file() and not path.is_symlink()
    )
    for repository in home.glob("imp-workspaces/mirrors/*/*/*/.git"):
        argv = ["git", f"--git-dir={repository}", "cat-file", "--batch-all-objects", "--batch"]
        found += subprocess.check_output(argv)
    return found


@pytest.mark.slow
def test_24_tasks_land_once_through_a_killed_worker_and_a_partition(box, tmp_path):
    plan(box, {number: {"after": [1] * (number > 20)} for number in range(1, 25)})
    hang = 'if [ $N -gt 6 ] && [ -e "$OUT/hang.$WORKER" ]; then touch "$OUT/hangs.$WORKER"; sleep 600; fi; '
    box.agent(build=by_task(hang + BUILD))
    for name in ("bob", "cyd"):
        (box.out / f"hang.{name}").touch()

    with cluster(box, lease=8, in_namespaces=True) as machines:
        other = tmp_path / "other"
        make = "from runtime.cluster import key; key.make()"
        subprocess.run([sys.executable, "-c", make], env={"HOME": str(other)}, check=True)
        stranger = machines.start("eve", key=other / KEY)
        machines.join("ada", "bob", "cyd", slots=2)
        assert "different keys" in stranger.communicate()[0] and stranger.returncode == 1
        assert machines.workers() == {"ada", "bob", "cyd"}
        assert {(home / KEY).stat().st_mode & 0o777 for home in (box.home, machines.home("ada"))} == {0o600}

        goal = box.start("goal", "--cluster")
        try:
            wait_for(lambda: all((box.out / f"hangs.{name}").exists() for name in ("bob", "cyd")), 200)
            killed = machines.below("bob")
            cut_off = [each for each in machines.below("cyd") if each.name() == "sleep"]
            machines.processes["bob"].kill()
            machines.network.unplug("cyd")
            assert cut_off and wait_for(lambda: are_gone([*killed, *cut_off]))
            wait_for(lambda: machines.workers() == {"ada"})
            (box.out / "hang.cyd").unlink()
            machines.network.plug("cyd")
            assert "24 done, 0 failed" in finish(goal)
        finally:
            goal.kill()
        wait_for(lambda: machines.workers() == {"ada", "cyd"})

    assert sorted(landed_tasks(box)) == [*range(1, 25)] and box.git("status", "--porcelain") == ""
    assert {box.read(f"t{number}.txt").strip() for number in range(1, 25)} == {"ada", "bob", "cyd"}
    books = records(box).values()
    assert {(len(each["runs"]), each["attempts"], each["infrastructure_failures"]) for each in books} == {
        (1, 0, 0)
    }
    said = "".join(notes(box, number) for number in range(1, 25))
    assert "Lost the worker bob" in said and "Lost the worker cyd" in said
    assert " ".join(["home", *sorted(f"t{n}.txt" for n in range(1, 25))]) in (box.out / "suites").read_text()


@pytest.mark.slow
def test_probes_and_secrets_stay_at_home_and_a_run_is_steered_and_stopped_there(box):
    box.write({"imp/data/holdout/09-old.py": "# OLD-PROBE\n", "deploy.pem": "TRACKED-KEY\n"})
    box.write({"api/imp/data/holdout/01-its.py": "# OLD-PROBE of another project\n"})
    box.write({"noise.bin": os.urandom(700_000)})
    agents = ("sequencer", "planner", "builder", "reviewer", "documenter")
    plan(box, {1: {}, 2: {"after": [1]}}, agents, cluster={"send": [".env"]})
    box.write({".env": "TOKEN=named-4f9a1c77e2\n", ".env.local": "TOKEN=UNNAMED-4f9a1c77e2\n"})
    box.write({"credentials.json": '{"password": "UNTRACKED-4f9a1c77"}', "draft.md": "mine\n"})
    probe = "import os  # NEW-PROBE\nassert os.system('grep -q cheat t?.txt')\n"
    first = f'grep -q named .env && test -e draft.md && ! test -s "$HOME/{KEY}" && {BUILD}'
    box.agent(
        probes=put({"imp/data/holdout/it.py": probe}) + report(summary="NEW-PROBE looks for a cheat"),
        build=by_task(
            t1=f"[ $K = 1 ] && {{ echo begun > early.txt; pause; }}; {first}",
            t2=f"[ $K = 1 ] && echo cheat > t2.txt || {BUILD}",
        ),
        review=APPROVE,
    )
    with cluster(box) as machines:
        machines.join("ada")
        goal = box.start("goal", "--cluster")
        box.paused()
        run = records(box)[1]["run"]
        assert box.json("cluster")["workers"][0]["runs"] == [run]
        wait_for(lambda: box.json("phases", run)[-1]["name"] == "build")
        agent = [each for each in machines.below("ada") if each.name() == "sh"]
        box.imp("reply", run, "Mind the gap")
        wait_for(
            lambda: any(
                machines.home("ada").glob(
                    f"imp-workspaces/mirrors/*/1/*/imp/data/sessions/{run}/steering.jsonl"
                )
            )
        )
        box.imp("stop", run, "--now")
        finish(goal, code=1)
        assert agent and wait_for(lambda: are_gone(agent))
        assert "early.txt" in box.imp("diff", run).stdout

        # The next goal takes the run up where it was, and a probe refuses the first try at task 2.
        assert "2 done" in finish(box.start("goal", "--cluster"))
        held = all_bytes(machines.home("ada"))

    assert landed_tasks(box) == [1, 2] and box.read("t2.txt") == "ada\n" and box.read("early.txt")
    assert box.read("deploy.pem") == "TRACKED-KEY\n" and "credentials.json" not in box.git("ls-files")
    assert "Mind the gap" in (box.out / "build.t1.2.prompt").read_text()
    assert [box.calls.count(phase) for phase in ("probes", "plan", "build", "review")] == [2, 3, 4, 3]
    assert "Holdout probes failed" in records(box)[2]["history"][0]
    assert b"named-4f9a" in held and b"mine\n" in held
    assert not [each for each in (b"OLD-PROBE", b"NEW-PROBE", b"TRACKED-", b"UNNAMED") if each in held]
    assert "credentials.json, deploy.pem" in notes(box, 1) and "reused" not in notes(box, 2)


@pytest.mark.slow
def test_conflicts_unfit_workers_and_work_that_is_red_only_at_home(box):
    test = f'[ ! -e "$OUT/broken.$WORKER" ] && ! grep -s "not at $WORKER" *.txt && {{ {SUITE}; }}'
    plan(box, {1: {}, 2: {}, 3: {"after": [1, 2]}}, test=test)
    together = 'until [ $(wc -l < "$OUT/build.tasks") -ge 2 ]; do sleep 0.05; done; '
    box.agent(
        build=by_task(f"{together}{BUILD}; echo $N > b.txt", t3="echo not at home > t3.txt"),
        fix="echo mended $WORKER > t3.txt",
        **{"continue": by_task("echo $N $WORKER >> b.txt")},
    )
    with cluster(box) as machines:
        assert "has no worker" in box.imp("goal", "--cluster", code=1).stderr
        machines.join("ada", slots=2)
        assert "3 done" in finish(box.start("goal", "--cluster"))
        assert (
            sorted(box.read("b.txt").split()) == ["1", "2", "ada"] and box.read("t3.txt") == "mended home\n"
        )

        machines.processes["ada"].send_signal(signal.SIGINT)
        assert "Traceback" not in machines.processes["ada"].communicate()[0]
        (box.out / "broken.bob").touch()
        machines.join("bob")
        box.write(tasks.files({4: {}}))
        box.commit()
        assert "1 done" in finish(box.start("goal", "--cluster"))
        assert "The worker bob cannot go on. The suite is red there" in notes(box, 4)
        assert box.read("t4.txt") == "home\n" and box.calls.count("build") == 4

        # Neither Dask's web pages nor anything else listens, but for the scheduler's one port.
        scheduler = json.loads((box.home / ".local/state/imp/cluster/status.json").read_text())["pid"]
        assert (listens_at(scheduler), listens_at(machines.processes["bob"].pid)) == ([machines.address], [])
        assert "running already" in box.imp("cluster", "start", code=1).stderr

        (box.out / "broken.bob").unlink()
        box.write(tasks.files({5: {}}))
        box.commit().agent(build=by_task(f"[ $WORKER = home ] || pause; {BUILD}"))
        goal = box.start("goal", "--cluster")
        box.paused()
        agent = [each for each in machines.below("bob") if each.name() == "sh"]
        box.imp("cluster", "stop")
        assert "1 done" in finish(goal) and box.read("t5.txt") == "home\n"
        assert agent and wait_for(lambda: are_gone(agent))
    assert "No cluster is running" in box.imp("goal", "--cluster", code=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize("hosted", ["github"], indirect=True)
def test_a_pull_request_gets_todays_roster_a_named_submodule_and_the_edit_of_a_secret_file(box, hosted):
    box.sh('git init -q "$OUT/lib"; cd "$OUT/lib"; echo part > part.c; git add .; git commit -qm Part')
    box.sh('git submodule add -q "$OUT/lib" lib')
    box.write({".npmrc": "fund=false\n"})
    plan(box, {1: {}}, forge=hosted.settings)
    hosted.host(box)
    build = "echo $WORKER $(cat lib/part.c) > t1.txt; echo audit=false >> .npmrc"
    box.agent(build=by_task(build), **{"continue": 'grep -q audit "$PROMPT" && echo audit=false >> .npmrc'})
    with cluster(box) as machines:
        machines.join("ada")
        assert "does not get the submodule lib" in box.imp("goal", "--cluster", "--pr", code=1).stderr
        checks = {"test": 'echo $WORKER >> "$OUT/unpushed"'}
        box.roster(["builder"], checks=checks, forge=hosted.settings, cluster={"send": ["lib"]})
        assert "1 in review" in finish(box.start("goal", "--cluster", "--pr"))

        # A worker that is shut out says so, and comes back with the new key.
        ada = machines.processes["ada"]
        box.imp("cluster", "stop")
        assert "Lost the scheduler" in ada.stdout.readline()
        (box.home / KEY).unlink()
        box.imp("cluster", "start", "--address", machines.address)
        assert "different keys" in ada.stdout.readline() and listens_at(ada.pid) == []
        write_private(machines.home("ada") / KEY, box.home.joinpath(KEY).read_text().encode("utf-16"))
        assert "works for" in ada.stdout.readline()

    branch = hosted.requests()[0].branch
    assert hosted.read(branch, "t1.txt") == "ada part\n" and "ada" in (box.out / "unpushed").read_text()
    assert hosted.read(branch, ".npmrc") == "fund=false\naudit=false\n"
    assert "unpushed" not in hosted.read(branch, "imp/fia.config.yaml")


WORKFLOW = """\
from functools import partial
from imp_tui import flow

def look(name, branch):
    return flow.ask(branch, name, "scout", flow.GenericOutput, name, "Look")

@flow.workflow("Mine", "builder", "scout", tested=True)
async def mine(run):
    await flow.build(run)
    await flow.verify(run)
    await flow.parallel(run, {name: partial(look, name) for name in ("left", "right")})
    if not await flow.approval(run, "ship", "Ship it?"):
        flow.fail("No.")
"""


@pytest.mark.slow
def test_a_worker_uses_its_own_login_and_packages_for_a_workflow_that_asks(box):
    manifest = {"name": "app", "dependencies": {"part": "file:part"}}
    box.write(
        {"package.json": json.dumps(manifest), "part/package.json": '{"name": "part", "version": "1.0.0"}'}
    )
    box.write({"imp/workflows/mine.py": WORKFLOW, **tasks.files({1: {"workflow": "mine"}})})
    builder = {"coding_agent": "pi", "model": MODELS["pi"]}
    box.roster({"builder": builder, "scout": {}}, checks={"test": "test -e node_modules/part/package.json"})
    steps = [Shell("echo $WORKER > t1.txt"), Say('{"status": "success"}')]
    with loopback_only(), ModelServer(steps) as server:
        box.sh(f"{need('npm')} install --offline --no-audit --no-update-notifier")
        box.commit().env |= offline(box.home, server.url)
        with cluster(box) as machines:
            login = configure("pi", machines.home("ada"), server.url)
            machines.join("ada", **login | {"TMPDIR": "/tmp"})  # a socket's path there must be short
            goal = box.start("goal", "--cluster")
            box.id = wait_for(lambda: [row["fda_id"] for row in box.json("runs") if row["waits_for"]], 120)[0]
            box.imp("reply", box.id, "yes")
            assert "1 done" in finish(goal)
    assert box.read("t1.txt") == "ada\n" and len(box.calls) == 2
    assert box.json("runs")[0]["total_tokens"] == server.usage.tokens and len(box.events("awaiting")) == 1
    assert "t1.txt" in box.read(f"imp/data/sessions/{box.id}/builder/raw_output.jsonl")
    assert "reused" not in box.notes()


def test_what_is_wrong_is_said_and_dask_stays_unloaded(box):
    for address, words in {
        "0.0.0.0": "names no machine",
        "a b": "is no address",
        "h:70000": "is no address",
    }.items():
        assert words in box.imp("cluster", "start", "--address", address, code=2).stderr
    assert "lacks the cluster's key" in box.imp("cluster", "join", code=1).stderr
    without = (
        "import sys; sys.modules.update(dask=None, distributed=None); from imp_tui.cli import main; main()"
    )
    for words in (["cluster", "start"], ["goal", "--cluster"]):
        done = subprocess.run(
            [sys.executable, "-P", "-c", without, *words],
            cwd=box.root,
            env=box.env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 1 and "'.[cluster]'" in done.stderr, done.stderr
