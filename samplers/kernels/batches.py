"""The density at many points, from one pass over the data for each batch of them."""

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.lanes import offset, vector
from drawbridge.samplers.kernels.routines import Routine, compiled
from drawbridge.samplers.kernels.structs import Struct, struct
from drawbridge.samplers.kernels.walker import Native, Walker, call


@struct
class Batches(Struct):
    """One thread's way to call a `BatchFunction`. It gives the values at the first `count` of its `points`."""

    frame: Native
    rows: Native
    has_rows: bool
    lanes: int
    count: int
    columns: int
    """The continuous coordinates. The rest of a point is as in the walker's position."""
    points: Floats
    values: Floats
    inputs: Floats
    outputs: Floats
    shared: Floats
    sums: Floats

    def __init__(self, frame: Native, rows: Native | None, lanes: int, columns: int) -> None:
        self.frame, self.lanes, self.columns = frame, lanes, columns
        self.inputs, self.outputs = vector(frame.input_size), vector(frame.output_size)
        if rows is not None:
            self.rows, self.has_rows = rows, True
            self.shared, self.sums = vector(rows.input_size), vector(rows.output_size)


@compiled
def _call_frame(batches: Batches, walker: Walker, number: int) -> float:
    point = offset(batches.points, number * batches.columns)
    for i in range(batches.columns):
        batches.inputs[i] = point[i]
    return call(batches.frame, walker.stream, batches.inputs, batches.outputs)


@compiled
def evaluate_points(batches: Batches, walker: Walker) -> None:
    lanes, sums = batches.lanes, batches.rows.output_size // batches.lanes if batches.has_rows else 0
    first_sum = batches.frame.input_size - sums
    for i in range(batches.columns, first_sum):
        batches.inputs[i] = walker.position[i]
    walker.stream.evaluations += batches.count
    for first in range(0, batches.count, lanes):
        filled = min(lanes, batches.count - first)
        if batches.has_rows:
            for lane in range(lanes):
                if lane < filled:  # A spare lane repeats the last point.
                    _call_frame(batches, walker, first + lane)
                for i in range(batches.frame.output_size):
                    batches.shared[i * lanes + lane] = batches.outputs[i]
            call(batches.rows, walker.stream, batches.shared, batches.sums)
        for lane in range(filled):
            for i in range(sums):
                batches.inputs[first_sum + i] = batches.sums[i * lanes + lane]
            batches.values[first + lane] = _call_frame(batches, walker, first + lane)


@Routine
def evaluate_batches(batches: Batches, walker: Walker) -> None:
    evaluate_points(batches, walker)
