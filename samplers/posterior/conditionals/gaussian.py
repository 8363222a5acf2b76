"""Exact draws of normal means and linear coefficients.

Their joint full conditional is normal with some precision Q. From any point x with gradient g, a draw is
x + inverse(Q) @ g + noise. Q is reached through its products with vectors, so no design matrix is ever built.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.compiler.graph import Node, Scattered, Stride, constant, filled, placeholder, substitute
from drawbridge.samplers.compiler.indexing import assemble, broadcast_to, locate, swap_axes, take
from drawbridge.samplers.compiler.linear_algebra import cholesky, solve_lower
from drawbridge.samplers.compiler.loops import run_loop
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import split_factor
from drawbridge.samplers.compiler.totals import total
from drawbridge.samplers.distributions.continuous import Flat, Normal
from drawbridge.samplers.distributions.multivariate import MultivariateNormal
from drawbridge.samplers.distributions.positive import LogNormal
from drawbridge.samplers.language.model import Parameter, Term
from drawbridge.samplers.posterior.conditionals.forms import linear_part, touches, transposed
from drawbridge.samplers.posterior.space import term_total


@dataclass(frozen=True)
class _Share:
    """One term's share of Q, times the stand-ins: `factor` times each of `products`."""

    factor: Node
    products: list[Node]


class GaussianBlock:
    """Parameters whose joint full conditional is proved to be normal."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = parameters
        self.size = sum(parameter.node.size for parameter in parameters)
        self.is_diagonal = True
        """Whether its elements are proved to be independent given the rest."""
        self._stand_ins = {each.node: placeholder("direction", each.node.shape) for each in parameters}
        self._shares: list[_Share] = []
        self._log_density = constant(0)

    @classmethod
    def prove(cls, parameters: Sequence[Parameter], terms: Sequence[Term]) -> GaussianBlock | None:
        """`terms` are all that touch the parameters, their priors included."""
        block = cls(parameters)
        return block if all(block._add(term) for term in terms) else None

    def _add(self, term: Term) -> bool:
        distribution, value = term.distribution, term.value
        if isinstance(distribution, Flat):
            return True
        if value is None or term.is_censored:
            return False
        if isinstance(distribution, LogNormal) and not touches(value, *self._stand_ins):
            distribution, value = distribution.of_log, ew.log(value)
        if not isinstance(distribution, Normal | MultivariateNormal):
            return False
        spread = {name: node for name, node in distribution.given.items() if name != "mean"}
        residual = linear_part(value - distribution.mean, self._stand_ins)
        if residual is None or any(touches(node, *self._stand_ins) for node in spread.values()):
            return False
        directions = list(self._stand_ins.values())
        moved = broadcast_to(residual.node, term.shape + distribution.event_shape)
        if isinstance(distribution, Normal):
            factor, weights = split_factor(distribution.precision)
            weighed = weights * moved if term.frequency is None else ew.weighted(term.frequency, weights * moved)
            self._shares.append(_Share(factor, transposed(moved, weighed, directions)))
        else:
            centred = MultivariateNormal(mean=constant([0]), **spread).log_density(moved)
            self._shares.append(_Share(constant(-1), gradient(total(centred, term.shape, term.frequency), directions)))
        self.is_diagonal &= residual.is_lookup and (isinstance(distribution, Normal) or "sd" in spread)
        self._log_density = self._log_density + term_total(term)
        return True

    def _products(self, share: _Share, directions: Sequence[Node]) -> list[Node]:
        return substitute(share.products, dict(zip(self._stand_ins.values(), directions, strict=True)))

    def independent_draw(self, chosen: Floats | None = None) -> Mapping[Node, Node]:
        """New values for elements that are independent given the rest: all, or those `chosen` of a lone parameter."""
        sources = list(self._stand_ins)
        ones = [filled(source.shape, 1) if chosen is None else constant(chosen) for source in sources]
        precisions = [constant(0)] * len(sources)
        for share in self._shares:
            products = self._products(share, ones)
            precisions = [so_far + share.factor * each for so_far, each in zip(precisions, products, strict=True)]
        return {
            source: ew.where(
                flags, source + slope / precision + Noise(source.shape).normal() / ew.sqrt(precision), source
            )
            for source, flags, slope, precision in zip(
                sources, ones, gradient(self._log_density, sources), precisions, strict=True
            )
        }

    def joint_draw(self) -> Mapping[Node, Node]:
        """New values for all elements together."""
        sources = list(self._stand_ins)
        precision = sum((share.factor * self._matrix(share) for share in self._shares), filled((self.size,) * 2, 0))
        factor = cholesky(0.5 * (precision + swap_axes(precision)))
        whitened = solve_lower(factor, self._joined(gradient(self._log_density, sources)))
        steps = self._split(solve_lower(factor, whitened + Noise((self.size,)).normal(), transposed=True))
        return {source: source + step for source, step in zip(sources, steps, strict=True)}

    def _matrix(self, share: _Share) -> Node:
        """Row by row. Where it depends on data alone, as it does in a regression, it is folded to a constant."""
        row, shape = placeholder("row", ()), (self.size,) * 2
        products = self._products(share, self._split(ew.equal(np.arange(self.size, dtype=float), row)))
        update = (0, Scattered(self._joined(products), *locate(shape, [row])))
        return run_loop(row, range(self.size), [placeholder("precision", shape)], [filled(shape, 0)], [update])[0]

    def _places(self) -> list[tuple[Node, Stride | Node]]:
        """Where each parameter's elements lie in one flat vector."""
        places: list[tuple[Node, Stride | Node]] = []
        start = 0
        for source in self._stand_ins:
            places.append((source, constant(start + np.arange(source.size).reshape(source.shape))))
            start += source.size
        return places

    def _split(self, vector: Node) -> list[Node]:
        return [take(vector, source.shape, [place]) for source, place in self._places()]

    def _joined(self, arrays: Sequence[Node]) -> Node:
        parts = [
            Scattered(array, source.shape, (place,))
            for array, (source, place) in zip(arrays, self._places(), strict=True)
        ]
        return assemble((self.size,), parts)
