"""Any program as an agent: the prompt on stdin, the answer on stdout."""

from collections.abc import Iterable

from runtime.engines.adapter import Adapter, Launch
from runtime.engines.events import Answer, EngineFailure, Event, Request, Text


class Command(Adapter):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._lines: list[str] = []

    async def launch(self, program: str) -> Launch:
        request = self.request
        return Launch(
            [*request.target.command[1:]], "\n\n".join(filter(None, [request.system, request.prompt]))
        )

    def read(self, line: str) -> Iterable[Event]:
        self._lines.append(line)
        return [Text(f"{line}\n")]

    def exited(self, code: int, stderr: str) -> Answer | EngineFailure:
        if code == 0:
            return Answer("\n".join(self._lines))
        return EngineFailure(
            "crash", f"{self.request.target.command[0]} exited with code {code}.\n{stderr}".strip()
        )
