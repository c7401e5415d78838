"""What the benchmarks share."""

import json
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = ROOT / "build/release/bin"
ROUNDS = 5
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
result = subprocess.run(sys.argv[1:], capture_output=True, text=True)
assert result.returncode in (0, 3), result.stderr
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print([time.perf_counter() - start, peak / 1024])
"""


def measured(*command, **options):
    """The JSON object on the last line that a program prints."""
    output = subprocess.check_output(list(map(str, command)), text=True, **options)
    return json.loads(output.splitlines()[-1])


def timed_process(*command):
    """Its seconds and its peak megabytes."""
    # A child inherits the peak of the process that starts it, so a small one stands in between.
    return measured(sys.executable, "-S", "-c", STOPWATCH, *command)


def timed(*arguments):
    return timed_process(BIN / "inlier", *arguments)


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
