"""A Gymnasium environment as a plant that our agents learn on."""

import copy
import math
import threading
import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from gymnasium.utils import EzPickle
from numpy.typing import NDArray

from inlier import _native
from inlier.errors import Error, InputError

Env = gymnasium.Env[Any, Any]
Step = tuple[list[float], float, bool, bool]

MOST_VALUES = {"observation": 2048, "action": 256}
MOST_LEVELS = 256
LARGEST = 1e30  # Past it, sums would overflow float32.
# Without a TimeLimit, an episode lasts this long; or longer, if the environment truncates itself.
EPISODE_STEPS = 1000
LONGEST_EPISODE_STEPS = 10_000
PROBE_STEPS = 2000
PROBE_EPISODES = 3
COMPARED_STEPS = 100
# A bound this many times wider than what random actions reach says nothing about scale.
LOOSE_BOUND = 20
USE_A_FUNCTION = "Give a function that makes a new one at each call."


def make_named(name: Any, kwargs: Any) -> Env:
    if not name or not isinstance(name, str):
        raise InputError(
            "env.id: name a Gymnasium environment, such as Pendulum-v1. A run that learned in an "
            "object does not hold it, so give the object again."
        )
    try:
        return gymnasium.make(name, **{"disable_env_checker": True, **(kwargs or {})})
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise InputError(f"env.id: {error}") from error
    except TypeError as error:
        raise InputError(f"env.kwargs: {error}") from error


class Lane:
    """One environment, on flat lists of finite numbers."""

    def __init__(self, env: Env, most_steps: int) -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"env: expected a gymnasium.Env, but found a {type(env).__name__}.")
        self.env = env
        self.observations = _box(env.observation_space, "observation")
        self.discrete = isinstance(env.action_space, Discrete | MultiDiscrete | MultiBinary)
        self.actions = _box(
            _spanned(env.action_space) if self.discrete else env.action_space, "action"
        )
        self.most_steps = most_steps
        self._size = self.observations.low.size
        self._steps = 0
        if not (np.abs([self.actions.low, self.actions.high], dtype=float) < LARGEST).all():
            raise InputError(
                f"env: its actions have no bounds ({self.actions}). Give action_space finite ones."
            )

    def close(self) -> None:
        self.env.close()

    def reset(self, seed: int) -> list[float]:
        self._steps = 0
        return self._flat(self.env.reset(seed=seed)[0])

    def step(self, action: list[float]) -> Step:
        box = self.actions
        values = np.array(action).reshape(box.shape)
        values = (values if box.dtype and box.dtype.kind == "f" else values.round()).clip(
            box.low, box.high
        )
        command = values.astype(box.dtype)
        scalar = isinstance(self.env.action_space, Discrete)
        observation, given, terminated, truncated, _ = self.env.step(
            command.item() if scalar else command
        )
        reward = float(np.asarray(given).item())
        if not abs(reward) < LARGEST:
            raise InputError(f"env: it gave the reward {reward}. Rewards must be finite.")
        self._steps += 1
        over = bool(truncated) or self._steps >= self.most_steps
        return self._flat(observation), reward, bool(terminated), over

    def _flat(self, observation: Any) -> list[float]:
        values: list[float] = np.asarray(observation, float).ravel().tolist()
        if len(values) != self._size or not math.hypot(*values) < LARGEST:
            raise InputError(
                f"env: it gave the observation {values!s:.200}, where its observation_space "
                f"asks for {self._size} finite numbers."
            )
        return values


