"""Runs a config over a grid of seeds and settings, as Dask tasks."""

import itertools
import json
import math
import os
import queue
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from inlier import _native
from inlier.cluster import connected
from inlier.config import Config, ConfigLike, PathLike, digest, plain, reading, require_count
from inlier.errors import Error, InputError
from inlier.jobs import MOST_THREADS, Device, Session
from inlier.runs import Run
from inlier.sweep_table import Sweep, as_text, summarise
from inlier.sweep_task import Task, locks_of

Metric = str | Callable[[Run], float]

MOST_RUNS = 4096
RETURN = "score.policy.return.mean"


def sweep(
    config: ConfigLike,
    grid: Mapping[str, Iterable[Any]],
    out: PathLike,
    client: Any = None,
    *,
    workers: int | None = None,
    threads: int = 1,
    device: Device = "cpu",
    settings: Sequence[str] = (),
    metric: Metric = RETURN,
    progress: bool = True,
) -> Sweep:
    """Runs every combination in `grid`, such as {"seed": range(5), "agent.rate": [1e-3, 4e-3]}.

    Run again, it does only what is missing. A run that fails stops no other: the table is written
    first, and the failure is raised after it.

    client: a distributed.Client or a scheduler's address. By default, a cluster on loopback.
    workers: that cluster's size; by default, one for every `threads` cores.
    settings: key.path=JSON for every run, as on the command line.
    metric: a dotted path into each run's summary, or a function of the Run.
    """
    session = Session(threads=threads, device=device, progress=False)
    if workers is None:
        workers = max(1, len(os.sched_getaffinity(0)) // threads)
    require_count("workers", workers, MOST_THREADS)
    folder = Path(out).resolve()
    combinations = _combinations(grid)
    name = metric if isinstance(metric, str) else getattr(metric, "__name__", "").strip("<>")

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr, flush=True)

    with reading(config, folder) as base:
        for setting in settings:
            base = base.with_setting(setting)
        tasks = _plan(base, combinations, session, folder)
        key = digest(json.dumps([name, *(task.key for task in tasks)]))
        output = _native.OutputFolder(folder, ["checkpoints", "sweep.csv", "report.html"], key, say)
    try:
        locks_of(folder).mkdir(exist_ok=True)
        missing = [task for task in tasks if not task.is_done()]
        say(f"{len(tasks)} runs, of which {len(missing)} are left to do")
        failures = _perform(missing, client, workers, say) if missing else {}
        runs = [_outcome(task, metric, task.name in failures) for task in tasks]
        result, files = summarise(folder, list(grid), runs, "score" if name == "lambda" else name)
        output.publish(files)
    finally:
        del output  # Unlocks the folder, even while a traceback keeps this frame.
    if failures:
        run, error = next(iter(failures.items()))
        kind = InputError if isinstance(error, InputError) else Error
        raise kind(
            f"{len(failures)} of {len(tasks)} runs failed; the others are in "
            f"{folder / 'report.html'}.\n{run}: {error}"
        ) from error
    return result


def _combinations(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise InputError('grid: expected a dict such as {"seed": [1, 2, 3]}.')
    choices = []
    for key, given in grid.items():
        listed = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        values = plain(list(itertools.islice(given, MOST_RUNS + 1)), key) if listed else []
        if not values:
            raise InputError(f"grid: {key} needs a list of values, but has {given!r:.60}.")
        if len({json.dumps(value, sort_keys=True) for value in values}) < len(values):
            raise InputError(f"grid: {key} lists a value twice. Keep one.")
        choices.append(values)
    if math.prod(map(len, choices)) > MOST_RUNS:
        raise InputError(f"grid: it is past the limit of {MOST_RUNS} runs.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*choices)]


def _plan(
    base: Config, combinations: list[dict[str, Any]], session: Session, folder: Path
) -> list[Task]:
    """Reads every config and its logs, so that their faults show before anything runs."""
    fingerprints: dict[str, int] = {}
    tasks = []
    for settings in combinations:
        config = base
        # In order, so that "agent" is set before "agent.rate".
        ordered = sorted(settings.items())
        for key, value in ordered:
            config = config.with_setting(f"{key}={json.dumps(value)}")
        parsed = config.parsed()
        resolved = json.loads(parsed.resolved())
        files = _files_read(resolved)
        if files and files not in fingerprints:
            fingerprints[files] = parsed.files_fingerprint()
        words = ",".join(f"{key}={as_text(value)}" for key, value in ordered)
        name = f"{re.sub(r'[^A-Za-z0-9.,=-]+', '_', words):.80}-{digest(json.dumps(ordered)):.8}"
        key = digest(json.dumps([resolved, fingerprints.get(files), session.device]))
        tasks.append(Task(settings, config, session, folder, name.lstrip("-"), key))
    return tasks


def _files_read(config: dict[str, Any]) -> str:
    """Whatever decides which files a config reads, and how."""
    if "data" not in config:
        return ""
    logged_reward = isinstance(config["reward"], dict) and config["reward"]
    return json.dumps([config["data"], logged_reward, config["dynamics"].get("file")])


def _perform(
    tasks: list[Task], client: Any, workers: int, say: Callable[[str], None]
) -> dict[str, Exception]:
    """Returns the error of each run that failed."""
    failures = {}
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    # Runs that share a seed share stages. Apart in the queue, they seldom wait for each other.
    ordered = sorted(tasks, key=lambda task: json.dumps(task.settings | {"seed": 0}))
    with connected(client, min(workers, len(tasks))) as (cluster, check_workers):
        pending = {}
        try:
            for place, task in enumerate(ordered):
                future = cluster.submit(task.perform, pure=False, priority=-place)
                future.add_done_callback(ended.put)
                pending[future] = task
            while pending:
                try:
                    future = ended.get(timeout=1)
                except queue.Empty:
                    check_workers()
                    continue
                task = pending.pop(future)
                # The receipt counts, because a worker may die between it and its answer.
                if not task.is_done():
                    failures[task.name] = _failure_of(future)
                ending = failures.get(task.name, "done")
                say(f"[{len(tasks) - len(pending)}/{len(tasks)}] {task.name}: {ending}")
        finally:
            cluster.cancel(list(pending))
    return failures


def _failure_of(future: Any) -> Exception:
    try:
        future.result()
    except Exception as error:
        return error
    return Error("a worker finished it, but its result cannot be seen from here.")


def _outcome(task: Task, metric: Metric, failed: bool) -> dict[str, Any]:
    score, verdict = math.nan, "failed"
    if not failed:
        run = Run(task.folder)
        score = _look_up(run, metric) if isinstance(metric, str) else float(metric(run))
        verdict = run.summary["verdict"]["status"]
    return task.settings | {"score": score, "verdict": verdict, "folder": task.folder}


def _look_up(run: Run, path: str) -> float:
    value: Any = run.summary
    try:
        for name in path.split("."):
            value = value[name]
        return math.nan if value is None else float(value)
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"metric: {run.folder / 'summary.json'} has no number at '{path}'. Name another, and "
            "sweep again: the runs are kept."
        ) from None
