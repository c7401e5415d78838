"""The config's reference, from the keys that the program declares."""

import json
import subprocess
from itertools import groupby
from pathlib import Path
from typing import Any

from scripts.manual.markdown import escaped

INTRODUCTION = """\
# Config

A config is JSON with comments, and its paths are relative to it. An unknown or repeated key is
refused. `agent.batch` stands for `{"agent": {"batch": ...}}`. An empty default means none, or that
the value is chosen from the data; a run's `config.json` shows what was chosen. `inlier list` prints
the same keys, and sizes have [limits](limits.md).

| Keys | Are explained in |
|---|---|
| `data` | [Preparing logs](../guides/logs.md), and [their reference](logs.md) |
| `reward`, `setpoints`, `limits` | [Describing the task](../guides/task.md) |
| `fallback`, `hold_steps`, `sensor_checks` | [Safeguards](../guides/safeguards.md) |
| `dynamics` | [World models](../method/world-models.md) |
| `density` | [The support of the data](../method/region.md) |
| `agent`, `penalty`, `rollouts`, `polish` | [Learning the policy](../method/policy.md) |
"""
CATALOGS = {
    "dynamics": ("World models", "`dynamics.kind` is `auto` by default."),
    "density": (
        "Densities",
        "`density.kind` is `kde` by default up to three dimensions, and `gmm` above.",
    ),
    "agent": ("Agents", "`agent.kind` is `sac` by default."),
    "env": (
        "Built-in plants",
        "With `env.kind` in place of `data`, the agent learns on-line. Of the other keys, only\n"
        "`agent`, `discount` and `seed` then apply.",
    ),
}
Key = dict[str, Any]


def table(keys: list[Key]) -> str:
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key in keys:
        default = "" if key["default"] is None else f"`{json.dumps(key['default'])}`"
        rows.append(f"| `{key['key']}` | {default} | {escaped(key['help'])} |")
    return "\n".join(rows) + "\n" if keys else "It has no keys.\n"


def section_of(key: Key) -> str:
    return str(key["key"].rpartition(".")[0].partition(".")[0])


def page(listing: dict[str, Any]) -> str:
    keys = listing["keys"]
    parts = [INTRODUCTION, "## Top level\n", table([key for key in keys if not section_of(key)])]
    for section, group in groupby(filter(section_of, keys), section_of):
        parts += [f"## `{section}`\n", table(list(group))]
    for section, (title, note) in CATALOGS.items():
        parts += [f"## {title}\n", note + "\n"]
        for kind in listing[section]:
            parts += [f"### `{kind['kind']}`\n", escaped(kind["summary"]) + ".\n"]
            parts.append(table(kind["keys"]))
    return "\n".join(parts)


def config_page(program: Path) -> str:
    return page(json.loads(subprocess.check_output([program, "list", "--json"])))
