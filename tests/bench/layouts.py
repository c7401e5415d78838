"""`inlier check` on the same logs in each layout, beside a plain CSV of them."""

import json
import os
import tempfile
import warnings
import zipfile
from pathlib import Path

import h5py
import minari
import numpy as np
import pandas as pd
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer

from tests.bench.chain import STEPS, chain_config
from tests.bench.timing import row, timed
from tests.support.program import as_options

EPISODES = 200
NUMBERED = {
    "data.observations": [f"observations_{i}" for i in range(8)],
    "data.actions": ["actions_0", "actions_1"],
    "reward": "observations_0",
}


def write_workbook(path, table):
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in table)
    rows = ("".join(f"<c><v>{it}</v></c>" for it in values) for values in table.to_numpy())
    sheet = "".join(f"<row>{cells}</row>" for cells in (header, *rows))
    parts = {
        "workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="Log" r:id="a"/></sheets>'
        "</workbook>",
        "_rels/workbook.xml.rels": '<Relationships><Relationship Id="a" Target="log.xml"/>'
        "</Relationships>",
        "log.xml": f"<worksheet><sheetData>{sheet}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, text in parts.items():
            book.writestr(f"xl/{name}", text)


def historians_exports(folder, table):
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index + 100 * table.episode, "s")
    tags = table.drop(columns="episode").set_index(pd.Index(times, name="time"))
    tags.to_csv(folder / "dated.csv")
    yield "dates", {"data.files": "dated.csv"}
    tags.reset_index().melt("time", var_name="tag").to_csv(folder / "tags.csv", index=False)
    yield "a row for each tag and time", {"data.files": "tags.csv"}
    pairs = [tags[name].rename_axis(f"{name} time").reset_index() for name in tags]
    pd.concat(pairs, axis=1).to_csv(folder / "pairs.csv", index=False)
    yield "a time column for each tag", {"data.files": "pairs.csv"}
    for name in tags:
        tags[name].to_csv(folder / f"tag-{name}.csv")
    yield "a file for each tag", {"data.files": "tag-*.csv"}


def binary_files(folder, table):
    table.to_parquet(folder / "log.parquet")
    yield "Parquet", {"data.files": "log.parquet"}
    write_workbook(folder / "log.xlsx", table)
    yield "a workbook", {"data.files": "log.xlsx"}

    states, actions = (table.filter(regex=it).to_numpy(np.float32) for it in ("^x", "^u"))
    never = np.zeros(len(table), bool)
    with h5py.File(folder / "log.hdf5", "w") as file:
        file.update(observations=states, actions=actions, rewards=states[:, 0], terminals=never)
        file["timeouts"] = np.arange(len(table)) % STEPS == STEPS - 1
    yield "D4RL", NUMBERED | {"data.files": "log.hdf5"}

    def episode(first):
        steps = slice(first, first + STEPS - 1)
        return EpisodeBuffer(
            observations=states[first : first + STEPS],
            actions=actions[steps],
            rewards=states[steps, 0],
            terminations=never[steps],
            truncations=never[steps],
        )

    os.environ["MINARI_DATASETS_PATH"] = str(folder)
    warnings.filterwarnings("ignore", module="minari")  # It asks for authors and links.
    minari.create_dataset_from_buffers(
        "log-v0",
        [episode(first) for first in range(0, len(table), STEPS)],
        observation_space=spaces.Box(-np.inf, np.inf, states.shape[1:]),
        action_space=spaces.Box(-1, 1, actions.shape[1:]),
    )
    yield "Minari", NUMBERED | {"data.files": "log-v0"}


def compare():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = chain_config(folder, EPISODES, feeds=2)
        table = pd.read_csv(folder / json.loads(config.read_text())["data"]["files"])
        plain = timed("check", config)
        for write in (historians_exports, binary_files):
            for layout, settings in write(folder, table):
                ours = timed("check", config, *as_options(settings))
                note = f"peak memory {ours[1]:.0f} MB against {plain[1]:.0f} MB"
                work = f"check, {len(table):,} x 10, {layout}"
                yield row(work, "a plain CSV", ours[:1], plain[:1], note, "s")
