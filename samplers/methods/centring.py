"""Centres each element of a hierarchy as far as its data demand (after Papaspiliopoulos et al. 2007).

An element u is drawn around `location` with `scale`. Warm-up finds the one normal observation of u, an `estimate` with
a `precision`, that best stands for its data, and u is sampled as z, its standardised value given that observation:

    gain = 1 + precision * scale^2
    u = location + (1 - 1 / gain) * (estimate - location) + scale / sqrt(gain) * z

With normal data z is then independent of the location and the scale, and there is no funnel at either end.
"""

from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.runner import evaluate_at
from drawbridge.samplers.kernels.walker import Native, Walker
from drawbridge.samplers.methods.kernel import Setup

WORTH_CHANGING = 0.7
"""In the log of the gain, or in how far z moves with the log of the scale."""


class _Elements:
    """The hierarchies' elements at some positions, each array shaped (position, element)."""

    def __init__(self, setup: Setup, walker: Walker, placement: Native, positions: Floats) -> None:
        self.positions, self.indexes = positions, setup.posterior.hierarchy
        self.locations, self.scales = np.hsplit(evaluate_at(walker, positions, placement)[1], 2)
        self.roots, at_zero = self._terms(*_settings(setup, walker))
        self.standardised = at_zero + positions[:, self.indexes] / self.roots
        """(u - location) / scale"""

    def _terms(self, precisions: Floats, estimates: Floats) -> tuple[Floats, Floats]:
        """The root of the gain, and `standardised` where z is zero."""
        gains = 1 + precisions * self.scales * self.scales
        return np.sqrt(gains), precisions * self.scales * (estimates - self.locations) / gains

    def moved(self, precisions: Floats, estimates: Floats) -> Floats:
        """The same points under other settings."""
        positions, (roots, at_zero) = self.positions.copy(), self._terms(precisions, estimates)
        positions[:, self.indexes] = (self.standardised - at_zero) * roots
        return positions


def _settings(setup: Setup, walker: Walker) -> Floats:
    """A view of the precisions and the estimates."""
    return walker.position[walker.coordinates :][: 2 * len(setup.posterior.hierarchy)].reshape(2, -1)


def recentre(
    setup: Setup, positions: Sequence[Floats], gradients: Sequence[Floats]
) -> tuple[list[Floats], list[Floats]] | None:
    """Choose settings from each chain's draws, and move the walkers to them.

    Returns the draws and their gradients in the new coordinates, or None if the old ones are good enough.
    """
    if not len(setup.posterior.hierarchy):
        return None
    first, placement = setup.walkers[0], setup.chains[0].bind(setup.posterior.placement)
    elements = _Elements(setup, first, placement, np.concatenate(positions))
    large = np.sort(elements.scales, axis=0)[9 * len(elements.scales) // 10]
    settings = _stand_ins(elements, np.concatenate(gradients)[:, elements.indexes], large)
    if not _is_worth_changing(_settings(setup, first), settings, large):
        return None
    draws = elements.moved(*settings)
    points = [
        _Elements(setup, walker, placement, walker.position[None, : walker.size]).moved(*settings)[0]
        for walker in setup.walkers
    ]
    if not (np.isfinite(draws).all() and np.isfinite(points).all()):
        return None
    for walker, point in zip(setup.walkers, points, strict=True):
        walker.position[: walker.size], _settings(setup, walker)[:] = point, settings
        walker.refresh()
    ends = np.cumsum([len(piece) for piece in positions[:-1]], dtype=int)
    return np.split(draws, ends), np.split(evaluate_at(first, draws)[1][:, : first.size], ends)


def _stand_ins(elements: _Elements, gradients: Floats, large: Floats) -> Floats:
    """The precisions and the estimates, from the draws whose scale is at most `large`.

    For the standardised element s and its gradient g, the data's share of g is g + s, and the mean of g (g + s) is
    gain - 1. Both are exactly zero where the data say nothing.
    """
    slopes, scales = gradients * elements.roots, elements.scales * (elements.scales <= large)
    pulls, weights = slopes + elements.standardised, np.add.reduce(scales * scales)
    precisions = np.add.reduce(slopes * pulls * (scales > 0)) / weights
    values = elements.locations + elements.scales * elements.standardised
    estimates = np.add.reduce(scales * (scales * values + pulls / precisions)) / weights
    usable = (precisions * large**2 > 0.01) & np.isfinite(precisions + estimates)
    return np.where(usable, (precisions, estimates), 0.0)


def _is_worth_changing(old: Floats, new: Floats, scales: Floats) -> bool:
    old_gains, gains = 1 + old[0] * scales**2, 1 + new[0] * scales**2
    drifts = np.abs(new[1] - old[1]) * old[0] * scales / old_gains**1.5
    changes = np.sort(np.fmax(np.abs(np.log(gains / old_gains)), drifts))
    # Among many elements, some always seem worth changing by chance.
    return bool(changes[-1 - len(changes) // 20] > WORTH_CHANGING)


def describe_centring(setup: Setup) -> list[str]:
    """A sentence for each hierarchy, on where the first chain stands."""
    if not len(setup.posterior.hierarchy):
        return []
    walker, notes = setup.walkers[0], []
    scales = np.split(setup.posterior.placement(walker.position[: setup.posterior.placement.input_size])[1], 2)[1]
    gains = 1 + _settings(setup, walker)[0] * scales**2
    for name, elements in setup.posterior.hierarchy_parameters.items():
        if gains[elements].max() < 1.5:
            form = "non-centred, as the data say little about each element"
        elif gains[elements].min() > 4:
            form = "centred, as the data pin each element down"
        else:
            form = "partly centred, each element as far as its data demand"
        notes.append(f"`{name}` was sampled {form}, and is reported as written.")
    return notes
