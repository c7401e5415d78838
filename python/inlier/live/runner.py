"""The loop of `inlier live`: read, ask the supervisor, log, write."""

import asyncio
import json
import math
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from inlier import Error, InputError, _native
from inlier.config import plant_opener
from inlier.live.clock import Tick, ticks
from inlier.live.connection import Connection
from inlier.live.link import Link, read_link
from inlier.live.status import Status
from inlier.live.step_log import StepLog

MOST_SKIPPED = 1024  # The longest history that a policy can have.
RELEASE_SECONDS = 2


async def live(
    *,
    source: str,
    link: str,
    control: bool,
    plan: str,
    setpoints: list[str],
    log: str,
    steps: int | None,
    force: bool,
) -> None:
    supervisor, described = _native.prepare_live(source, control, plan, force, plant_opener())
    columns = json.loads(described)
    duty = "--control" if control else "--plan" if plan else ""
    linked = read_link(Path(link), columns, duty, _setpoints(setpoints, columns["setpoints"]))
    status = Status([column["name"] for column in columns["inputs"] + columns["actions"]])
    connection = Connection(linked, status.note)
    try:
        await connection.open()
        path = Path(log or f"live-{datetime.now():%Y%m%d-%H%M%S}.csv")
        with closing(StepLog(path, columns)) as step_log:
            pace = "by the simulator's count" if linked.simulation_step else "by the clock"
            status.note(f"logging to {path}, in steps of {linked.interval:g} s {pace}")
            await _Loop(supervisor, linked, connection, step_log, status).run(steps)
    finally:
        status.erase()
        await connection.close()


def _setpoints(options: list[str], names: list[str]) -> dict[str, float]:
    values: dict[str, float] = {}
    for option in options:
        name, _, text = option.partition("=")
        if name not in names:
            hint = _native.suggest(name, names) if names else "The config has none."
            raise InputError(f"--setpoint: no set-point '{name}'. {hint}")
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or name in values:
            raise InputError(f"--setpoint: write {name}=NUMBER, once.")
        values[name] = value
    return values


class _Loop:
    def __init__(
        self,
        supervisor: _native.Supervisor,
        link: Link,
        connection: Connection,
        log: StepLog,
        status: Status,
    ) -> None:
        self._supervisor = supervisor
        self._link = link
        self._connection = connection
        self._log = log
        self._status = status

    async def run(self, steps: int | None) -> None:
        """However it ends, the plant is given back before anything else is done."""
        last_scan, taken = None, 0
        try:
            async for tick in ticks(self._link, self._connection):
                if taken == steps:
                    if tick.values and not tick.skipped:
                        last_scan = self._link.scan(tick.values)
                    break
                taken += 1
                if (await self._take(tick)).mode in ("finished", "aborted"):
                    break
        finally:
            last = self._supervisor.stop(last_scan)
            # A release cannot be too late.
            patience = max(self._link.timeout, RELEASE_SECONDS)
            try:
                if not await self._deliver(last, asyncio.get_running_loop().time() + patience):
                    self._status.note("the release did not arrive, so the watchdog must act")
            finally:
                self._log.complete(last)
        if last.mode == "aborted":
            raise Error(f"the plan was cut short: {last.remark.partition(';')[0]}.")

    async def _take(self, tick: Tick) -> _native.Step:
        for missed in range(min(tick.skipped, MOST_SKIPPED)):
            ago = timedelta(seconds=(tick.skipped - missed) * self._link.interval)
            self._log.add(tick.time - ago, self._supervisor.miss())
        if tick.values is None:
            step = self._supervisor.miss()
        else:
            step = self._supervisor.step(self._link.scan(tick.values))
        self._log.add(tick.time, step)  # First, so that a full disk stops the commands.
        if not await self._deliver(step, tick.deadline):
            self._supervisor.undelivered()
        if tick.skipped:
            self._status.note(f"it fell behind, and left out steps: {tick.skipped}")
        self._status.show(step)
        return step

    async def _deliver(self, step: _native.Step, deadline: float) -> bool:
        """The heartbeat follows only what the server has confirmed, so it vouches for that."""
        if not (step.commands or step.releases):
            return True
        link = self._link
        assert link.active and link.heartbeat
        beat = (link.heartbeat, step.heartbeat)
        if step.commands:
            first = list(zip(link.commands, step.actions, strict=True))
            then = [(link.active, 1), beat]
        else:
            first, then = [(link.active, 0)], [beat]
        write = self._connection.write
        return await write(first, deadline) and await write(then, deadline)
