"""Reads an expression that is affine in some parameters as sparse matrices, and writes Gaussian priors that way.

The other parameters may scale it. So the reading is a sum of matrices of data, each times a product of scalars that
depend on those others: `sd * z[g] + x * b` is `sd` times a matrix of look-ups, plus the column `x`.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from drawbridge.samplers.arrays import Floats, Integers, Shape
from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant, inputs_of, placeholder, topological
from drawbridge.samplers.compiler.indexing import Assemble, Take, broadcast_to, swap_axes
from drawbridge.samplers.compiler.linear_algebra import DataProduct, RoutineOutput, cholesky, matmul, solve_lower
from drawbridge.samplers.compiler.reductions import Reduce
from drawbridge.samplers.distributions.continuous import Normal
from drawbridge.samplers.distributions.multivariate import MultivariateNormal
from drawbridge.samplers.language.model import Parameter

MOST_ENTRIES = 1 << 25
"""In the matrices of one node: 400 MB."""
MOST_SCALARS = 64
"""An array of other parameters is taken apart into its elements up to this size, that of an 8 by 8 covariance."""

Monomial = tuple[Node, ...]
"""A product of scalars. The empty one is 1."""
Terms = dict[Monomial, csr_array]


class NotAffine(Exception):
    """The expression is not affine in `sources`, or its matrices would be too large."""

    def __init__(self, sources: Sequence[Node]) -> None:
        self.sources = sources


class _Unreadable(Exception):
    pass


@dataclass(frozen=True)
class Affine:
    """The flattened expression, less its value where the sources are zero, is the sum of `monomial * matrix @ x`."""

    spans: dict[Node, slice]
    """Where each source lies in x, flattened."""
    terms: Terms


def product(monomial: Monomial) -> Node:
    return math.prod(monomial, start=constant(1))


def standardised(parameter: Parameter) -> tuple[Node, Node] | None:
    """A new input of standard normal variables, and the parameter in terms of it. None unless its prior is Gaussian."""
    prior, shape = parameter.distribution, parameter.node.shape
    if parameter.domain.structure or not isinstance(prior, Normal | MultivariateNormal):
        return None
    standard = placeholder(parameter.name, shape)
    if isinstance(prior, Normal):
        deviation = prior.sd * standard
    elif "sd" in prior.given:
        deviation = prior.cov * standard
    elif prior.cov.ndim > 2:
        return None
    elif "precision" in prior.given:
        deviation = matmul(standard, solve_lower(cholesky(prior.cov), constant(np.eye(shape[-1])), transposed=True))
    else:
        deviation = matmul(standard, swap_axes(prior.factor))
    return standard, broadcast_to(prior.mean + deviation, shape)


def read_affine(root: Node, sources: Sequence[Node]) -> Affine:
    """Raises `NotAffine`, naming the sources under the first operation that cannot be read."""
    ends = np.cumsum([0, *(source.size for source in sources)]).tolist()
    spans = {source: slice(start, stop) for source, start, stop in zip(sources, ends, ends[1:], strict=False)}
    known: dict[Node, Terms] = {
        source: {(): _matrix(np.ones(source.size), np.arange(source.size), np.arange(span.start, span.stop), ends[-1])}
        for source, span in spans.items()
    }
    order = topological([root], known)
    last_user = {argument: node for node in order for argument in node.arguments}
    for node in order:
        if not known.keys().isdisjoint(node.arguments):
            try:
                known[node] = _summed(_terms(node, known))
            except _Unreadable:
                raise NotAffine([each for each in inputs_of([node]) if each in spans]) from None
            for argument in node.arguments:
                if last_user[argument] is node:
                    known.pop(argument, None)
    return Affine(spans, known.get(root, {}))


def _matrix(values: Floats, rows: Integers, columns: Integers, width: int, height: int | None = None) -> csr_array:
    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), (height or len(rows), width))


def _summed(terms: Iterable[tuple[Monomial, csr_array]]) -> Terms:
    """Entries that cancel are dropped, as when a model subtracts a mean that it has added."""
    sums: Terms = {}
    for monomial, matrix in terms:
        key = next((each for each in sums if sorted(map(id, each)) == sorted(map(id, monomial))), monomial)
        sums[key] = sums[key] + matrix if key in sums else matrix
        if sum(each.nnz for each in sums.values()) > MOST_ENTRIES or len(sums) > MOST_SCALARS**2:
            raise _Unreadable
    return {monomial: matrix for monomial, matrix in sums.items() if matrix.data.any()}


def _places(shape: Shape) -> Integers:
    return np.arange(math.prod(shape)).reshape(shape)


def _picked(terms: Terms, places: Integers) -> Terms:
    rows = places.ravel()
    if sum(np.diff(matrix.indptr)[rows].sum() for matrix in terms.values()) > MOST_ENTRIES:
        raise _Unreadable
    return {monomial: matrix[rows] for monomial, matrix in terms.items()}


def _spread(terms: Terms, shape: Shape, domain: Shape) -> Terms:
    return terms if shape == domain else _picked(terms, np.broadcast_to(_places(shape), domain))


def _gathered(terms: Terms, places: Integers, size: int) -> Terms:
    """Each row added into the row that `places` gives it."""
    adder = _matrix(np.ones(places.size), places.ravel(), np.arange(places.size), places.size, size)
    return {monomial: adder @ matrix for monomial, matrix in terms.items()}


def _scaled(terms: Terms, factor: Node, domain: Shape) -> Iterator[tuple[Monomial, csr_array]]:
    for scalars, data in _expanded(factor):
        by_row = np.broadcast_to(data, domain).ravel()
        for monomial, matrix in terms.items():
            scaled = matrix.copy()
            scaled.data *= np.repeat(by_row, np.diff(matrix.indptr))
            scaled.eliminate_zeros()
            yield monomial + scalars, scaled


def _expanded(node: Node) -> list[tuple[Monomial, Floats]]:
    """A node that no source touches, as a sum of monomials times arrays of data that broadcast to its shape."""
    operation, arguments = node.operation, node.arguments
    if node.value is not None:
        return [((), node.value)]
    if node.size == 1:
        return [((node[(0,) * node.ndim],), np.ones(()))]
    if isinstance(operation, Take) and (indices := _data(arguments[1:])) is not None:
        base = arguments[0]
        return [
            (monomial, operation.fold(node.shape, np.broadcast_to(data, base.shape), *indices))
            for monomial, data in _expanded(base)
        ]
    if operation is ew.copy:
        return _expanded(arguments[0])
    if operation in (ew.multiply, ew.divide) and any(each.value is not None or each.size == 1 for each in arguments):
        left, right = _expanded(arguments[0]), _expanded(arguments[1])
        if operation is ew.multiply:
            return [(first + second, a * b) for first, a in left for second, b in right]
        if len(right) == 1:
            return [(first + tuple(1 / each for each in right[0][0]), a / right[0][1]) for first, a in left]
    if node.size > MOST_SCALARS:
        raise _Unreadable
    units = np.eye(node.size).reshape(-1, *node.shape)
    return [((node[index],), unit) for index, unit in zip(np.ndindex(node.shape), units, strict=True)]


def _data(nodes: Sequence[Node]) -> list[Floats] | None:
    values = [node.value for node in nodes if node.value is not None]
    return values if len(values) == len(nodes) else None


def _terms(node: Node, known: dict[Node, Terms]) -> Iterator[tuple[Monomial, csr_array]]:
    operation, arguments, shape = node.operation, node.arguments, node.shape
    varying = [place for place, argument in enumerate(arguments) if argument in known]

    def spread(place: int) -> Terms:
        return _spread(known.get(arguments[place], {}), arguments[place].shape, shape) if place in varying else {}

    if operation in (ew.add, ew.subtract, ew.negative, ew.copy):
        for place in varying:
            is_negated = operation is ew.negative or (operation is ew.subtract and place == 1)
            yield from ((monomial, -matrix if is_negated else matrix) for monomial, matrix in spread(place).items())
    elif operation is ew.multiply and len(varying) == 1:
        yield from _scaled(spread(varying[0]), arguments[1 - varying[0]], shape)
    elif operation is ew.divide and varying == [0]:
        yield from _scaled(spread(0), 1 / arguments[1], shape)
    elif operation is ew.where and arguments[0].value is not None:
        yield from _scaled(spread(1), constant(arguments[0].value != 0), shape)
        yield from _scaled(spread(2), constant(arguments[0].value == 0), shape)
    elif isinstance(operation, Take) and (indices := _data(arguments[1:])) is not None:
        places = _places(arguments[0].shape)[operation.access.positions(iter(indices))]
        yield from _picked(known[arguments[0]], np.broadcast_to(places, shape)).items()
    elif isinstance(operation, Reduce) and operation.combine == "sum":
        places = np.broadcast_to(np.expand_dims(_places(shape), operation.axes), arguments[0].shape)
        yield from _gathered(known[arguments[0]], places, node.size).items()
    elif isinstance(operation, Assemble):
        for access, (value, domain, coordinates) in zip(operation.accesses, operation.parts(arguments), strict=True):
            if (indices := _data([each for each in coordinates if isinstance(each, Node)])) is None:
                raise _Unreadable
            if value in known:
                places = np.broadcast_to(_places(shape)[access.positions(iter(indices))], domain)
                yield from _gathered(_spread(known[value], value.shape, domain), places, node.size).items()
    elif isinstance(operation, DataProduct) and (data := arguments[0].value) is not None:
        data = data.T if operation.transposed else data
        for monomial, matrix in known[arguments[1]].items():
            yield monomial, _product(data, matrix)
    elif isinstance(operation, RoutineOutput) and operation.routine.name == "matrix_product" and len(varying) == 1:
        yield from _matrix_product(arguments[0], arguments[1], known)
    else:
        raise _Unreadable


def _product(data: Floats, matrix: csr_array) -> csr_array:
    """Taken densely over the columns in use, which is several times as fast as making `data` sparse."""
    columns = np.unique(matrix.indices)
    if max(data.shape) * len(columns) > MOST_ENTRIES:
        raise _Unreadable
    values = data @ matrix[:, columns].toarray()
    starts = np.arange(len(data) + 1, dtype=np.int32) * len(columns)
    return csr_array((values.ravel(), np.tile(columns, len(data)), starts), (len(data), matrix.shape[1]))


def _matrix_product(left: Node, right: Node, known: dict[Node, Terms]) -> Iterator[tuple[Monomial, csr_array]]:
    shape = (left.shape[0], right.shape[1])
    for inner in range(left.shape[1]):
        column, row = np.s_[:, inner : inner + 1], np.s_[inner : inner + 1, :]
        varying, part, factor = (left, column, right[row]) if left in known else (right, row, left[column])
        yield from _scaled(_picked(known[varying], np.broadcast_to(_places(varying.shape)[part], shape)), factor, shape)
