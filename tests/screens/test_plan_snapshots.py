import pytest

from imp_tui.app import Cockpit
from runtime.project import Project
from tests.screens.goals import busy_goal
from tests.screens.test_snapshots import pressing, sizes
from tests.support import tasks
from tests.support.plans import copy_sample
from tests.support.project import Sandbox, put

NEXT, BACK = "right_square_bracket", "left_square_bracket"
SCENES = {
    "tasks": ("work", []),
    "specs": ("work", [NEXT, NEXT, "j"]),
    "inbox": ("work", [BACK]),
    "form": ("work", ["e"]),
    "milestones": ("plan", []),
    "graph": ("plan", [NEXT, "j", "j"]),
    "routes": ("plan", [NEXT] * 2),
    "stack": ("plan", [NEXT] * 3),
    "components": ("plan", [NEXT] * 4),
    "decisions": ("plan", [NEXT] * 5),
    "problems": ("plan", [BACK]),
    "docs": ("plan", [BACK, BACK, *"jjjj", "enter"]),
}


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, stage, scene, size):
    copy_sample(stage.project.root)
    if scene == "problems":
        task = stage.project.root / "ai-docs/todos/issues/09-late.md"
        task.write_text("# 09 Remind late payers\n\nStatus: soon\nBlocked by: 12\n")
    tab, keys = SCENES[scene]
    assert snap_compare(Cockpit(stage.project, tab), terminal_size=size, run_before=pressing(keys))


@sizes
@pytest.mark.parametrize("ending", ["", "finished"], ids=["live", "report"])
def test_goal(snap_compare, stage, ending, size):
    busy_goal(stage, ending)
    keys = [NEXT, "g"] if ending else ["g", *"jjjj"]
    assert snap_compare(Cockpit(stage.project, "work"), terminal_size=size, run_before=pressing(keys))


@sizes
def test_review(snap_compare, tmp_path, home, size):
    repo = Sandbox(tmp_path, home)
    repo.roster(["planner"])
    files = tasks.files({1: {}, 2: {"after": [1]}, 3: {"after": [1, 2]}}, boxes=True, milestone="M1")
    repo.agent(map=put(files | tasks.milestones("M1") | {"ai-docs/architecture.md": "# One module each"}))
    repo.commit().attempt("map", "Share expenses", outcome="not_landed")
    assert snap_compare(Cockpit(Project(repo.root), "work"), terminal_size=size, run_before=pressing(["v"]))
