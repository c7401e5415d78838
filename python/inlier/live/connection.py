"""Exchanges with the server that end by a deadline, over a connection that mends itself."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from inlier import InputError
from inlier.live.link import Link
from inlier.live.transport import Refused, Signal

T = TypeVar("T")

RETRY_SECONDS = 0.5
CLOSE_SECONDS = 2
SILENT_SECONDS = 1  # A shorter silence is not worth a new handshake.


def _cause(error: Exception) -> str:
    return "no answer in time" if isinstance(error, TimeoutError) else str(error) or repr(error)


class Connection:
    """Deadlines are times of the event loop. `note` takes a sentence for the operator."""

    def __init__(self, link: Link, note: Callable[[str], None]) -> None:
        self._link = link
        self._server = link.server
        self._reads = link.reads()
        self._note = note
        self._now = asyncio.get_running_loop().time
        self._answered = self._now()
        self._mending: asyncio.Task[None] | None = None
        self._faults: dict[str, str] = {}

    async def open(self) -> None:
        """Checks every signal, and writes nothing."""
        try:
            await self._server.open(self._reads, self._link.timeout)
            await self._server.check(self._reads, self._link.writes())
        except InputError:
            raise
        except Exception as error:  # Each library has exceptions of its own, and leaks others.
            raise InputError(
                f"cannot connect: {_cause(error).rstrip('.')}. Check that the server runs, and the "
                "link's address, certificates and password."
            ) from None
        self._answered = self._now()

    async def close(self) -> None:
        if self._mending:
            self._mending.cancel()
            await asyncio.wait([self._mending], timeout=CLOSE_SECONDS)
        await self._hang_up()

    async def read(self, deadline: float) -> dict[Signal, float] | None:
        """Every signal in the log's units, or not a number; None without an answer in time."""
        readings = await self._exchange(lambda: self._server.read(self._reads), deadline)
        if readings is None or self._now() > deadline:
            return None
        values = {}
        for signal, (raw, age, fault) in zip(self._reads, readings, strict=True):
            if not fault and age > signal.expiry:
                fault = f"it is older than its max_age, {signal.expiry:g} s"
            self._report(signal.key, fault and f"{signal.key} has failed: {fault}")
            values[signal] = math.nan if fault else raw * signal.scale + signal.offset
        return values

    async def write(self, values: Sequence[tuple[Signal, float]], deadline: float) -> bool:
        """Whether the server confirmed them. Past the deadline nothing is sent, then or later."""

        async def send() -> bool:
            try:
                await self._server.write([(signal, signal.raw(value)) for signal, value in values])
            except Refused as refusal:
                self._report(f"writing {values[0][0].key}", str(refusal))
                return False
            self._report(f"writing {values[0][0].key}", "")
            return True

        return bool(await self._exchange(send, deadline))

    async def _exchange(self, request: Callable[[], Awaitable[T]], deadline: float) -> T | None:
        if self._mending or self._now() >= deadline:
            return None
        try:
            async with asyncio.timeout_at(deadline):
                answer = await request()
        except Exception as error:
            if not isinstance(error, TimeoutError) or self._now() - self._answered > SILENT_SECONDS:
                self._note(f"the connection is lost: {_cause(error)}")
                self._mending = asyncio.create_task(self._mend())
            return None
        self._answered = self._now()
        return answer

    async def _mend(self) -> None:
        while True:
            await self._hang_up()
            try:
                await self._server.open(self._reads, self._link.timeout)
                break
            except Exception as error:
                self._report("connecting", f"it cannot connect yet: {_cause(error)}")
                await asyncio.sleep(RETRY_SECONDS)
        self._report("connecting", "")
        self._note("it is connected again")
        self._answered, self._mending = self._now(), None

    async def _hang_up(self) -> None:
        with contextlib.suppress(Exception):  # The server may be gone.
            await asyncio.wait_for(self._server.close(), CLOSE_SECONDS)

    def _report(self, subject: str, fault: str) -> None:
        if fault and fault != self._faults.get(subject):
            self._note(fault)
        self._faults[subject] = fault
