"""Packs compiled modules as manylinux wheels, each with every library that it loads.

usage: python -m scripts.wheels OUT RUNTIME MODULE...
RUNTIME is an environment whose libraries go in place of this one's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from scikit_build_core.build import build_wheel

from scripts.private_libraries import closure, copy_privately, private_name

# These are compiled into the module, so no shared library names them.
HEADER_ONLY = {"cli11", "eigen", "highfive", "indicators", "nlohmann_json", "pybind11"}


def add_licences(prefixes: list[Path], libraries: Iterable[Path], folder: Path) -> None:
    """Those of the conda packages that the libraries come from."""
    bundled, notices = set(libraries), set()
    for prefix in prefixes:
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_text())
            name = package["name"]
            if name in HEADER_ONLY or not bundled.isdisjoint(prefix / f for f in package["files"]):
                notices.add(f"{name} {package['version']}: {package.get('license')}\n")
                texts = Path(package.get("extracted_package_dir", prefix)) / "info/licenses"
                if texts.is_dir():
                    shutil.copytree(texts, folder / name, dirs_exist_ok=True)
    heading = "This wheel holds code of these conda-forge packages:\n\n"
    (folder / "THIRD_PARTY").write_text(heading + "".join(sorted(notices)))


def platform_tag(system_versions: list[str]) -> str:
    """The oldest of auditwheel's platforms that has all those symbol versions."""
    machine = os.uname().machine
    policies = json.loads((files("auditwheel") / "policy/manylinux-policy.json").read_text())
    for policy in sorted(policies, key=lambda policy: -policy["priority"]):
        known = policy["symbol_versions"].get(machine, {})
        if {f"{name}_{number}" for name in known for number in known[name]} >= {*system_versions}:
            return f"{policy['name']}_{machine}"
    raise SystemExit(f"no manylinux platform has all of {sorted({*system_versions})}.")


def pack(out: Path, runtime: Path, modules: list[Path], tree: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(Path(folder) / build_wheel(folder)).extractall(tree)
    [metadata] = tree.glob("*.dist-info")
    prefixes = [runtime.resolve(), Path(sys.prefix).resolve()]
    libraries = closure(modules[0], [prefix / "lib" for prefix in prefixes])
    bundle = tree / "inlier.libs"
    bundle.mkdir()
    needs = []
    for library in set(libraries.values()):
        needs += copy_privately(library, bundle / private_name(library), libraries, bundle)
    add_licences(prefixes, libraries.values(), metadata / "licenses")

    out.mkdir(parents=True, exist_ok=True)
    for module in modules:
        copy = tree / "inlier" / module.name
        platform = platform_tag(needs + copy_privately(module, copy, libraries, bundle))
        python = "cp" + module.name.split("-")[1]
        (metadata / "WHEEL").write_text(
            "Wheel-Version: 1.0\nGenerator: inlier\nRoot-Is-Purelib: false\n"
            f"Tag: {python}-{python}-{platform}\n"
        )
        subprocess.run([sys.executable, "-m", "wheel", "pack", tree, "-d", out], check=True)
        copy.unlink()


def main() -> None:
    out, runtime, *modules = map(Path, sys.argv[1:])
    os.environ["PATH"] += f":{runtime}/bin"  # For patchelf.
    with tempfile.TemporaryDirectory() as tree:
        pack(out, runtime, modules, Path(tree))


if __name__ == "__main__":
    main()
