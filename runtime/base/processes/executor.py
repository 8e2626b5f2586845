"""The one way in which a run starts an agent, a check or a hook."""

import subprocess
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from runtime.base.processes import child
from runtime.base.processes.child import Child, Finished
from runtime.base.processes.overlay import Overlay, mounted
from runtime.base.processes.sandbox import Rule, Sandbox


@dataclass(frozen=True)
class Executor:
    """Where programs run, with what environment and in what sandbox. A workspace gives out its own."""

    cwd: Path
    env: Mapping[str, str]
    sandbox: Sandbox | None = None
    moved: tuple[Path, Path] | None = None  # a folder, and where the sandbox shows it to programs
    overlays: tuple[Overlay, ...] = ()  # under bubblewrap
    on_start: Callable[[int], None] | None = None  # gets the id of each program's shepherd

    def with_env(self, added: Mapping[str, str]) -> "Executor":
        return replace(self, env={**self.env, **added})

    def with_rules(self, rules: Iterable[Rule]) -> "Executor":
        return replace(self, sandbox=self.sandbox.with_rules(rules)) if self.sandbox else self

    def within(self, folder: Path) -> "Executor":
        return replace(self, cwd=folder).with_env({"PWD": str(folder)})

    def in_background(self) -> "Executor":
        """For a program that runs beside others, and so leaves it to them to write to the overlays."""
        return replace(self, overlays=tuple(each._replace(work=None) for each in self.overlays))

    @property
    def seen_cwd(self) -> Path:
        """As the programs name it."""
        return Path(self._seen(str(self.cwd)))

    @asynccontextmanager
    async def spawn(self, argv: Sequence[str], stdin: bytes | None = b"") -> AsyncIterator[Child]:
        landlock = []
        if (sandbox := self.sandbox) and sandbox.kind == "Landlock":
            landlock = [*map(str, sandbox.writable), *(f"!{path}" for path in sandbox.unreadable)]
        with self._wrapped(argv) as (words, env):
            async with child.spawn(words, cwd=self.cwd, env=env, stdin=stdin, landlock=landlock) as program:
                if self.on_start:
                    self.on_start(program.pid)
                yield program

    def attach(self, argv: Sequence[str]) -> int:
        """Give a program the terminal, and wait for its exit code. Landlock does not confine it."""
        with self._wrapped(argv) as (words, env):
            code = subprocess.call(words, cwd=self.cwd, env=env)
        return 128 - code if code < 0 else code

    async def capture(self, argv: Sequence[str], timeout: float) -> Finished:
        return await child.finish(self.spawn(argv), timeout)

    @contextmanager
    def _wrapped(self, argv: Sequence[str]) -> Iterator[tuple[list[str], dict[str, str]]]:
        env = {name: self._seen(value) for name, value in self.env.items()}
        with mounted(self.overlays) as mounts:
            yield [*(self.sandbox.command(self.seen_cwd, mounts) if self.sandbox else ()), *argv], env

    def _seen(self, value: str) -> str:
        return value.replace(str(self.moved[0]), str(self.moved[1])) if self.moved else value
