"""A Gibbs scheme, compiled once, from which every walker gets its own sweep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.compiler.graph import Node, as_node
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.kernels.drawn import exact_draw
from drawbridge.samplers.kernels.sites import Enumeration, Sites, SliceUpdate
from drawbridge.samplers.kernels.sweep import Sweep
from drawbridge.samplers.kernels.walker import CALL_COST, Update
from drawbridge.samplers.posterior.conditionals.local import Conditional
from drawbridge.samplers.posterior.conditionals.scheme import BlockDraws, Scheme
from drawbridge.samplers.posterior.space import Block

FEW_VALUES, CHEAP_ENUMERATION = 64, 3e6
"""A variable with so few values, or whose values cost so few operations in all, is enumerated on every sweep."""
COSTLIEST_ENUMERATION = 5e9
"""Up to here it is enumerated as often as is cheap, to find far peaks, and slice sampled in between."""
FIRST_WIDTH = 4.0
"""Of a slice, in standard deviations or in whole numbers."""


def coordinates_of(blocks: Sequence[Block]) -> Integers:
    return np.concatenate([np.arange(block.span.start, block.span.stop) for block in blocks])


def finite_range(block: Block) -> tuple[Floats, int] | None:
    """Each element's least value, and how many values from there cover them all. None if there is no such number."""
    parameter = block.parameter
    if not parameter.is_discrete or parameter.domain.rank:
        return None
    ends = (as_node(parameter.domain.low), as_node(parameter.domain.high))
    low, high = (
        np.broadcast_to(interval(end)[side] if end.value is None else end.value, parameter.node.shape).ravel()
        for side, end in enumerate(ends)
    )
    span = float((np.floor(high) - np.ceil(low)).max())
    return (np.ceil(low), int(span) + 1) if span < 2**53 else None


@dataclass(frozen=True)
class _Exact:
    function: NativeFunction
    blocks: Sequence[Block]

    def updates(self, chain: Chain, scale: Floats) -> list[Update]:
        return [exact_draw(chain.bind(self.function, random=True), coordinates_of(self.blocks), len(self.blocks))]


class _Numerical:
    def __init__(self, conditional: Conditional, inputs: Sequence[Node]) -> None:
        self.conditional, self._range = conditional, finite_range(conditional.block)
        self._function = compile_function(inputs, conditional.shared, [conditional.own])
        values, cost = self._range[1] if self._range else math.inf, self._function.cost + CALL_COST
        affordable = values <= FEW_VALUES or values * cost <= COSTLIEST_ENUMERATION
        self.period = math.ceil(values / max(FEW_VALUES, CHEAP_ENUMERATION / cost)) if affordable else 0
        """Sweeps per enumeration, or 0 for none."""

    def updates(self, chain: Chain, scale: Floats) -> list[Update]:
        block, colours = self.conditional.block, self.conditional.colours
        sites = Sites(chain.bind(self._function), block.start, self.conditional.site_length, colours)
        updates: list[Update] = [Enumeration(sites, *self._range, self.period)] if self._range and self.period else []
        if self.period != 1:
            whole = block.parameter.is_discrete
            updates.append(
                SliceUpdate(sites, whole, FIRST_WIDTH * (np.ones(sites.count) if whole else scale[block.span]))
            )
        return updates


class Conditionals:
    def __init__(self, scheme: Scheme, inputs: Sequence[Node]) -> None:
        def compiled(draws: BlockDraws) -> list[_Exact]:
            blocks, nodes = list(draws.coordinates), list(draws.coordinates.values())
            return [_Exact(compile_function(inputs, None, nodes), blocks)] if blocks else []

        numerical = [_Numerical(conditional, inputs) for conditional in scheme.numerical]
        self._parts: list[_Exact | _Numerical] = [*compiled(scheme.exact), *numerical, *compiled(scheme.forward)]
        self.joint = [[each.name for each in group] for group in scheme.joint]
        """The parameters that are drawn together."""
        self.moves = {parameter.name: f"conjugate_{family}" for parameter, family in scheme.families.items()}
        """The name of each parameter's update."""
        for part in numerical:
            self.moves[part.conditional.block.parameter.name] = "enumeration" if part.period == 1 else "slice"
        self.moves |= {block.parameter.name: "prior_draw" for block in scheme.forward.coordinates}

    def sweep(self, chain: Chain, scale: Floats) -> Sweep:
        """`scale` is a guess at each continuous coordinate's standard deviation."""
        return Sweep([update for part in self._parts for update in part.updates(chain, scale)], refreshes=True)


def spread_of(sweep: Sweep) -> tuple[float, float]:
    """The log of the number of discrete states like the one just drawn, and that figure's variance. Both are rough.

    It is exact for enumerated sites that are independent given the rest, and leaves out those that are slice sampled.
    """
    log_states = variance = 0.0
    for part in sweep.parts:
        if isinstance(part, Enumeration) and part.period == 1:
            log_states += part.surprise
            variance += part.surprise * (part.sites.colours > 1)
        elif isinstance(part, SliceUpdate):
            variance += part.sites.count * part.sites.length
    return log_states, variance
