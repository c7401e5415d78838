"""The C header, compiled strictly, beside policy.pt."""

import ctypes
import subprocess

import numpy as np
import pytest
import torch

from tests.support.program import ROOT, TINY, inlier, refusal, run

DRIVER = """
#include "policy.h"
void replay(int steps, int observed, const float *observations, float *actions, int *flags) {
  inlier_state state;
  int step;
  inlier_reset(&state);
  for (step = 0; step < steps; ++step, observations += INLIER_OBSERVATIONS, flags += 2) {
    float *action = actions + step * INLIER_ACTIONS;
    flags[0] = inlier_in_data(observations);
    if (step < observed) {
      inlier_observe(&state, observations, action);
      flags[1] = inlier_status(observations);
    } else {
      flags[1] = inlier_step(&state, observations, action);
    }
  }
}
"""


def assert_acts_as_the_torchscript_does(folder, scratch, rows, handed=(), tolerance=1e-4):
    """`handed` holds another controller's actions, for the first rows."""
    inlier("export", folder, "--c-header", scratch / "policy.h")
    (scratch / "driver.c").write_text(DRIVER)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "driver.c", "-lm", "-o", "driver.so"], cwd=scratch, check=True)

    rows = rows.astype(np.float32)
    rows[[0, 10, 11, 30], 0] = [np.nan, np.inf, np.nan, 3e38]
    policy = torch.jit.load(folder / "policy.pt")
    inputs, handed = torch.tensor(rows), np.array(handed, np.float32)
    for row, action in zip(inputs, handed, strict=False):
        policy.observe(row[None], torch.tensor(action[None]))
    wanted = np.array([*handed, *(policy(row[None])[0].numpy() for row in inputs[len(handed) :])])
    actions, flags = wanted.copy(), np.zeros((len(rows), 2), np.int32)
    actions[len(handed) :] = np.nan
    ctypes.CDLL(scratch / "driver.so").replay(
        len(rows), len(handed), rows.ctypes, actions.ctypes, flags.ctypes
    )
    np.testing.assert_allclose(actions, wanted, atol=tolerance)
    np.testing.assert_array_equal(flags.T, [policy.in_data(inputs), policy.status(inputs)])
    assert 0.05 < flags[:, 0].mean() < 0.99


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


def test_setpoints_the_trim_bounded_moves_a_hand_over_and_the_fallback(board_run, tmp_path):
    rows = np.random.default_rng(1).normal([48, 40, 48], [0.3, 0.3, 0], (300, 3))
    rows[100:104, 2] = [70, 10, np.nan, np.inf]
    rows[200:205, 1] = 90
    assert hasattr(torch.jit.load(board_run / "policy.pt"), "trim")
    assert_acts_as_the_torchscript_does(board_run, tmp_path, rows, [[80, 5], [85, 9]], 0.02)


def test_a_mixture_policy_is_refused(tmp_path):
    assert "network policy" in refusal(
        "export", ROOT / "models/pendulum/gmm-q", "--c-header", tmp_path / "policy.h"
    )
