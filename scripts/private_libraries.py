"""Copies shared libraries so that they share nothing with their namesakes in the same process.

`auditwheel repair` gives copies new file names, which is not enough for a second LibTorch or a
second libstdc++: the loader would still join them by symbol version, and by GNU-unique symbol.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from elftools.elf.elffile import ELFFile

# What manylinux lets a wheel take from the system, less libstdc++, which is often too old.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util|gcc_s|z))\.so\.\d+")
SYMBOL = np.dtype([("name", "<u4"), ("info", "u1"), ("rest", "V19")])
WEAK, GNU_UNIQUE = 2, 10


@dataclass(frozen=True)
class Version:
    """A symbol version, and where its parts lie in the file."""

    name: str
    library: str
    """Where it is needed from. Empty if it is defined here."""
    string: int
    hash: int


def needed_by(file: Path) -> list[str]:
    return subprocess.check_output(["patchelf", "--print-needed", file], text=True).split()


def closure(file: Path, folders: Sequence[Path]) -> dict[str, Path]:
    """Every library that `file` loads, by each name under which it is needed."""
    found: dict[str, Path] = {}
    waiting = [file]
    while waiting:
        for name in needed_by(waiting.pop()):
            if name not in found and not SYSTEM.fullmatch(name):
                places = [folder / name for folder in folders if (folder / name).exists()]
                if not places:
                    raise SystemExit(f"{name} is in none of {', '.join(map(str, folders))}.")
                found[name] = places[0].resolve()
                waiting.append(found[name])
    return found


def private_name(library: Path) -> str:
    return library.name.replace(".so", "-inlier.so", 1)


def _versions(elf: Any) -> Iterator[Version]:
    if defined := elf.get_section_by_name(".gnu.version_d"):
        at = defined["sh_offset"]
        for entry, names in defined.iter_versions():
            first = next(names)
            if not entry["vd_flags"] & 1:  # That one is the file's own name.
                yield Version(first.name, "", first["vda_name"], at + 8)
            at += entry["vd_next"]
    if needed := elf.get_section_by_name(".gnu.version_r"):
        at = needed["sh_offset"]
        for entry, names in needed.iter_versions():
            place = at + entry["vn_aux"]
            for each in names:
                yield Version(each.name, entry.name, each["vna_name"], place)
                place += each["vna_next"]
            at += entry["vn_next"]


def _elf_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = ((value << 4) + byte) & 0xFFFFFFFF
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


def isolate(file: Path) -> list[str]:
    """Edits `file` in place, and returns the symbol versions that it needs from the system."""
    with file.open("rb") as stream:
        elf: Any = ELFFile(stream)
        versions = list(_versions(elf))
        strings, table = (elf.get_section_by_name(name).header for name in (".dynstr", ".dynsym"))
    contents = np.memmap(file, np.uint8, "r+")
    symbols = contents[table.sh_offset :][: table.sh_size].view(SYMBOL)
    unique = symbols["info"] >> 4 == GNU_UNIQUE
    symbols["info"][unique] = WEAK << 4 | symbols["info"][unique] & 0xF

    text = contents[strings.sh_offset :][: strings.sh_size]
    ends = np.flatnonzero(text == 0)
    others = np.setdiff1d(symbols["name"], [version.string for version in versions])
    taken = set(ends[np.searchsorted(ends, others)].tolist())
    for version in versions:
        if SYSTEM.fullmatch(version.library):
            continue
        # The other case is as long, so nothing moves. But linkers let strings share their tails.
        name = version.name.swapcase().encode()
        if version.string + len(name) in taken:
            raise SystemExit(f"{file}: a symbol shares its text with the version {version.name}.")
        text[version.string :][: len(name)] = list(name)
        contents[version.hash :][:4] = list(_elf_hash(name).to_bytes(4, "little"))
    contents.flush()
    return [version.name for version in versions if SYSTEM.fullmatch(version.library)]


def copy_privately(file: Path, copy: Path, libraries: dict[str, Path], folder: Path) -> list[str]:
    """The copy loads the copies of `libraries` in `folder`. Returns what `isolate` does."""
    shutil.copyfile(file, copy)
    subprocess.run(["strip", "--strip-unneeded", copy], check=True)
    from_system = isolate(copy)
    path = f"$ORIGIN/{os.path.relpath(folder, copy.parent)}"
    edits = ["--set-soname", copy.name, "--force-rpath", "--set-rpath", path]
    for name in needed_by(copy):
        if name in libraries:
            edits += ["--replace-needed", name, private_name(libraries[name])]
    subprocess.run(["patchelf", *edits, copy], check=True)
    return from_system
