"""Finds the pair of parameters whose correlation explains slow mixing."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Integers
from drawbridge.samplers.draws import DrawSource

MIN_CORRELATION = 0.9
MAX_SUSPECTS = 32
MAX_DRAWS = 4000
"""Slow chains lose nothing by being thinned to about this many draws in all."""


@dataclass(frozen=True)
class Ridge:
    first: int
    second: int
    correlation: float


def find_ridge(source: DrawSource, suspects: Integers, checkpoint: Callable[[], None]) -> Ridge | None:
    """The most correlated pair among `suspects`: columns that move and are finite, slowest first."""
    columns = np.sort(suspects[:MAX_SUSPECTS]).tolist()
    if len(columns) < 2:
        return None
    directions = []
    for column in columns:
        checkpoint()
        draws = source.read_columns(column, column + 1)[0]
        draws = draws[:, :: min(math.ceil(draws.size / MAX_DRAWS), math.ceil(draws.shape[1] / 20))]
        draws = draws / (np.abs(draws).max() or 1)
        # Each chain is centred by itself: chains in separate modes are no ridge.
        centred = (draws - draws.mean(axis=1, keepdims=True)).ravel()
        directions.append(centred / (np.linalg.norm(centred) or 1))
    correlations = np.triu(np.inner(directions, directions), 1)
    # An exact relation is a constraint, as between two shares of a whole, and the sampler never sees it.
    correlations[np.abs(correlations) > 1 - 1e-13] = 0
    first, second = divmod(int(np.abs(correlations).argmax()), len(columns))
    correlation = float(correlations[first, second])
    return Ridge(columns[first], columns[second], correlation) if abs(correlation) >= MIN_CORRELATION else None
