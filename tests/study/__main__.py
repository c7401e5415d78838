"""Measures the named rows on the process plants, and prints every result kept so far."""

import json
import sys

import numpy as np

from tests.study.arguments import parse_arguments
from tests.study.columns import COLUMNS, Case, gap_closed
from tests.support.processes import PROCESSES

ENDS = ("logged", "planner")


def measure(case, names):
    for name in names:
        result = json.dumps(COLUMNS[name](case))
        (case.folder / f"{name}.score").write_text(result)
        print(case.plant, case.seed, name, result, file=sys.stderr)


def cell(name, seeds):
    """`seeds` holds each seed's scores, by column."""
    seeds = [scores for scores in seeds if name in scores]
    if not seeds:
        return ""
    text = f"{np.mean([scores[name]['return'] for scores in seeds]):.4g}"
    if name not in ENDS and all(end in scores for scores in seeds for end in ENDS):
        shares = [gap_closed(scores[name], *map(scores.get, ENDS)) for scores in seeds]
        text = f"**{np.mean(shares):.0%}** ({min(shares):.0%} to {max(shares):.0%}); {text}"
    for key in ("leaving", "ruined"):
        if share := np.mean([scores[name].get(key, 0) for scores in seeds]):
            text += f"; {share:.1%} {key}"
    return f"{text}; {len(seeds)} seeds"


def print_table(folders):
    kept = {
        plant: [
            {file.stem: json.loads(file.read_text()) for file in folder.glob("*.score")}
            for folder in seeds.values()
        ]
        for plant, seeds in folders.items()
    }
    print(f"| Gap closed (range); return | {' | '.join(kept)} |\n|---|{'---|' * len(kept)}")
    for name in COLUMNS:
        print(f"| {name} | {' | '.join(cell(name, seeds) for seeds in kept.values())} |")


def main():
    arguments = parse_arguments(__doc__, PROCESSES, COLUMNS)
    names, settings = arguments.rows, arguments.settings
    folders = {
        plant: {seed: arguments.folder / plant / str(seed) for seed in arguments.seeds}
        for plant in arguments.plants
    }
    cases = [
        Case(plant, seed, folders[plant][seed], settings)
        for seed in (arguments.seeds if names else [])
        for plant in arguments.plants
    ]
    for case in cases:
        measure(case, names)
    print_table(folders)


main()
