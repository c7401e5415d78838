"""Runs clang-tidy on several sources at a time, because most of its work is in their headers."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LARGEST_BATCH = 12
CONFIG = Path(__file__).parents[1] / ".clang-tidy"
# The name that an unindented line declares or defines, unless it is a member of a class.
DECLARED = re.compile(r"(?m)^(?!namespace|TEST|[\s/#}])[^(={\n]*?(?<![\w:])(\w+) ?(?:[(={;]|: )")


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    family: str
    """Only sources of one family share a batch."""
    names: frozenset[str]


def read_source(entry: dict[str, str]) -> Source:
    path = Path(entry["file"]).resolve()
    text = path.read_text()
    words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
    flags = tuple(word for word in words if word.startswith(("-D", "-I", "-isystem", "-std")))
    target = entry["output"].partition(".dir/")[0]
    # Highway's sources include themselves, once for each instruction set.
    family = str(path) if "foreach_target.h" in text else target
    return Source(path, flags, family, frozenset(DECLARED.findall(text)))


def batches_of(sources: list[Source]) -> list[list[Source]]:
    """No two sources of a batch define the same name."""
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            fits = len(batch) < LARGEST_BATCH and batch[0].family == source.family
            if fits and not any(source.names & other.names for other in batch):
                batch.append(source)
                break
        else:
            batches.append([source])
    return batches


def findings(batch: list[Source]) -> str:
    flags = dict.fromkeys(flag for source in batch for flag in source.flags)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{source.path}"  // NOLINT\n' for source in batch)
        joined.flush()
        unit = joined.name if len(batch) > 1 else str(batch[0].path)
        command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", unit, "--", *flags]
        result = subprocess.run([*command, "-Wreserved-identifier"], capture_output=True, text=True)
    return result.stdout + result.stderr if result.returncode != 0 else ""


def is_clean(batch: list[Source]) -> bool:
    """Sources can clash in a batch, so a finding counts only once a source shows it alone."""
    found = findings(batch)
    if found and len(batch) > 1:
        named = [source for source in batch if f"{source.path}:" in found] or batch
        rest = [source for source in batch if source not in named]
        results = [is_clean([source]) for source in named]
        return (not rest or is_clean(rest)) and all(results)
    print(found, end="", flush=True)
    return not found


def tidy(files: list[str], build: Path) -> list[bool]:
    """Whether each batch of those among `files` that `build` compiles is clean."""
    wanted = {Path(name).resolve() for name in files}
    entries = json.loads((build / "compile_commands.json").read_text())
    once = {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}
    sources = [read_source(entry) for path, entry in sorted(once.items()) if path in wanted]
    with ThreadPoolExecutor(int(os.environ.get("INLIER_JOBS", 0)) or os.cpu_count()) as pool:
        return list(pool.map(is_clean, sorted(batches_of(sources), key=len, reverse=True)))
