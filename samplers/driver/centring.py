"""Centres each element of a hierarchy as far as its data demand (after Gorinova et al. 2020).

An element u, drawn around `location` with `scale`, is sampled as z in

    u = shift + (1 - weight) * location + scale^(1 - weight) * z

Weight 0 is the non-centred form, and 1 the form as written. If the data multiply the element's prior precision by r,
the weight 1 - 1/r makes z, to first order, independent of both the location and the scale.
"""

from collections.abc import Sequence

import numpy as np

from samplers.arrays import Floats
from samplers.driver.chains import evaluate_at
from samplers.driver.methods.kernel import Setup
from samplers.kernels.walker import Native, Walker

WORTH_CHANGING = 0.35


class _Elements:
    """The hierarchies' elements at some positions, each array shaped (position, element)."""

    def __init__(self, setup: Setup, walker: Walker, placement: Native, positions: Floats) -> None:
        self.positions, self.indexes = positions, setup.posterior.hierarchy
        self.weights, shifts = _settings(setup, walker)
        self.locations, self.scales = np.hsplit(evaluate_at(walker, positions, placement)[1], 2)
        spread = self.scales ** (1 - self.weights) * positions[:, self.indexes]
        self.deviations = shifts - self.weights * self.locations + spread
        """u - location"""

    def moved(self, weights: Floats, shifts: Floats) -> Floats:
        """The same points under other weights."""
        positions = self.positions.copy()
        positions[:, self.indexes] = (self.deviations + weights * self.locations - shifts) / self.scales ** (
            1 - weights
        )
        return positions


def _settings(setup: Setup, walker: Walker) -> Floats:
    """A view of the weights and the shifts."""
    return walker.position[walker.coordinates :][: 2 * len(setup.posterior.hierarchy)].reshape(2, -1)


def recentre(
    setup: Setup, positions: Sequence[Floats], gradients: Sequence[Floats]
) -> tuple[list[Floats], list[Floats]] | None:
    """Choose weights from each chain's draws, and move the walkers to them.

    Returns the draws and their gradients in the new coordinates, or None if the old ones are good enough.
    """
    if not len(setup.posterior.hierarchy):
        return None
    first, placement = setup.walkers[0], setup.chains[0].bind(setup.posterior.placement)
    elements = _Elements(setup, first, placement, np.concatenate(positions))
    gain = _precision_gain(elements, np.concatenate(gradients)[:, elements.indexes], setup.caution)
    weights = 1 - 1 / gain
    # Among many elements, some always seem worth changing by chance.
    changes = np.sort(np.abs(weights - elements.weights) * np.sqrt(gain))
    if not changes[-1 - len(changes) // 20] > WORTH_CHANGING:
        return None
    shifts = weights * np.median(elements.locations, axis=0)
    draws = elements.moved(weights, shifts)
    points = [
        _Elements(setup, walker, placement, walker.position[None, : walker.size]).moved(weights, shifts)[0]
        for walker in setup.walkers
    ]
    if not (np.isfinite(draws).all() and np.isfinite(points).all()):
        return None
    for walker, point in zip(setup.walkers, points, strict=True):
        walker.position[: walker.size], _settings(setup, walker)[:] = point, (weights, shifts)
        walker.refresh()
    ends = np.cumsum([len(piece) for piece in positions[:-1]], dtype=int)
    return np.split(draws, ends), np.split(evaluate_at(first, draws)[1][:, : first.size], ends)


def describe_centring(setup: Setup) -> list[str]:
    """A sentence for each hierarchy."""
    weights, notes = _settings(setup, setup.walkers[0])[0], []
    for name, elements in setup.posterior.hierarchy_parameters.items():
        if weights[elements].max() < 0.3:
            form = "non-centred, as the data say little about each element"
        elif weights[elements].min() > 0.7:
            form = "centred, as the data pin each element down"
        else:
            form = "partly centred, each element as far as its data demand"
        notes.append(f"`{name}` was sampled {form}, and is reported as written.")
    return notes


def _precision_gain(elements: _Elements, gradients: Floats, caution: int) -> Floats:
    """Each element's r, where its scale is small, since that is where a centred form has its neck.

    For the standardised element z and its gradient g, r is the mean of g^2. As the mean of z g is -1, adding it
    changes nothing on average, and removes all the noise where the data say nothing.
    """
    slopes = gradients * elements.scales**elements.weights
    excess = slopes * (slopes + elements.deviations / elements.scales)
    count = len(excess) // (2 + 2 * caution)
    small = elements.scales <= np.partition(elements.scales, count, axis=0)[count]
    gain: Floats = 1 + np.fmax(0, np.add.reduce(excess * small) / np.add.reduce(small, dtype=float))
    return gain
