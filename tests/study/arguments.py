"""The command line that the studies share."""

import argparse
import json
from pathlib import Path

from tests.support.program import ROOT


def parse_arguments(description, plants, rows):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", nargs="*", choices=rows, default=list(rows))
    parser.add_argument("--plants", nargs="+", choices=plants, default=list(plants))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    parser.add_argument("--folder", type=Path, default=ROOT / "build/study")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=JSON")
    arguments = parser.parse_args()
    arguments.folder = arguments.folder.resolve()
    arguments.settings = {k: json.loads(v) for k, v in (t.split("=", 1) for t in arguments.set)}
    return arguments
