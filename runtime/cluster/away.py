"""The step in which a run's agents and checks work on another machine.

The workflow then runs at home as on a resume, so whatever no worker has done is done here.
"""

from runtime.cluster.link import Lost, configure_dask
from runtime.cluster.messages import Ending
from runtime.cluster.obstacles import obstacle
from runtime.cluster.status import read_status
from runtime.cluster.trip import Trip
from runtime.run.run import Run
from runtime.trace.recorder import RunEnded
from runtime.verify.verifier import GUARDED

MOST_TRIPS = 5


async def away(run: Run) -> None:
    configure_dask()
    run.verifier.borrowed = {}
    with run.team.limits.paused():  # the worker keeps the time
        ending = await _find_worker(run)
    if ending and not ending.is_accepted:
        raise RunEnded(ending.result.outcome, ending.result.reason)
    run.work.move_to(run.tree)
    run.work.lay_out_notes()
    run.team.shared.is_back, run.team.shared.has_worked = True, False  # so no approval is asked twice
    if ending:
        run.log.remarks += [each for each in run.log.mask(ending.remarks) if each not in run.log.remarks]
        run.verifier.borrowed = {run.tree: _trusted(run, ending)}


async def _find_worker(run: Run) -> Ending | None:
    """None if the run is to go on at home."""
    if why := obstacle(run.work.repo, run.team.settings.cluster.send, run.work.start.head):
        run.log.note("cluster", f"{why} So the run goes on here.", warning=True)
        return None
    unfit: set[str] = set()
    for _ in range(MOST_TRIPS):
        run.team.limits.check_stop()
        if not (status := read_status()):
            run.log.note("cluster", "The cluster has stopped, so the run goes on here.", warning=True)
            return None
        others = [each.address for each in status.workers if each.address not in unfit] if unfit else None
        if others == []:
            break
        trip = Trip(run, status)
        try:
            ending = await trip.make(others)
        except Lost:
            if trip.worker:
                run.log.note("cluster", f"Lost the worker {trip.worker.name}.", warning=True)
            continue
        if not ending.result.is_infrastructure_failure:
            return ending
        assert trip.worker
        unfit.add(trip.worker.address)
        why = f"The worker {trip.worker.name} cannot go on. {ending.result.reason}"
        run.log.note("cluster", why, warning=True)
    run.log.note("cluster", "No worker could finish the run, so it goes on here.", warning=True)
    return None


def _trusted(run: Run, ending: Ending) -> dict[str, str]:
    """The worker's verdicts that home need not find again before the landing.

    Only home knows the user's secrets. And work that a landing has sent back may be red only here.
    """
    doubted = set(GUARDED)
    if run.state.landing.conflicts:
        doubted |= {name for name, gate in run.verifier.gates.items() if gate.on_commit}
    return {gate: fact for gate, fact in ending.passed.items() if gate not in doubted}
