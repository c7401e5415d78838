"""`inlier live` against a real server of each protocol."""

import copy
import json
import resource
import signal
import time
from datetime import datetime

import numpy as np
import pytest

from inlier import load
from tests.live.rig import PASSWORD, PATIENT, rows_of, self_signed
from tests.python.configs import wait_until
from tests.support.program import inlier

GOAL = ("--setpoint", "goal=48")
MISSING, FALLBACK, NO_ANSWER, NOT_FOLLOWED = 1, 8, 256, 512
on_one_protocol = pytest.mark.parametrize("shared_rig", ["modbus"], indirect=True)


def numbers(row, *names):
    return np.array([float(row[name] or "nan") for name in names])


def is_in_control(rig):
    return rig.state().startswith("control") and rig.tags["Active"]


def test_shadow_writes_nothing_and_a_kill_loses_no_finished_step(rig, rough_run):
    rig.start_live(rough_run, *GOAL)
    seen = []
    for _ in range(40):
        seen.append([rig.tags[tag] for tag in ("T1", "T2", "Q1.Applied", "Q2.Applied")])
        rig.step()
    rig.runner.kill()
    rig.runner.wait()
    rig.order()
    assert rig.writes == []
    logged = [numbers(row, "T1", "T2", "Q1", "Q2") for row in rows_of(rig.log)]
    np.testing.assert_allclose(logged, seen, atol=0.0051)  # Modbus has T1 in hundredths.

    replayed = json.loads(inlier("shadow", rough_run, rig.log, "--json").stdout)["data"]
    assert (replayed["transitions"], replayed["interval"]) == (39, PATIENT["interval"])


def test_control_takes_over_without_a_bump_and_gives_back(rig, rough_run):
    rig.order(tags={"Enable": 0})
    rig.start_live(rough_run, *GOAL, "--control")
    rig.step(3)
    assert "enable signal is off" in rig.state()
    assert set(rig.written("Active")) == {0}
    assert {tag for tag, _ in rig.writes} == {"Active", "Heartbeat"}

    rig.step(tags={"Enable": 1})
    assert rig.written("Q1.Command") == [pytest.approx(rig.tags["Q1.Applied"])]
    rig.step(8)
    # An interlock holds Q1 far from its command.
    held = (rig.tags["Q1.Command"] + 50) % 100
    rig.step(tags={"Q1.Applied": held})
    assert abs(rig.tags["Q1.Command"] - held) <= 20.001
    rig.step(tags={"Enable": 0})
    assert rig.tags["Active"] == 0 and len(rig.written("Q1.Command")) == 10

    # The run's own policy, shown what was applied, gives the same commands after the take-over.
    rows, policy = rows_of(rig.log), load(rough_run, force=True).policy
    assert int(rows[-1]["inlier_alarms"]) & NOT_FOLLOWED
    assert float(rows[-2]["Q1"]) == pytest.approx(held)
    for back in range(1, 6):
        policy.reset()
        for row in rows[:-back]:
            policy.observe(numbers(row, "T1", "T2", "goal"), numbers(row, "Q1", "Q2"))
        wanted = policy(numbers(rows[-back], "T1", "T2", "goal"))
        sent = [rig.written(f"{name}.Command")[-back] for name in ("Q1", "Q2")]
        np.testing.assert_allclose(sent, wanted, atol=1e-3)  # float32, through a network.

    rig.run_until(lambda: is_in_control(rig), tags={"Enable": 1})
    rig.step(2, faults={"T2": "bad"})
    failed = rows_of(rig.log)[-1]
    assert failed["T2"] == "" and int(failed["inlier_alarms"]) & FALLBACK
    assert len(set(rig.written("Q1.Command")[-3:])) == 1

    rig.runner.terminate()
    assert rig.runner.wait() == 130
    wait_until(lambda: rig.order() or rig.tags["Active"] == 0)
    assert PASSWORD not in rig.said() + rig.log.read_text()


def test_a_plan_adds_to_todays_controller_and_stops_at_a_limit(rig, board):
    plan = rig.folder / "plan.csv"
    plan.write_text("Q2,Q1\n" + "-2,5\n3,-4\n" * 20)
    rig.start_live(board, "--plan", plan)
    for added in ([5, -2], [-4, 3], [5, -2]):
        rig.step(tags={"T1": 50, "Q1.Applied": 40, "Q1.Base": 35, "Q2.Applied": 30, "Q2.Base": 25})
        assert [rig.tags["Q1.Command"] - 35, rig.tags["Q2.Command"] - 25] == added
    rig.step(tags={"T1": 56.5})
    assert rig.runner.wait() == 1
    assert "cut short: T1 is beyond its limit of 56" in rig.said()
    assert rig.tags["Active"] == 0 and len(rig.written("Q1.Command")) == 3


