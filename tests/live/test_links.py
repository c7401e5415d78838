"""Link files, plans and logs, with no server."""

import asyncio
import contextlib
import json
import os
import pty
import shutil
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

import inlier
from inlier import _native
from inlier.config import plant_opener
from inlier.live.clock import ticks
from inlier.live.connection import Connection
from inlier.live.link import read_link
from inlier.live.status import Status
from inlier.live.step_log import StepLog
from tests.live.plant_server import link_with
from tests.live.rig import PASSWORD
from tests.support.program import TINY, refusal, run, write_config

URL = "opc.tcp://127.0.0.1:1"  # Nothing here connects to it.
OPEN = {"url": URL, "encryption": "none", "authentication": "none"}
LINK = {"opcua": OPEN, "interval": 5} | link_with(lambda tag: f"ns=2;s={tag}")
ACTIONS = LINK["actions"]


def prepared(source, plan=""):
    supervisor, columns = _native.prepare_live(str(source), False, str(plan), True, plant_opener())
    return supervisor, json.loads(columns)


def linked(folder, board, changes, **columns):
    (folder / "link.json").write_text(json.dumps(LINK | changes))
    return read_link(folder / "link.json", prepared(board)[1] | columns, "--plan", {})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"intervall": 5}, "unknown key 'intervall'. Did you mean 'interval'"),
        ({"interval": None}, "interval is missing"),
        ({"interval": True}, "interval: expected a number"),
        ({"timeout": 5}, "below the interval"),
        ({"enable": None}, "enable is missing, and --plan needs it"),
        ({"modbus": {}}, "exactly one of"),
        ({"opcua": {"url": URL}}, 'certificate is missing. Give it, or say "encryption": "none"'),
        ({"opcua": {"url": URL, "encryption": "none"}}, "opcua.user is missing"),
        ({"opcua": OPEN | {"encryption": False}}, 'expected "required" or "none"'),
        ({"opcua": OPEN | {"password": PASSWORD}}, "keys among: env, file"),
        ({"opcua": OPEN | {"password": {"env": PASSWORD}}}, "variable is not set"),
        ({"opcua": OPEN | {"password": {"file": PASSWORD}}}, "no such file"),
        ({"opcua": OPEN | {"url": f"opc.tcp://me:{PASSWORD}@127.0.0.1:1"}}, "must not hold"),
        ({"opcua": None, "mqtt": {"host": "127.0.0.1"}}, "mqtt.user is missing"),
        ({"inputs": {"T1": "ns=2;s=T1"}}, "inputs.T2 is missing"),
        ({"inputs": {"T1": "T1", "T2": "T2"}}, "inputs.T1.node: write it as"),
        ({"inputs": LINK["inputs"] | {"T3": "i=1"}}, "unknown key 'inputs.T3'"),
        ({"active": {"node": "i=1", "scale": 0}}, "active.scale"),
        ({"active": "ns=2;s=Enable"}, "active would write over enable"),
        ({"actions": ACTIONS | {"Q2": ACTIONS["Q1"]}}, "would write over actions.Q2.command"),
        ({"actions": ACTIONS | {"Q1": ACTIONS["Q1"] | {"base": "ns=2;s=Q1.Applied"}}}, "add up"),
    ],
)
def test_a_bad_link_is_refused_with_no_secret_shown(tmp_path, board, changes, message):
    with pytest.raises(inlier.InputError) as refused:
        linked(tmp_path, board, changes)
    assert message in str(refused.value) and PASSWORD not in str(refused.value)


def test_the_interval_is_the_runs(tmp_path, board):
    assert linked(tmp_path, board, {"interval": None}, interval=2).interval == 2
    with pytest.raises(inlier.InputError, match="the run's steps are 2 s"):
        linked(tmp_path, board, {}, interval=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Q1,Q2\n1,2\n3,4\n5,\n7,8\n", "1 of its rows cannot be played"),
        ("Q1,Q2\n1,2\n3,4\n5,6\n7,high\n", "1 of its rows cannot be played"),
        ("Q1\n1\n2\n", "no column 'Q2'"),
    ],
)
def test_a_plan_with_a_hole_is_refused(tmp_path, board, text, message):
    (tmp_path / "plan.csv").write_text(text)
    assert message in refusal("live", board, "link.json", "--plan", tmp_path / "plan.csv")


