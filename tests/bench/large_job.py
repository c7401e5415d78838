"""The whole job on 100,000 rows, on two threads beside one."""

import tempfile
from pathlib import Path

from tests.bench.chain import chain_config
from tests.bench.job import timed_job
from tests.bench.timing import row


def compare():
    with tempfile.TemporaryDirectory() as name:
        config = chain_config(Path(name), 100, feeds=2)
        two, one = timed_job(config), timed_job(config, threads=1)
        files = (config.parent / it / "policy.safetensors" for it in ("run", "run-1"))
        stages = ", ".join(f"{stage} {one[1][stage]:.1f} to {two[1][stage]:.1f}" for stage in one[1])
        note = f"{len({file.read_bytes() for file in files})} distinct policy; "
        note += f"peak memory {two[2]:.0f} MB; {stages}"
        yield row("100,000 rows of 10 columns, two threads", "one", two[:1], one[:1], note, "s")
