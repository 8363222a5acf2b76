"""The penalised cubic spline behind `s(x)`: mgcv's `cr` and `cc` bases (Wood 2017, section 5.3), as random effects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drawbridge.samplers.arrays import Floats

_LEAST_VARIANCE = 1e-14
"""Relative to the smoothest direction's. The data cannot see one with less."""


@dataclass
class Spline:
    """Columns whose coefficients are independent and alike under a penalty on the curve's squared second derivative."""

    knots: list[float]
    """A cycle's last knot is its first, one period on."""
    is_cyclic: bool
    values: list[list[float]]
    """Of each column at each knot."""

    def columns(self, x: Floats) -> Floats:
        """Beyond the knots a cycle repeats, and another curve goes on straight."""
        curve = _curve(np.array(self.knots), np.array(self.values), self.is_cyclic)
        x = (x - self.knots[0]) / (self.knots[-1] - self.knots[0])
        if self.is_cyclic:
            return np.asarray(curve(x))
        inside = np.clip(x, 0, 1)
        columns, beyond = np.asarray(curve(inside)), x != inside
        columns[beyond] += curve(inside[beyond], 1) * (x - inside)[beyond, None]
        return columns


def _curve(knots: Floats, values: Floats, is_cyclic: bool) -> Any:
    """Over the interval from 0 to 1."""
    from scipy.interpolate import CubicSpline  # Slow to import, and few jobs need it.

    values = np.concatenate([values, values[:1]]) if is_cyclic else values
    return CubicSpline((knots - knots[0]) / np.ptp(knots), values, bc_type="periodic" if is_cyclic else "natural")


def penalised_spline(x: Floats, weights: Floats, knots: Floats, is_cyclic: bool) -> Spline:
    """Over these rows its columns are orthogonal to one another and to what is not penalised: a level, and a slope.

    That is the form of Demmler and Reinsch, in which the posterior is nearly independent. They are scaled so that
    coefficients with a standard deviation of 1 give a curve whose root mean square is about 1.
    """
    identity, places = np.eye(len(knots) - is_cyclic), (knots - knots[0]) / np.ptp(knots)
    bends, steps = _curve(knots, identity, is_cyclic)(places, 2), np.diff(places)[:, None]
    # A second derivative is linear between knots, so its square integrates to these two sums of squares.
    root = np.concatenate([(bends[1:] + bends[:-1]) * np.sqrt(steps / 4), np.diff(bends, axis=0) * np.sqrt(steps / 12)])
    free = np.vander(places[: len(identity)], 1 if is_cyclic else 2)
    _, sizes, directions = np.linalg.svd(root, full_matrices=False)
    penalised = directions[: -free.shape[1]].T / sizes[: -free.shape[1]]
    rows = Spline(knots.tolist(), is_cyclic, identity.tolist()).columns(x)
    gram = rows.T @ (rows * (weights / weights.sum())[:, None])
    penalised -= free @ np.linalg.solve(free.T @ gram @ free, free.T @ gram @ penalised)
    variances, rotation = np.linalg.eigh(penalised.T @ gram @ penalised)
    kept = rotation[:, variances > _LEAST_VARIANCE * variances[-1]][:, ::-1]
    return Spline(knots.tolist(), is_cyclic, (penalised @ kept / np.sqrt(variances.sum())).tolist())
