import pytest

from tests.live.rig import PROTOCOLS, Rig
from tests.support.program import TINY, inlier, run, write_config

BOARD = {
    "data": {
        "files": ["log.csv"],
        "observations": ["T1", "T2"],
        "actions": [{"name": "Q1", "min": 0, "max": 100}, {"name": "Q2", "min": 0, "max": 100}],
    },
    "setpoints": [{"name": "goal", "min": 44, "max": 55}],
    "reward": "-abs(T1 - goal) - abs(T2 - 40)",
    "limits": {"T1": {"max": 56}, "Q1": {"max_change": 20}, "Q2": {"max_change": 20}},
}


@pytest.fixture(scope="session")
def board(tmp_path_factory):
    """A config for two-heaters. Its log does not exist."""
    return write_config(tmp_path_factory.mktemp("board"), BOARD)


@pytest.fixture(scope="session")
def rough_run(tmp_path_factory):
    """Barely trained, from logs with no time."""
    folder = tmp_path_factory.mktemp("rough")
    inlier("collect", "two-heaters", "--episodes", 20, "--out", folder / "log.csv")
    run(write_config(folder, BOARD), folder / "run", TINY)
    return folder / "run"


@pytest.fixture(scope="module", params=PROTOCOLS)
def shared_rig(request, tmp_path_factory):
    rig = Rig(request.param, tmp_path_factory.mktemp(request.param))
    try:
        rig.start_server()
        yield rig
    finally:
        rig.close()


@pytest.fixture
def rig(shared_rig):
    """Its plant has its own controller, with the enable signal on."""
    shared_rig.order(tags={"Enable": 1, "Active": 0})
    shared_rig.order(advance=True)
    shared_rig.writes.clear()
    yield shared_rig
    if shared_rig.runner:
        shared_rig.runner.kill()
        shared_rig.runner.wait()
        assert "Traceback" not in shared_rig.said()
