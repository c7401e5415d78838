"""The mixture beside scikit-learn, the closed form of conditioning, and its own graph."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

PROGRAM = Path(__file__).parents[2] / "build/release/bin/mixture_answers"
FLOOR = 1e-3
STEPS = 10

# Unrolled and general kernels; part of a block of units, one block and several.
SHAPES = [(1, 3), (2, 8), (3, 5), (4, 32), (5, 9), (12, 4)]


def make_case(columns, units):
    rng = np.random.default_rng(columns)
    centres = 3 * rng.standard_normal((5, columns))
    mixing = rng.standard_normal((columns, columns)) / np.sqrt(columns)
    points = centres[rng.integers(5, size=2000)] + rng.standard_normal((2000, columns)) @ mixing
    points = points.astype(np.float32).astype(np.float64)
    queries = np.concatenate([points[:40], 32 * points[:10]])
    return {"points": points, "queries": queries, "means": points[:units]}


def ask(folder, case, periods):
    given = {name: rows.tolist() for name, rows in case.items()}
    given |= {"floor": FLOOR, "steps": STEPS, "periods": periods}
    (folder / "case.json").write_text(json.dumps(given))
    return json.loads(subprocess.check_output([PROGRAM, folder / "case.json"]))


@pytest.fixture(scope="module", params=SHAPES, ids=str)
def fitted(request, tmp_path_factory):
    columns, units = request.param
    case = make_case(columns, units)
    peer = GaussianMixture(
        units,
        reg_covar=FLOOR,
        max_iter=STEPS,
        tol=0,
        init_params="random_from_data",
        weights_init=np.full(units, 1 / units),
        means_init=case["means"],
        precisions_init=np.tile(np.eye(columns) / (1 + FLOOR), (units, 1, 1)),
    )
    with pytest.warns(UserWarning, match="converge"):
        peer.fit(case["points"])
    return case["queries"], peer, ask(tmp_path_factory.mktemp("case"), case, [0] * columns)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-6)


def test_batch_em_agrees_with_scikit_learn(fitted):
    queries, peer, ours = fitted
    floor = FLOOR * np.eye(queries.shape[1])
    close(ours["priors"], peer.weights_)
    close(ours["means"], peer.means_)
    close(np.reshape(ours["covariances"], peer.covariances_.shape) + floor, peer.covariances_)
    close(ours["log_densities"], peer.score_samples(queries))


def test_conditioning_agrees_with_the_closed_form(fitted):
    queries, peer, ours = fitted
    given = queries[:, :-1]
    logs, means, variances = [], [], []
    for prior, mean, covariance in zip(peer.weights_, peer.means_, peer.covariances_, strict=True):
        inner, cross = covariance[:-1, :-1], covariance[:-1, -1]
        slopes = np.linalg.solve(inner, cross)
        fit = multivariate_normal(mean[:-1], inner).logpdf(given) if given.size else 0
        logs.append(np.full(len(given), np.log(prior)) + fit)
        means.append(mean[-1] + (given - mean[:-1]) @ slopes)
        variances.append([covariance[-1, -1] - cross @ slopes])
    gates = softmax(logs, axis=0)
    expected = (gates * means).sum(0)
    spread = (gates * (variances + (means - expected) ** 2)).sum(0)
    close(ours["conditionals"], np.stack([expected, spread, logsumexp(logs, axis=0)], axis=1))


def test_the_density_graph_agrees_on_wrapped_and_far_points(tmp_path):
    case = make_case(3, 1)
    case["queries"][-1] = [1, 3e38, -3e38]
    ours = ask(tmp_path, case, [7, 0, 0])
    torch.testing.assert_close(*(torch.tensor(ours[f"{it}_scores"]) for it in ("graph", "density")))
