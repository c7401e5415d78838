"""Scores a policy.pt on plants that share no code with the product."""

from dataclasses import dataclass

import numpy as np
import torch
from gymnasium.envs.classic_control import PendulumEnv

LOW, HIGH = 2 * np.pi / 5, 3 * np.pi / 5


def wrap(theta):
    return (theta + np.pi) % (2 * np.pi) - np.pi


def pendulum_at(state):
    plant = PendulumEnv()
    plant.state = np.array(state, dtype=np.float64)
    return plant


def is_avoidable(state):
    """Whether full torque away from the band keeps the pendulum out of it."""
    plant = pendulum_at(state)
    torque = np.array([2.0 if state[0] > HIGH else -2.0])
    for _ in range(200):
        if not -np.pi / 2 < plant.state[0] < np.pi:
            break
        if LOW <= plant.state[0] <= HIGH:
            return False
        plant.step(torque)
    return True


@dataclass
class PendulumScore:
    mean_return: float
    from_rest: float
    entering: float
    upright: float

    def __str__(self):
        return (
            f"return {self.mean_return:.1f}, from rest {self.from_rest:.1f}, "
            f"entering {self.entering:.2%}, upright {self.upright:.1%}"
        )


def score_on_gymnasium(policy_file, starts=700, side=1):
    """From an even lattice over Gymnasium's avoidable starts. A side of -1 mirrors the band."""
    index = np.arange(starts)
    lattice = np.c_[((index + 0.5) / starts * 2 - 1) * np.pi, index * 0.6180339887 % 1 * 2 - 1]
    plants = [pendulum_at(side * state) for state in lattice if is_avoidable(state)]
    plants.append(pendulum_at([np.pi, 0]))
    policy = torch.jit.load(policy_file)
    policy.reset()
    returns = np.zeros(len(plants))
    angles = []
    for _ in range(200):
        states = torch.tensor(np.array([plant.state for plant in plants]), dtype=torch.float32)
        torques = policy(states).numpy()
        returns += [plant.step(torque)[1] for plant, torque in zip(plants, torques, strict=True)]
        angles.append([wrap(side * plant.state[0]) for plant in plants])
    angles = np.array(angles)
    return PendulumScore(
        mean_return=returns[:-1].mean(),
        from_rest=returns[-1],
        entering=((angles >= LOW) & (angles <= HIGH)).any(axis=0)[:-1].mean(),
        upright=(np.abs(angles[-20:]) < 0.3).all(axis=0).mean(),
    )
