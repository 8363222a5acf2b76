"""Compiles every Numba function ahead of the first job."""

import importlib
import pkgutil
from pathlib import Path

from samplers import diagnostics, kernels
from samplers.compiler import routines
from samplers.compiler.routines import entry_points
from samplers.diagnostics import warm as diagnostics_warm
from samplers.fit import sample
from samplers.jit import cache_folder
from samplers.kernels.routines import Routine

_FIRST_JOB = {
    "target": {
        "family": "custom",
        "model": "a[2] ~ normal(0, 1); s ~ gamma(2, 2); y ~ student_t(s, a[0] + a[1], 1)",
        "data": {"y": [1, 2]},
    },
    "sampler": {"draws": 10},
    "seed": 0,
}
"""Running it loads the parser's tables, LLVM, LAPACK and SciPy's special functions."""


def _markers() -> list[Path]:
    return [cache_folder(Path(package.__path__[0])) / "complete" for package in (kernels, diagnostics, routines)]


def is_compiled() -> bool:
    """Whether `warm_up` will find its work in the cache."""
    return all(marker.exists() for marker in _markers())


def warm_up() -> None:
    for module in pkgutil.iter_modules(kernels.__path__):
        importlib.import_module(f"{kernels.__name__}.{module.name}")
    for routine in Routine.defined:
        _ = routine.address
    diagnostics_warm.warm_up()
    entry_points.warm_up()
    sample(_FIRST_JOB)
    for marker in _markers():
        if not marker.exists() and marker.parent.is_dir():
            marker.touch()
