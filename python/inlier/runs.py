"""A finished run's folder."""

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inlier import _native
from inlier.config import PathLike, plant_opener, read_env, require_count
from inlier.interruption import interruptible
from inlier.policy import Policy

if TYPE_CHECKING:
    import gymnasium

MOST_EPISODES = 100_000


class Run:
    """A finished run. It needs nothing outside its folder."""

    def __init__(self, folder: PathLike) -> None:
        _native.require_run(Path(folder))
        self.folder = Path(folder).absolute()

    def __repr__(self) -> str:
        return f"<inlier.Run in {self.folder}>"

    @cached_property
    def summary(self) -> dict[str, Any]:
        """summary.json: the verdict and the measured figures."""
        return self._read("summary.json")

    @cached_property
    def config(self) -> dict[str, Any]:
        """config.json: every default and every automatic choice filled in."""
        return self._read("config.json")

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.folder)

    def env(self) -> "gymnasium.Env[Any, Any]":
        """Where the run was scored: its learned, penalised world model, or else its plant."""
        from inlier.environment import RunEnv
        from inlier.gymnasium_plant import make_named

        plant = self.config.get("env", {})
        if plant.get("kind") == "gymnasium":
            return make_named(plant["id"], plant["kwargs"])
        return RunEnv(self.folder, learned=not plant)

    def evaluate(
        self, env: Any = None, *, episodes: int = 1000, seed: int = 1, count: str = ""
    ) -> dict[str, Any]:
        """Scores the policy where the run was scored, or on `env`, given as in a config.

        `count` is an expression, to count the episodes in which it ever holds.
        """
        require_count("episodes", episodes, MOST_EPISODES)
        section, plant = read_env(env)
        named = "" if env is None else json.dumps(section)
        text = interruptible(
            lambda abandoned: _native.evaluate(
                self.folder, named, episodes, seed, count, plant_opener(plant, abandoned)
            )
        )
        return dict(json.loads(text))

    def _read(self, name: str) -> dict[str, Any]:
        return dict(json.loads(_native.read_json(self.folder / name)))


def load(folder: PathLike) -> Run:
    """The run in `folder`. Its policy.pt is a program, so load only runs that you trust."""
    return Run(folder)
