"""KernelDensity and GaussianMixture, beside scikit-learn's."""

import pickle

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn import mixture
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from inlier import GaussianMixture, KernelDensity


def blobs(seed, rows=2000, components=3, columns=2):
    rng = np.random.default_rng(seed)
    centres = 12 * np.eye(components)[:, :columns] + 12 * np.arange(components)[:, None]
    shapes = np.eye(columns) + 0.4 * rng.normal(size=(components, columns, columns))
    labels = rng.choice(components, rows, p=rng.dirichlet([10] * components))
    return centres[labels] + np.einsum(
        "nij,nj->ni", shapes[labels], rng.normal(size=(rows, columns))
    )


@parametrize_with_checks([KernelDensity(), GaussianMixture(), GaussianMixture(2, n_init=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e-40), (0, 1e40)])
def test_the_kde_matches_the_exact_sum_in_any_units(offset, scale):
    rows, queries = offset + scale * blobs(0, 500), offset + scale * blobs(1, 100)
    width = 0.7 * scale
    squares = (((queries[:, None] - rows) / width) ** 2).sum(2)
    exact = logsumexp(-squares / 2, 1) - np.log(len(rows) * 2 * np.pi * width**2)
    ours = KernelDensity(bandwidth=width).fit(rows)
    np.testing.assert_allclose(ours.score_samples(queries), exact, atol=0.01, rtol=1e-5)
    assert ours.bandwidth_ == pytest.approx(width, abs=0)


@pytest.mark.parametrize("rule", ["scott", "cross-validated"])
def test_a_kde_fitted_in_parts_or_unpickled_is_the_same(rule):
    rows = blobs(0, 600)
    whole, parts = (
        KernelDensity(bandwidth=rule, random_state=0),
        KernelDensity(bandwidth=rule, random_state=0),
    )
    for part in np.array_split(rows, 7):
        parts.partial_fit(part).score(part)
    for other in parts, pickle.loads(pickle.dumps(whole.fit(rows))):
        assert (other.score_samples(rows) == whole.score_samples(rows)).all()
    drawn = whole.sample(50_000, random_state=0)
    np.testing.assert_allclose(drawn.var(0), rows.var(0) + whole.bandwidth_**2, rtol=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_the_mixture_fits_as_scikit_learns_does(seed):
    rows = blobs(seed, components=4, columns=3) * [1, 1, 3] + 1e8
    ours = GaussianMixture(4, random_state=seed).fit(rows)
    theirs = mixture.GaussianMixture(4, n_init=5, random_state=seed).fit(rows - 1e8)
    # Each stops within 1e-3 nats a row of its optimum, and their floors differ slightly.
    assert ours.score(rows) == pytest.approx(theirs.score(rows - 1e8), abs=5e-3)
    assert ours.bic(rows) == pytest.approx(theirs.bic(rows - 1e8), abs=10)
    assert ours.aic(rows) == pytest.approx(theirs.aic(rows - 1e8), abs=10)
    assert adjusted_rand_score(ours.predict(rows), theirs.predict(rows - 1e8)) > 0.99

    parts = zip(ours.weights_, ours.means_, ours.covariances_, strict=True)
    joint = np.array([np.log(w) + multivariate_normal(m, c).logpdf(rows) for w, m, c in parts]).T
    np.testing.assert_allclose(ours.score_samples(rows), logsumexp(joint, 1), atol=1e-3)
    shares = np.exp(joint - logsumexp(joint, 1, keepdims=True))
    np.testing.assert_allclose(ours.predict_proba(rows), shares, atol=1e-3)
    assert ours.score(ours.sample(20_000)[0]) == pytest.approx(ours.score(rows), abs=0.05)
    assert len(GaussianMixture(None, random_state=seed).fit(rows).weights_) == 4


def test_online_em_with_one_component_keeps_the_streams_moments():
    rows, model = blobs(0), GaussianMixture(reg_covar=1e-12)
    for part in np.array_split(rows, 40):
        model.partial_fit(part)
    np.testing.assert_allclose(model.means_[0], rows.mean(0), rtol=1e-6)
    np.testing.assert_allclose(model.covariances_[0], np.cov(rows.T, bias=True), rtol=1e-6)


@pytest.mark.parametrize(("seed", "batch"), [(0, 1), (1, 7), (2, 100), (3, 1000)])
def test_online_em_comes_close_to_batch_em(seed, batch):
    rows, model = blobs(seed), GaussianMixture(3, random_state=seed)
    for start in range(0, len(rows), batch):
        model.partial_fit(rows[start : start + batch])
    best = mixture.GaussianMixture(3, n_init=5, random_state=seed).fit(rows)
    assert model.score(rows) > best.score(rows) - 0.01


def test_forgetting_follows_a_stream_that_moves():
    rows = np.random.default_rng(0).normal(size=(3000, 1))
    for forgetting, mean in (1, 5), (0.99, 10):
        model = GaussianMixture(forgetting=forgetting).fit(rows).partial_fit(rows + 10)
        assert model.means_.item() == pytest.approx(mean, abs=0.3)


def test_a_search_over_a_pipeline_finds_the_size_and_the_width():
    for model, key, values in [
        (GaussianMixture(random_state=0), "gaussianmixture__n_components", [1, 3, 2]),
        (KernelDensity(), "kerneldensity__bandwidth", [0.001, 0.05, 3]),
    ]:
        search = GridSearchCV(make_pipeline(StandardScaler(), model), {key: values}, cv=3)
        assert search.fit(blobs(0, 600)).best_params_ == {key: values[1]}
