"""The user's Metropolis-Hastings proposals: checked before a job is queued, and turned into a move with its ratio."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, as_node, budget, evaluator, inputs_of, placeholder, substitute
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.noise import Noise, is_random
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.distributions.domains import all_hold
from drawbridge.samplers.errors import InvalidJob, Problem, json_pointer, suggestion
from drawbridge.samplers.language import calls
from drawbridge.samplers.language.context import Namespace
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.model import Model, Parameter
from drawbridge.samplers.language.parameters import fit_to
from drawbridge.samplers.language.parser import parse_distribution
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.values import Axes, number_text
from drawbridge.samplers.posterior.space import Block, Space

PROBES = (-5.0, -1.0, -0.1, 0.1, 1.0, 5.0)
"""Unconstrained coordinates at which a continuous proposal must be defined."""
MOST_STATES = 64
"""How many of a discrete variable's values are searched for one that the proposal cuts off."""
_LOWER_DIMENSIONAL = {"simplex": "dirichlet", "correlation_cholesky": "lkj_cholesky"}


class Move(NamedTuple):
    """Both are over the space's inputs."""

    coordinates: Node
    log_correction: Node


def hastings_move(space: Space, block: Block, proposal: Distribution) -> Move:
    """The proposal is on the parameter's own scale, so the ratio holds the transform's Jacobian as well."""
    parameter = block.parameter
    rows = parameter.node.shape[: parameter.node.ndim - len(proposal.event_shape)]
    drawn = broadcast_to(proposal.draw(Noise(rows)), parameter.node.shape)
    target = placeholder("target", parameter.node.shape)
    log_density = reduce_sum(broadcast_to(_log_probability(proposal, target), rows))
    drawn, new, log_density = space.lower([drawn, space.coordinates_of(block, drawn), log_density])

    outside = reduce_sum(ew.logical_not(ew.is_finite(new)))
    new = ew.where(ew.is_finite(new), new, block.coordinates)
    (forward,) = substitute([log_density], {target: drawn})
    backward, new_jacobian = substitute(
        [log_density, block.log_jacobian], {target: block.value, block.coordinates: new}
    )
    return Move(new, ew.where(outside, -math.inf, (backward + block.log_jacobian) - (forward + new_jacobian)))


def _log_probability(distribution: Distribution, x: Node) -> Node:
    return ew.where(all_hold(distribution.conditions()), distribution.log_probability(x), -math.inf)


def check_proposals(model: Model, texts: Mapping[str, str]) -> dict[Parameter, Distribution]:
    """Raises `InvalidJob`."""
    blocks = {block.parameter.name: block for block in Space(model).blocks} if texts else {}
    namespace = Namespace(model.program.table, dict(model.names), list(model.names))
    proposals = {}
    for name, text in texts.items():
        pointer = json_pointer("sampler", "proposal", name)
        if name not in blocks:
            detail = f"'{excerpt(name)}' is not a parameter, so it takes no proposal.{suggestion(name, blocks)}"
            raise InvalidJob(Problem(pointer, detail))
        statement, parameter = parse_distribution(text, pointer), blocks[name].parameter
        with statement.place.blamed(), budget():
            called = calls.distribution(Evaluator(namespace, statement), statement.right)
            fit_to(Axes(name, parameter.node.shape, parameter.labels), called)
            _check_kind(parameter, called.distribution)
            if missed := _beyond_bounds(blocks[name], called.distribution) or _cut_off(
                blocks[name], called.distribution
            ):
                raise Fault(
                    f"this proposal can never reach {missed}, which '{name}' can take, so the answer would be wrong. "
                    "Use one that covers every value"
                )
        proposals[parameter] = called.distribution
    return proposals


