"""What the three protocols have in common."""

import math
import socket
import struct
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeVar

from inlier import Error, InputError
from inlier.live.options import Secret

CONNECT_SECONDS = 10
LEAST_RETRANSMISSION_SECONDS = 0.25

# By the names that link files use, as formats of `struct`.
NUMBER_TYPES = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}


class Refused(Error):
    """The server answered, and did not do what was asked."""


class Reading(NamedTuple):
    raw: float = math.nan
    age: float = 0  # Seconds.
    fault: str = ""


@dataclass(kw_only=True, eq=False)
class Signal:
    """One value on the server: in the log's units, it is raw * scale + offset."""

    scale: float = 1
    offset: float = 0
    key: str = field(default="", init=False)  # Its place in the link file.
    expiry: float = field(default=math.inf, init=False)  # The age at which it is stale.
    span: tuple[float, float] = field(default=(0, 0), init=False)  # Of what may be written.

    def __post_init__(self) -> None:
        if self.scale == 0:
            raise InputError("scale: it cannot be 0.")

    def places(self) -> set[Hashable]:
        """What it occupies on the server."""
        raise NotImplementedError

    def raw(self, value: float) -> float:
        return (value - self.offset) / self.scale

    def require_room(self, number_type: str) -> None:
        try:
            for value in self.span:
                as_type(self.raw(value), number_type)
        except (struct.error, OverflowError):
            raise InputError(
                f"{self.key}: its type, {number_type}, cannot hold {self.span[0]:g} to "
                f"{self.span[1]:g}. Change the type, or the scale."
            ) from None


@dataclass(kw_only=True, eq=False)
class TimedSignal(Signal):
    """Of a protocol that tells a value's age."""

    max_age: float | Literal["any"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.max_age, int | float) and self.max_age <= 0:
            raise InputError('max_age: give seconds above 0, or "any".')


@dataclass(kw_only=True)
class Security:
    """Both protections are on unless they are turned off by name."""

    encryption: Literal["required", "none"] = "required"
    authentication: Literal["required", "none"] = "required"
    user: str | None = None
    password: Secret | None = None
    certificate: Path | None = None
    private_key: Path | None = None

    def require(self, protection: str, *keys: str) -> None:
        """Refuses these keys if they are absent, or else if `protection` is off."""
        is_on = getattr(self, protection) == "required"
        for key in keys:
            if is_on and not getattr(self, key):
                raise InputError(f'{key} is missing. Give it, or say "{protection}": "none".')
            if not is_on and getattr(self, key):
                raise InputError(f'{key} has no use with "{protection}": "none". Remove one.')


S_contra = TypeVar("S_contra", bound=Signal, contravariant=True)


class Transport(Protocol[S_contra]):
    """One server. Any call may raise, or be cancelled; open() may follow close()."""

    async def open(self, reads: Sequence[S_contra], timeout: float) -> None: ...

    async def check(self, reads: Sequence[S_contra], writes: Sequence[S_contra]) -> None:
        """Raises InputError for a signal that will not work. It writes nothing."""

    async def read(self, signals: Sequence[S_contra]) -> list[Reading]:
        """Returns only once the server has answered. No value is older than the first."""

    async def write(self, values: Sequence[tuple[S_contra, float]]) -> None:
        """Takes raw values. It sends each once, and returns when the server has them all."""

    async def close(self) -> None: ...


def as_type(raw: float, number_type: str) -> float:
    """Rounds for a whole type. Raises struct.error or OverflowError for what does not fit."""
    code = NUMBER_TYPES[number_type]
    value = float(raw) if code in "fd" else round(raw)
    if code == "?" and value not in (0, 1):
        raise OverflowError
    struct.pack(f">{code}", value)
    return bool(value) if code == "?" else value


def send_promptly_or_never(connection: socket.socket, timeout: float) -> None:
    """TCP would otherwise deliver a command minutes late, when a broken network mends."""
    milliseconds = round(1000 * max(timeout, LEAST_RETRANSMISSION_SECONDS))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def require_address(host: str, port: int) -> None:
    if not host or set(host) & set("@/ "):
        raise InputError("host: give only a name or an IP address.")
    if not 0 < port < 65536:
        raise InputError("port: give a number from 1 to 65535.")
