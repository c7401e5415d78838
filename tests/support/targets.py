"""One set of vectors for every export target, and a way to run each target on them."""

import ctypes
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

import inlier as package
from tests.support.ports import PORTS, opened
from tests.support.program import inlier

# Of each action's range. Targets sum float32 in other orders, and a network amplifies that.
TOLERANCE = 1e-4
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-O2"]


@dataclass
class Vectors:
    """Another controller acts in the first `handed` rows. A target answers each later row, and
    then observes the evaluator's action, since a free replay would add up its own rounding."""

    readings: np.ndarray
    handed: int
    actions: np.ndarray
    alarms: np.ndarray
    in_data: np.ndarray | None
    ranges: np.ndarray


def readings_for(nameplate, rng):
    """A slow walk that leaves the logged ranges at times. Each input then fails in each way."""
    low, high = (np.array([it[end] for it in nameplate["inputs"]]) for end in ("min", "max"))
    offsets = np.array([it["offset"] for it in nameplate["inputs"]])
    faults = [(1, np.nan), (1, 3e38), (8, np.inf), (8, -9999), (8, 0), (1, None), (40, "stuck")]
    failing = range(min(len(low), 3))
    steps = np.arange(100 + len(failing) * sum(length + 8 for length, _ in faults))[:, None]
    phases, periods = rng.uniform(-0.3, 0.3, len(low)), rng.uniform(250, 400, len(low))
    shares = 0.5 + 0.6 * np.sin(2 * np.pi * steps / periods + phases)
    rows = low + (high - low) * (shares + rng.normal(0, 0.002, shares.shape))
    at = 50
    for column in failing:
        for length, value in faults:
            wild = rows[at, column] + 0.9 * (high - low)[column]
            stand_in = {None: wild, "stuck": rows[at - 1, column]}.get(value, value)
            rows[at : at + length, column] = stand_in
            at += length + 8
    return (rows - offsets).astype(np.float32) + offsets


def vectors_for(folder, handed=3):
    """With the native evaluator's answers."""
    policy = package.load(folder, force=True).policy
    rng = np.random.default_rng(1)
    readings = readings_for(policy.nameplate, rng)
    low, high = (
        np.array([it[end] for it in policy.nameplate["actions"]]) for end in ("min", "max")
    )
    actions = rng.uniform(low, high, (len(readings), len(low)))
    alarms = np.zeros(len(readings), int)
    for step, row in enumerate(readings):
        if step < handed:
            policy.observe(row, actions[step])
        else:
            actions[step], alarms[step] = policy(row), policy.alarms[0]
    has_region = "valid" in policy.nameplate["inputs"][0] or (folder / "world.safetensors").exists()
    in_data = policy.in_data(readings) if has_region else None
    return Vectors(readings, handed, actions, alarms, in_data, high - low)


def assert_agrees(vectors, actions, alarms, in_data=None):
    acted = slice(vectors.handed, None)
    errors = np.abs(np.asarray(actions)[acted] - vectors.actions[acted]) / vectors.ranges
    assert errors.max() <= TOLERANCE
    np.testing.assert_array_equal(np.asarray(alarms)[acted], vectors.alarms[acted])
    if in_data is not None:
        np.testing.assert_array_equal(in_data, vectors.in_data)


def run_torchscript(folder, vectors, _scratch=None):
    policy = torch.jit.load(folder / "policy.pt")
    actions, alarms = [], []
    for row, applied in zip(torch.tensor(vectors.readings), vectors.actions, strict=True):
        before = policy.state
        actions.append(policy(row[None])[0].numpy())
        alarms.append(policy.alarms.item())
        policy.state = before
        policy.observe(row[None], torch.tensor(applied[None]))
    if vectors.in_data is None:
        return actions, alarms
    return actions, alarms, policy.in_data(torch.tensor(vectors.readings))


