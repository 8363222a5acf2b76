"""Measures a batch of columns: moments, quantiles, R-hat and effective sample sizes."""

import math
from collections.abc import Callable

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.diagnostics import ranks, rare, tails
from drawbridge.samplers.diagnostics.measures import MIN_DRAWS, Flags, Measures
from drawbridge.samplers.diagnostics.mixing import Mixing
from drawbridge.samplers.jit import jit

PROBABILITIES = np.array([0.025, 0.5, 0.975, 0.05, 0.95])
"""The three quantiles that are reported, then the two whose indicators give the tail ESS."""


class ColumnMeter:
    """Measures columns of one length. Threads may share it."""

    def __init__(self, chains: int, draws: int, by_ranks: bool = True) -> None:
        """Without `by_ranks` it leaves out R-hat and the bulk and tail ESS, which take most of the time."""
        self._by_ranks = by_ranks
        self._halves = (2 * chains, draws // 2)
        self._scores = ranks.normal_scores(math.prod(self._halves))
        positions = (chains * draws - 1) * PROBABILITIES
        self._below = positions.astype(np.int64)
        self._above = np.ceil(positions).astype(np.int64)
        self._fractions = positions - self._below

    @np.errstate(all="ignore")
    def measure(self, draws: Floats, out: Measures, checkpoint: Callable[[], None]) -> None:
        """Fill `out` from draws shaped (column, chain, draw). `checkpoint` is called between the long steps."""
        columns, _, length = draws.shape
        if not (is_finite := np.isfinite(draws)).all():
            out.non_finite_draws[:] = np.count_nonzero(~is_finite, axis=(1, 2))
            # NaN slows NumPy's sort severalfold. A column of infinities likewise ends with no figures.
            draws = np.where(np.isnan(draws).any(axis=(1, 2), keepdims=True), np.inf, draws)
        whole = draws.reshape(columns, -1)
        if length < MIN_DRAWS:
            self._describe(draws, np.sort(whole), out)
            return

        # Splitting a chain of odd length drops its middle draw, which the quantiles still count.
        split = np.delete(draws, length // 2, axis=2).reshape(columns, -1) if length % 2 else whole
        if self._by_ranks:
            scales = self._measure_ranks(draws, split, out, checkpoint)
        else:
            scales = self._describe(draws, np.sort(whole), out)[1]
        checkpoint()
        centred = split * scales[:, None]
        centred -= (out.q50 * scales)[:, None]
        out.ess_mean[:] = Mixing(centred.reshape(columns, *self._halves)).ess(checkpoint)
        if out.non_finite.any():
            for figure in (out.mean, out.sd, out.ess_mean, out.ess_bulk, out.ess_tail, out.r_hat):
                figure[out.non_finite] = np.nan

    def _measure_ranks(self, draws: Floats, split: Floats, out: Measures, checkpoint: Callable[[], None]) -> Floats:
        """Also describes the draws, from the same sort, and returns their scales."""
        columns, _, length = draws.shape
        ascending, origins = ranks.sort(split)
        checkpoint()
        ends, scales = self._describe(draws, np.sort(draws.reshape(columns, -1)) if length % 2 else ascending, out)

        series = np.empty_like(split)
        halves = series.reshape(columns, *self._halves)
        middle = split.shape[1] // 2
        medians = ascending[:, middle - 1] / 2 + ascending[:, middle] / 2
        folded_origins = np.empty_like(origins)
        distances = np.empty_like(ascending)
        ranks.fold(ascending, origins, medians, distances, folded_origins)
        ranks.score_ranks(distances, folded_origins, self._scores, series)
        del distances, folded_origins
        folded_r_hat = Mixing(halves).r_hat()
        checkpoint()

        ranks.score_ranks(ascending, origins, self._scores, series)
        del ascending, origins
        bulk = Mixing(halves)
        np.fmax(bulk.r_hat(), folded_r_hat, out=out.r_hat)
        out.ess_bulk[:] = bulk.ess(checkpoint)

        for tail in ends:
            checkpoint()
            np.less_equal(split, tail[:, None], out=series)
            # A constant indicator has no ESS, and `fmin` skips it.
            np.fmin(out.ess_tail, Mixing(halves).ess(checkpoint), out=out.ess_tail)

        nearly_constant = (ends[0] == ends[1]) & (out.sd > 0)
        if nearly_constant.any():
            out.agreement[nearly_constant] = rare.agreement(draws[nearly_constant], out.q50[nearly_constant])
        return scales

    def _describe(self, draws: Floats, ascending: Floats, out: Measures) -> tuple[Floats, Floats]:
        """Fill in what ignores the order of draws. Returns the two tail quantiles, and scales that bring draws to 1."""
        below, above = ascending[:, self._below], ascending[:, self._above]
        gaps = above / 2 - below / 2
        quantiles = below + gaps * (2 * self._fractions)
        largest = np.maximum(-ascending[:, 0], ascending[:, -1])
        out.q2_5[:], out.q50[:], out.q97_5[:] = quantiles.T[:3]
        # A power of two scales exactly, and keeps squares of 1e-300 and of 1e300 in range.
        scales = np.ldexp(1.0, np.minimum(-np.frexp(largest)[1], 1000))
        _moments(draws, scales, out.q50 * scales, out.mean, out.sd, out.frozen)
        np.divide(out.mean, scales, out=out.mean)
        np.divide(out.sd, scales, out=out.sd)
        if len(suspects := tails.far_reaching(ascending, out.q50, quantiles.T[3:])):
            out.tail_shape[suspects] = tails.shapes(draws[suspects], ascending[suspects], out.q50[suspects])
        return quantiles.T[3:], scales


@jit
def _moments(draws: Floats, scales: Floats, medians: Floats, means: Floats, sds: Floats, frozen: Flags) -> None:
    """Moments of the scaled draws. The median is within one sd of the mean, so one pass about it loses nothing."""
    columns, chains, length = draws.shape
    size = chains * length
    for column in range(columns):
        scale, median = scales[column], medians[column]
        total = squares = 0.0
        for chain in range(chains):
            values = draws[column, chain]
            moves = 0
            for draw in range(length):
                deviation = values[draw] * scale - median
                total += deviation
                squares += deviation * deviation
                moves += values[draw] != values[0]
            frozen[column, chain] = moves == 0
        means[column] = median + total / size
        sds[column] = math.sqrt((squares - total * total / size) / (size - 1))
