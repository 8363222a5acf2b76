"""A time to an event whose hazard may have any shape: the baseline of a proportional hazards model."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from drawbridge.samplers.compiler.elementwise import exp, log, log1p, maximum, minimum, sqrt, square, where
from drawbridge.samplers.compiler.graph import Node, Stride, constant, filled
from drawbridge.samplers.compiler.indexing import Take, broadcast_to, concatenate, pick, take
from drawbridge.samplers.compiler.linear_algebra import cumsum
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.distributions.continuous import log_exponential_cdf
from drawbridge.samplers.distributions.distribution import Argument, ArgumentError, Distribution
from drawbridge.samplers.distributions.domains import ASCENDING, POSITIVE, POSITIVE_VECTOR, REAL, Domain

_TIMES = replace(ASCENDING, description="an ascending vector, each above 0", low=0, excludes_ends=True)


class PiecewiseHazard(Distribution):
    """A time to an event. Its hazard joins `hazards` at `times` with lines, is flat beyond them, and is multiplied by
    exp(`log_ratio`)."""

    name = "piecewise_hazard"
    times = Argument(_TIMES, example=[1, 3, 6])
    hazards = Argument(POSITIVE_VECTOR, example=[0.5, 0.1, 0.3])
    log_ratio = Argument(REAL, example=0)

    @property
    def support(self) -> Domain:
        if self.times.shape[-1:] != self.hazards.shape[-1:]:
            raise ArgumentError("hazards", "'hazards' must have one element for each of 'times'")
        return POSITIVE

    @cached_property
    def _curves(self) -> tuple[Node, Node | None]:
        """The distinct curves, and each row's. Where `hazards` is `table[group]`, each is summed only once."""
        hazards = self.hazards
        if isinstance(hazards.operation, Take) and hazards.ndim == 2 and self.times.ndim == 1:
            table, (*rows, along) = hazards.arguments[0], hazards.operation.coordinates(hazards)
            match rows:
                case [Node(shape=(_, 1)) as row] if along == Stride(0, 1, 1) and table.shape[1] == hazards.shape[1]:
                    return table, row[:, 0]
        return hazards, None

    @cached_property
    def _pieces(self) -> tuple[Node, Node, Node, Node]:
        """Each piece's start, its hazard there, its slope, and the cumulative hazard before it."""
        curves = self._curves[0]
        starts = concatenate([filled((*self.times.shape[:-1], 1), 0), self.times], -1)
        widths, heights = starts[..., 1:] - starts[..., :-1], concatenate([curves[..., :1], curves], -1)
        slopes, areas = (curves - heights[..., :-1]) / widths, widths * (curves + heights[..., :-1]) / 2
        zero = filled((*areas.shape[:-1], 1), 0)
        return starts, heights, concatenate([slopes, zero], -1), concatenate([zero, cumsum(areas)], -1)

    def _at(self, table: Node, piece: Node) -> Node:
        if (row := self._curves[1]) is None or table.ndim == 1:
            return pick(table, piece)
        shape = (row + piece).shape
        return take(table, shape, (broadcast_to(row, shape), broadcast_to(piece, shape)))

    def _last_piece(self, has_begun: Callable[[Node], Node]) -> Node:
        """By binary search, which costs nothing where it reads only data."""
        piece, count = constant(0), self.times.shape[-1]
        for power in reversed(range(count.bit_length())):
            further = minimum(piece + 2**power, count)
            piece = where(has_begun(further), further, piece)
        return piece

    def _hazard_and_cumulative(self, x: Node) -> tuple[Node, Node]:
        """Before `log_ratio`."""
        piece = self._last_piece(lambda piece: pick(self._pieces[0], piece) <= x)
        start, height, slope, before = (self._at(table, piece) for table in self._pieces)
        return height + slope * (x - start), before + (x - start) * (height + slope * ((x - start) / 2))

    def log_density(self, x: Node) -> Node:
        hazard, cumulative = self._hazard_and_cumulative(x)
        return log(hazard) + self.log_ratio - cumulative * exp(self.log_ratio)

    def log_tail(self, x: Node, upper: bool) -> Node:
        cumulative = self._hazard_and_cumulative(x)[1]
        return -cumulative * exp(self.log_ratio) if upper else log_exponential_cdf(log(cumulative) + self.log_ratio)

    def _time_of(self, cumulative: Node) -> Node:
        """The root of a quadratic, in the form that holds as its slope goes to 0."""
        wanted = cumulative * exp(-self.log_ratio)
        piece = self._last_piece(lambda piece: self._at(self._pieces[3], piece) <= wanted)
        start, height, slope, before = (self._at(table, piece) for table in self._pieces)
        left = wanted - before
        return start + 2 * left / (height + sqrt(maximum(square(height) + 2 * slope * left, 0)))

    def quantile(self, share: Node) -> Node:
        return self._time_of(-log1p(-share))

    def draw(self, noise: Noise) -> Node:
        return self._time_of(noise.exponential())
