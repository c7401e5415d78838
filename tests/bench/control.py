"""The default job on outside benchmarks, beside the published scores or tuned PI loops.

INLIER_PLANTS picks plants by a part of their name, and INLIER_SEEDS sets the seeds (1,2,3).
"""

import os
from statistics import mean

import inlier
from tests.bench.timing import ROOT, row
from tests.outside import industrial, neorl, processes
from tests.outside.plant import prepare, score
from tests.support.program import run

TRUSTS = (0, 0.25, 0.5, 0.75, 1)


def measure(plant, config, seed):
    """The default policy's score, its summary, and the best candidate's score."""
    out, settings = config.parent / f"run-{seed}", {"seed": seed, "incumbent": ""}
    summary = run(config, out, settings)
    ours, others = score(plant, inlier.Policy(out), seed)[0], []
    for trust in TRUSTS if plant in industrial.PLANTS else ():
        run(config, out, settings | {"trust": trust})
        others.append(score(plant, inlier.Policy(out), seed)[0])
    return ours, summary, max([ours, *others])


def compare():
    seeds = [int(it) for it in os.environ.get("INLIER_SEEDS", "1,2,3").split(",")]
    worst, bests = [], []
    for plant in industrial.PLANTS + neorl.PLANTS + processes.PLANTS:
        if os.environ.get("INLIER_PLANTS", "") not in plant.name:
            continue
        config = prepare(plant, ROOT / "build/bench/control" / plant.name, seed=1)
        ours, summaries, best = zip(*(measure(plant, config, it) for it in seeds), strict=True)
        logged = plant.logged if hasattr(plant, "logged") else score(plant)[0]
        peer = "Best published" if plant.published else "Tuned PI"
        theirs = plant.published or score(plant, plant.tuned_loops())[0]
        verdicts = ", ".join(it["verdict"]["status"] for it in summaries)
        note = f"Worst seed {min(ours):.4g}; logs {logged:.4g}; best candidate {min(best):.4g}"
        yield row(plant.name, peer, ours, [theirs], f"{note}; {verdicts}", unit="")
        if plant in industrial.PLANTS:
            worst.append(min(ours))
            bests.append(min(best) > theirs)
    if len(worst) == len(industrial.PLANTS):
        note = f"The best candidate beats the best published on {sum(bests)} logs"
        theirs = [industrial.BEST_METHOD_MEAN]
        yield row("Mean of the 16 logs", "WSBC", [mean(worst)], theirs, note, unit="")
