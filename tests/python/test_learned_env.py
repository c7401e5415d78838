"""Run.env(), for Gymnasium and Stable-Baselines3."""

import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import SAC

import inlier
from tests.python.configs import config_for
from tests.support.program import pendulum_config

# Actions are in the log's units, and a built-in plant's observations have no hard bounds.
pytestmark = pytest.mark.filterwarnings("ignore:.*(symmetric and normalized|probably too)")


def test_it_passes_gymnasiums_checker(finished, tmp_path):
    check_env(finished.env())
    check_env(pickle.loads(pickle.dumps(finished.env())))
    online = inlier.run({"env": "pendulum", "agent": {"updates": 1}}, tmp_path, threads=1)
    check_env(online.env())


def test_disturbances_and_setpoints_follow_the_observations(logs, tmp_path):
    logs["wind"] = np.random.default_rng(0).uniform(40, 41, len(logs))
    config = config_for(logs, reward="-abs(omega - goal)")
    config["data"]["disturbances"] = ["wind"]
    config["setpoints"] = [{"name": "goal", "min": 1, "max": 2}]
    run = inlier.run(config, tmp_path, threads=1)
    env = run.env()
    check_env(env)
    state, _ = env.reset(seed=0)
    assert run.policy.inputs == ["theta", "omega", "wind", "goal"]
    assert 40 <= state[2] <= 41 and 1 <= state[3] <= 2
    assert env.step(run.policy(state))[4]["reward"] == pytest.approx(-abs(state[1] - state[3]))


def test_it_gives_the_reward_less_a_penalty_outside_the_data(finished):
    env, covers = finished.env(), torch.jit.load(finished.folder / "policy.pt").in_data
    rows = []
    for seed in range(10):
        state, _ = env.reset(seed=seed)
        ended = False
        while not ended:
            cost = state[0] ** 2 + 0.1 * state[1] ** 2 + 0.001 * 4
            state, reward, terminated, ended, info = env.step(np.sign(state[1:]) * 50)
            assert state in env.observation_space and not terminated
            rows.append([*state, reward + info["penalty"], -cost, info["penalty"], info["in_data"]])
    rows = np.array(rows)
    # The logged torques stop just short of 2.
    np.testing.assert_allclose(rows[:, 2], rows[:, 3], atol=1e-3)
    inside = covers(torch.tensor(rows[:, :2])).numpy()
    assert (inside == rows[:, 5]).all() and inside.any() and not inside.all()
    assert (rows[~inside, 4] > 0).all()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0])


def test_stable_baselines_takes_updates_in_it(finished):
    model = SAC("MlpPolicy", finished.env(), seed=0, batch_size=16, learning_starts=400)
    before = torch.nn.utils.parameters_to_vector(model.actor.parameters())
    model.learn(420)
    after = torch.nn.utils.parameters_to_vector(model.actor.parameters())
    assert after.isfinite().all() and not torch.equal(before, after)
    assert [episode["l"] for episode in model.ep_info_buffer] == [200, 200]


@pytest.mark.full
def test_stable_baselines_learns_from_logs_to_swing_the_real_pendulum_up(tmp_path):
    logs = pendulum_config(tmp_path, 200, band="0").parent / "logs/pendulum.csv"
    run = inlier.run(config_for(logs, dynamics={"members": 2}), tmp_path / "run", threads=1)
    options = {"seed": 0, "learning_rate": 3e-3, "tau": 0.02, "gamma": 0.98, "batch_size": 128}
    model = SAC("MlpPolicy", run.env(), policy_kwargs={"net_arch": [64, 64]}, **options)
    model.learn(8000)
    plant, returns = gymnasium.make("Pendulum-v1"), np.zeros(20)
    for episode in range(20):
        (cosine, sine, omega), _ = plant.reset(seed=episode)
        for _ in range(200):
            action = model.predict([np.arctan2(sine, cosine), omega], deterministic=True)[0]
            (cosine, sine, omega), reward, *_ = plant.step(action)
            returns[episode] += reward
    print(f"mean return on Pendulum-v1: {returns.mean():.0f}")
    assert returns.mean() > -400  # Random actions earn about -1200.
