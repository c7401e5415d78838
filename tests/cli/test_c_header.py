"""The C header, compiled strictly, beside policy.pt."""

import ctypes
import subprocess

import numpy as np
import pytest
import torch

from tests.support.program import ROOT, TINY, inlier, refusal, run

DRIVER = """
#include "policy.h"
void replay(int steps, const float *observations, float *actions, int *covered) {
  inlier_state state;
  int step;
  inlier_reset(&state);
  for (step = 0; step < steps; ++step) {
    inlier_step(&state, observations + step * INLIER_OBSERVATIONS, actions + step * INLIER_ACTIONS);
    covered[step] = inlier_in_data(observations + step * INLIER_OBSERVATIONS);
  }
}
"""


def assert_acts_as_the_torchscript_does(folder, scratch, rows):
    inlier("export", folder, "--c-header", scratch / "policy.h")
    (scratch / "driver.c").write_text(DRIVER)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "driver.c", "-lm", "-o", "driver.so"], cwd=scratch, check=True)

    rows = rows.astype(np.float32)
    rows[[0, 10, 11, 30], 0] = [np.nan, np.inf, np.nan, 3e38]
    policy = torch.jit.load(folder / "policy.pt")
    wanted = np.array([policy(torch.tensor(row[None]))[0].numpy() for row in rows])
    actions, covered = np.zeros_like(wanted), np.zeros(len(rows), np.int32)
    ctypes.CDLL(scratch / "driver.so").replay(
        len(rows), rows.ctypes, actions.ctypes, covered.ctypes
    )
    np.testing.assert_allclose(actions, wanted, atol=1e-4)
    np.testing.assert_array_equal(covered, policy.in_data(torch.tensor(rows)))
    assert 0.05 < covered.mean() < 0.99


def pendulum_states():
    return np.random.default_rng(1).uniform(-9, 9, (500, 2))


def test_a_policy_without_history(paper_run, tmp_path):
    assert_acts_as_the_torchscript_does(paper_run, tmp_path, pendulum_states())


@pytest.mark.parametrize("density", ["kde", "gmm"])
def test_a_deeper_policy_with_history_and_a_region_in_two_dimensions(
    density, small_config, tmp_path
):
    settings = {"density": {"kind": density}, "dynamics.window": 6, "agent.hidden": [9, 40, 7]}
    run(small_config, tmp_path / "run", TINY | settings)
    assert_acts_as_the_torchscript_does(tmp_path / "run", tmp_path, pendulum_states())


def test_a_mixture_policy_is_refused(tmp_path):
    assert "network policy" in refusal(
        "export", ROOT / "models/pendulum/gmm-q", "--c-header", tmp_path / "policy.h"
    )
