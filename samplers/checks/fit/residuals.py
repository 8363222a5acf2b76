"""An observed statement's randomised quantile residuals, which need nothing of a distribution but its tails."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from drawbridge.samplers.arrays import Floats, Integers, Shape
from drawbridge.samplers.checks.estimates import RunEstimates
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.rows import row_graph, select_rows
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.families.template import ReadyMade
from drawbridge.samplers.language.imputation import pick
from drawbridge.samplers.language.model import Observation, Term

LEAST_SAMPLE, MOST_SAMPLE, SAMPLED_SHARE = 1000, 10_000, 0.05
"""The least shows the smallest misfit that matters in a measurement. Rare events need more, as a large job affords."""
RUN = 4
"""Rows are sampled in runs of neighbours, which show serial correlation."""
EXTREMES = 10
"""A sample would miss a lone outlier, so this many of the highest and of the lowest outcomes are looked at too."""
DRAWS, DRAWS_OF_MANY_ROWS, MANY_ROWS = 5, 3, 200
"""Each test's median over this many draws is taken. A draw's own noise matters less among many rows."""
MOST_PREDICTORS = 24
"""Past this, those with the most distinct values are kept. The rest still show through the fitted values."""
_LEAST_TAIL = 1e-300
"""Smaller tails underflow, and are taken as logarithms."""


@dataclass(frozen=True)
class Residuals:
    z: Floats
    """Shaped (draw, row)."""
    extremes: Floats
    """The same for the most extreme outcomes outside the sample."""
    positions: Integers
    """Of the sampled rows and then the extreme ones, in the flattened left side."""
    total: float
    """How many observations the sample stands for."""
    outcomes: Floats
    follows: Floats | None
    """For each sampled row but the first, 1 if it is next after the one before. None if rows have frequencies."""
    predictors: Floats
    """The data that the distribution's arguments are computed from, shaped (predictor, row)."""
    fitted: Floats
    """The arguments that differ by row and by draw, shaped (draw, argument, row)."""
    chance_of_zero: Floats | None
    """For counts, shaped like `z`."""
    distribution: Distribution
    """At the same draws, on the sampled rows and then the extreme ones."""
    resolution: float = 1.0
    """The share of the residuals' variance that is not randomisation: a rank test's correction for ties."""


def residuals_of(observation: Observation, term: Term, fit: RunEstimates, rng: np.random.Generator) -> Residuals:
    """Raises `GraphError` if the distribution has no distribution function."""
    shape, everything = observation.value.shape, np.asarray(observation.value.node.value).ravel()
    present = np.arange(everything.size) if term.rows is None else np.flatnonzero(~np.isnan(everything))
    values = everything if term.rows is None else everything[present]
    counts = None if term.counts is None else term.counts.ravel()
    if counts is not None and term.is_weighted:  # Rows that are kept in proportion to their weights are a fair sample.
        counts = (rng.random(len(counts)) * counts.max() < counts).astype(float)
    sample, total = _sample(len(values), counts, rng)
    rows, size = np.concatenate([sample, _extremes(values, counts, sample, total)]), len(sample)

    selected = observation.distribution.map_batch(lambda node, rank: _at(node, rank, shape, present[rows]))
    arguments = _arguments(selected)
    varying = list(dict.fromkeys(node for node, _ in arguments if node.value is None))
    draws = DRAWS if size <= MANY_ROWS else DRAWS_OF_MANY_ROWS
    drawn = dict(zip(varying, fit.evaluate_few(varying, draws), strict=True))

    def at_draws(node: Node, rank: int) -> Node:
        if node.value is not None:
            return node
        return constant(drawn[node].reshape(draws, *[1] * (rank + 1 - node.ndim), *node.shape))

    distribution = selected.map_batch(at_draws)
    censored = [
        np.zeros(len(rows), bool) if flags is None else _by_row(flags, term.shape)[rows] > 0
        for flags in (term.left_censored, term.right_censored)
    ]
    shares = rng.random((draws, len(rows)))
    if term.at_most is not None:  # Only part of the upper tail is open to such a row.
        at = (values[rows], _by_row(term.at_most, term.shape)[rows])
        start, end = (_value(distribution.log_cumulative(constant(each), True)) for each in at)
        shares = shares * np.where(censored[1], -np.expm1(end - start), 1)
    has_zeros = not term.is_censored and values[sample].min() == 0 and values[sample].max() > 1
    masses = _masses(distribution, values[rows], term.is_censored, has_zeros and distribution.support.whole)
    z, ranges = _normal_scores(distribution, values[rows], masses[0], censored[0], censored[1], shares)
    if isinstance(program := fit.plan.model.program, ReadyMade) and observation.name in program.quantiles:
        z, ranges = _on_their_side(z, program.quantiles[observation.name], rng.random(z.shape))
    by_row = [node for node, rank in arguments if node.ndim > rank and node.shape[0] == len(rows)]
    fitted = [drawn[node].reshape(draws, len(rows), -1)[:, :size, -1] for node in by_row if node in drawn]
    return Residuals(
        z=z[:, :size],
        extremes=z[:, size:],
        positions=present[rows],
        total=total,
        outcomes=values[sample],
        follows=(np.diff(sample) == 1).astype(float) if counts is None or (counts == 1).all() else None,
        predictors=_predictors(by_row, size),
        fitted=np.stack(fitted, 1) if fitted else np.empty((draws, 0, size)),
        chance_of_zero=np.broadcast_to(masses[1], z.shape)[:, :size] if len(masses) > 1 else None,
        distribution=distribution,
        resolution=1 - float(np.mean(ranges**2)),
    )


