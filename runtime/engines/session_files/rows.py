"""From a line of a file to its records, whatever the line holds."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from runtime.engines.acp import session_file as acp
from runtime.engines.claude_code import session_file as claude
from runtime.engines.codex import session_file as codex
from runtime.engines.fields import Json
from runtime.engines.pi import session_file as pi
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
    records = parse(lambda row: stream.read(row) if row["type"].text else [], line)
    return records or printed(line)


PARSERS: dict[Program, Parser] = {
    "pi": partial(parse, pi.read),
    "claude_code": partial(parse, claude.read),
    "codex": partial(parse, codex.read),
}
