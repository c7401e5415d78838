"""Loads the extension, which in a wheel has a private copy of LibTorch."""

import ctypes
import importlib
import os
from pathlib import Path

# Something that every LibTorch defines.
LIBTORCH_SYMBOL = "_ZN3c1010Dispatcher13realSingletonEv"


def load_extension() -> str:
    """Returns inlier's version."""
    if (Path(__file__).parents[1] / "inlier.libs").is_dir():
        # Ours would register its operators with that one, and abort.
        if hasattr(ctypes.CDLL(None), LIBTORCH_SYMBOL):
            raise ImportError(
                "another package has loaded LibTorch with RTLD_GLOBAL. Import inlier before it."
            )
        # LLVM's OpenMP would otherwise abort on meeting the copy in conda's torch or NumPy.
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    return str(importlib.import_module("inlier._native").version)
