"""The model that is left when its latent series are integrated out, and an exact draw of those given the rest."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import GraphError, Node, constant, evaluate, filled, placeholder
from drawbridge.samplers.compiler.indexing import concatenate, take
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.language.model import Model, Parameter, Term
from drawbridge.samplers.posterior.latent.equations import NotGaussian
from drawbridge.samplers.posterior.latent.schedule import FilterPlan, schedule
from drawbridge.samplers.posterior.latent.system import GaussianProof, System, read_latents, series_of, system_of
from drawbridge.samplers.posterior.normal_parameter import normal_in_place_of
from drawbridge.samplers.posterior.space import Space

MOST_COST_PER_ELEMENT = 30_000
"""Of the filter, for each element that it integrates out."""
LEAST_REDUCTION = 4
"""With fewer latent elements than this for each that is left, NUTS still takes long paths, at a higher price."""
VAGUE = 1e4
"""A prior variance of this many times the data's would cost the filter four of its sixteen digits, or more."""
TOLERANCE = 0.01
"""Of the filter's own check, in a sum of squares. It is twice the error in the log density."""
MOST_COLLAPSE = 1e13
"""A variance that falls by this factor keeps three of its sixteen digits."""


class Marginal(NamedTuple):
    model: Model
    latents: Sequence[Parameter]
    draws: Mapping[Node, Node]
    """A draw of each latent parameter, over the model's."""
    is_accurate: Callable[[Mapping[Node, Floats]], bool]
    """Whether rounding leaves the filter's results sound at these values of the model's parameters."""


def integrate_series(model: Model) -> Marginal | None:
    """None unless some series is provably Gaussian given the rest, and a filter over it is cheap and accurate.

    Coefficients and other Gaussian parameters go with the series, unless they make the filter too wide.
    """
    if not (series := series_of(model)) or any(each.is_discrete for each in model.parameters):
        return None
    for with_others in (True, False):
        with suppress(NotGaussian, GraphError), np.errstate(all="ignore"):
            reading = read_latents(model, series, with_others)
            return reading and _integrate(model, reading)
    return None


def _integrate(model: Model, reading: GaussianProof) -> Marginal:
    remaining = [each for each in model.parameters if each not in reading.latents]
    size = sum(each.node.size for each in reading.latents)
    if size < LEAST_REDUCTION * sum(each.node.size for each in remaining):
        raise NotGaussian
    system = system_of(reading)
    if len(np.unique(system.columns[system.columns < size])) < size:  # Nothing bounds the others.
        raise NotGaussian
    reduced = replace(model, parameters=remaining or [_placeholder_for(reading.latents[0])], likelihood=[])
    space = Space(reduced)
    spread = _spread_of(evaluate([system.offsets], _values_at(space, 0.3))[0])
    plan = schedule(system, _vague_rows(system, spread))
    if plan.filter.cost > MOST_COST_PER_ELEMENT * size:
        raise NotGaussian

    stand_ins = _stand_in_variances(system, plan, spread)
    offsets = concatenate([system.offsets, filled((2 * len(plan.diffuse),), 0)])
    variances = concatenate([system.variances, stand_ins, -stand_ins])
    points = (_values_at(space, coordinate) for coordinate in (0.3, 0.5 * math.log(spread), -1.3))
    is_accurate = partial(_is_accurate, system, plan, offsets, variances)
    if not any(map(is_accurate, points)):
        raise NotGaussian

    # A stand-in prior and its removal are each normalised, and so leave a factor 1 / (2 pi variance) to be undone.
    powers_of_two_pi = len(plan.diffuse) - plan.filter.observations / 2
    log_density = system.log_weight + plan.filter.log_likelihood(system.factors, offsets, variances)
    log_density += reduce_sum(ew.log(stand_ins)) + (plan.log_jacobian + powers_of_two_pi * math.log(2 * math.pi))
    is_proper = all(each.is_normalised for each in reading.latents) and all(
        t.kind != "potential" for t in reading.terms
    )
    last = reading.terms[-1]
    terms = [Term("likelihood" if is_proper else "potential", last.name, last.place, (), log_density)]
    terms += [
        Term("likelihood", term.name, term.place, term.shape, constant(0), term.conditions, term.frequency)
        for term in reading.terms
        if term.conditions
    ]
    likelihood = [*(term for term in model.likelihood if term not in reading.terms), *terms]
    draws = _draws(system, plan, offsets, variances, reading.latents)
    return Marginal(replace(reduced, likelihood=likelihood), reading.latents, draws, is_accurate)


