"""Reading CSV logs beside pandas, which only parses them: it cuts no episodes."""

import json
import tempfile
import time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tests.bench.timing import BIN, measured, row

PROGRAM = BIN / "logs_bench"
ROUNDS = 3


def note_on(result: dict[str, Any]) -> str:
    return f"checking them {result['check'] / 1e6:.2f} s; peak {result['peak_mb']} MB"


def race(work: str, rows: int, observations: int, actions: int, dated: bool) -> dict[str, Any]:
    rng = np.random.default_rng(1)
    config = {
        "files": "log.csv",
        "observations": [f"x{i}" for i in range(observations)],
        "actions": [f"u{i}" for i in range(actions)],
    }
    steps = np.arange(rows)
    columns: dict[str, Any] = (
        {"time": np.datetime64("2024-01-01T00:00:00") + steps}
        if dated
        else {"episode": steps // 200}
    )
    for name in [*config["observations"], *config["actions"]]:
        columns[name] = rng.standard_normal(rows, dtype=np.float32)
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(pa.table(columns), f"{folder}/log.csv")
        for _ in range(ROUNDS):
            result = measured(PROGRAM, folder, json.dumps(config))
            ours.append(result["read"])
            start = time.perf_counter()
            frame = pd.read_csv(f"{folder}/log.csv", parse_dates=["time"] if dated else None)
            theirs.append((time.perf_counter() - start) * 1e6)
            assert len(frame) == result["rows"]
    return row(work, "pandas.read_csv", ours, theirs, note_on(result))


def race_long(tags: int, minutes: int) -> dict[str, Any]:
    """A historian's export, with a row for each tag and time. pandas also has to pivot it."""
    rng = np.random.default_rng(1)
    names = [f"AREA1.TAG{i}.PV" for i in range(tags)]
    variables = [{"name": f"x{i}", "column": name} for i, name in enumerate(names)]
    config = {"files": "log.csv", "observations": variables[5:], "actions": variables[:5]}
    times = np.datetime64("2024-01-01T00:00:00") + 60 * np.arange(minutes)
    columns = {
        "tag": pa.DictionaryArray.from_arrays(np.tile(np.arange(tags), minutes), names),
        "time": times.repeat(tags),
        "value": (50 + 10 * rng.standard_normal(tags * minutes)).round(2),
    }
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(pa.table(columns), f"{folder}/log.csv")
        result = measured(PROGRAM, folder, json.dumps(config))
        start = time.perf_counter()
        frame = pd.read_csv(f"{folder}/log.csv", parse_dates=["time"], dtype={"tag": "category"})
        wide = frame.pivot(index="time", columns="tag", values="value")
        theirs = (time.perf_counter() - start) * 1e6
    assert len(wide) == result["rows"]
    work = f"Read logs, {tags * minutes:,} rows of tag, time and value"
    return row(work, "pandas.read_csv and pivot", [result["read"]], [theirs], note_on(result))


def compare() -> list[dict[str, Any]]:
    return [
        race("Read logs, 1,500,000 x 3", 1_500_000, 2, 1, dated=False),
        race("Read logs, 1,000,000 x 30 with dates", 1_000_000, 24, 6, dated=True),
        race_long(tags=50, minutes=525_600),
    ]
