"""Differential equations by the Runge-Kutta 5(4) pair of Dormand and Prince (1980), and the adjoint of its steps.

The adjoint retraces the accepted steps backwards. So it is the gradient of the very numbers that were computed, and
its cost does not grow with the number of parameters.

`slope` and `pull_back` are the addresses of compiled functions. Both read `point`, which holds the time, the state and
the constants, and for `pull_back` a weight for each slope. `tape` holds the number of steps, and then a row for the
start of each step and for the end of the last: the time, which switch is at that time or -1, and each stage's state.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from drawbridge.samplers.jit import jit

Pointer = Any

_STAGES = 6
"""Of a step. A seventh, at its end, serves the error estimate and is the first of the next step."""
_NODES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_WEIGHTS = np.array(
    [
        [0, 0, 0, 0, 0, 0],
        [1 / 5, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ]
)
_ERROR_WEIGHTS = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_INTERPOLANT = np.array(
    [
        [1, -8048581381 / 2820520608, 8663915743 / 2820520608, -12715105075 / 11282082432],
        [0, 0, 0, 0],
        [0, 131558114200 / 32700410799, -68118460800 / 10900136933, 87487479700 / 32700410799],
        [0, -1754552775 / 470086768, 14199869525 / 1410260304, -10690763975 / 1880347072],
        [0, 127303824393 / 49829197408, -318862633887 / 49829197408, 701980252875 / 199316789632],
        [0, -282668133 / 205662961, 2019193451 / 616988883, -1453857185 / 822651844],
        [0, 40617522 / 29380423, -110615467 / 29380423, 69997945 / 29380423],
    ]
)
"""Each stage's weight within a step, by the powers 1 to 4 of the share of it that has passed (Shampine 1986)."""
_SAFETY, _LEAST_FACTOR, _MOST_FACTOR = 0.9, 0.2, 10.0
"""How a step's length may change, as in SciPy's RK45."""
_NEGLIGIBLE = 1e-12
"""Below this share of the largest state so far, an element's error is no longer held to its own size."""
_TINY = 1e-290
"""Stands for the largest state while all are 0."""
_INSET = 1e-13
"""Of the time: some hundreds of rounding errors, by which a switch may lie off the time that was computed for it."""
_HEAD = 2
"""The numbers before the state in a row of the tape."""


@intrinsic  # type: ignore[untyped-decorator]
def _call(_: Any, address: Any, point: Any, results: Any, offset: Any, workspace: Any) -> Any:
    """Call a compiled function, which writes its outputs from `results[offset]` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, point, results, offset, workspace = arguments
        pointers = [point, builder.gep(results, [offset]), workspace]
        kind = ir.FunctionType(ir.DoubleType(), [each.type for each in pointers])
        builder.call(builder.inttoptr(address, kind.as_pointer()), pointers)

    return types.void(types.int64, point, results, types.int64, workspace), generate


@jit
def _stage_time(begin: float, end: float, stage: int) -> float:
    """Just inside the step, so that a slope that jumps at either end is read on the step's own side."""
    inset = min(_INSET * max(abs(begin), abs(end)), (end - begin) / 8)
    return min(max(begin + _NODES[stage] * (end - begin), begin + inset), end - inset)


@jit
def _attempt(
    point: Pointer, tape: Pointer, row: int, end: float, slopes: Pointer, size: int, slope: int, workspace: Pointer
) -> None:
    """A step's stages, given the first slope. Loops over stages have a fixed length, so that they are unrolled."""
    begin, first = tape[row], row + _HEAD
    for stage in range(1, _STAGES + 1):
        point[0] = _stage_time(begin, end, stage)
        for i in range(size):
            change = 0.0
            for earlier in range(_STAGES):
                change += _WEIGHTS[stage, earlier] * slopes[earlier * size + i] if earlier < stage else 0.0
            point[1 + i] = tape[first + stage * size + i] = tape[first + i] + (end - begin) * change
        _call(slope, point, slopes, stage * size, workspace)


@jit
def _error(point: Pointer, tape: Pointer, row: int, slopes: Pointer, size: int, floor: float) -> float:
    """The largest estimated error relative to its element, for each unit of the step's length."""
    worst = 0.0
    for i in range(size):
        error = 0.0
        for stage in range(_STAGES + 1):
            error += _ERROR_WEIGHTS[stage] * slopes[stage * size + i]
        if not (math.isfinite(error) and math.isfinite(point[1 + i])):
            return math.inf
        worst = max(worst, abs(error) / (max(abs(tape[row + _HEAD + i]), abs(point[1 + i])) + floor))
    return worst


