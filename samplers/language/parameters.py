"""`name ~ distribution`, where the name is not data."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from drawbridge.samplers import limits
from drawbridge.samplers.compiler.graph import Node, as_node, foresee, placeholder, shape_text, spend
from drawbridge.samplers.compiler.intervals import interval
from drawbridge.samplers.distributions.distribution import Distribution
from drawbridge.samplers.distributions.domains import Condition, Domain
from drawbridge.samplers.language import calls, hints
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.labels import is_text
from drawbridge.samplers.language.model import Parameter, Term
from drawbridge.samplers.language.source import Fault, Place
from drawbridge.samplers.language.syntax import Call, Expression, Slice
from drawbridge.samplers.language.values import Axes, AxisLabels, Labels, align


def declare(evaluator: Evaluator, name: str, index_names: Collection[str]) -> Parameter:
    """`index_names` are those that stand alone as a subscript on the right of some statement."""
    statement = evaluator.statement
    declared = [_axis(evaluator, written, index_names) for written in statement.subscripts]
    shape, labels = tuple(length for length, _ in declared), tuple(labels for _, labels in declared)
    foresee("elements of parameters", math.prod(shape), limits.MAX_PARAMETER_ELEMENTS)
    called = calls.distribution(evaluator, statement.right, modifiers=["ordered"])
    axes = called.axes
    if statement.subscripts:
        axes = fit_to(Axes(evaluator.text(statement.left), shape, labels), called)
    if 0 in axes.shape:
        raise Fault(f"'{name}' has no elements: its shape is {shape_text(axes.shape)}")
    ordered = "ordered" in called.modifiers and bool(evaluator.whole_number(called.modifiers["ordered"], 0))
    return new_parameter(
        name, axes.shape, axes.labels, called.distribution, called.conditions, statement.place, ordered
    )


def fit_to(left: Axes, called: calls.CalledDistribution) -> Axes:
    """Check that the arguments broadcast to the left side, which is never stretched."""
    event = called.distribution.event_shape
    right = called.axes
    trailing = zip(right.shape[::-1], left.shape[::-1], strict=False)
    if (
        len(right.shape) > len(left.shape)
        or left.shape[len(left.shape) - len(event) :] != event
        or any(length not in (1, own) for length, own in trailing)
    ):
        raise Fault(
            f"'{left.text}' has shape {shape_text(left.shape)}, "
            f"but {right.text} has shape {shape_text(right.shape)}.{hints.for_shapes(left.shape, right.shape, event)}",
            0,
        )
    return align(left, right)


def _axis(evaluator: Evaluator, written: Expression, index_names: Collection[str]) -> tuple[int, Labels | None]:
    """A declared axis: a size, or the labels in a column."""
    if isinstance(written, Slice):
        raise Fault("the brackets of a parameter hold its sizes, or a column of labels", written.start)
    column = evaluator.column_of(written)
    with evaluator.at(written):
        if column is None:
            is_grouped = isinstance(written, Call) and written.function == "by"
            is_labelled = is_grouped or is_text(evaluator, written) or bool(evaluator.value(written).shape)
        else:
            is_labelled = column.is_array or column.holds_text or column.is_boxed
            if column.is_boxed and not column.holds_text and column.name not in index_names:
                raise Fault(
                    f"'{column.name}' is an array of one integer, which could be a size or a label. For a size, send a "
                    "bare number (in R, auto_unbox = TRUE). For a label, index by it somewhere",
                    pointer=column.pointer(()),
                )
    if not is_labelled:
        return evaluator.whole_number(written, 1), None
    labels = evaluator.axis_labels(written)
    return len(labels), labels


def new_parameter(
    name: str,
    shape: tuple[int, ...],
    labels: AxisLabels,
    distribution: Distribution,
    conditions: list[Condition],
    place: Place,
    ordered: bool = False,
) -> Parameter:
    if distribution.has_atom:
        raise Fault(
            f"'{name}' cannot be sampled: its distribution mixes a point at 0 with a continuous part. "
            "Use it for observed data, or in random(...)"
        )
    spend("elements of parameters", math.prod(shape), limits.MAX_PARAMETER_ELEMENTS)
    domain = distribution.support
    high = 1.0 if domain.structure == "simplex" else interval(as_node(domain.high))[1]
    node = placeholder(name, shape, interval(as_node(domain.low))[0], high)
    log_density, is_normalised = distribution.log_density(node), distribution.is_normalised
    if ordered:
        domain = _ascending(domain, node)
        # Only among identical elements is every order equally likely.
        is_normalised &= not distribution.event_shape and distribution.batch_shape[-1:] in ((), (1,))
        log_density = log_density + (math.lgamma(shape[-1] + 1) / shape[-1] if is_normalised else 0.0)
    if domain.whole:
        conditions = [*conditions, *domain.conditions(node, trust_intervals=False)]
    rows = shape[: len(shape) - len(distribution.event_shape)]
    prior = Term("prior", name, place, rows, log_density, tuple(conditions), distribution=distribution, value=node)
    return Parameter(name, node, labels, domain, distribution, prior, is_normalised)


def _ascending(domain: Domain, node: Node) -> Domain:
    if domain.whole or not node.shape:
        raise Fault("only a vector of continuous numbers can be ordered", argument="ordered")
    if domain.structure:
        raise Fault(f"{domain.description} cannot also be ordered. Order another parameter", argument="ordered")
    ends = []
    for bound in map(as_node, (domain.low, domain.high)):
        if bound.shape[-1:] not in ((), (1,)):
            if bound.value is None or np.ptp(bound.value, axis=-1).any():
                raise Fault("the elements of an ordered vector must share their bounds", argument="ordered")
            bound = bound[..., :1]
        ends.append(bound)
    return replace(domain, low=ends[0], high=ends[1], rank=1, structure="ascending")
