"""The position that samplers move: each parameter's unconstrained coordinates, continuous ones first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, placeholder, rewrite, substitute
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.totals import total
from drawbridge.samplers.distributions.composite import Mixture
from drawbridge.samplers.distributions.distribution import LocationScale, Scaled
from drawbridge.samplers.distributions.positive import LogNormal
from drawbridge.samplers.language.model import Model, Parameter, Term
from drawbridge.samplers.posterior.narrowing import narrowed_domains
from drawbridge.samplers.posterior.transforms import Transform, transform_for

_totals: WeakKeyDictionary[Term, Node] = WeakKeyDictionary()


def term_total(term: Term) -> Node:
    """A term summed over its rows, over the parameters on their own scales."""
    if term not in _totals:
        _totals[term] = total(term.log_density, term.shape, term.frequency) + total(
            term.guard, term.shape, term.frequency
        )
    return _totals[term]


class Centring(NamedTuple):
    """A normal stand-in for what the data say of the unconstrained value. Any gives the same posterior.

    The coordinate is the value, standardised as if its prior were normal and the data were this one `estimate` with
    this `precision`. So it is non-centred where the prior's scale is small, and centred where it is large.
    Each is a constant or an extra input, and broadcasts to the parameter's shape.
    """

    precision: Node
    estimate: Node

    def gain(self, scale: Node) -> Node:
        """The factor by which the data multiply the prior's precision."""
        return 1 + ew.weighted(self.precision, ew.square(scale))

    def standardised(self, coordinates: Node, location: Node, scale: Node) -> Node:
        """(value - location) / scale. Taking the location off the value would lose a small scale's digits."""
        shrinkage = 1 / ew.sqrt(self.gain(scale))
        pull = ew.weighted(self.precision, scale * (self.estimate - location))
        return shrinkage * (coordinates + shrinkage * pull)


class Hierarchy(NamedTuple):
    """Where a parameter's prior puts its unconstrained value, given the others. Both have the parameter's shape."""

    location: Node
    scale: Node


@dataclass(frozen=True, eq=False)
class Block:
    """One parameter's stretch of the position. Its nodes are over `Space.inputs`."""

    parameter: Parameter
    coordinates: Node
    start: int
    transform: Transform
    """With bounds over the parameters' own scales."""
    value: Node
    log_jacobian: Node
    log_prior: Node
    """The Jacobian included."""
    hierarchy: Hierarchy | None
    """None unless the prior's location or scale depends on parameters."""
    centring: Centring | None
    is_narrowed: bool
    """Whether its domain has been cut to where the other terms allow it."""

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.coordinates.size)

    @property
    def is_identity(self) -> bool:
        return self.value is self.coordinates


class Space:
    def __init__(self, model: Model, centrings: Mapping[Parameter, Centring] | None = None) -> None:
        self.model = model
        self._lowered: dict[Node, Node] = {}
        narrowed = narrowed_domains(model)
        transforms = {
            each: transform_for(narrowed.get(each, each.domain), each.node.shape) for each in model.parameters
        }
        coordinates, starts, self.size = {}, {}, 0
        for parameter in sorted(model.parameters, key=lambda each: each.is_discrete):
            coordinates[parameter] = placeholder(parameter.name, transforms[parameter].coordinate_shape)
            starts[parameter] = self.size
            self.size += coordinates[parameter].size
        self.inputs = list(coordinates.values())
        """Their concatenation is the position."""
        self.continuous_size = sum(node.size for each, node in coordinates.items() if not each.is_discrete)
        self.blocks = [
            self._block(
                each, coordinates[each], starts[each], transforms[each], (centrings or {}).get(each), each in narrowed
            )
            for each in model.parameters
        ]
        """Each after those that its prior depends on."""

    def lower(self, nodes: Sequence[Node]) -> list[Node]:
        """Graphs over the parameters, as graphs over `inputs`."""
        return rewrite(nodes, self._lowered)

    @cached_property
    def log_prior(self) -> Node:
        """Jacobians included."""
        return sum((block.log_prior for block in self.blocks), constant(0))

    @cached_property
    def log_likelihood(self) -> Node:
        return sum(self.lower([term_total(term) for term in self.model.likelihood]), constant(0))

    def _block(
        self,
        parameter: Parameter,
        coordinates: Node,
        start: int,
        transform: Transform,
        centring: Centring | None,
        is_narrowed: bool,
    ) -> Block:
        shape, hierarchy = coordinates.shape, None
        placement = (
            None
            if is_narrowed or parameter.domain.structure
            else parameter.distribution.location_and_scale(coordinates)
        )
        if placement is not None and any(node.value is None for node in placement):
            hierarchy = Hierarchy(*(broadcast_to(node, shape) for node in self.lower(placement)))
        unconstrained, stretch, stable = coordinates, constant(0), {}
        if centring is not None:
            assert placement is not None
            location, scale = placement
            offset = centring.standardised(coordinates, location, scale)
            unconstrained, stretch = location + scale * offset, ew.log(scale) - 0.5 * ew.log(centring.gain(scale))
            if (standardised := _standardised(parameter)) is not None:
                stable[standardised] = offset
        value, log_jacobian = transform.constrain(unconstrained)
        value, log_jacobian = self.lower([value, log_jacobian + total(stretch, shape)])
        self._lowered[parameter.node] = value
        prior = parameter.prior
        log_density, guard = self.lower(
            substitute([prior.log_density, prior.guard], stable) if stable else [prior.log_density, prior.guard]
        )
        log_prior = total(log_density, prior.shape) + total(guard, prior.shape) + log_jacobian
        return Block(
            parameter, coordinates, start, transform, value, log_jacobian, log_prior, hierarchy, centring, is_narrowed
        )

    def coordinates_of(self, block: Block, value: Node) -> Node:
        """The block's coordinates at which its parameter is `value`, over the other parameters' own scales."""
        unconstrained = broadcast_to(block.transform.unconstrain(value), block.coordinates.shape)
        placement = block.centring and block.parameter.distribution.location_and_scale(unconstrained)
        if block.centring is None or not placement:
            return unconstrained
        location, scale = placement
        at_zero = block.centring.standardised(constant(0), location, scale)
        return ((unconstrained - location) / scale - at_zero) * ew.sqrt(block.centring.gain(scale))

    def prior_draw(self, block: Block, equal_weights: bool = False) -> Node | None:
        """A new exact draw of the block's coordinates given its parents' inputs, or None where there is none.

        With `equal_weights` a mixture picks each component equally often, which helps a search for modes.
        """
        parameter, distribution = block.parameter, block.parameter.distribution
        if block.is_narrowed or parameter.domain.structure == "ascending" or not parameter.is_normalised:
            return None
        if equal_weights and isinstance(distribution, Mixture):
            count = distribution.weights.shape[-1]
            distribution = Mixture(distribution.dist, weights=constant(np.full(count, 1 / count)))
        draw = broadcast_to(distribution.draw(Noise(parameter.prior.shape)), parameter.node.shape)
        return self.lower([self.coordinates_of(block, draw)])[0]


def _standardised(parameter: Parameter) -> Node | None:
    """The node in its prior that holds (unconstrained value - location) / scale."""
    distribution = parameter.distribution
    if isinstance(distribution, LogNormal):
        return distribution.of_log.standardise(ew.log(parameter.node))
    if isinstance(distribution, LocationScale) and not isinstance(distribution, Scaled):
        standardised = distribution.standardise(parameter.node)
        return None if standardised is parameter.node else standardised
    return None
