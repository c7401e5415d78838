"""Fitting a region and measuring states against it. No peer has one."""

from typing import Any

from tests.bench.timing import BIN, measured, row

PROGRAM = BIN / "region_bench"
ROUNDS = 2


def compare() -> list[dict[str, Any]]:
    rounds = [measured(PROGRAM) for _ in range(ROUNDS)]
    return [
        row(
            f"Region, one state, {logs}",
            "",
            [results[logs]["measure"] for results in rounds],
            [],
            f"fit {first['fit'] / 1e6:.2f} s; exported as {first['export_bytes']:,} bytes",
        )
        for logs, first in rounds[0].items()
    ]
