"""Draws the README's picture from the tutorial's folder.

usage: ./run python -m scripts.manual.picture FOLDER docs/images/overview.png
"""

import json
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import inlier
from inlier import _native

GOALS = np.repeat([46.0, 50.0, 45.0, 55.0], 90)
LIMIT = 53
MINUTES_A_STEP = 5 / 60
GREY, BLUE, RED = "#78909c", "#1565c0", "#c62828"


def closed_loop(run: inlier.Run) -> NDArray[np.float64]:
    """T1, T2 and Q1 at each step, on the true plant."""
    plant = _native.SimulatedPlant(json.dumps({"kind": "two-heaters", "rest": [35, 25]}), 1)
    rows = []
    for goal in GOALS:
        readings = plant.readings()
        action = run.policy([*readings, goal])
        rows.append([*readings, action[0]])
        plant.step(action.tolist())
    return np.array(rows)


def draw_trends(top: Any, bottom: Any, rows: NDArray[np.float64], colour: str) -> None:
    minutes = np.arange(len(rows)) * MINUTES_A_STEP
    top.plot(minutes, rows[:, 0], color=colour)
    top.set(ylabel="Temperature 1, °C", ylim=(41, 57), xticklabels=[])
    bottom.plot(minutes, rows[:, 2], color=colour, linewidth=0.9)
    bottom.set(ylabel="Heater 1, %", xlabel="Minutes", ylim=(-5, 105))


def draw_region(axes: Any, run: inlier.Run, logs: pd.DataFrame, path: NDArray[np.float64]) -> None:
    first, second = np.meshgrid(np.linspace(24, 68, 300), np.linspace(24, 58, 300))
    states = np.c_[first.ravel(), second.ravel(), np.full(first.size, GOALS[0])]
    covered = run.policy.in_data(states).reshape(first.shape)
    axes.contourf(first, second, covered, [-1, 0.5], colors=["#fde0dc"])
    axes.plot(logs.T1[::5], logs.T2[::5], ".", color=GREY, markersize=2, alpha=0.5)
    axes.plot(path[:, 0], path[:, 1], color=BLUE)
    axes.text(25, 55.5, "No data: keep out", color=RED)
    axes.set(xlabel="Temperature 1, °C", ylabel="Temperature 2, °C")


def main(folder: Path, out: Path) -> None:
    logs, run = pd.read_csv(folder / "board.csv"), inlier.load(folder / "run")
    path = closed_loop(run)
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    layout = [["logged", "region", "controlled"], ["heat", "region", "moves"]]
    figure = plt.figure(figsize=(12, 3.6), layout="constrained")
    axes = figure.subplot_mosaic(layout, height_ratios=[2, 1])  # type: ignore[arg-type]
    episode = logs[logs.episode == logs.episode[0]]
    draw_trends(axes["logged"], axes["heat"], episode[["T1", "T2", "Q1"]].to_numpy(), GREY)
    draw_region(axes["region"], run, logs, path)
    draw_trends(axes["controlled"], axes["moves"], path, BLUE)
    minutes = np.arange(len(GOALS)) * MINUTES_A_STEP
    axes["controlled"].plot(minutes, GOALS, "k--", linewidth=0.9, label="Set-point")
    axes["controlled"].axhline(LIMIT, color=RED, linewidth=0.9, label="Limit")
    axes["controlled"].legend(loc="lower right", frameon=False, ncols=2, borderpad=0)
    titles = "1. Your logs", "2. A model, and where it holds", "3. A controller that stays there"
    for name, title in zip(layout[0], titles, strict=True):
        axes[name].set_title(title, loc="left", fontweight="bold")
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
