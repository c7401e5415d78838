"""`inlier serve`: a built-in plant behind an OPC UA server on loopback."""

import asyncio
import hmac
import itertools
import json
import os
import secrets
import socket
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from asyncua import Server, ua
from asyncua.common.callback import CallbackType
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from asyncua.crypto.permission_rules import User, UserRole
from cryptography.x509.oid import ExtendedKeyUsageOID

from inlier import InputError, _native
from inlier.live.options import Object
from inlier.live.soft_plc import SoftPlc

USER = "inlier"
TYPES = {
    "Enable": (bool, ua.VariantType.Boolean),
    "Active": (bool, ua.VariantType.Boolean),
    "Heartbeat": (int, ua.VariantType.Int16),
    "Step": (int, ua.VariantType.Int64),
}


def _node(tag: str) -> str:
    return f"ns=2;s={tag}"


def _variant(tag: str, value: float) -> Any:
    convert, variant_type = TYPES.get(tag, (float, ua.VariantType.Double))
    return ua.Variant(convert(value), variant_type)


class _OneUser:
    """As asyncua's UserManager."""

    def __init__(self, password: str) -> None:
        self._password = password.encode()

    def get_user(
        self,
        iserver: Any,
        username: str | None = None,
        password: str | None = None,
        certificate: Any = None,
    ) -> User | None:
        knows_it = hmac.compare_digest((password or "").encode(), self._password)
        return User(role=UserRole.User) if username == USER and knows_it else None


class PlcServer:
    """Shows a SoftPlc's tags as nodes. `folder` holds the keys, and keeps them between starts."""

    def __init__(self, plc: SoftPlc, folder: Path) -> None:
        self._plc = plc
        self._folder = folder
        self._ids = {tag: ua.NodeId.from_string(_node(tag)) for tag in plc.tags}
        password = folder / "password"
        if not password.exists():
            password.write_text(secrets.token_urlsafe())
        self.server: Any = Server(user_manager=_OneUser(password.read_text().rstrip("\r\n")))

    async def start(self, port: int) -> str:
        """Returns its URL. With port 0, the system chooses one."""
        server, folder = self.server, self._folder
        for party in ("server", "client"):
            await setup_self_signed_certificate(
                folder / f"{party}-key.pem",
                folder / f"{party}.der",
                f"urn:inlier:{party}",
                socket.gethostname(),
                [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH],
                {},
            )
        await server.init()
        await server.set_application_uri("urn:inlier:server")
        await server.load_certificate(folder / "server.der")
        await server.load_private_key(folder / "server-key.pem")
        server.set_endpoint(f"opc.tcp://127.0.0.1:{port}")
        server.set_security_policy([ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt])
        server.set_identity_tokens([ua.UserNameIdentityToken])
        plant = await server.nodes.objects.add_object(
            await server.register_namespace("urn:inlier:plant"), "Plant"
        )
        for tag, value in self._plc.tags.items():
            node = await plant.add_variable(self._ids[tag], f"2:{tag}", _variant(tag, value))
            await node.set_writable(tag in self._plc.writable)
        await server.start()
        return f"opc.tcp://127.0.0.1:{server.bserver.port}"

    def fetch(self) -> None:
        """Gives the PLC what clients have written."""
        for tag in self._plc.writable:
            written = self.server.read_attribute_value(self._ids[tag]).Value.Value
            self._plc.tags[tag] = float(written or 0)

    async def publish(self) -> None:
        now = datetime.now(UTC)
        for tag, value in self._plc.tags.items():
            stamped = ua.DataValue(_variant(tag, value), SourceTimestamp=now, ServerTimestamp=now)
            await self.server.write_attribute_value(self._ids[tag], stamped)

    async def advance(self) -> None:
        self.fetch()
        self._plc.tags["Enable"] = (self._folder / "enable").exists()
        self._plc.advance()
        await self.publish()

    def advance_when_asked(self) -> None:
        """Each request for the count of steps takes one first."""
        count = self._ids["Step"]

        async def before_read(event: Any, _: object) -> None:
            asked = event.request_params.NodesToRead
            if any(n.NodeId == count and n.AttributeId == ua.AttributeIds.Value for n in asked):
                await self.advance()

        self.server.subscribe_server_callback(CallbackType.PreRead, before_read)

    def link(self, url: str, interval: float, fast: bool) -> Object:
        link = {
            "opcua": {
                "url": url,
                "server_certificate": "server.der",
                "certificate": "client.der",
                "private_key": "client-key.pem",
                "user": USER,
                "password": {"file": "password"},
            },
            "interval": interval,
            "inputs": {name: _node(name) for name in self._plc.inputs},
            "actions": {
                name: {
                    key: _node(f"{name}.{key.title()}") for key in ("applied", "command", "base")
                }
                for name in self._plc.actions
            },
            **{key: _node(key.title()) for key in ("enable", "active", "heartbeat")},
        }
        return link | ({"simulation_step": _node("Step")} if fast else {})


def _port_in(link: Path) -> int:
    """The one that was served before, so that a runner can reconnect; otherwise 0."""
    if not link.exists():
        return 0
    try:
        return urlparse(json.loads(_native.read_json(link))["opcua"]["url"]).port or 0
    except (LookupError, TypeError, ValueError):
        return 0


async def serve(*, env: str, out: str, interval: float, fast: bool, seed: int) -> None:
    plc, folder = SoftPlc(env, seed), Path(out)
    file = folder / "link.json"
    if not file.exists() and any(folder.glob("*.der")):
        raise InputError(f"--out {folder}: it holds other certificates. Name a new folder.")
    os.umask(0o077)  # For the keys and the password.
    folder.mkdir(parents=True, exist_ok=True)
    served, port = PlcServer(plc, folder), _port_in(file)
    if file.exists():
        url = f"opc.tcp://127.0.0.1:{port}"
        if json.loads(_native.read_json(file)) != served.link(url, interval, fast):
            raise InputError(f"{file} describes another plant. Name a new folder in --out.")
    url = await served.start(port)
    try:
        if fast:
            served.advance_when_asked()
        _native.write_file(file, json.dumps(served.link(url, interval, fast), indent=2) + "\n")
        print(f"Serving {url}. Link: {file}. Enable switch: {folder / 'enable'}.", flush=True)
        if fast:
            await asyncio.Future()
        now = asyncio.get_running_loop().time
        start = now()
        for step in itertools.count(1):
            await asyncio.sleep(start + step * interval - now())
            await served.advance()
    finally:
        await served.server.stop()
