"""The plants with on/off actuators, written apart from the built-in ones, and their rivals."""

import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from tests.support.program import inlier, write_config

Floats = NDArray[np.float64]

TASKS: dict[str, dict[str, Any]] = {
    "wet-well": {
        "data": {"observations": ["L"], "disturbances": ["Q"], "actions": ["P1", "P2"]},
        "reward": "-(P1 + P2)*(1 - 0.1*L)",
        "limits": {"L": {"min": 0.5, "max": 3.2}},
    },
    "heat-pump": {
        "data": {
            "observations": ["Ti", "Tb"],
            "disturbances": ["To", "sun", "occupied", {"name": "price", "ahead": 96}, "hour"],
            "actions": [{"name": "u", "off": 0, "min": 30, "max": 100, "min_on": 4}],
        },
        "reward": "-price*0.75*u/100 - 0.5*max(0, 17 + 3*occupied - Ti, Ti - 23.5)",
    },
    "aeration-basin": {
        "data": {"observations": ["DO", "N"], "disturbances": ["Q"], "actions": ["B1", "B2", "V"]},
        "reward": "-(B1 + B2)*(0.5 + 0.005*V) - 3*max(0, N - 3) - 5*max(0, 0.8 - DO)",
    },
}


def logged(file: Path, plant: dict[str, Any], episodes: int, seed: int, *more: Any) -> pd.DataFrame:
    inlier(
        "collect", json.dumps(plant), "--episodes", episodes, "--seed", seed, "--out", file, *more
    )
    return pd.read_csv(file)


def configured(folder: Path, kind: str, episodes: int, seed: int = 1, **options: Any) -> Path:
    """Logs a built-in plant, and writes its usual config."""
    logged(folder / "log.csv", {"kind": kind, **options}, episodes, seed)
    config = TASKS[kind] | {"data": TASKS[kind]["data"] | {"files": ["log.csv"]}, "seed": seed}
    return Path(write_config(folder, config))


def starts_an_hour(commands: Floats, steps_an_hour: float) -> float:
    """commands: [steps, actuators]"""
    return (
        float((np.diff((commands > 0).astype(int), axis=0) > 0).sum() / len(commands))
        * steps_an_hour
    )


def run_lengths(running: NDArray[np.bool_]) -> list[tuple[bool, int]]:
    """Each spell that has ended: whether it was on, and its steps."""
    spells = [(bool(on), len(list(steps))) for on, steps in itertools.groupby(running)]
    return spells[:-1]


def float_switches(episode: pd.DataFrame, stop: float, start: float) -> pd.DataFrame:
    """The wet well under the episode's inflow. The second pump works 0.2 m above the first."""
    level, pumps, rows = episode.L.iloc[0], [False, False], []
    for inflow in episode.Q:
        pumps = [
            level > start + lag or (on and level > stop + lag)
            for on, lag in zip(pumps, (0, 0.2), strict=True)
        ]
        rows.append((level, *map(float, pumps)))
        level += 0.1 * (inflow - sum(pumps))
    return pd.DataFrame(rows, columns=["L", "P1", "P2"])


def wet_well_rewards(rows: pd.DataFrame) -> Floats:
    return np.asarray(-(rows.P1 + rows.P2) * (1 - 0.1 * rows.L))


def house_step(room: Any, buffer: Any, walls: Any, speed: Any, now: Any) -> tuple[Any, ...]:
    """The next room, buffer and walls, and the reward."""
    cop = np.clip(0.45 * (buffer + 278) / np.maximum(buffer - now.To + 10, 1), 1.5, 5.5)
    heat = 0.3 * (buffer - room)
    gained = (
        heat + 1.2 * (walls - room) - 0.2 * (room - now.To) + 0.004 * now.sun + 0.3 * now.occupied
    )
    discomfort = np.maximum(np.maximum(17 + 3 * now.occupied - room, room - 23.5), 0)
    return (
        room + gained / 8,
        np.minimum(buffer + (0.03 * cop * speed - heat - 0.005 * (buffer - 15)) / 3.72, 65),
        walls + (room - walls) / 40,
        -now.price * 0.0075 * speed - discomfort / 2,
    )


def house_return(episode: pd.DataFrame, control: Callable[..., Any]) -> Any:
    """`control(step, room, buffer, walls, now)` gives the speed, for one house or for many."""
    state = episode.Ti.iloc[0], episode.Tb.iloc[0], episode.Ti.iloc[0]
    total = 0.0
    for step, now in enumerate(episode.itertuples()):
        room, buffer, walls, reward = house_step(*state, control(step, *state, now), now)
        state, total = (room, buffer, walls), total + reward
    return total


