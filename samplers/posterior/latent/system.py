"""Finds the parameters in which a model is jointly Gaussian, and writes what it says of them as sparse rows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, filled, inputs_of, substitute, topological
from drawbridge.samplers.compiler.indexing import Take, broadcast_to, concatenate, take
from drawbridge.samplers.compiler.linear_algebra import RoutineOutput
from drawbridge.samplers.compiler.loops import LoopState
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.language.model import Model, Parameter, Term
from drawbridge.samplers.posterior.conditionals.forms import is_affine
from drawbridge.samplers.posterior.latent.coefficients import Entries, coefficients
from drawbridge.samplers.posterior.latent.equations import Equation, NotGaussian, Unrolling
from drawbridge.samplers.posterior.latent.squares import Square, Squares

SHORTEST_SERIES = 8
"""Fewer elements make too shallow a funnel to trouble NUTS."""
_MOST_CANDIDATES = 30
"""Each takes a reading of the model. The smaller parameters beyond these are left to NUTS."""


class GaussianProof(NamedTuple):
    """Proof that the terms which hold `latents` are Gaussian in them."""

    latents: Sequence[Parameter]
    terms: Sequence[Term]
    unknowns: Sequence[Node]
    equations: Sequence[Equation]
    squares: Sequence[tuple[Term, Square]]
    rest: Node


@dataclass(frozen=True)
class System:
    """Row i is `offsets[i]` plus its entries, and is normal around zero with `variances[i]`.

    The rows of squares come first. Those of equations follow, and have no variance.
    """

    rows: Integers
    """Ascending. With the next three, one for each entry."""
    columns: Integers
    scales: Floats
    picks: Integers
    """The element of `factors` that multiplies the scale. Element 0 is 1."""
    owners: Integers
    """For each row, the variable whose prior or equation it is, or -1."""
    fixed_variances: Floats
    """Each row's variance if no parameter moves it, and otherwise 0."""
    variables: int
    noisy_rows: int
    factors: Node
    offsets: Node
    variances: Node
    log_weight: Node
    """The log density, less that of the rows under their normal distributions."""


def series_of(model: Model) -> list[Parameter]:
    """The arrays whose elements may be tied to one another. This is a glance, so other models lose no time."""
    arrays = {each.node: each for each in _unbounded(model) if each.node.size >= SHORTEST_SERIES}
    if not arrays:
        return []
    tying, looked_up = [term.log_density for term in model.likelihood if term.kind == "potential"], set[Node]()
    for node in topological(term.log_density for term in model.terms):
        operation = node.operation
        is_sum = isinstance(operation, RoutineOutput) and operation.routine.name == "running_sum"
        if is_sum or isinstance(operation, LoopState):
            tying.append(node)
        elif isinstance(operation, Take) and (base := node.arguments[0]).ndim == 1 and 2 * node.size >= base.size:
            tying += [base] if base in looked_up and base in arrays else []
            looked_up.add(base)
    return [arrays[node] for node in inputs_of(tying) if node in arrays]


def _unbounded(model: Model) -> list[Parameter]:
    return [
        each
        for each in model.parameters
        if not (each.is_discrete or each.domain.structure) and each.domain.bounds == (None, None)
    ]


def read_latents(model: Model, series: Sequence[Parameter], with_others: bool) -> GaussianProof | None:
    """As many of `series` as are jointly Gaussian, the largest first, and then as many of the other parameters."""
    others = [each for each in _unbounded(model) if with_others and each not in series]
    candidates = [each for group in (series, others) for each in sorted(group, key=lambda each: -each.node.size)]
    reading = None
    for candidate in candidates[:_MOST_CANDIDATES]:
        if reading or candidate in series:
            with suppress(NotGaussian):
                reading = _read(model, [*(reading.latents if reading else ()), candidate])
    return reading


