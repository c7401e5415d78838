"""python -m tests.live.plant_server PROTOCOL FOLDER PORT: a built-in plant behind a real server.

It prints its link, and then answers each line of orders with its tags and the writes that it got.
It takes a step only when told to.
"""

import asyncio
import json
import math
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from inlier.live.soft_plc import SoftPlc

PLANT = json.dumps({"kind": "two-heaters", "rest": [38, 25], "excitation": 0})


def link_with(signal):
    return {
        "inputs": {name: signal(name) for name in ("T1", "T2")},
        "actions": {
            name: {key: signal(f"{name}.{key.title()}") for key in ("applied", "command", "base")}
            for name in ("Q1", "Q2")
        },
        **{key: signal(key.title()) for key in ("enable", "active", "heartbeat")},
        "simulation_step": signal("Step"),
    }


class Opcua:
    async def start(self, plc, folder, port, written):
        from asyncua.common.callback import CallbackType

        from inlier.live.simulator import PlcServer

        def after_write(event, _):
            for node in event.request_params.NodesToWrite if event.is_external else []:
                written(node.NodeId.Identifier, float(node.Value.Value.Value))

        self.served = PlcServer(plc, folder)
        url = await self.served.start(port)
        self.served.server.subscribe_server_callback(CallbackType.PostWrite, after_write)
        return self.served.link(url, 1, fast=True), self.served.server.bserver.port

    async def publish(self, faults):
        from asyncua import ua

        await self.served.publish()
        for tag, fault in faults.items():
            node = self.served.server.get_node(f"ns=2;s={tag}")
            value = ua.DataValue(await node.read_value())
            if fault == "stale":
                value.SourceTimestamp = datetime.now(UTC) - timedelta(days=1)
            else:
                value.StatusCode = ua.StatusCode(ua.StatusCodes.UncertainSensorNotAccurate)
            await self.served.server.write_attribute_value(node.nodeid, value)


class Modbus:
    """T1 is in hundredths of a kelvin, the switches are coils, and the rest is float32."""

    COILS = ("Enable", "Active")

    async def start(self, plc, folder, port, written):
        from pymodbus.client.mixin import ModbusClientMixin
        from pymodbus.server import ModbusTcpServer
        from pymodbus.simulator import DataType, SimData, SimDevice

        self.plc, self.codec, tags = plc, ModbusClientMixin, list(plc.tags)
        self.address = {tag: 2 * tags.index(tag) for tag in tags}

        def traced(sending, request):
            if not sending and request.function_code > 4:
                tag = tags[request.address // 2]
                if tag in self.COILS:
                    written(tag, float(request.bits[0]))
                else:
                    kind = self.kind(tag)
                    written(
                        tag, self.codec.convert_from_registers(request.registers, kind, "little")
                    )
            return request

        bits = [[SimData(0, values=[False] * 64, datatype=DataType.BITS)] for _ in range(2)]
        words = [[SimData(0, count=64, values=0, datatype=DataType.REGISTERS)] for _ in range(2)]
        self.server = ModbusTcpServer(
            SimDevice(1, (*bits, *words)), address=("127.0.0.1", port), trace_pdu=traced
        )
        await self.publish({})
        await self.server.serve_forever(background=True)
        port = self.server.transport.sockets[0].getsockname()[1]
        server = {"host": "127.0.0.1", "port": port, "word_order": "low-first"}
        return {"modbus": server} | link_with(self.signal), port

    def signal(self, tag):
        if tag in self.COILS:
            return {"coil": self.address[tag]}
        if tag == "T1":
            return {"input": self.address[tag], "type": "uint16", "scale": 0.01, "offset": -273.15}
        return {"holding": self.address[tag], "type": "int16" if tag == "Heartbeat" else "float32"}

    def kind(self, tag):
        return self.codec.DATATYPE[self.signal(tag)["type"].upper()]

    async def publish(self, faults):
        for tag, value in self.plc.tags.items():
            if tag in self.COILS:
                function, values = 1, [bool(value)]
            elif tag == "T1":
                function, values = 4, [round((value + 273.15) * 100)]
            else:
                value = math.nan if tag in faults else int(value) if tag == "Heartbeat" else value
                function = 3
                values = self.codec.convert_to_registers(value, self.kind(tag), "little")
            await self.server.async_setValues(1, function, self.address[tag], values)


class Mqtt:
    """A client of the broker that is already at `port`. T1 is a field of a JSON object."""

    async def start(self, plc, folder, port, written):
        from paho.mqtt.client import CallbackAPIVersion, Client

        self.plc, loop = plc, asyncio.get_running_loop()
        subscribed = asyncio.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.tls_set(str(folder / "broker.pem"))
        client.username_pw_set("inlier", (folder / "password").read_text())
        client.reconnect_delay_set(0.1, 0.1)
        client.on_connect = lambda *_: client.subscribe([(tag, 0) for tag in plc.writable])
        client.on_subscribe = lambda *_: loop.call_soon_threadsafe(subscribed.set)
        client.on_message = lambda _c, _u, message: loop.call_soon_threadsafe(
            written, message.topic, float(message.payload)
        )
        client.connect_async("127.0.0.1", port)
        client.loop_start()
        await subscribed.wait()
        server = {
            "host": "127.0.0.1",
            "port": port,
            "ca": "broker.pem",
            "user": "inlier",
            "password": {"file": "password"},
        }
        link = {"mqtt": server} | link_with(lambda tag: tag)
        link["inputs"]["T1"] = {"topic": "T1", "field": "now.value"}
        return link, port

    async def publish(self, faults):
        for tag in sorted(self.plc.tags, key=lambda tag: tag == "Step"):
            value = self.plc.tags[tag]
            if tag not in self.plc.writable and faults.get(tag) != "stale":
                text = json.dumps({"now": {"value": value}} if tag == "T1" else value)
                self.client.publish(tag, "Bad" if tag in faults else text)


async def main(protocol, folder, port):
    plc, writes = SoftPlc(PLANT, 1), []

    def written(tag, value):
        writes.append([tag, value])
        plc.tags[tag] = value

    server = {"opcua": Opcua, "modbus": Modbus, "mqtt": Mqtt}[protocol]()
    print(json.dumps(await server.start(plc, Path(folder), int(port), written)), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        orders = json.loads(line)
        if orders.get("advance"):
            plc.advance()
        plc.tags |= orders.get("tags", {})
        if orders:
            await server.publish(orders.get("faults", {}))
        print(json.dumps({"tags": plc.tags, "writes": writes}), flush=True)
        writes.clear()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
