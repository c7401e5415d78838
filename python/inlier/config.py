"""A config as Python gives it, with tables and environments inside, turned into plain JSON."""

import hashlib
import json
import math
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from inlier import _native
from inlier.errors import InputError

if TYPE_CHECKING:
    from inlier.gymnasium_plant import GymnasiumPlant

PathLike = str | os.PathLike[str]
ConfigLike = Mapping[str, Any] | PathLike

MOST_LEVELS = 64


def digest(contents: bytes | str) -> str:
    data = contents.encode() if isinstance(contents, str) else contents
    return hashlib.sha256(data).hexdigest()[:16]


def require_count(name: str, value: int, most: int) -> None:
    if not hasattr(value, "__index__") or not 1 <= value <= most:
        raise InputError(f"{name}: expected a whole number from 1 to {most}, but found {value!r}.")


def plain(value: Any, key: str, level: int = 0) -> Any:
    """`value` in JSON's own types. `key` is its place in the config."""
    if level > MOST_LEVELS:
        raise InputError(f"the config: nesting is past the limit of {MOST_LEVELS} levels.")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        prefix = f"{key}." if key else ""
        return {
            str(name): plain(item, f"{prefix}{name}", level + 1) for name, item in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [plain(item, f"{key}[{i}]", level + 1) for i, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{key}: expected a finite number, but found {value}.")
    if value is None or isinstance(value, int | float | str):
        return value
    raise InputError(
        f"{key}: expected a number, text, a list or a dict, but found a {type(value).__name__}."
    )


def plant_opener(
    plant: "GymnasiumPlant | None" = None, abandoned: threading.Event | None = None
) -> Callable[[str, str], _native.HostedPlant]:
    """What C++ calls for the kind `gymnasium`: `plant`, or else the one that it names."""

    @cache
    def named(name: str, kwargs: str) -> "GymnasiumPlant":
        from inlier.gymnasium_plant import GymnasiumPlant

        return GymnasiumPlant.named(name, json.loads(kwargs))

    return lambda name, kwargs: (plant or named(name, kwargs)).hosted(abandoned)


@dataclass(frozen=True)
class Config:
    values: dict[str, Any]
    folder: Path
    """Where its paths start."""
    plant: "GymnasiumPlant | None" = None
    """The environment, where `env` is of the kind `gymnasium`."""

    def with_setting(self, setting: str) -> Self:
        """`setting` is key.path=JSON, as on the command line."""
        values = json.loads(_native.apply_setting(json.dumps(self.values), setting))
        if values.get("env") == self.values.get("env"):
            return replace(self, values=values)
        if self.plant and not self.values["env"].get("id"):
            raise InputError(f"{setting}: an environment given as an object has no keys to set.")
        return replace(self, values=values).with_env(values["env"])

    def with_env(self, env: Any) -> Self:
        section, plant = read_env(env)
        return replace(self, values=self.values | {"env": section}, plant=plant)

    def parsed(self, abandoned: threading.Event | None = None) -> _native.Config:
        """Raises InputError for the first fault that shows without the logs."""
        opener = plant_opener(self.plant, abandoned)
        return _native.Config(json.dumps(self.values), self.folder, opener)


def read_env(env: Any) -> "tuple[Any, GymnasiumPlant | None]":
    """The config's `env` object for any way of naming a plant, and the plant if Python runs it."""
    if isinstance(env, str):
        is_id = re.search(r"-v\d+$", env)
        env = {"kind": "gymnasium", "id": env} if is_id else {"kind": env}
    is_object = callable(env) or hasattr(env, "step")
    section = {"kind": "gymnasium"} if is_object else plain(env, "env")
    if not isinstance(section, dict) or section.get("kind") != "gymnasium":
        return section, None

    from inlier.gymnasium_plant import GymnasiumPlant

    if is_object:
        plant = GymnasiumPlant(env) if callable(env) else GymnasiumPlant.copying(env)
    else:
        plant = GymnasiumPlant.named(section.get("id"), section.get("kwargs"))
    return section | {"fingerprint": digest(plant.behaviour)}, plant


@contextmanager
def reading(config: ConfigLike, out: Path) -> Iterator[Config]:
    """Tables become files under out/tables, which go again if the input proves faulty."""
    if isinstance(config, str | os.PathLike):
        folder = Path(config).parent.resolve()
        given = json.loads(_native.read_json(Path(config)))
    else:
        folder, given = Path.cwd(), config
    if not isinstance(given, Mapping):
        raise InputError(f"the config: expected a dict, but found a {type(given).__name__}.")
    made: list[Path] = []

    def stored(source: Any) -> Any:
        if isinstance(source, list | tuple):
            return [stored(item) for item in source]
        if not hasattr(source, "__arrow_c_stream__"):
            return source
        from inlier.tables import as_parquet

        contents = as_parquet(source)
        file = out.resolve() / "tables" / f"{digest(contents)}.parquet"
        made[:0] = [path for path in (file, *file.parents) if not path.exists()]
        _native.write_file(file, contents)
        return os.path.relpath(file, folder)

    try:
        values = dict(given)
        if isinstance(data := values.get("data"), Mapping):
            logs = {key: stored(data[key]) for key in ("files", "join") if key in data}
            values["data"] = {**data, **logs}
        env = values.pop("env", None)
        result = Config(plain(values, ""), folder)
        yield result if env is None else result.with_env(env)
    except InputError:
        for path in made:
            with suppress(OSError):  # A folder that holds something else stays.
                path.rmdir() if path.is_dir() else path.unlink()
        raise
