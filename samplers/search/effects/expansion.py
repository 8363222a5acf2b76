"""A second-order expansion of a likelihood that is not normal, which stands in for it in the blocks' conditionals."""

from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.compiler.graph import evaluator
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.posterior.effects.reading import OtherRows
from drawbridge.samplers.search.effects.blocks import Quadratic
from drawbridge.samplers.search.effects.sweeps import Sweeps


class Expansion:
    def __init__(self, sweeps: Sweeps, rows: OtherRows) -> None:
        self._sweeps, self._rows = sweeps, rows
        (log_density,) = sweeps.posterior.space.lower([rows.log_density])
        (slope,) = gradient(broadcast_to(log_density, rows.predictor.shape), [rows.predictor])
        self._derivatives = evaluator([slope, *gradient(slope, [rows.predictor])])

    def expand_around(self, points: Sequence[Floats]) -> None:
        """Refills the blocks. Around draws it nears the best normal fit (Opper and Archambeau 2009), not the peak's."""
        sweeps, design, stand_in = self._sweeps, self._sweeps.effects.design, self._rows.predictor
        means = np.zeros((3, stand_in.size))
        for point in points:
            effects = np.append(point[sweeps.coordinates], 1.0)[design.effects]
            predictor = design.matrix @ (sweeps.multipliers_at(point)[design.multipliers] * effects)
            inputs = sweeps.inputs_at(point) | {stand_in: predictor.reshape(stand_in.shape)}
            for mean, value in zip(means, (predictor, *self._derivatives(inputs)), strict=True):
                mean += value.ravel() / len(points)
        predictor, slope, bend = np.nan_to_num(means, posinf=0, neginf=0)
        weights = self._rows.weights * np.maximum(-bend, 0)
        shifts = -(self._rows.weights * slope + weights * predictor) @ design.matrix
        sweeps.fill(Quadratic(sweeps.cross_products.weighted(weights), shifts))
