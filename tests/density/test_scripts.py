"""The TorchScript of a KDE and of a region gives the answers that the C++ gives."""

import json
import subprocess
from pathlib import Path

import pytest
import torch

PROGRAM = Path(__file__).parents[2] / "build/release/bin/density_script_cases"
TYPES = {"F32": torch.float32, "F64": torch.float64, "I64": torch.int64, "U8": torch.uint8}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    subprocess.run([PROGRAM, folder], check=True)
    return folder


def load(path):
    """The module, its inputs and the expected answers, from one safetensors file."""
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    source = header.pop("__metadata__")["source"]
    tensors = {}
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        values = bytearray(content[start + begin : start + end])
        tensors[name] = torch.frombuffer(values, dtype=TYPES[entry["dtype"]]).view(entry["shape"])
    inputs, answers = tensors.pop("inputs"), tensors.pop("answers")

    class Holder(torch.nn.Module):
        """A new class each time, because define() adds its methods to the class."""

    holder = Holder()
    for name, tensor in tensors.items():
        holder.register_buffer(name, tensor)
    module = torch.jit.script(holder)
    module.define(source)
    return module, inputs, answers


def test_density_log_is_within_the_stated_bound(cases):
    module, points, logs = load(cases / "kde")
    torch.testing.assert_close(module.density_log(points), logs, atol=0.01, rtol=1e-5)


@pytest.mark.parametrize("name", ["angle", "angle-and-speed", "three", "wide-gmm", "wide-kde"])
def test_region_covers_what_is_not_outside(cases, name):
    module, states, outside = load(cases / name)
    assert 0.05 < outside.float().mean() < 0.95
    covers = module.region_covers(states)
    assert covers.dtype == torch.bool
    # The script's KDE is the exact sum, so a state within 0.01 nats of the edge may differ.
    assert (covers == outside.bool()).sum() <= (3 if name == "wide-kde" else 0)
    assert module.region_covers(states[:0]).shape == (0,)
