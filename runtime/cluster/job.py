"""One run's stay on a worker, in a process that ends when its line or its worker does."""

import asyncio
import json
import multiprocessing
import os
import signal
import threading
import traceback
from concurrent.futures import Future
from contextlib import suppress

from runtime.base.errors import ImpError
from runtime.cluster import objects
from runtime.cluster.folders import Folder, is_output, write_files
from runtime.cluster.link import Link, Lost, configure_dask, linked
from runtime.cluster.messages import VERSION, Ending, Hello, Mail, Order, Report, Ticket
from runtime.cluster.mirror import Mirror
from runtime.config.machine import forget
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.run.run import Run
from runtime.run.spec import RunResult
from runtime.run.state import RunState
from runtime.trace import mailbox
from runtime.trace.recorder import RunEnded
from runtime.verify.gates import suite
from runtime.verify.trial import is_red
from runtime.workflows.baseline import start_results
from runtime.workflows.launch.execute import execute
from runtime.workflows.launch.start import check_can_run

_REPORT_SECONDS = 0.25


def main(ticket: Ticket, scheduler: str, name: str, address: str) -> None:
    """The run has the main thread, for the signals. The line has another, which no git call holds up."""
    configure_dask()
    mirror = Mirror(ticket)
    hello = Hello(name=name, address=address, version=VERSION, trees=mirror.trees())
    ready, ending = Future[_Job](), Future[Ending]()

    async def attend() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        attending, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert attending
        loop.add_reader(parent.sentinel, attending.cancel)
        async with linked(scheduler, ticket.job, "worker", ticket.lease) as link:
            await link.send(hello)
            order = await link.receive(Order)
            try:
                job = await asyncio.to_thread(_Job, mirror, order)
            except (ImpError, OSError) as error:
                await link.send(Report(ending=_refusal(error)))
                while True:
                    await link.receive(Mail)
            ready.set_result(job)
            await asyncio.gather(job.listen(link), job.tell(link, ending))

    def keep_line() -> None:
        try:
            with suppress(Lost, asyncio.CancelledError):
                asyncio.run(attend())
        except Exception:
            traceback.print_exc()  # now, since the signal may end the process at once
        finally:  # home hangs up once it has the ending
            os.kill(os.getpid(), signal.SIGTERM)

    (line := threading.Thread(target=keep_line, daemon=True)).start()
    with suppress(KeyboardInterrupt):
        ending.set_result(ready.result().work())
        line.join()


def _refusal(error: Exception) -> Ending:
    return Ending(result=RunResult(outcome="failed", reason=str(error), is_infrastructure_failure=True))


class _Job:
    def __init__(self, mirror: Mirror, order: Order) -> None:
        self._order, self._state = order, RunState.model_validate(json.loads(order.state))
        assert self._state.work.start
        self._start = self._state.work.start
        self._project: Project = mirror.check_out(order, self._start)
        self._project.make_data()
        check_can_run(self._project, self._state.spec)
        self._git = Repo(self._project).trees.git
        self._folder = self._project.sessions / self._state.spec.id
        write_files(self._folder, order.session)
        self._output = Folder(self._folder, is_output)
        self._output.changes()  # home has those
        self._events = Folder(self._folder, "events.jsonl".__eq__)
        self._saved = Folder(self._folder, "run.json".__eq__)
        self._asked = objects.ids_in(order.state)
        self._shared = objects.trees_among(self._git, self._asked)
        self._run: Run | None = None

    def work(self) -> Ending:
        try:
            result = execute(Attempt(root=self._project.root, state=self._state), first=self._begin)
        except (ImpError, OSError) as error:
            return _refusal(error)
        finally:
            forget(self._project)  # it is none of this machine's user's projects
        if not (run := self._run):
            return Ending(result=result)
        kept = Folder(run.work.kept, lambda _: True).changes()
        return Ending(result=result, passed=run.verifier.results, remarks=run.log.remarks, kept=kept)

    async def _begin(self, run: Run) -> None:
        """No agent is paid to mend what only this machine lacks."""
        self._run, run.team.shared.resumed = run, self._order.is_resumed
        run.log.phases[:] = [*self._order.phases, "setup"]
        if run.work.start.tree != self._start.tree:
            raise RunEnded("failed", "Its git does not check the files out as they were sent.")
        result = await start_results(run) if "test" in run.verifier.record.required else None
        if (
            result
            and is_red(result)
            and not (run.checks.settings.tolerate_existing and result.having("passed"))
        ):
            raise RunEnded("failed", f"The suite is red there before any work: {suite.fault(result)}.")

    async def listen(self, link: Link) -> None:
        while True:
            mail = await link.receive(Mail)
            write_files(self._folder, mail.files)
            if mail.stop:
                mailbox.request_stop(mailbox.stop_file(self._project, self._folder.name), *mail.stop)

    async def tell(self, link: Link, ending: "Future[Ending]") -> None:
        ended, is_over = asyncio.wrap_future(ending), False
        while not is_over:
            is_over = bool((await asyncio.wait([ended], timeout=_REPORT_SECONDS))[0])
            report = await asyncio.to_thread(self._report, ended.result() if is_over else None)
            if report != Report():
                await link.send(report)

    def _report(self, ending: Ending | None) -> Report:
        """The events are read first, so the state and the files are never older than they."""
        lines = b"".join(each.content for each in self._events.changes()).decode()
        state = b"".join(each.content for each in self._saved.changes()).decode()
        named = objects.ids_in(lines + state) - self._asked
        trees = objects.trees_among(self._git, named)
        packed = objects.pack(self._git, trees, self._shared) if trees else b""
        self._asked |= named
        self._shared += trees
        events = [json.loads(line) for line in lines.split("\n")[:-1]]
        files = self._output.changes()
        return Report(pack=packed, trees=trees, files=files, state=state, events=events, ending=ending)
