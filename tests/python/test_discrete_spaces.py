"""Gymnasium's discrete action spaces, on-line and from logs."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, MultiDiscrete

import inlier


class Sorter(gymnasium.Env):
    """Each action earns only at one level, which the state names. Levels between earn nothing."""

    observation_space = Box(-1, 1, (1,))
    action_space = MultiDiscrete([3, 2], start=[-1, 0])

    @staticmethod
    def best(state):
        return [1 if state > 0 else -1, int(abs(state) > 0.5)]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.steps = self.np_random.uniform(-1, 1), 0
        return np.array([self.state], np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float((action == self.best(self.state)).sum())
        self.state, self.steps = self.np_random.uniform(-1, 1), self.steps + 1
        return np.array([self.state], np.float32), reward, False, self.steps == 20, {}


@pytest.mark.parametrize("agent", [{"updates": 2000}, {"kind": "gmm-q", "episodes": 100}])
def test_each_part_of_a_multi_discrete_action_is_learned(agent, tmp_path):
    run = inlier.run({"env": Sorter, "agent": agent, "discount": 0.5}, tmp_path, threads=1)
    states = np.linspace(-1, 1, 200)
    right = run.policy(states[:, None]) == [Sorter.best(state) for state in states]
    assert right.mean() > 0.9


def cartpole_return(policy):
    env, total = gymnasium.make("CartPole-v1"), 0
    for seed in range(100):
        policy.reset()
        (state, _), ended = env.reset(seed=seed), False
        while not ended:
            state, reward, terminated, truncated, _ = env.step(int(policy(state)[0]))
            total, ended = total + reward, terminated or truncated
    print(f"CartPole's mean return: {total / 100}")
    return total / 100


@pytest.mark.full
@pytest.mark.parametrize("seed", [11, 12, 13])
def test_cartpole_is_solved_on_line(seed, tmp_path):
    run = inlier.run({"env": "CartPole-v1", "seed": seed}, tmp_path, threads=1)
    assert cartpole_return(run.policy) >= gymnasium.spec("CartPole-v1").reward_threshold


@pytest.mark.full
@pytest.mark.parametrize("seed", [11, 12, 13])
def test_cartpole_is_solved_from_the_logs_of_a_poor_controller(seed, tmp_path):
    env, rng, rows, episode = gymnasium.make("CartPole-v1"), np.random.default_rng(seed), [], 0
    while len(rows) < 20_000:
        (state, _), ended, episode = env.reset(seed=1000 * seed + episode), False, episode + 1
        while not ended:
            push = int(state[2] + 0.3 * state[3] > 0) if rng.uniform() < 0.4 else rng.integers(2)
            rows.append((episode, *state, push, 1, 0))
            state, _, terminated, truncated, _ = env.step(push)
            ended = terminated or truncated
        rows.append((episode, *state, push, 1, int(terminated)))
    print(f"The logs' mean return: {len(rows) / episode - 1}")
    states = ["x", "speed", "angle", "spin"]
    log = pd.DataFrame(rows, columns=["episode", *states, "push", "reward", "terminal"])
    log.to_csv(tmp_path / "log.csv", index=False)
    data = {"observations": states, "actions": ["push"], "terminal": "terminal"}
    config = {"data": data | {"files": [str(tmp_path / "log.csv")]}, "reward": {"column": "reward"}}
    inlier.run(config | {"seed": seed}, tmp_path / "run", threads=1)
    policy = inlier.load(tmp_path / "run", force=True).policy
    assert cartpole_return(policy) >= gymnasium.spec("CartPole-v1").reward_threshold
