"""A model with group effects, written over standard normal ones, with the structure that a sampler can use."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.elementwise import inv_logit
from drawbridge.samplers.compiler.graph import GraphError, Node, constant, inputs_of, placeholder, substitute
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.compiler.special import normal_cdf
from drawbridge.samplers.distributions.continuous import Normal
from drawbridge.samplers.distributions.discrete import Bernoulli, Binomial
from drawbridge.samplers.distributions.multivariate import MultivariateNormal
from drawbridge.samplers.language.model import Model, Parameter, Term
from drawbridge.samplers.posterior.affine import Monomial, NotAffine
from drawbridge.samplers.posterior.effects.design import ScaledColumns, design_of
from drawbridge.samplers.posterior.effects.predictor import LinearPredictor, find_predictor
from drawbridge.samplers.posterior.latent.equations import NotGaussian
from drawbridge.samplers.posterior.latent.squares import Squares
from drawbridge.samplers.posterior.normal_parameter import normal_in_place_of
from drawbridge.samplers.posterior.structure import structure_of

LEAST_EFFECTS = 200
"""In arrays with a normal prior. With fewer, NUTS has finished by the time that the structure is read and fitted."""
LEAST_ROWS = 3000
"""Likewise, for fewer effects than that."""
MOST_SCALES = 24
"""A slice through more at once takes short steps."""


class NormalRows(NamedTuple):
    """The term is `rest - precision * sum(weights * row^2) / 2`, over the design's rows."""

    weights: Floats
    precision: Node
    rest: Node


class OtherRows(NamedTuple):
    """The term is the sum of `weights * log_density`, where `predictor` holds the design's rows."""

    weights: Floats
    predictor: Node
    log_density: Node


@dataclass(frozen=True)
class Effects:
    model: Model
    values: Mapping[Node, Node]
    """Each parameter that was replaced, over the new model's."""
    parameters: Sequence[Parameter]
    """The effects, coefficients included, in the design's order. All other parameters are called scales."""
    standard: frozenset[Parameter]
    """The effects whose prior is standard normal. The priors of the rest are fixed."""
    term: Term
    """The only one that depends on the effects, apart from their priors."""
    design: ScaledColumns
    rows: NormalRows | OtherRows


def read_effects(model: Model) -> Effects | None:
    """None unless the model provably has that structure, and nothing in it that is known to make several modes."""
    term = max(model.likelihood, key=lambda each: math.prod(each.shape), default=None)
    if term is None or not _is_large(model, term):
        return None
    structure = structure_of(replace(model, likelihood=list(map(_without_link, model.likelihood))))
    if structure.has_discrete or structure.mixed_prior or structure.irregular_terms:
        return None
    with suppress(NotAffine, GraphError), np.errstate(all="ignore"):
        predictor = find_predictor(model, term)
        is_scaled = not {*predictor.sources.values()}.issuperset(inputs_of([predictor.node]))
        if is_scaled and _is_separable(model, term, predictor):
            return _read(model, term, predictor)
    return None


def _is_large(model: Model, term: Term) -> bool:
    """NUTS reads normal rows through their sums, so only other rows add to its work."""
    arrays = [each.node.size for each in model.parameters if isinstance(each.distribution, Normal | MultivariateNormal)]
    has_many_rows = not isinstance(term.distribution, Normal) and math.prod(term.shape) >= LEAST_ROWS
    return sum(arrays) >= LEAST_EFFECTS or (has_many_rows and max(arrays, default=0) > 1)


def _without_link(term: Term) -> Term:
    """For the proof of regularity, which distrusts sigmoids. Successes are log-concave in a logit and in a probit."""
    distribution = term.distribution
    if not isinstance(distribution, Bernoulli | Binomial) or distribution.p.operation not in (inv_logit, normal_cdf):
        return term
    chance = distribution.p
    return replace(
        term, distribution=distribution.map_batch(lambda node, _: node.arguments[0] if node is chance else node)
    )