def _draws(
    system: System, plan: FilterPlan, offsets: Node, variances: Node, latents: Sequence[Parameter]
) -> dict[Node, Node]:
    """With each row moved by a draw of its own noise, the posterior mean is a draw (Papandreou and Yuille 2010)."""
    noisy = system.noisy_rows
    noise = ew.sqrt(variances[:noisy]) * Noise((noisy,)).normal()
    means, *_ = plan.filter.smooth(system.factors, concatenate([offsets[:noisy] + noise, offsets[noisy:]]), variances)
    draws, first = {}, 0
    for node in (each.node for each in latents):
        draws[node] = take(means, node.shape, [constant(first + np.arange(node.size).reshape(node.shape))])
        first += node.size
    return draws


def _placeholder_for(latent: Parameter) -> Parameter:
    """Chains need something to move, even where every parameter is drawn exactly. It is never stored."""
    return normal_in_place_of(latent, placeholder(latent.name, ()))


def _values_at(space: Space, coordinate: float) -> dict[Node, Floats]:
    """The parameters' values where every unconstrained coordinate is the same."""
    inputs = {node: np.full(node.shape, coordinate) for node in space.inputs}
    values = evaluate([block.value for block in space.blocks], inputs)
    return {block.parameter.node: value for block, value in zip(space.blocks, values, strict=True)}


def _spread_of(offsets: Floats) -> float:
    """A variance in the data's units: their size times their roughness.

    A wider stand-in prior loses digits of the covariances, and a narrower one digits of the sum of squares.
    """
    known = offsets[np.isfinite(offsets) & (offsets != 0)]
    if not len(known):
        return 1.0
    size, bends = np.median(np.abs(known)), np.abs(np.diff(known, 2))
    return float(size * (np.median(bends[bends > 0]) if bends.any() else size))


def _vague_rows(system: System, spread: float) -> np.ndarray:
    """The priors that are far wider than the data. A standard normal is scaled elsewhere, so it never is."""
    return (system.owners >= 0) & (system.fixed_variances > VAGUE * max(spread, 1 / VAGUE))


def _stand_in_variances(system: System, plan: FilterPlan, spread: float) -> Node:
    """Any value gives the same result, and one near the variable's posterior variance loses the fewest digits."""
    squares = np.bincount(system.columns, system.scales**2)[plan.diffuse] / np.bincount(system.columns)[plan.diffuse]
    rows = np.full(system.variables, len(system.owners) - 1)
    telling = ~_vague_rows(system, spread)[system.rows]
    np.minimum.at(rows, system.columns[telling], system.rows[telling])
    return ew.detach((spread + system.variances[rows[plan.diffuse]]) / squares)


def _is_accurate(
    system: System, plan: FilterPlan, offsets: Node, variances: Node, point: Mapping[Node, Floats]
) -> bool:
    """Whether the variances keep some digits, and the rows' squares at the means add up to what the filter found."""
    nodes = [*plan.filter.smooth(system.factors, offsets, variances), system.factors, system.offsets, system.variances]
    means, found, collapse, factors, known, noise = evaluate(nodes, point)
    shares = system.scales * factors[system.picks] * means[system.columns]
    residuals = known + np.bincount(system.rows, shares, len(known))
    squares = np.sum(residuals[: system.noisy_rows] ** 2 / noise[: system.noisy_rows])
    return bool(collapse < MOST_COLLAPSE and abs(squares - found) <= TOLERANCE + 1e-9 * squares)
