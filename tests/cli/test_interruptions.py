"""A run that is killed or interrupted anywhere ends as one that was left alone."""

import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest

from tests.support.program import BIN, TINY, as_options, inlier, refusal, run, write_config

# A logged reward, so that the stage `outcomes` runs too.
JOB = {
    "reward": {"column": "omega"},
    "dynamics": {"members": 2, "updates": 600, "window": 4},
    "polish.updates": 0,
}
AGENTS = {
    "sac": {"agent": {"updates": 2000, "replay": 12_000}, "polish.updates": 20},
    "gmm-q": {"agent": {"kind": "gmm-q", "episodes": 20}},
    "bc": {"agent": {"kind": "bc", "updates": 5000}},
    "td3-bc": {"agent": {"kind": "td3-bc", "updates": 3000}},
    "mpc": {"agent": {"kind": "mpc", "decisions": 300}},
    "pid": {"agent": {"kind": "pid", "trials": 150}, "reward": "-abs(omega)"},
}
STAGES = ["dynamics", "density", "outcomes", "clone", "ladder", "agent", "polish", "score"]
# These show no progress, so they begin with the last line of the stage before.
SILENT = {"density": "dynamics", "outcomes": "density", "score": "polish"}


@contextlib.contextmanager
def started(config, out, settings, checkpoint_seconds=30):
    command = [BIN / "inlier", "run", config, "--out", out, *as_options(settings)]
    command.append(f"--checkpoint-seconds={checkpoint_seconds}")
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, pattern):
    assert any(re.match(pattern, line) for line in process.stderr)


def results(folder):
    """Every file that holds no time of day or duration."""
    timed = ("summary.json", "report.html", ".inlier.json")
    files = [path for path in folder.rglob("*") if path.is_file() and path.name not in timed]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def assert_same_results(folder, expected):
    ours, theirs = results(folder), results(expected)
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []


@pytest.fixture(scope="module")
def left_alone(small_config, tmp_path_factory):
    """Gives an agent's finished folder, and the seconds that its stages took."""
    runs = {}

    def of(agent):
        if agent not in runs:
            folder = tmp_path_factory.mktemp("alone") / "run"
            runs[agent] = folder, run(small_config, folder, JOB | AGENTS[agent])["seconds"]
        return runs[agent]

    return of


def test_every_agent_is_among_those_killed():
    listed = inlier("list").stdout.split("Agents")[1]
    assert set(re.findall(r"^  ([\w-]+):", listed, re.MULTILINE)) == set(AGENTS)


def test_killed_all_through_a_run_it_ends_with_the_same_bytes(left_alone, small_config, tmp_path):
    alone, seconds = left_alone("sac")
    moments = random.Random(1)
    for _ in range(8):
        with started(small_config, tmp_path / "run", JOB | AGENTS["sac"], 0.05) as process:
            process.stderr.readline()
            time.sleep(moments.uniform(0, sum(seconds.values()) / 4))
    run(small_config, tmp_path / "run", JOB | AGENTS["sac"])
    assert_same_results(tmp_path / "run", alone)


@pytest.mark.full
@pytest.mark.parametrize(
    ("agent", "stage"),
    [("sac", stage) for stage in STAGES] + [(agent, "agent") for agent in AGENTS if agent != "sac"],
)
def test_killed_twenty_times_within_one_stage(agent, stage, left_alone, small_config, tmp_path):
    alone, seconds = left_alone(agent)
    settings = JOB | AGENTS[agent]
    folder = tmp_path / "run"
    for earlier in STAGES[: STAGES.index(stage)]:
        if (alone / "checkpoints" / earlier).exists():
            shutil.copytree(alone / "checkpoints" / earlier, folder / "checkpoints" / earlier)
    shutil.copy(alone / ".inlier.json", folder.mkdir(exist_ok=True) or folder)
    (result,) = [alone / "policy.pt"] if stage == "score" else alone.glob(f"checkpoints/{stage}/*")
    ours = folder / result.relative_to(alone)
    # A stage without checkpoints starts afresh, so its kills may fall anywhere in it.
    longest = seconds[stage] * (1.2 if stage in SILENT else 0.15)
    moments = random.Random(stage)
    kills = 0
    while kills < 20:
        with started(small_config, folder, settings, longest / 8) as process:
            wait_for(process, SILENT.get(stage, stage))
            time.sleep(moments.uniform(0, longest))
        if ours.exists():
            assert ours.read_bytes() == result.read_bytes()
            ours.unlink()
        else:
            kills += 1
    run(small_config, folder, settings)
    assert_same_results(folder, alone)


