"""Past a limit of docs/reference/limits.md the program exits with 2, in little time and memory.

The limits on rows, lines and arrays are tested beside the reader, in tests/data."""

import json
import resource

import numpy as np
import pytest

from tests.support.program import as_options, inlier, refusal, write_config


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


TEXTS = {
    "limit of 4 MiB": lambda: " " * 5_000_000,
    "limit of 64 levels": lambda: "[" * 100_000,
    "limit of 4096 keys": lambda: json.dumps(dict.fromkeys(range(100_000), 0)),
    "limit of 200000 values": lambda: json.dumps([{}] * 1_000_000),
}


@pytest.mark.parametrize("limit", TEXTS)
def test_a_config_past_a_limit(limit, tmp_path):
    (tmp_path / "config.json").write_text(TEXTS[limit]())
    assert limit in refusal("check", tmp_path / "config.json", preexec_fn=cap)


def names(count):
    return [f"x{i}" for i in range(count)]


SETTINGS = {
    "path": ({".".join("a" * 50_000): 1}, "limit of 64 levels"),
    "expression": ({"reward": "+".join(["theta"] * 2000)}, "limit of 10000"),
    "states": ({"data.observations": names(2049)}, "limit of 2048"),
    "actions": ({"data.actions": names(257)}, "limit of 256"),
    "layers": ({"agent.hidden": [8] * 9}, "from 1 to 8"),
    "width": ({"agent.hidden": [4097]}, "limit of 4096"),
    "batch": ({"agent.batch": 16_385}, "limit of 16384"),
    "replay": ({"agent.replay": 1e9}, "limit of 100000000"),
    "units": ({"dynamics.units": 1025}, "limit of 1024"),
    "window": ({"dynamics.window": 1025}, "limit of 1024"),
    "members": ({"dynamics.members": 65}, "limit of 64"),
    "components": ({"density.kind": "gmm", "density.units": 4097}, "limit of 4096"),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_past_a_limit(name, small_config, tmp_path):
    settings, limit = SETTINGS[name]
    command = ["run", small_config, "--out", tmp_path / "run", *as_options(settings)]
    assert limit in refusal(*command, preexec_fn=cap)
    assert not (tmp_path / "run").exists()


def test_a_model_past_the_limit_is_refused_unread(small_config, tmp_path):
    with (tmp_path / "model.pt").open("wb") as sparse:
        sparse.truncate((4 << 30) + 1)
    settings = {"dynamics": {"kind": "torchscript", "file": str(tmp_path / "model.pt")}}
    assert "limit of 4 GiB" in refusal("check", small_config, *as_options(settings), preexec_fn=cap)


def test_a_log_of_too_many_columns(tmp_path):
    (tmp_path / "log.csv").write_text(",".join(names(20_001)) + ("\n" + "1," * 20_000 + "1") * 9)
    data = {"files": "log.csv", "observations": "x0", "actions": "x1"}
    config = write_config(tmp_path, {"data": data, "reward": "x0"})
    assert "limit of 20000" in refusal("check", config, preexec_fn=cap)


def test_three_hundred_observations_need_no_setting(tmp_path):
    values = np.random.default_rng(1).normal(size=(2000, 301))
    np.savetxt(tmp_path / "log.csv", values, "%.4f", ",", header=",".join(names(301)), comments="")
    data = {"files": "log.csv", "observations": names(300), "actions": "x300"}
    config = write_config(tmp_path, {"data": data, "reward": "x0"})
    summary = json.loads(inlier("check", config, "--json", status=(0, 3)).stdout)
    assert summary["data"]["rows"] == 2000


def test_a_config_at_its_limits_is_read(small_config, tmp_path):
    settings = {
        "reward": "(" * 4997 + "-theta" + ")" * 4997,
        "data.files": [str(small_config.parent / "logs/pendulum.csv")],
        "agent.hidden": [4096] * 8,
    }
    (tmp_path / "config.json").write_text(small_config.read_text().ljust(4 << 20))
    inlier("check", tmp_path / "config.json", *as_options(settings), preexec_fn=cap)
