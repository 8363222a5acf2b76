"""Whether divergences gather in one part of the posterior. Those that do mark the edge of a region that is left out."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaincc

from drawbridge.samplers.draws import DrawSource, Variable, column_ranges

FALSE_ALARM = 0.01
"""The chance, over all parameters, that divergences which fall anywhere alike seem to gather."""
_READ_VALUES = 1 << 20


def where_divergences_gather(source: DrawSource, variables: Sequence[Variable]) -> str | None:
    """The parameter at one end of whose range they lie, by Fisher's combination of their ranks."""
    ranges = list(column_ranges(variables))
    flags = next(columns for each, columns in ranges if each.role == "statistic" and each.name == "diverging")
    diverged = source.read_columns(flags.start, flags.stop).ravel() > 0
    parameters = [(each, columns) for each, columns in ranges if each.role == "parameter" and not each.discrete]
    name, least = None, FALSE_ALARM / max(1, 2 * sum(len(columns) for _, columns in parameters))
    width = max(1, _READ_VALUES // len(diverged))
    for variable, columns in parameters if diverged.any() else ():
        for start in range(columns.start, columns.stop, width):
            draws = source.read_columns(start, min(start + width, columns.stop)).reshape(-1, len(diverged))
            for signed in (draws, -draws):
                ranks = [np.sort(column).searchsorted(column[diverged], "right") for column in signed]
                surprise = -np.log(np.array(ranks) / len(diverged)).sum(axis=1).min()
                if (chance := gammaincc(diverged.sum(), surprise)) < least:
                    name, least = variable.name, chance
    return name
