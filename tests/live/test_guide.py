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
def test_the_guide_ends_in_control_at_the_set_point(tmp_path):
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
    assert "These logs cannot teach." in printed
    assert (tmp_path / "plant/password").read_text() not in printed

    logs = {file.stem: pd.read_csv(file) for file in (tmp_path / "logs").iterdir()}
    assert (logs["test"].inlier_mode == "test").sum() == 4000
    assert set(logs["shadow"].inlier_mode) == {"shadow"}
    for name, goal in (("control", 47), ("control2", 51)):
        settled = logs[name].tail(200)
        assert set(settled.inlier_mode) == {"control"}
        # Today's controller is 2 K from either goal, and 1 K from T2's. A sensor's step is 0.32 K.
        assert (settled.T1 - goal).abs().mean() < 0.5 and (settled.T2 - 40).abs().mean() < 0.5
    # Beside the plan's own rows, its log has one in standby and one as it finishes.
    rows = [json.loads((tmp_path / run / "summary.json").read_text()) for run in ("run", "run2")]
    assert [summary["data"]["rows"] for summary in rows] == [4502, 5102]
