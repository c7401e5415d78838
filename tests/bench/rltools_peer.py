"""Builds and runs RLtools's SAC, with OpenBLAS and the compiler flags that its own package uses."""

import os
import subprocess
from functools import cache
from pathlib import Path

from tests.bench.timing import ROOT, measured

SOURCE = Path(__file__).parent / "peers/rltools_sac.cpp"


@cache
def program(architecture):
    peers = Path(os.environ["INLIER_PEERS"])
    built = ROOT / f"build/peers/rltools_sac_{architecture}"
    if built.exists() and built.stat().st_mtime > SOURCE.stat().st_mtime:
        return built
    built.parent.mkdir(exist_ok=True)
    headers = next(peers.glob("lib/python*/site-packages/rltools/external/rl_tools/include"))
    flags = [
        "-std=c++17",
        "-O3",
        f"-march={architecture}",
        "-ffast-math",
        "-DNDEBUG",
        "-DRL_TOOLS_BACKEND_ENABLE_OPENBLAS",
    ]
    blas = peers / "lib/libopenblas.so"
    paths = [f"-I{headers}", f"-I{peers}/include", f"-Wl,-rpath,{blas.parent}"]
    subprocess.run(["c++", *flags, *paths, SOURCE, blas, "-o", built], check=True)
    return built


def rltools(*arguments, avx2=False):
    settings = os.environ | ({"OPENBLAS_CORETYPE": "Haswell"} if avx2 else {})
    return measured(program("haswell" if avx2 else "native"), *arguments, env=settings)
