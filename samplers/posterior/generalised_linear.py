"""Proves that a model is a generalised linear one, whose likelihood has one peak in its coefficients."""

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, inputs_of
from drawbridge.samplers.language.model import Model, Term
from drawbridge.samplers.posterior.conditionals.forms import is_affine
from drawbridge.samplers.posterior.structure import Structure


def is_generalised_linear(model: Model, structure: Structure) -> bool:
    """Whether each prior is fixed, and each observed term is log-concave in one linear predictor.

    The log likelihood is then concave in the coefficients, whatever the dispersions that all rows share.
    """
    unknowns = [parameter.node for parameter in model.parameters]
    return (
        structure.is_plain
        and all({*inputs_of([each.prior.log_density])} <= {each.node} for each in model.parameters)
        and all(_has_linear_predictor(term, unknowns) for term in model.likelihood)
    )


def _has_linear_predictor(term: Term, unknowns: list[Node]) -> bool:
    """Whether one argument alone differs between rows, and is affine or, if it must be positive, log-linear."""
    distribution = term.distribution
    if distribution is None or distribution.inner is not None:
        return False
    by_row = [
        (name, node)
        for name, node in distribution.given.items()
        if node.value is None and node.size > 1 and node.shape[:1] == term.shape[:1]
    ]
    if len(by_row) != 1:
        return False
    ((name, predictor),) = by_row
    domain = distribution.domains.get(name)
    if domain is None or domain.bounds == (None, None):
        return is_affine([predictor], unknowns)
    return _is_log_linear(predictor, unknowns)


def _is_log_linear(node: Node, unknowns: list[Node]) -> bool:
    """Whether it is the exponential of an affine expression, times data and numbers that all rows share."""
    if node.value is not None or (node in unknowns and node.size == 1):
        return True
    if node.operation in (ew.multiply, ew.divide):
        return all(_is_log_linear(argument, unknowns) for argument in node.arguments)
    return node.operation is ew.exp and is_affine(node.arguments, unknowns)