def tuned_heating_curve(episode: pd.DataFrame) -> float:
    """The best of 4,000 curves that also rise while power is cheap, and fall while it is dear."""
    low, high = [24, 0, 0, 0, 0, 0.5, 30], [40, 1.2, 12, 20, 20, 5, 100]
    base, slope, gain, boost, cut, band, speed = (
        np.random.default_rng(0).uniform(low, high, (4000, 7)).T
    )
    run = np.zeros(len(base))

    def control(_step: int, room: Any, buffer: Any, _walls: Any, now: Any) -> Any:
        wanted = base - slope * now.To + gain * (21 - room)
        error = wanted + boost * (now.price < 0.15) - cut * (now.price > 0.3) - buffer
        run[:] = (run + 1) * ((error > band) | ((run > 0) & ((error > -band) | (run < 4))))
        return (run > 0) * np.clip(speed + 2 * error, 30, 100)

    return float(house_return(episode, control).max())


def house_planner(episode: pd.DataFrame) -> float:
    """Dynamic programming with the true equations, the whole future, and no least running time."""
    axes = [np.linspace(17, 24, 29), np.linspace(18, 64, 24), np.linspace(18.5, 23.5, 5)]
    speeds = np.array([0, 30, 50, 75, 100])
    rooms, buffers, walls = (values[..., None] for values in np.meshgrid(*axes, indexing="ij"))

    def worth(later: Floats, *state_and_now: Any) -> Floats:
        *state, now = state_and_now
        *after, reward = np.broadcast_arrays(*house_step(state[0], state[1], state[2], speeds, now))
        places = [(x - axis[0]) / (axis[1] - axis[0]) for x, axis in zip(after, axes, strict=True)]
        return np.asarray(reward + map_coordinates(later, places, order=1, mode="nearest"))

    values = [np.zeros(rooms.shape[:-1])]
    for now in reversed(list(episode.itertuples())):
        values.append(worth(values[-1], rooms, buffers, walls, now).max(axis=-1))
    return float(
        house_return(episode, lambda step, *rest: speeds[worth(values[-2 - step], *rest).argmax()])
    )


def basin_return(episode: pd.DataFrame, control: Callable[..., Any]) -> Any:
    """`control(step, oxygen, analysed)` gives both blowers and the valve."""
    oxygen, ammonia, total = episode.DO.iloc[0], episode.N.iloc[0], 0.0
    analysed = ammonia
    for step, flow in enumerate(episode.Q):
        analysed = ammonia if step % 24 == 0 else analysed
        first, second, valve = control(step, oxygen, analysed)
        total = total - (first + second) * (0.5 + 0.005 * valve)
        total = total - 3 * np.maximum(ammonia - 3, 0) - 5 * np.maximum(0.8 - oxygen, 0)
        air = (first + 0.9 * second) * (0.25 + 0.0075 * valve)
        for _ in range(10):
            rate = 5.5 * ammonia / (1 + ammonia) * oxygen / (0.7 + oxygen)
            used = 4.3 * rate + flow / 50 * oxygen / (0.2 + oxygen)
            oxygen = np.maximum(oxygen + (3.4 * air * (9 - oxygen) - used) / 120, 0)
            ammonia = ammonia + (flow / 4000 * (30 - ammonia) - rate) / 120
    return total


def tuned_ammonia_cascade(episode: pd.DataFrame) -> float:
    """The best of 500 PI loops on the oxygen, whose set-point follows the analysed ammonia."""
    low, high = [0.9, 0, 0.5, 0, 2, 2.5], [2.5, 4, 3, 25, 20, 6]
    least, slope, knee, gain, reset, most = np.random.default_rng(0).uniform(low, high, (500, 6)).T
    valve, before, second = np.full(500, 50.0), np.zeros(500), np.zeros(500, bool)

    def control(_step: int, oxygen: Any, analysed: Any) -> Any:
        error = np.minimum(least + slope * np.maximum(analysed - knee, 0), most) - oxygen
        valve[:] = np.clip(valve + gain * (error - before) + reset * error, 0, 100)
        before[:] = error
        staged = np.where(second, valve < 30, (valve > 97) & (error > 0.15))
        valve[staged] = np.where(second, 90, 40)[staged]
        second[:] = second ^ staged
        return 1, second.astype(float), valve

    return float(basin_return(episode, control).max())
