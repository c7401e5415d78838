"""The controllers that the study compares. Each gives its mean return on the true plant."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.support.processes import PROCESSES
from tests.support.program import BIN, ROOT, inlier, process_config, run

PEER = "d3rlpy==2.8.1"


@dataclass
class Case:
    """One plant's logs. The seed decides them and the training."""

    plant: str
    seed: int
    folder: Path
    settings: dict

    def __post_init__(self):
        self.config = process_config(self.folder, self.plant, seed=self.seed)


def output_of(*command):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, cwd=ROOT, env=environment
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def evaluated(folder, plant):
    """A run's policy on the plant."""
    options = ["--env", plant, "--count", PROCESSES[plant].ruin, "--json"]
    result = json.loads(inlier("evaluate", folder, *options).stdout)
    return {
        "return": result["return"]["mean"],
        "ruined": result["counted"],
        "leaving": result["entry_rate"],
    }


def planned(folder, plant, *options):
    """The planner that knows the plant, kept to a run's region."""
    return json.loads(output_of(BIN / "reference_planner", folder, plant, *options))


def logged(plant, scratch, **options):
    """The plant's own controller."""
    kind, log = json.dumps({"kind": plant} | options), scratch / "scored.csv"
    printed = inlier("collect", kind, "--episodes", 1000, "--out", log, "--force").stdout
    log.unlink()
    return {"return": float(printed.split()[-1])}


def trained(case, settings):
    """Every agent runs in the same folder, so they share the world model and the region."""
    out = case.folder / "run"
    summary = run(case.config, out, {"seed": case.seed} | settings | case.settings)
    return evaluated(out, case.plant) | {"verdict": summary["verdict"]["status"]}


def planner(case):
    if not (case.folder / "run/policy.pt").exists():
        trained(case, {"agent.kind": "bc"})
    return planned(case.folder / "run", case.plant)


def peer_python():
    """d3rlpy wants an older Gymnasium, so it gets an environment on top of this one."""
    folder = Path(sys.prefix + "-" + PEER.replace("==", "-"))
    if not (folder / ".complete").exists():
        output_of(sys.executable, "-m", "venv", "--system-site-packages", folder)
        output_of(folder / "bin/pip", "install", PEER)
        (folder / ".complete").touch()
    return folder / "bin/python"


def peer(case, name):
    arguments = [name, case.plant, case.folder / "logs/log.csv", case.seed]
    return json.loads(output_of(peer_python(), "-m", "tests.study.peer", *arguments))


COLUMNS = {
    "logged": lambda case: logged(case.plant, case.folder),
    "planner": planner,
    "fixed": lambda case: logged(case.plant, case.folder, excitation=0),
    "sac": partial(trained, settings={}),
    "no-penalty": partial(trained, settings={"penalty.kind": "none"}),
    **{kind: partial(trained, settings={"agent.kind": kind}) for kind in ("bc", "td3-bc", "mpc")},
    **{f"d3rlpy-{name}": partial(peer, name=name) for name in ("td3-bc", "iql", "cql")},
}


def gap_closed(score, logged_score, planner_score):
    start = logged_score["return"]
    return (score["return"] - start) / (planner_score["return"] - start)
