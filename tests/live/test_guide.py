"""`inlier serve`, and the guide that starts with it."""

import json
import os
import re
import signal
import stat
import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.live.rig import PATIENT
from tests.support.program import BIN, ROOT, inlier, refusal


def test_a_whole_plan_plays_on_the_served_plant(tmp_path, board):
    folder = tmp_path / "plant"
    serve = ["serve", "two-heaters", "--out", folder, "--fast"]
    command = [BIN / "inlier", *serve, "--interval", str(PATIENT["interval"])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "opc.tcp://127.0.0.1:" in server.stdout.readline()
            (folder / "enable").touch()
            (tmp_path / "plan.csv").write_text("Q1,Q2\n" + "-5,3\n" * 10)
            log = tmp_path / "log.csv"
            inlier(
                "live", board, folder / "link.json", "--plan=plan.csv", "--log", log, cwd=tmp_path
            )
        finally:
            server.terminate()
    played = pd.read_csv(log).query("inlier_mode == 'test'")
    assert len(played) == 10
    np.testing.assert_array_equal(played[["Q1", "Q2"]], played[["inlier_Q1", "inlier_Q2"]])
    for secret in ("password", "client-key.pem", "server-key.pem"):
        assert stat.S_IMODE((folder / secret).stat().st_mode) == 0o600
    assert "describes another plant" in refusal(*serve)


@pytest.mark.full
def test_the_guide_goes_from_a_fixed_loop_to_better_control(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides/live.md").read_text(), re.DOTALL)
    with (tmp_path / "said.txt").open("w") as said:
        guide = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", "trap 'kill 0' ERR\n" + "".join(blocks)],
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
            stdout=said,
            stderr=said,
            start_new_session=True,
        )
        try:
            guide.wait()
        finally:
            if guide.returncode is None:
                os.killpg(guide.pid, signal.SIGKILL)
    printed = (tmp_path / "said.txt").read_text()
    assert guide.returncode == 0, printed
    assert "These logs need a test." in printed
    assert "Standard form: reset time" in printed
    assert (tmp_path / "plant/password").read_text() not in printed

    logs = {file.stem: pd.read_csv(file) for file in (tmp_path / "logs").iterdir()}
    error = {name: (log["T"] - 70).abs().mean() for name, log in logs.items()}
    assert (logs["test"].inlier_mode == "test").sum() == len(pd.read_csv(tmp_path / "plan.csv"))
    assert set(logs["shadow"].inlier_mode) == {"shadow"}
    for name in ("control", "control2"):
        assert set(logs[name].inlier_mode[10:]) == {"control"}
        # The best PID leaves about a ninth of today's error, and the sensor's noise adds to that.
        assert error[name] < error["today"] / 4, error
    runs = [json.loads((tmp_path / run / "summary.json").read_text()) for run in ("run", "run2")]
    assert [summary["verdict"]["status"] for summary in runs] == ["ok", "ok"]
    before_last = sum(len(log) for name, log in logs.items() if name != "control2")
    assert runs[1]["data"]["rows"] == before_last
