"""Loads the extension so that it shares one LibTorch with the torch package."""

import importlib
from importlib.util import find_spec
from pathlib import Path


def load_extension() -> str:
    """Returns inlier's version."""
    # conda-forge's torch links to the LibTorch that we load. PyPI's works only on its own copy, and
    # the first one loaded serves the whole process.
    spec = find_spec("torch")
    library = Path(spec.origin).parent / "lib/libtorch_cpu.so" if spec and spec.origin else None
    has_own_copy = library and library.exists() and not library.is_symlink()
    torch = importlib.import_module("torch") if has_own_copy else None
    try:
        native = importlib.import_module("inlier._native")
    except ImportError as error:
        raise ImportError(
            f"{error}. inlier needs the versions of conda-forge's libraries, and of torch, that it "
            "was built with. Install those, or build it again here: see docs/guides/python.md."
        ) from error
    if torch and not torch.__version__.startswith(f"{native.torch_version}."):
        raise ImportError(
            f"inlier was built for torch {native.torch_version}, and this Python has "
            f"{torch.__version__}. Run: pip install 'torch=={native.torch_version}.*'"
        )
    return str(native.version)
