"""Starts that a model's own terms point to, for peaks that no slope of the posterior leads to.

Each is the top of a simpler function: the likelihood alone, one term alone, the posterior with one branch of a mixture
alone, or minus the square of a residual such as `y - m`, whole or in one row.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain, evaluate_at
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, dependents, placeholder, rewrite, topological
from drawbridge.samplers.compiler.reductions import Reduce, reduce_sum
from drawbridge.samplers.kernels.ascent import Ascent
from drawbridge.samplers.kernels.climbs import ClimbStage, climb_only
from drawbridge.samplers.kernels.lanes import vector
from drawbridge.samplers.kernels.walker import Walker
from drawbridge.samplers.posterior.space import term_total
from drawbridge.samplers.posterior.structure import folded_argument, sign_changes
from drawbridge.samplers.search.approximation import place
from drawbridge.samplers.search.modes import Peaks

ITERATIONS = 30
"""These functions are simple, and may have no top."""
ROWS = 32
"""Of each residual. So many, spread evenly, nearly always hold one from any cluster of a tenth of the rows."""
_STEEP = 1e20
"""A residual's square is scaled to start at this, so that its climb ends within rounding of zero in any units."""
_CALLS = 3000


def _ascend(walker: Walker, start: Gaussian) -> Floats:
    stage = ClimbStage(ascent=Ascent(walker.size), reach=vector(walker.size), iterations=ITERATIONS)
    stage.ascent.scale[: walker.size] = start.scale
    place(walker, start.centre)
    walker.stream.run(climb_only, stage, walker)
    return walker.position[: walker.size].copy()


def likelihood_peak(posterior: Posterior, walker: Walker, start: Gaussian) -> Floats:
    walker.position[posterior.input_size] = 1.0
    try:
        return _ascend(walker, start)
    finally:
        walker.position[posterior.input_size] = 0.0


class Switchboard:
    """The posterior, compiled with a weight on each irregular term and residual, and a switch on each branch."""

    def __init__(self, posterior: Posterior) -> None:
        space, chosen = posterior.space, posterior.structure.irregular_terms
        with posterior.compiling():
            totals = {block.parameter.prior: block.log_prior for block in space.blocks}
            likelihood = posterior.model.likelihood
            totals |= zip(likelihood, space.lower([term_total(term) for term in likelihood]), strict=True)
            terms = rewrite([totals.pop(term) for term in chosen], {}, _as_branches)
            order = topological(terms)
            moving = dependents(order, space.inputs[: len(space.inputs) - len(posterior.discrete)])
            order = [node for node in order if node in moving]
            self._switches = {node: placeholder("switch", shape) for node, shape in _branch_points(order).items()}
            self._choices = list(_choices(order, self._switches))
            rows = [_some_rows(node) for node in dict.fromkeys(_residuals(order)) if node in moving]
            self._row_weights = [placeholder("row_weight", node.shape) for node in rows]
            self._weights = placeholder("weight", (len(terms) + 1,))
            value = constant(0)
            for index, term in enumerate([*_switched(terms, self._switches), sum(totals.values(), constant(0))]):
                value = value + ew.weighted(self._weights[index], term)
            for weights, node in zip(self._row_weights, rows, strict=True):
                value = value - reduce_sum(ew.weighted(weights, ew.square(node)))
            settings = [self._weights, *self._switches.values(), *self._row_weights]
            self._function = posterior.with_gradient(value, settings, calls=_CALLS)
        ends = posterior.input_size + np.cumsum([node.size for node in settings])
        self._spans = {node: slice(end - node.size, end) for node, end in zip(settings, ends, strict=True)}
        self._posterior = posterior

    def _walker(self, chain: Chain, model: Walker, settings: dict[Node, Floats]) -> Walker:
        """With the discrete values and the centring of `model`. Any setting that is not given is zero."""
        walker, size = self._posterior.walker(chain, self._function), self._posterior.input_size
        walker.position[:size] = model.position[:size]
        for node, values in settings.items():
            walker.position[self._spans[node]] = values
        return walker

    def branches(self, chain: Chain, model: Walker, start: Gaussian) -> Iterator[tuple[Gaussian, bool]]:
        """Each branch's own peak, and whether that branch makes most of the density around it."""
        for choice in self._choices:
            walker = self._walker(chain, model, {self._weights: np.ones(self._weights.size), **choice})
            peaks = Peaks(walker)
            peaks.climb(start.centre[None], 0)
            for mode in peaks.modes():
                points = mode.approximation.points
                excess = evaluate_at(model, points)[0] - evaluate_at(walker, points)[0]
                yield mode.gaussian, bool(-1e-6 <= np.median(excess) < math.log(4))

    def seeds(self, chain: Chain, model: Walker, start: Gaussian) -> Iterator[Floats]:
        """The whole terms first, then all the residuals together, each of them, and single rows in turn."""
        for weights in np.eye(self._weights.size)[:-1]:
            yield _ascend(self._walker(chain, model, {self._weights: weights}), start)
        wholes = {node: np.ones(node.size) for node in self._row_weights}
        sets = [wholes] * (len(wholes) > 1) + [{node: weights} for node, weights in wholes.items()]
        for row in chain.generator.permutation(ROWS):
            sets += [{node: np.eye(node.size)[row]} for node in wholes if row < node.size > 1]
        for weights_of in sets:
            walker = self._walker(chain, model, weights_of)
            place(walker, start.centre)
            if -math.inf < walker.log_density < 0:
                for node in weights_of:
                    walker.position[self._spans[node]] *= _STEEP / -walker.log_density
                yield _ascend(walker, start)