def _value(node: Node) -> Floats:
    return np.asarray(node.value)


def _by_row(node: Node, shape: Shape) -> Floats:
    return np.broadcast_to(_value(node), shape).reshape(-1)


def _sample(rows: int, counts: Floats | None, rng: np.random.Generator) -> tuple[Integers, float]:
    """Rows in order, spread evenly, and the number of observations. A row may come as often as its frequency."""
    total = rows if counts is None else int(counts.sum())
    size = int(np.clip(SAMPLED_SHARE * (total if counts is None else rows), LEAST_SAMPLE, MOST_SAMPLE))
    if total <= size:
        picked = np.arange(total)
    else:
        edges = np.linspace(0, total, size // RUN + 1).astype(np.int64)
        picked = (rng.integers(edges[:-1], edges[1:] - RUN, endpoint=True)[:, None] + np.arange(RUN)).ravel()
    return picked if counts is None else np.searchsorted(np.cumsum(counts), picked, "right"), total


def _extremes(values: Floats, counts: Floats | None, sample: Integers, total: float) -> Integers:
    if total == len(sample):
        return sample[:0]
    beyond = np.flatnonzero((values < values[sample].min()) | (values > values[sample].max()))
    beyond = beyond if counts is None else beyond[counts[beyond] > 0]
    ordered = beyond[np.argsort(values[beyond])]
    return np.union1d(ordered[:EXTREMES], ordered[-EXTREMES:])


def _at(node: Node, rank: int, shape: Shape, positions: Integers) -> Node:
    """An argument at some positions of the flattened rows. In a plain table, no other row is computed."""
    batch = node.shape[: max(node.ndim - rank, 0)]
    if not batch or (batch == shape == (len(positions),) and (positions == np.arange(len(positions))).all()):
        return node
    if len(shape) == 1 and batch == shape:
        return select_rows(node, constant(positions))
    return pick(node, shape or (1,), tuple(map(constant, np.unravel_index(positions, shape or (1,)))), rank)


def _arguments(distribution: Distribution) -> list[tuple[Node, int]]:
    """Those of inner distributions too, each with the number of its last axes that belong to one row."""
    found = []

    def note(node: Node, rank: int) -> Node:
        found.append((node, rank))
        return node

    distribution.map_batch(note)
    return found


def _masses(distribution: Distribution, y: Floats, is_censored: bool, with_zero: bool) -> Floats:
    """The probability of each outcome, and then perhaps that of 0. Among few rows, two calls would cost twice one."""
    if not (distribution.support.whole or distribution.has_atom):
        return np.zeros(1)
    at = constant(np.stack([y, 0 * y][: 1 + with_zero])[:, None])
    log_masses = distribution.log_probability(at) if is_censored else distribution.log_density(at)
    return np.where(distribution.support.whole | (y == 0), np.exp(_value(log_masses)), 0)


def _normal_scores(
    distribution: Distribution, y: Floats, mass: Floats, left: np.ndarray, right: np.ndarray, share: Floats
) -> tuple[Floats, Floats]:
    """Where `y` stands for a range of probability, as a count or a censored value does, `share` picks a point in it.

    Returns the scores, and the sizes of those ranges.
    """
    log_below = np.minimum(_value(distribution.log_cumulative(constant(y), False)), 0)
    below, above = np.exp(log_below), -np.expm1(log_below)
    ranges = np.where(left, below, np.where(right, -above, mass))
    moved = share * ranges
    below, above = below - moved, above + moved
    z: Floats = np.copysign(special.ndtri(np.clip(np.minimum(below, above), _LEAST_TAIL, 0.5)), below - above)
    if (is_beyond := (np.minimum(below, above) < _LEAST_TAIL) & (mass == 0) & ~left & ~right).any():
        log_above = _value(distribution.log_cumulative(constant(y), True))
        far = np.where(below < above, special.ndtri_exp(log_below), -special.ndtri_exp(log_above))
        z = np.where(is_beyond & np.isfinite(far), far, z)
    return z, np.abs(ranges)


def _on_their_side(z: Floats, quantile: float, share: Floats) -> tuple[Floats, Floats]:
    """Scores that keep only which side of the model's quantile each row is on."""
    is_below = z < special.ndtri(quantile)
    ranges = np.where(is_below, quantile, 1 - quantile)
    return np.where(is_below, 1.0, -1.0) * special.ndtri(share * ranges), ranges


def _predictors(arguments: list[Node], size: int) -> Floats:
    leaves = dict.fromkeys(
        node for root in arguments for node, inputs in row_graph(root).items() if not inputs and node.value is not None
    )
    columns = np.concatenate([np.empty((0, size)), *(_value(each)[:size].reshape(size, -1).T for each in leaves)])
    distinct = (np.diff(np.sort(columns), axis=1) > 0).sum(1)
    kept = np.argsort(-distinct, kind="stable")[:MOST_PREDICTORS]
    return columns[kept[distinct[kept] > 0]]
