"""Trains one of d3rlpy's algorithms on DMSD and prints JSON.

usage: python -m tests.bench.offline_peer ALGORITHM SECONDS

It has d3rlpy's default networks and rates, and goes on until it stops improving or has used those
seconds. It is scored on the true plant as it learns, off the clock.
"""

import contextlib
import json
import sys
import time

import d3rlpy
import numpy as np

from tests.outside.neorl import TwoMasses
from tests.outside.plant import score

UPDATES_IN_A_ROUND = 2000
PATIENCE = 4  # Rounds without a point's gain.


def train(name, most_seconds):
    plant = TwoMasses()
    logs = dict(np.load(plant.source))
    ends = (logs["done"] + logs["truncated"]).ravel() > 0
    arrays = (logs[key].astype(np.float32) for key in ("obs", "action", "reward"))
    dataset = d3rlpy.dataset.MDPDataset(*arrays, np.zeros_like(ends), timeouts=ends)
    config = {"td3-bc": d3rlpy.algos.TD3PlusBCConfig, "cql": d3rlpy.algos.CQLConfig}[name]
    d3rlpy.seed(1)
    learner = config(observation_scaler=d3rlpy.preprocessing.StandardObservationScaler()).create()
    quiet = {"logger_adapter": d3rlpy.logging.NoopAdapterFactory(), "show_progress": False}
    scores, seconds = [], 0
    while len(scores) <= PATIENCE or max(scores[-PATIENCE:]) > max(scores[:-PATIENCE]) + 1:
        start = time.process_time()
        learner.fit(dataset, UPDATES_IN_A_ROUND, UPDATES_IN_A_ROUND, **quiet)
        seconds += time.process_time() - start
        scores.append(score(plant, lambda rows: learner.predict(rows.astype(np.float32)))[0])
        if seconds > most_seconds:
            break
    return {"scores": scores, "seconds": seconds, "updates": len(scores) * UPDATES_IN_A_ROUND}


with contextlib.redirect_stdout(sys.stderr):  # d3rlpy logs to standard output.
    result = train(sys.argv[1], float(sys.argv[2]))
print(json.dumps(result))
