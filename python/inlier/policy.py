"""policy.pt, on NumPy arrays."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inlier import _native
from inlier.errors import InputError


def state_columns(spec: dict[str, Any]) -> list[dict[str, Any]]:
    return [*spec["observations"], *spec["disturbances"], *spec.get("setpoints", [])]


class Policy:
    """A run's policy.pt, with that file's members and guarantees.

    Each method takes one row or a batch of rows, as an array or a tensor, and answers in kind.
    """

    def __init__(self, folder: Path) -> None:
        self._module = _native.Policy(folder)
        spec = json.loads(self._module.spec())
        self.inputs: list[str] = [column["name"] for column in state_columns(spec)]
        self.actions: list[str] = [column["name"] for column in spec["actions"]]
        self._batch: int | None = None

    def reset(self) -> None:
        """Forgets the history. The next call fixes the batch size."""
        self._module.reset()
        self._batch = None

    def forward(self, observation: ArrayLike) -> Any:
        """The next action. It keeps its history, and assumes that its actions were applied."""
        return _like(observation, self._module.forward(self._next_rows(observation)))

    __call__ = forward

    def observe(self, observation: ArrayLike, action: ArrayLike) -> None:
        """Adds a row to the history, with the action that someone else applied."""
        self._module.observe(self._next_rows(observation), _rows(action, self.actions))

    def in_data(self, observation: ArrayLike) -> Any:
        """Whether the logs cover the state."""
        covered = self._module.in_data(_rows(observation, self.inputs))
        if covered is None:
            raise InputError("this policy was learned on-line, so it has no logs and no in_data.")
        return _like(observation, np.array(covered, bool))

    def status(self, observation: ArrayLike) -> Any:
        """The state's alarm bits."""
        alarms = self._module.status(_rows(observation, self.inputs))
        return _like(observation, np.array(alarms, np.int64))

    def _next_rows(self, observation: ArrayLike) -> NDArray[np.float32]:
        rows = _rows(observation, self.inputs)
        if self._batch not in (None, len(rows)):
            raise InputError(f"the batch size was {self._batch}, and is {len(rows)}. Call reset().")
        self._batch = len(rows)
        return rows


def _rows(values: Any, names: list[str]) -> NDArray[np.float32]:
    if hasattr(values, "iloc"):
        labels = values.columns if values.ndim == 2 else values.index
        if any(name in labels for name in names):
            values = values[names]  # pandas holds them by name, in any order.
    rows = np.asarray(values, np.float32)
    if rows.ndim not in (1, 2) or rows.shape[-1] != len(names) or len(rows) == 0:
        raise InputError(
            f"expected the shape [{len(names)}] or [B, {len(names)}] ({', '.join(names):.200}), "
            f"but found {list(rows.shape)}."
        )
    return np.atleast_2d(rows)


def _like(given: Any, answers: NDArray[Any]) -> Any:
    answer = answers[0] if np.ndim(given) == 1 else answers
    torch = sys.modules.get("torch")
    return torch.as_tensor(answer) if torch and isinstance(given, torch.Tensor) else answer
