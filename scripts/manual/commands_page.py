"""The commands' reference, from the program's help."""

import re
import subprocess
from pathlib import Path

from scripts.manual.markdown import escaped

INTRODUCTION = """\
# Commands

In a checkout, `./run inlier ARGS` builds the program if need be and runs it, from any directory.
Results go to standard output, and progress to standard error. The Python package's `inlier` also
has [`sweep`](../guides/sweeps.md).

| Exit status | Means |
|---|---|
| 0 | Done |
| 2 | Bad input or usage. A fault in the config or the logs is found before anything is written |
| 3 | Done, with the verdict `do-not-deploy`. Every file is still written |
| 130 | [Interrupted](run-folder.md#when-a-run-is-cut-short) |
| 1 | Anything else, such as a full disk |

An `ENV` is a kind, or an object such as `'{"kind": "pendulum", "start": "rest"}'`.
"""
HELP_COLUMN = 30


def entries(text: str) -> list[tuple[str, str]]:
    """The indented entries of a help text: each one's heading, and its description."""
    found: list[tuple[str, str]] = []
    for line in text.splitlines():
        if line.startswith(" " * HELP_COLUMN):
            found[-1] = found[-1][0], f"{found[-1][1]} {line.strip()}".strip()
        elif line.startswith(" "):
            # A heading that overruns its column ends the line with a space, unless it is required.
            required = len(line.partition("REQUIRED")[0] + "REQUIRED") if "REQUIRED" in line else 0
            split = len(line) if line.endswith(" ") else max(HELP_COLUMN, required)
            found.append((line[:split].strip(), line[split:].strip()))
    return found


def row(heading: str, description: str) -> str:
    name = heading.split()[0]
    if choices := re.search(r"TEXT:\{(.*?)\}", heading):
        description += f": {choices[1].replace(',', ', ')}"
    given = re.search(r" \[([^]{ ]+)\]\s*$", heading)
    # The default of --threads is the machine's cores, up to 8.
    default = f"`{given[1]}`" if given and name != "--threads" else ""
    several = " ..." if "..." in heading else ""
    return (
        f"| `{name}{several}` | {'Required' if 'REQUIRED' in heading else default} "
        f"| {escaped(description)} |"
    )


def commands_page(program: Path) -> str:
    def help_of(*command: str) -> list[tuple[str, str]]:
        text = subprocess.check_output([program, *command, "--help"], text=True)
        return [entry for entry in entries(text) if "--help" not in entry[0]]

    parts = [INTRODUCTION]
    for command, summary in help_of():
        rows = [row(*entry) for entry in help_of(command)]
        table = "\n".join(["| Argument | Default | Meaning |", "|---|---|---|", *rows])
        parts += [f"## `{command}`\n", f"{escaped(summary)}.\n", table + "\n"]
    return "\n".join(parts)
