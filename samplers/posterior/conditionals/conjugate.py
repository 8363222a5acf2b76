"""Exact draws from gamma, inverse gamma, beta and Dirichlet full conditionals.

Each is made in the parameter's unconstrained coordinates, where a small shape cannot round it onto a bound.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, Operand, as_node, constant
from drawbridge.samplers.compiler.indexing import broadcast_to, pick
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.linear_algebra import cumsum
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.totals import total
from drawbridge.samplers.distributions.continuous import Beta, Laplace, Normal, Uniform
from drawbridge.samplers.distributions.discrete import Bernoulli, Binomial, Categorical, Geometric, Poisson
from drawbridge.samplers.distributions.multivariate import Dirichlet, Multinomial
from drawbridge.samplers.distributions.positive import (
    ChiSquared,
    Exponential,
    Gamma,
    HalfNormal,
    InverseGamma,
    LogNormal,
    Pareto,
)
from drawbridge.samplers.language.model import Parameter, Term
from drawbridge.samplers.posterior.conditionals.forms import monomial, touches, transposed

_SAFE_SHAPE = 0.1
"""From here up, a gamma draw never underflows."""


class Conjugate(NamedTuple):
    family: str
    coordinates: Node
    """A new draw, over the model's parameters."""


def conjugate_draw(parameter: Parameter, children: Sequence[Term]) -> Conjugate | None:
    """`children` are the other terms that touch the parameter."""
    if any(term.distribution is None or term.is_censored for term in children):
        return None
    prior = parameter.distribution
    prior = prior.as_gamma if isinstance(prior, ChiSquared) else prior
    match prior:
        case Gamma():
            return _gamma(parameter.node, children, prior.shape, prior.rate, 1)
        case Exponential():
            return _gamma(parameter.node, children, constant(1), prior.rate, 1)
        case InverseGamma():
            return _gamma(parameter.node, children, prior.shape, prior.scale, -1)
        case Beta():
            return _beta(parameter.node, children, prior.alpha, prior.beta)
        case Uniform() if prior.lower.is_number(0) and prior.upper.is_number(1):
            return _beta(parameter.node, children, constant(1), constant(1))
        case Dirichlet():
            return _dirichlet(parameter.node, children, prior.alpha)
    return None


def _log_gamma_draw(shape: Node, noise: Noise) -> Node:
    if interval(shape)[0] >= _SAFE_SHAPE:
        return ew.log(noise.gamma(shape))
    return ew.log(noise.gamma(shape + 1)) - noise.exponential() / shape


def _by_element(term: Term, source: Node, picked: Node, amounts: Operand, rank: int = 0) -> Node:
    """For each element of `source`, the sum of `amounts` over the rows that pick it. Rows have `rank` more axes."""
    amounts, frequency = as_node(amounts), term.frequency
    if not source.shape and not isinstance(picked.operation, ew.Elementwise) and picked.arguments in ((), (source,)):
        return total(amounts, term.shape, frequency)
    if frequency is not None:
        amounts = ew.weighted(frequency[(..., *[None] * rank)], amounts)
    return transposed(broadcast_to(picked, (*term.shape, *picked.shape[picked.ndim - rank :])), amounts, [source])[0]


def _rate_form(term: Term) -> tuple[Node, Operand, Operand] | None:
    """A rate, and the a and b for which the log density is a * log(rate) - b * rate, plus what has no rate in it."""
    distribution, y = term.distribution, term.value
    assert y is not None
    if isinstance(distribution, LogNormal):
        distribution, y = distribution.of_log, ew.log(y)
    match distribution:
        case Normal():
            return distribution.precision, 0.5, 0.5 * ew.square(y - distribution.mean)
        case HalfNormal():
            return ew.square(1 / distribution.sd), 0.5, 0.5 * ew.square(y)
        case Laplace():
            return 1 / distribution.scale, 1.0, ew.absolute(y - distribution.loc)
        case Poisson():
            return distribution.rate, y, 1.0
        case Exponential():
            return distribution.rate, 1.0, y
        case Gamma():
            return distribution.rate, distribution.shape, y
        case InverseGamma():
            return distribution.scale, distribution.shape, 1 / y
        case Pareto():
            return distribution.shape, 1.0, ew.log(y / distribution.minimum)
    return None


def _gamma(source: Node, children: Sequence[Term], shape: Node, rate: Node, power: int) -> Conjugate | None:
    """The parameter to this power has a gamma prior."""
    for term in children:
        if (parts := _rate_form(term)) is None or any(touches(as_node(each), source) for each in parts[1:]):
            return None
        if (form := monomial(parts[0], source)) is None or form.power != power:
            return None
        shape = shape + _by_element(term, source, form.picked, parts[1])
        rate = rate + _by_element(term, source, form.picked, form.coefficient * parts[2])
    draw = _log_gamma_draw(shape, Noise(source.shape)) - ew.log(rate)
    return Conjugate("gamma" if power == 1 else "inverse_gamma", power * draw)


def _picked(node: Node, source: Node) -> Node | None:
    """If each element of `node` is one of `source` or does not depend on it, those that are."""
    form = monomial(node, source)
    return form.picked if form and form.power == 1 and form.coefficient.is_number(1) else None


def _beta(source: Node, children: Sequence[Term], alpha: Node, beta: Node) -> Conjugate | None:
    for term in children:
        distribution, y = term.distribution, term.value
        if y is None or not isinstance(distribution, Bernoulli | Binomial | Geometric):
            return None
        if isinstance(distribution, Geometric):
            counts = [constant(1), y]
        else:
            counts = [y, (distribution.n if isinstance(distribution, Binomial) else 1) - y]
        picked = _picked(distribution.p, source)
        if picked is None:
            picked, counts = _picked(1 - distribution.p, source), counts[::-1]
        if picked is None or any(touches(count, source) for count in counts):
            return None
        successes, failures = (_by_element(term, source, picked, count) for count in counts)
        alpha, beta = alpha + successes, beta + failures
    noise = Noise(source.shape)
    return Conjugate("beta", _log_gamma_draw(alpha, noise) - _log_gamma_draw(beta, noise))


def _dirichlet(source: Node, children: Sequence[Term], alpha: Node) -> Conjugate | None:
    for term in children:
        distribution, y = term.distribution, term.value
        if y is None or not isinstance(distribution, Categorical | Multinomial):
            return None
        picked = _picked(distribution.probs, source)
        if picked is None or (isinstance(distribution, Multinomial) and touches(distribution.n, source)):
            return None
        if isinstance(distribution, Multinomial):
            alpha = alpha + _by_element(term, source, picked, y, rank=1)
        else:
            alpha = alpha + _by_element(term, source, pick(picked, y), 1.0)
    # Each break of the stick is a beta draw, and its coordinate is the logit, centred as in `transforms.Simplex`.
    alpha = broadcast_to(alpha, source.shape)
    here, beyond = alpha[..., :-1], cumsum(alpha[..., :0:-1])[..., ::-1]
    noise, centres = Noise(here.shape), np.log(np.arange(here.shape[-1], 0, -1))
    return Conjugate("dirichlet", _log_gamma_draw(here, noise) - _log_gamma_draw(beyond, noise) + centres)
