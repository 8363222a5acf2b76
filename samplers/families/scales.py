"""The summaries that default priors are scaled to."""

import numpy as np

from drawbridge.samplers.arrays import Floats


def mean_and_sd(values: Floats, frequencies: Floats) -> tuple[float, float]:
    """In any units. The standard deviation is 0 if the values differ by rounding alone."""
    size = float(max(values.max(), -values.min())) or 1.0
    deviations, total = values / size, frequencies.sum()
    mean = float(deviations @ frequencies / total)
    deviations -= mean
    drift = float(deviations @ frequencies / total)  # What rounding left in a long sum.
    deviations -= drift
    mean, sd = mean + drift, float(np.sqrt(np.square(deviations, out=deviations) @ frequencies / total))
    return size * mean, size * sd if sd > 1e-14 else 0.0


def scale_of(values: Floats, frequencies: Floats | None = None) -> float:
    """Their standard deviation, or failing that their size, or 1."""
    sd = mean_and_sd(values, np.ones(len(values)) if frequencies is None else frequencies)[1]
    return sd or float(np.abs(values).max()) or 1.0
