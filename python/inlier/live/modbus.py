"""Modbus TCP, through pymodbus. It has no security, no quality and no time."""

import struct
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pymodbus.client import AsyncModbusTcpClient

from inlier import InputError
from inlier.live import transport
from inlier.live.transport import CONNECT_SECONDS, NUMBER_TYPES, Reading, Refused, as_type

ADDRESS_KEY = None
ALL_EXPIRE = False

READERS = {
    "holding": "read_holding_registers",
    "input": "read_input_registers",
    "coil": "read_coils",
    "discrete": "read_discrete_inputs",
}


@dataclass(kw_only=True, eq=False)
class Signal(transport.Signal):
    holding: int | None = None
    input: int | None = None
    coil: int | None = None
    discrete: int | None = None
    type: Literal["int16", "uint16", "int32", "uint32", "float32", "float64"] | None = None
    table: str = field(default="", init=False)
    address: int = field(default=0, init=False)
    count: int = field(default=1, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        tables = [table for table in READERS if getattr(self, table) is not None]
        if len(tables) != 1:
            raise InputError("holding: give exactly one of holding, input, coil and discrete.")
        self.table, self.address = tables[0], getattr(self, tables[0])
        if (self.type is None) != (self.table in ("coil", "discrete")):
            raise InputError('type: a register needs one, such as "int16"; a bit has none.')
        if self.type:
            self.count = struct.calcsize(f">{NUMBER_TYPES[self.type]}") // 2
        if not 0 <= self.address <= 65536 - self.count:
            raise InputError(f"{self.table}: addresses run from 0 to 65535, so 40001 is holding 0.")

    def places(self) -> set[Hashable]:
        return {(self.table, self.address + i) for i in range(self.count)}


@dataclass(kw_only=True)
class Server:
    host: str
    port: int = 502
    unit: int = 1
    word_order: Literal["high-first", "low-first"] | None = None
    client: Any = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        transport.require_address(self.host, self.port)
        if not 0 <= self.unit <= 255:
            raise InputError("unit: give a number from 0 to 255.")

    async def open(self, reads: Sequence[Signal], timeout: float) -> None:
        # A retry, or a reconnection of its own, could send a command late.
        self.client = AsyncModbusTcpClient(
            self.host,
            port=self.port,
            timeout=max(timeout, CONNECT_SECONDS),
            retries=0,
            reconnect_delay=0,
        )
        if not await self.client.connect():
            raise ConnectionError("the server does not answer")
        transport.send_promptly_or_never(
            self.client.ctx.transport.get_extra_info("socket"), timeout
        )

    async def check(self, reads: Sequence[Signal], writes: Sequence[Signal]) -> None:
        signals = [*reads, *writes]
        for signal, reading in zip(signals, await self.read(signals), strict=True):
            if signal.count > 1 and not self.word_order:
                raise InputError(
                    f"{signal.key} takes several registers, and devices differ in their order. Say "
                    '"word_order": "high-first" or "low-first" under modbus.'
                )
            if reading.fault:
                raise InputError(
                    f"{signal.key}: {signal.table} {signal.address} cannot be read: "
                    f"{reading.fault}. Check the unit, and that addresses count from 0."
                )
        for signal in writes:
            if signal.table not in ("holding", "coil"):
                raise InputError(f"{signal.key}: only a holding register or a coil can be written.")
            signal.require_room(signal.type or "bool")

    async def read(self, signals: Sequence[Signal]) -> list[Reading]:
        return [await self._read(signal) for signal in signals]

    async def write(self, values: Sequence[tuple[Signal, float]]) -> None:
        for signal, raw in values:
            number = as_type(raw, signal.type or "bool")
            if signal.type is None:
                answer = await self.client.write_coil(signal.address, number, device_id=self.unit)
            else:
                packed = struct.pack(f">{NUMBER_TYPES[signal.type]}", number)
                words = self._ordered(struct.unpack(f">{signal.count}H", packed))
                answer = await self.client.write_registers(
                    signal.address, words, device_id=self.unit
                )
            if answer.isError():
                raise Refused(f"{signal.key} was refused (exception {answer.exception_code})")

    async def close(self) -> None:
        if self.client is not None:
            self.client.close()

    async def _read(self, signal: Signal) -> Reading:
        reader = getattr(self.client, READERS[signal.table])
        answer = await reader(signal.address, count=signal.count, device_id=self.unit)
        if answer.isError():
            return Reading(fault=f"the server answers with exception {answer.exception_code}")
        if signal.type is None:
            return Reading(answer.bits[0])
        packed = struct.pack(f">{signal.count}H", *self._ordered(answer.registers))
        return Reading(struct.unpack(f">{NUMBER_TYPES[signal.type]}", packed)[0])

    def _ordered(self, words: Sequence[int]) -> list[int]:
        return list(reversed(words) if self.word_order == "low-first" else words)
