"""A `quick` run's entry in the quick log. It is numbered while the run lands, so no two share a number."""

import re
from collections.abc import Sequence
from datetime import date

from runtime.base import text
from runtime.landing.apply import Sides
from runtime.run.run import Run
from runtime.workspace.plan_trees import tree_path

LOG = "ai-docs/todos/quick-log.md"

_HEAD = b"# Quick log\n\nSmall changes that needed no task.\n"
_NUMBER = re.compile(rb"^(?:\xef\xbb\xbf)?#+[ \t]*Q-(\d{1,9})\b", re.IGNORECASE | re.MULTILINE)


def path_in(run: Run) -> str:
    return tree_path(run.repo, LOG)


class QuickLog:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.paths: Sequence[str] = [path_in(run)] if run.state.workflow == "quick" else []

    def __call__(self, sides: Sides) -> Sides:
        run, trees, path = self._run, self._run.repo.trees, self.paths[0]
        files = [trees.entry(side, path) for side in sides]
        logs = [trees.read(file) for file in files]
        if any(file and not file.is_file for file in files) or any(b"\0" in log for log in logs):
            run.remark("quick_log", f"{LOG} is a link or is not UTF-8, so it got no entry.")
            return sides
        # A landing that was killed may have written the entry on one side already.
        own = re.compile(rb"^## Q-.*\n.* Run: %b(?=\r?$)" % re.escape(run.id.encode()), re.MULTILINE)
        written = next(filter(None, map(own.search, logs)), None)
        number = max((int(found) for log in logs for found in _NUMBER.findall(log)), default=0) + 1
        entry = written[0].replace(b"\r", b"") if written else self._entry(number)
        stamped = list(sides)
        for index, (side, file, log) in enumerate(zip(Sides._fields, files, logs, strict=True)):
            if not own.search(log) and (file or side == "files" or not run.repo.ignores(path)):
                added = b"\n" * (1 if log.endswith(b"\n") or not log else 2) + entry + b"\n"
                content = (log or _HEAD) + (added.replace(b"\n", b"\r\n") if b"\r\n" in log else added)
                new = trees.write(content, file.mode if file else "100644")
                stamped[index] = trees.edit(sides[index], {path: new})
        return Sides(*stamped)

    def _entry(self, number: int) -> bytes:
        """A commit cannot hold its own sha, so the entry names the run, as the commit's trailer does."""
        run, state = self._run, self._run.state
        title = text.headline(state.message or run.mask.text(run.request), 72)
        names = text.listing([text.headline(run.repo.in_project(path)) for path in run.changes()], 10)
        verified = "/".join([*state.passed_checks, *(["tests"] if state.tested else [])]) or "—"
        facts = f"Files: {names} · Verified: {verified} · Commit: — · Run: {run.id}"
        return f"## Q-{number:03} — {title} ({date.today().isoformat()})\n{facts}".encode()
