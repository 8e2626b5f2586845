"""The tools of `imp mcp`. Their docstrings are what the model reads."""

import os
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any, ParamSpec, TypeVar

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.guard import LEFT_OUT, Guard
from runtime.chat.knowledge import memory, search
from runtime.config.own_server import GUARDED
from runtime.config.settings import machine_settings
from runtime.goal.taken import taken_tasks
from runtime.plan.read import read_plan
from runtime.plan.standing import standing, summary
from runtime.project import Project
from runtime.trace import foreign

_PAGE = 40_000  # characters

P = ParamSpec("P")
T = TypeVar("T")


def make_server(project: Project) -> MCPServer:
    about = "This project's documents, plan, run history and remembered notes."
    server = MCPServer("imp", instructions=about, version=version("imp-tui"), log_level="WARNING")

    def tool(reads_only: bool = True) -> Callable[[Callable[P, T]], None]:
        def register(function: Callable[P, T]) -> None:
            @wraps(function)
            def call(*args: P.args, **kwargs: P.kwargs) -> T:
                try:
                    return function(*args, **kwargs)
                except (ImpError, OSError) as error:
                    raise ToolError(str(error)) from None

            hints = ToolAnnotations(read_only_hint=reads_only, open_world_hint=False)
            server.tool(annotations=hints, structured_output=False)(call)

        return register

    @tool()
    def search_knowledge(query: str, limit: int = 8) -> dict[str, Any]:
        """Find passages in the project's documents: PRD, architecture, specs, tasks, decisions, wiki."""
        hits = kept = search.search(project, query, limit)
        if os.environ.get(GUARDED):
            guard = Guard(project.root, machine_settings().chat.rules)
            kept = [hit for hit in hits if not guard.read_rules(hit.path)]
        return {"hits": [hit._asdict() for hit in kept], **({"note": LEFT_OUT} if kept != hits else {})}

    @tool()
    def read_knowledge(path: str, offset: int = 0) -> str:
        """Read one document, by the path that search_knowledge gave. A long one says where to go on."""
        document, end = search.read(project, path), max(offset, 0) + _PAGE
        return document[end - _PAGE : end] + f"\n[More follows at offset {end}.]" * (len(document) > end)

    @tool(reads_only=False)
    def remember(note: str) -> dict[str, Any]:
        """Keep one lasting fact or preference for later conversations. Not for what the files already say."""
        return memory.remember(project, note)._asdict()

    @tool()
    def recall(query: str = "", limit: int = 20) -> dict[str, Any]:
        """Find remembered notes by their words, or without a query the newest."""
        return {"memories": [each._asdict() for each in memory.recall(project, query, min(limit, 50))]}

    @tool(reads_only=False)
    def forget(id: int) -> str:
        """Delete a remembered note that is wrong or out of date."""
        return "Forgotten." if memory.forget(project, id) else "There is no such note."

    @tool()
    def plan_status() -> Any:
        """The plan's progress: open tasks, which can start now, milestones and problems."""
        plan, taken = read_plan(project.root), taken_tasks(project)
        tasks = [
            {
                "task": task.number,
                "title": task.title,
                "state": standing(plan, task, taken).words,
                "file": task.file,
            }
            for task in plan.tasks.values()
            if task.status != "done"
        ]
        milestones = [
            f"{name} {each.name}: {plan.done_of(each.tasks)} of {len(each.tasks)} done"
            for name, each in plan.milestones.items()
        ]
        found = {"summary": summary(plan, taken), "frontier": plan.frontier[:200], "open_tasks": tasks[:200]}
        problems = list(map(str, plan.problems[:50]))
        return Masker(project.root)({**found, "milestones": milestones, "problems": problems})

    @tool()
    def query_trace(sql: str) -> dict[str, Any]:
        """Run one SQLite SELECT on the history of runs; at most 200 rows and 3 seconds.

        sessions(fda_id, fda_name, request, status, outcome, outcome_reason, total_tokens, total_cost,
        started_at), phases(fda_id, seq, name, owner, status, error), events(fda_id, type, name,
        payload_json), gate_results(fda_id, gate, passed, violations_json). sqlite_master has the rest.
        """
        table, mask = foreign.select(project.db, sql), Masker(project.root)
        rows = [[text.shorten(v, 2000) if isinstance(v, str) else v for v in mask(row)] for row in table.rows]
        return table._replace(rows=rows)._asdict()

    return server
