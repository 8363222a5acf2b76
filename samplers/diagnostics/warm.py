"""Compiles the diagnostics ahead of the first job."""

import numpy as np

from drawbridge.samplers.diagnostics.columns import ColumnMeter
from drawbridge.samplers.diagnostics.measures import Measures


def warm_up() -> None:
    """Compile every Numba function of this package, or load it from the cache."""
    ColumnMeter(2, 8).measure(np.arange(32.0).reshape(2, 2, 8), Measures.blank(2, 2), lambda: None)
