"""Once one entrant has landed, the others are set aside."""

import asyncio

from runtime.base import locks, text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.base.waiting import wait_for
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.run import hand_edits
from runtime.trace import events, mailbox
from runtime.trace.race import race_of
from runtime.trace.reader import read
from runtime.trace.writer import emit_once
from runtime.workflows.launch.resume import discard

_LOCK_SECONDS = 3  # a run that has just ended may not have let go yet


async def set_aside(project: Project, race_id: str) -> str:
    """Returns what became of the others, also if that was done before. Nothing while none has landed."""
    repo = Repo(project)
    async with locks.holding(repo.home / "runs" / race_id / "closing.lock"):
        if not (winner := (race := read(project.db, race_of(race_id))).landed):
            return ""
        while live := [
            each for each in race.entrants if each.run["status"] == "running" and not each.has_landed
        ]:
            for each in live:
                mailbox.request_stop(
                    mailbox.stop_file(project, each.id), f"{winner.id} has landed.", now=True
                )
            await asyncio.sleep(0.1)
            race = read(project.db, race_of(race_id))
        others = [each for each in race.entrants if each.run["status"] != "success" and not each.has_landed]
        kept = {each.id: why for each in others if each.is_open and (why := await _drop(repo, each.id))}
        said = [f"{run_id} is kept. {why}" for run_id, why in kept.items()]
        if gone := [each.id for each in others if each.id not in kept]:
            said.insert(0, f"Set aside: {text.listing(gone)}. `imp diff {gone[0]}` still shows that work.")
        if race.run["status"] == "fail":  # a race that is under way ends by itself
            reason = " ".join([f"{winner.name} has landed.", *said])
            end = events.RunEnd(name="goal_met", outcome="goal_met", reason=reason, accepted=True)
            emit_once(project.db, project.sessions / race_id, Masker(project.root), end)
        return " ".join(said)


async def _drop(repo: Repo, run_id: str) -> str:
    """Returns why not, where the user has had a hand in it."""
    visit = hand_edits.visit_lock(repo, run_id)
    try:
        await wait_for(visit.wait(), _LOCK_SECONDS)
        if hand_edits.collect(repo, run_id):
            return f"You have changed its files. `imp discard {run_id}` drops it."
        discard(repo.project, run_id)
    except TimeoutError:
        return f"You have its files open. `imp discard {run_id}` drops it."
    except ImpError as refusal:
        return str(refusal)
    finally:
        visit.release()
    return ""