C_DRIVER = """
#include "policy.h"
#ifdef __cplusplus
extern "C"
#endif
void replay(int steps, const double *rows, double *actions, int *flags) {
  inlier_state state, tried;
  inlier_real seen[INLIER_OBSERVATIONS], applied[INLIER_ACTIONS], chosen[INLIER_ACTIONS];
  int step, i;
  inlier_reset(&state);
  for (step = 0; step < steps; ++step, actions += INLIER_ACTIONS, flags += 2) {
    for (i = 0; i < INLIER_OBSERVATIONS; ++i) seen[i] = (inlier_real)*rows++;
    for (i = 0; i < INLIER_ACTIONS; ++i) applied[i] = (inlier_real)actions[i];
    tried = state;
    flags[0] = inlier_step(&tried, seen, chosen);
#if INLIER_HAS_REGION
    flags[1] = inlier_in_data(seen);
#endif
    inlier_observe(&state, seen, applied);
    for (i = 0; i < INLIER_ACTIONS; ++i) actions[i] = chosen[i];
  }
}
"""


def run_c(folder, vectors, scratch, compiler=("cc", "-std=c99")):
    inlier("export", folder, "--c-header", scratch / "policy.h", "--force")
    (scratch / "driver.c").write_text(C_DRIVER)
    library = Path(tempfile.mkdtemp(dir=scratch)) / "driver.so"  # A path loads only once.
    command = [*compiler, *STRICT, "-shared", "-fPIC", "driver.c", "-lm", "-o", library]
    subprocess.run(command, cwd=scratch, check=True)
    rows, actions = np.ascontiguousarray(vectors.readings), vectors.actions.copy()
    flags = np.zeros((len(rows), 2), np.int32)
    ctypes.CDLL(library).replay(len(rows), rows.ctypes, actions.ctypes, flags.ctypes)
    return actions, flags[:, 0], None if vectors.in_data is None else flags[:, 1]


def run_cpp(folder, vectors, scratch):
    return run_c(folder, vectors, scratch, ("c++", "-x", "c++", "-std=c++11"))


def run_port(target, folder, vectors, scratch):
    port, answers = opened(target, folder, scratch)[0], []
    for row, applied in zip(vectors.readings, vectors.actions, strict=True):
        before = port.saved()
        answers.append(port.step(row))
        port.restore(before)
        port.step(row, applied)
    return zip(*answers, strict=True)


PIPE_DRIVER = """
#include <stdio.h>
static double rows[STEPS * INLIER_OBSERVATIONS], actions[STEPS * INLIER_ACTIONS];
static int flags[STEPS * 2];
int main(void) {
  if (!fread(rows, sizeof rows, 1, stdin) || !fread(actions, sizeof actions, 1, stdin)) return 1;
  replay(STEPS, rows, actions, flags);
  return !fwrite(actions, sizeof actions, 1, stdout) || !fwrite(flags, sizeof flags, 1, stdout);
}
"""
AARCH64 = ("aarch64-linux-gnu-gcc", "qemu-aarch64")


def run_aarch64(folder, vectors, scratch):
    """GNU C fuses multiplications and additions there, and so rounds otherwise."""
    inlier("export", folder, "--c-header", scratch / "policy.h", "--force")
    (scratch / "driver.c").write_text(C_DRIVER + PIPE_DRIVER)
    flags = ["-std=gnu99", *STRICT, "-static", f"-DSTEPS={len(vectors.readings)}"]
    subprocess.run([AARCH64[0], *flags, "driver.c", "-lm", "-o", "arm"], cwd=scratch, check=True)
    given = vectors.readings.tobytes() + vectors.actions.tobytes()
    answer = subprocess.check_output([AARCH64[1], scratch / "arm"], input=given)
    actions = np.frombuffer(answer[: vectors.actions.nbytes]).reshape(vectors.actions.shape)
    alarms, in_data = np.frombuffer(answer[vectors.actions.nbytes :], np.int32).reshape(-1, 2).T
    return actions, alarms, None if vectors.in_data is None else in_data


TARGETS = {"torchscript": run_torchscript, "c": run_c, "c++": run_cpp}
TARGETS |= {target: partial(run_port, target) for target in PORTS}
