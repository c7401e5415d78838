import pytest

from tests.support.program import TINY, pendulum_config, run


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
