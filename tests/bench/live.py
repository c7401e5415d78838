"""`inlier live` in control over encrypted OPC UA: its memory, and its timing at 100 Hz."""

import asyncio
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.bench.timing import BIN, ROOT, measured, row

MODEL = ROOT / "models/pendulum/sac"
LONG_RUN, WARM_UP = 100_000, 5_000
MOST_GROWTH_KB = 512  # 5 bytes a step, which is less than any object.
INTERVAL, TIMED_STEPS = 0.01, 2_000


@contextlib.contextmanager
def served(*options):
    """The options of `live` for a pendulum that is being served."""
    with tempfile.TemporaryDirectory() as folder:
        command = [BIN / "inlier", "serve", "pendulum", "--out", folder, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                server.stdout.readline()
                Path(folder, "enable").touch()
                yield {"link": f"{folder}/link.json", "log": f"{folder}/log.csv"}
            finally:
                server.terminate()


def resident_kb():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0])


def instrumented(options):
    """Runs `live` in this process, and prints what its steps took."""
    from inlier.live import runner
    from inlier.live.connection import Connection

    steps = options["steps"]
    # Filled now, so that they do not count as growth.
    began, ended, commanded = np.full((3, steps), np.nan)
    memory, taken, last_read = [], 0, 0.0
    read, take = Connection.read, runner._Loop._take

    async def timed_read(self, deadline):
        nonlocal last_read
        last_read = time.monotonic()
        return await read(self, deadline)

    async def timed_take(self, tick):
        nonlocal taken
        step = await take(self, tick)
        due = tick.deadline - self._link.timeout
        began[taken], ended[taken] = last_read - due, time.monotonic() - due
        commanded[taken] = step.commands and time.monotonic() < tick.deadline
        taken += 1
        if taken % WARM_UP == 0:
            memory.append(resident_kb())
        return step

    Connection.read, runner._Loop._take = timed_read, timed_take
    fixed = {"source": str(MODEL), "control": True, "plan": "", "setpoints": [], "force": True}
    asyncio.run(runner.live(**fixed, **options))
    result = {"memory": memory, "commanded": commanded.sum()}
    for name, times in (("began", began), ("ended", ended)):
        result[name] = list(1e3 * np.quantile(times, [0.5, 0.99, 1]))
    print(json.dumps(result))


def run(steps, *options):
    with served(*options) as files:
        command = [sys.executable, "-m", "tests.bench.live", json.dumps(files | {"steps": steps})]
        return measured(*command, cwd=ROOT, stderr=subprocess.DEVNULL)


def timing():
    result = run(TIMED_STEPS, "--interval", str(INTERVAL))
    in_time = f"; {result['commanded']:,.0f} of {TIMED_STEPS:,} steps commanded in time"
    for name, work in (("began", "its reading starts"), ("ended", "its writes are confirmed")):
        median, tail, worst = result[name]
        note = f"99th percentile {tail:.2f} ms, worst {worst:.2f} ms{in_time * (name == 'ended')}"
        yield row(
            f"Live at 100 Hz, from a step's due time until {work}", "", [median], [], note, "ms"
        )


def memory():
    result = run(LONG_RUN, "--fast")
    first, *_, last = result["memory"]
    note = (
        f"{first:,} kB resident after {WARM_UP:,} steps, and {last:,} kB after {LONG_RUN:,}; "
        f"{result['commanded']:,.0f} commanded"
    )
    yield row("A live step, simulator included", "", [result["ended"][0]], [], note, "ms")
    assert last - first < MOST_GROWTH_KB, "live's memory grows"


def compare():
    yield from timing()
    yield from memory()


if __name__ == "__main__":
    instrumented(json.loads(sys.argv[1]))
