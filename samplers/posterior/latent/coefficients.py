"""The sparse coefficients of an expression that is affine in some unknown arrays."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, Scattered, constant, topological
from drawbridge.samplers.compiler.indexing import Assemble, Take, take
from drawbridge.samplers.compiler.linear_algebra import DataProduct
from drawbridge.samplers.compiler.reductions import Reduce
from drawbridge.samplers.posterior.latent.equations import NotGaussian

MAX_ENTRIES = 10_000_000
"""In one expression, at about 100 bytes each while it is read. A filter would take minutes over more."""


class Entries(NamedTuple):
    """Element `rows[i]` holds unknown `columns[i]`, times `scales[i]`, times element `picks[k, i]` of each factor k."""

    rows: Integers
    columns: Integers
    scales: Floats
    picks: Integers
    factors: tuple[Node, ...] = ()
    """Expressions in the other parameters. Elements of every array are numbered in row-major order."""

    def select(self, chosen: np.ndarray) -> Entries:
        return Entries(
            self.rows[chosen], self.columns[chosen], self.scales[chosen], self.picks[:, chosen], self.factors
        )

    def moved(self, targets: Integers, sources: Integers, weights: Floats | None = None) -> Entries:
        """Those of the array to whose element `targets[j]` is added `weights[j]` times element `sources[j]`."""
        order = np.argsort(self.rows, kind="stable")
        first, last = (np.searchsorted(self.rows[order], sources, side) for side in ("left", "right"))
        counts = last - first
        if counts.sum() > MAX_ENTRIES:
            raise NotGaussian
        links = np.repeat(np.arange(len(sources)), counts)
        found = self.select(order[np.arange(len(links)) + (last - np.cumsum(counts))[links]])
        return found._replace(rows=targets[links], scales=found.scales * (1 if weights is None else weights[links]))

    def times(self, multiplier: Node, shape: Shape) -> Entries:
        if multiplier.operation is ew.multiply:
            return self.times(multiplier.arguments[0], shape).times(multiplier.arguments[1], shape)
        picks = _numbered(multiplier.shape, shape)[self.rows]
        if multiplier.value is not None:
            return self._replace(scales=self.scales * multiplier.value.ravel()[picks])
        return self._replace(picks=np.vstack((self.picks, picks)), factors=(*self.factors, multiplier))


def coefficients(roots: Sequence[Node], first_columns: Mapping[Node, int]) -> list[list[Entries]]:
    """For each of the affine `roots`. The unknown arrays' elements are numbered from their `first_columns`."""
    found = {}
    for unknown, first in first_columns.items():
        rows = np.arange(unknown.size)
        found[unknown] = [Entries(rows, first + rows, np.ones(unknown.size), np.empty((0, unknown.size), np.int64))]
    for node in topological(roots, found):
        if any(argument in found for argument in node.arguments):
            found[node] = _merged(_through(node, found))
    return [found.get(root, []) for root in roots]


def _through(node: Node, found: Mapping[Node, list[Entries]]) -> Iterator[Entries]:
    operation, arguments = node.operation, node.arguments
    if isinstance(operation, ew.Elementwise):
        for place, argument in enumerate(arguments):
            for entries in found.get(argument, ()):
                if argument.shape != node.shape:
                    entries = entries.moved(np.arange(node.size), _numbered(argument.shape, node.shape))
                yield entries.times(_multiplier(node, place), node.shape)
    elif isinstance(operation, Take):
        sources = _positions(arguments[0].shape, Scattered(node, node.shape, operation.coordinates(node)))
        yield from (entries.moved(np.arange(node.size), sources) for entries in found[arguments[0]])
    elif isinstance(operation, Assemble | Reduce):
        for part in operation.parts(arguments) if isinstance(operation, Assemble) else [operation.part(node)]:
            for entries in found.get(part.value, ()):
                yield entries.moved(_positions(node.shape, part), _numbered(part.value.shape, part.domain))
    elif isinstance(operation, DataProduct) and (matrix := arguments[0].value) is not None:
        matrix = matrix.T if operation.transposed else matrix
        targets, sources = np.nonzero(matrix)
        yield from (entries.moved(targets, sources, matrix[targets, sources]) for entries in found[arguments[1]])
    else:
        raise NotGaussian


def _multiplier(node: Node, place: int) -> Node:
    """Of one argument of an element-wise operation that is linear in it."""
    operation, arguments = node.operation, node.arguments
    if operation is ew.multiply:
        return arguments[1 - place]
    if operation is ew.divide:
        return 1 / arguments[1]
    if operation is ew.where:
        return (ew.not_equal if place == 1 else ew.equal)(arguments[0], 0)
    return constant(-1 if operation is ew.negative or (operation is ew.subtract and place) else 1)


def _numbered(shape: Shape, domain: Shape) -> Integers:
    """For each point of `domain`, the element of an array of `shape` that is broadcast to it."""
    return np.broadcast_to(np.arange(np.prod(shape, dtype=int)).reshape(shape), domain).ravel()


def _positions(shape: Shape, part: Scattered) -> Integers:
    """For each point of the part's domain, the element of an array of `shape` at its coordinates."""
    positions = take(constant(_numbered(shape, shape).reshape(shape)), part.domain, part.coordinates).value
    if positions is None:
        raise NotGaussian
    return positions.astype(np.int64).ravel()


def _merged(pieces: Iterator[Entries]) -> list[Entries]:
    """One for each list of factors, with like entries added up and no zeros."""
    alike = defaultdict(list)
    for piece in pieces:
        alike[piece.factors].append(piece)
    merged = []
    for factors, group in alike.items():
        rows, columns, scales, picks = (np.concatenate([each[at] for each in group], -1) for at in range(4))
        keys = np.vstack((picks, columns, rows))
        order = np.lexsort(keys)
        starts = np.flatnonzero(np.diff(keys[:, order], prepend=-1).any(axis=0))
        if len(starts):
            entries = Entries(rows, columns, scales, picks, factors).select(order[starts])
            entries = entries._replace(scales=np.add.reduceat(scales[order], starts))
            merged.append(entries.select(entries.scales != 0))
    if sum(len(each.rows) for each in merged) > MAX_ENTRIES:
        raise NotGaussian
    return merged
