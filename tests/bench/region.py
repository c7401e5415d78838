"""Fitting a region and measuring states against it. No peer has one."""

import json
import subprocess
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[2] / "build/release/bin/region_bench"
ROUNDS = 2


def compare() -> list[dict[str, Any]]:
    rounds = [json.loads(subprocess.check_output([PROGRAM])) for _ in range(ROUNDS)]
    return [
        {
            "work": f"Region, one state, {logs}",
            "peer": "",
            "unit": "us",
            "ours": [results[logs]["measure"] for results in rounds],
            "theirs": [],
            "note": f"fit {first['fit'] / 1e6:.2f} s; exported as {first['script_bytes']:,} bytes",
        }
        for logs, first in rounds[0].items()
    ]
