"""The model as samplers see it: compiled functions of one flat vector, each made when it is first needed.

The vector holds the continuous coordinates, the discrete ones, the hierarchies' centring settings, and
one more setting: the inverse temperature, or the share of the prior to leave out. A function reads what it needs.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.chains.conditionals import Conditionals
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.compiler.batch import BatchFunction, compile_batch
from drawbridge.samplers.compiler.elementwise import is_finite, square, where
from drawbridge.samplers.compiler.graph import Node, constant, evaluate, inputs_of, placeholder, rewrite
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.language.model import Model
from drawbridge.samplers.plan import Plan
from drawbridge.samplers.posterior.conditionals.scheme import Scheme
from drawbridge.samplers.posterior.explain import explain, split_position
from drawbridge.samplers.posterior.space import Block, Centring, Space
from drawbridge.samplers.posterior.structure import structure_of

RADIUS = 2.0
"""How far from zero a coordinate starts when nothing more is known."""
_FEW_CALLS = 100
"""Tells the compiler that a function is not worth optimising."""


@dataclass(frozen=True)
class Tempered:
    """reference + beta * (posterior - reference), in logs.

    The reference is the prior, with a Gaussian in place of each parameter's that cannot be drawn from exactly.
    """

    density: NativeFunction
    """Its last output is the term that beta multiplies."""
    reference: NativeFunction
    """Writes an exact draw of the coordinates."""
    log_density: Node
    inputs: Sequence[Node]
    """The last is beta."""

    @property
    def beta_input(self) -> int:
        return self.density.input_size - 1


class Stopwatch:
    seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started


class Posterior:
    def __init__(
        self,
        plan: Plan,
        model: Model | None = None,
        compile_time: Stopwatch | None = None,
        recentres: bool = False,
        is_density_hot: bool = True,
    ) -> None:
        """`model` is a part of the plan's. With `recentres`, hierarchies are non-centred whatever the method.

        A sampler that only checks itself against `density` has no use for optimised code, and sets the last to False.
        """
        self._density_calls = math.inf if is_density_hot else _FEW_CALLS
        self.plan, self.model, self.compile_time = plan, model or plan.model, compile_time or Stopwatch()
        self.compiling = self.compile_time.running
        with self.compiling():
            self._written, self.structure = Space(self.model), structure_of(self.model)
            recentres |= plan.job.sampler.traits.recentres
            nested = [block for block in self._written.blocks if recentres and self._can_recentre(block)]
            centrings = {
                block.parameter: Centring(*(placeholder(name, block.coordinates.shape) for name in Centring._fields))
                for block in nested
            }
            self.space = Space(self.model, centrings) if centrings else self._written
        self._nested = [block for block in self.space.blocks if block.centring]
        self.inputs = [*self.space.inputs, *(pair[half] for half in range(2) for pair in centrings.values())]
        self.input_size = sum(node.size for node in self.inputs)
        self.size, self.coordinates = self.space.continuous_size, self.space.size
        self.discrete = [block for block in self.space.blocks if block.parameter.is_discrete]
        self._conditionals: dict[tuple[Node | Block, ...], Conditionals] = {}
        self.has_hierarchy = any(block.hierarchy for block in self.space.blocks)
        """Whether or not it can be recentred."""
        self.hierarchy: Integers = np.empty(0, np.int64)
        """The coordinates that can be recentred, in the order of their settings."""
        self.hierarchy_parameters: dict[str, slice] = {}
        for block in self._nested:
            first = len(self.hierarchy)
            self.hierarchy = np.append(self.hierarchy, np.arange(block.span.start, block.span.stop))
            self.hierarchy_parameters[block.parameter.name] = slice(first, len(self.hierarchy))

        self.is_proper = all(parameter.is_normalised for parameter in self.model.parameters)
        has_potential = any(term.kind == "potential" for term in self.model.likelihood)
        self.open_ended = self._flags(lambda block: has_potential or not block.parameter.is_normalised)
        """The coordinates in which the posterior is not known to have finite mass."""
        self.flat = self._flags(lambda block: not block.parameter.is_normalised)
        """Those whose prior says nothing of their size."""
        self.bounded = self._flags(lambda block: any(bound is not None for bound in block.parameter.domain.bounds))
        """Those that are the logarithm or logit of a parameter."""
        self.irregular = self._flags(lambda block: block.parameter.node in self.structure.irregular)
        """Those along which the density may have several humps."""

    def _can_recentre(self, block: Block) -> bool:
        """Not around a discrete parameter, whose update would then have to move this one too."""
        discrete = {each.coordinates for each in self._written.blocks if each.parameter.is_discrete}
        return block.hierarchy is not None and not (discrete and discrete.intersection(inputs_of(block.hierarchy)))

    def _flags(self, holds: Callable[[Block], bool]) -> NDArray[np.bool_]:
        flags = np.zeros(self.coordinates, bool)
        for block in self.space.blocks:
            flags[block.span] = holds(block)
        return flags[: self.size]

    def with_gradient(
        self, value: Node, settings: Sequence[Node] = (), outputs: Sequence[Node] = (), calls: float = math.inf
    ) -> NativeFunction:
        """Writes the gradient in the continuous coordinates, then `outputs`. The `settings` are further inputs."""
        continuous = self.space.inputs[: len(self.space.inputs) - len(self.discrete)]
        return compile_function([*self.inputs, *settings], value, outputs, calls, gradient_in=continuous)

    @cached_property
    def density(self) -> NativeFunction:
        """The log density, and its gradient in the continuous coordinates.

        One more input, which samplers leave at zero, takes the prior away so that a search can climb the likelihood.
        """
        with self.compiling():
            without_prior = placeholder("without_prior", (), 0, 1)
            weight = 1 - without_prior if self.model.likelihood else constant(1)
            value = weight * self.space.log_prior + self.space.log_likelihood
            return self.with_gradient(value, [without_prior], calls=self._density_calls)

    @cached_property
    def plain_density(self) -> NativeFunction:
        with self.compiling():
            return compile_function(self.inputs, self.space.log_prior + self.space.log_likelihood, [])

    @cached_property
    def batched_density(self) -> BatchFunction:
        """The log density at many points at once."""
        with self.compiling():
            return compile_batch(self.inputs, self.space.log_prior + self.space.log_likelihood, self.plan.first_steps)

    @cached_property
    def placement(self) -> NativeFunction:
        """Writes the location of each element of `hierarchy`, then each one's scale."""
        with self.compiling():
            nodes = [block.hierarchy[half] for half in range(2) for block in self._nested if block.hierarchy]
            return compile_function(self.inputs, None, nodes, _FEW_CALLS)

    @cached_property
    def scattered_draw(self) -> NativeFunction:
        """Writes coordinates that are spread like the prior, with every component of a mixture equally likely."""

        def draw(block: Block) -> Node:
            drawn = self.space.prior_draw(block, equal_weights=True)
            if drawn is not None:
                return drawn
            box = RADIUS * (2 * Noise(block.coordinates.shape).uniform() - 1)
            parameter = block.parameter
            if not parameter.distribution.is_normalised:
                return box
            # A draw that ignores the ordering or narrowing serves wherever it happens to obey it.
            value = broadcast_to(parameter.distribution.draw(Noise(parameter.prior.shape)), parameter.node.shape)
            (rough,) = self.space.lower([self.space.coordinates_of(block, value)])
            return where(is_finite(rough), rough, box)

        with self.compiling():
            return self._ancestral({block: draw(block) for block in self.space.blocks}, _FEW_CALLS)

    def _ancestral(self, draws: Mapping[Block, Node], calls: float = math.inf) -> NativeFunction:
        """Each block's draw is over its parents' coordinates, and comes after them."""
        done: dict[Node, Node] = {}
        for block, draw in draws.items():
            (done[block.coordinates],) = rewrite([draw], dict(done))
        return compile_function(self.inputs, None, [done[node] for node in self.space.inputs], calls)

    def tempered(self, anchor: Gaussian) -> Tempered:
        """`anchor` is diagonal."""
        with self.compiling():
            reference, rest, draws = constant(0), self.space.log_likelihood, {}
            for block in self.space.blocks:
                if (draw := self.space.prior_draw(block)) is not None:
                    reference, draws[block] = reference + block.log_prior, draw
                    continue
                shape = block.coordinates.shape
                centre, scale = anchor.centre[block.span].reshape(shape), anchor.scale[block.span].reshape(shape)
                log_volume = float(np.log(scale * math.sqrt(2 * math.pi)).sum())
                term = -0.5 * reduce_sum(square((block.coordinates - centre) / scale)) - log_volume
                reference, rest = reference + term, rest + (block.log_prior - term)
                draws[block] = centre + scale * Noise(shape).normal()
            beta = placeholder("beta", (), 0, 1)
            value = reference + beta * rest
            density = self.with_gradient(value, [beta], [rest])
            return Tempered(density, self._ancestral(draws), value, [*self.inputs, beta])

    def conditionals(self, blocks: Sequence[Block], tempered: Tempered | None = None) -> Conditionals:
        """A Gibbs sweep over these blocks."""
        with self.compiling():
            value = tempered.log_density if tempered else self.space.log_prior + self.space.log_likelihood
            key: tuple[Node | Block, ...] = (value, *blocks)
            if key not in self._conditionals:
                inputs = tempered.inputs if tempered else self.inputs
                self._conditionals[key] = Conditionals(Scheme(self.space, value, blocks), inputs)
            return self._conditionals[key]

    def walker(self, chain: Chain, density: NativeFunction, position: Floats | None = None) -> Walker:
        """Without a position it stands at zero, with every hierarchy non-centred, and is not yet evaluated."""
        walker = Walker(chain.bind(density), chain.stream, self.size, self.coordinates)
        if position is not None:
            walker.position[: len(position)] = position
            walker.refresh()
        return walker

    def names(self, coordinates: Integers) -> list[str]:
        """Of the parameters that own them."""
        blocks = self.space.blocks if len(coordinates) else ()
        return [
            block.parameter.name
            for block in blocks
            if ((coordinates >= block.span.start) & (coordinates < block.span.stop)).any()
        ]

    def input_values(self, point: Floats, centring: Floats) -> dict[Node, Floats]:
        values, start = split_position(self.space, point), 0
        for node in self.inputs[len(self.space.inputs) :]:
            values[node] = centring[start : start + node.size].reshape(node.shape)
            start += node.size
        return values

    def _place(self, space: Space, values: Mapping[Node, Floats], point: Floats, centring: Floats) -> Floats:
        point = point.copy()
        for block in space.blocks:
            if block.parameter.node in values:
                node = space.lower([space.coordinates_of(block, constant(values[block.parameter.node]))])
                inputs = self.input_values(point, centring) if space is self.space else split_position(space, point)
                point[block.span] = evaluate(node, inputs)[0].ravel()
        return point

    def locate(self, values: Mapping[Node, Floats], point: Floats, centring: Floats) -> Floats:
        """`point`, changed so that some parameters take these values."""
        return self._place(self.space, values, point, centring)

    def values_at(self, point: Floats, centring: Floats) -> dict[Node, Floats]:
        """Each parameter's, on its own scale."""
        blocks = self.space.blocks
        values = evaluate([block.value for block in blocks], self.input_values(point, centring))
        return {block.parameter.node: value for block, value in zip(blocks, values, strict=True)}

    def explain(self, point: Floats, centring: Floats) -> str:
        """Why the density is not finite there."""
        by_node = self.values_at(point, centring)
        written = point if self.space is self._written else self._place(self._written, by_node, point, centring)
        return explain(self._written, written) or "the gradient of the log density is not finite"
