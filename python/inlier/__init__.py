"""Learns a controller from a plant's logs, and keeps it where the data is."""

import importlib
from typing import TYPE_CHECKING

from inlier.loading import load_extension

__version__ = load_extension()

from inlier.errors import Error, InputError
from inlier.jobs import check, fit, run
from inlier.policy import Policy
from inlier.runs import Run, load

# These load on first use, so that scikit-learn and Dask stay optional.
_MODULES = {
    "GaussianMixture": "mixture",
    "KernelDensity": "kernel_density",
    "Sweep": "sweep_table",
    "sweep": "sweeps",
}

if TYPE_CHECKING:
    from inlier.kernel_density import KernelDensity
    from inlier.mixture import GaussianMixture
    from inlier.sweep_table import Sweep
    from inlier.sweeps import sweep
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'inlier' has no attribute '{name}'")
        return getattr(importlib.import_module(f"inlier.{_MODULES[name]}"), name)


__all__ = [
    "Error",
    "GaussianMixture",
    "InputError",
    "KernelDensity",
    "Policy",
    "Run",
    "Sweep",
    "__version__",
    "check",
    "fit",
    "load",
    "run",
    "sweep",
]
