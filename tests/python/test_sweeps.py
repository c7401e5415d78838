"""Sweeps, on real schedulers and workers on loopback."""

import csv
import html
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import distributed
import numpy as np
import psutil
import pytest
from scipy import stats

import inlier
from inlier.sweep_table import bootstrap_interval, interquartile_mean
from tests.python.configs import config_for, wait_until, weights
from tests.support import program

SLOW_AGENT = {"updates": 4000, "hidden": [16]}


@pytest.fixture(scope="module")
def client():
    """Nothing restarts a worker here."""
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--host=127.0.0.1", "--nthreads=1", "--dashboard-address=127.0.0.1:0"]
        command += ["--no-dashboard"]
        workers = [subprocess.Popen(command) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def stamps(folder):
    return {file.parent: file.stat().st_mtime_ns for file in folder.glob("runs/*/summary.json")}


def distinct_files(folder, stage):
    return len({file.stat().st_ino for file in folder.glob(f"runs/*/checkpoints/{stage}/*")})


def test_stages_are_shared_and_a_second_sweep_does_what_is_missing(
    client, logs, finished, tmp_path
):
    rewards = [config_for(logs)["reward"], "-abs(theta) * (omega<9)"]
    grid = {"reward": rewards, "seed": range(1, 3)}
    result = inlier.sweep(config_for(logs), grid, out=tmp_path, client=client)
    assert weights(result.runs[0]["folder"]) == weights(finished.folder)
    counts = [
        distinct_files(tmp_path, stage) for stage in ("dynamics", "density", "clone", "agent")
    ]
    assert counts == [2, 2, 2, 4]

    returns = [
        inlier.load(run["folder"], force=True).summary["score"]["policy"]["return"]
        for run in result.runs
    ]
    means = np.reshape([entry["mean"] for entry in returns], (2, 2))
    with (tmp_path / "sweep.csv").open() as file:
        table = list(csv.DictReader(file))
    assert [row["reward"] for row in table] == [f"'{reward}" for reward in rewards]
    assert [float(row["iqm"]) for row in table] == pytest.approx(means.mean(1))
    assert [float(row["low"]) for row in table] == pytest.approx(means.min(1))
    page = (tmp_path / "report.html").read_text()
    assert (
        "omega<9" in html.unescape(page)
        and "omega<9" not in page
        and page.count('class="chart"') == 1
    )

    before = stamps(tmp_path)
    shutil.rmtree(lost := result.runs[1]["folder"])
    again = inlier.sweep(config_for(logs), grid, tmp_path, client.scheduler.address)
    assert again.table == result.table
    assert [run for run, stamp in stamps(tmp_path).items() if stamp != before[run]] == [lost]


def test_changed_logs_are_noticed_and_a_failed_run_stops_no_other(client, logs, tmp_path):
    config, out = config_for(tmp_path / "log.csv"), tmp_path / "sweep"
    logs.to_csv(tmp_path / "log.csv")
    with pytest.raises(inlier.InputError, match=r"(?s)1 of 2 runs failed.*thetta"):
        inlier.sweep(config, {"reward": ["-thetta", "-theta"]}, out, client)
    with (out / "sweep.csv").open() as file:
        rows = [(row["failed"], row["iqm"] != "") for row in csv.DictReader(file)]
    assert rows == [("1", False), ("0", True)]

    logs[:-50].to_csv(tmp_path / "log.csv")
    result = inlier.sweep(config, {"reward": ["-theta"]}, out, client, metric="data.rows")
    assert result.table[0]["iqm"] == len(logs) - 50


def test_a_killed_worker_loses_no_run(client, log_file, tmp_path):
    workers = client.run(os.getpid)
    config = config_for(log_file, agent=SLOW_AGENT)
    with ThreadPoolExecutor() as pool:
        sweep = pool.submit(inlier.sweep, config, {"agent.rate": [1e-3, 2e-3]}, tmp_path, client)
        wait_until(lambda: len(list(tmp_path.glob("runs/*/checkpoints/dynamics"))) == 2)
        busy = wait_until(lambda: [name for name, tasks in client.processing().items() if tasks])
        os.kill(workers[busy[0]], signal.SIGKILL)
        result = sweep.result()
    assert len(client.nthreads()) == 1
    assert [row["runs"] for row in result.table] == [1, 1]
    assert all((run["folder"] / "policy.pt").exists() for run in result.runs)


def test_the_command_keeps_to_loopback_and_stops_its_workers_at_ctrl_c(log_file, tmp_path):
    config = program.write_config(tmp_path, config_for(str(log_file)))
    command = [sys.executable, "-m", "inlier", "sweep", config, "--out", tmp_path / "sweep"]
    command += ["--grid", "seed=[1]", "--set", "agent.updates=1e9", "--set", "agent.warmup=10"]
    with psutil.Popen(command) as process:
        try:
            wait_until(lambda: process.poll() or list(tmp_path.glob("sweep/runs/*/*/clone/*")))
            family = [process, *process.children(recursive=True)]
            sockets = [socket for member in family for socket in member.net_connections()]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    assert list(tmp_path.glob("sweep/runs/*/checkpoints/agent/*unfinished*"))
    wait_until(lambda: all(not it.is_running() or it.status() == "zombie" for it in family))


@pytest.mark.full
def test_a_script_needs_no_main_guard_and_may_define_its_own_environment(tmp_path):
    (tmp_path / "script.py").write_text("""
import gymnasium, inlier
def make():
    return gymnasium.make("Pendulum-v1", max_episode_steps=2)
result = inlier.sweep({"env": make, "agent": {"updates": 5}}, {"seed": [1, 2]}, "out")
print(result.table[0]["runs"])
""")
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path) == b"2\n"


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"agent.rat": [1]}, "Did you mean 'rate'"),
        ({"seed": [1, -1]}, "seed: expected a number of at least 0"),
        ({"agent.kind": "sac"}, "needs a list"),
        ({"seed": [1, 1]}, "twice"),
        ({"seed": range(10**12)}, "limit of 4096 runs"),
        ({"data.files": ["absent.csv"]}, "no file matches"),
    ],
)
def test_a_faulty_grid_is_refused_before_anything_is_written(grid, message, logs, tmp_path):
    with pytest.raises(inlier.InputError, match=message):
        inlier.sweep(config_for(logs), grid, tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()


def test_a_file_of_the_users_is_never_overwritten(log_file, tmp_path):
    (tmp_path / "sweep.csv").write_text("mine")
    with pytest.raises(inlier.InputError, match="did not make it"):
        inlier.sweep(config_for(log_file), {"seed": [1]}, tmp_path)
    assert (tmp_path / "sweep.csv").read_text() == "mine"


@pytest.mark.parametrize("size", [1, 3, 4, 10, 41])
def test_the_statistics_match_scipys(size):
    scores = np.random.default_rng(size).normal(size=size)
    assert interquartile_mean(scores) == pytest.approx(stats.trim_mean(scores, 0.25))
    if size >= 10:
        theirs = stats.bootstrap(
            [scores], lambda x, axis: stats.trim_mean(x, 0.25, axis), method="percentile", rng=1
        )
        # Both resample 10,000 times, from a spread of 1.
        assert bootstrap_interval(scores) == pytest.approx(theirs.confidence_interval, abs=0.05)
