"""Every export target beside the native evaluator, on shared vectors."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import torch

from tests.support.ports import PORTS, opened
from tests.support.program import TINY, inlier, process_config, refusal, run, write_config
from tests.support.targets import (
    AARCH64,
    STRICT,
    TARGETS,
    TOLERANCE,
    assert_agrees,
    run_aarch64,
    vectors_for,
)

FEW = {"agent": {"kind": "bc", "updates": 200}, "dynamics.members": 2, "dynamics.updates": 25}


@pytest.fixture(scope="module")
def deep_run(small_config, tmp_path_factory):
    """A deeper policy with history, and a region of two dimensions."""
    folder = tmp_path_factory.mktemp("deep")
    run(
        small_config,
        folder,
        TINY | {"density": {}, "dynamics.window": 6, "agent.hidden": [9, 40, 7]},
    )
    return folder


def wide_run(folder, density):
    config = process_config(folder, "four-tanks", 6)
    run(config, folder / "run", FEW | {"density": density, "dynamics.window": 2})
    return folder / "run"


@pytest.fixture(scope="module")
def mixture_run(tmp_path_factory):
    return wide_run(tmp_path_factory.mktemp("mixture"), {"kind": "gmm"})


@pytest.fixture(scope="module")
def kde_run(tmp_path_factory):
    return wide_run(tmp_path_factory.mktemp("kde"), {"kind": "kde"})


@pytest.fixture(scope="module")
def gmm_q_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gmm-q")
    config = {"env": {"kind": "doya-pendulum"}, "agent": {"kind": "gmm-q", "episodes": 15}}
    run(write_config(folder, config), folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def shifted_run(tmp_path_factory):
    """Values that float32 cannot tell apart, with units, a time and a disturbance."""
    folder, rng = tmp_path_factory.mktemp("shifted"), np.random.default_rng(1)
    valve, draw, level = rng.uniform(-1, 1, 2000), rng.uniform(-0.2, 0.2, 2000), [0.0]
    for opening, drawn in zip(valve[:-1], draw, strict=False):
        level.append(0.9 * level[-1] + 0.3 * (opening - drawn))
    columns = {"p": np.add(level, 1e9), "draw": draw, "valve": valve + 5e8}
    pd.DataFrame({"time": 2.5 * np.arange(2000)} | columns).to_csv(folder / "log.csv", index=False)
    data = {
        "files": ["log.csv"],
        "observations": [{"name": "p", "offset": 1e9, "unit": '°C "*/ ??/'}],
        "disturbances": [{"name": "draw", "valid": [-1, 1]}],
        "actions": [{"name": "valve", "offset": 5e8, "max_change": 0.5}],
    }
    config = write_config(folder, {"data": data, "reward": "-abs(p - 0.3)"})
    run(config, folder / "run", TINY | {"agent.updates": 2000})
    return folder / "run"


RUNS = ["paper", "board", "deep", "mixture", "kde", "gmm_q", "shifted", "house"]


@pytest.fixture(scope="module", params=RUNS)
def case(request):
    folder = request.getfixturevalue(f"{request.param}_run")
    return folder, vectors_for(folder)


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_agrees_with_the_evaluator(case, target, tmp_path):
    folder, vectors = case
    assert_agrees(vectors, *TARGETS[target](folder, vectors, tmp_path))


@pytest.mark.parametrize("target", PORTS)
def test_every_port_passes_a_plain_replay_of_the_vectors_shipped_with_it(case, target, tmp_path):
    folder, vectors = case
    port, file = opened(target, folder, tmp_path)
    shipped = pd.read_csv(f"{file}.vectors.csv", float_precision="round_trip")
    readings, manual, wanted = (
        shipped.filter(regex=f"^{it}_").to_numpy() for it in ("in", "manual", "out")
    )
    for step, row in enumerate(shipped[["case", "restart", "automatic", "alarms"]].itertuples()):
        if row.restart:
            port.restart()
        actions, alarms = port.step(readings[step], None if row.automatic else manual[step])
        # Ten times as much, since the policy sees its own rounding for up to four steps.
        assert (np.abs(actions - wanted[step]) <= 10 * TOLERANCE * vectors.ranges).all(), row
        assert alarms == row.alarms, row


@pytest.mark.skipif(not all(map(shutil.which, AARCH64)), reason=f"needs {' and '.join(AARCH64)}")
@pytest.mark.parametrize("name", ["board", "shifted", "gmm_q"])
def test_the_c_header_agrees_on_aarch64(name, request, tmp_path):
    folder = request.getfixturevalue(f"{name}_run")
    vectors = vectors_for(folder)
    assert_agrees(vectors, *run_aarch64(folder, vectors, tmp_path))


def test_the_vectors_raise_every_alarm_that_a_reading_can(board_run):
    alarms = vectors_for(board_run).alarms
    assert np.bitwise_or.reduce(alarms) == 63
    assert 0.1 < (alarms & 8 == 0).mean() < 0.9


def test_act_takes_and_gives_the_logs_own_units(shifted_run):
    vectors = vectors_for(shifted_run, handed=0)
    lines = "".join(f"{p!r},{draw!r}\n" for p, draw in vectors.readings.tolist())
    printed = inlier("act", shifted_run, "--force", input=lines).stdout
    answers = np.loadtxt(printed.splitlines(), delimiter=",")
    np.testing.assert_array_equal(answers[:, :1], vectors.actions)
    assert np.abs(answers[:, 0] - 5e8).max() <= 1
    policy = torch.jit.load(shifted_run / "policy.pt")
    below, above = policy(torch.tensor([[1e9 - 0.5, 0], [1e9 + 0.9, 0]], dtype=torch.float64))
    assert below - above > 2 * TOLERANCE


def compiled(folder, source, *flags):
    (folder / "main.c").write_text(source)
    command = ["cc", "-std=c99", *flags, "main.c", "-lm", "-o", "main"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_each_export_carries_its_nameplate(shifted_run, tmp_path):
    summary = json.loads((shifted_run / "summary.json").read_text())
    plate = summary["controller"]
    assert plate == json.loads(torch.jit.load(shifted_run / "policy.pt").nameplate)
    assert (plate["interval"], plate["verdict"]) == (2.5, summary["verdict"]["status"])
    assert plate["inputs"][1]["valid"] == [-1, 1]
    assert abs(plate["actions"][0]["safe"] - 5e8 - 0.1) < 0.1  # What holds the level at 0.3.
    inlier("export", shifted_run, "--c-header", tmp_path / "policy.h", "--force")
    source = """#include <stdio.h>
    #include "policy.h"
    int main(void) {
      const char *units[] = INLIER_OBSERVATION_UNITS;
      const double offsets[] = INLIER_ACTION_OFFSETS, most[] = INLIER_ACTION_MAX;
      printf("%s|%s|%s|%g|%.0f|%.0f", INLIER_FINGERPRINT, INLIER_VERDICT, units[0],
             INLIER_INTERVAL, offsets[0], most[0]);
      return 0;
    }
    """
    assert compiled(tmp_path, source, *STRICT).stderr == ""
    assert subprocess.check_output([tmp_path / "main"], text=True).split("|") == [
        plate["fingerprint"],
        plate["verdict"],
        '°C "*/ ??/',
        "2.5",
        "500000000",
        "500000001",
    ]


@pytest.mark.parametrize("flag", ["-Ofast", "-ffast-math", "-ffinite-math-only"])
def test_a_flag_that_would_remove_the_tests_for_failed_readings_is_an_error(
    flag, gmm_q_run, tmp_path
):
    inlier("export", gmm_q_run, "--c-header", tmp_path / "policy.h")
    result = compiled(tmp_path, '#include "policy.h"\nint main(void) { return 0; }\n', flag)
    assert result.returncode != 0
    assert "failed readings" in result.stderr


def test_two_headers_live_together_under_two_names_and_clash_under_one(
    gmm_q_run, board_run, tmp_path
):
    both = '#include "a.h"\n#include "b.h"\n#include "a.h"\n'
    inlier("export", gmm_q_run, "--c-header", tmp_path / "a.h")
    inlier("export", board_run, "--c-header", tmp_path / "b.h")
    assert compiled(tmp_path, both + "int main(void) { return 0; }\n").returncode != 0
    inlier("export", board_run, "--c-header", tmp_path / "b.h", "--name", "board", "--force")
    main = """int main(void) {
      board_state state;
      float seen[BOARD_OBSERVATIONS] = {47, 40, 48}, action[BOARD_ACTIONS];
      board_reset(&state);
      return board_step(&state, seen, action) + INLIER_OBSERVATIONS;
    }
    """
    assert compiled(tmp_path, both + main, *STRICT).stderr == ""
    assert subprocess.run([tmp_path / "main"]).returncode == 2
    assert "--name" in refusal("export", board_run, "--c-header", tmp_path / "c.h", "--name", "a b")
