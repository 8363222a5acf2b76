"""The variance of amounts with a long tail, which most samples understate, as they do the mean.

So each variant is given one more value in imagination: the next record, at the size that its largest values foretell.
"""

import math

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.ab_test.experiment import Experiment

_LONGEST_TAIL = 2.0
"""Hill's estimate from a few values can be any size. That of a lognormal with an `sdlog` of 3 is under this."""


def next_records(test: Experiment, values: Floats) -> Floats:
    """For each variant, from its values above 0. It is 0 if there are none."""
    records, rows = np.zeros(len(test.sizes)), np.flatnonzero(values > 0)
    rows = rows[np.lexsort((-values[rows], test.variants.codes[rows]))]
    codes, starts = np.unique(test.variants.codes[rows], return_index=True)
    for code, own in zip(codes, np.split(rows, starts[1:]), strict=False):
        records[code] = _next_record(values[own], test.rows.frequencies[own])
    return records


def _next_record(descending: Floats, frequencies: Floats) -> float:
    """Hill's estimate, from the largest √n values, is the mean logarithm of the ratio of one record to the last.

    A largest value that has come more than once is a ceiling, as is the top of a price list.
    """
    ends = np.cumsum(frequencies)
    if frequencies[descending == descending[0]].sum() > 1 or len(descending) == 1:
        return float(descending[0])
    count = math.isqrt(int(ends[-1]))
    edge = int(np.searchsorted(ends, count, "right"))
    tail = frequencies[:edge] @ np.log(descending[:edge] / descending[edge]) / count
    return float(descending[0] * math.exp(min(tail, _LONGEST_TAIL)))