def test_the_program_refuses_a_do_not_deploy_run_with_no_python(tmp_path, rough_run, board):
    folder = shutil.copytree(rough_run.parent, tmp_path / "copy")
    flat = TINY | {"agent": {"kind": "bc"}, "reward": "0 * T1 * goal"}
    del flat["agent.updates"]
    unfit = folder / "run"
    assert run(folder / "config.json", unfit, flat)["verdict"]["status"] == "do-not-deploy"
    absent = os.environ | {"INLIER_PYTHON": str(tmp_path / "python")}
    assert "add --force" in refusal("live", unfit, "link.json", env=absent)
    assert "pip install" in refusal("live", unfit, "link.json", "--force", env=absent)
    assert "needs a run's folder" in refusal("live", board, "link.json", "--control")


@pytest.mark.parametrize(
    "data",
    [
        {"time": "Zeit [ms]", "episode": "batch", "terminal": "end", "decimal": ","},
        {"time": 2, "observations": [{"name": "y", "column": 9, "offset": 1e9}]},
        {"observations": [{"name": "y", "column": "Level, upper (m)"}]},
    ],
)
def test_the_log_has_the_columns_that_its_config_reads(tmp_path, data):
    data = {"files": ["live.csv"], "observations": ["y"], "actions": ["u"]} | data
    config = write_config(tmp_path, {"data": data, "reward": "y"})
    supervisor, columns = prepared(config)
    offset = 1e9 if data.get("time") == 2 else 0
    log = StepLog(tmp_path / "live.csv", columns)
    for k in range(200):
        scan = _native.Scan([offset + 1.125 + k % 7], [k % 5], [], 0, None)
        step = supervisor.miss() if 20 <= k < 170 else supervisor.step(scan)
        log.add(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=0.5 * k), step)
    log.complete(supervisor.stop(None))
    log.close()
    read = inlier.check(config)
    assert [read["data"][key] for key in ("rows", "episodes", "interval")] == [50, 2, 0.5]
    assert (read["columns"]["y"]["min"], read["columns"]["u"]["max"]) == (1.125, 4)
    with pytest.raises(inlier.InputError, match="Name a new file"):
        StepLog(tmp_path / "live.csv", columns)


class VirtualLoop(asyncio.SelectorEventLoop):
    """Its time moves only when the test says so."""

    now = 0.0

    def time(self):
        return self.now


def test_steps_keep_to_the_clock_and_late_ones_are_left_out(monkeypatch):
    loop, reads = VirtualLoop(), []

    async def oversleep(seconds):
        loop.now += max(seconds, 0) + 0.1

    async def read(deadline):
        reads.append(loop.now)
        loop.now += 3.5 if len(reads) == 500 else 0.2
        return {}

    async def taken():
        link = SimpleNamespace(interval=1, timeout=0.5, simulation_step=None)
        clock = ticks(link, SimpleNamespace(read=read))
        return [await anext(clock) for _ in range(1000)]

    monkeypatch.setattr(asyncio, "sleep", oversleep)
    steps = asyncio.run(taken(), loop_factory=lambda: loop)
    due = [*range(500), *range(503, 1003)]
    assert reads == pytest.approx([second + 0.1 for second in due])
    assert [(step.time - steps[0].time).total_seconds() for step in steps] == due
    assert [step.skipped for step in steps if step.skipped] == [3]


def test_nothing_is_sent_past_its_deadline(tmp_path, board):
    loop, sent, link = VirtualLoop(), [], linked(tmp_path, board, {})

    async def write(values):
        sent.extend(raw for _, raw in values)

    async def confirmed():
        connection, answers = Connection(link, print), []
        for loop.now in (0.9, 1.0, 7.0):
            answers.append(await connection.write([(link.commands[0], loop.now)], deadline=1))
        return answers

    link.server = SimpleNamespace(write=write)
    assert asyncio.run(confirmed(), loop_factory=lambda: loop) == [True, False, False]
    assert sent == [0.9]


def test_a_terminal_shows_the_mode_the_alarms_and_the_trends(board, monkeypatch):
    supervisor, (screen, terminal) = prepared(board)[0], pty.openpty()
    with open(terminal, "w", encoding="utf-8") as stderr:
        monkeypatch.setattr("sys.stderr", stderr)
        status = Status(["T1", "T2\x1b[2J", "Q1", "Q2"])
        for temperature in (50, 50, 53, 57):
            status.show(supervisor.step(_native.Scan([temperature, 40], [1, 2], [], 0, None)))
        monkeypatch.undo()
    shown = b""
    with contextlib.suppress(OSError):  # A terminal ends with an error.
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert "shadow: alarms: BEYOND_LIMIT" in shown.decode()
    assert "shadow, alarms 1024 | T1 57 ▁▄█ | T2 [2J 40 ▁▁▁ | Q1 1" in shown.decode()
