"""A sweep's runs, summed up in one table and one page."""

import csv
import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inlier import _native

RESAMPLES = 10_000
VERDICTS = ("ok", "caution", "do-not-deploy", "failed")
FIGURES = ("score", "iqm", "low", "high")


@dataclass(frozen=True)
class Sweep:
    """A sweep's result. `pandas.DataFrame` takes its `table` or its `runs` as they are."""

    folder: Path
    table: list[dict[str, Any]]
    """For each setting: its keys, `runs`, `iqm`, `low`, `high`, and a count of each verdict."""
    runs: list[dict[str, Any]]
    """For each run: its keys, `score`, `verdict` and `folder`."""

    def __str__(self) -> str:
        return str(_shown(self.table))


def interquartile_mean(scores: ArrayLike) -> NDArray[np.float64]:
    """Over the last axis, without its lowest and highest quarters, rounded down."""
    ordered = np.sort(np.asarray(scores, float))
    cut = ordered.shape[-1] // 4
    return np.asarray(ordered[..., cut : ordered.shape[-1] - cut].mean(axis=-1))


def bootstrap_interval(scores: Sequence[float]) -> tuple[float, float]:
    """The 95% percentile interval of the interquartile mean."""
    if len(scores) < 2:
        return math.nan, math.nan
    rng = np.random.default_rng(0)
    draws = [rng.choice(scores, (RESAMPLES // 10, len(scores))) for _ in range(10)]
    low, high = np.quantile([interquartile_mean(draw) for draw in draws], [0.025, 0.975])
    return float(low), float(high)


def summarise(
    folder: Path, keys: Sequence[str], runs: list[dict[str, Any]], metric: str
) -> tuple[Sweep, dict[str, str]]:
    """The result, and its files. Runs that differ only in their seed share a row."""
    varied = [key for key in keys if key != "seed"]
    groups: dict[str, list[dict[str, Any]]] = {}
    for run in runs:
        groups.setdefault(json.dumps([run[key] for key in varied]), []).append(run)

    table, plotted = [], []
    for number, group in enumerate(groups.values(), 1):
        setting = {key: group[0][key] for key in varied}
        scores = [run["score"] for run in group if not math.isnan(run["score"])]
        middle = float(interquartile_mean(scores)) if scores else math.nan
        low, high = bootstrap_interval(scores)
        verdicts = [run["verdict"] for run in group]
        table.append(
            {"setting": number, **setting, "runs": len(scores)}
            | {"iqm": middle, "low": low, "high": high}
            | {verdict: verdicts.count(verdict) for verdict in VERDICTS}
        )
        label = f"{number}: {', '.join(map(as_text, setting.values())) or 'the config'}"
        plotted.append(_native.SweepRow(label, scores, middle, low, high))

    listed = [run | {"folder": str(run["folder"].relative_to(folder))} for run in runs]
    page = _native.sweep_page(metric, plotted, _shown(table), _shown(listed))
    return Sweep(folder, table, runs), {"sweep.csv": _as_csv(table), "report.html": page}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _shown(rows: list[dict[str, Any]]) -> _native.Table:
    cells = [
        [_native.number(it, 4) if key in FIGURES else as_text(it) for key, it in row.items()]
        for row in rows
    ]
    return _native.Table(list(rows[0]), cells)


def _as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    csv.writer(text).writerows([_csv_cell(value) for value in line] for line in lines)
    return text.getvalue()


def _csv_cell(value: Any) -> str:
    if isinstance(value, float) and math.isnan(value):
        return ""
    # A spreadsheet would run a reward such as "-abs(x)" as a formula.
    is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if is_formula else as_text(value)
