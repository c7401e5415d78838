"""The default job on NeoRL-2's DMSD, beside d3rlpy's TD3+BC and CQL on one thread."""

import tempfile
from pathlib import Path

import inlier
from tests.bench.job import timed_job
from tests.bench.timing import ROOT, measured, row
from tests.outside.neorl import TwoMasses
from tests.outside.plant import prepare, score
from tests.study.columns import peer_python

MOST_TIMES_OURS = 20


def compare():
    plant = TwoMasses()
    if not plant.source.exists():
        print("offline: skipped, since ../shared/data is absent")
        return
    with tempfile.TemporaryDirectory() as name:
        seconds = timed_job(prepare(plant, Path(name), seed=1), threads=1)[0]
        ours = score(plant, inlier.Policy(Path(name) / "run-1"))[0]
    for peer in ("td3-bc", "cql"):
        command = ["-m", "tests.bench.offline_peer", peer, str(MOST_TIMES_OURS * seconds)]
        theirs = measured(peer_python(), *command, cwd=ROOT)
        scores = ", ".join(f"{it:.1f}" for it in theirs["scores"])
        note = f"score {ours:.1f}, against {scores} over {theirs['updates']:,} updates"
        yield row("DMSD", f"d3rlpy's {peer}", [seconds], [theirs["seconds"]], note, "s")
