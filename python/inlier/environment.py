"""A run's environment, for Gymnasium."""

import json
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box
from gymnasium.utils import EzPickle
from numpy.typing import NDArray

from inlier import _native
from inlier.errors import InputError

Floats = NDArray[np.float32]

# The world model holds its predictions within the logged range, widened by this share each way.
SLACK = 0.25


class RunEnv(gymnasium.Env[Floats, Floats], EzPickle):
    """The reward is the config's, less the penalty. Everything is in the log's units."""

    def __init__(self, folder: Path | str, learned: bool) -> None:
        EzPickle.__init__(self, folder, learned)
        self.spec = EnvSpec(
            "inlier/Run-v0",
            "inlier.environment:RunEnv",
            kwargs={"folder": str(folder), "learned": learned},
        )
        self._lane = _native.SingleLane(Path(folder))
        columns = json.loads(self._lane.spec())
        roles = ("observations", "disturbances", "setpoints", "forecasts")
        low, high = _bounds([column for role in roles for column in columns.get(role, [])])
        slack = SLACK * (high - low) if learned else np.inf
        self.observation_space = Box(
            np.nextafter((low - slack).astype(np.float32), -np.inf),
            np.nextafter((high + slack).astype(np.float32), np.inf),
        )
        self._low, self._high = _bounds(columns["actions"]).astype(np.float32)
        self.action_space = Box(self._low, self._high)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._running = True
        return self._lane.reset(int(self.np_random.integers(2**63)), seed is not None), {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No episode is running. Call reset() first.")
        row = np.asarray(action, np.float32).reshape(1, -1)
        if row.size != self._low.size or np.isnan(row).any():
            raise InputError(f"action: expected {self._low.size} numbers, but found {action}.")
        state, reward, penalty, outside, terminated, truncated = self._lane.step(
            row.clip(self._low, self._high)
        )
        self._running = not (terminated or truncated)
        info = {
            "reward": reward,
            "penalty": penalty,
            "in_data": not outside,
            "action": self._lane.applied(),
        }
        return state, reward - penalty, terminated, truncated, info


def _bounds(columns: list[dict[str, Any]]) -> NDArray[np.float64]:
    """[2, columns]"""
    ranges = [(-np.pi, np.pi) if it["angle"] else (it["low"], it["high"]) for it in columns]
    return np.array(ranges).T