def _as_branches(node: Node) -> Node:
    return ew.logaddexp(0, node.arguments[0]) if node.operation is ew.softplus else node


def _branch_points(order: Sequence[Node]) -> dict[Node, tuple[int, ...]]:
    """Each node that joins two branches, or holds a log-sum-exp's along one axis, with the shape of its switches."""
    found: dict[Node, tuple[int, ...]] = {}
    for node in order:
        if node.operation in (ew.logaddexp, ew.maximum):
            found[node] = (2,)
        elif isinstance(node.operation, Reduce) and node.operation.combine == "max" and len(node.operation.axes) == 1:
            (array,), (axis,) = node.arguments, node.operation.axes
            found.setdefault(array, (array.shape[axis], *[1] * (array.ndim - 1 - axis)))
    return found


def _joins_two(node: Node) -> bool:
    return node.operation in (ew.logaddexp, ew.maximum)


def _choices(order: Sequence[Node], switches: dict[Node, Node]) -> Iterator[dict[Node, Floats]]:
    """For each branch, the switches that leave it alone, those of the branches around it included."""

    def only(switch: Node, branch: int) -> Floats:
        return np.where(np.arange(switch.size) == branch, 0.0, -math.inf)

    for node, switch in switches.items():
        above = dependents(order, [node])
        around = {
            switches[outer]: only(switches[outer], int(outer.arguments[1] in above))
            for outer in switches
            if outer is not node and outer in above and _joins_two(outer)
        }
        yield from (around | {switch: only(switch, branch)} for branch in range(switch.size))


def _switched(terms: Sequence[Node], switches: dict[Node, Node]) -> list[Node]:
    """With each branch's switch added to it. A switch is 0 or -inf."""
    done: dict[Node, Node] = {}
    for node in topological(terms):
        rewrite([node], done)
        if (switch := switches.get(node)) is not None and _joins_two(node):
            branches = [done[argument] + switch[index] for index, argument in enumerate(node.arguments)]
            done[node] = node.operation.build(node.shape, *branches)
        elif switch is not None:
            done[node] = done[node] + switch
    return [done[term] for term in terms]


def _residuals(order: Sequence[Node]) -> Iterator[Node]:
    """The expressions at whose zeros a term folds or jumps."""
    for node in order:
        if (folded := folded_argument(node)) is not None:
            yield from sign_changes(folded)
        elif node.operation in (ew.less, ew.less_equal):
            yield from sign_changes(node.arguments[0] - node.arguments[1]) if _is_finite_bound(node) else ()


def _is_finite_bound(comparison: Node) -> bool:
    return all(each.value is None or np.isfinite(each.value).all() for each in comparison.arguments)


def _some_rows(node: Node) -> Node:
    if not node.shape:
        return node
    flat = np.linspace(0, node.size - 1, min(node.size, ROWS)).round().astype(np.int64)
    return node[tuple(map(constant, np.unravel_index(flat, node.shape)))]
