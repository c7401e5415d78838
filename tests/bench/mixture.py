"""Batch EM and mixture queries beside scikit-learn's, from the same start, on one thread."""

import tempfile
import time
import warnings
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from tests.bench.timing import BIN, measured, row

PROGRAM = BIN / "mixture_bench"
ROUNDS = 3
STEPS = 5


def race(rows: int, columns: int, units: int) -> list[dict[str, Any]]:
    points = np.random.default_rng(1).standard_normal((rows, columns), dtype=np.float32)
    wide = points.astype(np.float64)

    def peer_fit(steps: int) -> tuple[GaussianMixture, float]:
        peer = GaussianMixture(
            units,
            max_iter=steps,
            tol=0,
            init_params="random_from_data",
            weights_init=np.full(units, 1 / units),
            means_init=wide[:units],
            precisions_init=np.tile(np.eye(columns), (units, 1, 1)),
        )
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            peer.fit(wide)
        return peer, (time.perf_counter() - start) * 1e6

    ours, their_steps, their_queries = [], [], []
    with tempfile.NamedTemporaryFile() as file, threadpool_limits(1):
        points.tofile(file.name)
        for _ in range(ROUNDS):
            ours.append(measured(PROGRAM, file.name, columns, units, STEPS))
            # The difference leaves out what fit() does before and after its steps.
            peer, whole = peer_fit(STEPS)
            their_steps.append((whole - peer_fit(1)[1]) / (STEPS - 1))
            start = time.perf_counter()
            score = peer.score(wide)
            their_queries.append((time.perf_counter() - start) * 1e6 / rows)
    note = f"float64; mean log densities differ by {abs(score - ours[0]['score']):.0e}"
    shape = f"{rows:,} x {columns}, {units} units"
    return [
        row(f"{work}, {shape}", "scikit-learn", [r[key] for r in ours], theirs, note)
        for work, key, theirs in [
            ("Batch EM step", "step", their_steps),
            ("Mixture query", "query", their_queries),
        ]
    ]


def compare() -> list[dict[str, Any]]:
    return race(100_000, 4, 32) + race(20_000, 30, 16)
