"""The one way in which a run starts an agent, a check or a hook."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from runtime.base.processes import child
from runtime.base.processes.child import Child, Finished


@dataclass(frozen=True)
class Executor:
    """Where programs run, and with what environment. A workspace gives out its own."""

    cwd: Path
    env: Mapping[str, str]

    def with_env(self, added: Mapping[str, str]) -> "Executor":
        return replace(self, env={**self.env, **added})

    def within(self, folder: Path) -> "Executor":
        return replace(self, cwd=folder).with_env({"PWD": str(folder)})

    def spawn(self, argv: Sequence[str], stdin: bytes | None = b"") -> AbstractAsyncContextManager[Child]:
        return child.spawn(argv, cwd=self.cwd, env=self.env, stdin=stdin)

    async def capture(self, argv: Sequence[str], timeout: float) -> Finished:
        return await child.capture(argv, cwd=self.cwd, env=self.env, timeout=timeout)
