"""When each step is taken: by the wall clock, or by a simulator's count."""

import asyncio
import math
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from inlier.live.connection import RETRY_SECONDS, Connection
from inlier.live.link import Link
from inlier.live.transport import Signal

SIMULATION_START = datetime(2000, 1, 1, tzinfo=UTC)
POLL_SECONDS = 0.002


class Tick(NamedTuple):
    time: datetime
    skipped: int  # Steps before this one whose time passed unused.
    values: dict[Signal, float] | None
    deadline: float  # For its writes.


def ticks(link: Link, connection: Connection) -> AsyncIterator[Tick]:
    if link.simulation_step:
        return _by_simulation(link, connection, link.simulation_step)
    return _by_wall_clock(link, connection)


async def _by_wall_clock(link: Link, connection: Connection) -> AsyncIterator[Tick]:
    """Step k is due at start + k * interval, so no delay adds up, and none is caught up on."""
    now = asyncio.get_running_loop().time
    start, start_time = now(), datetime.now(UTC)
    index, last = 0, -1
    while True:
        due = start + index * link.interval
        await asyncio.sleep(due - now())
        deadline = due + link.timeout
        if now() >= deadline:
            index += 1 + math.floor((now() - deadline) / link.interval)
            continue
        time = start_time + timedelta(seconds=index * link.interval)
        yield Tick(time, index - last - 1, await connection.read(deadline), deadline)
        index, last = index + 1, index


async def _by_simulation(link: Link, connection: Connection, count: Signal) -> AsyncIterator[Tick]:
    now = asyncio.get_running_loop().time
    index, last = 0, math.nan
    while True:
        deadline = now() + link.timeout
        values = await connection.read(deadline)
        counted = values[count] if values else math.nan
        if counted == last:
            await asyncio.sleep(POLL_SECONDS)
            continue
        if not math.isfinite(counted):
            values, counted = None, math.nan
            await asyncio.sleep(min(link.interval, RETRY_SECONDS))
        passed = math.ceil(counted - last) if counted > last else 1
        index, last = index + passed, counted
        time = SIMULATION_START + timedelta(seconds=index * link.interval)
        yield Tick(time, passed - 1, values, deadline)
