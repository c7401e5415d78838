import os
import re
import subprocess

import pytest

from tests.support.equipment import configured
from tests.support.program import BIN, ROOT, TINY, heater_config, pendulum_config, run


@pytest.fixture(scope="session")
def paper_config(tmp_path_factory):
    return pendulum_config(tmp_path_factory.mktemp("paper"))


@pytest.fixture(scope="session")
def paper_run(paper_config):
    """The example config, run with every default."""
    run(paper_config, paper_config.parent / "run")
    return paper_config.parent / "run"


@pytest.fixture(scope="session")
def small_config(tmp_path_factory):
    return pendulum_config(tmp_path_factory.mktemp("small"), episodes=60)


@pytest.fixture(scope="session")
def small_run(small_config):
    """Barely trained, and with a window of history. Copy it before changing it."""
    run(small_config, small_config.parent / "run", {**TINY, "dynamics.window": 6})
    return small_config.parent / "run"


@pytest.fixture(scope="session")
def heater_run(tmp_path_factory):
    """From the real heater's logs, with every default."""
    folder = tmp_path_factory.mktemp("heater")
    run(heater_config(folder), folder / "run")
    return folder / "run"


@pytest.fixture(scope="session")
def house_run(tmp_path_factory):
    """Barely trained, with every rule on commands, a forecast and a scheduled limit."""
    folder = tmp_path_factory.mktemp("house")
    compressor = {"name": "u", "min_on": 4, "min_off": 3, "max_change": 40}
    settings = {
        "data.disturbances": ["To", "occupied", {"name": "price", "ahead": 7}],
        "data.actions": [compressor],
        "limits": {"Ti": {"min": "17 + 2.5*occupied"}},
        "reward": "-price*u/100 - 0.05*(u > 0 && last_u == 0)",
        "dynamics.kind": "lstm",
        "dynamics.window": 2,
        "agent.hidden": [16],
        "agent.warmup": 2000,
    }
    run(configured(folder, "heat-pump", 5), folder / "run", TINY | settings)
    return folder / "run"


@pytest.fixture(scope="session")
def tutorial(tmp_path_factory):
    """The folder in which every command of the tutorial ran, and what they printed."""
    folder = tmp_path_factory.mktemp("tutorial")
    blocks = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/start/tutorial.md").read_text(), re.DOTALL
    )
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "".join(blocks)],
        cwd=folder,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return folder, result.stdout


@pytest.fixture(scope="session")
def board_run(tutorial):
    """With a set-point, a limit, bounded moves and a fallback."""
    return tutorial[0] / "run"
