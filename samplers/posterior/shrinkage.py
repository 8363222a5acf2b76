"""Undoes a non-centring by hand, `z ~ normal(0, 1); b = z * scales`, where each element has a scale of its own.

Under such a prior, as under a horseshoe, the data pin some elements down and say nothing of the rest. No one form
suits them all, and warm-up can choose for each element only in a hierarchy that it can see.
"""

from collections.abc import Container, Mapping
from dataclasses import replace

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, inputs_of, placeholder, topological
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.distributions.continuous import Normal
from drawbridge.samplers.language.model import Model, Parameter
from drawbridge.samplers.posterior.normal_parameter import normal_in_place_of

_KEEP_POSITIVE = (ew.multiply, ew.divide, ew.add, ew.sqrt, ew.square, ew.copy)


def centre_shrunken(model: Model, kept: Container[Node]) -> tuple[Model, Mapping[Node, Node]]:
    """The model over each such `b`, and each `z` over that model's parameters. Those in `kept` stay."""
    values: dict[Node, Node] = {}
    for parameter in filter(_is_standard_array, model.parameters):
        if parameter.node not in kept and (found := _scaled(model, parameter)):
            model, values[parameter.node] = _centred(model, parameter, *found)
    return model, values


def _is_standard_array(parameter: Parameter) -> bool:
    prior = parameter.distribution
    is_standard = type(prior) is Normal and prior.mean.is_number(0) and prior.sd.is_number(1)
    return is_standard and parameter.node.size > 1 and parameter.domain == prior.support


def _scaled(model: Model, parameter: Parameter) -> tuple[Node, Node] | None:
    """The product through which alone the rest of the model reads the parameter, and its other factor."""
    others = [each for each in model.parameters if each is not parameter]
    bounds = [bound for each in others for bound in each.domain.bounds if bound is not None]
    if parameter.node in inputs_of(
        [*bounds, *(node for each in others for node in (each.prior.log_density, each.prior.guard))]
    ):
        return None
    order = topological(node for term in model.likelihood for node in (term.log_density, term.guard))
    product, scales = parameter.node, constant(1)
    while len(users := [node for node in order if product in node.arguments]) == 1:
        factor = users[0].arguments[users[0].arguments[0] is product] if users[0].operation is ew.multiply else product
        if users[0].shape != product.shape or not _is_positive(model, factor):
            break
        product, scales = users[0], scales * factor
    has_own_scales = any(each.shape == product.shape for each in inputs_of([scales]))
    return (product, scales) if has_own_scales and parameter.node not in inputs_of([scales]) else None


def _is_positive(model: Model, root: Node) -> bool:
    """Whether it provably is, and is never zero."""
    positive = {
        each.node
        for each in model.parameters
        if not (each.is_discrete or each.domain.structure) and interval(each.node)[0] >= 0
    }
    for node in topological([root]):
        is_kept = node.operation in _KEEP_POSITIVE and positive.issuperset(node.arguments)
        if is_kept or node.operation is ew.exp or (node.value is not None and (node.value > 0).all()):
            positive.add(node)
    return root in positive


def _centred(model: Model, old: Parameter, product: Node, scales: Node) -> tuple[Model, Node]:
    node = placeholder(old.name, product.shape)
    new = normal_in_place_of(old, node, scales)
    parameters = [*(each for each in model.parameters if each is not old), new]
    likelihood = [term.substituted({product: node, old.node: node / scales}) for term in model.likelihood]
    return replace(model, parameters=parameters, likelihood=likelihood), node / scales