@pytest.fixture
def press_ctrl_c(request):
    # A busy machine can be late by itself, so only the full run holds to the promised time.
    seconds = 2 if request.config.getoption("--full") else 10

    def press(process, sign=signal.SIGINT):
        process.send_signal(sign)
        assert process.wait(timeout=seconds) == 130
        assert "run the same command to resume" in process.stderr.read()

    return press


@pytest.mark.alone
def test_ctrl_c_saves_in_every_stage_that_trains(left_alone, small_config, tmp_path, press_ctrl_c):
    folder = tmp_path / "run"
    for stage in ("dynamics", "clone", "agent", "polish"):
        with started(small_config, folder, JOB | AGENTS["sac"]) as process:
            wait_for(process, stage)
            press_ctrl_c(process, signal.SIGTERM if stage == "agent" else signal.SIGINT)
        assert list(folder.glob(f"checkpoints/{stage}/*"))
    run(small_config, folder, JOB | AGENTS["sac"])
    assert_same_results(folder, left_alone("sac")[0])


def test_ctrl_c_stops_a_long_read(small_config, tmp_path, press_ctrl_c):
    header, *rows = (small_config.parent / "logs/pendulum.csv").read_text().splitlines(True)
    (tmp_path / "0.csv").write_text(header + "".join(rows) * 40)
    for number in range(1, 200):
        os.link(tmp_path / "0.csv", tmp_path / f"{number}.csv")
    settings = {"data.files": str(tmp_path / "*.csv")}
    with started(small_config, tmp_path / "run", settings) as process:
        # The process is ready once it catches the signal.
        while process.poll() is None and not catches(process, signal.SIGINT):
            time.sleep(0.01)
        press_ctrl_c(process)
    assert not (tmp_path / "run").exists()


def catches(process, sign):
    with open(f"/proc/{process.pid}/status") as status:
        return int(re.search(r"SigCgt:\s*(\w+)", status.read())[1], 16) >> (sign - 1) & 1


LONG = {
    "density": {"density": {"kind": "gmm", "units": 4000, "max_rows": 1e6}},
    "score": {
        "agent": {"updates": 1, "hidden": [768, 768]},
        "polish.updates": 0,
        "discount": 0.999,
    },
}


@pytest.mark.parametrize(("stage", "after"), [("density", "dynamics"), ("score", "agent")])
def test_ctrl_c_stops_a_long_stage_that_shows_no_progress(
    stage, after, paper_config, tmp_path, press_ctrl_c
):
    with started(paper_config, tmp_path, TINY | LONG[stage]) as process:
        wait_for(process, f"{after} +done")
        time.sleep(0.2)
        press_ctrl_c(process)
    assert not (tmp_path / "checkpoints" / stage).exists()
    assert not (tmp_path / "policy.pt").exists()


def test_a_second_run_is_kept_out_and_an_online_run_saves(tmp_path, press_ctrl_c):
    config = write_config(tmp_path, {"env": {"kind": "pendulum"}, "agent": {"updates": 1e9}})
    with started(config, tmp_path / "run", {}) as process:
        wait_for(process, "agent")
        assert "another run" in refusal("run", config, "--out", tmp_path / "run")
        press_ctrl_c(process)
    assert list(tmp_path.glob("run/checkpoints/agent/*.unfinished.safetensors"))
