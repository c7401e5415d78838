"""Models of the user's own, as world models."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import Tensor, nn

from tests.support.program import ROOT, as_options, inlier, refusal, run, write_config


class Adder(nn.Module):
    """x' = x + a"""

    def __init__(self):
        super().__init__()
        self.gain = nn.Linear(1, 1, bias=False)
        nn.init.ones_(self.gain.weight)

    def step(self, observations: Tensor, actions: Tensor) -> Tensor:
        return observations[:, -1] + self.gain(actions[:, -1])

    def forward(self, observations: Tensor, actions: Tensor):
        return self.step(observations, actions)


class Paired(Adder):
    def forward(self, observations: Tensor, actions: Tensor):
        return self.step(observations, actions), actions


class Named(Adder):
    def forward(self, observations: Tensor, actions: Tensor):
        return {"next": self.step(observations, actions)}


class TooWide(Adder):
    def forward(self, observations: Tensor, actions: Tensor):
        return self.step(observations, actions).repeat(1, 2)


class Rounded(Adder):
    def forward(self, observations: Tensor, actions: Tensor):
        return self.step(observations, actions).long()


class Infinite(Adder):
    def forward(self, observations: Tensor, actions: Tensor):
        return self.step(observations, actions) / 0


class Dropping(Adder):
    def forward(self, observations: Tensor, actions: Tensor):
        wide = self.step(observations, actions).repeat(1, 64)
        return nn.functional.dropout(wide, 0.5, self.training).mean(1, keepdim=True)


class OnAGpu(Adder):
    def forward(self, observations: Tensor, actions: Tensor):
        return self.step(observations.to("cuda:0"), actions)


def traced(module):
    return torch.jit.trace(module, (torch.ones(3, 2, 1), torch.ones(3, 2, 1)), check_trace=False)


@pytest.fixture
def config(tmp_path):
    actions = np.random.default_rng(1).uniform(-1, 1, 2000)
    np.savetxt(
        tmp_path / "log.csv",
        np.c_[actions.cumsum() - actions, actions],
        delimiter=",",
        header="x,a",
    )
    return write_config(
        tmp_path,
        {
            "data": {"files": "log.csv", "observations": ["x"], "actions": ["a"]},
            "reward": "-abs(x)",
            "dynamics": {"kind": "torchscript", "file": "model.pt", "window": 2},
        },
    )


GOOD = {
    "scripted": lambda: torch.jit.script(Adder()),
    "traced": lambda: traced(Adder()),
    "tuple": lambda: torch.jit.script(Paired()),
    "float64": lambda: torch.jit.script(Adder().double()),
}


@pytest.mark.parametrize("form", GOOD)
def test_each_documented_form_forecasts_exactly(form, config):
    GOOD[form]().save(config.parent / "model.pt")
    summary = run(config, config.parent / "run", command="fit")
    assert summary["forecast_rmse"]["world model"]["20"]["x"] < 1e-4


BAD = {
    "returned the type Dict": lambda: torch.jit.script(Named()),
    "returned the shape [7, 2]": lambda: torch.jit.script(TooWide()),
    "returned the type Long": lambda: torch.jit.script(Rounded()),
    "not finite": lambda: torch.jit.script(Infinite()),
    "eval()": lambda: traced(Dropping()).eval(),
    "wrong signature": lambda: torch.jit.script(nn.Linear(1, 1)),
    "forward failed": lambda: torch.jit.script(OnAGpu()),
}


@pytest.mark.parametrize("cause", BAD)
def test_each_fault_is_named(cause, config):
    BAD[cause]().save(config.parent / "model.pt")
    assert cause in refusal("check", config)


def test_a_plain_torch_file_and_a_missing_window_are_named(config):
    torch.save(Adder().state_dict(), config.parent / "model.pt")
    assert "not with torch.save" in refusal("check", config)
    torch.jit.script(Adder()).save(config.parent / "model.pt")
    assert "Set dynamics.window" in refusal("check", config, *as_options({"dynamics.window": None}))


def test_a_torch_export_file_is_named_and_its_remedy_works(config):
    example = (torch.ones(3, 2, 1), torch.ones(3, 2, 1))
    any_batch = [{0: torch.export.Dim.AUTO}] * 2
    with (config.parent / "model.pt").open("wb") as file:
        torch.export.save(torch.export.export(Adder(), example, dynamic_shapes=any_batch), file)
    assert "saved by torch.export" in refusal("check", config)
    with (config.parent / "model.pt").open("rb") as file:
        module = torch.export.load(file).module()
    torch.jit.trace(module, example).save(config.parent / "model.pt")
    inlier("check", config, status=(0, 3))


def test_our_own_export_forecasts_as_the_ensemble_did(small_config, small_run, tmp_path):
    own = {"dynamics": {"kind": "torchscript", "file": str(small_run / "dynamics.pt")}}
    loaded = run(small_config, tmp_path / "loaded", own, command="fit")
    settings = {"dynamics.members": 2, "dynamics.updates": 200, "dynamics.window": 6}
    fitted = run(small_config, tmp_path / "fitted", settings, command="fit")
    errors = [
        summary["forecast_rmse"]["world model"]["20"]["omega"] for summary in (loaded, fitted)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.05, abs=1e-5)


def test_the_example_trains_a_model_that_a_policy_learns_in(paper_config, tmp_path):
    log = paper_config.parent / "logs/pendulum.csv"
    subprocess.run(
        [sys.executable, ROOT / "examples/train_dynamics.py", log, tmp_path / "model.pt"],
        check=True,
    )
    settings = {
        "dynamics": {"kind": "torchscript", "file": str(tmp_path / "model.pt")},
        "agent.updates": 15_000,
    }
    summary = run(paper_config, tmp_path / "run", settings)
    assert summary["forecast_rmse"]["world model"]["20"]["theta"] < 0.05
    assert summary["score"]["gain"]["low"] > 500
    assert summary["verdict"]["status"] != "ok"
    assert any("same world model" in reason for reason in summary["verdict"]["reasons"])
