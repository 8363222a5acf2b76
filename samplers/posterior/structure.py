"""What the form of a model, apart from any value of its density, says about how to sample it.

A term is regular if it cannot give any one coordinate a second hump: its distribution is log-concave, and its
arguments are monotone in each parameter. Only the other terms need be probed for modes that no slope leads to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, dependents, inputs_of, topological
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.linear_algebra import RoutineOutput
from drawbridge.samplers.compiler.loops import LoopState, body_nodes
from drawbridge.samplers.distributions.composite import Mixture
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.language.model import Model, Parameter, Term

_MONOTONE = frozenset(
    (
        *(ew.add, ew.subtract, ew.negative, ew.multiply, ew.divide, ew.weighted, ew.where, ew.copy, ew.detach),
        *(ew.exp, ew.expm1, ew.one_minus_exp, ew.log, ew.log1p, ew.sqrt, ew.softplus, ew.logit, ew.power),
    )
)
"""Sigmoids are left out, since a plateau can hide a peak as well as a fold can."""


@dataclass(frozen=True)
class Structure:
    continuous_size: int = 1
    has_discrete: bool = False
    can_be_drawn: bool = False
    """Whether nothing is observed and every prior has exact draws."""
    mixed_prior: str | None = None
    """A continuous parameter whose prior is a mixture, or is switched by a discrete parameter."""
    irregular_terms: Sequence[Term] = ()
    """Apart from fixed priors of one peak, whose own draws show where that is."""
    irregular: frozenset[Node] = frozenset()
    """The continuous parameters that any irregular term touches."""
    has_signed_product: bool = False
    """Whether two unknowns that can each be negative are multiplied, so that both may change sign together."""

    @property
    def is_plain(self) -> bool:
        return not (self.has_discrete or self.irregular_terms or self.has_signed_product)


def can_be_drawn(parameter: Parameter) -> bool:
    return parameter.is_normalised and parameter.domain.structure != "ascending"


def structure_of(model: Model) -> Structure:
    continuous = {each.node: each for each in model.parameters if not each.is_discrete}
    switches = {each.node for each in model.parameters if each.is_discrete}
    terms, irregular, has_signed_product = [], set[Node](), False
    for term in model.terms:
        layers = list(_layers(term.distribution))
        order = topological([node for layer in layers for node in layer.given.values()] or [term.log_density])
        moving = dependents(order, continuous).intersection(order)
        has_signed_product = has_signed_product or any(_is_signed_product(node, moving) for node in moving)
        if layers and all(layer.is_log_concave for layer in layers) and all(map(_is_monotone, moving)):
            continue
        touched = continuous.keys() & inputs_of([term.log_density])
        irregular |= touched
        if touched and (term.kind != "prior" or moving or any(isinstance(layer, Mixture) for layer in layers)):
            terms.append(term)
    mixed = (
        each.name
        for each in continuous.values()
        if isinstance(each.distribution, Mixture) or (switches and switches & {*inputs_of([each.prior.log_density])})
    )
    return Structure(
        continuous_size=sum(node.size for node in continuous),
        has_discrete=bool(switches),
        can_be_drawn=not model.likelihood and all(map(can_be_drawn, model.parameters)),
        mixed_prior=next(mixed, None),
        irregular_terms=terms,
        irregular=frozenset(irregular),
        has_signed_product=has_signed_product,
    )


def _layers(distribution: Distribution | None) -> Iterator[Distribution]:
    while distribution is not None:
        yield distribution
        distribution = distribution.inner


def _is_monotone(node: Node) -> bool:
    operation = node.operation
    if isinstance(operation, LoopState):
        return all(map(_is_monotone, topological(body_nodes(operation.loop.updates))))
    if (folded := folded_argument(node)) is not None:
        return not sign_changes(folded)
    return operation in _MONOTONE or not isinstance(operation, ew.Elementwise)


def _is_signed_product(node: Node, moving: set[Node]) -> bool:
    is_product = node.operation is ew.multiply or isinstance(node.operation, RoutineOutput)
    return is_product and sum(each in moving and interval(each)[0] < 0 for each in node.arguments) > 1


def folded_argument(node: Node) -> Node | None:
    """x, if `node` is its square or its absolute value."""
    is_square = node.operation is ew.multiply and node.arguments[0] is node.arguments[1]
    return node.arguments[0] if is_square or node.operation in (ew.square, ew.absolute) else None


def sign_changes(node: Node) -> list[Node]:
    """The factors of `node` that can pass through zero as the unknowns change."""
    found, pending = [], [node]
    while pending:
        factor = pending.pop()
        if factor.operation in (ew.multiply, ew.negative, ew.divide):
            pending += dict.fromkeys(factor.arguments[: 1 if factor.operation is ew.divide else 2])
        elif factor.value is None and interval(factor)[0] < 0 < interval(factor)[1]:
            found.append(factor)
    return found
