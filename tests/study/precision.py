"""SAC from logs in bfloat16 beside float32, on the same logs and models, by its true return."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from tests.study.columns import evaluated
from tests.support.plants import score_on_gymnasium
from tests.support.program import pendulum_config, process_config, run

PLANTS = ("pendulum", "reactor")
# The agent's own policy, whether or not the ladder is ahead.
WHOLE = {"agent.updates": 40_000, "trust": 1, "incumbent": ""}


def outcomes(plant, seed, folder):
    """The return and the agent's seconds, in float32 and then in bfloat16."""
    is_pendulum, out = plant == "pendulum", folder / "run"
    if is_pendulum:
        config = pendulum_config(folder, seed=seed)
    else:
        config = process_config(folder, plant, seed=seed)
    for precision in ("float32", "bfloat16"):
        summary = run(config, out, WHOLE | {"seed": seed, "agent.precision": precision})
        if is_pendulum:
            yield score_on_gymnasium(out / "policy.pt").mean_return, summary["seconds"]["agent"]
        else:
            yield evaluated(out, plant)["return"], summary["seconds"]["agent"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(701, 711))
    seeds = parser.parse_args().seeds
    for plant in PLANTS:
        with tempfile.TemporaryDirectory() as name:
            found = [list(outcomes(plant, seed, Path(name) / str(seed))) for seed in seeds]
        returns, seconds = np.transpose(found)
        gains = returns[1] - returns[0]
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        print(
            f"{plant}: means {returns.mean(1).round(2)}, worst {returns.min(1).round(2)}; "
            f"bfloat16 gains {gains.mean():.2f} +- {error:.2f}; seconds {seconds.mean(1).round(1)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
