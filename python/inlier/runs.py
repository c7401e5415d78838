"""A finished run's folder."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inlier import _native
from inlier.config import PathLike, plant_opener, read_env, require_count
from inlier.errors import InputError
from inlier.interruption import interruptible
from inlier.notebook import framed
from inlier.policy import Policy

if TYPE_CHECKING:
    import gymnasium

MOST_EPISODES = 100_000


class Run:
    """A finished run, as it was when it was opened. It needs nothing outside its folder."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        self._stamp = self._stamp_now()
        self.policy = Policy(Path(folder))
        self.config = self._read("config.json")
        """config.json: every default and every automatic choice filled in."""
        has_summary = (self.folder / "summary.json").exists()
        self.summary = self._read("summary.json") if has_summary else {}
        """summary.json: the verdict and the measured figures."""
        self._require_unchanged()

    def __repr__(self) -> str:
        return f"<inlier.Run in {self.folder}>"

    def _repr_html_(self) -> str | None:
        """The report, in a notebook."""
        page = self.folder / "report.html"
        return framed(page) if page.is_file() and self._stamp_now() == self._stamp else None

    def __reduce__(self) -> tuple[type["Run"], tuple[Path]]:
        self._require_unchanged()
        return Run, (self.folder,)

    def env(self) -> "gymnasium.Env[Any, Any]":
        """Where the run was scored: its learned, penalised world model, or else its plant."""
        from inlier.environment import RunEnv
        from inlier.gymnasium_plant import make_named

        self._require_unchanged()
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
        self._require_unchanged()
        section, plant = read_env(env)
        named = "" if env is None else json.dumps(section)
        text = interruptible(
            lambda abandoned: _native.evaluate(
                self.folder, named, episodes, seed, count, plant_opener(plant, abandoned)
            )
        )
        return dict(json.loads(text))

    def _stamp_now(self) -> bytes | None:
        weights = self.folder / "policy.safetensors"
        return hashlib.sha256(weights.read_bytes()).digest() if weights.is_file() else None

    def _require_unchanged(self) -> None:
        if self._stamp_now() != self._stamp:
            raise InputError(
                f"{self.folder}: another run has replaced this one there. Load the folder again, "
                "or load this run from its 'earlier' folder."
            )

    def _read(self, name: str) -> dict[str, Any]:
        return dict(json.loads(_native.read_json(self.folder / name)))


def load(folder: PathLike, *, force: bool = False) -> Run:
    """The run in `folder`. One whose verdict is do-not-deploy is refused without `force`.

    TorchScript files are programs, so load only runs that you trust.
    """
    run = Run(folder)
    if not force:
        run.policy.require_deployable(Path(folder))
    return run
