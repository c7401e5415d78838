"""MQTT 5, through paho-mqtt: clean sessions and QoS 0, so that nothing waits to be delivered."""

import asyncio
import json
import math
import ssl
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from inlier import InputError
from inlier.live.transport import (
    CONNECT_SECONDS,
    Reading,
    Security,
    TimedSignal,
    require_address,
    send_promptly_or_never,
)

ADDRESS_KEY = "topic"
ALL_EXPIRE = True  # The broker outlives a publisher, so only silence shows that one has gone.

FIRST_MESSAGE_SECONDS = 5
POLL_SECONDS = 0.01
UNUSED_TOPIC = "inlier/unused"
CONNECTED, DISCONNECTED = 0, -1  # In the place of a message's id, which is positive.


@dataclass(kw_only=True, eq=False)
class Signal(TimedSignal):
    topic: str
    field: str | None = None  # Of a JSON object; a dot leads into a nested one.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.topic or set(self.topic) & set("+#\0"):
            raise InputError("topic: give one whole topic, with no + or #.")

    def places(self) -> set[Hashable]:
        return {self.topic}

    def decoded(self, payload: bytes) -> float | None:
        try:
            value = json.loads(payload)
            for key in self.field.split(".") if self.field else []:
                value = value[key]
            return float(value) if isinstance(value, int | float) else None
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            return None

    def encoded(self, raw: float) -> str:
        value: Any = int(raw) if raw == int(raw) else raw
        for key in reversed(self.field.split(".") if self.field else []):
            value = {key: value}
        return json.dumps(value)


class _Session:
    """One connection. paho's thread fills `latest` and `answers`."""

    def __init__(self) -> None:
        self.client: Any = Client(
            CallbackAPIVersion.VERSION2, protocol=MQTTv5, reconnect_on_failure=False
        )
        self.latest: dict[str, tuple[bytes, float]] = {}
        self._answers = asyncio.Queue[tuple[int, list[Any]]]()
        loop = asyncio.get_running_loop()

        def answered(number: int, codes: list[Any]) -> None:
            loop.call_soon_threadsafe(self._answers.put_nowait, (number, codes))

        self.client.on_connect = lambda _c, _u, _flags, code, _p: answered(CONNECTED, [code])
        self.client.on_disconnect = lambda *_: answered(DISCONNECTED, [])
        self.client.on_subscribe = lambda _c, _u, number, codes, _p: answered(number, codes)
        self.client.on_unsubscribe = self.client.on_subscribe
        self.client.on_message = self._keep

    def _keep(self, _client: object, _user: object, message: MQTTMessage) -> None:
        # A retained message may be of any age.
        arrival = -math.inf if message.retain else time.monotonic()
        self.latest[message.topic] = message.payload, arrival

    async def answer(self, number: int | None) -> list[Any]:
        while number is not None:
            answered, codes = await self._answers.get()
            if answered == number:
                return codes
            if answered == DISCONNECTED:
                break
        raise ConnectionError("the broker has closed the connection")

    async def round_trip(self) -> None:
        """The broker answers in order, so it then has all that was sent. This publishes nothing."""
        await self.answer(self.client.unsubscribe(UNUSED_TOPIC)[1])


@dataclass(kw_only=True)
class Server(Security):
    host: str
    port: int | None = None
    ca: Path | None = None
    session: _Session | None = field(default=None, init=False, repr=False)
    expiry: int = field(default=1, init=False)

    def __post_init__(self) -> None:
        if self.port is None:
            self.port = 1883 if self.encryption == "none" else 8883
        require_address(self.host, self.port)
        given = [key for key in ("ca", "certificate", "private_key") if getattr(self, key)]
        self.require("encryption", *given)
        if self.certificate or self.private_key:
            self.require("authentication", "certificate", "private_key")
        if not self.certificate or self.user or self.password:
            self.require("authentication", "user", "password")

    async def open(self, reads: Sequence[Signal], timeout: float) -> None:
        self.session = session = _Session()
        self.expiry = math.ceil(timeout)
        client = session.client
        if self.encryption == "required":
            context = ssl.create_default_context(cafile=self.ca)
            if self.certificate:
                # An empty password, or OpenSSL would ask for one at the terminal.
                context.load_cert_chain(self.certificate, self.private_key, password="")
            client.tls_set_context(context)
        if self.password:
            client.username_pw_set(self.user, self.password.reveal())
        await asyncio.to_thread(
            client.connect, self.host, self.port, keepalive=CONNECT_SECONDS, clean_start=True
        )
        send_promptly_or_never(client.socket(), timeout)
        client.loop_start()
        async with asyncio.timeout(CONNECT_SECONDS):
            (code,) = await session.answer(CONNECTED)
            if code.is_failure:
                raise ConnectionError(f"the broker says: {code}")
            for topic in {signal.topic for signal in reads}:
                (code,) = await session.answer(client.subscribe(topic)[1])
                if code.is_failure:
                    raise InputError(f"mqtt: the broker refuses to send {topic}: {code}.")

    async def check(self, reads: Sequence[Signal], writes: Sequence[Signal]) -> None:
        assert self.session
        start, latest = time.monotonic(), self.session.latest
        for signal in reads:
            patience = FIRST_MESSAGE_SECONDS + (signal.expiry if signal.expiry < math.inf else 0)
            while signal.topic not in latest:
                if time.monotonic() - start > patience:
                    raise InputError(
                        f"{signal.key}: nothing came on the topic {signal.topic} in {patience:g} "
                        "s. Check its name, and this user's right to read it."
                    )
                await asyncio.sleep(POLL_SECONDS)
            if signal.decoded(latest[signal.topic][0]) is None:
                raise InputError(
                    f"{signal.key}: the message on {signal.topic} has no number. It must be one, "
                    'or true or false, or a JSON object that has one under this signal\'s "field".'
                )

    async def read(self, signals: Sequence[Signal]) -> list[Reading]:
        assert self.session
        await self.session.round_trip()  # Or a stalled broker would collect commands.
        readings = []
        for signal in signals:
            payload, arrival = self.session.latest.get(signal.topic, (b"", 0))
            raw = signal.decoded(payload)
            readings.append(
                Reading(fault="no number has come")
                if raw is None
                else Reading(raw, time.monotonic() - arrival)
            )
        return readings

    async def write(self, values: Sequence[tuple[Signal, float]]) -> None:
        assert self.session
        properties = Properties(PacketTypes.PUBLISH)
        properties.MessageExpiryInterval = self.expiry
        for signal, raw in values:
            self.session.client.publish(signal.topic, signal.encoded(raw), properties=properties)
        await self.session.round_trip()

    async def close(self) -> None:
        session, self.session = self.session, None
        if session is not None:
            session.client.disconnect()
            await asyncio.to_thread(session.client.loop_stop)
