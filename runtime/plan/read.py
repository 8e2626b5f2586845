"""Reading the plan below any root: the project's, or a run's workspace."""

from pathlib import Path

from runtime.plan.plan import Plan, is_part
from runtime.plan.sources import Source, Stamp, stamps

_latest: dict[str, Source] = {}  # by path


class PlanReader:
    """Reads and parses only the files that have changed since it last did."""

    def __init__(self, root: Path, *places: str) -> None:
        self._root, self._places = root, places
        self._plan = Plan({})
        self.stamps: dict[str, Stamp] = {}  # of every document, be it part of the plan or not

    def read(self) -> Plan:
        """The very same object for as long as none of the plan's files changes."""
        before, now, known = self.stamps, stamps(self._root, *self._places), self._plan.sources
        if now != before:
            sources = {
                path: known[path] if before.get(path) == stamp else _source(self._root, path)
                for path, stamp in now.items()
                if is_part(path)
            }
            self.stamps, self._plan = now, self._plan if sources == known else Plan(sources)
        return self._plan


def read_plan(root: Path) -> Plan:
    return Plan({path: _source(root, path) for path in stamps(root) if is_part(path)})


def _source(root: Path, path: str) -> Source:
    """The file is always read. If it is as it was, all readers in this process share one parse of it."""
    new = Source.read(root, path)
    old = _latest.get(path)
    if old and not new.fault and (old.text, old.fault) == (new.text, ""):
        return old
    _latest[path] = new
    return new
