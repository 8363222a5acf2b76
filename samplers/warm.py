"""Compiles every Numba function ahead of the first job."""

import hashlib
import importlib
import pkgutil
import sys
from pathlib import Path

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numba.core import config

from drawbridge.samplers import diagnostics, kernels
from drawbridge.samplers.checks import fit as fit_checks
from drawbridge.samplers.checks.fit.discrepancies import polynomials
from drawbridge.samplers.compiler import routines
from drawbridge.samplers.compiler.routines import entry_points
from drawbridge.samplers.diagnostics import warm as diagnostics_warm
from drawbridge.samplers.fit import sample
from drawbridge.samplers.jit import cache_folder, source_files
from drawbridge.samplers.kernels import effects
from drawbridge.samplers.kernels.routines import Routine

_FIRST_TARGETS = (
    {
        "family": "custom",
        "model": "a[2] ~ normal(0, 1); s ~ gamma(2, 2); y ~ student_t(s, a[0] + a[1], 1)",
        "data": {"y": [1, 2]},
    },
    {"family": "regression", "params": {"formula": "y ~ x"}, "data": {"x": [1, 2, 3, 4], "y": [2, 1, 4, 3]}},
)
"""Running them loads the parsers' tables, LLVM, LAPACK and SciPy's special functions."""


def _markers() -> list[Path]:
    """Named by all that Numba's own entries depend on: the build, the processor, and each file's path and time."""
    processor = config.CPU_NAME or get_host_cpu_name(), config.CPU_FEATURES or get_host_cpu_features().flatten()
    markers = []
    for folder in (Path(package.__path__[0]) for package in (kernels, effects, diagnostics, routines, fit_checks)):
        files = [(str(path), path.stat().st_mtime) for path in source_files(folder)]
        digest = hashlib.sha256(repr((sys.version, numba.__version__, processor, files)).encode()).hexdigest()
        markers.append(cache_folder(folder) / f"complete-{digest[:16]}")
    return markers


def is_compiled() -> bool:
    """Whether `warm_up` will find its work in the cache."""
    return all(marker.exists() for marker in _markers())


def warm_up() -> None:
    for module in pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}."):
        importlib.import_module(module.name)
    for routine in Routine.defined:
        _ = routine.address
    diagnostics_warm.warm_up()
    entry_points.warm_up()
    polynomials(np.eye(2))
    for target in _FIRST_TARGETS:
        sample({"target": target, "sampler": {"draws": 10}, "seed": 0})
    for marker in _markers():
        if not marker.exists() and marker.parent.is_dir():
            marker.touch()