@dataclass
class RandomEpisode:
    states: list[list[float]]
    rewards: list[float]
    truncated: bool

    @classmethod
    def of(cls, lane: Lane, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        states, rewards = [lane.reset(seed)], []
        while True:
            low, high = lane.actions.low.ravel(), lane.actions.high.ravel()
            action = (
                rng.integers(low, high, endpoint=True) if lane.discrete else rng.uniform(low, high)
            )
            state, reward, terminated, truncated = lane.step(action.tolist())
            states.append(state)
            rewards.append(reward)
            if terminated or truncated:
                return cls(states, rewards, truncated and len(rewards) < lane.most_steps)


class GymnasiumPlant:
    """Tries an environment under random actions, to learn its scales and to recognise it again."""

    def __init__(self, make: Callable[[], Env]) -> None:
        self._make = make
        with (
            closing(Lane(make(), COMPARED_STEPS)) as lane,
            closing(Lane(make(), COMPARED_STEPS)) as other,
        ):
            if lane.env.unwrapped is other.env.unwrapped:
                raise InputError(f"env: the function gave one environment twice. {USE_A_FUNCTION}")
            if RandomEpisode.of(lane, 0) != RandomEpisode.of(other, 0):
                warnings.warn(
                    "env: it ignores the seed given to reset(), so this run cannot be repeated or "
                    "resumed. Draw its random numbers from self.np_random.",
                    stacklevel=2,
                )
            self._most_steps = lane.most_steps = _episode_limit(lane)
            episodes: list[RandomEpisode] = []
            states: list[list[float]] = []
            while len(episodes) < PROBE_EPISODES or len(states) < PROBE_STEPS:
                episodes.append(RandomEpisode.of(lane, len(episodes)))
                states += episodes[-1].states
            self._observations = _observed_ranges(lane.observations, np.array(states))
            self._actions = _ranges("action", lane.actions, lane.actions.low, lane.actions.high)
            self._whole = [lane.discrete] * len(self._actions)
            # Random actions may never meet what a setting changes, such as a goal's bonus.
            settings = {
                name: value
                for name, value in vars(lane.env.unwrapped).items()
                if isinstance(value, int | float | str)
            }
        self.behaviour = repr((episodes, self._observations, self._most_steps, settings))

    @classmethod
    def named(cls, name: Any, kwargs: Any) -> Self:
        with closing(make_named(name, kwargs)) as env:
            assert env.spec is not None
            # The spec can travel to a worker that has not registered the name.
            return cls(partial(gymnasium.make, env.spec))

    @classmethod
    def copying(cls, env: Env) -> Self:
        lane = Lane(env, COMPARED_STEPS)
        try:
            twin = Lane(copy.deepcopy(env), COMPARED_STEPS)
        except Exception as error:
            raise InputError(f"env: it cannot be copied ({error}). {USE_A_FUNCTION}") from error
        with closing(twin):
            # Such a copy is built anew, and loses whatever was changed after construction.
            rebuilt = isinstance(env.unwrapped, EzPickle)
            if rebuilt and RandomEpisode.of(lane, 0) != RandomEpisode.of(twin, 0):
                raise InputError(f"env: a copy of it behaves differently. {USE_A_FUNCTION}")
        return cls(partial(copy.deepcopy, env))

    def hosted(self, abandoned: threading.Event | None) -> _native.HostedPlant:
        lanes = Lanes(lambda: Lane(self._make(), self._most_steps), abandoned)
        return _native.HostedPlant(
            self._observations, self._actions, self._whole, lanes.reset, lanes.step
        )


class Lanes:
    """Environments that are made on first use, and closed when C++ lets go of them."""

    def __init__(self, make: Callable[[], Lane], abandoned: threading.Event | None) -> None:
        self._make = make
        self._abandoned = abandoned or threading.Event()
        self._lanes: dict[int, Lane] = {}

    def __del__(self) -> None:
        for lane in self._lanes.values():
            lane.close()

    def reset(self, lane: int, seed: int) -> list[float]:
        return self._lane(lane).reset(seed)

    def step(self, lane: int, action: list[float]) -> Step:
        return self._lane(lane).step(action)

    def _lane(self, index: int) -> Lane:
        if self._abandoned.is_set():
            raise Error("interrupted")
        if index not in self._lanes:
            self._lanes[index] = self._make()
        return self._lanes[index]


def _spanned(space: Any) -> Box:
    """The box of whole numbers that a Discrete, MultiDiscrete or MultiBinary space holds."""
    if isinstance(space, MultiBinary):
        return Box(0, 1, space.shape, np.int8)
    counts = np.asarray(space.n if isinstance(space, Discrete) else space.nvec, np.int64)
    if counts.max(initial=0) > MOST_LEVELS:
        raise InputError(
            f"env: an action has {counts.max()} levels, and the limit is {MOST_LEVELS}."
        )
    low = np.asarray(space.start, np.int64)
    return Box(low, np.asarray(low + counts - 1), counts.shape, space.dtype.type)


def _box(space: gymnasium.Space[Any], role: str) -> Box:
    if not isinstance(space, Box):
        remedy = " Wrap it in FlattenObservation." if role == "observation" else ""
        kinds = "Box" if role == "observation" else "Box, Discrete, MultiDiscrete or MultiBinary"
        raise InputError(f"env: its {role}_space is {space!s:.100}, and must be a {kinds}.{remedy}")
    if not 1 <= space.low.size <= MOST_VALUES[role]:
        raise InputError(
            f"env: its {role}_space holds {space.low.size} values, and the limits are 1 and "
            f"{MOST_VALUES[role]}."
        )
    return space


def _episode_limit(lane: Lane) -> int:
    if lane.env.has_wrapper_attr("_max_episode_steps"):
        return int(lane.env.get_wrapper_attr("_max_episode_steps"))
    lane.most_steps = LONGEST_EPISODE_STEPS + 1
    return LONGEST_EPISODE_STEPS if RandomEpisode.of(lane, 0).truncated else EPISODE_STEPS


def _observed_ranges(box: Box, states: NDArray[np.float64]) -> list[tuple[str, float, float]]:
    """The box's own bounds where they are of use; elsewhere, twice the range that was seen."""
    low, high = box.low.ravel().astype(float), box.high.ravel().astype(float)
    span = np.ptp(states, axis=0)
    span[span == 0] = 1
    tight = (high > low) & (high / LOOSE_BOUND - low / LOOSE_BOUND <= span)
    return _ranges(
        "observation",
        box,
        np.where(tight, low, states.min(axis=0) - span / 2),
        np.where(tight, high, states.max(axis=0) + span / 2),
    )


def _ranges(
    role: str, box: Box, low: NDArray[Any], high: NDArray[Any]
) -> list[tuple[str, float, float]]:
    names = ["_".join(map(str, (role, *index))) for index in np.ndindex(box.shape)]
    return list(zip(names, map(float, low.flat), map(float, high.flat), strict=True))
