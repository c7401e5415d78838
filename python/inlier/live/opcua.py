"""OPC UA, through asyncua. Each step is one Read, and no subscription queues old values."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlparse

from asyncua import Client, ua
from asyncua.crypto import security_policies, uacrypto
from cryptography import x509

from inlier import InputError
from inlier.live.transport import (
    CONNECT_SECONDS,
    Reading,
    Refused,
    Security,
    TimedSignal,
    as_type,
    send_promptly_or_never,
)

ADDRESS_KEY = "node"
# Servers stamp a value when it changes, so a switch or a set-point looks old for good reason.
ALL_EXPIRE = False

SERVER_TIME = ua.NodeId.from_string(f"i={ua.ObjectIds.Server_ServerStatus_CurrentTime}")
SESSION_MILLISECONDS = 60_000  # A PLC has few sessions, and one of a killed runner must lapse.
TYPE_NAMES = {
    ua.VariantType.Boolean: "bool",
    ua.VariantType.SByte: "int8",
    ua.VariantType.Byte: "uint8",
    ua.VariantType.Int16: "int16",
    ua.VariantType.UInt16: "uint16",
    ua.VariantType.Int32: "int32",
    ua.VariantType.UInt32: "uint32",
    ua.VariantType.Int64: "int64",
    ua.VariantType.UInt64: "uint64",
    ua.VariantType.Float: "float32",
    ua.VariantType.Double: "float64",
}


@dataclass(kw_only=True, eq=False)
class Signal(TimedSignal):
    node: str
    id: Any = field(default=None, init=False)
    variant_type: Any = field(default=None, init=False)  # The server says, for one that is written.

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            self.id = ua.NodeId.from_string(self.node)
        except ua.UaError:
            self.id = None
        if self.id is None or isinstance(self.id, ua.ExpandedNodeId):
            raise InputError('node: write it as "ns=2;s=Name" or "ns=2;i=1001".')

    def places(self) -> set[Hashable]:
        return {self.id}


@dataclass(kw_only=True)
class Server(Security):
    url: str
    server_certificate: Path | None = None
    policy: Literal["Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss"] = (
        "Basic256Sha256"
    )
    timestamp: Literal["source", "server"] = "source"
    client: Any = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if "@" in self.url:
            raise InputError("url: it must not hold a user or a password. Use those keys.")
        try:
            url = urlparse(self.url)
            is_whole = url.scheme == "opc.tcp" and url.hostname and url.port
        except ValueError:
            is_whole = False
        if not is_whole:
            raise InputError('url: write it as "opc.tcp://HOST:4840".')
        # Without the server's certificate, the client would trust whoever answers.
        self.require("encryption", "certificate", "private_key", "server_certificate")
        self.require("authentication", "user", "password")

    async def open(self, reads: Sequence[Signal], timeout: float) -> None:
        self.client = client = Client(
            self.url, timeout=max(timeout, CONNECT_SECONDS), watchdog_intervall=CONNECT_SECONDS
        )
        client.name = client.description = "inlier live"
        client.session_timeout = SESSION_MILLISECONDS
        if self.user and self.password:
            client.set_user(self.user)
            client.set_password(self.password.reveal())
        if self.certificate and self.private_key:
            try:
                client.application_uri = await _application_uri(self.certificate)
                await client.set_security(
                    getattr(security_policies, f"SecurityPolicy{self.policy}"),
                    self.certificate,
                    self.private_key,
                    server_certificate=str(self.server_certificate),
                    mode=ua.MessageSecurityMode.SignAndEncrypt,
                )
            except (ValueError, TypeError, IndexError, x509.ExtensionNotFound):
                raise InputError(
                    "opcua: a certificate or the key cannot be used. Each is DER, or PEM named "
                    ".pem; the key has no password; and the certificate names an application URI."
                ) from None
        await client.connect()
        send_promptly_or_never(
            self.client.uaclient.protocol.transport.get_extra_info("socket"), timeout
        )

    async def check(self, reads: Sequence[Signal], writes: Sequence[Signal]) -> None:
        signals = [*reads, *writes]
        rights = await self._read([s.id for s in signals], ua.AttributeIds.UserAccessLevel)
        values = await self._read([s.id for s in signals], ua.AttributeIds.Value)
        for signal, right, value in zip(signals, rights, values, strict=True):
            where = f"{signal.key}: the node {signal.node}"
            if not right.StatusCode.is_good():
                raise InputError(
                    f"{where} is not a variable on the server ({right.StatusCode.name}). Check its "
                    "name and its namespace's number."
                )
            verb, bit = ("written", 2) if signal in writes else ("read", 1)
            if not right.Value.Value & bit:
                raise InputError(f"{where} may not be {verb} by this user. Grant that right.")
            if not isinstance(value.Value.Value, int | float | None):
                raise InputError(f"{where} does not hold one number. Choose one that does.")
            if signal in writes:
                node = self.client.get_node(signal.id)
                signal.variant_type = await node.read_data_type_as_variant_type()
                if signal.variant_type not in TYPE_NAMES:
                    raise InputError(f"{where} has no definite type of number. Give it one.")
                signal.require_room(TYPE_NAMES[signal.variant_type])

    async def read(self, signals: Sequence[Signal]) -> list[Reading]:
        *values, clock = await self._read(
            [*(signal.id for signal in signals), SERVER_TIME], ua.AttributeIds.Value
        )
        now = clock.Value.Value or datetime.now(UTC)  # Its clock need not agree with ours.
        return [self._reading(value, now) for value in values]

    async def write(self, values: Sequence[tuple[Signal, float]]) -> None:
        request = ua.WriteParameters()
        for signal, raw in values:
            number = as_type(raw, TYPE_NAMES[signal.variant_type])
            # Many PLCs refuse a write that carries a status or a time.
            value = ua.DataValue(ua.Variant(number, signal.variant_type), StatusCode=None)
            request.NodesToWrite.append(
                ua.WriteValue(NodeId=signal.id, AttributeId=ua.AttributeIds.Value, Value=value)
            )
        results = await self.client.uaclient.write(request)
        for (signal, _), status in zip(values, results, strict=True):
            if not status.is_good():
                raise Refused(f"{signal.key} was refused ({status.name})")

    async def close(self) -> None:
        client, self.client = self.client, None
        if client is not None:
            try:
                await client.disconnect()
            finally:
                client.disconnect_socket()

    async def _read(self, nodes: list[Any], attribute: Any) -> Any:
        request = ua.ReadParameters(TimestampsToReturn=ua.TimestampsToReturn.Both)
        request.NodesToRead = [ua.ReadValueId(NodeId=node, AttributeId=attribute) for node in nodes]
        return await self.client.uaclient.read(request)

    def _reading(self, value: Any, now: datetime) -> Reading:
        if not value.StatusCode.is_good():
            return Reading(fault=f"its quality is {value.StatusCode.name}")
        if not isinstance(value.Value.Value, int | float):
            return Reading(fault="it is not a number")
        stamp = (self.timestamp == "source" and value.SourceTimestamp) or value.ServerTimestamp
        return Reading(value.Value.Value, (now - stamp).total_seconds() if stamp else 0)


async def _application_uri(file: Path) -> str:
    """A server expects the client to call itself what its certificate does."""
    certificate = await uacrypto.load_certificate(file)
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
    return str(names.value.get_values_for_type(x509.UniformResourceIdentifier)[0])
