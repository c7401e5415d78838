"""The other ways to secure a link, and to turn that off."""

import asyncio
import json

import pytest
from asyncua import ua

from inlier.live import mqtt, opcua
from inlier.live.options import parse
from inlier.live.simulator import PlcServer
from inlier.live.soft_plc import SoftPlc
from tests.live.rig import BROKER_TLS, Rig, self_signed

pytestmark = pytest.mark.full
OFF = {"encryption": "none", "authentication": "none"}


async def echoed(protocol, keys, folder, signal):
    """What a signal reads after 7.5 was written to it."""
    server = parse(protocol.Server, keys, "", folder)
    try:
        await server.open([signal], 60)
        await server.check([], [signal])
        await server.write([(signal, 7.5)])
        return (await server.read([signal]))[0].raw
    finally:
        await server.close()


@pytest.mark.parametrize("policy", ["Aes128Sha256RsaOaep", "Aes256Sha256RsaPss", None])
def test_opcua(tmp_path, monkeypatch, policy):
    async def served():
        plant = PlcServer(SoftPlc("two-heaters", 1), tmp_path)
        offered = ua.SecurityPolicyType[f"{policy}_SignAndEncrypt" if policy else "NoSecurity"]
        plant.server.set_security_policy([offered])
        monkeypatch.setattr(plant.server, "set_security_policy", lambda _: None)
        keys = plant.link(await plant.start(0), 1, fast=False)["opcua"]
        if policy is None:
            keys = {key: keys[key] for key in ("url", "user", "password")} | {"encryption": "none"}
        try:
            signal = opcua.Signal(node="ns=2;s=Q1.Command")
            return await echoed(opcua, keys | {"policy": policy}, tmp_path, signal)
        finally:
            await plant.server.stop()

    assert asyncio.run(served()) == 7.5


@pytest.mark.parametrize("secured", [True, False], ids=["client-certificate", "open"])
def test_mqtt(tmp_path, secured):
    rig = Rig("mqtt", tmp_path)
    settings, keys = "allow_anonymous true", OFF
    if secured:
        self_signed(tmp_path, "broker")
        self_signed(tmp_path, "client")
        settings = (
            f"{BROKER_TLS}\ncafile client.pem\n"
            "require_certificate true\nuse_identity_as_username true"
        )
        keys = {"ca": "broker.pem", "certificate": "client.pem", "private_key": "client.key"}
    try:
        rig.start_broker(settings)
        signal = mqtt.Signal(topic="heater", field="set.power")
        assert json.loads(signal.encoded(7.5)) == {"set": {"power": 7.5}}
        keys = keys | {"host": "127.0.0.1", "port": rig.port}
        assert asyncio.run(echoed(mqtt, keys, tmp_path, signal)) == 7.5
    finally:
        rig.close()
