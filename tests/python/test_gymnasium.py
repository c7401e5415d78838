"""Our agents on-line in Gymnasium's environments."""

import itertools
import json
import signal
import subprocess
import sys
import threading
import time

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, Text
from gymnasium.utils import EzPickle
from gymnasium.wrappers import TimeLimit, TransformReward

import inlier
from tests.python.configs import Reach, weights
from tests.support import program


def learn(env, out, seed=1, **agent):
    agent = {"updates": 1500, "hidden": [32], "batch": 64} | agent
    return inlier.run({"env": env, "agent": agent, "discount": 0.9, "seed": seed}, out, threads=1)


def mean_return(act, env, episodes, reset=lambda: None):
    total = 0
    for seed in range(episodes):
        reset()
        (state, _), ended = env.reset(seed=seed), False
        while not ended:
            state, reward, terminated, truncated, _ = env.step(act(state))
            total, ended = total + reward, terminated or truncated
    return total / episodes


@pytest.mark.parametrize("seed", [11, 12])
def test_sac_learns_with_unbounded_observations_and_matrix_boxes(seed, tmp_path):
    run = learn(Reach, tmp_path, seed)
    assert run.summary["verdict"]["status"] == "ok"
    assert run.policy.inputs == ["observation_0_0", "observation_1_0"]

    def best(state):
        wanted = -(state.reshape(1, 2) - 5000) / 100 / [0.5, 0.2]
        return wanted.clip(Reach.action_space.low, Reach.action_space.high).astype(np.float32)

    ours = mean_return(lambda state: run.policy(state.ravel())[None], Reach(), 20, run.policy.reset)
    idle = mean_return(lambda state: np.zeros((1, 2), np.float32), Reach(), 20)
    assert (ours - idle) / (mean_return(best, Reach(), 20) - idle) > 0.9
    assert len(program.inlier("act", tmp_path, "--force", input="5000,5000").stdout.split(",")) == 3


class Toll(gymnasium.Env):
    """Each step pays 1, but a positive action pays 2 and ends the episode."""

    observation_space = action_space = Box(-1, 1, (1,))

    def __init__(self, terminates):
        self.terminates = terminates

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        ends = bool(action[0] > 0)
        state = np.zeros(1, np.float32)
        return state, 1 + ends, ends and self.terminates, ends and not self.terminates, {}


@pytest.mark.parametrize("terminates", [True, False])
def test_termination_forfeits_the_future_and_truncation_does_not(terminates, tmp_path):
    # The best policy is chosen by its return, which truncation cuts too; so look at training.
    learn(TimeLimit(Toll(terminates), 10), tmp_path)
    curves = np.genfromtxt(tmp_path / "metrics.csv", delimiter=",", names=True)
    assert curves["evalmean_ep_length"][-1] == (10 if terminates else 1)


def test_an_interrupted_run_resumes_in_mid_episode_to_the_same_weights(tmp_path):
    steps = itertools.count()

    def interrupting(reward):
        if next(steps) == 3100:  # Past the probe, and inside the agent's stage.
            signal.raise_signal(signal.SIGINT)
            time.sleep(0.5)
        return reward

    def make():
        return TransformReward(Reach(7), interrupting)

    with pytest.raises(KeyboardInterrupt):
        learn(make, tmp_path / "broken", updates=600)
    assert list(tmp_path.glob("broken/checkpoints/agent/*unfinished*"))
    for name in "broken", "whole":
        learn(make, tmp_path / name, updates=600)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_a_changed_environment_is_learned_again(tmp_path):
    first = weights(learn(Reach(2), tmp_path, updates=20).folder)
    learn(Reach(2), tmp_path, updates=20)
    assert len(list(tmp_path.glob("checkpoints/agent/*"))) == 1
    learn(TransformReward(Reach(2), abs), tmp_path, updates=20)
    assert weights(tmp_path) != first


def test_the_environments_own_exception_comes_through_and_every_copy_is_closed(tmp_path):
    steps, open_now = itertools.count(), set()

    class Failing(Reach):
        def __init__(self):
            super().__init__()
            open_now.add(self)

        def step(self, action):
            if next(steps) == 2500:
                raise ZeroDivisionError("the valve stuck")
            return super().step(action)

        def close(self):
            open_now.discard(self)

    with pytest.raises(ZeroDivisionError, match="the valve stuck"):
        learn(Failing, tmp_path, updates=20)
    open_now.clear()
    assert learn(Failing, tmp_path, updates=20).summary["score"] and not open_now


def test_a_named_environment_gives_a_folder_that_stands_alone(tmp_path):
    env = {"kind": "gymnasium", "id": "Pendulum-v1", "kwargs": {"max_episode_steps": 2, "g": 3}}
    run = inlier.run({"env": env, "agent": {"kind": "gmm-q", "episodes": 2}}, tmp_path, threads=1)
    assert run.env().unwrapped.g == 3
    command = [sys.executable, "-m", "inlier", "evaluate", tmp_path, "--episodes", "4", "--json"]
    result = json.loads(subprocess.check_output(command))
    assert result == run.evaluate(episodes=4) and result["steps"] == 2
    assert run.evaluate("Pendulum-v1", episodes=1)["steps"] == 200


def test_an_environment_without_an_end_is_given_one(tmp_path):
    run = learn(Reach(1), tmp_path, updates=1)
    assert run.evaluate(Reach(10**9), episodes=1)["steps"] == 1000
    assert run.evaluate(Reach(1500), episodes=1)["steps"] == 1500


class Rebuilt(Reach, EzPickle):
    def __init__(self):
        Reach.__init__(self)
        EzPickle.__init__(self)


def changed(env, **attributes):
    vars(env).update(attributes)
    return env


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (changed(Reach(), action_space=Discrete(300)), "300 levels"),
        (changed(Reach(), action_space=Text(3)), "must be a Box, Discrete"),
        ("Pendulun-v1", "Did you mean: `Pendulum`"),
        ({"kind": "gymnasium", "id": "Pendulum-v1", "kwargs": {"h": 1}}, "env.kwargs"),
        (changed(Reach(), action_space=Box(-np.inf, np.inf, (1, 2))), "no bounds"),
        (changed(Reach(), observation_space=Box(0, 1, (3,))), "asks for 3 finite numbers"),
        (changed(Reach(), observation_space=Box(0, 1, (96, 96, 3))), "limits are 1 and 2048"),
        (changed(Reach(), port=threading.Lock()), "cannot be copied"),
        (changed(Rebuilt(), steps=3), "a copy of it behaves differently"),
        (TransformReward(Reach(), lambda _: np.nan), "reward nan"),
        (itertools.repeat(Reach()).__next__, "one environment twice"),
    ],
)
def test_an_unusable_environment_is_refused_with_its_cause(env, message, tmp_path):
    with pytest.raises(inlier.InputError, match=message):
        learn(env, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.full
@pytest.mark.parametrize("seed", [11, 12, 13])
def test_sac_learns_gymnasiums_pendulum_with_every_default(seed, tmp_path):
    policy = inlier.run({"env": "Pendulum-v1", "seed": seed}, tmp_path, threads=1).policy
    score = mean_return(policy, gymnasium.make("Pendulum-v1"), 50, policy.reset)
    print(f"seed {seed}: mean return {score:.0f}")
    assert score > -200  # Random actions earn about -1200.
