"""The linear map A from whitened coordinates to positions, so that A A' approximates the target's covariance.

A = diag(scale) S, where S = I + U diag(stretches - 1) U' stretches a few orthonormal directions. With no directions
the metric is diagonal, and with many S is held as a dense matrix.
"""

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import (
    LANES,
    add_scaled,
    copy,
    dot,
    load,
    offset,
    padded,
    store,
    vector,
    vectors,
    zeros,
)
from drawbridge.samplers.kernels.routines import compiled, inlined
from drawbridge.samplers.kernels.structs import Struct, struct


def stretch_cost(size: int, rank: int) -> int:
    """Operations to apply S, in the cheaper of its two forms."""
    return min(_dense_cost(size), rank * (6 * padded(size) + 150))


def _dense_cost(size: int) -> int:
    return 2 * size * padded(size)


@struct
class Metric(Struct):
    scale: Floats
    """Zero in the padding, so that no step touches what lies there."""
    rank: int
    dense: bool
    rows: Floats
    """S if dense, and otherwise U'."""
    excess: Floats
    """stretches - 1"""
    spare: Floats
    size: int
    width: int
    cost: int

    def __init__(self, scale: Floats, directions: Floats | None = None, stretches: Floats | None = None) -> None:
        """`directions` is U', shaped (rank, size)."""
        size = self.size = len(scale)
        self.width = padded(size)
        self.scale = vector(size)
        self.scale[:size] = scale
        if directions is None or stretches is None or not len(stretches):
            return
        self.rank, self.excess, self.spare = len(stretches), stretches - 1, vector(size)
        self.cost = stretch_cost(size, self.rank)
        self.dense = self.cost == _dense_cost(size)
        self.rows = vectors(self.width if self.dense else self.rank, size)
        if self.dense:
            self.rows[:size, :size] = directions.T * self.excess @ directions
            self.rows.ravel()[:: self.width + 1][:size] += 1
        else:
            self.rows[:, :size] = directions


@compiled
def _stretch_dense(metric: Metric, source: Floats) -> None:
    width = metric.width
    for i in range(0, width, LANES):
        # Four sums hide the latency of the additions.
        first, second, third, fourth = zeros(), zeros(), zeros(), zeros()
        for j in range(0, metric.size, 4):
            row = offset(metric.rows, j * width + i)
            first += source[j] * load(row, 0)
            second += source[j + 1] * load(row, width)
            third += source[j + 2] * load(row, 2 * width)
            fourth += source[j + 3] * load(row, 3 * width)
        store(metric.spare, i, (first + second) + (third + fourth))


@compiled
def _stretch_low_rank(metric: Metric, source: Floats) -> None:
    width = metric.width
    copy(source, metric.spare, width)
    for k in range(metric.rank):
        direction = offset(metric.rows, k * width)
        add_scaled(metric.spare, metric.excess[k] * dot(direction, source, width), direction, metric.spare, width)


@inlined
def stretch(metric: Metric, source: Floats) -> Floats:
    """S source, valid until the next call."""
    if metric.rank == 0:
        return source
    if metric.dense:
        _stretch_dense(metric, source)
    else:
        _stretch_low_rank(metric, source)
    return metric.spare


@inlined
def displace(metric: Metric, origin: Floats, length: float, whitened: Floats, target: Floats) -> None:
    """target = origin + length * A whitened"""
    scale, stretched = metric.scale, stretch(metric, whitened)
    for i in range(0, metric.width, LANES):
        store(target, i, load(origin, i) + length * load(scale, i) * load(stretched, i))
