import pandas as pd
import pytest

import inlier
from tests.python.configs import config_for
from tests.support.program import pendulum_config


@pytest.fixture(scope="session")
def log_file(tmp_path_factory):
    return pendulum_config(tmp_path_factory.mktemp("logs"), 60).parent / "logs/pendulum.csv"


@pytest.fixture
def logs(log_file):
    return pd.read_csv(log_file, float_precision="round_trip")


@pytest.fixture(scope="session")
def finished(log_file, tmp_path_factory):
    """Barely trained, from a file, and with a window of history. Leave it unchanged."""
    return inlier.run(config_for(log_file), tmp_path_factory.mktemp("finished"), threads=1)
