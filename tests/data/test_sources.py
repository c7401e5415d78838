"""Parquet, workbooks, Minari and D4RL, as their own libraries write them, through `check`."""

import json
import resource
import subprocess
import zipfile
from pathlib import Path

import h5py
import minari
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer

REPEATS = 60
PROGRAM = Path(__file__).parents[2] / "build/release/bin/inlier"
FLAT = {"observations": ["observations_0"], "actions": ["actions_0"]}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")


def run_check(folder, data, reward, **options):
    config = folder / "config.json"
    config.write_text(json.dumps({"data": data, "reward": reward}))
    command = [PROGRAM, "check", config, "--json"]
    return subprocess.run(command, capture_output=True, text=True, **options)


def check(folder, data, reward=None):
    result = run_check(folder, data, reward or {"column": "rewards"})
    assert result.returncode in (0, 3), result.stderr
    return json.loads(result.stdout)


def refusal(folder, data, **options):
    result = run_check(folder, data, "observations_0", **options)
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) <= 2
    return result.stderr


def counts(found):
    return [found["data"][key] for key in ("rows", "episodes", "transitions", "terminated")]


def statistics(values):
    values = np.asarray(values, dtype=np.float64)
    return pytest.approx({"min": values.min(), "max": values.max(), "mean": values.mean()})


