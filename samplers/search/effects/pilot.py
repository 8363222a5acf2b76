"""Short runs from scales that lie far apart, which bring the chains to the bulk and measure the scales' spread."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.posterior import RADIUS, Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.kernels.effects.sweep import EffectsSweep
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.posterior.effects.reading import Effects, OtherRows
from drawbridge.samplers.search.approximation import place
from drawbridge.samplers.search.effects.expansion import Expansion
from drawbridge.samplers.search.effects.sweeps import Spread, Sweeps, Unsuited

LEAST_PILOTS = 4
WINDOWS = (6, 6, 6, 6)
"""In sweeps. From far away each about halves the distance to the bulk, and the spread is fitted after each window."""
MOST_NEWTON_STEPS = 40
"""And halvings of one. Under a log link a step can gain as little as a factor of e."""
NEAR_THE_PEAK = 0.5
"""In the log density, for each coordinate. A typical draw is this far below the peak."""
TOLERANCE = 0.01
"""Between the sweep's log density and the model's. Cross-products lose digits where values lie far from zero."""


class Pilot(NamedTuple):
    sweeps: Sweeps
    expansion: Expansion | None
    """None if the likelihood is normal."""
    spread: Spread
    points: Floats
    """Where each run ended, shaped (run, coordinate)."""

    @property
    def gaussian(self) -> Gaussian:
        return Gaussian(self.points.mean(axis=0), self.points.std(axis=0))


def run_pilot(posterior: Posterior, effects: Effects, chain: Chain) -> Pilot:
    """Raises `Unsuited`.

    A prior that contradicts the data can make several modes: one with small scales, and one for each factor whose large
    effects make up the difference. So the runs begin with the scales all small, all large, and alternating either way,
    and R-hat shows it if they end apart.
    """
    sweeps = Sweeps(posterior, effects, chain)
    count, scales = max(LEAST_PILOTS, posterior.plan.job.sampler.chains), sweeps.scales
    walkers = [posterior.walker(chain, posterior.density) for _ in range(count)]
    inexact, peak = [0] * len(sweeps.blocks), posterior.walker(chain, posterior.density)
    expansion = Expansion(sweeps, effects.rows) if isinstance(effects.rows, OtherRows) else None
    if expansion:
        _climb(sweeps, expansion, chain, peak)
    for number, walker in enumerate(walkers):
        is_large = (number + number // 2 * np.arange(len(scales))) % 2
        walker.position[scales] = np.where(is_large, 2 * RADIUS, -RADIUS) + chain.generator.uniform(-1, 1, len(scales))
        _advance(sweeps.sweep(chain, None, inexact), walker, 1)
    spread = Spread(np.zeros(len(scales)), np.zeros(len(scales)), (2 * RADIUS) ** 2 * np.eye(len(scales)))
    for length in WINDOWS:
        updates = [sweeps.sweep(chain, spread, inexact, jointly=False, capacity=length) for _ in walkers]
        for update, walker in zip(updates, walkers, strict=True):
            _advance(update, walker, length)
        spread = fit_spread(updates, spread.powers, is_diagonal=True)
        if expansion:
            peak.position[:] = np.median([walker.position for walker in walkers], axis=0)
            _climb(sweeps, expansion, chain, peak)
            for walker in walkers:
                _advance(sweeps.sweep(chain, None, inexact), walker, 1)
    if not all(map(agrees_with_the_model, walkers)):
        raise Unsuited
    return Pilot(sweeps, expansion, spread, np.array([walker.position[: posterior.size] for walker in walkers]))


def _climb(sweeps: Sweeps, expansion: Expansion, chain: Chain, walker: Walker) -> None:
    """Expands the likelihood near the effects' peak at the walker's scales, by Newton's method. Raises `Unsuited`."""
    walker.refresh()
    for _ in range(MOST_NEWTON_STEPS):
        start, height = walker.position[: walker.size].copy(), walker.log_density
        expansion.expand_around([start])
        newton = sweeps.sweep(chain, None, [0] * len(sweeps.blocks))
        newton.noise = 0.0
        _advance(newton, walker, len(sweeps.blocks))
        if abs(walker.log_density - height) < walker.size * NEAR_THE_PEAK:
            return
        for _ in range(MOST_NEWTON_STEPS):
            if walker.log_density < height:
                place(walker, (start + walker.position[: walker.size]) / 2)
    raise Unsuited


def _advance(update: EffectsSweep, walker: Walker, count: int) -> None:
    block = StepBlock(update, walker.density, False, 0)
    block.draws, block.thin = 1, count
    walker.stream.run(advance, block, walker)


def fit_spread(updates: Sequence[EffectsSweep], powers: Floats, is_diagonal: bool = False) -> Spread:
    """From the traces, without the first quarter of each. Correlations are shrunk as far as the draws are few."""
    draws = np.concatenate([update.trace[update.capacity // 4 :] for update in updates])
    draws = np.where(powers, np.exp(powers * draws), draws)
    centre, (count, size) = draws.mean(axis=0), draws.shape
    covariance = (draws - centre).T @ (draws - centre) / count
    kept = 0.0 if is_diagonal else count / (count + 2 * size)
    variances = np.maximum(np.diag(covariance), np.finfo(float).eps * centre**2)
    return Spread(powers, centre, kept * covariance + (1 - kept) * np.diag(variances))


def agrees_with_the_model(walker: Walker) -> bool:
    """Whether the log density that a sweep has left in the walker is the model's own."""
    kept = walker.log_density
    probe = Walker(walker.density, walker.stream, walker.size, walker.coordinates)
    probe.position[:] = walker.position
    probe.refresh()
    return abs(probe.log_density - kept) < TOLERANCE
