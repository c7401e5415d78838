"""Prints how much of the gap from a plant's logged controller to the planner a run closes.

usage: python -m tests.study.gap RUN PLANT
"""

import sys
import tempfile
from pathlib import Path

from tests.study.columns import evaluated, gap_closed, logged, planned

folder, plant = Path(sys.argv[1]).resolve(), sys.argv[2]
with tempfile.TemporaryDirectory() as scratch:
    scores = evaluated(folder, plant), logged(plant, Path(scratch)), planned(folder, plant)
for name, score in zip(("policy", "logged", "planner"), scores, strict=True):
    print(name, score)
print(f"gap closed: {gap_closed(*scores):.1%}")
