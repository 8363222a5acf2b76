"""Split R-hat and effective sample size (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021)."""

import math
from collections.abc import Callable

import numpy as np
from scipy.fft import next_fast_len

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.jit import jit

DIRECT_LAGS = 160
"""Autocovariances are summed lag by lag, as few are usually needed. Past this many, one FFT is cheaper."""
FFT_VALUES = 1 << 18
"""How many values are transformed at once, unless one half chain has more."""

_UNFINISHED = 0.0


class Mixing:
    """How well the half chains of each column mix. Centres `halves`, shaped (column, half chain, draw), in place."""

    def __init__(self, halves: Floats) -> None:
        self._centred = halves
        self._within = np.empty(len(halves))
        self._pooled = np.empty(len(halves))
        _centre(halves, self._within, self._pooled)

    def r_hat(self) -> Floats:
        """NaN for a constant; infinite where each half chain holds a constant and they differ."""
        return np.sqrt(self._pooled / self._within)

    def ess(self, checkpoint: Callable[[], None]) -> Floats:
        """NaN where no half chain moves."""
        centred, within, pooled = self._centred, self._within, self._pooled
        sizes = np.empty(len(centred))
        if _geyer(centred, within, pooled, np.empty(0), sizes):
            for column in np.flatnonzero(sizes == _UNFINISHED):
                one = slice(column, column + 1)
                products = _lagged_products(centred[column], checkpoint)
                _geyer(centred[one], within[one], pooled[one], products, sizes[one])
        return sizes


def _lagged_products(centred: Floats, checkpoint: Callable[[], None]) -> Floats:
    """For every lag, the sum over half chains and draws of x[t] x[t + lag]."""
    length = centred.shape[1]
    padded = 2 * next_fast_len(length, real=True)
    step = max(1, FFT_VALUES // length)
    power = np.zeros(padded // 2 + 1)
    for start in range(0, len(centred), step):
        checkpoint()
        spectrum = np.fft.rfft(centred[start : start + step], padded)
        power += (spectrum.real**2 + spectrum.imag**2).sum(axis=0)
    return np.fft.irfft(power, padded)[:length]


@jit
def _centre(halves: Floats, within: Floats, pooled: Floats) -> None:
    columns, count, length = halves.shape
    for column in range(columns):
        squares = grand_mean = between = 0.0
        for half in range(count):
            values = halves[column, half]
            # Measured from the first draw, a constant has exactly no variance.
            first = values[0]
            total = 0.0
            for draw in range(length):
                total += values[draw] - first
            mean = first + total / length
            for draw in range(length):
                values[draw] -= mean
                squares += values[draw] * values[draw]
            shift = mean - grand_mean
            grand_mean += shift / (half + 1)
            between += shift * (mean - grand_mean)
        within[column] = squares / (count * (length - 1))
        pooled[column] = squares / (count * length) + between / (count - 1)


@jit
def _lagged_product(centred: Floats, lag: np.int64, known: Floats) -> float:
    if len(known):
        return float(known[lag])
    total = 0.0
    for half in range(len(centred)):
        for draw in range(centred.shape[1] - lag):
            total += centred[half, draw] * centred[half, np.uint64(draw + lag)]
    return total


@jit
def _geyer(centred: Floats, within: Floats, pooled: Floats, known: Floats, sizes: Floats) -> bool:
    """Fill `sizes` by Geyer's initial monotone sequence, and say whether any column is left unfinished.

    `known` is empty, or holds every lagged product of the only column.
    """
    columns, count, length = centred.shape
    draws = count * length
    unfinished = False
    for column in range(columns):
        if not within[column] > 0:
            sizes[column] = np.nan
            continue
        offset, scale = 1 - within[column] / pooled[column], 1 / (draws * pooled[column])
        lag = np.int64(1)
        even, odd = 1.0, offset + scale * _lagged_product(centred[column], lag, known)
        total, pair = 0.0, np.inf
        while lag < length - 3 and even + odd > 0:
            if lag > DIRECT_LAGS and not len(known):
                sizes[column] = _UNFINISHED
                unfinished = True
                break
            pair = min(pair, even + odd)
            total += pair
            even = offset + scale * _lagged_product(centred[column], lag + 1, known)
            odd = offset + scale * _lagged_product(centred[column], lag + 2, known)
            lag += 2
        else:
            last = even if even > 0 or even + odd >= 0 else 0.0
            sizes[column] = draws / max(2 * total - 1 + last, 1 / math.log10(draws))
    return unfinished
