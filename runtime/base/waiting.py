"""Waiting with a time limit."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def wait_for(work: Awaitable[T], seconds: float | None) -> T:
    """Before Python 3.12, asyncio's own drops a cancellation that comes just as the work ends."""
    async with asyncio.timeout(seconds):
        return await work