def _read(model: Model, latents: Sequence[Parameter]) -> GaussianProof:
    nodes = {each.node for each in latents}
    others = [each for each in model.parameters if each.node not in nodes]
    kept = [term.guard for term in model.terms] + [each.prior.log_density for each in others]
    kept += [bound for each in others for bound in each.domain.bounds if bound is not None]
    if nodes.intersection(inputs_of(kept)):
        raise NotGaussian
    terms = [each.prior for each in latents]
    terms += [term for term in model.likelihood if nodes.intersection(inputs_of([term.log_density]))]
    unrolling, squares, rest = Unrolling(each.node for each in latents), [], constant(0)
    for term in terms:
        frequency = np.broadcast_to(1.0 if term.frequency is None else np.asarray(term.frequency.value), term.shape)
        found = Squares(unrolling.of(term.log_density), frequency, unrolling.unknowns)
        squares += [(term, square) for square in found.squares if square.precision.known.any()]
        rest += found.rest
    residuals = [square.residual for _, square in squares] + [each.residual for each in unrolling.equations]
    if not squares or not is_affine(residuals, unrolling.unknowns):
        raise NotGaussian
    return GaussianProof(latents, terms, unrolling.unknowns, unrolling.equations, squares, rest)


def system_of(reading: GaussianProof) -> System:
    """The latent parameters' elements are the first variables, in order. Raises `NotGaussian`."""
    *starts, variables = np.cumsum([0, *(node.size for node in reading.unknowns)]).tolist()
    first_columns = dict(zip(reading.unknowns, starts, strict=True))
    residuals = [square.residual for _, square in reading.squares] + [each.residual for each in reading.equations]
    found = coefficients(residuals, first_columns)
    at_zero = substitute(residuals, {node: filled(node.shape, 0) for node in reading.unknowns})
    priors = {each.prior: each.node for each in reading.latents}

    pieces, owners, offsets, variances, log_weight = list[Entries](), list[Integers](), [], [], reading.rest
    for (term, (residual, (known, factor))), entries, offset in zip(reading.squares, found, at_zero, strict=False):
        kept = np.flatnonzero(known)
        pieces += [each.moved(sum(map(len, owners)) + np.arange(len(kept)), kept) for each in entries]
        own = priors.get(term)
        is_whole_prior = own is not None and own.shape == residual.shape
        owners.append(kept + first_columns[own] if own is not None and is_whole_prior else np.full(len(kept), -1))
        offsets.append(_elements(offset, residual.shape, kept))
        factor = _elements(factor, residual.shape, kept) if factor.shape else factor
        variances.append(constant(1 / known.ravel()[kept]) * (1 / factor))
        log_precision = reduce_sum(ew.log(factor)) * (len(kept) / factor.size) + np.log(known.ravel()[kept]).sum()
        log_weight += 0.5 * (len(kept) * np.log(2 * np.pi) - log_precision)
    noisy_rows, count = sum(map(len, owners)), len(reading.squares)
    for (residual, unknown, positions), entries, offset in zip(
        reading.equations, found[count:], at_zero[count:], strict=True
    ):
        pieces += [each._replace(rows=each.rows + sum(map(len, owners))) for each in entries]
        owners.append(positions + first_columns[unknown])
        offsets.append(_elements(offset, residual.shape, np.arange(residual.size)))
        variances.append(filled((residual.size,), 0))
    if not pieces:
        raise NotGaussian

    factors, picks = _factor_table(pieces)
    rows, columns, scales = (np.concatenate([each[field] for each in pieces]) for field in range(3))
    order = np.lexsort((columns, rows))
    return System(
        rows[order],
        columns[order],
        scales[order],
        picks[order],
        np.concatenate(owners),
        np.concatenate([np.zeros(each.size) if each.value is None else each.value for each in variances]),
        variables,
        noisy_rows,
        factors,
        concatenate(offsets),
        concatenate(variances),
        log_weight,
    )


def _elements(node: Node, shape: Shape, numbers: Integers) -> Node:
    """Of `node`, broadcast to `shape`, by their numbers in row-major order."""
    indexes = np.unravel_index(numbers, shape) if shape else ()
    return take(broadcast_to(node, shape), numbers.shape, [constant(index) for index in indexes])


def _factor_table(pieces: Sequence[Entries]) -> tuple[Node, Integers]:
    """A vector of every distinct product of factors, and each entry's place in it."""
    products, places, size = [filled((1,), 1)], [], 1
    for piece in pieces:
        if not (piece.factors and len(piece.rows)):
            places.append(np.zeros(len(piece.rows), np.int64))
            continue
        distinct, inverse = np.unique(piece.picks, axis=1, return_inverse=True)
        product = constant(1)
        for factor, picks in zip(piece.factors, distinct, strict=True):
            product = product * _elements(factor, factor.shape, picks)
        products.append(product)
        places.append(size + inverse)
        size += product.size
    return concatenate(products), np.concatenate(places)
