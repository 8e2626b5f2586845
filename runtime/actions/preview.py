"""The project's dev server, on a copy of a run's files. What it writes there is dropped."""

from collections.abc import Callable
from contextlib import ExitStack

from runtime.actions.suite import stream
from runtime.actions.visit import Copy, files_of
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.base.threads import to_its_end
from runtime.config.detect.dev_server import dev_command
from runtime.project import ROSTER, Project
from runtime.workspace.services import ServiceDown, running


async def preview(project: Project, run_id: str, say: Callable[[list[str]], None]) -> int:
    """`say` gets the address and the command, and then the output, masked. Cancel it to stop the server."""
    with ExitStack() as on_close:
        copy = await to_its_end(lambda: on_close.enter_context(files_of(project, run_id)))
        command, executor = _command(copy), copy.workspace.executor()
        port = executor.env["IMP_PORT"]
        try:
            # A service may take the first port, so there the server has the last.
            if services := copy.settings.checks.services:
                port = executor.env["IMP_PORT_RANGE"].partition("-")[2]
            async with running(services, executor) as served:
                say([f"http://localhost:{port}"])
                served = served.with_env({"PORT": port, "IMP_PORT": port, "PYTHONUNBUFFERED": "1"})
                # Vite, for one, exits when its input ends.
                spawning = served.spawn(["/bin/sh", "-c", command], stdin=None)
                return await stream(command, spawning, Masker(project.root), say)
        except ServiceDown as down:
            raise ImpError(f"In `checks.services`, {down}.") from None


def _command(copy: Copy) -> str:
    given = copy.settings.checks.preview
    if command := (dev_command(copy.workspace.root) if given is None else given).strip():
        return command
    raise ImpError(
        f"No dev server was found. Set `checks.preview` in {ROSTER} to a command that listens on $PORT."
    )
