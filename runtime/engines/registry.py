"""Each engine, by its name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from runtime.engines.acp.agents import AGENTS
from runtime.engines.claude_code.adapter import ClaudeCode
from runtime.engines.codex.adapter import Codex
from runtime.engines.command.adapter import Command
from runtime.engines.cursor.adapter import Cursor
from runtime.engines.events import EngineName, Request
from runtime.engines.grok.adapter import Grok
from runtime.engines.pi.adapter import Pi
from runtime.engines.send import ProcessSession
from runtime.engines.session import Session


@dataclass(frozen=True)
class Engine:
    open: Callable[[Request], Session]  # a new session, or the one that the request names; it starts nothing


def _acp(request: Request) -> Session:
    from runtime.engines.acp.session import AcpSession

    return AcpSession(request)


ENGINES: dict[EngineName, Engine] = {
    "pi": Engine(partial(ProcessSession, Pi)),
    "claude_code": Engine(partial(ProcessSession, ClaudeCode)),
    "codex": Engine(partial(ProcessSession, Codex)),
    "cursor": Engine(partial(ProcessSession, Cursor)),
    "grok": Engine(partial(ProcessSession, Grok)),
    "command": Engine(partial(ProcessSession, Command)),
    **{agent.name: Engine(_acp) for agent in AGENTS},
}