@jit
def _next_switch(switches: Pointer, count: int, time: float, stop: float) -> tuple[float, int]:
    """The time and position of the first switch between two times, or else `stop` and -1."""
    found = -1
    for at in range(count):
        if time < switches[at] < stop:
            stop, found = switches[at], at
    return stop, found


@jit
def _interpolate(
    states: Pointer, times: Pointer, inside: range, tape: Pointer, row: int, end: float, slopes: Pointer, size: int
) -> None:
    """The states at the times that lie inside one step."""
    begin, length = tape[row], end - tape[row]
    for i in range(size):
        a = b = c = d = 0.0
        for stage in range(_STAGES + 1):
            change, own = length * slopes[stage * size + i], _INTERPOLANT[stage]
            a, b, c, d = a + change * own[0], b + change * own[1], c + change * own[2], d + change * own[3]
        state, rate = tape[row + _HEAD + i], 1 / length
        for at in inside:
            x = (times[at] - begin) * rate
            states[at * size + i] = state + x * (a + x * (b + x * (c + x * d)))


@jit
def _pull_back_interpolation(
    d_states: Pointer, times: Pointer, inside: range, begin: float, end: float, shares: Pointer, size: int
) -> None:
    """`shares` gets the adjoint of each stage's change over a whole step, and then that of the state at `begin`."""
    for i in range(size):
        total = a = b = c = d = 0.0
        rate = 1 / (end - begin)
        for at in inside:
            x, weight = (times[at] - begin) * rate, d_states[at * size + i]
            total, a, b, c, d = total + weight, a + weight * x, b + weight * x**2, c + weight * x**3, d + weight * x**4
        for stage in range(_STAGES + 1):
            own = _INTERPOLANT[stage]
            shares[stage * size + i] = a * own[0] + b * own[1] + c * own[2] + d * own[3]
        shares[(_STAGES + 1) * size + i] = total


def solve_ode(
    start: Pointer,
    t0: Pointer,
    switches: Pointer,
    constants: Pointer,
    times: Pointer,
    stops: Pointer,
    tolerance: Pointer,
    states: Pointer,
    tape: Pointer,
    effort: Pointer,
    point: Pointer,
    slopes: Pointer,
    size: int,
    switch_count: int,
    constant_count: int,
    time_count: int,
    stop_count: int,
    most_steps: int,
    slope: int,
    workspace: Pointer,
    blas: int,
) -> None:
    """A step ends at each stop and switch. The states at the times that `most_steps` do not reach are NaN.

    `effort` is the number of steps up to the last time that was reached, rejected ones included.
    """
    for at in range(constant_count):
        point[1 + size + at] = constants[at]
    row, steps, attempts, largest = 1, 0, 0, _TINY
    tape[0], effort[0], tape[row], tape[row + 1] = 0.0, 0.0, t0[0], -1.0
    for i in range(size):
        tape[row + _HEAD + i] = start[i]
        largest = max(largest, abs(start[i]))
    done = 0
    while done < time_count and times[done] <= t0[0]:
        for i in range(size):
            states[done * size + i] = start[i]
        done += 1
    length = (stops[stop_count - 1] - t0[0]) / 1000  # A cautious guess, which a few steps correct.

    for stop in range(stop_count):
        goal, switch = tape[row], -1
        while tape[row] < stops[stop] and attempts < most_steps:
            time, is_new_piece = tape[row], tape[row] == goal
            if is_new_piece:
                goal, switch = _next_switch(switches, switch_count, time, stops[stop])
            pieces = np.ceil((goal - time) / length)
            end = goal if pieces <= 1 else time + (goal - time) / pieces
            attempts = attempts + 1 if end > time else most_steps
            if is_new_piece:
                point[0] = _stage_time(time, end, 0)
                for i in range(size):
                    point[1 + i] = tape[row + _HEAD + i]
                _call(slope, point, slopes, 0, workspace)
            _attempt(point, tape, row, end, slopes, size, slope, workspace)
            error = (end - time) * _error(point, tape, row, slopes, size, _NEGLIGIBLE * largest) / tolerance[0]
            factor = min(max(_SAFETY * error**-0.2, _LEAST_FACTOR), _MOST_FACTOR)
            # A step that was cut short by its goal says nothing against a longer one.
            length = max((end - time) * factor, length if factor > 1 else 0.0)
            if not error <= 1:
                continue
            first = done
            while done < time_count and times[done] < end:
                done += 1
            if done > first:
                _interpolate(states, times, range(first, done), tape, row, end, slopes, size)
            if done < time_count and times[done] == end:
                for i in range(size):
                    states[done * size + i] = point[1 + i]
                done += 1
            row, steps = row + _HEAD + _STAGES * size, steps + 1
            tape[row], tape[row + 1] = end, switch if end == goal else -1
            for i in range(size):
                tape[row + _HEAD + i], slopes[i] = point[1 + i], slopes[_STAGES * size + i]
                largest = max(largest, abs(point[1 + i]))
            if done > first:
                tape[0], effort[0] = steps, attempts
    for at in range(done * size, time_count * size):
        states[at] = math.nan


