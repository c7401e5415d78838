"""`inlier demo`."""

import json

from tests.support.program import ROOT, inlier


def test_the_demo_keeps_a_config_that_its_user_has_edited(tmp_path):
    quick = {
        "dynamics": {"members": 2, "updates": 50},
        "agent": {"kind": "bc", "updates": 50},
    }
    edited = (ROOT / "examples/pendulum.json").read_text()
    edited = edited.replace('"seed": 1', json.dumps(quick)[1:-1])
    (tmp_path / "pendulum.json").write_text(edited)
    printed = inlier("demo", tmp_path).stdout
    assert (tmp_path / "pendulum.json").read_text() == edited
    assert json.loads((tmp_path / "run/config.json").read_text())["agent"]["kind"] == "bc"
    assert "Mean return" in printed
    assert printed.endswith(f"Report: {tmp_path / 'run/report.html'}\n")
