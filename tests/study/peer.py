"""Trains one of d3rlpy's algorithms on a plant's logs, and prints its score on the plant as JSON.

usage: python -m tests.study.peer ALGORITHM PLANT LOG SEED [STEPS], in an environment with d3rlpy
"""

import contextlib
import json
import sys

import d3rlpy
import numpy as np
import pandas as pd

from tests.support.processes import PROCESSES, drive

EPISODES = 500
LAGS = (1, 4)
STEPS = 2000


def configured(name):
    """Small networks, and rates and target steps that are raised to suit so few updates."""
    network = d3rlpy.models.VectorEncoderFactory([64, 64])
    shared = {
        "actor_encoder_factory": network,
        "critic_encoder_factory": network,
        "actor_learning_rate": 1e-3,
        "critic_learning_rate": 2e-3,
        "tau": 0.05,
        "batch_size": 256,
        "observation_scaler": d3rlpy.preprocessing.StandardObservationScaler(),
        "action_scaler": d3rlpy.preprocessing.MinMaxActionScaler(),
        "reward_scaler": d3rlpy.preprocessing.StandardRewardScaler(),
    }
    if name == "iql":
        return d3rlpy.algos.IQLConfig(value_encoder_factory=network, **shared)
    if name == "cql":
        return d3rlpy.algos.CQLConfig(n_action_samples=4, temp_learning_rate=1e-3, **shared)
    return d3rlpy.algos.TD3PlusBCConfig(**shared)


def features(readings):
    """The newest of an episode's readings so far, and its change over each lag."""
    changes = [readings[-1] - readings[max(len(readings) - 1 - lag, 0)] for lag in LAGS]
    return np.concatenate([readings[-1], *changes], axis=-1).astype(np.float32)


def dataset(plant, logs):
    episodes = []
    for _, rows in logs.groupby("episode"):
        readings = rows[list(plant.observations)].to_numpy()
        seen = np.array([features(readings[: step + 1]) for step in range(len(rows))])
        actions = rows[list(plant.actions)].to_numpy(np.float32)
        rewards = plant.reward(*readings.T).astype(np.float32)[:, None]
        episodes.append(d3rlpy.dataset.Episode(seen, actions, rewards, terminated=False))
    return d3rlpy.dataset.create_infinite_replay_buffer(episodes)


def score(name, plant_name, log, seed, steps=STEPS):
    steps = int(steps)
    plant = PROCESSES[plant_name](EPISODES, int(seed))
    d3rlpy.seed(int(seed))
    learner = configured(name).create()
    learner.fit(
        dataset(plant, pd.read_csv(log)),
        n_steps=steps,
        n_steps_per_epoch=steps,
        logger_adapter=d3rlpy.logging.NoopAdapterFactory(),
        show_progress=False,
    )
    readings = []

    def act(newest):
        readings.append(newest)
        return learner.predict(features(readings))

    truths, _, rewards = drive(plant, act)
    return {"return": rewards.sum(axis=0).mean(), "ruined": plant.ruined(truths).any(axis=0).mean()}


with contextlib.redirect_stdout(sys.stderr):  # d3rlpy logs to standard output.
    result = score(*sys.argv[1:])
print(json.dumps(result))
