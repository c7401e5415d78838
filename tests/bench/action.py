"""One action from the shipped policy through each interface, beside its TorchScript file."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import torch

import inlier
from tests.bench.timing import BIN, ROOT, interleaved, measured, microseconds, row

MODEL = ROOT / "models/pendulum/sac"


def act_line(lines=100_000):
    """Microseconds for a line through pipes, less the program's start."""
    seconds = []
    for count in (0, lines):
        text = "".join(f"{np.sin(i / 9):.5f},{np.cos(i / 9):.5f}\n" for i in range(count)).encode()
        start = time.perf_counter()
        subprocess.run([BIN / "inlier", "act", MODEL], input=text, capture_output=True, check=True)
        seconds.append(time.perf_counter() - start)
    return (seconds[1] - seconds[0]) * 1e6 / lines


def compare():
    native, reading = inlier.load(MODEL).policy, np.zeros(2)
    policy, state = torch.jit.load(MODEL / "policy.pt"), torch.zeros(1, 2)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [BIN / "inlier", "export", MODEL, "--c-header", f"{folder}/policy.h"],
            capture_output=True,
            check=True,
        )
        source = Path(__file__).parent / "action_latency.cpp"
        subprocess.run(["c++", "-O3", f"-I{folder}", source, "-o", f"{folder}/latency"], check=True)
        runs = interleaved(
            {
                "ours": lambda: measured(f"{folder}/latency"),
                "act": act_line,
                "python": lambda: microseconds(lambda: native(reading), 20_000),
                "theirs": lambda: microseconds(lambda: policy(state), 2000),
            }
        )
    note = f"99.9th percentile {median(run['tail'] for run in runs['ours']):.2f} us; no allocation"
    yield row(
        "One action, from the C header",
        "policy.pt in Python",
        [run["median"] for run in runs["ours"]],
        runs["theirs"],
        note,
    )
    yield row("A line of `inlier act`", "policy.pt in Python", runs["act"], runs["theirs"])
    yield row("A call of `Run.policy`", "policy.pt in Python", runs["python"], runs["theirs"])
