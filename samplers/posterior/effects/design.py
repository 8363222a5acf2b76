"""An expression that is affine in the effects, as one sparse matrix of data."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from drawbridge.samplers.arrays import Integers
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, filled, inputs_of, rewrite
from drawbridge.samplers.posterior.affine import Monomial, NotAffine, read_affine
from drawbridge.samplers.posterior.conditionals.forms import linear_places


class ScaledColumns(NamedTuple):
    """The expression is the sum of the columns, each times its multiplier and its effect."""

    matrix: csr_array
    effects: Integers
    """For each column, a place among the sources' elements. One past the last stands for the number 1."""
    multipliers: Integers
    """For each column, a place in `monomials`, of which the first is 1."""
    monomials: Sequence[Monomial]


def design_of(root: Node, sources: Sequence[Node]) -> ScaledColumns:
    """Raises `NotAffine`."""
    size, monomials = sum(source.size for source in sources), list[Monomial]([()])
    parts = [(monomial, *_used(matrix)) for monomial, matrix in read_affine(root, sources).terms.items()]
    parts += [(monomial, column, np.array([size])) for monomial, column in _offsets(_at_zero(root, sources))]
    monomials += dict.fromkeys(monomial for monomial, _, _ in parts if monomial)
    return ScaledColumns(
        hstack([matrix for _, matrix, _ in parts], "csr"),
        np.concatenate([effects for _, _, effects in parts]),
        np.concatenate([np.full(len(effects), monomials.index(monomial)) for monomial, _, effects in parts]),
        monomials,
    )


def _used(matrix: csr_array) -> tuple[csr_array, Integers]:
    """Without its zeros and its empty columns, and the places of the rest."""
    matrix.eliminate_zeros()
    is_used = np.bincount(matrix.indices, minlength=matrix.shape[1]) > 0
    places = np.cumsum(is_used, dtype=np.int32) - 1
    shape = (matrix.shape[0], int(is_used.sum()))
    return csr_array((matrix.data, places[matrix.indices], matrix.indptr), shape), np.flatnonzero(is_used)


def _offsets(offset: Node) -> Iterator[tuple[Monomial, csr_array]]:
    """Its columns. Any parameter in it, such as a coefficient that must be positive, becomes a multiplier."""
    if others := inputs_of([offset]):
        elements = [each[index] for each in others for index in np.ndindex(each.shape)]
        for monomial, matrix in read_affine(offset, others).terms.items():
            yield from (((*monomial, elements[place]), matrix[:, [place]]) for place in np.unique(matrix.indices))
        offset = _at_zero(offset, others)
    if offset.value is None or not np.isfinite(offset.value).all():
        raise NotAffine(others)
    yield (), csr_array(offset.value.reshape(-1, 1))


def _at_zero(root: Node, sources: Sequence[Node]) -> Node:
    """With every product of a zero folded, which a graph leaves alone since the other factor may be infinite."""

    def fold(node: Node) -> Node:
        zeros = {place for place, each in enumerate(node.arguments) if each.value is not None and not each.value.any()}
        vanishes = node.operation is not ew.copy and any(set(places) <= zeros for places in linear_places(node))
        return filled(node.shape, 0) if vanishes else node

    return rewrite([root], {source: filled(source.shape, 0) for source in sources}, fold)[0]
