"""Turns a condition such as `data <= parameter` into a bound, so that no sampler runs into a wall there."""

from collections.abc import Iterator

import numpy as np

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, as_node, constant, substitute
from drawbridge.samplers.compiler.indexing import Take
from drawbridge.samplers.distributions.domains import Domain
from drawbridge.samplers.language.model import Model, Parameter


def _comparisons(model: Model) -> Iterator[tuple[Node, Node, bool]]:
    """Each unknown that must stay on one side of a constant, that constant, and whether it is an upper bound."""
    for term in model.terms:
        if 0 in term.shape or not (term.frequency is None or np.all(term.frequency.value)):
            continue
        for condition in term.conditions:
            if condition.holds.operation in (ew.less, ew.less_equal):
                lesser, greater = condition.holds.arguments
                if lesser.value is not None:
                    yield greater, lesser, False
                elif greater.value is not None:
                    yield lesser, greater, True


def _tightest(parameter: Node, picked: Node, bound: Node, is_upper: bool) -> Node | None:
    """For each element of `parameter`, the tightest bound on it in `picked`. None if unknowns do the picking."""
    (positions,) = substitute([picked], {parameter: constant(np.arange(parameter.size).reshape(parameter.shape))})
    if positions.value is None:
        return None
    elements, bounds = np.broadcast_arrays(positions.value.astype(np.intp), np.asarray(bound.value))
    ends = np.full(parameter.size, np.inf if is_upper else -np.inf)
    (np.minimum if is_upper else np.maximum).at(ends, elements.ravel(), bounds.ravel())
    return constant(ends.reshape(parameter.shape))


def _is_empty(domain: Domain) -> bool:
    overlap = as_node(domain.low) < as_node(domain.high)
    return overlap.value is not None and not overlap.value.all()


def narrowed_domains(model: Model) -> dict[Parameter, Domain]:
    by_node = {each.node: each for each in model.parameters if not each.is_discrete and each.domain.structure is None}
    domains: dict[Parameter, Domain] = {}
    for picked, bound, is_upper in _comparisons(model):
        node = picked
        while isinstance(node.operation, Take):
            node = node.arguments[0]
        if node in by_node and (end := _tightest(node, picked, bound, is_upper)) is not None:
            domain = domains.get(by_node[node], by_node[node].domain)
            domain = domain.within(None, end) if is_upper else domain.within(end, None)
            if not _is_empty(domain):  # Otherwise the search for a start will name the row that is impossible.
                domains[by_node[node]] = domain
    return domains
