"""Proofs, from the operations in a graph, of how an expression depends on some parameters."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.gradient import backpropagate, combine
from drawbridge.samplers.compiler.graph import Node, constant, dependents, filled, topological
from drawbridge.samplers.compiler.indexing import Assemble, Take, broadcast_to
from drawbridge.samplers.compiler.linear_algebra import DataProduct, RoutineOutput
from drawbridge.samplers.compiler.reductions import Reduce


def touches(root: Node, *sources: Node) -> bool:
    return root in dependents(topological([root]), sources)


def transposed(linear: Node, weights: Node, sources: Sequence[Node]) -> list[Node]:
    """For `linear` = A @ source, transpose(A) @ weights. Each result broadcasts to its source's shape."""
    shares = backpropagate([(linear, weights)], sources)
    return [combine(shares[source], source.shape) for source in sources]


class Linear(NamedTuple):
    """The part of an affine expression that is not constant."""

    node: Node
    is_lookup: bool
    """Whether each of its elements involves at most one element of the parameters."""


def linear_part(root: Node, stand_ins: Mapping[Node, Node]) -> Linear | None:
    """Over the parameters' stand-ins, or None unless `root` is affine in them all together."""
    parts = {source: Linear(stand_in, True) for source, stand_in in stand_ins.items()}
    for node in topological([root], parts):
        varying = [place for place, argument in enumerate(node.arguments) if argument in parts]
        if not varying:
            continue
        places = next((each for each in linear_places(node) if set(varying) <= set(each)), None)
        if places is None:
            return None
        operation = node.operation
        arguments = [
            parts[each].node if each in parts else _zero(node, each) if place in places else each
            for place, each in enumerate(node.arguments)
        ]
        keeps_apart = operation is ew.where or (isinstance(operation, ew.Elementwise | Take) and len(varying) == 1)
        is_lookup = keeps_apart and all(parts[node.arguments[place]].is_lookup for place in varying)
        built = (
            operation(*arguments) if isinstance(operation, ew.Elementwise) else operation.build(node.shape, *arguments)
        )
        parts[node] = Linear(broadcast_to(built, node.shape), is_lookup)
    return parts.get(root)


def is_affine(roots: Sequence[Node], unknowns: Sequence[Node]) -> bool:
    """Whether each of `roots` is affine in all the `unknowns` together."""
    order = topological(roots)
    varying = dependents(order, unknowns)
    for node in order:
        places = {place for place, argument in enumerate(node.arguments) if argument in varying}
        if places and not any(places <= set(each) for each in linear_places(node)):
            return False
    return True


def _zero(node: Node, argument: Node) -> Node:
    return constant(0) if isinstance(node.operation, ew.Elementwise | Assemble) else filled(argument.shape, 0)


def linear_places(node: Node) -> list[Sequence[int]]:
    """The sets of arguments in which the operation is jointly linear, while the others are held fixed."""
    operation = node.operation
    routine = operation.routine.name if isinstance(operation, RoutineOutput) else None
    if operation in (ew.add, ew.subtract):
        return [(0, 1)]
    if operation is ew.where:
        return [(1, 2)]
    if operation is ew.multiply or routine == "matrix_product":
        return [(0,), (1,)]
    if isinstance(operation, DataProduct):
        return [(1,)]
    if isinstance(operation, Assemble):
        sizes = [1 + access.strides.count(None) for access in operation.accesses]
        return [[sum(sizes[:part]) for part in range(len(sizes))]]
    is_sum = routine == "running_sum" or (isinstance(operation, Reduce) and operation.combine == "sum")
    return [(0,)] if is_sum or operation in (ew.negative, ew.copy, ew.divide) or isinstance(operation, Take) else []


class Monomial(NamedTuple):
    """`coefficient * picked ^ power`. Elements for which `picked` takes nothing do not depend on the parameter."""

    coefficient: Node
    picked: Node
    """Each element is one of the parameter's, or zero."""
    power: float


_POWERS = {ew.copy: 1.0, ew.sqrt: 0.5, ew.square: 2.0}


def monomial(root: Node, source: Node) -> Monomial | None:
    """None unless `root` has that form in `source`, which is positive."""
    forms = {source: Monomial(constant(1), source, 1.0)}
    for node in topological([root], forms):
        if any(argument in forms for argument in node.arguments):
            form = _monomial_step(node, [forms.get(argument) for argument in node.arguments])
            if form is None:
                return None
            forms[node] = form._replace(picked=broadcast_to(form.picked, node.shape))
    return forms.get(root)


def _monomial_step(node: Node, forms: list[Monomial | None]) -> Monomial | None:
    operation, arguments = node.operation, node.arguments
    known = [form for form in forms if form]
    first = known[0]
    if isinstance(operation, Take) and forms[0] and len(known) == 1:
        coefficient, picked = (
            operation.build(node.shape, broadcast_to(each, arguments[0].shape), *arguments[1:]) for each in first[:2]
        )
        return Monomial(coefficient if first.coefficient.shape else first.coefficient, picked, first.power)
    if not isinstance(operation, ew.Elementwise):
        return None
    if operation in _POWERS:
        return Monomial(operation(first.coefficient), first.picked, first.power * _POWERS[operation])
    if operation in (ew.multiply, ew.divide) and known[-1].picked is first.picked:
        left, right = (form.power if form else 0.0 for form in forms)
        factors = (form.coefficient if form else each for form, each in zip(forms, arguments, strict=True))
        return Monomial(operation(*factors), first.picked, left + right if operation is ew.multiply else left - right)
    if operation is ew.where and not forms[0] and known[-1].power == first.power:
        coefficient = ew.where(arguments[0], first.coefficient, known[-1].coefficient)
        picked = ew.where(arguments[0], *(form.picked if form else 0.0 for form in forms[1:]))
        return Monomial(coefficient, picked, first.power)
    return None
