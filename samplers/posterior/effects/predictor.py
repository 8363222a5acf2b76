"""Finds the effects of a model: the unbounded parameters that reach a term only through one linear predictor."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, dependents, inputs_of, substitute, topological
from drawbridge.samplers.language.model import Model, Parameter, Term
from drawbridge.samplers.posterior.affine import NotAffine, standardised
from drawbridge.samplers.posterior.conditionals.forms import linear_places


class LinearPredictor(NamedTuple):
    node: Node
    """Shaped like the term's rows, and affine in the sources."""
    log_density: Node
    """The term's, over the sources."""
    sources: Mapping[Parameter, Node]
    """For each effect, a new standard normal input if its prior is normal, and otherwise its own node."""
    values: Mapping[Node, Node]
    """Each effect that has a new input, in terms of the sources."""


def find_predictor(model: Model, term: Term) -> LinearPredictor:
    """Raises `NotAffine`. An unbounded parameter that is not linear, such as the log of a scale, is no effect."""
    effects = [each for each in model.parameters if each.domain.bounds == (None, None) and not each.domain.structure]
    while effects:
        sources, values = _standardised(effects)
        (log_density,) = substitute([term.log_density], values)
        order = topological([log_density])
        varying = dependents(order, sources.values())
        bent = (node for node in order if node.size < log_density.size and not _is_linear(node, varying))
        if (node := next(bent, None)) is None:
            sources = {each: source for each, source in sources.items() if source in order}
            return LinearPredictor(_bottleneck(order, list(sources.values()), term), log_density, sources, values)
        effects = [each for each in effects if sources[each] not in inputs_of([node])]
    raise NotAffine(())


def _standardised(effects: Sequence[Parameter]) -> tuple[dict[Parameter, Node], dict[Node, Node]]:
    sources, values = {}, dict[Node, Node]()
    for effect in effects:
        sources[effect], value = standardised(effect) or (effect.node, None)
        if value is not None:
            (values[effect.node],) = substitute([value], values)
    return sources, values


def _is_linear(node: Node, varying: set[Node]) -> bool:
    places = {place for place, argument in enumerate(node.arguments) if argument in varying}
    return not places or any(places <= set(each) for each in linear_places(node))


def _bottleneck(order: Sequence[Node], sources: Sequence[Node], term: Term) -> Node:
    """The first node of the term's shape that every path from the sources goes through, plus what is added to it."""
    varying, found = dependents(order, sources), None
    for node in order:
        is_next = found is None or (node.operation is ew.add and found in node.arguments)
        is_candidate = is_next and node.shape == term.shape and node in varying
        if is_candidate and set(sources).isdisjoint(topological(order[-1:], {node})):
            found = node
    if found is None:
        raise NotAffine(sources)
    return found
