import os
import re
import subprocess

import pytest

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
