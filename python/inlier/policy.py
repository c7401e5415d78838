"""A run's controller, on NumPy arrays."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inlier import _native
from inlier.errors import InputError


class Policy:
    """A run's controller, with the members and guarantees of policy.pt.

    Each method takes one row or a batch of rows, as an array or a tensor, and answers in kind.
    """

    def __init__(self, folder: Path) -> None:
        self._native = _native.Policy(folder)
        self.nameplate: dict[str, Any] = json.loads(self._native.nameplate())
        """The interval, units, bounds, offsets, safe action, verdict and fingerprint."""
        self.inputs: list[str] = [signal["name"] for signal in self.nameplate["inputs"]]
        self.actions: list[str] = [signal["name"] for signal in self.nameplate["actions"]]
        self.window: int = self._native.window()
        shifted = any(it["offset"] for it in self.nameplate["inputs"] + self.nameplate["actions"])
        self._real = np.float64 if shifted else np.float32

    def reset(self) -> None:
        """Forgets the history. The next call fixes the batch size."""
        self._native.reset()

    def forward(self, observation: ArrayLike) -> Any:
        """The next action. It keeps its history, and assumes that its actions were applied."""
        rows, single = _rows(observation, self.inputs)
        return _like(observation, single, self._native.forward(rows).astype(self._real))

    __call__ = forward

    @property
    def alarms(self) -> NDArray[np.int64]:
        """The alarm bits of the last forward(), for each row."""
        return self._native.alarms()

    def observe(self, observation: ArrayLike, action: ArrayLike) -> None:
        """Adds a row to the history, with the action that someone else applied."""
        self._native.observe(_rows(observation, self.inputs)[0], _rows(action, self.actions)[0])

    def in_data(self, observation: ArrayLike) -> Any:
        """Whether the readings are valid, and the logs cover them."""
        rows, single = _rows(observation, self.inputs)
        return _like(observation, single, self._native.in_data(rows).astype(bool))

    def status(self, observation: ArrayLike) -> Any:
        """The alarm bits that these readings raise after the history so far."""
        rows, single = _rows(observation, self.inputs)
        return _like(observation, single, self._native.status(rows))

    def require_deployable(self, folder: Path) -> None:
        """Raises InputError, naming `folder`, if the verdict is do-not-deploy."""
        self._native.require_deployable(folder)


def _rows(values: Any, names: list[str]) -> tuple[NDArray[np.float64], bool]:
    """The values as a batch, and whether they were one row."""
    if hasattr(values, "iloc"):
        labels = values.columns if values.ndim == 2 else values.index
        if any(name in labels for name in names):
            values = values[names]  # pandas holds them by name, in any order.
    rows = np.asarray(values, np.float64)
    if rows.ndim not in (1, 2) or rows.shape[-1] != len(names) or len(rows) == 0:
        raise InputError(
            f"expected the shape [{len(names)}] or [B, {len(names)}] ({', '.join(names):.200}), "
            f"but found {list(rows.shape)}."
        )
    return (rows[None], True) if rows.ndim == 1 else (rows, False)


def _like(given: Any, single: bool, answers: NDArray[Any]) -> Any:
    answer = answers[0] if single else answers
    torch = sys.modules.get("torch")
    return torch.as_tensor(answer) if torch and isinstance(given, torch.Tensor) else answer
