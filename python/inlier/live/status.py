"""What the operator sees, on standard error."""

import contextlib
import math
import os
import sys
import time
from collections import deque
from collections.abc import Sequence
from datetime import datetime

from inlier._native import Step

BARS = "▁▂▃▄▅▆▇█"
TREND_STEPS = 12
REDRAW_SECONDS = 0.1
ERASE_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    """A server's words, and users' names, must not break the line or move the cursor."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _trend(values: Sequence[float]) -> str:
    known = [value for value in values if math.isfinite(value)]
    low, high = min(known, default=0), max(known, default=0)
    return "".join(
        BARS[round((value - low) / (high - low or 1) * (len(BARS) - 1))]
        if math.isfinite(value)
        else " "
        for value in values
    )


class Status:
    """A line for each change of mode or alarms. A terminal also keeps one line of trends."""

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._recent = deque[list[float]](maxlen=TREND_STEPS)
        self._is_terminal = sys.stderr.isatty()
        self._state = ""
        self._drawn = -math.inf

    def note(self, text: str) -> None:
        self.erase()
        self._print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {printable(text)}\n")

    def show(self, step: Step) -> None:
        state = f"{step.mode}: {step.remark}" if step.remark else step.mode
        if state != self._state:
            self._state, self._drawn = state, -math.inf
            self.note(state)
        if not self._is_terminal or not step.applied_before:
            return
        self._recent.append(step.inputs + step.applied_before)
        if time.monotonic() - self._drawn >= REDRAW_SECONDS:
            self._drawn = time.monotonic()
            self._draw(f"{step.mode}, alarms {step.alarms}")

    def erase(self) -> None:
        if self._is_terminal:
            self._print(ERASE_LINE)

    def _draw(self, state: str) -> None:
        columns = zip(self._names, zip(*self._recent, strict=True), strict=True)
        trends = [f"{name} {values[-1]:.4g} {_trend(values)}" for name, values in columns]
        with contextlib.suppress(OSError):
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            self._print(ERASE_LINE + printable(" | ".join([state, *trends]))[: width - 1])

    @staticmethod
    def _print(text: str) -> None:
        with contextlib.suppress(OSError):  # Losing the display must not end control.
            print(text, end="", file=sys.stderr, flush=True)
