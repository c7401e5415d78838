"""From a historian's export to a page of its trends and a run, with no script in between."""

import json

import numpy as np

from tests.support.program import TINY, inlier, run


def write_export(path):
    """A tank whose heater is stored on change, with a spike and a name that looks like markup."""
    rng = np.random.default_rng(0)
    lines, x, u = ["tag,time,value"], 40.0, 50.0
    for row in range(2000):
        if row % 7 == 0 or rng.random() < 0.1:
            u = rng.uniform(0, 100)
            lines.append(f"H1.OUT,{60 * row},{u:.1f}")
        lines.append(f"T<b>.PV (<i>),{60 * row},{500 if row == 700 else x:.3f}")
        x += 0.1 * (20 + u / 2 - x) + 0.05 * rng.standard_normal()
    path.write_text("\n".join(lines))


def test_init_then_check_draws_what_was_left_out(tmp_path):
    write_export(tmp_path / "export.csv")
    config = tmp_path / "config.json"
    config.write_text(inlier("init", tmp_path / "export.csv").stdout)
    found = json.loads(inlier("check", config, "--json", "--report", tmp_path / "logs.html").stdout)
    assert (found["data"]["rows"], found["data"]["dropped"]) == (1999, {"spike": 1})
    page = (tmp_path / "logs.html").read_text()
    assert page.count('<svg class="chart"') == 2
    assert "Rows left out: spike (1)." in page
    assert "T&#60;b&#62;.PV" in page
    assert "<i>" not in page


def test_a_run_finds_each_variables_file_again(tmp_path):
    write_export(tmp_path / "export.csv")
    rows = [line.split(",", 1) for line in (tmp_path / "export.csv").read_text().splitlines()]
    for name in "TH":
        own = [rest for tag, rest in rows if tag.startswith(name)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["time,Value", *own]))
    data = {
        "observations": [{"name": "T", "column": "Value", "file": "T.csv"}],
        "actions": [{"name": "H", "column": "Value", "file": "H.csv"}],
    }
    (tmp_path / "config.json").write_text(json.dumps({"data": data, "reward": "-abs(T - 45)"}))
    run(tmp_path / "config.json", tmp_path / "run", TINY)
    found = json.loads(inlier("check", tmp_path / "run/config.json", "--json").stdout)
    assert found["data"]["rows"] == 1999


def test_the_page_of_trends_replaces_only_its_own_kind(small_config, tmp_path):
    page, mine = tmp_path / "logs.html", tmp_path / "notes.html"
    mine.write_text("<title>Mine</title>")
    for settings in (
        [],
        ["--set", 'data.observations=["omega"]', "--set", "density.on=[]", "--set", "reward=omega"],
    ):
        inlier("check", small_config, "--report", page, *settings, status=(0, 3))
    assert "theta" not in page.read_text()
    inlier("check", small_config, "--report", mine, status=(2,))
    assert mine.read_text() == "<title>Mine</title>"
