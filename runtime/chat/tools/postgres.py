"""One SELECT on PostgreSQL. The server, not a look at the text, keeps it to reading."""

import asyncio
from typing import Any

from runtime.base.errors import ImpError
from runtime.trace import foreign

_CONNECT_SECONDS = 10
_LONGEST_VALUE = 10_000  # characters that the server sends of one
_PLAIN_TYPES = {"bool", "int2", "int4", "int8", "float4", "float8"}  # JSON has these; all else comes as text
# With these rights a SELECT can write files, start programs or end sessions, in a read-only transaction too.
_IS_POWERFUL = """
    SELECT bool_or(rolsuper OR rolreplication OR rolname IN (
        'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend'
    )) FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(session_user, oid, 'MEMBER')
"""


async def select(url: str, sql: str) -> foreign.Table:
    import asyncpg

    try:
        db = await asyncpg.connect(url, timeout=_CONNECT_SECONDS, statement_cache_size=0)
    except (asyncpg.PostgresError, asyncpg.InterfaceError, OSError, ValueError) as error:
        # The words of a ValueError may quote the password.
        cause = "its `url` is malformed" if isinstance(error, ValueError) else str(error) or "no answer"
        raise ImpError(f"PostgreSQL was not reached: {cause}. Check `databases` in imp's settings.") from None
    try:
        async with asyncio.timeout(foreign.MOST_SECONDS + _CONNECT_SECONDS):  # for a server that has hung
            return await _read(db, sql)
    except (asyncpg.QueryCanceledError, TimeoutError):
        raise foreign.too_slow() from None
    except (asyncpg.PostgresError, asyncpg.InterfaceError, OSError, ValueError) as error:
        raise foreign.refused(error) from None
    finally:
        db.terminate()  # nothing is ever committed


async def _read(db: Any, sql: str) -> foreign.Table:
    await db.transaction(readonly=True).start()
    await db.execute(f"SET LOCAL statement_timeout = {foreign.MOST_SECONDS * 1000:.0f}")
    if await db.fetchval(_IS_POWERFUL):
        raise ImpError(
            "That PostgreSQL user is an administrator, whom no transaction keeps to reading. Put another "
            "in the database's `url`: CREATE ROLE reader LOGIN PASSWORD '…' IN ROLE pg_read_all_data;"
        )
    # Preparing runs nothing, and the server takes only one whole statement.
    columns = (await db.prepare(sql)).get_attributes()
    if not 0 < len(columns) <= foreign.MOST_COLUMNS:
        raise foreign.refused(f"it gives {len(columns)} columns, and may give 1 to {foreign.MOST_COLUMNS}")
    names = [f"c{number}" for number in range(len(columns))]
    values = ", ".join(
        name if column.type.name in _PLAIN_TYPES else f"left({name}::text, {_LONGEST_VALUE})"
        for name, column in zip(names, columns, strict=True)
    )
    # Only a query can stand in FROM.
    inner = sql.rstrip("; \t\r\n")
    cursor = await db.cursor(f"SELECT {values} FROM (\n{inner}\n) AS asked({', '.join(names)})")
    rows = await cursor.fetch(foreign.MOST_ROWS + 1)
    return foreign.bounded([column.name for column in columns], rows)
