"""KDE queries beside scikit-learn's, with the error of each against a float64 sum."""

import tempfile
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KernelDensity

from tests.bench.timing import BIN, measured, row

PROGRAM = BIN / "kde_bench"
ROUNDS = 3
Rows = NDArray[np.float32]


def exact(points: Rows, queries: Rows, bandwidth: float) -> NDArray[np.float64]:
    wide = points.astype(np.float64)
    sums = [
        np.logaddexp.reduce(-0.5 * np.square((wide - query) / bandwidth).sum(axis=1))
        for query in queries
    ]
    scale = len(points) * (np.sqrt(2 * np.pi) * bandwidth) ** points.shape[1]
    return np.asarray(sums - np.log(scale), dtype=np.float64)


def race(work: str, points: Rows, queries: Rows, bandwidth: float, shared: int) -> dict[str, Any]:
    """scikit-learn and the exact sum take only the first `shared` queries, to save time."""
    peer = KernelDensity(bandwidth=bandwidth, rtol=1e-3).fit(points)
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/points", f"{folder}/queries"]
        points.tofile(files[0])
        queries.tofile(files[1])
        for _ in range(ROUNDS):
            result = measured(PROGRAM, points.shape[1], bandwidth, *files)
            ours.append(result["query"])
            start = time.perf_counter()
            their_logs = peer.score_samples(queries[:shared])
            theirs.append((time.perf_counter() - start) * 1e6 / shared)
    truth = exact(points, queries[:shared], bandwidth)
    note = (
        f"worst error {np.abs(result['logs'][:shared] - truth).max():.1e} nats, "
        f"theirs {np.abs(their_logs - truth).max():.1e}; our fit {result['fit'] / 1e6:.2f} s"
    )
    return row(work, "scikit-learn, rtol 1e-3", ours, theirs, note)


def compare() -> list[dict[str, Any]]:
    rng = np.random.default_rng(1)

    def circle(angles: NDArray[np.float64]) -> Rows:
        return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)

    def cloud(rows: int, columns: int) -> Rows:
        return rng.standard_normal((rows, columns), dtype=np.float32)

    # As in the pendulum's logs, the angles leave a band empty; the queries do not.
    angles = rng.vonmises(np.pi, 1, 200_000)
    logged = circle(angles[np.abs(angles - np.pi / 2) > np.pi / 10][:108_000])
    anywhere = circle(rng.uniform(-np.pi, np.pi, 100_000))
    return [
        race("KDE query, 108,000 rows of (cos, sin)", logged, anywhere, 0.1, 300),
        race("KDE query, 108,000 x 2", cloud(108_000, 2), cloud(100_000, 2), 0.145, 300),
        race("KDE query, 1,000,000 x 8", cloud(1_000_000, 8), cloud(1000, 8), 0.316, 20),
    ]
