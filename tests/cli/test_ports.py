"""What is particular to ONNX, Structured Text and the FMUs. test_targets.py has their answers."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import zipfile

import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

import inlier as package
from tests.support.ports import Fmu, FmuPort, onnx_session, opened
from tests.support.program import (
    ROOT,
    TINY,
    inlier,
    pendulum_config,
    process_config,
    refusal,
    run,
    write_config,
)
from tests.support.structured_text import FunctionBlock
from tests.support.targets import STRICT, TARGETS, TOLERANCE, assert_agrees, vectors_for

SHIPPED = ROOT / "models/pendulum/sac"
HOSTILE = "*) END_VAR (* '$ <&\"> ${x} 温"
ODD_NAMES = ["IF", "if", "__END_VAR__of_the_second__pump_", "alarms", "automatic"]
OPTIONS = ["--c-header", "--onnx", "--structured-text", "--fmu", "--model-fmu"]


@pytest.fixture(scope="module")
def odd_run(tmp_path_factory):
    """Names that are reserved, differ only in case or are too long; offsets, and a time."""
    folder, rng = tmp_path_factory.mktemp("odd"), np.random.default_rng(1)
    rows = rng.uniform(-1, 1, (1500, 5))
    for step in range(1, len(rows)):
        rows[step, :2] = (
            0.8 * rows[step - 1, :2] + 0.3 * rows[step - 1, 3:] + 0.1 * rows[step - 1, 2]
        )
    log = pd.DataFrame(rows + np.array([0, 1e9, 0, 0, -5e8]), columns=ODD_NAMES)
    log.assign(time=0.1 * np.arange(len(rows))).to_csv(folder / "log.csv", index=False)
    data = {
        "files": ["log.csv"],
        "time": "time",
        "observations": [{"name": "IF", "unit": HOSTILE}, {"name": "if", "offset": 1e9}],
        "disturbances": [ODD_NAMES[2]],
        "actions": ["alarms", {"name": "automatic", "offset": -5e8}],
    }
    config = write_config(folder, {"data": data, "reward": "-abs(IF)"})
    run(config, folder / "run", TINY | {"density": {"on": ["IF"]}, "dynamics.window": 2})
    return folder / "run"


def model_fmu(folder, scratch):
    inlier("export", folder, "--model-fmu", scratch / "model.fmu", "--force")
    return scratch / "model.fmu"


@pytest.fixture(scope="module")
def board_model(board_run, tmp_path_factory):
    return model_fmu(board_run, tmp_path_factory.mktemp("board_model"))


def nameplate(folder):
    return json.loads((folder / "summary.json").read_text())["controller"]


def test_every_run_writes_an_onnx_model_that_the_checker_passes(board_run, tmp_path):
    _, file = opened("onnx", board_run, tmp_path)
    assert file.read_bytes() == (board_run / "policy.onnx").read_bytes()
    for name in (file, file.with_suffix(".observe.onnx")):
        onnx.checker.check_model(name, full_check=True)
        metadata = {it.key: it.value for it in onnx.load(name).metadata_props}
        assert json.loads(metadata["nameplate"]) == nameplate(board_run)
    graph = onnx.load(file).graph
    assert [it.name for it in graph.input] == ["observation", "state"]
    assert [it.name for it in graph.output] == ["action", "alarms", "next_state"]


def test_each_row_of_an_onnx_batch_is_a_plant_of_its_own(board_run):
    session = onnx_session(board_run / "policy.onnx")
    rows = vectors_for(board_run).readings[40:80].astype(np.float32).reshape(5, 8, -1)
    state = np.zeros((8, session.get_inputs()[1].shape[1]), np.float32)
    for batch in rows:
        together = session.run(None, {"observation": batch, "state": state})
        for lane in range(8):
            alone = session.run(None, {"observation": batch[[lane]], "state": state[[lane]]})
            for one, many in zip(alone, together, strict=True):
                np.testing.assert_allclose(one[0], many[lane], atol=100 * TOLERANCE)
        state = together[2]


@pytest.mark.parametrize("name", ["paper", "board"])
def test_a_default_block_states_its_memory_and_fits_in_64_kb(name, request, tmp_path):
    port, file = opened("structured-text", request.getfixturevalue(f"{name}_run"), tmp_path)
    stated = int(re.search(r"take (\d+) bytes", file.read_text())[1])
    variables = sum(ctypes.sizeof(kind) for _, kind in port.block.values._fields_)
    assert stated == variables + 256 * len(port.block.parsed.strings) <= 64_000


def test_the_block_starts_in_manual_and_takes_over_without_a_bump(board_run, tmp_path):
    inlier("export", board_run, "--structured-text", tmp_path / "a.st", "--name", "IF_")
    block = FunctionBlock(tmp_path / "a.st")
    assert block.parsed.name == "IF_controller"
    assert block.parsed.strings["fingerprint"] == nameplate(board_run)["fingerprint"]
    now = block(in_t1=48, in_t2=40, in_goal=48, manual_q1=31, manual_q2=47)
    assert (now.out_q1, now.out_q2, now.controlling, now.unsupported) == (31, 47, False, False)
    assert block(manual_q1=np.nan).out_q1 == 31
    now = block(automatic=True)
    assert (now.controlling, now.alarms) == (True, 0)
    assert [now.out_q1, now.out_q2] == pytest.approx([31, 47], abs=0.01)
    now = block(ok_t2=False)
    raised = {name for name in block.names("alarm_") + block.names("failed_") if getattr(now, name)}
    assert raised - {"alarm_code"} == {"alarm_missing", "alarm_fallback", "failed_t2"}
    assert block(automatic=False, manual_q1=5).out_q1 == 5


def test_the_block_stays_in_manual_where_nan_does_not_behave(tmp_path):
    inlier("export", SHIPPED, "--structured-text", tmp_path / "a.st")
    block = FunctionBlock(tmp_path / "a.st", ["-ffinite-math-only", "-O1"])
    now = block(automatic=True, manual_torque=0.25)
    assert (now.unsupported, now.controlling, now.out_torque) == (True, False, 0.25)


@pytest.mark.parametrize("target", ["structured-text", "fmu"])
def test_odd_names_change_no_answer(target, odd_run, tmp_path):
    vectors = vectors_for(odd_run)
    assert_agrees(vectors, *TARGETS[target](odd_run, vectors, tmp_path))


def test_users_text_stays_text(odd_run, tmp_path):
    block, file = opened("structured-text", odd_run, tmp_path)
    assert block.names["in"] == ["in_if", "in_if_2", "in_end_var_of_the_second"]
    assert block.block.values.step_seconds == pytest.approx(0.1)
    assert list(pd.read_csv(f"{file}.vectors.csv"))[3:6] == [f"in_{it}" for it in ODD_NAMES[:3]]
    fmu, file = opened("fmu", odd_run, tmp_path)
    assert validate_fmu(str(file)) == []
    assert list(fmu.variables)[:5] == ODD_NAMES
    assert list(fmu.variables)[-3:] == ["automatic_2", "alarms_2", "interval"]
    assert (fmu.variables["IF"].unit, fmu["interval"]) == (HOSTILE, pytest.approx(0.1))
    assert json.loads(zipfile.ZipFile(file).read("resources/nameplate.json")) == nameplate(odd_run)


def assert_forecasts_as_dynamics_pt(folder, file, offsets=0):
    assert validate_fmu(str(file)) == []
    fmu, model = Fmu(file), torch.jit.load(folder / "dynamics.pt")
    shipped = pd.read_csv(f"{file}.vectors.csv", float_precision="round_trip")
    inputs, outputs = (shipped.filter(regex=f"^{it}_").to_numpy() for it in ("in", "out"))
    n, m = outputs.shape[1], len(package.load(folder, force=True).policy.nameplate["actions"])
    rows = []
    for given, wanted in zip(inputs, outputs, strict=True):
        row = np.array([*(fmu[name] for name in fmu.reals("output")), *given]) - offsets
        rows = [*(rows or [row] * model.window)[1:], row]
        window = torch.tensor(np.array([rows]), dtype=torch.float32)
        forecast = model(window[..., :n], window[..., n:].roll(m, -1))[0].numpy()
        fmu.set(dict(zip(fmu.reals("input"), given, strict=True)))
        fmu.advance()
        answer = np.array([fmu[name] for name in fmu.reals("output")])
        # A few roundings of float32 at values near 50, and then their sum over a free run.
        np.testing.assert_allclose(
            answer - np.broadcast_to(offsets, len(row))[:n], forecast, atol=3e-5
        )
        np.testing.assert_allclose(answer, wanted, rtol=0, atol=1e-3)
    assert np.ptp(outputs, axis=0).max() > 0.05


def test_the_models_fmu_forecasts_as_dynamics_pt_does(board_run, board_model, odd_run, tmp_path):
    assert_forecasts_as_dynamics_pt(board_run, board_model)
    assert_forecasts_as_dynamics_pt(SHIPPED, model_fmu(SHIPPED, tmp_path / "angle"))
    offsets = np.array([0, 1e9, 0, 0, -5e8])
    assert_forecasts_as_dynamics_pt(odd_run, model_fmu(odd_run, tmp_path / "odd"), offsets)


@pytest.mark.parametrize("config", ["pendulum", "two-heaters"])
def test_so_does_that_of_a_narx_model(config, tmp_path):
    file = (
        pendulum_config(tmp_path, 20)
        if config == "pendulum"
        else process_config(tmp_path, config, 6)
    )
    settings = {"agent": {"kind": "bc", "updates": 50}, "dynamics": {"kind": "narx", "members": 2}}
    run(file, tmp_path / "run", settings)
    assert_forecasts_as_dynamics_pt(tmp_path / "run", model_fmu(tmp_path / "run", tmp_path))


def closed_loop(controller, plant, steps, parts=1):
    path = []
    for _ in range(steps * parts):
        controller.set({name: plant[name] for name in ("T1", "T2")})
        controller.advance(1 / parts)
        plant.set({name: controller[name] for name in ("Q1", "Q2")})
        plant.advance(1 / parts)
        path.append([plant["T1"], plant["T2"]])
    return np.array(path[parts - 1 :: parts])


def test_the_two_fmus_reach_a_set_point_in_closed_loop_at_any_step_size(
    board_run, board_model, tmp_path
):
    _, file = opened("fmu", board_run, tmp_path)
    assert validate_fmu(str(file)) == []
    paths = []
    for parts in (1, 3):
        plant = Fmu(board_model, **{"T1.start": 46, "T2.start": 41})
        paths.append(closed_loop(FmuPort(file, goal=50), plant, 150, parts))
        assert plant["in_data"]
    np.testing.assert_array_equal(*paths)
    assert paths[0][-1] == pytest.approx([50, 40], abs=0.3)


def test_the_models_fmu_says_when_it_guesses_and_refuses_what_it_cannot_use(board_model):
    plant = Fmu(board_model, **{"T1.start": 90})
    assert (plant["T1"], plant["in_data"]) == (90, False)
    for name in ("T1", "T1.start"):
        with pytest.raises(FMICallException):
            plant.set({name: 1})
    plant.set({"Q1": np.nan})
    with pytest.raises(FMICallException):
        plant.advance()
    with pytest.raises(FMICallException):
        Fmu(board_model, interval=0)


def test_an_fmus_sources_compile_strictly(board_run, board_model, tmp_path):
    for file in (opened("fmu", board_run, tmp_path)[1], board_model):
        zipfile.ZipFile(file).extractall(tmp_path / file.stem)
        source = tmp_path / file.stem / "sources/fmu.c"
        subprocess.run(["cc", "-std=c99", *STRICT, "-fsyntax-only", source], check=True)


def test_the_shipped_vectors_hold_a_hand_over_and_every_alarm_that_a_reading_can_raise(
    board_run, tmp_path
):
    port, file = opened("onnx", board_run, tmp_path)
    shipped = pd.read_csv(f"{file}.vectors.csv")
    assert np.bitwise_or.reduce(shipped.alarms[shipped.automatic == 1]) == 63
    assert ((shipped.automatic.diff() == 1) & (shipped.restart == 0) & (shipped.alarms == 0)).any()
    port.step(shipped.filter(regex="^in_").to_numpy()[0])
    states = shipped.filter(regex="^next_state_").to_numpy()
    np.testing.assert_allclose(port.state[0], states[0], atol=100 * TOLERANCE)


def test_several_targets_are_written_together_or_not_at_all(tmp_path):
    def given(*options):
        return [word for it in options for word in (it, tmp_path / it.strip("-"))]

    assert "--onnx" in refusal("export", SHIPPED)
    assert "two files" in refusal(
        "export", SHIPPED, *given("--onnx"), "--c-header", tmp_path / "onnx"
    )
    assert "plain file" in refusal("export", SHIPPED, *given("--c-header"), "--onnx", tmp_path)
    for compiler, message in [("no-such-cc", "needs a C compiler"), ("false", "could not build")]:
        environment = os.environ | {"CC": compiler}
        assert message in refusal("export", SHIPPED, *given("--onnx", "--fmu"), env=environment)
    assert not any(tmp_path.iterdir())

    mine = tmp_path / "structured-text.vectors.csv"
    mine.write_text("mine")
    assert "--force" in refusal("export", SHIPPED, *given(*OPTIONS[:3]))
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")
    printed = inlier("export", SHIPPED, *given(*OPTIONS[:4]), "--force").stdout
    assert len(printed.splitlines()) == len(list(tmp_path.iterdir())) == 9
    assert inlier("export", SHIPPED, *given(*OPTIONS[:4])).stdout == printed  # The same bytes.


def test_a_world_model_that_cannot_be_printed_is_refused_by_name(tmp_path):
    shutil.copytree(SHIPPED, tmp_path / "run")
    command = ["export", tmp_path / "run", "--onnx", tmp_path / "a", "--model-fmu", tmp_path / "b"]
    shutil.copy(SHIPPED / "policy.safetensors", tmp_path / "run/dynamics.safetensors")
    assert "kinds lstm and narx" in refusal(*command)
    (tmp_path / "run/dynamics.safetensors").unlink()
    assert "has no dynamics.safetensors" in refusal(*command)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize("option", OPTIONS)
def test_no_target_takes_a_do_not_deploy_run_unasked(option, tmp_path):
    shutil.copytree(ROOT / "tests/frozen/format-1/run", tmp_path / "run")
    (tmp_path / "run/summary.json").write_text('{"verdict": {"status": "do-not-deploy"}}')
    assert "do-not-deploy" in refusal("export", tmp_path / "run", option, tmp_path / "out")
    assert not (tmp_path / "out").exists()