@jit
def _weighted_slope(
    weights: Pointer, point: Pointer, slopes: Pointer, size: int, slope: int, workspace: Pointer
) -> float:
    _call(slope, point, slopes, 0, workspace)
    total = 0.0
    for i in range(size):
        total += weights[i] * slopes[i]
    return total


@jit
def _over_stages(pulled: Pointer, outputs: int, at: int) -> float:
    total = 0.0
    for stage in range(_STAGES):
        total += pulled[stage * outputs + at]
    return total


def ode_adjoint(
    d_states: Pointer,
    tape: Pointer,
    switches: Pointer,
    constants: Pointer,
    times: Pointer,
    d_start: Pointer,
    d_t0: Pointer,
    d_switches: Pointer,
    d_constants: Pointer,
    point: Pointer,
    shares: Pointer,
    pulled: Pointer,
    size: int,
    switch_count: int,
    constant_count: int,
    time_count: int,
    slope: int,
    pull_back: int,
    workspace: Pointer,
    blas: int,
) -> None:
    """`d_start` is the adjoint of the state all the way back. `pulled` has each stage's outputs of `pull_back`."""
    for at in range(constant_count):
        point[1 + size + at], d_constants[at] = constants[at], 0.0
    for at in range(switch_count):
        d_switches[at] = 0.0
    for i in range(size):
        d_start[i] = 0.0
    d_t0[0] = 0.0
    width, outputs, steps, left = _HEAD + _STAGES * size, size + constant_count, int(tape[0]), time_count
    while left and times[left - 1] > tape[1 + steps * width]:
        left -= 1

    for step in range(steps - 1, -1, -1):
        row = 1 + step * width
        begin, end = tape[row], tape[row + width]
        if left and times[left - 1] == end:
            left -= 1
            for i in range(size):
                d_start[i] += d_states[left * size + i]
        last = left
        while left and times[left - 1] > begin:
            left -= 1
        has_inside = left < last
        if has_inside:  # Only interpolation reads the slope at the step's end.
            _pull_back_interpolation(d_states, times, range(left, last), begin, end, shares, size)
            point[0] = _stage_time(begin, end, _STAGES)
            for i in range(size):
                point[1 + i] = tape[row + width + _HEAD + i]
                point[1 + outputs + i] = (end - begin) * shares[_STAGES * size + i]
            _call(pull_back, point, pulled, 0, workspace)
            for i in range(size):
                d_start[i] += pulled[i]
            for at in range(constant_count):
                d_constants[at] += pulled[size + at]
        for stage in range(_STAGES - 1, -1, -1):
            point[0] = _stage_time(begin, end, stage)
            for i in range(size):
                point[1 + i] = tape[row + _HEAD + stage * size + i]
                weight = _WEIGHTS[_STAGES, stage] * d_start[i] + (shares[stage * size + i] if has_inside else 0.0)
                for later in range(1, _STAGES):
                    weight += _WEIGHTS[later, stage] * pulled[later * outputs + i] if later > stage else 0.0
                point[1 + outputs + i] = (end - begin) * weight
            _call(pull_back, point, pulled, stage * outputs, workspace)
        for i in range(size):
            d_start[i] += _over_stages(pulled, outputs, i) + (shares[(_STAGES + 1) * size + i] if has_inside else 0.0)
        for at in range(constant_count):
            d_constants[at] += _over_stages(pulled, outputs, size + at)

        # A later start or switch puts the slope before it, which for the start is 0, in place of the slope after.
        if step == 0:
            d_t0[0] = -_weighted_slope(d_start, point, shares, size, slope, workspace)
        elif tape[row + 1] >= 0:
            after = _weighted_slope(d_start, point, shares, size, slope, workspace)
            point[0] = _stage_time(tape[row - width], begin, _STAGES)
            d_switches[int(tape[row + 1])] = _weighted_slope(d_start, point, shares, size, slope, workspace) - after

    for early in range(left):
        for i in range(size):
            d_start[i] += d_states[early * size + i]
