"""The kernel density estimate, for scikit-learn."""

from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from inlier import _native
from inlier.errors import InputError
from inlier.estimator import (
    Doubles,
    Seed,
    Standardisation,
    draw_seeds,
    rows_to_learn,
    rows_to_query,
)


class KernelDensity(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A Gaussian kernel density estimate, within 0.01 nats of the exact sum.

    `bandwidth` is a width in the data's units, or the rule that chooses it: "scott", scaled by the
    data's spread, or "cross-validated", which holds out runs of neighbouring rows and draws on
    `random_state`. After fitting, `bandwidth_` is the width.
    """

    def __init__(self, *, bandwidth: float | str = "scott", random_state: Seed = None) -> None:
        self.bandwidth = bandwidth
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._learn(X, first=True)
        _ = self._index
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Adds rows, as if all so far had been fitted at once. The next query indexes them."""
        self._learn(X, first=not self.__sklearn_is_fitted__())
        return self

    def score_samples(self, X: ArrayLike) -> Doubles:
        """The log density at each row."""
        rows = rows_to_query(self, X)
        kde, units = self._index
        return kde.log_density(units.points(rows)).astype(np.float64) - units.log_volume

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The total log density, as in scikit-learn's KernelDensity."""
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Doubles:
        width = self.bandwidth_
        rng = check_random_state(random_state)
        rows = self._batches[0]
        return np.asarray(rng.normal(rows[rng.randint(len(rows), size=n_samples)], width))

    @property
    def bandwidth_(self) -> float:
        check_is_fitted(self)
        kde, units = self._index
        return kde.bandwidth() * float(units.scale[0])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_batches")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_index"}

    def _learn(self, X: ArrayLike, first: bool) -> None:
        width: Any = self.bandwidth
        is_width = isinstance(width, Real) and 0 < float(width) < np.inf
        if not is_width and width not in ("scott", "cross-validated"):
            raise InputError(
                "bandwidth: expected a positive number, 'scott' or 'cross-validated', but found "
                f"{width!r}."
            )
        rows = rows_to_learn(self, X, first)
        if first:
            self._batches: list[Doubles] = []
            self._seed = draw_seeds(self.random_state, 1)[0]
        self._batches.append(rows)
        self._width = self.bandwidth
        self.__dict__.pop("_index", None)

    @cached_property
    def _index(self) -> tuple[_native.Kde, Standardisation]:
        rows = np.concatenate(self._batches)
        self._batches = [rows]
        units = Standardisation.of(rows, isotropic=True)
        width = None if isinstance(self._width, str) else self._width / units.scale[0]
        validated = self._width == "cross-validated"
        return _native.Kde(units.points(rows), width, validated, self._seed), units
