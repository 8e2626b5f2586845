import pytest

from imp_tui.app import Cockpit
from runtime.base import text
from runtime.setup.doctor.findings import Finding, Section
from screens import doctor
from screens.frame import settle
from tests.screens.stage import RED, busy_morning, commit, talking

SCENES = {
    "home": ("home", []),
    "runs": ("runs", []),
    "live_run": ("home", ["enter"]),
    "diff": ("runs", ["G", "enter", "]"]),
    "timeline": ("runs", ["G", "enter", *"]]]"]),
    "checks": ("runs", ["G", "enter", *"]]"]),
    "gates": ("runs", ["G", "enter", *"]]]]"]),
    "reports": ("runs", ["G", "enter", *"[[[["]),
    "prompts": ("runs", ["G", "enter", *"[[["]),
    "request": ("runs", ["G", "enter", *"[["]),
    "review": ("runs", ["G", "enter", *"]]]]]"]),
    "start": ("home", ["n"]),
    "answer": ("runs", [*"jjr"]),
    "stop": ("home", ["s"]),
    "steer": ("home", ["m"]),
    "discard": ("runs", [*"jjjD"]),
    "palette": ("home", ["ctrl+p", *"run"]),
    "help": ("runs", ["question_mark"]),
    "light": ("home", ["T"]),
}
EXPORT = (
    'def row(note):\n    return note\n\n\ndef export(expenses):\n    return "\\n".join(map(row, expenses))\n'
)
QUOTED = EXPORT.replace("return note", """return f'"{note}"' if "," in note else note""")
TEST = """def test_quotes_commas():\n    assert row("a,b") == '"a,b"'\n"""
sizes = pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])


def pressing(keys):
    async def press(pilot):
        await settle(pilot, pilot.app.store)
        for key in keys:
            await pilot.press(key)
            await settle(pilot, pilot.app.store)
        for worker in [worker for worker in pilot.app.workers if worker.node is not pilot.app]:
            await worker.wait()
        await settle(pilot, pilot.app.store)

    return press


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, stage, scene, size):
    after = {"src/export.py": QUOTED, "tests/test_export.py": TEST}
    busy_morning(stage, commit(stage.project.root, {"src/export.py": EXPORT}, after))
    prompts = stage.project.sessions / "a1c40e77/reviewer/prompts"
    prompts.mkdir(parents=True)
    (prompts / "user.md").write_text("# Add CSV export\n\nOne row for each expense.\n")
    tab, keys = SCENES[scene]
    assert snap_compare(Cockpit(stage.project, tab), terminal_size=size, run_before=pressing(keys))


@sizes
@pytest.mark.parametrize("tab", ["home", "runs"])
def test_conversation(snap_compare, stage, tab, size):
    talking(stage)
    assert snap_compare(Cockpit(stage.project, tab), terminal_size=size, run_before=pressing([]))


@sizes
def test_not_set_up(snap_compare, stage, size):
    stage.project.roster.unlink()
    assert snap_compare(Cockpit(stage.project), terminal_size=size, run_before=pressing([]))


@sizes
def test_no_runs(snap_compare, stage, size):
    assert snap_compare(Cockpit(stage.project), terminal_size=size, run_before=pressing([]))


@sizes
def test_approve(snap_compare, stage, size):
    run = stage.run("a1c40e77", "Move the rates to a table").agent("plan", "Write the plan")
    run.emit("awaiting", "approval", note="The plan drops the column `rate`. Go on?")
    assert snap_compare(Cockpit(stage.project), terminal_size=size, run_before=pressing(["A"]))


@sizes
def test_suite(snap_compare, repo, monkeypatch, size):
    monkeypatch.setattr(text, "duration", lambda _: "0.4s")
    repo.write({"red.txt": RED})
    repo.roster(checks={"test": "cat red.txt; exit 1"})
    assert snap_compare(Cockpit(repo.project), terminal_size=size, run_before=pressing(["t"]))


@sizes
def test_doctor(snap_compare, stage, monkeypatch, size):
    async def examine(_):  # the real findings name this machine's versions and paths
        engines = [
            Finding("claude_code", "ok", "logged in"),
            Finding("codex", "fail", "logged out. Log in with `codex login`."),
        ]
        files = [Finding("harness", "warn", "1 file is missing: .pi/prompts/note.md. Run `imp fix`.")]
        return [Section("Engines", engines), Section("Project", files)]

    monkeypatch.setattr(doctor, "examine", examine)
    assert snap_compare(Cockpit(stage.project), terminal_size=size, run_before=pressing(["exclamation_mark"]))
