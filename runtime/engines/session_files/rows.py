"""From a line of a file to its records, whatever the line holds."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name

from runtime.engines.acp import session_file as acp
from runtime.engines.catalog import HISTORIES
from runtime.engines.fields import Json
from runtime.engines.session_files import stream
from runtime.engines.session_files.model import Program
from runtime.engines.session_files.record import Reader, Record, said

Parser = Callable[[str], list[Record] | None]  # None: the line is damaged


def parse(reader: Reader, line: str) -> list[Record] | None:
    if not line.strip():
        return []
    row = Json.parse(line)
    with suppress(RecursionError):  # arguments nested without end
        if isinstance(row.value, dict):
            return reader(row)
    return None


def printed(line: str) -> list[Record]:
    """A line from a `command` engine, or from any engine's stderr."""
    rest = line.removeprefix("[stderr] ")
    return [Record(said("output", rest, "stderr" if rest != line else ""))]


def streamed(line: str) -> list[Record]:
    if line.startswith(('{"method": "session/update"', '{"jsonrpc"')):
        return [Record(acp.entries(Json.parse(line)))]
    records = parse(lambda row: stream.read(row) if row["type"].text or row["method"].text else [], line)
    return records or printed(line)


PARSERS: dict[Program, Parser] = {
    name: partial(parse, resolve_name(history.reader)) for name, history in HISTORIES.items()
}