def _check_kind(parameter: Parameter, proposal: Distribution) -> None:
    name, support = parameter.name, proposal.support
    if is_random(*_arguments(proposal)):
        raise Fault("the arguments of a proposal cannot use random(...)")
    if not proposal.is_normalised or proposal.has_atom:
        raise Fault("a proposal must be a proper distribution, and either continuous or discrete throughout")
    if support.whole != parameter.is_discrete:
        kinds = ("discrete", "continuous") if support.whole else ("continuous", "discrete")
        raise Fault(f"the proposal is {kinds[0]}, but '{name}' is {kinds[1]}")
    own, proposed = (_LOWER_DIMENSIONAL.get(domain.structure or "") for domain in (parameter.domain, support))
    if own != proposed:
        raise Fault(
            f"the proposal for '{name}' must be {own}" if own else f"a {proposed} proposal cannot cover '{name}'"
        )
    if support.whole and support.rank > parameter.domain.rank:
        raise Fault(f"a multinomial proposal fixes the sum of '{name}', which the model does not")


def _arguments(distribution: Distribution) -> list[Node]:
    return [*distribution.given.values(), *(_arguments(distribution.inner) if distribution.inner else ())]


def _furthest(bound: Node | None, side: int) -> Floats:
    """How far a lower (side 0) or upper bound can ever reach."""
    if bound is None:
        return np.array((-math.inf, math.inf)[side])
    return np.array(interval(bound)[side]) if bound.value is None else bound.value


def _beyond_bounds(block: Block, proposal: Distribution) -> str | None:
    for side, (own, proposed) in enumerate(
        zip((block.transform.low, block.transform.high), proposal.support.bounds, strict=True)
    ):
        word = ("below", "above")[side]
        if proposed is block.parameter.node:
            return f"values {word} the current one"
        needed, reached = np.broadcast_arrays(_furthest(own, side), _furthest(proposed, side))
        if proposed is not own and (short := reached < needed if side else reached > needed).any():
            return f"values {word} {number_text(reached[short].flat[0])}"
    return None


def _cut_off(block: Block, proposal: Distribution) -> str | None:
    """A move is accepted only if it can be reversed, so a chain never enters a state that it could not leave.

    This looks only at proposals that depend on nothing but their own variable.
    """
    node = block.parameter.node
    if not set(inputs_of(_arguments(proposal))) <= {node} or inputs_of([block.value]) != [block.coordinates]:
        return None
    if block.parameter.is_discrete:
        return _isolated_state(block.parameter, proposal)
    defined = [all_hold(proposal.conditions()), *(ew.equal(each, each) for each in _arguments(proposal))]
    run = evaluator([block.value, *substitute(defined, {node: block.value})])
    for probe in PROBES:
        value, *holds = run({block.coordinates: np.full(block.coordinates.shape, probe)})
        if not all(each.all() for each in holds):
            return f"values near {value.flat[0]:.3g} (it is undefined there)"
    return None


def _isolated_state(parameter: Parameter, proposal: Distribution) -> str | None:
    """Among the first few states, with all elements alike."""
    node, (low, high) = parameter.node, (as_node(end) for end in (parameter.domain.low, parameter.domain.high))
    if parameter.domain.rank or node.size > MOST_STATES or any(end.value is None or end.shape for end in (low, high)):
        return None
    first, last = interval(node)
    states = first + np.arange(min(MOST_STATES, last - first + 1))
    is_whole_range = states[-1] == last
    targets = as_node(states.reshape(-1, *[1] * node.ndim))
    prior = parameter.prior.by_row if inputs_of([parameter.prior.by_row]) == [node] else as_node(0)
    run = evaluator([broadcast_to(_log_probability(proposal, targets), (len(states), *node.shape)), prior])
    rows = [run({node: np.full(node.shape, state)}) for state in states]
    chances = np.array([row.reshape(len(states), -1).min(axis=1) for row, _ in rows])
    possible = np.array([(log_prior > -math.inf).all() for _, log_prior in rows])

    # One more state stands for all that lie further on.
    links = np.zeros((len(states) + 1,) * 2, bool)
    links[:-1, :-1] = (chances > -math.inf) & (-math.inf < chances.T) & possible & possible[:, None]
    if not is_whole_range:
        links[:-1, -1] = (chances > -math.inf).any(axis=1) & (np.exp(chances).sum(axis=1) < 1 - 1e-9)
    groups = connected_components(links, directed=False)[1][:-1][possible]
    apart = states[possible][groups != np.bincount(groups, minlength=1).argmax()]
    return f"the value {number_text(apart[0])}" if len(apart) else None