def test_a_stale_value_is_a_failed_reading(rig, board):
    link = copy.deepcopy(rig.link | PATIENT)
    if rig.protocol == "mqtt":
        link["inputs"]["T2"] = {"topic": "T2", "max_age": 0.3}
    if rig.protocol == "modbus":  # It has no times, so only a pulse can show it.
        link["pulse"] = link["actions"]["Q1"]["base"]
    rig.start_live(board, link=link)
    spoilt = {"tags": {"Q1.Base": 1}} if "pulse" in link else {"faults": {"T2": "stale"}}
    wait_until(lambda: rig.step(**spoilt) or rows_of(rig.log)[-1]["T2"] == "")
    assert int(rows_of(rig.log)[-1]["inlier_alarms"]) & MISSING
    assert ("NO_ANSWER" if "pulse" in link else "older than its max_age") in rig.said()


def test_it_outlasts_a_stalled_and_a_killed_server(rig, rough_run):
    rig.start_live(rough_run, *GOAL, "--control", link=rig.link | PATIENT | {"timeout": 0.5})
    rig.run_until(lambda: is_in_control(rig))
    for ending in (signal.SIGSTOP, signal.SIGKILL):
        rig.server.send_signal(ending)
        wait_until(lambda: rig.state().startswith("standby: the plant does not answer"))
        rig.writes.clear()
        if ending == signal.SIGSTOP:
            rig.server.send_signal(signal.SIGCONT)
        else:
            rig.server.wait()
            rig.start_server()
        rig.run_until(lambda: is_in_control(rig), tags={"Enable": 1})
        # Nothing was kept for later: it starts again with a release, and from what is applied.
        assert rig.writes[0] == ["Active", 0]
    assert any(int(row["inlier_alarms"]) & NO_ANSWER for row in rows_of(rig.log))

    rig.runner.kill()
    rig.runner.wait()
    for _ in range(5):
        rig.order(advance=True)
    assert rig.tags["Active"] == 0 and rig.tags["Q1.Applied"] == rig.tags["Q1.Base"]


@pytest.mark.alone
@on_one_protocol
def test_a_stalled_runner_leaves_steps_out_and_starts_again_in_standby(rig, rough_run):
    link = rig.link | {"interval": 0.1, "timeout": 0.09, "simulation_step": None}
    rig.start_live(rough_run, *GOAL, "--control", link=link)
    rig.wait(lambda: is_in_control(rig))
    rig.runner.send_signal(signal.SIGSTOP)
    time.sleep(1)
    before = len(rows_of(rig.log))
    rig.runner.send_signal(signal.SIGCONT)
    rig.wait(lambda: len(rows_of(rig.log)) > before + 5)
    rows = rows_of(rig.log)
    times = [datetime.fromisoformat(row["time"]) for row in rows]
    steps = np.diff([(each - times[0]).total_seconds() for each in times]) / 0.1
    np.testing.assert_allclose(steps, steps.round(), atol=1e-4)  # Times have microseconds.
    assert steps.min() > 0.5 and steps.max() > 5
    assert rows[steps.argmax() + 1]["inlier_mode"] == "standby"


@on_one_protocol
def test_a_log_that_cannot_grow_ends_control(rig, rough_run):
    rig.start_live(rough_run, *GOAL, "--control")
    rig.step(12)  # The log is then longer than the messages, to which the limit also applies.
    assert rig.tags["Active"] == 1
    resource.prlimit(rig.runner.pid, resource.RLIMIT_FSIZE, (rig.log.stat().st_size,) * 2)
    rig.writes.clear()
    rig.order(advance=True)
    assert rig.runner.wait() == 1
    rig.order()
    assert rig.writes[0] == ["Active", 0] and not rig.written("Q1.Command")
    assert f"{rig.log}: cannot write it" in rig.said()


def wrong_links(rig):
    """Changes to the link, and what the refusal of each must say."""
    if rig.protocol == "modbus":
        yield ("inputs", "T2"), {"holding": 900, "type": "int16"}, "holding 900 cannot be read"
        yield ("heartbeat",), {"coil": 40}, "cannot hold 0 to 32767"
        yield ("modbus", "word_order"), None, "word_order"
        return
    yield (rig.protocol, "password"), {"env": "PATH"}, "cannot connect"
    self_signed(rig.folder, "stranger")
    trusted = "server_certificate" if rig.protocol == "opcua" else "ca"
    yield (rig.protocol, trusted), "stranger.pem", "certificate"
    if rig.protocol == "opcua":
        yield ("inputs", "T2"), "ns=2;s=T3", "ns=2;s=T3 is not a variable"
        yield ("active",), "ns=2;s=Q1.Base", "may not be written"
    else:
        yield ("inputs", "T2"), {"topic": "T3", "max_age": 0.1}, "nothing came on the topic T3"


def test_what_the_server_lacks_is_refused_before_any_write(rig, rough_run):
    for keys, value, message in wrong_links(rig):
        link = place = copy.deepcopy(rig.link | PATIENT)
        for key in keys[:-1]:
            place = place[key]
        place[keys[-1]] = value
        rig.start_live(rough_run, *GOAL, "--control", link=link)
        assert rig.runner.wait() == 2
        assert message in rig.said() and len(rig.said().splitlines()) == 1
        assert rig.writes == [] and not rig.log.exists()