def _is_separable(model: Model, term: Term, predictor: LinearPredictor) -> bool:
    """Whether the scales are few and have proper priors, and nothing else that the model says involves the effects."""
    effects = {each.node for each in predictor.sources}
    scales = [each for each in model.parameters if each.node not in effects]
    others = [*(each.prior for each in scales), *(each for each in model.likelihood if each is not term)]
    nodes = [*(each.log_density for each in others), *(each.guard for each in model.terms)]
    nodes += [bound for each in scales for bound in each.domain.bounds if bound is not None]
    unchanged = [each for each in predictor.sources if each.node not in predictor.values]
    return (
        sum(map(_free_size, scales)) <= MOST_SCALES
        and all(each.is_normalised for each in scales)
        and effects >= predictor.values.keys()
        and effects.isdisjoint(inputs_of(nodes))
        and all({*inputs_of([each.prior.log_density])} <= {each.node} for each in unchanged)
    )


def _free_size(parameter: Parameter) -> int:
    is_correlation = parameter.domain.structure == "correlation_cholesky"
    return math.comb(parameter.node.shape[-1], 2) if is_correlation else parameter.node.size


def _read(model: Model, term: Term, predictor: LinearPredictor) -> Effects | None:
    stand_in = placeholder("predictor", term.shape)
    (log_density,) = substitute([predictor.log_density], {predictor.node: stand_in})
    weights = np.broadcast_to(1.0 if term.frequency is None else np.asarray(term.frequency.value), term.shape)
    residual, rows = _normal_rows(log_density, weights, stand_in) or (
        stand_in,
        OtherRows(weights.ravel(), stand_in, log_density),
    )
    if isinstance(rows, OtherRows):
        # An array beside the predictor, such as cut points, is tied to the effects in a way that no block captures.
        # And under a flat prior, only the search can tell whether the data bound an effect.
        has_array = any(each.size > 1 for each in inputs_of([log_density]) if each is not stand_in)
        if has_array or not all(each.is_normalised for each in predictor.sources):
            return None
    design = design_of(substitute([residual], {stand_in: predictor.node})[0], list(predictor.sources.values()))
    if not _has_known_signs(model, design):
        return None

    changed = {
        each: normal_in_place_of(each, node) for each, node in predictor.sources.items() if node is not each.node
    }
    new_term = term.substituted(predictor.values)
    likelihood = [new_term if each is term else each for each in model.likelihood]
    likelihood += [
        Term("likelihood", prior.name, prior.place, prior.shape, constant(0), prior.conditions)
        for prior in (each.prior for each in changed)
        if prior.conditions
    ]
    new_model = replace(model, parameters=[changed.get(each, each) for each in model.parameters], likelihood=likelihood)
    parameters = [changed.get(each, each) for each in predictor.sources]
    return Effects(new_model, predictor.values, parameters, frozenset(changed.values()), new_term, design, rows)


def _normal_rows(log_density: Node, weights: Floats, predictor: Node) -> tuple[Node, NormalRows] | None:
    """The residual and its weights, if the rows are normal with variances that are known up to one factor."""
    with suppress(NotGaussian):
        found = Squares(log_density, weights, [predictor])
        (residual, (known, factor)), *others = found.squares
        if not others and factor.size == 1 and np.isfinite(known).all():
            return residual, NormalRows(known.ravel(), reduce_sum(factor), found.rest)
    return None


def _has_known_signs(model: Model, design: ScaledColumns) -> bool:
    """Whether each effect has a multiplier that cannot change its sign, which would mirror the posterior."""
    signless = {each.node for each in model.parameters if each.domain.structure or interval(each.node)[0] >= 0}

    def is_signless(monomial: Monomial) -> bool:
        return all(interval(each)[0] >= 0 or signless.issuperset(inputs_of([each])) for each in monomial)

    is_known = np.array(list(map(is_signless, design.monomials)))[design.multipliers]
    return bool(np.isin(design.effects, design.effects[is_known]).all())
