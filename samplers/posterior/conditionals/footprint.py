"""Which sites of a parameter each element of an expression can depend on, and a colouring that follows from it.

A footprint has the expression's shape and one more axis, which lists sites and is padded with `NONE`.
"""

import math
from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Integers, Shape
from drawbridge.samplers.compiler.elementwise import Elementwise
from drawbridge.samplers.compiler.graph import Coordinate, Node, Stride, topological
from drawbridge.samplers.compiler.indexing import Assemble, Take, stride_positions
from drawbridge.samplers.compiler.linear_algebra import RoutineOutput
from drawbridge.samplers.compiler.reductions import Reduce

NONE = -1
MOST_SITES = 16
"""An element that depends on more is taken to depend on all."""
_ROW_BY_ROW = ("running_sum", "solve")
"""Routines in which a row of the result depends on no other row of the last argument."""


class _Entangled(Exception):
    pass


def footprints(roots: Sequence[Node], source: Node, sites: Integers) -> list[Integers | None]:
    """For roots that depend on `source`, whose elements belong to `sites`. None where any may touch any."""
    found: dict[Node, Integers | None] = {source: sites[..., None]}
    for node in topological(roots, {source}):
        touched = [argument for argument in node.arguments if argument in found]
        known = {argument: each for argument in touched if (each := found[argument]) is not None}
        if touched:
            try:
                found[node] = _of(node, known) if known.keys() == set(touched) else None
            except _Entangled:
                found[node] = None
    return [found[root] for root in roots]


def _of(node: Node, known: dict[Node, Integers]) -> Integers:
    operation, arguments = node.operation, node.arguments
    if isinstance(operation, Elementwise):
        return _union(node.shape, list(known.values()))
    if isinstance(operation, Reduce):
        return _merged(known[arguments[0]], operation.axes).reshape(*node.shape, -1)
    if isinstance(operation, Take):
        looked_up = [known[index] for index in arguments[1:] if index in known]
        if arguments[0] in known:
            looked_up.append(_taken(known[arguments[0]], node.shape, operation.coordinates(node)))
        return _union(node.shape, looked_up)
    if isinstance(operation, Assemble):
        return _assembled(node, operation, known)
    if isinstance(operation, RoutineOutput) and operation.routine.name in _ROW_BY_ROW and [*known] == [arguments[-1]]:
        return _union(node.shape, [_merged(known[arguments[-1]], [node.ndim - 1])])
    raise _Entangled


def _distinct(lists: Integers) -> Integers:
    """Without repeats along the last axis, which is as short as it can be."""
    lists = np.sort(lists, axis=-1)
    lists[..., :-1][lists[..., :-1] == lists[..., 1:]] = NONE
    lists.sort(axis=-1)
    width = max(1, int((lists != NONE).sum(axis=-1).max()))
    if width > MOST_SITES:
        raise _Entangled
    return lists[..., -width:]


def _union(shape: Shape, parts: Sequence[Integers]) -> Integers:
    spread = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts]
    if all(np.array_equal(part, spread[0]) for part in spread[1:]):
        return spread[0]
    return _distinct(np.concatenate(spread, axis=-1))


def _merged(lists: Integers, axes: Sequence[int]) -> Integers:
    """The union along `axes`, which keep a length of one."""
    shape = [1 if axis in axes else length for axis, length in enumerate(lists.shape[:-1])]
    return _distinct(np.moveaxis(lists, axes, range(-1 - len(axes), -1)).reshape(*shape, -1))


def _positions(coordinate: Coordinate, domain: Shape) -> Integers | None:
    """None for an index that is computed from parameters."""
    if isinstance(coordinate, Stride):
        return stride_positions(coordinate, domain)
    return None if coordinate.value is None else coordinate.value.astype(np.int64)


def _taken(base: Integers, domain: Shape, coordinates: Sequence[Coordinate]) -> Integers:
    positions = [_positions(coordinate, domain) for coordinate in coordinates]
    if unknown := [axis for axis, each in enumerate(positions) if each is None]:
        base = _merged(base, unknown)
    return np.asarray(base[tuple(0 if each is None else each for each in positions)])


def _assembled(node: Node, operation: Assemble, known: dict[Node, Integers]) -> Integers:
    elements, sites = [], []
    for value, domain, coordinates in operation.parts(node.arguments):
        positions = [each for coordinate in coordinates if (each := _positions(coordinate, domain)) is not None]
        if len(positions) < len(coordinates):
            raise _Entangled
        if value in known:
            lists = _union(domain, [known[value]])
            flat = np.asarray(np.ravel_multi_index(positions, node.shape))
            elements.append(np.broadcast_to(flat[..., None], lists.shape)[lists != NONE])
            sites.append(lists[lists != NONE])
    pairs = np.unique(np.concatenate(elements) << 32 | np.concatenate(sites))
    owners = pairs >> 32
    ranks = np.arange(len(pairs)) - np.searchsorted(owners, owners)
    if (width := ranks.max(initial=0) + 1) > MOST_SITES:
        raise _Entangled
    lists = np.full((node.size, width), NONE)
    lists[owners, ranks] = pairs & (2**32 - 1)
    return lists.reshape(*node.shape, width)


def colouring(count: int, prints: Sequence[Integers | None]) -> Integers:
    """A colour for each site, such that no element depends on two sites of one colour."""
    pairs = []
    for lists in prints:
        if lists is None:
            return np.arange(count)
        rows = lists.reshape(math.prod(lists.shape[:-1]), -1)
        for first, second in zip(*np.triu_indices(rows.shape[1], 1), strict=True):
            lesser, greater = np.minimum(rows[:, first], rows[:, second]), np.maximum(rows[:, first], rows[:, second])
            pairs.append(np.unique((greater * count + lesser)[lesser != NONE]))
    colours = [0] * count
    if pairs:
        later, earlier = np.divmod(np.unique(np.concatenate(pairs)), count)
        ends, neighbours = np.searchsorted(later, np.arange(count + 1)).tolist(), earlier.tolist()
        for site in range(count):
            used = {colours[other] for other in neighbours[ends[site] : ends[site + 1]]}
            colours[site] = next(colour for colour in range(count) if colour not in used)
    return np.array(colours)
