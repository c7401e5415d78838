"""The time of a gmm-q decision, early and late. No other tool implements it, so it has no peer."""

from typing import Any

from tests.bench.timing import BIN, measured, row

PROGRAM = BIN / "gmm_q_bench"
ROUNDS = 3


def compare() -> list[dict[str, Any]]:
    rounds = [measured(PROGRAM) for _ in range(ROUNDS)]
    return [
        row(
            f"gmm-q decision, {span}",
            "",
            [times[span] for times in rounds],
            [],
            "acting, the plant and all learning",
        )
        for span in rounds[0]
    ]
