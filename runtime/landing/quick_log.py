"""A `quick` run's entry in the quick log. It is numbered while the run lands, so no two share a number."""

import re
from collections.abc import Sequence
from datetime import date

from runtime.base import text
from runtime.landing.apply import Sides
from runtime.plan.values import QUICK_LOG
from runtime.verify.verifier import Verifier

_HEAD = b"# Quick log\n\nSmall changes that needed no task.\n"
_MARKUP = re.compile(r"[][*<>\\~&$#]|(?<![^\W_])_|_(?![^\W_])")
_NUMBER = re.compile(rb"^(?:\xef\xbb\xbf)?#+[ \t]*Q-(\d{1,9})\b", re.IGNORECASE | re.MULTILINE)


class QuickLog:
    def __init__(self, verifier: Verifier) -> None:
        self._verifier, self._work = verifier, verifier.team.work
        self.paths: Sequence[str] = [self._work.repo.tree_path(QUICK_LOG)]

    def __call__(self, sides: Sides) -> Sides:
        run_id, trees, path = self._work.log.id, self._work.trees, self.paths[0]
        files = [trees.entry(side, path) for side in sides]
        logs = [trees.read(file) for file in files]
        if any(file and not file.is_file for file in files) or any(b"\0" in log for log in logs):
            self._work.log.remark("quick_log", f"{QUICK_LOG} is a link or is not UTF-8, so it got no entry.")
            return sides
        # A landing that was killed may have written the entry on one side already.
        own = re.compile(
            rb"^## Q-.*\n(?:\r?\n)?.* Run: %b(?=\r?$)" % re.escape(run_id.encode()), re.MULTILINE
        )
        written = next(filter(None, map(own.search, logs)), None)
        number = max((int(found) for log in logs for found in _NUMBER.findall(log)), default=0) + 1
        entry = written[0].replace(b"\r", b"") if written else self._entry(number)
        stamped = list(sides)
        for index, (side, file, log) in enumerate(zip(Sides._fields, files, logs, strict=True)):
            if not own.search(log) and (file or side == "files" or not self._work.repo.ignores(path)):
                added = b"\n" * (1 if log.endswith(b"\n") or not log else 2) + entry + b"\n"
                content = (log or _HEAD) + (added.replace(b"\n", b"\r\n") if b"\r\n" in log else added)
                new = trees.write(content, file.mode if file else "100644")
                stamped[index] = trees.edit(sides[index], {path: new})
        return Sides(*stamped)

    def _entry(self, number: int) -> bytes:
        """A commit cannot hold its own sha, so the entry names the run, as the commit's trailer does."""
        work, results = self._work, self._verifier.results
        title = text.headline(work.state.message or work.log.mask.text(self._verifier.team.brief.text), 72)
        names = text.listing([_literal(text.headline(path)) for path in work.changed_files()], 10)
        verified = (
            "/".join(
                name.replace("test", "tests")
                for name in ("lint", "typecheck", "build", "test")
                if name in results
            )
            or "—"
        )
        facts = f"Files: {names} · Verified: {verified} · Commit: — · Run: {work.log.id}"
        return f"## Q-{number:03} — {_literal(title)} ({date.today().isoformat()})\n\n{facts}".encode()


def _literal(words: str) -> str:
    """Words with Markdown's signs become code, which a formatter leaves alone."""
    return " ".join(f"`{word}`" if _MARKUP.search(word) else word for word in words.replace("`", "").split())
