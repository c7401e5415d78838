"""The Gaussian mixture, for scikit-learn."""

import warnings
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar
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

# On-line EM cannot mend a poor start, so a stream's first rows are fitted in a batch.
OPENING_ROWS_PER_VALUE = 50
OPENING_COMPONENTS = 8  # Where BIC is to choose them.


def _parameters(components: int, columns: int) -> int:
    return components * (columns + 1) * (columns + 2) // 2 - 1


def _bic(components: int, columns: int, rows: int, mean_score: float) -> float:
    return float(_parameters(components, columns) * np.log(rows) - 2 * rows * mean_score)


class GaussianMixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A mixture with full covariances, fitted by batch EM or by on-line EM.

    n_components: None lets BIC choose a power of two up to 64. Repeated rows can leave fewer.
    tol, max_iter: EM stops once a step gains less than `tol` nats a row, or after `max_iter`.
    reg_covar: added to each covariance's diagonal, as a share of that column's variance.
    n_init: k-means++ starts, of which the best is kept.
    forgetting: the share of its weight that the past keeps at each row of `partial_fit`.

    Fitting sets `weights_`, `means_`, `covariances_`, `converged_`, `n_iter_` and `lower_bound_`.
    """

    def __init__(
        self,
        n_components: int | None = 1,
        *,
        tol: float = 1e-3,
        reg_covar: float = 1e-8,
        max_iter: int = 100,
        n_init: int = 5,
        forgetting: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.forgetting = forgetting
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._check_parameters()
        rows = rows_to_learn(self, X, first=True)
        if len(rows) < (self.n_components or 1):
            raise InputError(
                f"expected at least n_components = {self.n_components} rows, but found "
                f"n_samples = {len(rows)}."
            )
        self._opening: list[Doubles] = []
        self._fit_batch(rows)
        if not self.converged_:
            warnings.warn("EM did not converge. Raise max_iter or tol.", ConvergenceWarning, 2)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """A step of on-line EM for each row, in order. Batches may be of any size."""
        self._check_parameters()
        first = not self.__sklearn_is_fitted__()
        rows = rows_to_learn(self, X, first)
        if first:
            self._opening, self._opening_rows, self._refit_at = [], 0, 1
        if first or self._opening:
            rows = self._open_with(rows)
        mixture = self._mixture()
        mixture.online_steps(self._units.points(rows), self.forgetting)
        self._adopt(mixture)
        return self

    def score_samples(self, X: ArrayLike) -> Doubles:
        """The log density at each row."""
        rows = rows_to_query(self, X)
        return self._mixture().log_density(self._units.points(rows)) - self._units.log_volume

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log density, as in scikit-learn's GaussianMixture."""
        return float(self.score_samples(X).mean())

    def predict_proba(self, X: ArrayLike) -> Doubles:
        rows = rows_to_query(self, X)
        return self._mixture().shares_by_column(self._units.points(rows)).T

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def fit_predict(self, X: ArrayLike, y: object = None) -> NDArray[np.intp]:
        return self.fit(X).predict(X)

    def sample(self, n_samples: int = 1) -> tuple[Doubles, NDArray[np.intp]]:
        """Rows, and the component that each came from."""
        check_is_fitted(self)
        rng = check_random_state(self.random_state)
        labels = rng.choice(len(self.weights_), n_samples, p=self.weights_)
        rows = rng.standard_normal((n_samples, self.n_features_in_))
        for label, factor in enumerate(np.linalg.cholesky(self.covariances_)):
            rows[labels == label] = self.means_[label] + rows[labels == label] @ factor.T
        return rows, labels

    def bic(self, X: ArrayLike) -> float:
        scores = self.score_samples(X)
        return _bic(len(self.means_), self.n_features_in_, len(scores), scores.mean())

    def aic(self, X: ArrayLike) -> float:
        return float(-2 * self.score_samples(X).sum() + 2 * _parameters(*self.means_.shape))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "means_")

    def _check_parameters(self) -> None:
        if self.n_components is not None:
            check_scalar(self.n_components, "n_components", Integral, min_val=1, max_val=4096)
        check_scalar(self.tol, "tol", Real, min_val=0)
        check_scalar(self.reg_covar, "reg_covar", Real, min_val=1e-12)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.n_init, "n_init", Integral, min_val=1)
        check_scalar(
            self.forgetting, "forgetting", Real, min_val=0, max_val=1, include_boundaries="right"
        )

    def _open_with(self, rows: Doubles) -> Doubles:
        """Refits the stream's opening each time that it doubles. Returns the rows left to learn."""
        values = (self.n_components or OPENING_COMPONENTS) * (rows.shape[1] + 1)
        full = OPENING_ROWS_PER_VALUE * values
        self._opening.append(rows)
        self._opening_rows += len(rows)
        if self._opening_rows < self._refit_at:
            return rows
        opening = np.concatenate(self._opening)
        self._fit_batch(opening)
        size = len(opening)
        self._refit_at = min(2 * size, full) if size < full else 2 * size
        # A stream that opens at rest has not shown its components yet.
        complete = size >= full and len(self.means_) >= (self.n_components or 1)
        self._opening = [] if complete else [opening]
        return rows[:0]

    def _fit_batch(self, rows: Doubles) -> None:
        units = Standardisation.of(rows)
        points = units.points(rows)
        starts = 1 if self.n_components == 1 else self.n_init
        fits = [self._climb(points, seed) for seed in draw_seeds(self.random_state, starts)]
        mixture, scores = min(
            fits, key=lambda fit: _bic(len(fit[0].units()), rows.shape[1], len(rows), fit[1][-1])
        )
        self._units, self._floor = units, float(self.reg_covar)
        self.n_iter_ = len(scores) - 1
        self.converged_ = abs(scores[-1] - scores[-2]) < self.tol
        self.lower_bound_ = scores[-1] - units.log_volume
        self._adopt(mixture)

    def _climb(self, points: NDArray[np.float32], seed: int) -> tuple[_native.Mixture, list[float]]:
        """Batch EM from one start, and the mean log density before each step."""
        mixture = _native.start_mixture(points, self.n_components, self.reg_covar**0.5, seed)
        scores = [-np.inf, mixture.batch_step(points)]
        while len(scores) <= self.max_iter and abs(scores[-1] - scores[-2]) >= self.tol:
            scores.append(mixture.batch_step(points))
        return mixture, scores

    # The public arrays are the whole state, so that pickling and editing them just work.
    def _adopt(self, mixture: _native.Mixture) -> None:
        weights, means, covariances = map(np.array, zip(*mixture.units(), strict=True))
        scale = self._units.scale
        self._total_weight = float(weights.sum())
        self.weights_: Doubles = weights / self._total_weight
        self.means_: Doubles = self._units.centre + means * scale
        self.covariances_: Doubles = (covariances + self._floor * np.eye(len(scale))) * np.outer(
            scale, scale
        )

    def _mixture(self) -> _native.Mixture:
        scale = self._units.scale
        units = zip(
            self.weights_ * self._total_weight,
            (self.means_ - self._units.centre) / scale,
            self.covariances_ / np.outer(scale, scale) - self._floor * np.eye(len(scale)),
            strict=True,
        )
        return _native.Mixture([self._floor] * len(scale), list(units))
