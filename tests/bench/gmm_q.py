"""The time of a gmm-q decision, early and late. No other tool implements it, so it has no peer."""

import json
import subprocess
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[2] / "build/release/bin/gmm_q_bench"
ROUNDS = 3


def compare() -> list[dict[str, Any]]:
    rounds = [json.loads(subprocess.check_output([PROGRAM])) for _ in range(ROUNDS)]
    return [
        {
            "work": f"gmm-q decision, {span}",
            "peer": "",
            "unit": "us",
            "ours": [times[span] for times in rounds],
            "theirs": [],
            "note": "acting, the plant and all learning",
        }
        for span in rounds[0]
    ]
