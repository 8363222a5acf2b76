"""Compiling a graph so that one pass over its data gives its value at many points."""

from collections.abc import Sequence
from dataclasses import dataclass

from drawbridge.samplers.compiler.backend.across_points import VECTORS, write_row_sums
from drawbridge.samplers.compiler.graph import Node, expand, placeholder, substitute
from drawbridge.samplers.compiler.indicators import with_look_ups
from drawbridge.samplers.compiler.log_sums import with_running_products
from drawbridge.samplers.compiler.native import NativeFunction, Written, compile_function, host_width
from drawbridge.samplers.compiler.row_sums import RowSum, row_sums


@dataclass(frozen=True)
class BatchFunction:
    """`frame` is called at each point for what the rows share, `rows` once for all, and `frame` again with the sums."""

    frame: NativeFunction
    """From a point and then the sums, to the value. Its outputs are the shared values, which ignore the sums."""
    rows: NativeFunction | None
    """From the shared values to the sums, both shaped (element, lane). None if the graph has no such sum."""
    lanes: int
    """The points in one pass."""


def compile_batch(inputs: Sequence[Node], value: Node, calls: float) -> BatchFunction:
    """`calls` is the number of points that are expected."""
    (expanded,) = with_running_products(expand([with_look_ups(value)]))
    sums, lanes = row_sums(expanded), VECTORS * host_width()
    shared_pass = _with_shared_pass(inputs, expanded, sums, lanes, calls) if sums else None
    return shared_pass or BatchFunction(compile_function(inputs, value, [], calls), None, lanes)


def _with_shared_pass(
    inputs: Sequence[Node], expanded: Node, sums: Sequence[RowSum], lanes: int, calls: float
) -> BatchFunction | None:
    """None if most of the work lies outside the sums, since the frame does that twice."""
    shared = list(dict.fromkeys(node for each in sums for node in each.shared))
    given = {each.total: placeholder("sum", ()) for each in sums}
    frame = compile_function([*inputs, *given.values()], substitute([expanded], given)[0], shared, 2 * calls)
    text, unit = write_row_sums(sums, shared, host_width())
    if frame.cost * lanes > unit.cost:
        return None
    return BatchFunction(
        frame, Written.of(text, unit).link(lanes * frame.output_size, lanes * len(sums), calls, {}), lanes
    )
