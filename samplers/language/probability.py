"""The language's functions of distributions: densities, tails, draws and the hidden Markov likelihood."""

import math
from collections.abc import Callable

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler import linear_algebra
from drawbridge.samplers.compiler.graph import shape_text
from drawbridge.samplers.compiler.indexing import broadcast_to
from drawbridge.samplers.compiler.noise import Noise
from drawbridge.samplers.distributions.domains import SIMPLEX, all_hold
from drawbridge.samplers.language import calls
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Call
from drawbridge.samplers.language.values import Axes, Value, align


def _of_distribution(context: Context, expression: Call) -> Value:
    written, at = calls.arguments_of(expression, 2)
    called = calls.distribution(context, written)
    distribution, rank = called.distribution, len(called.distribution.event_shape)
    x = context.value(at).with_axes(rank)
    joint = align(called.axes, context.axes(at, x))
    if x.shape[x.node.ndim - rank :] != distribution.event_shape:
        raise Fault(
            f"one draw has shape {shape_text(distribution.event_shape)}, "
            f"but '{context.text(at)}' has shape {shape_text(x.shape)}"
        )
    if expression.function == "logpdf":
        node = distribution.log_probability(x.node)
    elif expression.function == "quantile":
        node = ew.where((x.node > 0) & (x.node < 1), distribution.quantile(x.node), math.nan)
    else:
        node = distribution.log_cumulative(x.node, upper=expression.function == "logsf")
    rows = len(joint.shape) - rank
    return Value(
        broadcast_to(ew.where(all_hold(called.conditions), node, math.nan), joint.shape[:rows]), joint.labels[:rows]
    )


def _random(context: Context, expression: Call) -> Value:
    called = calls.distribution(context, calls.arguments_of(expression, 1)[0])
    draw = called.distribution.draw(Noise(called.distribution.batch_shape, context.clock))
    valid = all_hold(called.conditions)[(..., *[None] * len(called.distribution.event_shape))]
    return Value(broadcast_to(ew.where(valid, draw, math.nan), called.axes.shape), called.axes.labels)


def _hmm_marginal(context: Context, expression: Call) -> Value:
    written = calls.arguments_of(expression, 3)
    values = [context.value(each).with_axes(rank) for each, rank in zip(written, (1, 2, 2), strict=True)]
    initial, transition, emissions = (value.node for value in values)
    if initial.ndim != 1 or transition.shape != initial.shape * 2 or emissions.shape[1:] != initial.shape:
        shapes = ", ".join(shape_text(node.shape) for node in (initial, transition, emissions))
        raise Fault(f"hmm_marginal takes the shapes [states], [states, states] and [time, states], not {shapes}")
    align(
        *(
            Axes(context.text(each), initial.shape, value.labels[-1:])
            for each, value in zip(written, values, strict=True)
        )
    )
    for name, node, argument in zip(("initial", "transition"), (initial, transition), written, strict=False):
        calls.require_structure(context, node, SIMPLEX, argument, name)
    conditions = [
        condition._replace(event_rank=condition.holds.ndim)
        for node, argument in zip((initial, transition), written, strict=False)
        for condition in calls.enforce(context, SIMPLEX.conditions(node), argument)
    ]
    return Value.plain(
        ew.where(all_hold(conditions), linear_algebra.hmm_marginal(initial, transition, emissions), math.nan)
    )


FUNCTIONS: dict[str, Callable[[Context, Call], Value]] = {
    **dict.fromkeys(("logpdf", "logcdf", "logsf", "quantile"), _of_distribution),
    "random": _random,
    "hmm_marginal": _hmm_marginal,
}
