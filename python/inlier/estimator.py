"""What the two density estimators share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

Doubles = NDArray[np.float64]
Seed = int | np.random.RandomState | None

FARTHEST = 1e18  # Its square still fits in a float32.


def rows_to_learn(estimator: Any, X: ArrayLike, first: bool) -> Doubles:
    rows: Doubles = validate_data(estimator, X, dtype=np.float64, reset=first, copy=True)
    return rows


def rows_to_query(estimator: Any, X: ArrayLike) -> Doubles:
    check_is_fitted(estimator)
    rows: Doubles = validate_data(estimator, X, dtype=np.float64, reset=False)
    return rows


def draw_seeds(random_state: Seed, count: int) -> list[int]:
    return list(check_random_state(random_state).randint(2**31, size=count).tolist())


@dataclass(frozen=True)
class Standardisation:
    """The C++ side takes float32, which would lose detail beside a large offset."""

    centre: Doubles
    scale: Doubles

    @classmethod
    def of(cls, rows: Doubles, isotropic: bool = False) -> Self:
        centre = np.median(rows, axis=0)
        variance = np.var(rows - centre, axis=0)
        if isotropic:
            variance[:] = variance.mean()
        return cls(centre, np.sqrt(np.where(variance > 0, variance, 1)))

    def points(self, rows: Doubles) -> NDArray[np.float32]:
        points = ((rows - self.centre) / self.scale).clip(-FARTHEST, FARTHEST)
        return points.astype(np.float32, order="C")

    @property
    def log_volume(self) -> float:
        return float(np.log(self.scale).sum())
