"""A CSV row for each step, under the headers that the run's config reads."""

import contextlib
import csv
import math
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from inlier import Error, InputError
from inlier._native import Step
from inlier.live.options import Object

CONSTANTS = {"episode": "1", "terminal": "0"}  # For a config that names these columns.


class StepLog:
    """A row ends with the next step, which tells what was applied. It then reaches the kernel."""

    def __init__(self, path: Path, columns: Object) -> None:
        signals = columns["inputs"] + columns["actions"]
        proposals = [f"inlier_{action['name']}" for action in columns["actions"]]
        self._constants = {key: text for key, text in CONSTANTS.items() if columns[key]}
        self._decimal = columns["decimal"]
        # In the order of _cells().
        wanted = [
            ("time", columns["time"] or "time"),
            *((key, columns[key]) for key in self._constants),
            *((signal["name"], signal["column"]) for signal in signals),
            *((name, name) for name in (*proposals, "inlier_mode", "inlier_alarms")),
        ]
        header, self._order = _arranged(wanted)
        self._pending: tuple[datetime, Step] | None = None
        self._in_gap = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("x", encoding="utf-8", newline="")
        except OSError as error:
            raise InputError(f"--log {path}: {error.strerror}. Name a new file.") from None
        separator = ";" if self._decimal == "," else ","
        self._writer = csv.writer(self._file, delimiter=separator, lineterminator="\n")
        self._write(header)

    def add(self, time: datetime, step: Step) -> None:
        self.complete(step)
        self._pending = time, step

    def complete(self, following: Step) -> None:
        pending, self._pending = self._pending, None
        if pending is None:
            return
        time, step = pending
        # One empty row marks an outage. More could make the log mostly empty, and so unreadable.
        was_in_gap, self._in_gap = self._in_gap, not any(map(math.isfinite, step.inputs))
        if not (was_in_gap and self._in_gap):
            cells = self._cells(time, step, following.applied_before)
            self._write(["" if place is None else cells[place] for place in self._order])

    def close(self) -> None:
        with self._writing(), self._file:
            os.fsync(self._file)

    def _cells(self, time: datetime, step: Step, applied: list[float]) -> list[str]:
        numbers = [
            repr(value).replace(".", self._decimal) if math.isfinite(value) else ""
            for value in (*step.inputs, *applied, *step.actions)
        ]
        stamp = time.isoformat(timespec="microseconds")
        return [stamp, *self._constants.values(), *numbers, step.mode, str(step.alarms)]

    def _write(self, cells: list[str]) -> None:
        with self._writing():
            self._writer.writerow(cells)
            self._file.flush()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Error(f"{self._file.name}: cannot write it: {error.strerror}.") from None


def _arranged(wanted: list[tuple[str, str | int]]) -> tuple[list[str], list[int | None]]:
    """The header, and which of `wanted` fills each column. One given by number keeps its place."""
    source = {column: place for place, (_, column) in enumerate(wanted)}
    named = [column for column in source if isinstance(column, str)]
    width = max([len(source), *(column for column in source if isinstance(column, int))])
    header: list[str] = []
    order: list[int | None] = []
    for number in range(1, width + 1):
        if number in source:
            header.append(wanted[source[number]][0])
            order.append(source[number])
        else:
            header.append(named.pop(0) if named else f"unused_{number}")
            order.append(source.get(header[-1]))
    return header, order
