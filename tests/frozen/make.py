"""Freezes a small run as format-N/, beside what it answered: ./run python -m tests.frozen.make

Make one for each new folder format. Once a release has it, a frozen run is never made again."""

import json
import random
import shutil
import tempfile
from pathlib import Path

from tests.support.program import inlier, run, write_config

# It uses every stage and every kind of column.
CONFIG = {
    "data": {
        "files": ["log.csv"],
        "observations": ["level"],
        "disturbances": ["draw"],
        "actions": [{"name": "valve", "min": -1, "max": 1}],
        "terminal": "spilled",
    },
    "reward": "-abs(level - 0.3)",
    "dynamics": {"members": 2, "units": 8, "window": 2, "updates": 100},
    "agent": {"hidden": [16], "updates": 1500},
    "polish": {"updates": 4},
}
READINGS = "level,draw\n0,0.1\n0.2,0\n0.3,-0.1\n0.5,0\n9,0\nnan,0\n0.4,-9999\n"


def tank_log():
    rng = random.Random(1)
    lines = ["episode,level,draw,valve,spilled"]
    for episode in range(12):
        level = rng.uniform(-1, 0.5)
        for _ in range(60):
            draw, valve = rng.uniform(-0.2, 0.2), rng.uniform(-1, 1)
            lines.append(f"{episode},{level:.3f},{draw:.2f},{valve:.2f},{level > 0.8:d}")
            if level > 0.8:
                break
            level = 0.9 * level + 0.3 * (valve - draw)
    return "\n".join(lines) + "\n"


def answers(folder, readings):
    lines = inlier("act", folder, "--force", input=readings).stdout.splitlines()
    return [[float(cell) for cell in line.split(",")] for line in lines]


def mean_return(folder):
    return json.loads(inlier("evaluate", folder, "--episodes", 100, "--json").stdout)["return"]


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "frozen"
        config = write_config(folder, CONFIG)
        (folder / "log.csv").write_text(tank_log())
        summary = run(config, folder / "run")
        (folder / "run/report.html").unlink()  # The largest file, and no command reads it.
        expected = {
            "readings": READINGS,
            "answers": answers(folder / "run", READINGS),
            "return": mean_return(folder / "run"),
        }
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
        frozen = Path(__file__).parent / f"format-{summary['format']}"
        print(shutil.copytree(folder, frozen))


if __name__ == "__main__":
    main()
