"""One try at having a worker carry a run on, as seen from home."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import suppress

from distributed import Client, Future

from runtime.base import text
from runtime.base.files import remove
from runtime.cluster import worker
from runtime.cluster.customs import Customs
from runtime.cluster.folders import Folder, is_mail, is_output, write_files
from runtime.cluster.key import security
from runtime.cluster.link import Link, Lost, linked
from runtime.cluster.messages import VERSION, Ending, File, Hello, Mail, Report, Ticket
from runtime.cluster.status import Status, read_status
from runtime.run.announce import announce
from runtime.run.run import Run
from runtime.run.spec import RunResult
from runtime.trace import mailbox
from runtime.trace.relay import Relay

_MAIL_SECONDS = 0.25
_LAST_WORD_SECONDS = 5  # for a worker that is stopped to send what its agent had written


class Trip:
    def __init__(self, run: Run, status: Status) -> None:
        self._run, self._status, self._customs = run, status, Customs(run)
        self.worker: Hello | None = None

    async def make(self, addresses: Sequence[str] | None) -> Ending:
        """To one of those workers, or to any. Whatever it had reported stands even if it is `Lost`."""
        run, repo, status = self._run, self._run.work.repo, self._status
        ticket = Ticket(
            job=os.urandom(8).hex(),
            project=repo.home.name,
            folder=repo.top.name,
            object_format=repo.object_format,
            lease=status.lease,
        )
        client = Client(
            f"tls://{status.address}", security=security(), asynchronous=True, set_as_default=False
        )
        try:
            async with linked(status.address, ticket.job, "home", status.lease) as link:
                try:
                    await client
                except OSError as error:
                    raise Lost from error
                key = ("imp", run.spec.id, ticket.job)
                task = client.submit(worker.take, ticket.model_dump(), key=key, workers=addresses, pure=False)
                self.worker = await self._greeting(link, task, addresses)
                ending = await self._stay(link, self.worker)
                if ending.result.outcome == "aborted":  # the worker is leaving
                    raise Lost
                return ending
        finally:
            with suppress(OSError):
                await client.close(timeout=1)

    async def _greeting(self, link: Link, task: Future, addresses: Sequence[str] | None) -> Hello:
        greeting, is_told = asyncio.create_task(link.receive(Hello, is_first=True)), False
        try:
            while not (await asyncio.wait([greeting], timeout=_MAIL_SECONDS))[0]:
                self._run.team.limits.check_stop()
                present = {each.address for each in status.workers} if (status := read_status()) else set()
                if task.status == "error":
                    why = (
                        f"A worker could not start the run: {text.headline(str(await task.exception()), 200)}"
                    )
                    self._run.log.note("cluster", why, warning=True)
                if task.done() or (addresses and present.isdisjoint(addresses)):
                    raise Lost
                if not (present or is_told):
                    waits = f"Waits for a worker. `imp cluster join {self._status.address}` adds one."
                    self._run.log.note("cluster", waits, warning=True)
                    is_told = True
            return greeting.result()
        finally:
            greeting.cancel()

    async def _stay(self, link: Link, hello: Hello) -> Ending:
        run = self._run
        if hello.version != VERSION:
            reason = f"It has imp {hello.version}, and this machine has {VERSION}."
            return Ending(result=RunResult(outcome="failed", reason=reason, is_infrastructure_failure=True))
        said = f"The worker {hello.name} takes the run."
        if withheld := self._customs.secrets_withheld:
            said += (
                f" It does not get {run.work.repo.listing(withheld)}; `cluster.send` can name secret files."
            )
        run.log.note("cluster", said)
        mail = Folder(run.log.folder, lambda path: is_mail(path) and path != "stop")
        order = await asyncio.to_thread(self._customs.order, hello.trees)
        order.session += mail.changes()
        await link.send(order)
        relay = Relay(run.log)
        following, last = asyncio.create_task(self._follow(link, relay)), None
        try:
            while not (await asyncio.wait([following], timeout=_MAIL_SECONDS))[0]:
                files, stop = mail.changes(), run.team.limits.stop_request()
                if files or stop != last:
                    await link.send(Mail(files=files, stop=(last := stop)))
            return following.result()
        except asyncio.CancelledError:
            with suppress(Lost):
                asked = run.team.limits.stop_request()
                await link.send(Mail(stop=mailbox.StopRequest(asked.reason if asked else "", now=True)))
                await asyncio.wait([following], timeout=_LAST_WORD_SECONDS)
            raise
        finally:
            following.cancel()
            await asyncio.gather(following, return_exceptions=True)
            run.state.asking = {}
            self._customs.hand_back()
            relay.close(str(run.interruption or f"The worker {hello.name} was lost."))

    async def _follow(self, link: Link, relay: Relay) -> Ending:
        run, customs = self._run, self._customs
        while True:
            report = await link.receive(Report)
            customs.take_trees(report)
            write_files(run.log.folder, (self._masked(each) for each in report.files if is_output(each.path)))
            if report.state:
                customs.take_state(report.state)
            records = json.loads(customs.at_home(json.dumps(report.events)))
            for record in records:
                relay.take(record)
                if record["type"] == "received":
                    remove(mailbox.signal_file(run.log.folder, record["name"]))
            for record in records:
                if record["type"] == "awaiting" and (question := run.state.asking.get(record["name"])):
                    await announce(run, "waiting", question)
            if report.ending:
                write_files(run.work.kept, report.ending.kept)
                return report.ending

    def _masked(self, file: File) -> File:
        """The worker has masked only the secrets that it knows."""
        content = self._run.log.mask.text(file.content.decode(errors="surrogateescape"))
        return file.model_copy(update={"content": content.encode(errors="surrogateescape")})
