"""A plant behind a real server, and `inlier live` beside it. Each is a process of its own."""

import csv
import getpass
import json
import socket
import subprocess
import sys
from pathlib import Path

from tests.python.configs import wait_until
from tests.support.program import BIN, ROOT

PASSWORD = "correct-horse-battery"
BROKER_TLS = "certfile broker.pem\nkeyfile broker.key"
PROTOCOLS = ("opcua", "modbus", "mqtt")
# So long that a loaded machine misses no step. The plant's count sets the pace.
PATIENT = {"interval": 100, "timeout": 90}


def rows_of(log):
    whole_lines = log.read_text().rpartition("\n")[0].splitlines() if log.exists() else []
    return list(csv.DictReader(whole_lines))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def self_signed(folder, name):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run(
        f"{request} -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem".split(),
        cwd=folder,
        check=True,
        capture_output=True,
    )


class Rig:
    def __init__(self, protocol, folder):
        self.protocol, self.folder = protocol, folder
        self.processes, self.writes, self.tags = [], [], {}
        self.port, self.runs, self.runner = 0, 0, None
        (folder / "password").write_text(PASSWORD)

    def spawn(self, command, **options):
        self.processes.append(subprocess.Popen(list(map(str, command)), text=True, **options))
        return self.processes[-1]

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()

    def start_server(self):
        """Again, it serves the same port."""
        if self.protocol == "mqtt":
            is_first = not self.port
            if is_first:
                self_signed(self.folder, "broker")
                users = ["mosquitto_passwd", "-c", "-b", self.folder / "users", "inlier", PASSWORD]
                subprocess.run(users, check=True)
            self.start_broker(f"{BROKER_TLS}\npassword_file users")
            if not is_first:
                return
        self.plant = self.spawn(
            [
                sys.executable,
                "-m",
                "tests.live.plant_server",
                self.protocol,
                self.folder,
                self.port,
            ],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.link, self.port = json.loads(self.plant.stdout.readline())
        if self.protocol != "mqtt":
            self.server = self.plant

    def start_broker(self, settings):
        self.port = self.port or free_port()
        (self.folder / "broker.conf").write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nlog_dest none\n"
            f"listener {self.port} 127.0.0.1\n{settings}\n"
        )
        command = [Path(sys.prefix) / "sbin/mosquitto", "-c", "broker.conf"]
        self.server = self.spawn(command, cwd=self.folder)
        wait_until(lambda: is_listening(self.port))

    def order(self, **orders):
        """`advance` takes a step, `tags` are then set, and `faults` spoil some until the next."""
        print(json.dumps(orders), file=self.plant.stdin, flush=True)
        answer = json.loads(self.plant.stdout.readline())
        self.tags = answer["tags"]
        self.writes += answer["writes"]

    def start_live(self, source, *options, link=None):
        self.runs += 1
        self.log, self.messages = (self.folder / f"{self.runs}.{end}" for end in ("csv", "txt"))
        file = self.folder / "link.json"
        file.write_text(json.dumps(link or self.link | PATIENT))
        command = [BIN / "inlier", "live", source, file, "--log", self.log, "--force", *options]
        with self.messages.open("w") as messages:
            self.runner = self.spawn(command, stderr=messages)
        # The tags are published meanwhile, as MQTT has them only from then on.
        wait_until(
            lambda: (
                self.order(tags={})
                or self.runner.poll() is not None
                or len(self.said().splitlines()) > 1
            )
        )
        self.order()

    def said(self):
        return self.messages.read_text()

    def state(self):
        """The last mode that it announced, with its remark."""
        lines = [line.split(" ", 2)[2] for line in self.said().rpartition("\n")[0].splitlines()]
        modes = ("shadow", "standby", "control", "test", "finished", "aborted")
        return next((line for line in reversed(lines) if line.split(":")[0] in modes), "")

    def written(self, tag):
        return [value for name, value in self.writes if name == tag]

    def wait(self, condition):
        wait_until(lambda: self.order() or self.runner.poll() is not None or condition())
        self.order()

    def step(self, count=1, **orders):
        """Takes steps, and waits each time until the runner has answered."""
        for _ in range(count):
            acts = {"--control", "--plan"} & set(self.runner.args)
            if acts:
                self.wait(lambda: self.written("Heartbeat"))
            progress = (lambda: self.written("Heartbeat")) if acts else lambda: rows_of(self.log)
            before = len(progress())
            self.order(advance=True, **orders)
            self.wait(lambda progress=progress, before=before: len(progress()) > before)

    def run_until(self, condition, **orders):
        """Takes steps until then, with no promise that the runner sees them all."""

        def stepped():
            assert self.runner.poll() is None, self.said()
            before = self.tags["Heartbeat"]
            self.order(advance=True, **orders)
            polls = iter(range(50))
            self.wait(lambda: self.tags["Heartbeat"] != before or next(polls, None) is None)
            return condition()

        wait_until(stepped)
