"""One action from the shipped policy's C header, beside its TorchScript file."""

import subprocess
import tempfile
from pathlib import Path
from statistics import median

import torch

from tests.bench.timing import BIN, ROOT, interleaved, measured, microseconds, row

MODEL = ROOT / "models/pendulum/sac"


def compare():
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
