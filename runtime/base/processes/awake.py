"""A time limit that does not run out while this process is suspended, as by Ctrl+Z."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


@asynccontextmanager
async def timeout(seconds: float | None) -> AsyncIterator[None]:
    """Like `asyncio.timeout`. It counts short naps, so a suspension of any length costs only one."""

    async def count(left: float) -> None:
        nap = min(left / 10, 1)
        while left > 0:
            await asyncio.sleep(min(nap, left))
            left -= nap
        limit.reschedule(0)

    async with asyncio.timeout(None) as limit:
        counter = None if seconds is None else asyncio.create_task(count(seconds))
        try:
            yield
        finally:
            if counter:
                counter.cancel()
