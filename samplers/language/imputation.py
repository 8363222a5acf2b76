"""Nulls on the left of `~`: finding them, leaving their rows out of the likelihood, and standing in for them."""

import numpy as np
from numpy.typing import NDArray

from drawbridge.samplers.arrays import Floats, Shape
from drawbridge.samplers.compiler.elementwise import Elementwise, where
from drawbridge.samplers.compiler.graph import Node, Scattered, constant, evaluate, inputs_of, topological
from drawbridge.samplers.compiler.indexing import Take, assemble, broadcast_to
from drawbridge.samplers.compiler.noise import Noise, is_random
from drawbridge.samplers.distributions.continuous import Flat
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.model import Parameter
from drawbridge.samplers.language.parameters import new_parameter
from drawbridge.samplers.language.source import Fault, Place
from drawbridge.samplers.language.values import AxisLabels, Value, row_text

Mask = NDArray[np.bool_]


def left_side(evaluator: Evaluator) -> tuple[Value, Mask]:
    """Its value, and which elements come from a null."""
    nulls: dict[Node, Column] = {}
    evaluator.nulls = nulls
    left = evaluator.value(evaluator.statement.left)
    evaluator.nulls = None
    if is_random(left.node) or not nulls.keys() >= set(inputs_of([left.node])):
        raise Fault(
            "the left of '~' must be a new name, or an expression of data alone. "
            "To weigh an expression of parameters, write target += logpdf(...)",
            0,
        )
    if not nulls or left.node.value is not None:
        return left, np.zeros(left.shape, bool)
    columns = {node: np.asarray(column.numbers.value) for node, column in nulls.items()}
    masks: dict[Node, Floats] = {node: np.isnan(values).astype(float) for node, values in columns.items()}
    for node in topological([left.node], masks):
        inherited = [masks.get(argument, np.zeros(argument.shape)) for argument in node.arguments]
        if isinstance(node.operation, Take) and not any(index in masks for index in node.arguments[1:]):
            masks[node] = node.operation.fold(
                node.shape, inherited[0], *(np.asarray(index.value) for index in node.arguments[1:])
            )
        elif node.operation is where:  # A null in the branch that is not taken is not missed.
            (condition,) = evaluate([node.arguments[0]], columns)
            masks[node] = np.broadcast_to(inherited[0] + np.where(condition, *inherited[1:]), node.shape)
        elif isinstance(node.operation, Elementwise):
            masks[node] = np.broadcast_to(sum(inherited), node.shape)
        elif node.arguments:
            column = next(iter(nulls.values()))
            raise Fault(
                f"'{column.name}' is null{row_text(column.first_null or ())}, so it cannot be combined across rows", 0
            )
    missing = masks[left.node] > 0
    for column in nulls.values():
        if missing.any() and column.name in evaluator.namespace.values:
            raise Fault(
                f"'{column.name}' is imputed by another statement, so it cannot also stand before this '~'. "
                "Move it to the right, or write target += logpdf(...)",
                0,
            )
    return Value(constant(np.where(missing, np.nan, evaluate([left.node], columns)[0])), left.labels), missing


def positions_of(mask: Mask) -> tuple[Node, ...]:
    return tuple(map(constant, np.nonzero(np.atleast_1d(mask))))


def pick(node: Node, rows: Shape, positions: tuple[Node, ...], rank: int = 0) -> Node:
    """Some rows of an array that broadcasts over `rows`, and has `rank` more axes."""
    if node.ndim <= rank:
        return node
    return broadcast_to(node, (*rows, *node.shape[node.ndim - rank :]))[positions]


def at_rows(distribution: Distribution, rows: Shape, positions: tuple[Node, ...]) -> Distribution:
    return distribution.map_batch(lambda node, rank: pick(node, rows, positions, rank))


def _labels(missing: Mask) -> AxisLabels:
    """Imputed elements are labelled by their positions."""
    return (tuple(",".join(map(str, position)) for position in np.argwhere(missing).tolist()),) if missing.shape else ()


def as_parameter(
    name: str, left: Value, missing: Mask, distribution: Distribution, place: Place
) -> tuple[Parameter, Value]:
    """The nulls as one parameter, and the left side with that in their place."""
    positions, shape = positions_of(missing), (int(missing.sum()),) if left.shape else ()
    prior = Flat() if distribution.event_shape else at_rows(distribution, left.shape, positions)
    conditions = [condition for condition in prior.conditions() if condition.holds.value is None]
    parameter = new_parameter(name, shape, _labels(missing), prior, conditions, place)
    if not left.shape:
        return parameter, Value.plain(parameter.node)
    known = constant(np.where(missing, 0.0, np.asarray(left.node.value)))
    return parameter, Value(known + assemble(left.shape, [Scattered(parameter.node, shape, positions)]), left.labels)


def as_draws(missing: Mask, distribution: Distribution) -> Value:
    """The nulls as random draws. This needs no sampler, and is exact as long as no other statement reads them."""
    shape = (int(missing.sum()),) if missing.shape else ()
    draws = at_rows(distribution, missing.shape, positions_of(missing)).draw(Noise(shape))
    return Value(broadcast_to(draws, shape), _labels(missing))
