import json
import subprocess
from datetime import date

from runtime.plan.values import INBOX
from tests.support.plans import copy_sample, task_file, write
from tests.support.project import IMP


def imp(folder, *arguments, code=0):
    done = subprocess.run([IMP, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def test_status_from_a_subfolder(tmp_path):
    (git := copy_sample(tmp_path) / ".git").mkdir()
    (git / "HEAD").write_text("ref: refs/heads/main\n")
    write(tmp_path, task_file(10, blocked_by="077", more="Proof: `true`\n"))
    report = json.loads(imp(tmp_path / "ai-docs/todos", "status", "--json"))
    last = {key: report["tasks"][-1][key] for key in ("num", "title", "status", "blocked_by", "proof")}
    assert last == {
        "num": "10",
        "title": "Step 10",
        "status": "pending",
        "blocked_by": ["77"],
        "proof": "true",
    }
    assert (report["frontier"], report["specs"][1]["uncovered"]) == (["07"], ["FR-2", "FR-3"])
    assert (report["inbox"]["open"], report["milestones"][1]["done"], report["problems"][0]["line"]) == (
        4,
        1,
        4,
    )
    shown = imp(tmp_path, "status")
    assert shown.startswith("4 of 9 tasks done · 1 ready · 1 in progress · 1 deferred\n")
    assert "▸ ready" in shown and "○ after 77?" in shown and "10-step.md:4: Task 10 is blocked by 77" in shown
    assert "Money helpers" not in shown and "Money helpers" in imp(tmp_path, "status", "--all")


def test_notes_in_an_empty_folder(tmp_path):
    assert "No tasks" in imp(tmp_path, "status")
    assert "Give the note's text" in imp(tmp_path, "note", " ", code=2)
    assert not list(tmp_path.iterdir())
    assert json.loads(imp(tmp_path, "note", "a", "$HOME `theme`", "--json"))["text"] == "a $HOME `theme`"
    assert (tmp_path / INBOX).read_text() == f"# Inbox\n\n- [ ] {date.today()} — a $HOME `theme`\n"
