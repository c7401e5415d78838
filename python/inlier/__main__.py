"""The `inlier` command of the Python package: the C++ program's commands, and `sweep`."""

import argparse
import json
import os
import signal
import sys
from typing import Any

import inlier
from inlier import _native
from inlier.config import plant_opener

SWEEP_HELP = "Run a config over a grid of seeds and settings, on Dask"


def _grid(options: list[str]) -> dict[str, Any]:
    grid = {}
    for option in options:
        key, _, values = option.partition("=")
        if key in grid:
            raise inlier.InputError(f"--grid {key}: it is given twice. Keep one.")
        try:
            grid[key] = json.loads(values)
        except ValueError:
            raise inlier.InputError(
                f"--grid {option}: write it as key.path=[JSON, ...], such as 'seed=[1,2,3]' or "
                """'agent.kind=["sac","bc"]'."""
            ) from None
    return grid


def _sweep(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "inlier sweep", description=SWEEP_HELP, argument_default=argparse.SUPPRESS
    )
    add = parser.add_argument
    add("config", metavar="CONFIG", help="A JSON config")
    add("--grid", action="append", required=True, help="key.path=[JSON, ...]; repeatable")
    add("--out", required=True, metavar="DIR", help="The sweep's folder")
    add(
        "--set",
        action="append",
        dest="settings",
        metavar="SET",
        help="key.path=JSON, for every run",
    )
    add("--scheduler", dest="client", metavar="ADDRESS", help="In place of a local cluster")
    add("--workers", type=int, help="The local cluster's size; by default, it fills the cores")
    add("--threads", type=int, help="For each run; 1 by default")
    add("--device", help="cpu or cuda")
    add("--metric", help="A dotted path into summary.json; the policy's mean return by default")
    options = vars(parser.parse_args(arguments))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options["grid"] = _grid(options["grid"])
        result = inlier.sweep(**options)
    except KeyboardInterrupt:
        print("inlier: interrupted; run the same command to resume", file=sys.stderr)
        return 130
    except (inlier.Error, OSError, ModuleNotFoundError) as error:
        print(f"inlier: {error}", file=sys.stderr)
        return 2 if isinstance(error, inlier.InputError) else 1
    print(f"{result}Report: {result.folder / 'report.html'}")
    return 0


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["sweep"]:
        return _sweep(arguments[1:])
    # As in the C++ program: Python's own handlers would wait for it to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.environ["INLIER_PYTHON"] = sys.executable  # To which `live` and `serve` hand over.
    status = _native.main([os.fsencode(argument) for argument in arguments], plant_opener())
    if arguments in (["-h"], ["--help"]):
        print(f"  {'sweep':<27} {SWEEP_HELP}")
    return status


if __name__ == "__main__":
    sys.exit(main())