def write_minari(folder, monkeypatch, data_format, lengths):
    """Only the second episode is terminated. Actions lie in [1, 2], so that padding would show."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder))
    rng = np.random.default_rng(0)
    box = spaces.Box(-np.inf, np.inf, (2,))
    episodes = [
        EpisodeBuffer(
            id=index,
            observations={
                "arm": rng.standard_normal((steps + 1, 2), dtype=np.float32),
                "rest": (rng.integers(5, size=steps + 1), np.ones((steps + 1, 2), np.float32)),
            },
            actions=rng.uniform(1, 2, (steps, 1)).astype(np.float32),
            rewards=list(rng.random(steps)),
            terminations=[False] * (steps - 1) + [index == 1],
            truncations=[False] * (steps - 1) + [index != 1],
            infos={},
        )
        for index, steps in enumerate(lengths)
    ]
    minari.create_dataset_from_buffers(
        "rig/logs-v0",
        episodes,
        observation_space=spaces.Dict(arm=box, rest=spaces.Tuple((spaces.Discrete(5), box))),
        action_space=spaces.Box(1, 2, (1,)),
        data_format=data_format,
    )
    return episodes


MINARI = {
    "files": "rig/logs-v0",
    "observations": ["observations_arm_1", "observations_rest_0"],
    "actions": ["actions_0"],
}


@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
def test_minari_keeps_every_step_and_no_padding(tmp_path, monkeypatch, data_format):
    lengths = [1, 2, 50, *[3] * 9, 33_000]  # The last comes in several batches.
    episodes = write_minari(tmp_path, monkeypatch, data_format, lengths)
    found = check(tmp_path, MINARI)
    assert counts(found) == [sum(lengths) + 13, 13, sum(lengths), 1]
    for name, values in {
        "observations_arm_1": [episode.observations["arm"][:, 1] for episode in episodes],
        "observations_rest_0": [episode.observations["rest"][0] for episode in episodes],
        "actions_0": [episode.actions[:, 0] for episode in episodes],
    }.items():
        assert found["columns"][name] == statistics(np.concatenate(values))


def test_a_minari_episode_that_is_one_observation_short_is_named(tmp_path, monkeypatch):
    write_minari(tmp_path, monkeypatch, "hdf5", [300, 5])
    with h5py.File(tmp_path / "rig/logs-v0/data/main_data.hdf5", "r+") as file:
        for name in ("arm", "rest/_index_0", "rest/_index_1"):
            file[f"episode_1/observations/{name}"].resize(5, axis=0)
    found = check(tmp_path, MINARI)
    assert counts(found) == [306, 2, 304, 0]
    assert "episode_1 has 5 observations for 5 steps" in json.dumps(found)


def write_d4rl(folder, **arrays):
    """Five rows, repeated so that `check` has enough to hold some out."""
    arrays = {
        "observations": np.float32([[0], [1], [2], [100], [101]]),
        "actions": np.float32([[1], [2], [3], [4], [5]]),
        "rewards": np.ones((5, 1), np.float32),
        "terminals": np.zeros(5, bool),
        **arrays,
    }
    with h5py.File(folder / "d4rl.hdf5", "w") as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=np.concatenate([values] * REPEATS), compression="gzip")
    return {"files": "d4rl.hdf5", **FLAT}


THIRD, FIFTH = np.arange(5) == 2, np.arange(5) == 4


@pytest.mark.parametrize(
    ("arrays", "states", "expected"),
    [
        ({"timeouts": THIRD | FIFTH}, [0, 1, 2, 100, 101], [5, 2, 3, 0]),
        (
            {"timeouts": FIFTH, "terminals": np.float32(THIRD)},
            [0, 1, 2, 2, 100, 101],  # The terminal step keeps its action and reward.
            [6, 2, 4, 1],
        ),
        (
            {
                "timeouts": THIRD | FIFTH,
                "next_observations": np.float32([[1], [2], [3], [101], [102]]),
            },
            [0, 1, 2, 3, 100, 101, 102],
            [7, 2, 5, 0],
        ),
        (
            {
                "timeouts": THIRD | FIFTH,
                "next_observations": np.float32([[1], [2], [100], [101], [102]]),
            },
            [0, 1, 2, 100, 101, 102],
            [6, 2, 4, 0],
        ),
    ],
)
def test_no_d4rl_transition_crosses_an_episodes_end(tmp_path, arrays, states, expected):
    found = check(tmp_path, write_d4rl(tmp_path, **arrays))
    assert counts(found) == [REPEATS * count for count in expected]
    assert found["columns"]["observations_0"] == statistics(states)


def test_d4rl_without_timeouts_needs_the_step_limit(tmp_path):
    data = write_d4rl(tmp_path)
    assert "data.episode_steps" in refusal(tmp_path, data)
    assert counts(check(tmp_path, {**data, "episode_steps": 3})) == [300, 100, 200, 0]


@pytest.mark.parametrize(("rows", "cause"), [(500_000_001, "500000000"), (400_000_000, "memory")])
def test_an_array_past_a_limit_is_refused_under_a_memory_cap(tmp_path, rows, cause):
    with h5py.File(tmp_path / "huge.hdf5", "w") as file:
        for name in ("observations", "actions", "rewards", "terminals", "timeouts"):
            file.create_dataset(name, (rows, 1), np.float32, chunks=True)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    assert cause in refusal(tmp_path, {"files": "huge.hdf5", **FLAT}, preexec_fn=cap)


@pytest.mark.parametrize("name", ["log.parquet", "log.feather"])
def test_arrow_tables_read_as_their_csv_does(tmp_path, name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "stamp": pd.date_range("2024-03-31", periods=300, freq="min", tz="Europe/Berlin"),
            "run": pd.Categorical(np.repeat(["a", "b"], 150)),
            "x": rng.integers(100, size=300) / np.float32(4),
            "y": pd.array(rng.integers(100, size=300), dtype="Int64"),
            "z": [str(value) for value in range(300)],
            "u": rng.random(300) < 0.5,
        }
    ).drop(index=40)
    frame.loc[10, "y"] = None
    frame.loc[20, "z"] = "Bad"
    frame.to_csv(tmp_path / "log.csv")
    if name.endswith("parquet"):
        frame.to_parquet(tmp_path / name, row_group_size=64)
    else:
        frame.to_feather(tmp_path / name, chunksize=64)
    data = {"time": "stamp", "episode": "run", "observations": ["x", "y", "z"], "actions": ["u"]}
    found, from_csv = (check(tmp_path, {**data, "files": file}, "x") for file in (name, "log.csv"))
    assert counts(found) == [297, 5, 292, 0]
    assert (found["data"], found["columns"]) == (from_csv["data"], from_csv["columns"])


def test_cut_files_are_refused_by_name(tmp_path):
    write_d4rl(tmp_path, timeouts=THIRD)
    frame = pd.DataFrame({"observations_0": range(99), "actions_0": range(99)})
    frame.to_parquet(tmp_path / "log.parquet")
    frame.to_feather(tmp_path / "log.feather")
    for name in ("d4rl.hdf5", "log.parquet", "log.feather"):
        whole = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(whole[: len(whole) // 2])
        assert f"{name}: cannot read it" in refusal(tmp_path, {"files": name, **FLAT})


def test_d4rl_timeouts_that_are_flagged_a_row_late_are_moved(tmp_path):
    found = check(tmp_path, write_d4rl(tmp_path, timeouts=np.isin(np.arange(5), [0, 3])))
    assert counts(found) == [300, 120, 180, 0]
    assert "flagged a row late" in json.dumps(found)


def plant_frame():
    rng = np.random.default_rng(0)
    index = pd.date_range("2024-03-01", periods=400, freq="min")
    frame = pd.DataFrame(rng.integers(400, size=(400, 2)) / 4, index, ["x", "u"])
    return frame.drop(index[[100, 200]])


def read_as(folder, name, **keys):
    found = check(folder, {"files": name, "observations": "x", "actions": "u", **keys}, "x")
    return found["data"], found["columns"]


def test_every_arrow_layout_reads_as_its_csv_does(tmp_path):
    frame = plant_frame()
    frame.to_csv(tmp_path / "log.csv")
    expected = read_as(tmp_path, "log.csv")
    assert (expected[0]["episodes"], expected[0]["interval"]) == (3, 60)

    ragged = [[1.0] * (row % 3) for row in range(len(frame))]
    frame.assign(ragged=ragged, notes=[["a"]] * len(frame)).to_parquet(tmp_path / "index.parquet")
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(tmp_path / "stream.arrows", table.schema) as stream:
        stream.write_table(table, max_chunksize=64)
    (tmp_path / "parts").mkdir()
    for part in range(12):
        frame.iloc[34 * part : 34 * part + 34].to_parquet(tmp_path / f"parts/part-{part}.parquet")
    long = frame.melt(var_name="tag", ignore_index=False).reset_index(names="when")
    long.to_parquet(tmp_path / "by_tag", partition_cols=["tag"])
    for name in ("index.parquet", "stream.arrows", "parts", "by_tag"):
        assert read_as(tmp_path, name) == expected, name

    frame.assign(x=[[0.0, x] for x in frame.x]).to_parquet(tmp_path / "lists.parquet")
    column = {"name": "x", "column": "x_1"}
    assert read_as(tmp_path, "lists.parquet", observations=column) == expected


def write_workbook(path, frame):
    """As Excel saves it: shared strings, dates as styled days, and no element for an empty cell."""
    days = (frame.index - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    rows = [
        '<row r="1"><c r="A1" t="inlineStr"><is><t>Boiler 2, March</t></is></c></row>',
        '<row r="3"><c r="A3" t="s"><v>0</v></c><c r="C3" t="s"><v>1</v></c>'
        '<c r="D3" t="s"><v>2</v></c></row>',
        *(
            f'<row><c s="1"><v>{day!r}</v></c><c r="C{row}" s="2"><f>B1</f><v>{x}</v></c>'
            f"<c><v>{u}</v></c></row>"
            for row, (day, x, u) in enumerate(zip(days, frame.x, frame.u, strict=True), 4)
        ),
    ]
    parts = {
        "workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="Cover" r:id="a"/>'
        '<sheet name="Data" r:id="b"/></sheets></workbook>',
        "_rels/workbook.xml.rels": '<Relationships><Relationship Id="b" Target="/xl/data.xml"/>'
        '<Relationship Id="a" Target="cover.xml"/></Relationships>',
        "sharedStrings.xml": "<sst><si><r><t>Ze</t></r><r><t>it</t></r></si><si><t>x</t></si>"
        "<si><t>u</t></si></sst>",
        "styles.xml": '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd.mm.yy hh:mm"/>'
        '<numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;"/></numFmts><cellXfs><xf/>'
        '<xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>',
        "cover.xml": f"<worksheet><sheetData>{rows[0]}</sheetData></worksheet>",
        "data.xml": f"<worksheet><sheetData>{''.join(rows)}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        for name, text in parts.items():
            book.writestr(f"xl/{name}", text)


def test_a_workbook_reads_as_its_csv_does(tmp_path):
    plant_frame().to_csv(tmp_path / "log.csv")
    write_workbook(tmp_path / "log.xlsx", plant_frame())
    assert read_as(tmp_path, "log.xlsx", sheet="data") == read_as(tmp_path, "log.csv")
    assert "Did you mean 'Data'?" in refusal(
        tmp_path, {"files": "log.xlsx", "sheet": "Dta", **FLAT}
    )
    assert "sheet 'Cover' (the first of 2; data.sheet" in refusal(
        tmp_path, {"files": "log.xlsx", **FLAT}
    )
    np.savez(tmp_path / "log.npz", x=[1])
    assert ".npz" in refusal(tmp_path, {"files": "log.npz", **FLAT})
