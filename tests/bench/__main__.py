"""./run bench [NAME...]: our times beside the peers', as a Markdown table."""

import importlib
import os
import sys
from pathlib import Path
from statistics import median

# Before any peer is imported. The two OpenBLAS settings would hold a peer to older kernels.
os.environ |= {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

ONLY_WHEN_NAMED = ("control", "growth", "offline")  # They take long.


def rounded(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def summarised(values, unit):
    if not values:
        return ""
    spread = f" ({rounded(min(values))} to {rounded(max(values))})" if len(values) > 1 else ""
    return f"{rounded(median(values))} {unit}{spread}"


def main():
    sources = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [source.stem for source in sources if "def compare(" in source.read_text()]
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"no benchmark named {', '.join(unknown)}; choose from {', '.join(known)}")
    print(
        "| Work | Ours: median (range) | Peer | Theirs | Ratio | Note |\n|---|---|---|---|---|---|"
    )
    for name in sys.argv[1:] or [it for it in known if it not in ONLY_WHEN_NAMED]:
        for row in importlib.import_module(f"tests.bench.{name}").compare():
            ours, theirs = row["ours"], row["theirs"]
            ratio = rounded(median(theirs) / median(ours)) if theirs and row["unit"] else ""
            cells = [
                row["work"],
                summarised(ours, row["unit"]),
                row["peer"],
                summarised(theirs, row["unit"]),
                ratio,
                row["note"],
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


main()
