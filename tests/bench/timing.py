"""What the benchmarks share."""

import json
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = ROOT / "build/release/bin"
ROUNDS = 5


def measured(*command, **options):
    """The JSON object on the last line that a program prints."""
    output = subprocess.check_output(list(map(str, command)), text=True, **options)
    return json.loads(output.splitlines()[-1])


def microseconds(function, repeats):
    function()
    start = time.perf_counter()
    for _ in range(repeats):
        function()
    return (time.perf_counter() - start) * 1e6 / repeats


def interleaved(contenders, rounds=ROUNDS):
    """Runs each function in turn, round after round, so that a noisy machine treats them alike."""
    results = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, function in contenders.items():
            results[name].append(function())
    return results


def row(work, peer, ours, theirs, note="", unit="us"):
    return {"work": work, "peer": peer, "unit": unit, "ours": ours, "theirs": theirs, "note": note}
