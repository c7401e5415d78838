"""Writes docs/reference/config.md from the keys that the program declares.

usage: config_reference.py INLIER PAGE
"""

import json
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from typing import Any

INTRODUCTION = """\
<!-- Written by ./run reference, from the program's keys. Edit those, not this page. -->
# Config reference

A config is JSON with comments, and its paths are relative to it. `agent.batch` stands for
`{"agent": {"batch": ...}}`. An empty default means none, or that the value is chosen from the
data; a run's `config.json` shows what was chosen. `inlier list` prints the same keys, and
[running a job](commands.md) has a complete config.
"""
CATALOGS = {
    "dynamics": ("World models", "`dynamics.kind` is `lstm` by default."),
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


def escaped(text: str) -> str:
    return re.sub(r"([\\`*|<\[])", r"\\\1", text)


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


def reference(program: str | Path) -> str:
    return page(json.loads(subprocess.check_output([program, "list", "--json"])))


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(reference(sys.argv[1]))
