"""Reads one element's draws by name."""

import numpy as np
from numpy.typing import NDArray

from drawbridge.app.jobs.draws_file import DrawsReader
from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.draws import column_ranges
from drawbridge.samplers.errors import InvalidJob, Problem, suggestion

LARGEST = 1e300
"""Beyond this, sums and differences of draws overflow."""

Flags = NDArray[np.bool_]


def read_element(draws: DrawsReader, name: str, pointer: str) -> Floats:
    """Shaped (chain, draw), with NaN for whatever has no place on an axis."""
    known = [variable.name for variable in draws.variables if not variable.shape]
    for variable, columns in column_ranges(draws.variables):
        if name.startswith(variable.name):
            if name in (names := variable.element_names()):
                values = _read_column(draws, columns[names.index(name)])
                values[(values > LARGEST) | (values < -LARGEST)] = np.nan
                return values
            known += names[:1000]
    raise InvalidJob(Problem(pointer, f"The job has no element '{name[:100]}'.{suggestion(name, known)}"))


def read_divergences(draws: DrawsReader) -> Flags:
    """Shaped (chain, draw). All false for a sampler that cannot diverge."""
    for variable, columns in column_ranges(draws.variables):
        if variable.role == "statistic" and variable.name == "diverging":
            return _read_column(draws, columns.start) > 0
    return np.zeros((draws.chains, draws.draws), bool)


def _read_column(draws: DrawsReader, column: int) -> Floats:
    return draws.read_columns(column, column + 1).reshape(draws.chains, draws.draws)
