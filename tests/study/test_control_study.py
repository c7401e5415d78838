"""The claims of docs/guides/task.md."""

import pytest

from tests.study.control import CHANGES, Tracker
from tests.support.program import needs_real_logs

HEATER = pytest.param("heater", marks=needs_real_logs)
SENSOR_STEPS = {"heater": 0.32, "two-heaters": 0.32, "reactor": 0.2}


def assert_tracks_better_than_pi(tracker, figures, prefix=""):
    # The heater's sensor has no noise, so at 40 C it reads no error within half a step.
    allowed = SENSOR_STEPS["heater"] / 2 if tracker.plant == "heater" else 0.15
    assert max(figures[prefix + change] for change in CHANGES) <= allowed
    assert figures[prefix + "error"] < 1
    assert figures[prefix + "travel"] <= 2
    assert tracker.shadow() == {"flags 1": False, "flags 0.7": True, "flags 1.3": True}


@needs_real_logs
def test_the_real_heater_logs_give_a_policy_that_beats_pi(tmp_path):
    tracker = Tracker("heater", 1, tmp_path)
    assert_tracks_better_than_pi(tracker, tracker.limited(), "limited: ")


@pytest.mark.full
@pytest.mark.parametrize("seed", range(301, 306))
@pytest.mark.parametrize("plant", [HEATER, "two-heaters", "reactor"])
def test_setpoints_limits_and_shadow_mode(plant, seed, tmp_path):
    tracker = Tracker(plant, seed, tmp_path)
    assert_tracks_better_than_pi(tracker, tracker.free())
    figures = tracker.limited()
    assert_tracks_better_than_pi(tracker, figures, "limited: ")
    assert figures["highest"] <= SENSOR_STEPS[plant]
    assert figures["settled"] >= -2
    assert figures["move / max_change"] <= 1
