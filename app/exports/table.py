"""What CSV and Arrow share: a row for each draw, chain by chain, with `chain`, `draw`, and a column an element."""

import numpy as np
from numpy.typing import NDArray

from drawbridge.app.exports.names import INDEX, Names
from drawbridge.app.exports.selection import Selection


def column_names(selection: Selection) -> list[str]:
    names = Names()
    return [*INDEX, *(names.claim(name) for variable, _ in selection.variables for name in variable.element_names())]


def stored_columns(selection: Selection) -> tuple[range, NDArray[np.intp]]:
    """The one range of stored columns to read, and the place of each element within it."""
    if not selection.variables:
        return range(0), np.empty(0, np.intp)
    ranges = [columns for _, columns in selection.variables]
    span = range(min(each.start for each in ranges), max(each.stop for each in ranges))
    return span, np.concatenate([np.arange(each.start, each.stop) for each in ranges]) - span.start
