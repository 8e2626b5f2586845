"""A goal in every state at once, written through the real journal and trace."""

import os

from runtime.base.processes import liveness
from runtime.goal.journal import Header, Journal, Options, Record
from runtime.plan.edit import edit_plan
from runtime.plan.save import save

TASKS = {
    1: ("Record an expense", []),
    2: ("Balances per person", [1]),
    3: ("Export to CSV", [1]),
    4: ("Recurring expenses", [1]),
    5: ("Import a bank statement", [1]),
    6: ("Round shares to whole cents", [1]),
    7: ("Settle up", [2, 6]),
    8: ("Close the month", [3, 7]),
}


def busy_goal(stage, ending=""):
    done = [1, 2, 3, 4] if ending else [1]
    edits = {
        number: {
            "title": title,
            "blocked_by": after,
            "status": "done" if number in done else "pending",
            "proof": f"pytest -k {title.split()[0].lower()}",
        }
        for number, (title, after) in TASKS.items()
    }
    save(stage.project.root, lambda plan: edit_plan(plan, edits))
    records = {}
    for number in range(1, 7):
        run = stage.run(f"{number}c40e77a", TASKS[number][0]).phase("request").phase("setup")
        run.agent("build").spend(21_000, 0.12)
        record = records[f"{number:02}"] = Record(f"{number:02}", TASKS[number][0], runs=[run.id])
        if number in done:
            record.standing = "done"
            run.end()
        elif number == 5:
            record.standing, record.reason = "failed", "Its proof `pytest -k import` failed (1 failed)."
            run.end("verification_failed", record.reason)
        elif number == 6:
            record.standing, record.reason, record.run = (
                "held",
                "Who gets the cent that is left over?",
                run.id,
            )
            run.end("blocked", record.reason)
        else:
            record.standing, record.run, record.attempts = "running", run.id, int(number == 4)
            run.phase("test_1").check(number != 4, "")
            run.agent("fix_1") if number == 4 else run.phase("commit")
    pid = os.getpid()
    header = Header(Options(jobs=4), None, len(TASKS), pid, liveness.started(pid), ending, bool(ending))
    journal = Journal(stage.project, header, records)
    journal.rewrite()
    return journal
